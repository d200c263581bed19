#pragma once

#include <curl/curl.h>

#include <algorithm>
#include <vector>

#include "core/handle.h"
#include "core/monotonic.h"
#include "transport/socket_table.h"

namespace depesche {

class Transfer;

/// One libcurl multi handle and the connections that it keeps warm. libcurl walks all of a handle's
/// connections and host names for each request, so a client has many small pools.
class ConnectionPool {
 public:
  static constexpr int size = 128;

  struct Finished {
    Transfer* transfer;
    CURLcode result;
  };

  /// Transfers that end are taken out of the pool and appended to `finished`.
  ConnectionPool(SocketTable& sockets, std::vector<Finished>& finished);
  ConnectionPool(const ConnectionPool&) = delete;
  ConnectionPool& operator=(const ConnectionPool&) = delete;

  /// Starts the transfer at once.
  void add(Transfer& transfer);
  void remove(Transfer& transfer);

  void on_ready(int socket, int curl_events);
  /// Runs libcurl's timers if they are due, and closes the connections of a pool that has fallen idle.
  void keep_time(Instant now);
  [[nodiscard]] Instant next_timer() const { return next_timer_; }

  int open_socket(const curl_sockaddr& address);

  [[nodiscard]] int transfers() const { return transfers_; }
  [[nodiscard]] bool has_room() const { return std::max(transfers_, open_sockets_) < size; }

 private:
  void open_multi();

  SocketTable& sockets_;
  std::vector<Finished>& finished_;
  int transfers_ = 0;
  int open_sockets_ = 0;
  Instant next_timer_ = Instant::max();
  Instant last_busy_;
  Handle<CURLM, curl_multi_cleanup> multi_;  ///< Last, since closing it calls back.
};

}  // namespace depesche
