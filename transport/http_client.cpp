#include "transport/http_client.h"

#include <algorithm>
#include <utility>

namespace depesche {
namespace {

std::size_t origin_of(std::string_view url) {
  return std::hash<std::string_view>()(url.substr(0, url.find('/', std::string_view("https://").size())));
}

}  // namespace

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
  pool_for(transfer.origin).add(transfer);
}

ConnectionPool& HttpClient::pool_for(std::size_t origin) {
  if (const auto warm = warm_pools_.find(origin); warm != warm_pools_.end() && !warm->second.empty()) {
    auto& pool = *warm->second.back();
    warm->second.pop_back();
    return pool;
  }
  if (const auto roomy = std::ranges::find_if(pools_, &ConnectionPool::has_room); roomy != pools_.end())
    return *roomy;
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
  if (result == CURLE_OK) {
    if (warm_pools_.size() > 4 * connections_) warm_pools_.clear();
    warm_pools_[transfer.origin].push_back(transfer.pool);
  }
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
