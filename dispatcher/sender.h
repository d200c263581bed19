#pragma once

#include <list>

#include "dispatcher/conclusions.h"
#include "dispatcher/connection_pacer.h"
#include "dispatcher/lease.h"
#include "dispatcher/roster.h"
#include "transport/http_client.h"

namespace depesche::dispatcher {

/// Starts the requests of the ready targets, and passes their answers on.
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
    ConnectionPacer::Ticket ticket;
    std::list<Slot>::iterator self;
  };

  [[nodiscard]] double load() const;
  bool wake(TargetId id);
  void start_next(Target& target, ConnectionPacer::Ticket ticket, Instant now);
  bool send(Slot& slot, std::int64_t preferred_key, Instant now);
  bool may_send(Slot& slot);
  void on_answer(Slot& slot, Answer answer);
  void put_back(const Attempt& attempt, std::string_view fault, Instant now);
  void free(Slot& slot, Instant now);

  Context& context_;
  const Lease& lease_;
  Roster& roster_;
  Recorder& recorder_;
  Conclusions conclusions_;
  ConnectionPacer pacer_;
  int most_in_flight_;
  std::list<Slot> slots_;
  Instant next_fault_log_;
  HttpClient client_;
};

}  // namespace depesche::dispatcher
