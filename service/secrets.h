// What other operations need of a target's secrets. All of it belongs in a transaction.
#pragma once

#include <optional>
#include <string>

#include "service/session.h"

namespace depesche::service {

/// Seals under the key in use, and keeps that from being changed until the transaction ends.
/// Make it before locking a target.
class Sealer {
 public:
  explicit Sealer(Session& session);
  [[nodiscard]] std::string seal(std::string_view text, std::string_view target) const {
    return keyring_.seal(fingerprint_, text, target);
  }

 private:
  const Keyring& keyring_;
  std::string fingerprint_;
};

/// Gives the target a new or imported current secret.
TargetSecret issue_secret(Session& session, const Sealer& sealer, const storage::TargetRow& target,
                          const std::optional<std::string>& imported);

/// Throws `conflict` unless the target's secrets can go on signing under this scheme.
void require_secrets_fit(Session& session, const storage::TargetRow& target, SignatureScheme scheme);

}  // namespace depesche::service
