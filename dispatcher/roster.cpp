#include "dispatcher/roster.h"

#include "depesche/error.h"

namespace depesche::dispatcher {
namespace {

using namespace std::chrono_literals;

/// The busy targets divide this among them.
constexpr int read_ahead_bytes = 3 << 20;

constexpr int most_read_ahead = 1000;
constexpr Duration idle_target_stay = 1min;

}  // namespace

Target* Roster::find(TargetId id) {
  const auto found = targets_.find(id);
  return found != targets_.end() ? &found->second : nullptr;
}

Target& Roster::load(const storage::ClaimedTarget& row) {
  auto& target = targets_.try_emplace(row.id, row.id, body_bytes).first->second;
  if (target.tenant_load == nullptr) {
    target.tenant_load = &tenants_[row.tenant];
    ++target.tenant_load->targets;
  }
  try {
    if (target.configure(row)) target.start_sending(row, policy_of(row), context_.keyring);
  } catch (const Error& error) {
    // With the wrong key, the lease's next renewal stops the worker.
    log(context_.options.log, LogLevel::error, "cannot send to {}: {}", target.label(), error.what());
  }
  target.last_progress = Monotonic::now();
  target.leaving = target.leaving || !share_.contains(target.share_point);
  return target;
}

std::shared_ptr<const Policy> Roster::policy_of(const storage::ClaimedTarget& row) {
  auto& policy = policies_[{row.policy_base, row.policy_overrides}];
  if (!policy) policy = std::make_shared<Policy>(make_policy(row.policy_base, row.policy_overrides));
  return policy;
}

void Roster::erase(Target& target) {
  if (target.may_have_work() && share_.contains(target.share_point)) unclaimed.push_back(target.id);
  set_busy(target, false);
  ready.remove(target.id);
  hungry.remove(target.id);
  if (--target.tenant_load->targets == 0) tenants_.erase(target.tenant);
  targets_.erase(TargetId{target.id});
}

void Roster::review(Target& target, Instant now) {
  const auto enlist = [&](bool& is_listed, std::vector<TargetId>& list) {
    if (!std::exchange(is_listed, true)) list.push_back(target.id);
  };
  const bool has_work = target.has_work();
  const auto free = free_at(target);
  set_busy(target, target.may_send() && !target.slow && free < now + slow_request &&
                       (has_work || target.in_flight > 0));

  if (!target.may_send()) {
    if (target.in_flight > 0 || target.unrecorded > 0) return;
    if (target.leaving) {
      enlist(target.released, finished);
    } else if (target.mode != Target::Mode::waiting && has_work) {
      enlist(target.is_setting_aside, set_aside);
    }
    return;
  }
  if (!has_work) return;
  // What cannot go out soon must not keep the memory that other targets need.
  if (!target.is_busy && (free >= now + slow_request || !target.lanes.can_take())) target.lanes.unread();
  if (free > now && std::exchange(target.wakes_at, free) != free) alarms_.emplace(free, target.id);
  if (can_start(target, now)) ready.push(target.standing(), target.tenant, target.id);
  if (!target.is_being_read &&
      std::ranges::any_of(all_lanes, [&](auto lane) { return needs_read(target, lane, now); })) {
    hungry.push(target.standing(), target.tenant, target.id);
  }
}

bool Roster::can_start(const Target& target, Instant now) const {
  // An ordered target also waits for the record, so that a crash repeats only the latest message.
  return target.may_send() && target.in_flight < target.limit() && target.lanes.can_take() &&
         free_at(target) <= now && (!target.ordered || target.unrecorded == 0);
}

int Roster::read_ahead(const Target& target) const {
  if (!target.is_busy) return std::max(1, target.limit() - target.in_flight);
  const int rows = read_ahead_bytes / busy_targets_ / std::max(target.typical_body_size, 512);
  return std::clamp(rows, 1, std::min(most_read_ahead, target.rate_limit.value_or(most_read_ahead)));
}

bool Roster::needs_read(const Target& target, storage::Lane lane, Instant now) const {
  const auto& state = target.lanes[lane];
  if (!state.more || !target.may_send()) return false;
  if (target.ordered && target.in_flight + target.unrecorded > 0) return false;
  if (target.is_busy) {
    return std::ssize(state.buffered) <= read_ahead(target) / 2 &&
           (state.buffered.empty() || target.lanes.first_with_work() == lane);
  }
  // A slow target reads only what it can send at once, so that it ties up no memory.
  return state.buffered.empty() && target.in_flight < target.limit() && free_at(target) <= now;
}

Instant Roster::free_at(const Target& target) const {
  const auto& hold = target.observed.health.held_until;
  return std::max(
      {target.held_until, target.rate.next_start(), hold ? context_.clock.instant_at(*hold) : Instant()});
}

void Roster::set_busy(Target& target, bool busy) {
  if (target.is_busy == busy) return;
  target.is_busy = busy;
  busy_targets_ += busy ? 1 : -1;
  if (busy) working_.insert(target.id);
}

void Roster::set_share(Share share, Instant now) {
  share_ = share;
  for (auto& [id, target] : targets_) {
    if (share.contains(target.share_point)) continue;
    target.leaving = true;
    target.lanes.unread();
    review(target, now);
  }
}

void Roster::wake_targets(Instant now) {
  while (!alarms_.empty() && alarms_.top().first <= now) {
    auto* target = find(alarms_.top().second);
    alarms_.pop();
    if (target != nullptr) review(*target, now);
  }
}

void Roster::tidy(Instant now, bool crowded) {
  std::erase_if(working_, [&](TargetId id) {
    auto* target = find(id);
    if (target != nullptr && now - target->last_progress > slow_request) {
      target->slow = target->slow || target->in_flight > 0;
      if (target->slow || !target->lanes.can_take()) target->lanes.unread();
      review(*target, now);
    }
    return target == nullptr || !target->is_busy;
  });

  if (!crowded && now < next_eviction_) return;
  next_eviction_ = now + idle_target_stay / 4;
  for (auto& [id, target] : targets_) {
    const bool idle = !target.may_have_work() && (crowded || now - target.last_progress > idle_target_stay);
    const bool had_its_turn = crowded && now - target.last_progress > slow_request;
    if (target.in_flight > 0 || !(idle || had_its_turn)) continue;
    target.leaving = true;
    review(target, now);
  }
}

}  // namespace depesche::dispatcher
