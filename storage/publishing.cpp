#include "storage/publishing.h"

namespace depesche::storage {

std::vector<std::string> publish_messages(Connection& db, const std::vector<NewMessage>& messages) {
  const auto body = [](const NewMessage& message) { return std::string_view(message.body); };
  return db
      .query(R"(
    SELECT depesche.publish(tenant, event_type, body, idempotency_key, environment, envelope, occurred_at)
    FROM unnest($1, $2, $3, $4, $5, $6, $7)
      AS m (tenant, event_type, body, idempotency_key, environment, envelope, occurred_at))",
             column_of(messages, &NewMessage::tenant), column_of(messages, &NewMessage::type),
             column_of(messages, body), column_of(messages, &NewMessage::idempotency_key),
             column_of(messages, &NewMessage::environment), column_of(messages, &NewMessage::envelope),
             column_of(messages, &NewMessage::occurred_at))
      .column<std::string>();
}

void publish_bodies(Connection& db, const NewMessage& common, const std::vector<std::string>& bodies) {
  db.query("SELECT count(*) FROM depesche.publish_many($1, $2, $3, $4, $5, $6)", common.tenant, common.type,
           bodies, common.environment, common.envelope, common.occurred_at);
}

void check_body(Connection& db, const std::string& body) {
  db.query("SELECT octet_length(depesche.checked_body($1))", body);
}

TestMessage make_test_message(Connection& db, const std::string& target) {
  const auto result = db.query(R"(
    SELECT depesche.message_id_text(id), depesche.wrapped_body(
             id, 'webhook.test', clock_timestamp(), convert_to(format('{"target":%s}', to_json($1)), 'UTF8'))
    FROM depesche.new_message_id() id)",
                               target);
  TestMessage message;
  result[0].into(message.id, message.body);
  return message;
}

bool take_test_turn(Connection& db, TargetId target, bool wait) {
  return db
      .query(R"(
    SELECT CASE WHEN $2 THEN pg_advisory_xact_lock(hashtext('depesche.test'), $1) IS NOT NULL
                ELSE pg_try_advisory_xact_lock(hashtext('depesche.test'), $1) END)",
             target, wait)
      .value<bool>();
}

}  // namespace depesche::storage
