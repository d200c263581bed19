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

[[noreturn]] void fail_with(const PGresult* result) {
  const auto field = [&](int name) {
    const char* value = PQresultErrorField(result, name);
    return printable(std::string_view(value != nullptr ? value : "").substr(0, 500));
  };
  const auto sqlstate = field(PG_DIAG_SQLSTATE);
  const auto message = field(PG_DIAG_MESSAGE_PRIMARY);
  if (sqlstate.empty()) {
    const std::string_view text = PQresultErrorMessage(result);
    fail(ErrorCode::unavailable, "lost the database connection: {}", printable(text.substr(0, text.find('\n'))));
  }
  if (sqlstate == "22P02" && message.ends_with(" json")) {
    fail(ErrorCode::invalid, "body is not valid JSON: {}", field(PG_DIAG_MESSAGE_DETAIL));
  }
  if (sqlstate == "22021") fail(ErrorCode::invalid, "text must be UTF-8 without NUL bytes: {}", message);
  switch (const auto code = code_for(sqlstate)) {
    case ErrorCode::misconfigured:
      fail(code, "the database is not set up ({}); run `depesche migrate`", message);
    case ErrorCode::unavailable:
    case ErrorCode::internal:
      fail(code, "database error {}: {}", sqlstate, message);
    default:
      throw Error(code, message);
  }
}

}  // namespace

bool Row::null(int column) const { return PQgetisnull(result_, index_, column) != 0; }

std::string_view Row::bytes(int column) const {
  if (null(column)) fail(ErrorCode::internal, "column {} of row {} is missing or NULL", column, index_);
  return {PQgetvalue(result_, index_, column), static_cast<std::size_t>(PQgetlength(result_, index_, column))};
}

int Row::column_named(const char* name) const {
  const int column = PQfnumber(result_, name);
  if (column < 0) fail(ErrorCode::internal, "the result has no column {}", name);
  return column;
}

Result::Result(pg_result* result) : result_(result, PQclear) {
  if (PQresultStatus(result) == PGRES_FATAL_ERROR) fail_with(result);
}

int Result::size() const { return PQntuples(result_.get()); }

std::int64_t Result::affected() const { return std::strtoll(PQcmdTuples(result_.get()), nullptr, 10); }

}  // namespace depesche::storage
