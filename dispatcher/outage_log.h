#pragma once

#include <mutex>
#include <string_view>

#include "core/log.h"

namespace depesche::dispatcher {

/// Logs a database outage once when it begins and once when it ends, however many threads meet it.
class OutageLog {
 public:
  explicit OutageLog(LogCallback sink) : sink_(std::move(sink)) {}

  /// One thread's part in it.
  class Witness {
   public:
    explicit Witness(OutageLog& outages) : outages_(outages) {}
    ~Witness() {
      const std::scoped_lock lock(outages_.mutex_);
      if (failing_) --outages_.failing_threads_;
    }
    Witness(const Witness&) = delete;
    Witness& operator=(const Witness&) = delete;

    void failed(std::string_view cause) {
      const std::scoped_lock lock(outages_.mutex_);
      if (!std::exchange(failing_, true)) ++outages_.failing_threads_;
      if (!std::exchange(outages_.begun_, true)) {
        log(outages_.sink_, LogLevel::warning, "waiting for the database: {}", cause);
      }
    }

    void succeeded() {
      if (!std::exchange(failing_, false)) return;
      const std::scoped_lock lock(outages_.mutex_);
      if (--outages_.failing_threads_ > 0) return;
      outages_.begun_ = false;
      log(outages_.sink_, LogLevel::info, "the database works again");
    }

   private:
    OutageLog& outages_;
    bool failing_ = false;
  };

 private:
  LogCallback sink_;
  std::mutex mutex_;
  int failing_threads_ = 0;
  bool begun_ = false;
};

}  // namespace depesche::dispatcher
