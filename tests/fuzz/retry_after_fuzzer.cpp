#include "tests/fuzz/fuzzing.h"
#include "transport/retry_after.h"

using namespace depesche;
using namespace depesche::fuzzing;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const Time now(std::chrono::seconds(1'700'000'000));
  const auto wait = parse_retry_after(as_text(data, size), now);
  require(!wait || (*wait >= Duration::zero() && *wait <= std::chrono::years(100)), "from zero to 100 years");
  return 0;
}
