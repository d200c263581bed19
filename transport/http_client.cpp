#include "transport/http_client.h"

#include <algorithm>
#include <utility>

#include "transport/target_url.h"

namespace depesche {

HttpClient::HttpClient(const TransferRules& rules, int connections, const Doorbell& doorbell)
    : rules_(rules),
      connections_(std::max(connections, ConnectionPool::size)),
      sockets_(2 * static_cast<int>(connections_), doorbell) {}

HttpClient::~HttpClient() {
  for (auto& transfer : transfers_) {
    if (transfer.running) transfer.pool->remove(transfer);
  }
}

void HttpClient::start(Request request, std::function<bool()> may_send,
                       std::function<void(Answer)> on_answer) {
  if (idle_transfers_.empty()) idle_transfers_.push_back(&transfers_.emplace_back(rules_));
  auto& transfer = *idle_transfers_.back();
  idle_transfers_.pop_back();
  transfer.may_send = std::move(may_send);
  transfer.on_answer = std::move(on_answer);
  transfer.origin = origin_of(request.endpoint->url);
  transfer.prepare(std::move(request));
  if (origins_.size() > 4 * connections_) origins_.clear();
  auto& origin = origins_[transfer.origin];
  transfer.resume_sessions_from(origin.tls_sessions);
  if (origin.idle_connections.empty()) return pool_for_new_connection().add(transfer);
  auto& pool = *origin.idle_connections.back();
  origin.idle_connections.pop_back();
  pool.add(transfer);
}

bool HttpClient::has_idle_connection(std::size_t origin) const {
  const auto known = origins_.find(origin);
  return known != origins_.end() && !known->second.idle_connections.empty();
}

ConnectionPool& HttpClient::pool_for_new_connection() {
  if (const auto roomy = std::ranges::find_if(pools_, &ConnectionPool::has_room); roomy != pools_.end()) {
    return *roomy;
  }
  if (pools_.size() < connections_ / ConnectionPool::size) return pools_.emplace_back(sockets_, finished_);
  // The new connection will push out that pool's oldest idle one.
  return pools_[next_pool_++ % pools_.size()];
}

void HttpClient::wait(Instant until) {
  const auto now = Monotonic::now();
  for (const auto& pool : pools_) until = std::min(until, pool.next_timer());
  ready_ = sockets_.wait(finished_.empty() ? std::min<Duration>(until - now, std::chrono::minutes(1))
                                           : Duration());
}

void HttpClient::work() {
  for (const auto& ready : std::exchange(ready_, {})) ready.pool->on_ready(ready.socket, ready.curl_events);
  const auto now = Monotonic::now();
  for (auto& pool : pools_) pool.keep_time(now);
  // A callback may start a request, which may finish at once.
  for (const auto& [transfer, result] : std::exchange(finished_, {})) finish(*transfer, result);
}

void HttpClient::finish(Transfer& transfer, CURLcode result) {
  if (transfer.prepare_tunnel()) {
    transfer.pool->add(transfer);
    return;
  }
  if (result == CURLE_OK) origins_[transfer.origin].idle_connections.push_back(transfer.pool);
  auto answer = transfer.take_answer(result);
  const auto on_answer = std::move(transfer.on_answer);
  idle_transfers_.push_back(&transfer);
  on_answer(std::move(answer));
}

Answer send_once(const Options& options, Request request) {
  const TransferRules rules(options);
  const Doorbell unused;
  HttpClient client(rules, 1, unused);
  std::optional<Answer> answer;
  client.start(std::move(request), [] { return true; }, [&](Answer given) { answer = std::move(given); });
  while (!answer) {
    client.wait(Instant::max());
    client.work();
  }
  return *answer;
}

}  // namespace depesche
