#pragma once

#include <sys/epoll.h>

#include <cstdint>
#include <span>
#include <vector>

#include "core/descriptor.h"
#include "depesche/options.h"

namespace depesche {

class ConnectionPool;

/// The sockets of all connection pools: how many there are, and which are ready.
class SocketTable {
 public:
  struct Ready {
    ConnectionPool* pool;
    int socket;
    int curl_events;
  };

  /// At most `budget` sockets are open at once. `doorbell` ends a wait early.
  SocketTable(int budget, const Doorbell& doorbell);

  /// A new socket, or -1 with errno set.
  int open(int family, int type, int protocol);
  void close(int socket);

  /// Follows what libcurl asks for in its socket callback.
  void watch(int socket, ConnectionPool& pool, int curl_interest);

  /// Valid until the next call.
  std::span<const Ready> wait(Duration longest);

 private:
  struct Entry {
    ConnectionPool* pool = nullptr;  ///< Null while no transfer uses the socket.
    std::uint32_t registered = 0;
    bool is_connection = false;
  };

  Entry& entry(int socket);
  void register_events(int socket, std::uint32_t events);

  Descriptor epoll_;
  const Doorbell& doorbell_;
  int unused_budget_;
  std::vector<Entry> entries_;
  std::vector<epoll_event> events_;
  std::vector<Ready> ready_;
};

}  // namespace depesche
