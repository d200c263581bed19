#include "dispatcher/sender.h"

namespace depesche::dispatcher {
namespace {

using namespace std::chrono_literals;

/// Enough requests to keep the processor busy. More start only once these have been waited for.
constexpr int most_fresh = 128;
constexpr Duration idle_period = 2ms;
/// A target whose request is waited for this long gets more connections.
constexpr Duration long_wait = 8ms;
/// Opening connections is slow, and answers should not wait for it.
constexpr Duration longest_step = 2ms;
constexpr Duration pause_after_our_fault = 250ms;

}  // namespace

Sender::Sender(Context& context, const Lease& lease, Roster& roster, Recorder& recorder, int most_in_flight)
    : context_(context),
      lease_(lease),
      roster_(roster),
      recorder_(recorder),
      conclusions_(context, recorder),
      most_in_flight_(most_in_flight),
      client_(context.transfer_rules, most_in_flight, context.doorbell) {}

double Sender::load() const { return static_cast<double>(slots_.size()) / most_in_flight_; }

Instant Sender::step(Instant now) {
  widen_windows(now);
  const auto until = now + longest_step;
  while (roster_.ready.has_next(load()) && !recorder_.backed_up()) {
    if (fresh_[0] + fresh_[1] >= most_fresh) return now + 1ms;
    if (now >= until || lease_.lost(now)) return now;
    auto* target = roster_.find(roster_.ready.pop(load()).value_or(0));
    if (roster_.can_start(*target, now) && admits(target->standing(), load())) start_next(*target, now);
    now = Monotonic::now();
    roster_.review(*target, now);
  }
  context_.metrics.set_in_flight(slots_.size());
  return roster_.cramped.empty() ? Instant::max() : now + long_wait / 2;
}

void Sender::wait(Instant until) {
  const auto before = Monotonic::now();
  client_.wait(until);
  // A wait that ends at once is the system call's own time.
  if (const auto waited = Monotonic::now() - before; waited > 50us) idle_time_ += waited;
  if (const auto period = idle_time_ / idle_period; period != period_) {
    fresh_ = {0, period == period_ + 1 ? fresh_[0] : 0};
    period_ = period;
  }
}

void Sender::start_next(Target& target, Instant now) {
  auto& slot = slots_.emplace_front(Slot{.attempt = {.target = &target, .delivery = target.lanes.take()}});
  slot.self = slots_.begin();
  if (target.in_flight++ == 0) target.last_progress = now;
  ++target.tenant_load->in_flight;
  if (!target.slow) {
    slot.fresh_in_period = period_;
    ++fresh_[0];
  }
  roster_.body_bytes += slot.attempt.delivery.body_size;
  if (target.rate_limit) target.rate.note_start(now, *target.rate_limit);
  roster_.started.insert(slot.attempt.delivery.key);
  if (!send(slot, target.observed.preferred_secret, now)) free(slot, now);
}

bool Sender::send(Slot& slot, std::int64_t preferred_key, Instant now) {
  auto& attempt = slot.attempt;
  const auto& target = *attempt.target;
  const auto& delivery = attempt.delivery;
  attempt.started = now;
  attempt.started_at = context_.clock.time_at(now);
  const auto timeout = time_allowed(*target.policy, delivery.deadline, attempt.started_at);
  if (!timeout) {
    // Past its deadline. The sweep of retries discards it.
    roster_.started.erase(delivery.key);
    return false;
  }
  attempt.version = target.version;
  attempt.health_epoch = target.health_epoch;
  attempt.key = target.signer.chosen_key(attempt.started_at, preferred_key);
  client_.start(
      {target.endpoint, delivery.body,
       target.signer.headers(delivery.key.message.text(), *delivery.body, attempt.started_at, attempt.key),
       *timeout},
      [this, &slot] { return may_send(slot); },
      [this, &slot](Answer answer) { on_answer(slot, std::move(answer)); });
  return true;
}

/// Connecting takes time, in which a command may have changed the target or the lease may have run out.
bool Sender::may_send(Slot& slot) {
  auto& target = *slot.attempt.target;
  slot.idle_time_at_send = target.idle_time_at_last_send = idle_time_;
  return target.version == slot.attempt.version && target.mode == Target::Mode::sending &&
         !lease_.lost(Monotonic::now());
}

void Sender::on_answer(Slot& slot, Answer answer) {
  const auto now = Monotonic::now();
  auto& attempt = slot.attempt;
  auto& target = *attempt.target;
  if (target.is_cramped && idle_time_ - slot.idle_time_at_send.value_or(idle_time_) >= long_wait) {
    target.window = std::min(std::max(target.window, target.in_flight) + 1, target.policy->concurrency);
  }
  const auto other_key = attempt.is_repeat ? std::nullopt
                                           : target.signer.key_to_repeat_with(answer.status, attempt.key,
                                                                              context_.clock.time_at(now));
  if (answer.our_fault) {
    put_back(attempt, answer.error, now);
  } else if (!other_key) {
    conclusions_.draw(attempt, std::move(answer), now);
  } else {
    conclusions_.log_repeated(attempt, std::move(answer), now);
    attempt.is_repeat = true;
    if (target.mode != Target::Mode::sending || target.version != attempt.version) {
      put_back(attempt, "", now);
    } else if (send(slot, *other_key, now)) {
      return;
    }
  }
  free(slot, now);
}

void Sender::put_back(const Attempt& attempt, std::string_view fault, Instant now) {
  auto& target = *attempt.target;
  roster_.started.erase(attempt.delivery.key);
  target.lanes.read_again_from(attempt.delivery.lane, attempt.delivery.position);
  if (fault.empty()) return;
  target.held_until = now + pause_after_our_fault;
  if (now < next_fault_log_) return;
  next_fault_log_ = now + 1min;
  log(context_.options.log, LogLevel::warning, "holding requests back: {}", fault);
}

void Sender::free(Slot& slot, Instant now) {
  auto& target = *slot.attempt.target;
  if (const auto age = period_ - slot.fresh_in_period.value_or(-2); age < 2) --fresh_.at(age);
  roster_.body_bytes -= slot.attempt.delivery.body_size;
  slots_.erase(slot.self);
  --target.tenant_load->in_flight;
  if (--target.in_flight == 0) target.idle_time_at_last_send.reset();
  target.last_progress = now;
  roster_.review(target, now);
}

void Sender::widen_windows(Instant now) {
  if (idle_time_ - idle_time_at_widening_ < long_wait / 2) return;
  idle_time_at_widening_ = idle_time_;
  for (const auto id : std::exchange(roster_.cramped, {})) {
    auto* target = roster_.find(id);
    if (target == nullptr) continue;
    target->is_cramped = false;
    if (idle_time_ - target->idle_time_at_last_send.value_or(idle_time_) >= long_wait) {
      target->window = std::min(2 * std::max(target->window, target->in_flight), target->policy->concurrency);
    }
    roster_.review(*target, now);
  }
}

}  // namespace depesche::dispatcher
