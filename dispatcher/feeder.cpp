#include "dispatcher/feeder.h"

namespace depesche::dispatcher {
namespace {

// These bound a worker's memory, whatever the backlog.
constexpr std::int64_t most_body_bytes = 128 << 20;
constexpr std::size_t most_targets = 50'000;

// These keep a round short, since new messages wait for it.
constexpr std::int64_t round_bytes = 2 << 20;
constexpr int round_rows = 1000;
constexpr std::size_t round_claims = 250;

}  // namespace

Feeder::Feeder(Context& context, WorkerId worker, Roster& roster, Recorder& recorder, Polling& polling)
    : context_(context),
      worker_(worker),
      roster_(roster),
      recorder_(recorder),
      polling_(polling),
      database_(context) {}

void Feeder::rescan() {
  rescan_ = true;
  claims_ = {};
  polling_.look_soon();
}

bool Feeder::crowded() const {
  return roster_.size() >= most_targets && claims_.next_claim() != Instant::max();
}

double Feeder::memory_load() const { return static_cast<double>(roster_.body_bytes) / most_body_bytes; }

Instant Feeder::step(Instant now) {
  for (const auto target : std::exchange(roster_.unclaimed, {})) claims_.add(target);
  // Due retries go before new messages, after a start too.
  if (database_.busy() || !recorder_.has_swept()) return Instant::max();
  if (const auto due = next_round(); due > now) return due;

  // No read is under way, and the next one sees these recorded.
  for (const auto& key : std::exchange(roster_.recorded, {})) roster_.started.erase(key);
  auto planned = plan(now);
  if (!planned.look && planned.reads.empty() && planned.to_claim.empty()) return next_round();
  database_.submit([this, planned = std::move(planned)](storage::Connection& db, bool again) {
    auto round = std::make_shared<Round>(planned);
    // After a failover, neither our snapshot nor what we knew of the queue may hold.
    if (again) round->look = round->rescan = true;
    run(db, worker_, *round);
    return [this, round] { take_in_round(*round); };
  });
  return Instant::max();
}

Instant Feeder::next_round() const {
  auto due = polling_.next_look();
  if (roster_.size() < most_targets) due = std::min(due, claims_.next_claim());
  return roster_.hungry.has_next(memory_load()) ? Instant() : due;
}

Feeder::Round Feeder::plan(Instant now) {
  Round round{.started = now, .share = roster_.share(), .snapshot = snapshot_};
  if (roster_.size() < most_targets) round.to_claim = claims_.take(round_claims, now);
  plan_reads(round, now);
  if (polling_.next_look() <= now) {
    round.look = true;
    round.rescan = std::exchange(rescan_, false);
    round.suspend_notifications = polling_.should_suspend_notifications(now);
    polling_.looking();
  }
  return round;
}

void Feeder::plan_reads(Round& round, Instant now) {
  std::int64_t bytes = 0;
  for (int rows = 0; rows < round_rows && bytes < round_bytes;) {
    const auto next = roster_.hungry.pop(memory_load());
    if (!next) return;
    auto* target = roster_.find(*next);
    for (const auto lane : all_lanes) {
      if (!roster_.needs_read(*target, lane, now)) continue;
      const int wanted = roster_.read_ahead(*target);
      const auto wanted_bytes = std::int64_t{wanted} * target->typical_body_size;
      round.reads.push_back({.target = target->id,
                             .lane = lane,
                             .cursor = target->lanes[lane].cursor,
                             .most_rows = wanted,
                             .most_bytes = 2 * wanted_bytes,
                             .held_back_by_retries = target->ordered && lane == storage::Lane::new_messages});
      round.generations.push_back(target->lanes[lane].generation);
      if (std::exchange(target->is_being_read, true)) continue;
      // Most lanes hold far less than their target could take.
      const int likely = target->lanes[lane].buffered.empty() ? std::min(wanted, 10) : wanted;
      rows += likely;
      bytes += std::int64_t{likely} * target->typical_body_size;
    }
  }
}

void Feeder::run(storage::Connection& db, WorkerId worker, Round& round) {
  storage::read_lanes(db, round.snapshot, round.reads, round_bytes);
  round.claims = storage::claim_targets(db, worker, round.to_claim);
  auto to_load = round.claims.won;
  if (round.suspend_notifications) storage::suspend_notifications(db, Polling::suspension);
  if (round.look) {
    const auto started = Monotonic::now();
    round.discovery = storage::discover(db, worker, round.share,
                                        round.rescan ? std::nullopt : std::optional(round.snapshot));
    round.discovery_took = Monotonic::now() - started;
    to_load.insert(to_load.end(), round.discovery->changed_targets.begin(),
                   round.discovery->changed_targets.end());
  }
  round.loaded = storage::load_targets(db, to_load);
}

void Feeder::take_in_round(Round& round) {
  const auto now = Monotonic::now();
  // If the share has changed since, a rescan follows and finds what is still ours to claim.
  const bool same_share = round.share == roster_.share();
  take_in_reads(round, now);
  take_in_targets(round, now);
  for (const auto target : round.claims.erased) roster_.set_aside.push_back(target);
  if (same_share) {
    for (const auto target : round.claims.taken) claims_.add_later(target, now);
  }
  if (!round.discovery) return;
  snapshot_ = std::move(round.discovery->snapshot);
  take_in_arrivals(round.discovery->arrivals, same_share, now);
  polling_.looked(round.started, round.started + round.discovery_took, round.discovery->rows,
                  context_.clock.instant_at(round.discovery->notify_from));
}

void Feeder::take_in_reads(Round& round, Instant now) {
  for (std::size_t i = 0; i < round.reads.size(); ++i) {
    auto& read = round.reads[i];
    auto* target = roster_.find(read.target);
    if (target == nullptr) continue;
    if (!read.deliveries.empty()) target->typical_body_size = read.deliveries.back().body_size;
    std::erase_if(read.deliveries, [&](const auto& delivery) {
      return !delivery.body || roster_.started.contains(delivery.key);
    });
    if (target->lanes[read.lane].generation == round.generations[i]) target->lanes.append(std::move(read));
  }
  for (const auto& read : round.reads) {
    if (auto* target = roster_.find(read.target)) target->is_being_read = false;
  }
  for (const auto& read : round.reads) {
    if (auto* target = roster_.find(read.target)) roster_.review(*target, now);
  }
}

void Feeder::take_in_targets(const Round& round, Instant now) {
  const std::unordered_set<TargetId> won(round.claims.won.begin(), round.claims.won.end());
  for (const auto& row : round.loaded) {
    const auto* known = roster_.find(row.id);
    if (known == nullptr ? !won.contains(row.id) : known->version == row.version) continue;
    // A claim acknowledges the version it finds, but a command may have come between it and the load.
    if (known != nullptr || row.version != row.acknowledged_version) {
      recorder_.acknowledge(row.id, row.version);
    }
    roster_.review(roster_.load(row), now);
  }
}

void Feeder::take_in_arrivals(const std::vector<storage::Arrival>& arrivals, bool same_share, Instant now) {
  for (const auto& arrival : arrivals) {
    if (auto* target = roster_.find(arrival.target)) {
      target->lanes.read_again_from(arrival.lane, arrival.position);
      roster_.review(*target, now);
    } else if (same_share) {
      claims_.add(arrival.target);
    }
  }
}

}  // namespace depesche::dispatcher
