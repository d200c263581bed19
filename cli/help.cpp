#include "cli/help.h"

#include <fmt/format.h>

#include <utility>

#include "cli/catalogue.h"
#include "cli/output.h"
#include "cli/settings.h"
#include "core/text.h"

namespace depesche::cli {
namespace {

constexpr std::size_t help_width = 100;

/// Continues `start` with `text`, and breaks lines so that they continue below its first word.
std::string wrapped(std::string start, std::string_view text) {
  const std::string indent(start.size(), ' ');
  std::string lines;
  auto line = std::move(start);
  for (const auto& word : split(text, " ")) {
    if (line.size() + word.size() >= help_width) lines += std::exchange(line, indent) + "\n";
    line += (line.size() > indent.size() ? " " : "") + word;
  }
  return lines + line + "\n";
}

std::string help_heading(std::string_view title) {
  return fmt::format("\n{}\n", styled(title, Style::strong));
}

std::string parameter_lines(const Parameters& parameters) {
  std::string text;
  for (const auto& parameter : parameters) {
    text += wrapped(fmt::format("  {:<26}  ", parameter.label()), parameter_help(parameter));
  }
  return text;
}

std::string command_help(const Command& command) {
  auto text = wrapped("", command.summary + ". " + command.details);
  text += help_heading("Usage:") + "  " + usage_line(command) + "\n";
  text += help_heading("Options:") + parameter_lines(command.parameters + Parameters{common_flags().front()});
  text += help_heading("Example:") + "  " + command.example + "\n";
  return text + "\nSettings such as --database-url are listed by `depesche --help`.\n";
}

std::string command_lines(const Commands& commands, const std::string& prefix) {
  std::string text;
  for (const auto& command : commands) {
    if (command.name.starts_with(prefix)) {
      text += fmt::format("  {:<16}  {}\n", command.name, command.summary);
    }
  }
  return text;
}

std::string group_help(const std::string& group) {
  auto text = fmt::format("Usage: depesche {} COMMAND [options]\n", group) + help_heading("Commands:");
  for (const auto& [title, commands] : catalogue()) text += command_lines(commands, group + " ");
  return text + help_heading("Example:") + "  " +
         find_command(group + " " + words_after(group).front())->example + "\n";
}

std::string overview() {
  auto text = fmt::format("depesche: {}\n\nUsage: depesche COMMAND [options]\n", tagline);
  for (const auto& [title, commands] : catalogue()) {
    text += help_heading(title + ":") + command_lines(commands, "");
  }
  text += help_heading("With any command:") + parameter_lines(common_flags());
  text += help_heading("Settings:") + parameter_lines(setting_parameters());
  text += "\n" + wrapped("", settings_rule) + "\n" + wrapped("", value_forms);
  return text + help_heading("Example:") + "  depesche demo\n  depesche target add --help\n";
}

}  // namespace

std::string usage_line(const Command& command) {
  auto line = "depesche " + command.name;
  bool has_options = false;
  for (const auto& parameter : command.parameters) {
    if (parameter.occurs == Occurs::required) {
      line += " " + parameter.label();
    } else if (parameter.is_argument()) {
      line += " [" + parameter.name + "]";
    } else {
      has_options = true;
    }
  }
  return has_options ? line + " [options]" : line;
}

std::string parameter_help(const Parameter& parameter) {
  if (parameter.occurs == Occurs::repeated) return parameter.help + " (can be repeated)";
  return parameter.help +
         (parameter.occurs == Occurs::required && !parameter.is_argument() ? " (required)" : "");
}

std::string help_text(const std::string& topic) {
  if (const auto* command = find_command(topic)) return command_help(*command);
  return topic.empty() ? overview() : group_help(topic);
}

}  // namespace depesche::cli
