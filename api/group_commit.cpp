#include "api/group_commit.h"

#include <algorithm>
#include <map>
#include <utility>

#include "api/api.h"
#include "api/routes.h"
#include "depesche/error.h"
#include "http/encoding.h"
#include "service/credentials.h"
#include "service/shared_commit.h"

namespace depesche::api {
namespace {

/// A larger message gains little from sharing a commit, and would hold up the others.
constexpr std::size_t max_shared_body_bytes = std::size_t{128} * 1024;

}  // namespace

GroupCommit::GroupCommit(Backend& backend)
    : backend_(backend), thread_([this](const std::stop_token& stop) {
        for (auto batch = next_batch(stop); !batch.empty(); batch = next_batch(stop)) {
          commit(std::move(batch));
        }
      }) {}

bool GroupCommit::take(const http::Exchange& exchange) {
  const http::Request& request = *exchange.request;
  const Route& route = publish_route();
  if (request.method != route.method || request.body.size() > max_shared_body_bytes) return false;
  try {
    auto placeholders = http::match_path(route.path, request.path);
    if (!placeholders) return false;
    Waiting waiting{
        .exchange = exchange,
        .key = bearer_key(request),
        .message = requested_message(request, Parameters(request, std::move(*placeholders), route.query))};
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(waiting));
  } catch (const Error&) {
    return false;
  }
  arrived_.notify_one();
  return true;
}

std::vector<GroupCommit::Waiting> GroupCommit::next_batch(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  arrived_.wait(lock, stop, [this] { return !waiting_.empty(); });
  return std::exchange(waiting_, {});
}

/// Keys are looked up for every batch, so that a revocation holds at once.
void GroupCommit::pass_on_unauthorized(Admin& admin, std::vector<Waiting>& batch) {
  std::map<std::string, bool> may_publish;
  for (const Waiting& waiting : batch) {
    if (may_publish.contains(waiting.key)) continue;
    const auto key = service::find_api_key(admin, waiting.key);
    may_publish[waiting.key] = key && !key->tenant;
  }
  const auto refused = [&](const Waiting& waiting) { return !may_publish.at(waiting.key); };
  for (const Waiting& waiting : batch) {
    if (refused(waiting)) waiting.exchange.pass_on();
  }
  std::erase_if(batch, refused);
}

void GroupCommit::commit(std::vector<Waiting> batch) {
  std::optional<std::vector<std::string>> ids;
  try {
    const auto admin = backend_.borrow_admin();
    pass_on_unauthorized(*admin, batch);
    std::vector<NewMessage> messages;
    messages.reserve(batch.size());
    for (Waiting& waiting : batch) messages.push_back(std::move(waiting.message));
    ids = service::publish_in_shared_commit(*admin, messages);
  } catch (const std::exception& failure) {
    // The commit may have happened, so publishing again could make duplicates.
    const Refusal refusal = backend_.explain(failure);
    for (const Waiting& waiting : batch) waiting.exchange.reply(problem(refusal.status(), refusal.what()));
    return;
  }
  for (std::size_t i = 0; i < batch.size(); ++i) {
    if (ids) {
      batch[i].exchange.reply(json_response(publish_route().status, {{"id", ids->at(i)}}));
    } else {
      batch[i].exchange.pass_on();
    }
  }
}

}  // namespace depesche::api
