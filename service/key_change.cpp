#include "core/fail.h"
#include "core/text.h"
#include "depesche/admin.h"
#include "service/session.h"
#include "storage/secrets.h"
#include "storage/settings.h"

namespace depesche {
namespace {

void make_key_current(service::Session& session, const std::string& fingerprint) {
  auto& db = session.db();
  auto settings = storage::lock_settings(db);
  if (settings.key_fingerprint == fingerprint) return;
  if (settings.key_fingerprint) session.keyring().require(*settings.key_fingerprint);
  if (const auto workers = storage::workers_without_key(db, fingerprint); !workers.empty()) {
    fail(ErrorCode::conflict,
         "the worker {} lacks the new key; restart every worker with --secret-key NEW,OLD first",
         quote(workers.front()));
  }
  settings.key_fingerprint = fingerprint;
  storage::write_settings(db, settings);
  session.audit("key.change", std::nullopt, fingerprint);
}

}  // namespace

std::int64_t Admin::reencrypt_secrets() {
  auto& session = this->session();
  session.require_operator("change the key");
  const auto& keyring = session.keyring();
  const auto& fingerprint = keyring.fingerprints().front();
  session.transact([&] { make_key_current(session, fingerprint); });

  std::int64_t changed = 0;
  for (TargetId after = 0;;) {
    std::vector<TargetId> batch;
    session.transact([&] {
      batch = storage::lock_targets_to_reseal(session.db(), after, fingerprint);
      storage::reseal_targets(session.db(), batch, [&](const std::string& sealed, const std::string& target) {
        return keyring.seal(fingerprint, keyring.open(sealed, target), target);
      });
    });
    if (batch.empty()) return changed;
    changed += std::ssize(batch);
    after = batch.back();
  }
}

}  // namespace depesche
