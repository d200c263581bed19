#include "cli/catalogue.h"

#include <algorithm>
#include <iterator>

namespace depesche::cli {
namespace {

Section section(const char* title, std::initializer_list<Commands (*)()> sources) {
  Section result{title, {}};
  for (const auto source : sources) std::ranges::move(source(), std::back_inserter(result.commands));
  return result;
}

}  // namespace

const std::vector<Section>& catalogue() {
  static const std::vector<Section> sections{
      section("Trying it out", {demo_commands, listen_commands}),
      section("Setting up", {setup_commands}),
      section("Running", {run_commands, status_commands}),
      section("Tenants and targets", {tenant_commands, target_commands, secret_commands}),
      section("Messages", {publish_commands, message_commands, replay_commands}),
      section("Policies", {policy_commands}),
      section("API and portal", {access_commands}),
      section("Reference", {manual_commands}),
  };
  return sections;
}

const Command* find_command(std::string_view name) {
  for (const auto& [title, commands] : catalogue()) {
    const auto found = std::ranges::find(commands, name, &Command::name);
    if (found != commands.end()) return &*found;
  }
  return nullptr;
}

std::vector<std::string> words_after(std::string_view group) {
  const auto prefix = group.empty() ? "" : std::string(group) + " ";
  std::vector<std::string> words;
  for (const auto& [title, commands] : catalogue()) {
    for (const auto& command : commands) {
      if (!command.name.starts_with(prefix)) continue;
      const auto rest = command.name.substr(prefix.size());
      const auto word = rest.substr(0, rest.find(' '));
      if (std::ranges::find(words, word) == words.end()) words.push_back(word);
    }
  }
  return words;
}

}  // namespace depesche::cli
