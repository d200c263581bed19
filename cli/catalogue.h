#pragma once

#include <string_view>

#include "cli/command.h"

namespace depesche::cli {

struct Section {
  std::string title;
  Commands commands;
};

/// Every command, in the order of the manual.
const std::vector<Section>& catalogue();

/// The command of exactly this name, or null.
const Command* find_command(std::string_view name);

/// The words that may follow `group`: the verbs of "target", or for "" the first words of all commands.
std::vector<std::string> words_after(std::string_view group);

// Each is defined in the file of its name in commands/.
Commands access_commands();
Commands demo_commands();
Commands listen_commands();
Commands manual_commands();
Commands message_commands();
Commands policy_commands();
Commands publish_commands();
Commands replay_commands();
Commands run_commands();
Commands secret_commands();
Commands setup_commands();
Commands status_commands();
Commands target_commands();
Commands tenant_commands();

}  // namespace depesche::cli
