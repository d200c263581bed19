#pragma once

#include "dispatcher/feeder.h"
#include "dispatcher/lease.h"
#include "dispatcher/recorder.h"
#include "dispatcher/roster.h"
#include "dispatcher/sender.h"

namespace depesche::dispatcher {

/// Delivers under one lease. All it knows of targets and deliveries ends with that lease.
class EventLoop {
 public:
  EventLoop(Context& context, Lease& lease, int most_in_flight);

  /// Runs until the worker has stopped cleanly or the lease is lost. Then it aborts any requests.
  void deliver();

  /// Records the outcomes that are left, unless another worker has taken over meanwhile. It waits for
  /// the database, but not for long if the worker is stopping.
  void record_the_rest();

 private:
  bool follow_the_pool(bool standing_aside, Instant now);

  Context& context_;
  Lease& lease_;
  int most_in_flight_;
  Roster roster_;
  Polling polling_;
  Recorder recorder_;
  int pool_changes_ = 0;
};

}  // namespace depesche::dispatcher
