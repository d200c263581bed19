#pragma once

#include <list>

#include "dispatcher/conclusions.h"
#include "dispatcher/lease.h"
#include "dispatcher/roster.h"
#include "transport/http_client.h"

namespace depesche::dispatcher {

/// Starts the requests of the ready targets, and passes their answers on.
///
/// A TLS handshake costs as much as thirty requests, so more requests run side by side only when the
/// receivers are what the worker waits for. To tell that from a busy processor, waiting is measured
/// in idle time: a clock that runs only while the event loop has nothing to do.
class Sender {
 public:
  Sender(Context& context, const Lease& lease, Roster& roster, Recorder& recorder, int most_in_flight);

  /// Starts what it can in a moment, and returns when to call again.
  Instant step(Instant now);

  [[nodiscard]] bool idle() const { return slots_.empty(); }

  /// Waits for the network, the doorbell or `until`.
  void wait(Instant until);
  /// Handles what `wait` found.
  void work() { client_.work(); }

 private:
  struct Slot {
    Attempt attempt;
    std::optional<std::int64_t> fresh_in_period;
    std::optional<Duration> idle_time_at_send;
    std::list<Slot>::iterator self;
  };

  [[nodiscard]] double load() const;
  void start_next(Target& target, Instant now);
  bool send(Slot& slot, std::int64_t preferred_key, Instant now);
  bool may_send(Slot& slot);
  void on_answer(Slot& slot, Answer answer);
  void put_back(const Attempt& attempt, std::string_view fault, Instant now);
  void free(Slot& slot, Instant now);
  void widen_windows(Instant now);

  Context& context_;
  const Lease& lease_;
  Roster& roster_;
  Recorder& recorder_;
  Conclusions conclusions_;
  int most_in_flight_;
  std::list<Slot> slots_;

  Duration idle_time_{};
  Duration idle_time_at_widening_{};
  /// The requests in flight that started in this period of idle time and the one before.
  std::int64_t period_ = 0;
  std::array<int, 2> fresh_{};
  Instant next_fault_log_;
  HttpClient client_;
};

}  // namespace depesche::dispatcher
