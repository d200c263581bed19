#include "storage/result.h"

#include <libpq-fe.h>

#include <array>
#include <cstdlib>

#include "core/fail.h"
#include "core/text.h"

namespace depesche::storage {
namespace {

ErrorCode code_for(std::string_view sqlstate) {
  constexpr std::array<std::pair<std::string_view, ErrorCode>, 16> prefixes{{
      {"22", ErrorCode::invalid},
      {"54", ErrorCode::too_large},
      {"P0002", ErrorCode::not_found},
      {"23505", ErrorCode::conflict},
      {"23503", ErrorCode::conflict},
      {"55000", ErrorCode::conflict},
      {"42501", ErrorCode::forbidden},
      {"3F000", ErrorCode::misconfigured},  // no such schema
      {"42P01", ErrorCode::misconfigured},  // no such table
      {"08", ErrorCode::unavailable},       // connection
      {"25006", ErrorCode::unavailable},    // a replica
      {"40", ErrorCode::unavailable},       // deadlock, serialisation
      {"53", ErrorCode::unavailable},       // disk full, out of memory
      {"55P03", ErrorCode::unavailable},    // lock timeout
      {"57", ErrorCode::unavailable},       // shutdown, statement timeout
      {"58", ErrorCode::unavailable},       // I/O
  }};
  for (const auto& [prefix, code] : prefixes) {
    if (sqlstate.starts_with(prefix)) return code;
  }
  return ErrorCode::internal;
}

}  // namespace

Error database_error(std::string_view sqlstate, std::string_view message, std::string_view detail) {
  const auto line = [](std::string_view text) {
    return printable(text.substr(0, std::min<std::size_t>(text.find('\n'), 500)));
  };
  if (sqlstate.empty()) return {ErrorCode::unavailable, "lost the database connection: " + line(message)};
  if (sqlstate == "22P02" && message.ends_with(" json")) {
    return {ErrorCode::invalid, "body is not valid JSON: " + line(detail)};
  }
  if (sqlstate == "22021") {
    return {ErrorCode::invalid, "text must be UTF-8 without NUL bytes: " + line(message)};
  }
  switch (const auto code = code_for(sqlstate)) {
    case ErrorCode::misconfigured:
      return {code, fmt::format("the database is not set up ({}); run `depesche migrate`", line(message))};
    case ErrorCode::unavailable:
    case ErrorCode::internal:
      return {code, fmt::format("database error {}: {}", sqlstate, line(message))};
    default:
      return {code, line(message)};
  }
}

bool Row::null(int column) const { return PQgetisnull(result_, index_, column) != 0; }

std::string_view Row::bytes(int column) const {
  if (null(column)) fail(ErrorCode::internal, "column {} of row {} is missing or NULL", column, index_);
  return {PQgetvalue(result_, index_, column),
          static_cast<std::size_t>(PQgetlength(result_, index_, column))};
}

Result::Result(pg_result* result) : result_(result, PQclear) {
  if (PQresultStatus(result) != PGRES_FATAL_ERROR) return;
  const auto field = [&](int name, const char* otherwise = "") {
    const char* value = PQresultErrorField(result, name);
    return value != nullptr ? value : otherwise;
  };
  throw database_error(field(PG_DIAG_SQLSTATE), field(PG_DIAG_MESSAGE_PRIMARY, PQresultErrorMessage(result)),
                       field(PG_DIAG_MESSAGE_DETAIL));
}

int Result::size() const { return PQntuples(result_.get()); }

std::int64_t Result::affected() const { return std::strtoll(PQcmdTuples(result_.get()), nullptr, 10); }

}  // namespace depesche::storage
