#include "dispatcher/event_loop.h"

namespace depesche::dispatcher {

using namespace std::chrono_literals;

EventLoop::EventLoop(Context& context, Lease& lease, int most_in_flight)
    : context_(context),
      lease_(lease),
      most_in_flight_(most_in_flight),
      roster_(context),
      recorder_(context, lease.id(), roster_, polling_) {}

void EventLoop::deliver() {
  Feeder feeder(context_, lease_.id(), roster_, recorder_, polling_);
  Sender sender(context_, lease_, roster_, recorder_, most_in_flight_);
  Instant next_tidy;
  for (auto now = Monotonic::now(); !lease_.lost(now) && !recorder_.fenced(); now = Monotonic::now()) {
    sender.work();
    now = Monotonic::now();
    const bool stuck = feeder.stuck(now) || recorder_.stuck(now);
    context_.healthy = !stuck;
    // Releasing a claim is a write, so only the end of the lease can free these.
    if (recorder_.locked_out(now) && roster_.size() > 0 && sender.idle()) return lease_.abandon();
    if (context_.stopping) {
      recorder_.wind_down();
      if (stuck && sender.idle()) return;
    }
    if (follow_the_pool(stuck || context_.stopping, now)) feeder.rescan();
    polling_.notified(lease_.take_notifications(), now);
    if (now >= next_tidy) {
      roster_.tidy(now, feeder.crowded());
      next_tidy = now + slow_request / 2;
    }
    feeder.take_in();
    recorder_.take_in();
    roster_.wake_targets(now);
    feeder.step(now);  // so that the database reads while requests are sent
    auto until = std::min({sender.step(now), lease_.expires_at(), now + 1s});
    now = Monotonic::now();
    until = std::min({until, feeder.step(now), recorder_.step(now), roster_.next_wake()});
    if (context_.stopping && roster_.size() == 0 && recorder_.all_recorded()) return;
    sender.wait(until);
  }
}

/// Returns whether the share has changed.
bool EventLoop::follow_the_pool(bool standing_aside, Instant now) {
  lease_.stand_aside(standing_aside);
  if (const int changes = lease_.pool_changes(); std::exchange(pool_changes_, changes) != changes) {
    recorder_.rescan_retries();
  }
  const auto share = standing_aside ? Share() : lease_.share();
  if (share == roster_.share()) return false;
  roster_.set_share(share, now);
  return true;
}

void EventLoop::record_the_rest() {
  recorder_.wind_down();
  auto give_up_at = Instant::max();
  for (auto now = Monotonic::now(); now < give_up_at; now = Monotonic::now()) {
    recorder_.take_in();
    if (recorder_.all_recorded() || recorder_.fenced()) return;
    recorder_.step(now);
    if (context_.stopping) give_up_at = std::min(give_up_at, now + 2s);
    context_.doorbell.wait(100ms);
  }
  log(context_.options.log, LogLevel::warning,
      "stopping without the database; what is unrecorded will be sent again");
}

}  // namespace depesche::dispatcher
