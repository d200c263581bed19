#include "core/secret.h"
#include "tests/fuzz/fuzzing.h"

using namespace depesche;
using namespace depesche::fuzzing;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  for (const auto scheme : {SignatureScheme::standard, SignatureScheme::ed25519, SignatureScheme::ryh}) {
    const auto secret = unless_refused([&] { return import_secret(scheme, as_text(data, size)); });
    if (!secret) continue;
    require(import_secret(scheme, *secret) == *secret, "a stored secret imports as itself");
    require(!signing_key(scheme, *secret).empty(), "a stored secret can sign");
    if (scheme == SignatureScheme::ed25519) {
      require(public_key(*secret).starts_with("whpk_"), "it has a public key");
    }
  }
  return 0;
}
