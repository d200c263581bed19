#include "storage/worker_writes.h"

#include <array>
#include <nlohmann/json.hpp>

namespace depesche::storage {
namespace {

nlohmann::json microseconds_or_null(std::optional<Time> time) {
  return time ? nlohmann::json(time->time_since_epoch().count()) : nlohmann::json();
}

std::optional<std::string> target_changes(const Batch& batch) {
  if (!batch.changes_targets()) return std::nullopt;
  nlohmann::json changes{{"released", batch.released}};
  for (const auto& [target, epoch, observed, disable] : batch.observed) {
    changes["health"].push_back({{"target", target},
                                 {"epoch", epoch},
                                 {"throttled", observed.health.throttled},
                                 {"recent_successes", observed.health.successes_in_a_row},
                                 {"held_until", microseconds_or_null(observed.health.held_until)},
                                 {"failing_for", observed.health.failing_for.count()},
                                 {"last_failure_at", microseconds_or_null(observed.health.last_failure_at)},
                                 {"last_failure", observed.last_failure},
                                 {"answers_quickly", observed.answers_quickly},
                                 {"preferred_secret", observed.preferred_secret}});
    if (disable == Disable::no) continue;
    changes["disabled"].push_back(
        {{"target", target}, {"epoch", epoch}, {"cause", disable == Disable::gone ? "gone" : "failing"}});
  }
  for (const auto& [target, succeeded, failed] : batch.counts) {
    changes["counts"].push_back({{"target", target}, {"succeeded", succeeded}, {"failed", failed}});
  }
  for (const auto& [target, version] : batch.acknowledged) {
    changes["acknowledged"].push_back({{"target", target}, {"version", version}});
  }
  return changes.dump();
}

std::string_view fate_name(const Outcome& outcome) {
  constexpr std::array<std::string_view, 4> fates{"delivered", "retry", "", "repeated"};
  constexpr std::array<std::string_view, 3> discard_causes{"attempts", "deadline", "retry_after"};
  const auto* discard = std::get_if<Discard>(&outcome.fate);
  return discard != nullptr ? discard_causes.at(static_cast<std::size_t>(*discard))
                            : fates.at(outcome.fate.index());
}

std::optional<std::int64_t> next_attempt(const Outcome& outcome) {
  const auto* retry = std::get_if<Retry>(&outcome.fate);
  return retry != nullptr ? std::optional(retry->at.time_since_epoch().count()) : std::nullopt;
}

}  // namespace

bool record(Connection& db, WorkerId worker, const Batch& batch, bool maybe_recorded) {
  const auto& outcomes = batch.outcomes;
  const auto keys = column_of(outcomes, &Outcome::key);
  return db
      .prepared(
          "SELECT depesche.record_outcomes($1, $2, $3::jsonb, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, "
          "$14, $15, $16)",
          worker, maybe_recorded, target_changes(batch), column_of(keys, &DeliveryKey::target),
          column_of(keys, &DeliveryKey::message), column_of(keys, &DeliveryKey::txid),
          column_of(outcomes, &Outcome::segment), column_of(outcomes, &Outcome::started_at),
          column_of(outcomes, &Outcome::duration_ms), column_of(outcomes, &Outcome::number),
          column_of(outcomes, &Outcome::status), column_of(outcomes, &Outcome::error),
          column_of(outcomes, &Outcome::response), column_of(outcomes, fate_name),
          column_of(outcomes, next_attempt), column_of(outcomes, &Outcome::deadline))
      .value<bool>();
}

RetryProgress advance_retries(Connection& db, Time since) {
  RetryProgress progress;
  db.prepared(R"(SELECT depesche.time_at(advanced_until), depesche.time_at(next_due), made_due, discarded
                 FROM depesche.advance_retries($1))",
              since.time_since_epoch().count())[0]
      .into(progress.advanced_until, progress.next_due, progress.made_due, progress.discarded);
  return progress;
}

std::vector<TargetId> set_aside_some(Connection& db, const std::vector<TargetId>& targets) {
  const int most = std::max(1, 2000 / static_cast<int>(targets.size()));
  return db.prepared("SELECT id FROM unnest($1) id WHERE depesche.set_aside(id, $2) = $2", targets, most)
      .column<TargetId>();
}

}  // namespace depesche::storage
