#include "core/sealed.h"

#include "core/fail.h"
#include "core/secret.h"
#include "core/text.h"

namespace depesche {

Signer open_signer(const Keyring& keyring, std::string_view target, SignatureScheme scheme,
                   const std::vector<SealedSecret>& secrets) {
  if (secrets.empty()) fail(ErrorCode::conflict, "target {} has no secret; replace it", target);
  std::vector<SigningKey> keys;
  keys.reserve(secrets.size());
  for (const auto& [id, sealed, expires_at] : secrets) {
    keys.push_back({id, signing_key(scheme, keyring.open(sealed, target)), expires_at.value_or(Time::max())});
  }
  return {scheme, std::move(keys)};
}

std::vector<std::string> open_headers(const Keyring& keyring, std::string_view target,
                                      const std::optional<std::string>& sealed) {
  return split(sealed ? keyring.open(*sealed, target) : "", "\n");
}

}  // namespace depesche
