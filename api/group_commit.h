#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "api/backend.h"
#include "http/server.h"

namespace depesche::api {

/// Publishes concurrent requests in one commit. A batch is whatever piled up during the last one, so
/// an idle server adds no delay.
///
/// It answers only successes and outages. Whatever else happens to a request, or to its batch, the
/// request is passed on to the ordinary route, which publishes it alone or says why not.
class GroupCommit {
 public:
  explicit GroupCommit(Backend& backend);

  /// Takes the exchange if it publishes one message. Does not block.
  bool take(const http::Exchange& exchange);

 private:
  struct Waiting {
    http::Exchange exchange;
    std::string key;
    NewMessage message;
  };

  std::vector<Waiting> next_batch(const std::stop_token& stop);
  void commit(std::vector<Waiting> batch);
  static void pass_on_unauthorized(Admin& admin, std::vector<Waiting>& batch);

  Backend& backend_;
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::vector<Waiting> waiting_;
  std::jthread thread_;
};

}  // namespace depesche::api
