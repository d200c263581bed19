#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "depesche/message.h"
#include "storage/connection.h"

namespace depesche::storage {

/// A MessageFilter in the database's terms.
struct MessageQuery {
  std::optional<TenantId> tenant;
  std::optional<TargetId> target;
  std::vector<std::string> states;
  std::optional<std::string> type_pattern;
  std::optional<std::string> environment;
  /// Both exclusive.
  MessageId after;
  MessageId before;
};

/// The newest `limit` of `ids` that match the query, its range aside, with deliveries but no attempts.
/// This and `add_attempts_and_body` belong in a Snapshot.
std::vector<Message> matching_messages(Connection& db, const MessageQuery& query,
                                       const std::vector<MessageId>& ids, int limit);
void add_attempts_and_body(Connection& db, Message& message);

struct MessageRow {
  TenantId tenant = 0;
  std::vector<TargetId> targets;
  bool cancelled = false;
};

std::optional<MessageRow> find_message(Connection& db, const MessageId& id);

/// Cancels what is pending, missed or discarded, and returns how many deliveries that were.
std::int64_t cancel_message(Connection& db, const MessageId& id, const std::vector<TargetId>& targets);
/// Also erases the logged responses, which may repeat it.
void erase_body(Connection& db, const MessageId& id, const std::vector<TargetId>& targets);

}  // namespace depesche::storage
