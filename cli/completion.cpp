#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/catalogue.h"
#include "cli/manual.h"
#include "cli/settings.h"

namespace depesche::cli {
namespace {

std::string option_names(const Parameters& parameters, bool (*wanted)(const Parameter&),
                         const char* separator) {
  std::vector<std::string> names;
  for (const auto& parameter : parameters) {
    if (parameter.is_argument() || !wanted(parameter)) continue;
    if (std::ranges::find(names, parameter.name) == names.end()) names.push_back(parameter.name);
  }
  return fmt::to_string(fmt::join(names, separator));
}

}  // namespace

std::string bash_completion() {
  const auto any = [](const Parameter&) { return true; };
  const auto common = common_flags() + setting_parameters();
  auto every_parameter = common;
  std::string cases;
  for (const auto& [title, commands] : catalogue()) {
    for (const auto& command : commands) {
      every_parameter = every_parameter + command.parameters;
      cases += fmt::format("    ' {} '*) offers='{}' ;;\n", command.name,
                           option_names(command.parameters, any, " "));
    }
  }
  for (const auto& group : words_after("")) {
    if (find_command(group) != nullptr) continue;
    cases += fmt::format("    ' {} ') offers='{}' ;;\n", group, fmt::join(words_after(group), " "));
  }
  return fmt::format(
      R"(_depesche() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} typed=' ' offers='' is_value='' earlier
  COMPREPLY=()
  for earlier in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    if [[ -n $is_value ]]; then
      [[ $earlier == = ]] || is_value=''
      continue
    fi
    case $earlier in
      {with_value}) is_value=yes ;;
      -*) ;;
      *) typed+="$earlier " ;;
    esac
  done
  [[ -z $is_value ]] || return 0 # The shell then offers file names.
  case $typed in
    ' ') offers='{first_words}' ;;
{cases}  esac
  [[ $word != -* ]] || offers+=' {common}'
  COMPREPLY=($(compgen -W "$offers" -- "$word"))
}}
complete -o default -F _depesche depesche
)",
      fmt::arg("with_value",
               option_names(
                   every_parameter, [](const Parameter& each) { return !each.placeholder.empty(); }, "|")),
      fmt::arg("first_words", fmt::join(words_after(""), " ")), fmt::arg("cases", cases),
      fmt::arg("common", option_names(common, any, " ")));
}

std::string zsh_completion() { return "autoload -U +X bashcompinit && bashcompinit\n" + bash_completion(); }

}  // namespace depesche::cli
