#include "transport/connection_pool.h"

#include "transport/transfer.h"

namespace depesche {

ConnectionPool::ConnectionPool(SocketTable& sockets, std::vector<Finished>& finished)
    : sockets_(sockets), finished_(finished) {}

void ConnectionPool::open_multi() {
  const curl_socket_callback on_socket = [](CURL*, curl_socket_t socket, int interest, void* self, void*) {
    auto& pool = *static_cast<ConnectionPool*>(self);
    pool.sockets_.watch(socket, pool, interest);
    return 0;
  };
  const curl_multi_timer_callback on_timer = [](CURLM*, long milliseconds, void* self) {
    static_cast<ConnectionPool*>(self)->next_timer_ =
        milliseconds < 0 ? Instant::max() : Monotonic::now() + std::chrono::milliseconds(milliseconds);
    return 0;
  };
  multi_.reset(curl_multi_init());
  curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETDATA, this);
  curl_multi_setopt(multi_.get(), CURLMOPT_TIMERFUNCTION, on_timer);
  curl_multi_setopt(multi_.get(), CURLMOPT_TIMERDATA, this);
  curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, long{size});
  curl_multi_setopt(multi_.get(), CURLMOPT_PIPELINING, long{CURLPIPE_NOTHING});
#if CURL_AT_LEAST_VERSION(8, 20, 0)
  // By default, twenty look-ups that hang would hold up all others, and closing would wait for them.
  curl_multi_setopt(multi_.get(), CURLMOPT_RESOLVE_THREADS_MAX, 16L * size);
  curl_multi_setopt(multi_.get(), CURLMOPT_QUICK_EXIT, 1L);
#endif
}

void ConnectionPool::add(Transfer& transfer) {
  const curl_closesocket_callback on_close = [](void* self, curl_socket_t socket) {
    auto& pool = *static_cast<ConnectionPool*>(self);
    --pool.open_sockets_;
    pool.sockets_.close(socket);
    return 0;
  };
  if (!multi_) open_multi();
  curl_easy_setopt(transfer.easy(), CURLOPT_CLOSESOCKETFUNCTION, on_close);
  curl_easy_setopt(transfer.easy(), CURLOPT_CLOSESOCKETDATA, this);
  transfer.pool = this;
  if (curl_multi_add_handle(multi_.get(), transfer.easy()) != CURLM_OK) {
    finished_.push_back({&transfer, CURLE_OUT_OF_MEMORY});
    return;
  }
  ++transfers_;
  transfer.running = true;
  on_ready(CURL_SOCKET_TIMEOUT, 0);
}

void ConnectionPool::remove(Transfer& transfer) {
  curl_multi_remove_handle(multi_.get(), transfer.easy());
  transfer.running = false;
  if (--transfers_ == 0) last_busy_ = Monotonic::now();
}

void ConnectionPool::on_ready(int socket, int curl_events) {
  int count = 0;
  curl_multi_socket_action(multi_.get(), socket, curl_events, &count);
  while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &count)) {
    auto& transfer = Transfer::of(message->easy_handle);
    finished_.push_back({&transfer, message->data.result});
    remove(transfer);
  }
}

void ConnectionPool::keep_time(Instant now) {
  if (!multi_) return;
  if (next_timer_ <= now) {
    on_ready(CURL_SOCKET_TIMEOUT, 0);
    // libcurl does not call back again for a timer that was not quite due yet.
    long milliseconds = -1;
    curl_multi_timeout(multi_.get(), &milliseconds);
    next_timer_ =
        milliseconds < 0 ? Instant::max() : Monotonic::now() + std::chrono::milliseconds(milliseconds);
  }
  if (transfers_ == 0 && now - last_busy_ > std::chrono::minutes(2)) {
    multi_.reset();
    next_timer_ = Instant::max();
  }
}

int ConnectionPool::open_socket(const curl_sockaddr& address) {
  const int socket = sockets_.open(address.family, address.socktype, address.protocol);
  if (socket >= 0) ++open_sockets_;
  return socket;
}

}  // namespace depesche
