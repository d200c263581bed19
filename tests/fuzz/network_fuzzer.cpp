#include "tests/fuzz/fuzzing.h"
#include "transport/address_guard.h"

using namespace depesche;
using namespace depesche::fuzzing;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto text = as_text(data, size);
  const auto guard = unless_refused([&] { return AddressGuard(text); });
  const auto network = unless_refused([&] { return Network::parse(text); });
  if (!network) return 0;
  require(network->prefix_bits >= 0 && network->prefix_bits <= 128, "the prefix fits the address");
  require(guard && guard->permits(network->address), "allowing a network permits its address");
  const auto again = IpAddress::parse(network->address.text());
  require(again && again->bytes == network->address.bytes, "formatting keeps the address");
  return 0;
}
