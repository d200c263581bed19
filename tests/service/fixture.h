#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <vector>

#include "depesche/depesche.h"
#include "storage/connection.h"
#include "tests/support/test_database.h"

namespace depesche::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;
using testing::StartsWith;
using Strings = std::vector<std::string>;

/// Whether `action` throws an Error with this code whose message holds `text`.
testing::AssertionResult fails(ErrorCode code, const std::string& text, const std::function<void()>& action);

/// A migrated database with the tenant "acme". No worker runs, and nothing is sent.
class Library : public testing::Test {
 protected:
  Library();

  /// Fills in the tenant and a URL where they are left out.
  std::string add_target(NewTarget target = {});
  /// Fills in the tenant, a type and a body where they are left out.
  std::string publish(NewMessage message = {});
  void publish_many(int count, const std::string& type = "tender.published",
                    const std::string& tenant = "acme");

  // These record what a worker would, for all the pending deliveries of a message.
  void deliver(const std::string& message);
  void discard(const std::string& message);
  void await_retry(const std::string& message);
  void disable(const std::string& target);

  /// The states of a message's deliveries, such as "pending,missed".
  std::string states(const std::string& message);
  /// The ids on all pages of the message list.
  Strings listed(const MessageFilter& filter, int page_size = 50);
  std::int64_t count(const std::string& table_and_condition);
  /// Every row of every table, as text.
  std::string dump();
  /// Like `fails`, and nothing stored has changed.
  testing::AssertionResult refuses(ErrorCode code, const std::string& text,
                                   const std::function<void()>& action);

  TestDatabase database;
  Options options{.database_url = database.url(), .secret_key = Admin::generate_key()};
  Admin admin{options};
  storage::Connection db{database.url()};
};

}  // namespace depesche::test
