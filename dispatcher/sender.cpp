#include "dispatcher/sender.h"

namespace depesche::dispatcher {
namespace {

using namespace std::chrono_literals;

/// Fewer than one turn of the event loop takes answers, so that answers cannot pile up.
constexpr int most_starts_per_step = 96;
constexpr Duration pause_after_our_fault = 250ms;

}  // namespace

Sender::Sender(Context& context, const Lease& lease, Roster& roster, Recorder& recorder, int most_in_flight)
    : context_(context),
      lease_(lease),
      roster_(roster),
      recorder_(recorder),
      conclusions_(context, recorder),
      pacer_([this](TargetId id) { return wake(id); }),
      most_in_flight_(most_in_flight),
      client_(context.transfer_rules, most_in_flight, context.doorbell) {}

double Sender::load() const { return static_cast<double>(slots_.size()) / most_in_flight_; }

Instant Sender::step(Instant now) {
  pacer_.step(now);
  for (int starts = 0; roster_.ready.has_next(load()) && !recorder_.backed_up(); ++starts) {
    if (starts == most_starts_per_step || lease_.lost(now)) return now;
    auto& target = *roster_.find(roster_.ready.pop(load()).value_or(0));
    if (roster_.can_start(target, now) && admits(target.standing(), load())) {
      const auto ticket = pacer_.admit(target, client_.has_idle_connection(target.origin), now);
      if (!ticket) continue;
      start_next(target, *ticket, now);
      now = Monotonic::now();
    }
    roster_.review(target, now);
  }
  context_.metrics.set_in_flight(slots_.size());
  return pacer_.next_step(now);
}

bool Sender::wake(TargetId id) {
  auto* target = roster_.find(id);
  if (target == nullptr || !roster_.can_start(*target, Monotonic::now())) return false;
  roster_.ready.push(target->standing(), target->tenant, id);
  return true;
}

void Sender::wait(Instant until) {
  const auto before = Monotonic::now();
  client_.wait(until);
  const auto now = Monotonic::now();
  pacer_.add_idle_time(now - before, now);
}

void Sender::start_next(Target& target, ConnectionPacer::Ticket ticket, Instant now) {
  auto& slot = slots_.emplace_front(Slot{{.target = &target, .delivery = target.lanes.take()}, ticket});
  slot.self = slots_.begin();
  if (target.in_flight++ == 0) target.last_progress = now;
  ++target.tenant_load->in_flight;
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
  const auto& target = *slot.attempt.target;
  pacer_.sent(slot.ticket);
  return target.version == slot.attempt.version && target.mode == Target::Mode::sending &&
         !lease_.lost(Monotonic::now());
}

void Sender::on_answer(Slot& slot, Answer answer) {
  const auto now = Monotonic::now();
  auto& attempt = slot.attempt;
  auto& target = *attempt.target;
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
  pacer_.finished(slot.ticket, now);
  roster_.body_bytes -= slot.attempt.delivery.body_size;
  slots_.erase(slot.self);
  --target.tenant_load->in_flight;
  --target.in_flight;
  target.last_progress = now;
  roster_.review(target, now);
}

}  // namespace depesche::dispatcher
