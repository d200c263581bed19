#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "dispatcher/context.h"
#include "storage/connection.h"

namespace depesche::dispatcher {

/// Runs the event loop's database calls, one job at a time, so that the loop never waits for them.
/// A job that fails runs again on a new connection, until it succeeds or this is destroyed.
class DatabaseThread {
 public:
  /// Runs on the event loop once its job has succeeded.
  using Completion = std::function<void()>;
  /// `again` is set if an earlier run failed, possibly after its commit.
  using Job = std::function<Completion(storage::Connection& db, bool again)>;

  explicit DatabaseThread(Context& context);
  ~DatabaseThread();
  DatabaseThread(const DatabaseThread&) = delete;
  DatabaseThread& operator=(const DatabaseThread&) = delete;

  /// From `submit` until `complete` has run the job's completion.
  [[nodiscard]] bool busy() const { return busy_; }
  /// Whether the job has been failing for as long as a dead worker would keep its targets.
  [[nodiscard]] bool stuck(Instant now) const {
    return now - std::chrono::seconds(10) > failing_since_.load();
  }
  /// Whether it is stuck because it gets no connection.
  [[nodiscard]] bool locked_out(Instant now) const { return stuck(now) && !connects_; }
  void submit(Job job);
  /// Runs the completion, if the job has finished. The context's doorbell rings when it has.
  void complete();

 private:
  void run();
  Completion run_until_it_works(const Job& job);

  Context& context_;
  OutageLog::Witness outage_;
  const Doorbell interrupt_;
  std::optional<storage::Connection> connection_;
  bool busy_ = false;
  std::atomic<bool> connects_ = true;
  std::atomic<Instant> failing_since_ = Instant::max();

  std::mutex mutex_;
  std::condition_variable changed_;
  Job job_;
  Completion completion_;
  std::atomic<bool> finished_ = false;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace depesche::dispatcher
