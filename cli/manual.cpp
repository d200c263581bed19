#include "cli/manual.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "cli/catalogue.h"
#include "cli/help.h"
#include "cli/settings.h"
#include "core/text.h"

namespace depesche::cli {
namespace {

using boost::algorithm::replace_all_copy;

std::string description_of(const Command& command) {
  return std::string(trim(command.summary + ". " + command.details));
}

std::string markdown_table(const Parameters& parameters) {
  if (parameters.empty()) return "";
  std::string text = "\n| Parameter | Meaning |\n|---|---|\n";
  for (const auto& parameter : parameters) {
    text += fmt::format("| `{}` | {} |\n", replace_all_copy(parameter.label(), "|", "\\|"),
                        parameter_help(parameter));
  }
  return text;
}

std::string markdown_index() {
  std::string text = "\n| For | Commands |\n|---|---|\n";
  for (const auto& [title, commands] : catalogue()) {
    text += "| " + title + " |";
    for (const auto& command : commands) {
      text += fmt::format(" [`{}`](#{})", command.name, replace_all_copy(command.name, " ", "-"));
    }
    text += " |\n";
  }
  return text;
}

/// `Code` becomes bold.
std::string roff(std::string_view text) {
  std::string result = "\\&";
  bool in_code = false;
  for (const char letter : text) {
    if (letter == '`') {
      in_code = !in_code;
      result += in_code ? "\\fB" : "\\fR";
    } else if (letter == '\'') {
      result += "\\(aq";
    } else {
      result += letter == '-' ? "\\-" : std::string(1, letter);
    }
  }
  return result + "\n";
}

std::string roff_list(const Parameters& parameters) {
  std::string text;
  for (const auto& parameter : parameters) {
    text += ".TP\n" + roff("`" + parameter.label() + "`") + roff(parameter_help(parameter));
  }
  return text;
}

}  // namespace

std::string markdown_manual() {
  auto text = fmt::format(
      "<!-- Generated: depesche manual markdown > docs/commands.md -->\n# Commands\n{}\n{} The "
      "[settings](configuration.md), such as `--database-url`, and these switches go anywhere on the "
      "line:\n{}",
      markdown_index(), value_forms, markdown_table(common_flags()));
  for (const auto& [title, commands] : catalogue()) {
    text += fmt::format("\n## {}\n", title);
    for (const auto& command : commands) {
      text += fmt::format("\n### {}\n\n{}\n{}\n```console\n$ {}\n```\n", command.name,
                          description_of(command), markdown_table(command.parameters), command.example);
    }
  }
  return text;
}

std::string man_page() {
  auto text = fmt::format(".TH DEPESCHE 1 \"\" \"Depesche {}\"\n.SH NAME\ndepesche \\- {}\n",
                          DEPESCHE_VERSION, tagline);
  text += ".SH SYNOPSIS\n" + roff("`depesche` COMMAND [options]");
  text += ".SH DESCRIPTION\n" + roff(value_forms) + roff_list(common_flags());
  text += ".SH SETTINGS\n" + roff(settings_rule) + roff_list(setting_parameters());
  for (const auto& [title, commands] : catalogue()) {
    text += fmt::format(".SH \"{}\"\n", title);
    for (const auto& command : commands) {
      text +=
          ".SS\n" + roff(usage_line(command)) + roff(description_of(command)) + roff_list(command.parameters);
      text += ".PP\n.RS\n.EX\n" + roff(command.example) + ".EE\n.RE\n";
    }
  }
  return text;
}

}  // namespace depesche::cli
