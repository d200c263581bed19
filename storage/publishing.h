#pragma once

#include <string>
#include <vector>

#include "depesche/message.h"
#include "storage/connection.h"

namespace depesche::storage {

/// Publishes with one statement, and returns the ids in order.
std::vector<std::string> publish_messages(Connection& db, const std::vector<NewMessage>& messages);

/// Publishes each body in place of that of `common`, whose idempotency key it ignores. Much faster.
void publish_bodies(Connection& db, const NewMessage& common, const std::vector<std::string>& bodies);

/// Throws what publishing this body would.
void check_body(Connection& db, const std::string& body);

struct TestMessage {
  std::string id;
  std::string body;
};

/// A wrapped `webhook.test` message, which is stored nowhere.
TestMessage make_test_message(Connection& db, const std::string& target);

/// Takes the target's turn for a test until the transaction ends. False if it is taken and `wait` is not set.
bool take_test_turn(Connection& db, TargetId target, bool wait);

}  // namespace depesche::storage
