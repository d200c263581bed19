// Commands are plain data. The parser, --help, the man page, the reference and completion all read it.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace depesche::cli {

class Invocation;

/// The command line is wrong. The exit status is 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Occurs { optional, required, repeated };

/// An argument such as {"ID"}, an option such as {"--tenant", "ID"} or a switch such as {"--erase"}.
struct Parameter {
  std::string name;
  std::string placeholder;
  std::string help;
  Occurs occurs = Occurs::optional;

  [[nodiscard]] bool is_argument() const { return !name.starts_with("--"); }
  [[nodiscard]] std::string label() const { return placeholder.empty() ? name : name + " " + placeholder; }
};

using Parameters = std::vector<Parameter>;

struct Command {
  /// One word, or a group and a verb: "target add".
  std::string name;
  std::string summary;
  std::string details;
  Parameters parameters;
  std::string example;
  void (*run)(Invocation&) = nullptr;
};

using Commands = std::vector<Command>;

Parameter argument(const char* name, const char* help, Occurs occurs = Occurs::required);
Parameter option(const char* name, const char* placeholder, const char* help,
                 Occurs occurs = Occurs::optional);
Parameter flag(const char* name, const char* help);

/// Adds --limit and --cursor, which `Invocation::fetch` reads.
Parameters with_paging(Parameters parameters);
/// --yes, which `Invocation::confirm` reads.
Parameter yes_flag();

Parameters operator+(Parameters first, const Parameters& second);

}  // namespace depesche::cli
