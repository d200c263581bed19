// The catalogue of commands in other forms.
#pragma once

#include <string>

namespace depesche::cli {

/// docs/commands.md
std::string markdown_manual();
/// depesche(1), in roff.
std::string man_page();

std::string bash_completion();
std::string zsh_completion();

}  // namespace depesche::cli
