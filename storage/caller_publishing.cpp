// The statements behind depesche/publish.h, which run on a connection that is not ours.
#include <fmt/format.h>
#include <libpq-fe.h>

#include "core/bytes.h"
#include "core/time.h"
#include "depesche/publish.h"
#include "storage/result.h"

namespace depesche::detail {
namespace {

/// Each libpqxx version binds parameters in its own way, so values go into the statement. As base64 they
/// need no escaping, and arrive unchanged whatever encoding the connection has.
std::string text_literal(const std::optional<std::string_view>& text) {
  if (!text) return "NULL";
  return fmt::format("pg_catalog.convert_from(pg_catalog.decode('{}', 'base64'), 'UTF8')", to_base64(*text));
}

/// What follows `label` on its line.
std::string_view labelled_line(std::string_view text, std::string_view label) {
  const auto start = text.find(label);
  if (start == std::string_view::npos) return "";
  text.remove_prefix(start + label.size());
  return text.substr(0, text.find('\n'));
}

}  // namespace

std::string publish_statement(const NewMessage& message, bool missing_ok) {
  return fmt::format(
      "SELECT depesche.publish({}, {}, {}, {}, {}, {}, {}, {})", text_literal(message.tenant),
      text_literal(message.type), text_literal(message.body), text_literal(message.idempotency_key),
      text_literal(message.environment), message.envelope,
      message.occurred_at ? fmt::format("'{}'", format_time(*message.occurred_at)) : "NULL", missing_ok);
}

std::string ensure_tenant_statement(const std::string& id, const TenantUpdate& fields) {
  return fmt::format("SELECT depesche.ensure_tenant({}, {}, {}, {})", text_literal(id),
                     text_literal(fields.owner_email), text_literal(fields.language),
                     text_literal(fields.name));
}

void throw_if_refusal(std::string_view sqlstate, std::string_view driver_message) {
  // libpqxx keeps only libpq's rendering: "ERROR:  message", then lines such as "DETAIL:  detail".
  const auto error = storage::database_error(sqlstate, labelled_line(driver_message, ":  "),
                                             labelled_line(driver_message, "\nDETAIL:  "));
  if (error.code() != ErrorCode::unavailable && error.code() != ErrorCode::internal) throw Error(error);
}

std::optional<std::string> select_text(pg_conn* connection, const std::string& statement) {
  auto* result = PQexec(connection, statement.c_str());
  if (result == nullptr) result = PQmakeEmptyPGresult(connection, PGRES_FATAL_ERROR);
  return storage::Result(result).value<std::optional<std::string>>();
}

}  // namespace depesche::detail
