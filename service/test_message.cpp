#include "core/fail.h"
#include "core/sealed.h"
#include "core/success.h"
#include "depesche/admin.h"
#include "service/session.h"
#include "storage/publishing.h"
#include "storage/secrets.h"
#include "storage/settings.h"
#include "transport/request.h"

namespace depesche {
namespace {

Signer signer_for(service::Session& session, const storage::TargetRow& row) {
  return open_signer(session.keyring(), row.target.id, row.policy.signature,
                     storage::valid_secrets(session.db(), row.id));
}

Attempt send_test(service::Session& session, const storage::TargetRow& row,
                  const storage::TestMessage& message, const Signer& signer, std::int64_t key) {
  Endpoint endpoint{row.target.url, open_headers(session.keyring(), row.target.id, row.sealed_headers)};
  Attempt attempt{.started_at = storage::database_time(session.db())};
  const auto start = std::chrono::steady_clock::now();
  const auto answer =
      send_once(session.options(),
                {.endpoint = std::make_shared<const Endpoint>(std::move(endpoint)),
                 .body = std::make_shared<const std::string>(message.body),
                 .signature_headers = signer.headers(message.id, message.body, attempt.started_at, key),
                 .timeout = row.policy.timeout});
  attempt.duration = std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - start);
  if (answer.our_fault) fail(ErrorCode::misconfigured, "could not send the test message: {}", answer.error);
  if (answer.status != 0) {
    attempt.status = answer.status;
  } else {
    attempt.error = answer.error;
  }
  if (!answer.response.empty()) attempt.response = answer.response;
  return attempt;
}

}  // namespace

TestResult Admin::test_target(const std::string& id) {
  auto& session = this->session();
  auto& db = session.db();
  const storage::Transaction turn(db, std::chrono::seconds(0));
  // An owner does not get to wait, or repeated clicks would tie up the server's connections.
  if (!storage::take_test_turn(db, session.target(id).id, /*wait=*/!session.restricted())) {
    fail(ErrorCode::conflict, "a test of target {} is under way; try again when it has ended", id);
  }
  if (!storage::read_settings(db).sending) {
    fail(ErrorCode::conflict,
         "all sending is stopped; the operator can start it with `setting set sending on`");
  }
  const auto row = session.target(id);
  const auto message = storage::make_test_message(db, id);
  auto signer = signer_for(session, row);
  const auto key = signer.chosen_key(storage::database_time(db), row.preferred_secret.value_or(0));

  TestResult result{.message_id = message.id, .attempt = send_test(session, row, message, signer, key)};
  signer = signer_for(session, row);  // the secrets may have been replaced meanwhile
  if (const auto other =
          signer.key_to_repeat_with(result.attempt.status.value_or(0), key, storage::database_time(db))) {
    result.repeated =
        std::exchange(result.attempt, send_test(session, session.target(id), message, signer, *other));
  }
  result.delivered = is_success(result.attempt.status.value_or(0));
  return result;
}

}  // namespace depesche
