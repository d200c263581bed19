#pragma once

#include <string>
#include <vector>

namespace depesche::cli {

/// Runs the command that `words` name, and returns the exit status.
int run_program(const std::vector<std::string>& words);

}  // namespace depesche::cli
