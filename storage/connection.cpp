#include "storage/connection.h"

#include <libpq-fe.h>
#include <poll.h>

#include <cerrno>
#include <exception>

#include "core/duration.h"
#include "core/fail.h"
#include "core/handle.h"
#include "core/text.h"

namespace depesche::storage {
namespace {

constexpr int binary_format = 1;

std::string last_error(const PGconn* connection) {
  const std::string_view text = PQerrorMessage(connection);
  return printable(text.substr(0, text.find('\n')));
}

/// libpq's own message would repeat the URL, and with it the password.
void check_url(const std::string& url) {
  if (url.empty()) {
    fail(ErrorCode::misconfigured, "no database is set; give --database-url or DEPESCHE_DATABASE_URL");
  }
  if (!Handle<PQconninfoOption, PQconninfoFree>(PQconninfoParse(url.c_str(), nullptr))) {
    fail(ErrorCode::misconfigured,
         "the database URL is malformed; it should look like postgresql://user:password@host:5432/name");
  }
}

/// The parallel arrays in which libpq takes parameters.
struct Bound {
  explicit Bound(std::span<const Parameter> parameters)
      : count(static_cast<int>(parameters.size())), formats(parameters.size(), binary_format) {
    for (const auto& parameter : parameters) {
      types.push_back(parameter.type);
      values.push_back(parameter.null ? nullptr : parameter.bytes.data());
      sizes.push_back(static_cast<int>(parameter.bytes.size()));
    }
  }

  int count;
  std::vector<int> formats;
  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> sizes;
};

}  // namespace

Connection::Connection(const std::string& url, Limits limits) : url_(url), limits_(limits) {
  check_url(url);
  // What stands before the URL is a default; what stands after it overrides it.
  const std::initializer_list<std::pair<const char*, const char*>> settings{
      {"connect_timeout", "5"},
      {"tcp_user_timeout", "30000"},
      {"keepalives_idle", "10"},
      {"keepalives_interval", "5"},
      {"keepalives_count", "3"},
      {"target_session_attrs", "read-write"},
      {"fallback_application_name", "depesche"},
      {"dbname", url.c_str()},
      {"client_encoding", "UTF8"},
      {nullptr, nullptr}};
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : settings) {
    keys.push_back(key);
    values.push_back(value);
  }
  connection_.reset(PQconnectdbParams(keys.data(), values.data(), 1), PQfinish);
  if (!usable()) {
    fail(ErrorCode::unavailable, "cannot reach the database, check --database-url: {}",
         last_error(connection_.get()));
  }
  PQsetnonblocking(connection_.get(), 1);
  PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
}

Result Connection::query_with(const std::string& sql, std::span<const Parameter> parameters) {
  const Bound bound(parameters);
  return finish(PQsendQueryParams(open_connection(), sql.c_str(), bound.count, bound.types.data(),
                                  bound.values.data(), bound.sizes.data(), bound.formats.data(),
                                  binary_format));
}

Result Connection::prepared_with(const char* sql, std::span<const Parameter> parameters) {
  const Bound bound(parameters);
  auto known = statement_names_.find(sql);
  if (known == statement_names_.end()) {
    auto name = fmt::format("depesche_{}", statement_names_.size());
    finish(PQsendPrepare(open_connection(), name.c_str(), sql, bound.count, bound.types.data()));
    known = statement_names_.emplace(sql, std::move(name)).first;
  }
  return finish(PQsendQueryPrepared(open_connection(), known->second.c_str(), bound.count,
                                    bound.values.data(), bound.sizes.data(), bound.formats.data(),
                                    binary_format));
}

void Connection::execute(const std::string& script) {
  finish(PQsendQuery(open_connection(), script.c_str()));
}

std::vector<std::string> Connection::notifications() {
  if (PQconsumeInput(open_connection()) == 0) give_up(last_error(connection_.get()));
  std::vector<std::string> payloads;
  while (const Handle<PGnotify, PQfreemem> notification{PQnotifies(connection_.get())}) {
    payloads.emplace_back(notification->extra);
  }
  return payloads;
}

bool Connection::usable() const { return PQstatus(connection_.get()) == CONNECTION_OK; }

int Connection::socket() const { return PQsocket(connection_.get()); }

pg_conn* Connection::open_connection() const {
  if (!usable()) fail(ErrorCode::unavailable, "lost the database connection");
  return connection_.get();
}

Result Connection::finish(int sent) {
  PGconn* connection = connection_.get();
  if (sent == 0) give_up(last_error(connection));
  Deadline deadline;
  if (limits_.timeout) deadline = std::chrono::steady_clock::now() + *limits_.timeout;
  while (const int unsent = PQflush(connection)) {
    if (unsent < 0) give_up(last_error(connection));
    wait(POLLIN | POLLOUT, deadline);
  }
  // An error ends a script, so the last result is the one that matters.
  Handle<PGresult, PQclear> last;
  for (;;) {
    while (PQisBusy(connection) != 0) wait(POLLIN, deadline);
    PGresult* next = PQgetResult(connection);
    if (next == nullptr) return Result(last.release());
    last.reset(next);
  }
}

void Connection::wait(short events, Deadline deadline) {
  const auto timeout = limits_.timeout.value_or(Duration());
  const auto in = [](Duration time) { return std::chrono::steady_clock::now() + time; };
  bool ready = await_socket(events, limits_.waits_for_work ? in(timeout) : deadline);
  if (limits_.waits_for_work) {
    while (!ready && server_is_working()) ready = await_socket(events, in(timeout));
    // It may have finished while we asked.
    if (!ready) ready = await_socket(events, in(std::chrono::milliseconds(500)));
  }
  if (!ready) give_up("no answer within " + format_duration(timeout));
  if (PQconsumeInput(connection_.get()) == 0) give_up(last_error(connection_.get()));
}

bool Connection::server_is_working() const {
  try {
    // A pooler hides which process is ours, so there any statement that has run for a while counts.
    return Connection(url_, {limits_.timeout, limits_.interrupt_fd})
        .query(R"(
      SELECT coalesce(bool_or(working) FILTER (WHERE pid = $1),
                      bool_or(working AND query_start < now() - interval '1 second'), false)
      FROM (SELECT pid, query_start, state NOT LIKE 'idle%' AND wait_event_type IS DISTINCT FROM 'Client' AS working
            FROM pg_stat_activity
            WHERE datname = current_database() AND application_name = current_setting('application_name')) ours)",
               PQbackendPID(connection_.get()))
        .value<bool>();
  } catch (const Error&) {
    return false;
  }
}

/// False if the deadline came first.
bool Connection::await_socket(short events, Deadline deadline) {
  int milliseconds = -1;
  if (deadline) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(*deadline - std::chrono::steady_clock::now());
    milliseconds = static_cast<int>(std::max<std::int64_t>(left.count(), 0));
  }
  std::array<pollfd, 2> watched{{{socket(), events, 0}, {limits_.interrupt_fd, POLLIN, 0}}};
  const int ready = poll(watched.data(), watched.size(), milliseconds);
  if (watched[1].revents != 0) give_up("interrupted");
  return ready != 0;
}

void Connection::give_up(std::string_view reason) {
  connection_.reset();
  fail(ErrorCode::unavailable, "lost the database connection: {}", reason);
}

Transaction::Transaction(Connection& connection, std::chrono::seconds patience) : connection_(connection) {
  connection_.execute(fmt::format(
      "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '{}s'",
      patience.count()));
}

Transaction::~Transaction() {
  try {
    if (open_ && connection_.usable()) connection_.execute("ROLLBACK");
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): losing the connection rolls back too
  }
}

void Transaction::commit() {
  open_ = false;
  connection_.execute("COMMIT");
}

}  // namespace depesche::storage
