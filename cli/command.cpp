#include "cli/command.h"

namespace depesche::cli {

Parameter argument(const char* name, const char* help, Occurs occurs) { return {name, "", help, occurs}; }

Parameter option(const char* name, const char* placeholder, const char* help, Occurs occurs) {
  return {name, placeholder, help, occurs};
}

Parameter flag(const char* name, const char* help) { return {name, "", help}; }

Parameters with_paging(Parameters parameters) {
  parameters.push_back(option("--limit", "N", "How many to list (default 50)"));
  parameters.push_back(option("--cursor", "CURSOR", "Continue where an earlier list ended"));
  return parameters;
}

Parameter yes_flag() { return flag("--yes", "Do not ask for confirmation on a terminal"); }

Parameters operator+(Parameters first, const Parameters& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace depesche::cli
