#include "cli/stop_signal.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

namespace depesche::cli {
namespace {

/// Never read, so that it stays readable for every waiter.
int stop_event = -1;

}  // namespace

void catch_stop_signals() {
  stop_event = eventfd(0, EFD_CLOEXEC);
  if (stop_event < 0) throw std::system_error(errno, std::generic_category(), "cannot wait for signals");
  const auto on_signal = [](int) { request_stop(); };
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  if (std::signal(SIGHUP, on_signal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // As under nohup.
}

void request_stop() noexcept { eventfd_write(stop_event, 1); }

bool wait_for_stop(std::chrono::milliseconds longest) {
  pollfd event{.fd = stop_event, .events = POLLIN};
  int ready = 0;
  do {
    ready = poll(&event, 1, static_cast<int>(longest.count()));
  } while (ready < 0 && errno == EINTR);
  return ready > 0;
}

void wait_for_stop() { wait_for_stop(std::chrono::milliseconds(-1)); }

}  // namespace depesche::cli
