#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "storage/result.h"

struct pg_conn;

namespace depesche::storage {

/// One connection, for one thread at a time. It never reconnects: once `usable()` is false, make another.
/// Every failure is an `Error`, with the code `unavailable` if trying again may help.
class Connection {
 public:
  struct Limits {
    /// Give the connection up when an answer takes longer. Without it, only TCP's keepalive does.
    std::optional<Duration> timeout;
    /// Give it up as soon as this descriptor is readable.
    int interrupt_fd = -1;
    /// After each `timeout` of silence, ask over a second connection whether the server is still working on
    /// the statement, and if so wait on.
    bool waits_for_work = false;
  };

  /// For statements that may take long: only a server that is frozen or cut off is given up.
  static Limits patient(int interrupt_fd = -1) { return {std::chrono::seconds(5), interrupt_fd, true}; }

  explicit Connection(const std::string& url, Limits limits = {std::nullopt, -1, false});

  /// Runs one statement with $1, $2, … bound as storage/values.h lists. It leaves nothing in the
  /// session, so it works through a transaction pooler.
  Result query(const std::string& sql, const auto&... values) {
    return query_with(sql, std::array<Parameter, sizeof...(values)>{Parameter(values)...});
  }
  Result query_with(const std::string& sql, std::span<const Parameter> parameters);

  /// The same, but prepared once per connection. `sql` must be static, as its address names it.
  Result prepared(const char* sql, const auto&... values) {
    return prepared_with(sql, std::array<Parameter, sizeof...(values)>{Parameter(values)...});
  }

  /// Runs several statements, without parameters or results.
  void execute(const std::string& script);

  /// The payloads of the notifications that have come in. Does not wait.
  std::vector<std::string> notifications();

  [[nodiscard]] bool usable() const;
  [[nodiscard]] int socket() const;

 private:
  using Deadline = std::optional<std::chrono::steady_clock::time_point>;

  Result prepared_with(const char* sql, std::span<const Parameter> parameters);
  Result finish(int sent);
  void wait(short events, Deadline deadline);
  bool await_socket(short events, Deadline deadline);
  [[nodiscard]] bool server_is_working() const;
  [[noreturn]] void give_up(std::string_view reason);
  [[nodiscard]] pg_conn* open_connection() const;

  std::shared_ptr<pg_conn> connection_;
  std::string url_;
  Limits limits_;
  std::unordered_map<const char*, std::string> statement_names_;
};

/// Rolls back unless committed. It reads committed data, whatever the database's default isolation is.
class Transaction {
 public:
  /// The server ends a transaction whose client falls silent for longer than `patience`, so that a
  /// frozen process cannot keep locks that a worker needs. Zero is no limit.
  explicit Transaction(Connection& connection, std::chrono::seconds patience = std::chrono::seconds(5));
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  void commit();

 private:
  Connection& connection_;
  bool open_ = true;
};

}  // namespace depesche::storage
