#pragma once

#include <memory>
#include <string>

#include "depesche/options.h"

namespace depesche {

/// Delivers messages, sends the owners' mail and enforces the retention. Any number of workers, in any
/// number of processes, share the work through the database.
class Worker {
 public:
  /// Checks the options, the trust store, the schema and the key. Throws `Error` if one is wrong.
  explicit Worker(Options options);
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// Works on the calling thread until `stop()`, and waits out database outages. Call it once.
  /// Throws `Error` if the schema or the key is changed to one that this worker does not have.
  void run();

  /// Makes `run()` finish the requests in flight, record them and return. This call itself does not
  /// wait. It is safe from any thread, from a signal handler, and before `run()`.
  void stop() noexcept;

  /// Whether the worker holds a lease and can read and record deliveries. Safe from any thread.
  [[nodiscard]] bool healthy() const noexcept;

  /// The worker's metrics in Prometheus's text format. Safe from any thread.
  [[nodiscard]] std::string metrics() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace depesche
