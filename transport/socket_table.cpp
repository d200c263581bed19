#include "transport/socket_table.h"

#include <curl/curl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace depesche {

SocketTable::SocketTable(int budget, const Doorbell& doorbell)
    : epoll_(epoll_create1(EPOLL_CLOEXEC)), doorbell_(doorbell), unused_budget_(budget), events_(128) {
  register_events(doorbell.descriptor(), EPOLLIN);
}

int SocketTable::open(int family, int type, int protocol) {
  errno = EMFILE;
  const int opened = unused_budget_ > 0 ? socket(family, type | SOCK_CLOEXEC, protocol) : -1;
  if (opened >= 0) {
    --unused_budget_;
    entry(opened) = {.is_connection = true};
  }
  return opened;
}

void SocketTable::close(int socket) {
  register_events(socket, 0);
  entry(socket) = {};
  ++unused_budget_;
  ::close(socket);
}

void SocketTable::watch(int socket, ConnectionPool& pool, int curl_interest) {
  auto& watched = entry(socket);
  if (curl_interest == CURL_POLL_REMOVE) {
    watched.pool = nullptr;
    // A connection stays registered between requests, which saves two system calls on each.
    if (!watched.is_connection) register_events(socket, 0);
    return;
  }
  watched.pool = &pool;
  register_events(socket, ((curl_interest & CURL_POLL_IN) != 0 ? EPOLLIN : 0U) |
                              ((curl_interest & CURL_POLL_OUT) != 0 ? EPOLLOUT : 0U));
}

std::span<const SocketTable::Ready> SocketTable::wait(Duration longest) {
  const auto milliseconds =
      std::chrono::ceil<std::chrono::milliseconds>(std::max(longest, Duration())).count();
  const int count = epoll_wait(epoll_.get(), events_.data(), static_cast<int>(events_.size()),
                               static_cast<int>(milliseconds));
  ready_.clear();
  for (const auto& event : std::span(events_).first(std::max(count, 0))) {
    const int socket = event.data.fd;
    if (socket == doorbell_.descriptor()) {
      doorbell_.clear();
    } else if (entry(socket).pool == nullptr) {
      register_events(socket, 0);
    } else {
      // libcurl finds an error by reading or writing, and so still sees an answer sent just before it.
      const auto events =
          (event.events & (EPOLLERR | EPOLLHUP)) != 0 ? entry(socket).registered | EPOLLIN : event.events;
      ready_.push_back({entry(socket).pool, socket,
                        ((events & EPOLLIN) != 0 ? CURL_CSELECT_IN : 0) |
                            ((events & EPOLLOUT) != 0 ? CURL_CSELECT_OUT : 0)});
    }
  }
  return ready_;
}

SocketTable::Entry& SocketTable::entry(int socket) {
  const auto index = static_cast<std::size_t>(socket);
  if (index >= entries_.size()) entries_.resize(index + 1);
  return entries_[index];
}

void SocketTable::register_events(int socket, std::uint32_t events) {
  auto& registered = entry(socket).registered;
  if (registered == events) return;
  epoll_event event{.events = events, .data = {.fd = socket}};
  const int change = registered == 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD;
  epoll_ctl(epoll_.get(), events == 0 ? EPOLL_CTL_DEL : change, socket, &event);
  registered = events;
}

}  // namespace depesche
