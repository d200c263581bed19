#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/keyring.h"
#include "core/signing.h"

// From a target's secrets and headers as they are stored to what a request needs.
namespace depesche {

struct SealedSecret {
  std::int64_t id = 0;
  std::string sealed;
  /// Absent for the current one.
  std::optional<Time> expires_at;
};

Signer open_signer(const Keyring& keyring, std::string_view target, SignatureScheme scheme,
                   const std::vector<SealedSecret>& secrets);

std::vector<std::string> open_headers(const Keyring& keyring, std::string_view target,
                                      const std::optional<std::string>& sealed);

}  // namespace depesche
