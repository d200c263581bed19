#include "storage/message_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace depesche::storage {
namespace {

// Up to these sizes it is quicker to read everything, or each target's list, than to scan for matches.
constexpr int few_rows = 3000;
constexpr int few_targets = 1000;

/// Collects ids from several lists, and knows down to where it has seen all of each.
class Search {
 public:
  Search(Connection& db, const MessageQuery& query, int depth) : db_(db), query_(query), depth_(depth) {}

  Candidates run(int most) {
    if (!query_.type_pattern || !read_rare_type()) {
      if (query_.states.empty() && !query_.target) {
        read_messages();
      } else {
        read_deliveries();
      }
    }
    auto& [ids, floor] = found_;
    std::erase_if(ids, [&](const auto& id) {
      return id <= query_.after || id >= query_.before || id < found_.searched_down_to;
    });
    std::ranges::sort(ids, [](const auto& a, const auto& b) { return a > b; });
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    if (std::ssize(ids) > most) {
      ids.resize(most);
      floor = ids.back();
    }
    return found_;
  }

 private:
  [[nodiscard]] bool wants(std::string_view state) const {
    return query_.states.empty() || std::ranges::find(query_.states, state) != query_.states.end();
  }

  /// Takes an unordered result that asked for one row more than `few_rows`, unless it got that many.
  bool take_if_few(const Result& result) {
    if (result.size() > few_rows) return false;
    for (const Row row : result) found_.ids.push_back(row.get<MessageId>(0));
    return true;
  }

  /// For each row of `lists`, reads the newest `depth` rows of `list`, which selects `id` and `fits`.
  /// Both may use `values` as $4 and up.
  void read_lists(std::string_view lists, std::string_view list, int depth, const auto&... values) {
    const auto sql = fmt::format(R"(
      SELECT id, place = $3 FROM {}, LATERAL (
        SELECT *, row_number() OVER (ORDER BY id DESC) AS place
        FROM (SELECT * FROM ({}) list WHERE id > $1 AND id < $2 ORDER BY id DESC LIMIT $3) newest) placed
      WHERE fits OR place = $3)",
                                 lists, list);
    for (const Row row : db_.query(sql, query_.after, query_.before, std::max(depth, 1), values...)) {
      const std::optional id = row.get<MessageId>(0);
      found_.ids.push_back(*id);
      if (row.get<bool>(1)) found_.searched_down_to = std::max(found_.searched_down_to, id);
    }
  }

  /// How deep to read each of so many lists.
  [[nodiscard]] int depth_each(std::size_t lists) const {
    return std::min(depth_, 10'000 / std::max(static_cast<int>(lists), 1));
  }

  bool read_rare_type() {
    // Said as a range, so that only the index of types can give this order.
    const auto& pattern = *query_.type_pattern;
    const auto prefix = pattern.substr(0, pattern.find('*'));
    return take_if_few(db_.query(R"(
      SELECT id FROM depesche.messages
      WHERE (event_type = $1 AND $1 = $2 OR event_type BETWEEN $1 AND $2 AND $1 <> $2)
        AND ($3 IS NULL OR tenant_id = $3) ORDER BY event_type, tenant_id LIMIT $4)",
                                 prefix, prefix == pattern ? prefix : prefix + '~', query_.tenant,
                                 few_rows + 1));
  }

  void read_messages() {
    constexpr std::string_view of_type =
        "($4 IS NULL OR event_type LIKE (depesche.like_patterns(ARRAY[$4]))[1])";
    if (!query_.tenant) {
      read_lists(
          "(SELECT) one",
          fmt::format("SELECT id, {} AND ($5 IS NULL OR environment = $5) AS fits FROM depesche.messages",
                      of_type),
          depth_, query_.type_pattern, query_.environment);
      return;
    }
    // The environments come from the index, since the setting may have dropped one.
    read_lists(R"((
      WITH RECURSIVE e (name) AS (
        SELECT '' COLLATE "C" UNION ALL
        SELECT (SELECT environment FROM depesche.messages WHERE tenant_id = $6 AND environment > name
                ORDER BY environment LIMIT 1) FROM e WHERE name IS NOT NULL)
      SELECT name FROM e WHERE name <> '' AND ($5 IS NULL OR name = $5)) e)",
               fmt::format(R"(
      SELECT id, {} AS fits FROM depesche.messages
      WHERE (tenant_id, environment) = ($6, e.name))",
                           of_type),
               depth_, query_.type_pattern, query_.environment, query_.tenant);
  }

  /// The targets that the query is about, of those in one of `states`.
  std::vector<TargetId> targets(const std::vector<std::string>& states, std::optional<int> limit) {
    return db_
        .query(R"(
      SELECT id FROM depesche.targets
      WHERE ($1 IS NULL OR id = $1) AND ($2 IS NULL OR tenant_id = $2) AND state = ANY ($3) LIMIT $4)",
               query_.target, query_.tenant, states, limit)
        .column<TargetId>();
  }

  void read_deliveries() {
    const auto all = targets({"active", "paused", "disabled", "removed"}, few_targets + 1);
    const bool few = std::ssize(all) <= few_targets;
    if (wants("delivered")) {
      // Mostly the newest messages are delivered. Behind a backlog they are not, but it has no successes.
      if (few && (query_.target || depth_ > few_rows / 3)) {
        read_lists("unnest($4) t (target)", R"(
          SELECT message_id AS id, status BETWEEN 200 AND 299 AS fits FROM depesche.attempts
          WHERE target_id = t.target)",
                   depth_each(all.size()), all);
      } else {
        read_messages();
      }
    }
    read_dead_letters(few && query_.tenant ? std::optional(all) : std::nullopt);
    read_queue();
  }

  void read_dead_letters(const std::optional<std::vector<TargetId>>& of_targets) {
    std::vector<std::string> states{"discarded", "missed", "cancelled"};
    std::erase_if(states, [&](const auto& state) { return !wants(state); });
    if (states.empty()) return;
    if (of_targets) {
      read_lists("unnest($4) s (name), unnest($5) t (target)", R"(
        SELECT message_id AS id, true AS fits FROM depesche.dead_letters
        WHERE target_id = t.target AND state = s.name)",
                 depth_each(of_targets->size()), states, *of_targets);
    } else {
      read_lists("unnest($4) s (name)",
                 "SELECT message_id AS id, true AS fits FROM depesche.dead_letters WHERE state = s.name",
                 depth_, states);
    }
  }

  void read_queue() {
    if (wants("pending") && !query_.tenant) {
      read_lists("(SELECT) one", "SELECT message_id AS id, true AS fits FROM depesche.queue", depth_);
      return;
    }
    std::vector<std::string> states;
    if (wants("pending")) states = {"active", "paused"};
    if (wants("missed")) states.emplace_back("disabled");
    if (wants("cancelled")) states.emplace_back("removed");
    if (states.empty()) return;
    const auto ids = targets(states, std::nullopt);
    const auto queued = db_.query(R"(
      SELECT message_id FROM unnest($1) t (target), LATERAL (
        SELECT message_id FROM depesche.queue WHERE target_id = t.target AND lane >= 0 ORDER BY lane, position) q
      LIMIT $2)",
                                  ids, few_rows + 1);
    if (take_if_few(queued)) return;
    read_lists(
        "(SELECT) one",
        "SELECT message_id AS id, true AS fits FROM depesche.queue WHERE (target_id = ANY ($4)) IS TRUE",
        depth_, ids);
  }

  Connection& db_;
  const MessageQuery& query_;
  int depth_;
  Candidates found_;
};

}  // namespace

Candidates find_candidates(Connection& db, const MessageQuery& query, int depth, int most) {
  return Search(db, query, depth).run(most);
}

}  // namespace depesche::storage
