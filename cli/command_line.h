#pragma once

#include <map>

#include "cli/command.h"

namespace depesche::cli {

/// What was given, by parameter name. A switch has one value of no meaning.
using Values = std::map<std::string, std::vector<std::string>, std::less<>>;

struct CommandLine {
  /// The words that name the command; with --help they may also name a group, or be none.
  std::string topic;
  /// Null only with --help or --version.
  const Command* command = nullptr;
  Values values;
};

/// The switches that every command takes.
const Parameters& common_flags();

/// Throws UsageError.
CommandLine parse_command_line(std::vector<std::string> words);

}  // namespace depesche::cli
