#pragma once

#include <map>
#include <string>

#include "cli/command.h"

namespace depesche::cli {

/// Values by the name of their flag.
using SettingValues = std::map<std::string, std::string, std::less<>>;

/// Reads lines of `name = value`. Throws for a name that is repeated, or is none of `settings`.
SettingValues read_config_file(const std::string& path, const Parameters& settings);

}  // namespace depesche::cli
