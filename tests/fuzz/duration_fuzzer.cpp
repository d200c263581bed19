#include "core/duration.h"
#include "tests/fuzz/fuzzing.h"

using namespace depesche;
using namespace depesche::fuzzing;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto duration = unless_refused([&] { return parse_duration(as_text(data, size)); });
  if (!duration) return 0;
  require(*duration >= Duration::zero() && *duration <= std::chrono::years(100), "at most 100 years");
  require(parse_duration(format_duration(*duration)) == *duration, "formatting keeps the value");
  return 0;
}
