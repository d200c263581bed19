#include <algorithm>

#include "core/event_patterns.h"
#include "depesche/admin.h"
#include "service/paging.h"
#include "service/session.h"
#include "storage/message_search.h"
#include "storage/planning.h"

namespace depesche {
namespace {

[[noreturn]] void fail_unknown_message(std::string_view id) {
  fail(ErrorCode::not_found, "unknown message {}; if it existed, its retention has ended", quote(id));
}

storage::MessageQuery query_for(service::Session& session, const MessageFilter& filter,
                                const PageRequest& page) {
  storage::MessageQuery query{.tenant = session.tenant_scope(filter.tenant),
                              .environment = filter.environment,
                              .after = MessageId::first_at(filter.since.value_or(Time::min())),
                              .before = MessageId::first_at(filter.until.value_or(Time::max()))};
  if (filter.target) {
    const auto row = session.target_even_if_removed(*filter.target);
    query.target = row.id;
    if (!query.tenant) query.tenant = row.tenant_id;
  }
  for (const auto state : filter.states) query.states.emplace_back(to_string(state));
  if (filter.type) query.type_pattern = checked_event_patterns({*filter.type}).front();
  if (!page.cursor.empty()) {
    try {
      query.before = std::min(query.before, MessageId::parse(page.cursor));
    } catch (const Error&) {
      service::fail_cursor(page);
    }
  }
  return query;
}

}  // namespace

Page<Message> Admin::list_messages(const MessageFilter& filter, const PageRequest& page) {
  auto& session = this->session();
  const int wanted = service::rows_to_fetch(page);
  auto query = query_for(session, filter, page);
  auto& db = session.db();
  const storage::Snapshot snapshot(db);

  // Most filters fill their page in the first, shallow round. For the others we look ever deeper, and
  // after some rounds hand back what we have rather than keep the caller waiting.
  const auto stop_at = std::chrono::steady_clock::now() + std::chrono::milliseconds(40);
  const storage::Effort shallow{.depth = wanted + 1, .candidates = wanted + 1};
  storage::Effort deep{.depth = 10'000, .candidates = 1'500, .thorough = true};
  std::vector<Message> found;
  for (int round = 1;; ++round) {
    const auto candidates = storage::find_candidates(db, query, round == 1 ? shallow : deep);
    std::ranges::move(
        storage::matching_messages(db, query, candidates.ids, wanted - static_cast<int>(found.size())),
        std::back_inserter(found));
    if (std::ssize(found) == wanted || !candidates.searched_down_to) {
      return service::page_of(std::move(found), page, [](const auto& message) { return message.id; });
    }
    query.before = *candidates.searched_down_to;
    deep.barren = found.empty();
    if (round >= 2 && std::chrono::steady_clock::now() > stop_at) {
      return {.data = std::move(found), .next_cursor = query.before.text()};
    }
  }
}

Message Admin::show_message(const std::string& id) {
  auto& session = this->session();
  const storage::MessageQuery query{.tenant = session.tenant_scope({})};
  const storage::Snapshot snapshot(session.db());
  auto found = storage::matching_messages(session.db(), query, {MessageId::parse(id)}, 1);
  if (found.empty()) fail_unknown_message(id);
  storage::add_attempts_and_body(session.db(), found.front());
  return std::move(found.front());
}

CancelResult Admin::cancel_message(const std::string& id, bool erase) {
  auto& session = this->session();
  session.require_operator("cancel messages");
  const auto message = MessageId::parse(id);
  CancelResult result{.id = id, .erased = erase};
  storage::Announcement announcement;
  session.transact([&] {
    auto& db = session.db();
    storage::plan_by_index(db);
    storage::share_segments(db);
    const auto row = storage::find_message(db, message);
    if (!row) fail_unknown_message(id);
    result.cancelled = storage::cancel_message(db, message, row->targets);
    if (erase) storage::erase_body(db, message, row->targets);
    session.audit("message.cancel", row->tenant, id, erase ? "body erased" : "");
    announcement = storage::announce_change(db, row->targets);
  });
  session.await(announcement);
  return result;
}

}  // namespace depesche
