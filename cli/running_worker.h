#pragma once

#include <future>

#include "depesche/worker.h"

namespace depesche::cli {

/// A worker on a thread of its own. If it fails, it asks the process to stop (see stop_signal.h).
class RunningWorker {
 public:
  explicit RunningWorker(const Options& options);
  /// Waits for the requests in flight.
  ~RunningWorker() { worker_.stop(); }
  RunningWorker(const RunningWorker&) = delete;
  RunningWorker& operator=(const RunningWorker&) = delete;

  Worker* operator->() { return &worker_; }

  /// Stops the worker, waits for it, and throws what made it fail.
  void finish();

 private:
  Worker worker_;
  std::future<void> run_;
};

}  // namespace depesche::cli
