#pragma once

#include <deque>
#include <functional>
#include <list>
#include <unordered_map>
#include <vector>

#include "transport/connection_pool.h"
#include "transport/socket_table.h"
#include "transport/transfer.h"

namespace depesche {

/// Runs many requests at once on the calling thread. Destroying it aborts them, without callbacks.
class HttpClient {
 public:
  /// Keeps about `connections` open, and opens at most twice as many sockets. `doorbell` ends `wait`.
  HttpClient(const TransferRules& rules, int connections, const Doorbell& doorbell);
  ~HttpClient();
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;

  /// `may_send` is asked once the connection stands, just before the first byte goes out. If it says
  /// no, the answer is `our_fault` with no error text. `on_answer` is called from a later `work`.
  void start(Request request, std::function<bool()> may_send, std::function<void(Answer)> on_answer);

  /// Whether a request to this `origin_of` would probably need no handshake.
  [[nodiscard]] bool has_idle_connection(std::size_t origin) const;

  /// Sleeps until there is work, the doorbell rings or it is `until`. Calls nothing back.
  void wait(Instant until);
  /// Does the work that `wait` found.
  void work();

 private:
  struct Origin {
    std::vector<ConnectionPool*> idle_connections;  ///< The pool of each.
    TlsSessions tls_sessions = make_tls_sessions();
  };

  ConnectionPool& pool_for_new_connection();
  void finish(Transfer& transfer, CURLcode result);

  const TransferRules& rules_;
  std::size_t connections_;
  SocketTable sockets_;
  std::span<const SocketTable::Ready> ready_;
  std::vector<ConnectionPool::Finished> finished_;
  std::deque<ConnectionPool> pools_;
  std::size_t next_pool_ = 0;
  std::unordered_map<std::size_t, Origin> origins_;
  std::list<Transfer> transfers_;
  std::vector<Transfer*> idle_transfers_;
};

}  // namespace depesche
