#pragma once

#include <memory>
#include <string>

#include "transport/request.h"

namespace depesche::dispatcher {

/// A worker's Prometheus metrics. None has a label per target or tenant. Safe from any thread.
class Metrics {
 public:
  Metrics();
  ~Metrics();
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;

  void count_attempt(const Answer& answer);
  void count_delivery(Duration since_publishing);
  void count_discards(int count);
  void set_in_flight(std::size_t requests);

  /// Adds the whole pool's figures, which are read from the database now and left out if it is down.
  [[nodiscard]] std::string text(const std::string& database_url) const;

 private:
  struct Series;
  std::unique_ptr<Series> series_;
};

}  // namespace depesche::dispatcher
