#include "core/event_patterns.h"
#include "tests/fuzz/fuzzing.h"

using namespace depesche;
using namespace depesche::fuzzing;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto patterns =
      unless_refused([&] { return checked_event_patterns(split(as_text(data, size), ",")); });
  if (!patterns) return 0;
  require(!patterns->empty() && checked_event_patterns(*patterns) == *patterns,
          "checked patterns pass again");
  for (const auto& pattern : *patterns) {
    require(pattern.find_first_of("%\\") == std::string::npos, "nothing in a pattern has a meaning in LIKE");
    require(pattern.find('*') >= pattern.size() - 1, "a star comes last");
  }
  return 0;
}
