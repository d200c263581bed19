#include "cli/command_line.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "cli/catalogue.h"
#include "cli/settings.h"
#include "core/text.h"

namespace depesche::cli {
namespace {

using Words = std::vector<std::string>;

/// Moves the options among `parameters` into `values`, and returns all other words in order.
Words take_options(const Words& words, const Parameters& parameters, Values& values) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  std::map<std::string, const CLI::Option*> options;
  for (const auto& parameter : parameters) {
    if (parameter.is_argument()) continue;
    const auto names = parameter.name == "--help" ? "-h,--help" : parameter.name;
    options[parameter.name] = parameter.placeholder.empty() ? app.add_flag(names)->disable_flag_override()
                                                            : app.add_option(names)->take_all();
  }
  try {
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    const auto last = std::ranges::find(parameters, words.back(), &Parameter::name);
    if (last == parameters.end() || last->placeholder.empty()) throw UsageError(error.what());
    throw UsageError(fmt::format("{} needs a value: {}", last->name, last->label()));
  }
  for (const auto& [name, parsed] : options) {
    if (parsed->count() > 0) values[name] = parsed->results();
  }
  return app.remaining();
}

/// CLI11 would take the word after `--name=` as the value that was left empty.
Words with_empty_values_apart(const Words& words) {
  Words result;
  for (const auto& word : words) {
    if (word.starts_with("--") && word.find('=') == word.size() - 1) {
      result.insert(result.end(), {word.substr(0, word.size() - 1), ""});
    } else {
      result.push_back(word);
    }
  }
  return result;
}

bool looks_like_option(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && (word[1] < '0' || word[1] > '9');
}

[[noreturn]] void refuse_option(const std::string& word, const Parameters& known, const std::string& topic) {
  // What follows "=" may be a secret.
  const auto typed = word.substr(0, word.find('='));
  Words names;
  for (const auto& parameter : known) names.push_back(parameter.name);
  auto hint = suggestion(typed, names);
  if (!hint.ends_with('?')) hint = fmt::format("; see `{} --help`", trim("depesche " + topic));
  throw UsageError(fmt::format("unknown option {}{}", quote(typed), hint));
}

/// Follows the words for as long as they name a group or a command.
std::string find_topic(const Words& words, const Parameters& common) {
  std::string topic;
  for (const auto& word : words) {
    if (find_command(topic) != nullptr) break;
    if (looks_like_option(word)) refuse_option(word, common, topic);
    const auto choices = words_after(topic);
    const auto longer = topic.empty() ? word : fmt::format("{} {}", topic, word);
    if (std::ranges::find(choices, word) == choices.end()) {
      throw UsageError(fmt::format("unknown command {}{}", quote(longer), suggestion(word, choices)));
    }
    topic = longer;
  }
  return topic;
}

void take_arguments(const Words& words, const Parameters& parameters, CommandLine& line) {
  auto next = parameters.begin();
  bool options_ended = false;
  for (auto i = split(line.topic, " ").size(); i < words.size(); ++i) {
    if (!options_ended && words[i] == "--") {
      options_ended = true;
      continue;
    }
    if (!options_ended && looks_like_option(words[i])) refuse_option(words[i], parameters, line.topic);
    next = std::find_if(next, parameters.end(), std::mem_fn(&Parameter::is_argument));
    if (next == parameters.end()) {
      throw UsageError(fmt::format("too many arguments; put quotes around a value with spaces, as in: {}",
                                   line.command->example));
    }
    line.values[(next++)->name] = {words[i]};
  }
}

void check_counts(const Parameters& parameters, const CommandLine& line) {
  for (const auto& parameter : parameters) {
    const auto given = line.values.find(parameter.name);
    if (given == line.values.end()) {
      if (parameter.occurs != Occurs::required) continue;
      throw UsageError(
          fmt::format("{} needs {}, as in: {}", line.topic, parameter.label(), line.command->example));
    }
    if (given->second.size() > 1 && parameter.occurs != Occurs::repeated && !parameter.placeholder.empty()) {
      throw UsageError(fmt::format("{} is given more than once; keep one", parameter.name));
    }
  }
}

}  // namespace

const Parameters& common_flags() {
  static const Parameters flags{flag("--json", "Print one JSON value instead of text"),
                                flag("--help", "Explain the command"),
                                flag("--version", "Print the version")};
  return flags;
}

CommandLine parse_command_line(Words words) {
  if (!words.empty() && words.front() == "help") words.front() = "--help";
  words = with_empty_values_apart(words);

  // Settings may stand before the command, so they are set aside to find it.
  const auto common = common_flags() + setting_parameters();
  CommandLine line;
  line.topic = find_topic(take_options(words, common, line.values), common);
  line.command = find_command(line.topic);
  if (line.values.contains("--help") || line.values.contains("--version")) return line;
  if (line.command == nullptr) {
    if (line.topic.empty()) throw UsageError("name a command; `depesche --help` lists them");
    throw UsageError(
        fmt::format("{} needs one of: {}", line.topic, fmt::join(words_after(line.topic), ", ")));
  }

  const auto parameters = line.command->parameters + common;
  line.values.clear();
  take_arguments(take_options(words, parameters, line.values), parameters, line);
  check_counts(parameters, line);
  return line;
}

}  // namespace depesche::cli
