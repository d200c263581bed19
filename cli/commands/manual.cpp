#include "cli/manual.h"

#include "cli/catalogue.h"
#include "cli/invocation.h"
#include "core/text.h"

namespace depesche::cli {
namespace {

void print_form(Invocation& call, const char* name, const std::map<std::string, std::string (*)()>& forms) {
  const auto form = forms.find(call.text(name));
  if (form == forms.end()) {
    throw UsageError(fmt::format("{} must be {} or {}, got {}", name, forms.begin()->first,
                                 forms.rbegin()->first, quote(call.text(name))));
  }
  const auto text = form->second();
  call.report(JsonFields{{"text", text}}, [&](const auto&) { write_raw(text); });
}

void print_completion(Invocation& call) {
  print_form(call, "SHELL", {{"bash", bash_completion}, {"zsh", zsh_completion}});
}

void print_manual(Invocation& call) {
  print_form(call, "FORMAT", {{"man", man_page}, {"markdown", markdown_manual}});
}

}  // namespace

Commands manual_commands() {
  return {
      {"completion",
       "Print a shell's completion script",
       "Source it from the shell's start-up file. For bash, installing Depesche is enough.",
       {argument("SHELL", "bash or zsh")},
       "depesche completion zsh > depesche.zsh",
       print_completion},
      {"manual",
       "Print the reference of all commands",
       "",
       {argument("FORMAT", "man or markdown")},
       "depesche manual man > depesche.1",
       print_manual},
  };
}

}  // namespace depesche::cli
