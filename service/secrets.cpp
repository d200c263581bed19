#include "service/secrets.h"

#include <algorithm>

#include "core/fail.h"
#include "core/secret.h"
#include "core/text.h"
#include "core/time.h"
#include "depesche/admin.h"
#include "storage/secrets.h"
#include "storage/settings.h"

namespace depesche {
namespace {

/// A `ryh` request has room for one signature, and is repeated once with the other key.
std::size_t most_secrets(SignatureScheme scheme) { return scheme == SignatureScheme::ryh ? 2 : 10; }

TargetSecret current_secret(service::Session& session, const storage::TargetRow& row) {
  const auto secrets = storage::valid_secrets(session.db(), row.id);
  const auto text = session.keyring().open(secrets.at(0).sealed, row.target.id);
  const bool asymmetric = row.policy.signature == SignatureScheme::ed25519;
  return {.target = row.target.id,
          .value = asymmetric ? public_key(text) : text,
          .is_public_key = asymmetric,
          .overlap_ends_at = std::ranges::max(secrets, {}, &SealedSecret::expires_at).expires_at};
}

void require_room_for_secret(service::Session& session, const storage::TargetRow& row) {
  const auto secrets = storage::valid_secrets(session.db(), row.id);
  if (secrets.size() < most_secrets(row.policy.signature)) return;
  fail(ErrorCode::conflict,
       "target {} has {} valid secrets, the most it can have; renew once the oldest expires at {}, or "
       "replace them",
       row.target.id, secrets.size(), format_time(secrets.back().expires_at.value()));
}

enum class OlderSecrets { overlap, stop };

TargetSecret change_secret(service::Session& session, const std::string& target,
                           const std::optional<std::string>& imported, OlderSecrets older) {
  TargetSecret secret;
  storage::Announcement announcement;
  session.transact([&] {
    const service::Sealer sealer(session);
    const auto row = session.locked_target(target);
    if (older == OlderSecrets::stop) {
      storage::delete_secrets(session.db(), row.id);
    } else {
      require_room_for_secret(session, row);
    }
    secret = service::issue_secret(session, sealer, row, imported);
    session.audit(older == OlderSecrets::stop ? "secret.replace" : "secret.renew", row.tenant_id, target,
                  imported ? "imported" : "");
    announcement = storage::announce_change(session.db(), {row.id});
  });
  session.await(announcement);
  return secret;
}

}  // namespace

service::Sealer::Sealer(Session& session) : keyring_(session.keyring()) {
  storage::adopt_first_key(session.db(), keyring_.fingerprints().front());
  fingerprint_ = storage::share_settings(session.db()).key_fingerprint.value();
}

TargetSecret service::issue_secret(Session& session, const Sealer& sealer, const storage::TargetRow& target,
                                   const std::optional<std::string>& imported) {
  const auto scheme = target.policy.signature;
  const auto text = imported ? import_secret(scheme, *imported) : generate_secret(scheme);
  storage::add_secret(session.db(), target.id, sealer.seal(text, target.target.id),
                      target.policy.secret_overlap);
  return current_secret(session, target);
}

void service::require_secrets_fit(Session& session, const storage::TargetRow& target,
                                  SignatureScheme scheme) {
  if (scheme == target.policy.signature) return;
  if (scheme == SignatureScheme::ed25519 || target.policy.signature == SignatureScheme::ed25519) {
    fail(ErrorCode::conflict,
         "a target cannot change between a shared secret and a key pair; add a new target");
  }
  const auto secrets = storage::valid_secrets(session.db(), target.id);
  if (secrets.size() > most_secrets(scheme)) {
    fail(ErrorCode::conflict,
         "that policy allows {} valid secrets, and the target has {}; replace them first",
         most_secrets(scheme), secrets.size());
  }
  for (const auto& secret : secrets) {
    const auto text = session.keyring().open(secret.sealed, target.target.id);
    try {
      signing_key(scheme, text);
    } catch (const Error& error) {
      fail(ErrorCode::conflict, "under that policy {}; replace the target's secret first", error.what());
    }
  }
}

TargetSecret Admin::show_secret(const std::string& target) {
  auto& session = this->session();
  TargetSecret secret;
  session.transact([&] {
    const auto row = session.locked_target(target);
    if (!row.policy.shows_secret()) {
      fail(ErrorCode::forbidden,
           "the policy {} shows a secret only when it is made; renew or replace it to get one",
           row.target.policy);
    }
    secret = current_secret(session, row);
    session.audit("secret.show", row.tenant_id, target);
  });
  return secret;
}

TargetSecret Admin::renew_secret(const std::string& target, const std::optional<std::string>& imported) {
  return change_secret(session(), target, imported, OlderSecrets::overlap);
}

TargetSecret Admin::replace_secret(const std::string& target, const std::optional<std::string>& imported) {
  return change_secret(session(), target, imported, OlderSecrets::stop);
}

}  // namespace depesche
