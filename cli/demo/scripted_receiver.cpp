#include "cli/demo/scripted_receiver.h"

#include <thread>
#include <utility>

#include "cli/receiver/verification.h"
#include "core/time.h"

namespace depesche::cli {

void ScriptedReceiver::trust(std::string secret) {
  const std::scoped_lock lock(mutex_);
  secret_ = std::move(secret);
}

void ScriptedReceiver::script(std::vector<int> statuses, std::chrono::milliseconds delay) {
  const std::scoped_lock lock(mutex_);
  statuses_ = std::move(statuses);
  delay_ = delay;
}

http::Response ScriptedReceiver::answer(const http::Request& request) {
  std::unique_lock lock(mutex_);
  Arrival arrival{system_time(), message_id_of(request), request.body,
                  request.header("webhook-signature").value_or("")};
  arrival.verified = !why_unverified(request, secret_, arrival.at);
  arrival.status = arrival.verified ? 204 : 401;
  if (arrival.verified && !statuses_.empty()) {
    arrival.status = statuses_.front();
    statuses_.erase(statuses_.begin());
  }
  peak_ = std::max(peak_, ++in_flight_);
  const auto delay = delay_;

  lock.unlock();
  std::this_thread::sleep_for(delay);
  lock.lock();

  --in_flight_;
  arrivals_.push_back(arrival);
  return {.status = arrival.status};
}

std::vector<ScriptedReceiver::Arrival> ScriptedReceiver::arrivals() const {
  const std::scoped_lock lock(mutex_);
  return arrivals_;
}

std::set<std::string> ScriptedReceiver::accepted() const {
  std::set<std::string> ids;
  for (const auto& arrival : arrivals()) {
    if (arrival.status == 204) ids.insert(arrival.id);
  }
  return ids;
}

int ScriptedReceiver::take_peak() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(peak_, in_flight_);
}

}  // namespace depesche::cli
