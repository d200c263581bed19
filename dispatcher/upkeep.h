#pragma once

#include <memory>
#include <vector>

#include "depesche/options.h"

namespace depesche {

/// A worker's background jobs, for as long as it exists: retention, and the owners' mail. Each has its own
/// thread and database connection, and carries on by itself after an error.
class Upkeep {
 public:
  /// Throws `misconfigured` for SMTP settings that cannot work.
  explicit Upkeep(const Options& options);
  /// Waits for no SMTP server and no long statement.
  ~Upkeep();
  Upkeep(const Upkeep&) = delete;
  Upkeep& operator=(const Upkeep&) = delete;

 private:
  class Job;
  std::vector<std::unique_ptr<Job>> jobs_;
};

}  // namespace depesche
