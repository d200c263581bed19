#pragma once

#include "cli/command.h"

namespace depesche::cli {

inline constexpr const char* tagline = "deliver webhooks from PostgreSQL";
inline constexpr const char* settings_rule =
    "A setting is a flag anywhere on the line, an environment variable (`--ca-file` is `DEPESCHE_CA_FILE`) "
    "or a line in the `--config` file, in that order of precedence.";
inline constexpr const char* value_forms =
    "A DURATION is a number and ms, s, m, h or d. A TIME is RFC 3339, a date, or a duration meaning ago. The "
    "exit status is 0 when done, 1 when the command failed and 2 for wrong usage.";

/// "depesche target show ID [options]"
std::string usage_line(const Command& command);

/// A parameter's help, and whether it is required or can be repeated.
std::string parameter_help(const Parameter& parameter);

/// `topic` is a command, a group of commands, or empty.
std::string help_text(const std::string& topic);

}  // namespace depesche::cli
