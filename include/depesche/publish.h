// Publishing inside the caller's own transaction.
//
// `transaction` is a libpqxx transaction (version 6, 7 or 8), or a PGconn* on which one is open.
// Its role needs the grant for depesche.publish or depesche.ensure_tenant, and nothing else.
// A refusal is thrown as Error and, like any failed statement, aborts the transaction.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "depesche/error.h"
#include "depesche/message.h"
#include "depesche/tenant.h"

// The library does not link libpqxx. What needs it is compiled here, against the caller's version.
#if __has_include(<pqxx/except>)
#include <pqxx/except>
#endif

struct pg_conn;  // libpq's PGconn

namespace depesche {
namespace detail {

std::string publish_statement(const NewMessage& message, bool missing_ok);
std::string ensure_tenant_statement(const std::string& id, const TenantUpdate& fields);
/// Throws Error if a driver's error is a refusal of ours, and returns if it is the driver's own affair.
void throw_if_refusal(std::string_view sqlstate, std::string_view driver_message);

std::optional<std::string> select_text(pg_conn* connection, const std::string& statement);

#if __has_include(<pqxx/except>)
template <typename Transaction>
  requires requires(Transaction& transaction) { transaction.conn(); }
std::optional<std::string> select_text(Transaction& transaction, const std::string& statement) {
  try {
    const auto result = transaction.exec(statement);
    return result[0][0].is_null() ? std::nullopt : std::optional<std::string>(result[0][0].c_str());
  } catch (const pqxx::sql_error& error) {
    throw_if_refusal(error.sqlstate(), error.what());
    throw;  // such as a serialisation failure, which the caller's retry loop expects as it is
  }
}
#endif

}  // namespace detail

/// Returns the message's id. An unknown tenant is `not_found`; one without a matching target is fine.
template <typename Transaction>
std::string publish(Transaction&& transaction, const NewMessage& message) {
  return detail::select_text(transaction, detail::publish_statement(message, false)).value();
}

/// The same, but does nothing for an unknown tenant: most customers never set up webhooks.
template <typename Transaction>
std::optional<std::string> publish_if_tenant_exists(Transaction&& transaction, const NewMessage& message) {
  return detail::select_text(transaction, detail::publish_statement(message, true));
}

/// Creates the tenant, which takes an `owner_email`, or updates the fields given.
template <typename Transaction>
void ensure_tenant(Transaction&& transaction, const std::string& id, const TenantUpdate& fields) {
  detail::select_text(transaction, detail::ensure_tenant_statement(id, fields));
}

}  // namespace depesche
