#include "tests/service/fixture.h"

namespace depesche::test {

testing::AssertionResult fails(ErrorCode code, const std::string& text, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.code() == code && testing::Value(error.what(), HasSubstr(text))) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "code " << static_cast<int>(error.code()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "it was accepted";
}

Library::Library() {
  admin.migrate();
  admin.create_tenant({.id = "acme", .owner_email = "owner@acme.example"});
}

std::string Library::add_target(NewTarget target) {
  if (target.tenant.empty()) target.tenant = "acme";
  if (target.url.empty()) target.url = "https://receiver.example/hook";
  return admin.add_target(target).target.id;
}

std::string Library::publish(NewMessage message) {
  if (message.tenant.empty()) message.tenant = "acme";
  if (message.type.empty()) message.type = "tender.published";
  if (message.body.empty()) message.body = "{}";
  return admin.publish(message);
}

void Library::publish_many(int count, const std::string& type, const std::string& tenant) {
  db.query("SELECT count(*) FROM depesche.publish_many($1, $2, array_fill('{}'::text, ARRAY[$3]))", tenant,
           type, count);
}

void Library::deliver(const std::string& message) {
  db.query(R"(
    WITH done AS (DELETE FROM depesche.queue WHERE message_id = $1 RETURNING *)
    INSERT INTO depesche.attempts (message_id, segment, target_id, started_at, duration_ms, number, status)
    SELECT message_id, segment, target_id, now(), 12, attempts + 1, 204 FROM done)",
           MessageId::parse(message));
}

void Library::discard(const std::string& message) {
  db.query(R"(
    SELECT depesche.end_deliveries(array_agg(target_id), array_agg(message_id), 'discarded', 'attempts')
    FROM depesche.queue WHERE message_id = $1)",
           MessageId::parse(message));
}

void Library::await_retry(const std::string& message) {
  db.query(R"(
    WITH failed AS (
      UPDATE depesche.queue SET lane = 3, txid = NULL, attempts = attempts + 1, deadline = now() + '90 hours',
                                position = depesche.microseconds(now() + '1 hour')
      WHERE message_id = $1 RETURNING *)
    INSERT INTO depesche.attempts (message_id, segment, target_id, started_at, duration_ms, number, status, response)
    SELECT message_id, segment, target_id, now(), 34, attempts, 500, 'out of order' FROM failed)",
           MessageId::parse(message));
}

void Library::disable(const std::string& target) {
  db.query(
      "SELECT depesche.disable_target(id, health_epoch, 'gone') FROM depesche.targets WHERE public_id = $1",
      target);
}

std::string Library::states(const std::string& message) {
  std::string text;
  for (const auto& delivery : admin.show_message(message).deliveries) {
    text.append(text.empty() ? "" : ",").append(to_string(delivery.state));
  }
  return text;
}

Strings Library::listed(const MessageFilter& filter, int page_size) {
  Strings ids;
  for (std::optional<std::string> cursor = ""; cursor;) {
    const auto page = admin.list_messages(filter, {.limit = page_size, .cursor = *cursor});
    for (const auto& message : page.data) ids.push_back(message.id);
    cursor = page.next_cursor;
  }
  return ids;
}

std::int64_t Library::count(const std::string& table_and_condition) {
  return db.query("SELECT count(*) FROM depesche." + table_and_condition).value<std::int64_t>();
}

std::string Library::dump() {
  return db
      .query(R"(
    SELECT string_agg(query_to_xml(format('SELECT t::text FROM depesche.%I t ORDER BY 1', tablename), true, true, '')::text,
                      '' ORDER BY tablename)
    FROM pg_tables WHERE schemaname = 'depesche')")
      .value<std::string>();
}

testing::AssertionResult Library::refuses(ErrorCode code, const std::string& text,
                                          const std::function<void()>& action) {
  const auto before = dump();
  auto result = fails(code, text, action);
  if (result && dump() != before) {
    return testing::AssertionFailure() << "it was refused, but changed the database";
  }
  return result;
}

}  // namespace depesche::test
