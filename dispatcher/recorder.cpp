#include "dispatcher/recorder.h"

namespace depesche::dispatcher {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_unrecorded = 2000;
/// Fewer, larger transactions. Nothing but an ordered target or a command waits for them.
constexpr Duration batch_spacing = 20ms;
/// Counts and minor changes of health would otherwise rewrite a busy target's row with every batch.
constexpr Duration report_spacing = 2s;
/// Sending stops while a long batch is written, so many targets are reported over several.
constexpr int most_reports_per_batch = 200;
constexpr Duration sweep_spacing = 1s;
constexpr Duration shortest_sweep_spacing = 2ms;
constexpr Duration full_sweep_spacing = 30s;

}  // namespace

Recorder::Recorder(Context& context, WorkerId worker, Roster& roster, Polling& polling)
    : context_(context), worker_(worker), roster_(roster), polling_(polling), database_(context) {}

void Recorder::add(Target& target, storage::Outcome outcome) {
  if (target.successes_to_count + target.failures_to_count == 0) to_report_.insert(target.id);
  ++(std::holds_alternative<storage::Delivered>(outcome.fate) ? target.successes_to_count
                                                              : target.failures_to_count);
  ++target.unrecorded;
  ++unrecorded_;
  someone_waits_ = someone_waits_ || target.ordered;
  batch_.outcomes.push_back(std::move(outcome));
}

void Recorder::store_observations_now(Target& target) {
  target.observed_changed = true;
  to_report_now_.insert(target.id);
}

void Recorder::acknowledge(TargetId target, int version) {
  batch_.acknowledged.push_back({target, version});
  someone_waits_ = true;
}

bool Recorder::backed_up() const { return unrecorded_ >= most_unrecorded; }

bool Recorder::has_batch() const {
  return !batch_.outcomes.empty() || batch_.changes_targets() || !to_report_now_.empty() ||
         !being_reported_.empty() || !roster_.finished.empty();
}

Instant Recorder::next_batch() const {
  const bool hurry = winding_down_ || someone_waits_ || unrecorded_ >= most_unrecorded / 4;
  if (has_batch()) return hurry ? Instant() : last_batch_ + batch_spacing;
  if (to_report_.empty()) return Instant::max();
  return hurry ? Instant() : next_report_;
}

Instant Recorder::step(Instant now) {
  if (database_.busy() || fenced_) return Instant::max();
  const std::array due{next_batch(), winding_down_ ? Instant::max() : next_sweep_,
                       winding_down_ || roster_.set_aside.empty() ? Instant::max() : Instant()};
  // The three take turns, so that none starves.
  for (std::size_t tried = 0; tried < due.size(); ++tried) {
    turn_ = (turn_ + 1) % due.size();
    if (due.at(turn_) > now) continue;
    if (turn_ == 0) write_batch(now);
    if (turn_ == 1) sweep_retries(now);
    if (turn_ == 2) set_aside();
    return Instant::max();
  }
  return std::ranges::min(due);
}

void Recorder::report(Target& target) {
  if (std::exchange(target.observed_changed, false)) {
    batch_.observed.push_back({target.id, target.health_epoch, target.observed, target.disable});
  }
  if (target.successes_to_count + target.failures_to_count > 0) {
    batch_.counts.push_back(
        {target.id, std::exchange(target.successes_to_count, 0), std::exchange(target.failures_to_count, 0)});
  }
}

void Recorder::write_batch(Instant now) {
  batch_.released = std::exchange(roster_.finished, {});
  for (const auto id : batch_.released) {
    auto& target = *roster_.find(id);
    // The next worker keeps to the rate limit from where this one stopped.
    if (target.rate.next_start() > now) {
      auto& hold = target.observed.health.held_until;
      hold = std::max(hold, std::optional(context_.clock.time_at(target.rate.next_start())));
      target.observed_changed = true;
    }
    to_report_now_.insert(id);
  }
  if (being_reported_.empty() && (winding_down_ || now >= next_report_)) {
    being_reported_.swap(to_report_);
    next_report_ = now + report_spacing;
  }
  for (int taken = 0; taken < most_reports_per_batch && !being_reported_.empty(); ++taken) {
    to_report_now_.insert(being_reported_.extract(being_reported_.begin()));
  }
  for (const auto id : std::exchange(to_report_now_, {})) {
    if (auto* target = roster_.find(id)) report(*target);
  }
  last_batch_ = now;
  someone_waits_ = false;
  database_.submit([this, batch = std::make_shared<storage::Batch>(std::exchange(batch_, {}))](
                       storage::Connection& db, bool again) -> DatabaseThread::Completion {
    if (!storage::record(db, worker_, *batch, again)) return [this] { fenced_ = true; };
    return [this, batch] { batch_written(*batch); };
  });
}

void Recorder::batch_written(const storage::Batch& batch) {
  const auto now = Monotonic::now();
  unrecorded_ -= batch.outcomes.size();
  for (const auto& outcome : batch.outcomes) {
    if (!std::holds_alternative<storage::Repeated>(outcome.fate)) roster_.recorded.push_back(outcome.key);
    if (const auto* retry = std::get_if<Retry>(&outcome.fate)) {
      swept_until_ = std::min(swept_until_, retry->at);
      next_sweep_ = std::min(next_sweep_, context_.clock.instant_at(retry->at));
    }
    auto& target = *roster_.find(outcome.key.target);
    if (--target.unrecorded > 0) continue;
    // What a retry held back is free to go once that has ended.
    if (target.ordered && outcome.number > 1) target.lanes.unread(storage::Lane::new_messages);
    roster_.review(target, now);
  }
  for (const auto id : batch.released) roster_.erase(*roster_.find(id));
}

void Recorder::sweep_retries(Instant now) {
  if (now >= next_full_sweep_) {
    swept_until_ = {};
    next_full_sweep_ = now + full_sweep_spacing;
  }
  next_sweep_ = now + sweep_spacing;
  database_.submit([this, since = swept_until_](storage::Connection& db, bool /*again*/) {
    return [this, progress = storage::advance_retries(db, since)] {
      has_swept_ = true;
      swept_until_ = progress.advanced_until;
      if (progress.next_due) {
        const auto due = std::max(context_.clock.instant_at(*progress.next_due),
                                  Monotonic::now() + shortest_sweep_spacing);
        next_sweep_ = std::min(next_sweep_, due);
      }
      if (progress.made_due + progress.discarded > 0) polling_.look_soon();
      context_.metrics.count_discards(progress.discarded);
    };
  });
}

void Recorder::set_aside() {
  auto& waiting = roster_.set_aside;
  const auto taken = waiting.begin() + std::min<std::ptrdiff_t>(std::ssize(waiting), 100);
  std::vector<TargetId> targets(waiting.begin(), taken);
  waiting.erase(waiting.begin(), taken);
  // Deliveries that arrive from here on put a target on the list again.
  std::erase_if(targets, [&](TargetId id) {
    auto* target = roster_.find(id);
    if (target == nullptr) return false;
    target->is_setting_aside = false;
    if (target->mode == Target::Mode::sending || target->mode == Target::Mode::waiting) return true;
    target->lanes.clear();
    return false;
  });
  if (targets.empty()) return context_.doorbell.ring();
  database_.submit([this, targets](storage::Connection& db, bool /*again*/) {
    return [this, unfinished = storage::set_aside_some(db, targets)] {
      roster_.set_aside.insert(roster_.set_aside.end(), unfinished.begin(), unfinished.end());
    };
  });
}

}  // namespace depesche::dispatcher
