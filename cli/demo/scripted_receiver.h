#pragma once

#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "depesche/options.h"
#include "http/message.h"

namespace depesche::cli {

/// The customer's side of the demo. It verifies each request, answers as scripted, and keeps the record
/// from which the demo tells what happened.
class ScriptedReceiver {
 public:
  struct Arrival {
    Time at;
    std::string id;
    std::string body;
    std::string signature;
    bool verified = false;
    int status = 0;
  };

  void trust(std::string secret);
  /// Answers the next requests with `statuses` and later ones with 204, each after `delay`.
  void script(std::vector<int> statuses, std::chrono::milliseconds delay = {});

  http::Response answer(const http::Request& request);

  /// In the order in which they were answered.
  [[nodiscard]] std::vector<Arrival> arrivals() const;
  /// The messages that got a 204.
  [[nodiscard]] std::set<std::string> accepted() const;
  /// The most requests that were open at once since the last call.
  int take_peak();

 private:
  mutable std::mutex mutex_;
  std::string secret_;
  std::vector<int> statuses_;
  std::chrono::milliseconds delay_{};
  std::vector<Arrival> arrivals_;
  int in_flight_ = 0;
  int peak_ = 0;
};

}  // namespace depesche::cli
