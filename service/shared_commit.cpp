#include "service/shared_commit.h"

#include <algorithm>

#include "depesche/error.h"
#include "service/session.h"
#include "storage/lock_timeout.h"
#include "storage/publishing.h"

namespace depesche::service {

std::optional<std::vector<std::string>> publish_in_shared_commit(Admin& admin,
                                                                 const std::vector<NewMessage>& messages) {
  if (messages.empty()) return std::vector<std::string>();
  auto& session = admin.session();
  session.require_operator("publish");
  auto& db = session.db();
  try {
    // Only an idempotency key can wait for another transaction.
    if (std::ranges::none_of(messages,
                             [](const NewMessage& message) { return message.idempotency_key.has_value(); })) {
      return storage::publish_messages(db, messages);
    }
    storage::Transaction transaction(db);
    storage::wait_for_locks_at_most(db, std::chrono::milliseconds(20));
    auto ids = storage::publish_messages(db, messages);
    transaction.commit();
    return ids;
  } catch (const Error&) {
    if (!db.usable()) throw;
    return std::nullopt;
  }
}

}  // namespace depesche::service
