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

  /// Sleeps until there is work, the doorbell rings or it is `until`. Calls nothing back.
  void wait(Instant until);
  /// Does the work that `wait` found.
  void work();

 private:
  ConnectionPool& pool_for(std::size_t origin);
  void finish(Transfer& transfer, CURLcode result);

  const TransferRules& rules_;
  std::size_t connections_;
  SocketTable sockets_;
  std::span<const SocketTable::Ready> ready_;
  std::vector<ConnectionPool::Finished> finished_;
  std::deque<ConnectionPool> pools_;
  std::size_t next_pool_ = 0;
  /// By the hash of host and port: for each connection left idle, the pool that has it.
  std::unordered_map<std::size_t, std::vector<ConnectionPool*>> warm_pools_;
  std::list<Transfer> transfers_;
  std::vector<Transfer*> idle_transfers_;
};

}  // namespace depesche
