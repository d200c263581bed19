// How targets and their secrets look to people.
#pragma once

#include "cli/output.h"
#include "depesche/target.h"

namespace depesche::cli {

/// "active", or "active, throttled".
std::string state_text(const Target& target);

void print_target(const Target& target);
void print_added_target(const AddedTarget& added);
void print_resumed_target(const ResumedTarget& resumed);

}  // namespace depesche::cli
