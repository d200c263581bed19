#pragma once

#include <unordered_set>

#include "dispatcher/database_thread.h"
#include "dispatcher/polling.h"
#include "dispatcher/roster.h"
#include "storage/worker_writes.h"

namespace depesche::dispatcher {

/// Does all of a worker's writing to the queue: outcomes in batches, the targets' health, retries
/// whose time has come, and the deliveries of disabled targets.
class Recorder {
 public:
  Recorder(Context& context, WorkerId worker, Roster& roster, Polling& polling);

  void add(Target& target, storage::Outcome outcome);
  /// Has the target's observations written with the next batch, rather than in the next seconds.
  void store_observations_now(Target& target);
  /// Tells a waiting command that its change binds this worker.
  void acknowledge(TargetId target, int version);

  /// Takes in the last write's result, if it has finished.
  void take_in() { database_.complete(); }
  /// Begins the next write if it is due, and returns when to call again.
  Instant step(Instant now);

  /// From now on writes only what is there, without delay.
  void wind_down() { winding_down_ = true; }
  /// Looks for waiting retries from the beginning of time, since a worker may have left some behind.
  void rescan_retries() { next_full_sweep_ = next_sweep_ = {}; }

  /// Whether retries that fell due while no worker ran have been made due.
  [[nodiscard]] bool has_swept() const { return has_swept_; }

  /// Whether so much is unrecorded that no more requests should start. A crash repeats all of it.
  [[nodiscard]] bool backed_up() const;
  [[nodiscard]] bool all_recorded() const { return !database_.busy() && !has_batch() && to_report_.empty(); }
  [[nodiscard]] bool stuck(Instant now) const { return database_.stuck(now); }
  [[nodiscard]] bool locked_out(Instant now) const { return database_.locked_out(now); }
  /// Whether the database has refused a batch because the lease was ended.
  [[nodiscard]] bool fenced() const { return fenced_; }

 private:
  [[nodiscard]] bool has_batch() const;
  [[nodiscard]] Instant next_batch() const;
  void report(Target& target);
  void write_batch(Instant now);
  void batch_written(const storage::Batch& batch);
  void sweep_retries(Instant now);
  void set_aside();

  Context& context_;
  WorkerId worker_;
  Roster& roster_;
  Polling& polling_;

  storage::Batch batch_;
  std::size_t unrecorded_ = 0;
  std::unordered_set<TargetId> to_report_;
  std::unordered_set<TargetId> being_reported_;
  std::unordered_set<TargetId> to_report_now_;
  bool someone_waits_ = false;
  Instant last_batch_;
  Instant next_report_;

  bool has_swept_ = false;
  Time swept_until_;
  Instant next_sweep_;
  Instant next_full_sweep_;
  std::size_t turn_ = 0;

  bool winding_down_ = false;
  bool fenced_ = false;
  DatabaseThread database_;
};

}  // namespace depesche::dispatcher
