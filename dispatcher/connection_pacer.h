#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "core/monotonic.h"
#include "dispatcher/target.h"
#include "scheduler/fair_queue.h"

namespace depesche::dispatcher {

/// Decides when a request may open a new connection, and keeps the targets that wait for one.
///
/// A TLS handshake costs as much as fifty requests. So a host gets more connections only when it is
/// what the worker waits for, and only a few handshakes run at a time. To tell waiting from a busy
/// processor, it is measured in idle time: a clock that runs while the event loop has nothing to do.
class ConnectionPacer {
 public:
  struct Host;

  /// One request's part in it.
  struct Ticket {
    Host* host = nullptr;  ///< Null for a slow target, whose requests need their own connections anyway.
    std::optional<std::int64_t> connecting_in_period;
    std::optional<Duration> sent_at;
  };

  struct Host {
    int window = 1;  ///< How many requests it has shown to need side by side.
    int in_flight = 0;
    int waits_in_a_row = 0;
    std::optional<Duration> last_sent_at;
    Instant last_progress;
    Instant counted_in_census;
    std::unique_ptr<FairQueue> line;
  };

  /// `wake` puts a target back among the ready ones, and returns whether it still has a request to start.
  explicit ConnectionPacer(std::function<bool(TargetId)> wake) : wake_(std::move(wake)) {}

  /// Lets the target's next request start, or keeps the target to wake it later.
  std::optional<Ticket> admit(const Target& target, bool has_idle_connection, Instant now);
  void sent(Ticket& ticket);
  void finished(Ticket& ticket, Instant now);

  /// The event loop has waited this long.
  void add_idle_time(Duration waited, Instant now);
  /// Wakes the targets whose wait is over.
  void step(Instant now);
  [[nodiscard]] Instant next_step(Instant now) const;

 private:
  [[nodiscard]] int room(const Host& host) const;
  [[nodiscard]] int handshake_room() const;
  void connected(Ticket& ticket);
  void wake(FairQueue& line, int count);
  void widen_stalled_hosts(Instant now);

  std::function<bool(TargetId)> wake_;
  std::unordered_map<std::size_t, Host> hosts_;
  std::unordered_set<Host*> hosts_with_lines_;
  /// How many hosts with the narrowest window had requests in this census and the one before.
  std::array<int, 2> active_hosts_{};
  Instant census_began_;
  Instant next_widening_;
  Instant next_forgetting_;

  Duration idle_time_{};
  /// The handshakes that began in this period and the one before. Older ones only wait for the network.
  std::int64_t period_ = 0;
  std::array<int, 2> handshakes_{};
  FairQueue handshake_line_;
};

}  // namespace depesche::dispatcher
