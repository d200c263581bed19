#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dispatcher/claim_list.h"
#include "dispatcher/database_thread.h"
#include "dispatcher/polling.h"
#include "dispatcher/recorder.h"
#include "dispatcher/roster.h"

namespace depesche::dispatcher {

/// Brings work from the database into the roster: finds it, claims its targets, reads its deliveries.
class Feeder {
 public:
  Feeder(Context& context, WorkerId worker, Roster& roster, Recorder& recorder, Polling& polling);

  /// Takes in what the last round read, if it has finished.
  void take_in() { database_.complete(); }
  /// Begins the next round if it is due, and returns when to call again.
  Instant step(Instant now);

  /// Looks at the whole queue again, as when the share has changed.
  void rescan();

  [[nodiscard]] bool stuck(Instant now) const { return database_.stuck(now); }

  /// Whether targets wait because the roster is full.
  [[nodiscard]] bool crowded() const;

 private:
  /// One trip to the database.
  struct Round {
    Instant started;
    Share share;
    std::string snapshot;
    std::vector<TargetId> to_claim;
    std::vector<storage::LaneRead> reads;
    std::vector<int> generations;  ///< Of each read's lane.
    bool look = false;
    bool rescan = false;
    bool suspend_notifications = false;

    storage::Claims claims;
    std::optional<storage::Discovery> discovery;
    Duration discovery_took{};
    std::vector<storage::ClaimedTarget> loaded;
  };

  [[nodiscard]] double memory_load() const;
  [[nodiscard]] Instant next_round() const;
  Round plan(Instant now);
  void plan_reads(Round& round, Instant now);
  static void run(storage::Connection& db, WorkerId worker, Round& round);
  void take_in_round(Round& round);
  void take_in_reads(Round& round, Instant now);
  void take_in_targets(const Round& round, Instant now);
  void take_in_arrivals(const std::vector<storage::Arrival>& arrivals, bool same_share, Instant now);

  Context& context_;
  WorkerId worker_;
  Roster& roster_;
  Recorder& recorder_;
  Polling& polling_;
  ClaimList claims_;
  std::string snapshot_;
  bool rescan_ = true;
  DatabaseThread database_;
};

}  // namespace depesche::dispatcher
