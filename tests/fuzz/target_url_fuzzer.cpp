#include "tests/fuzz/fuzzing.h"
#include "transport/target_url.h"

using namespace depesche;
using namespace depesche::fuzzing;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const AddressGuard guard("");
  const auto url = unless_refused([&] { return checked_target_url(as_text(data, size), guard); });
  if (!url) return 0;
  require(url->starts_with("https://") && !url_host(*url).empty(), "a stored URL is HTTPS and has a host");
  require(printable(*url) == *url && url->find(' ') == std::string::npos, "it cannot break a request line");
  return 0;
}
