#include "storage/message_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

namespace depesche::storage {
namespace {

// Up to these sizes it is quicker to read everything, or a list per target or tenant, than to scan for
// matches.
constexpr int few_rows = 3000;
constexpr int few_lists = 1000;

/// Collects ids from several lists, and knows down to where it has seen all of each.
class Search {
 public:
  Search(Connection& db, const MessageQuery& query, const Effort& effort)
      : db_(db), query_(query), effort_(effort) {}

  Candidates by_type() {
    read_type();
    return sorted();
  }
  Candidates by_messages() {
    read_messages();
    return sorted();
  }
  Candidates by_deliveries() {
    read_deliveries();
    return sorted();
  }

 private:
  Candidates sorted() {
    auto& [ids, floor] = found_;
    std::erase_if(ids, [&](const auto& id) {
      return id <= query_.after || id >= query_.before || id < found_.searched_down_to;
    });
    std::ranges::sort(ids, [](const auto& a, const auto& b) { return a > b; });
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    if (std::ssize(ids) > effort_.candidates) {
      ids.resize(effort_.candidates);
      floor = ids.back();
    }
    return found_;
  }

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
    take(db_.query(sql, query_.after, query_.before, std::max(depth, 1), values...));
  }

  /// Takes ids, each with whether something older may be unread.
  void take(const Result& result) {
    for (const Row row : result) {
      const std::optional id = row.get<MessageId>(0);
      found_.ids.push_back(*id);
      if (row.get<bool>(1)) found_.searched_down_to = std::max(found_.searched_down_to, id);
    }
  }

  /// How deep to read each of so many lists.
  [[nodiscard]] int depth_each(std::size_t lists) const {
    return std::min(effort_.depth, 10'000 / std::max(static_cast<int>(lists), 1));
  }

  /// For when there can be any number of lists. `heads` has a row for each, with its newest id in the range
  /// as `head`. The hundred that begin newest are read, the first deepest, since it may be all that is new.
  /// `list` selects `id` and `fits`, newest first, after the id that stands in for its {}. Both may use
  /// `values` as $4 and up. The first list gives up to `most` ids, out of `reach` times as many entries.
  void read_newest_lists(std::string_view heads, std::string_view list, int most, int reach,
                         const auto&... values) {
    // Finding the bottom takes only the index, and what does not fit is then dropped within the scan. Those
    // two passes are much quicker than one that numbers every entry.
    const auto sql =
        fmt::format(R"(
      WITH heads AS MATERIALIZED ({heads})
      SELECT found.*
      FROM (SELECT *, row_number() OVER (ORDER BY head DESC) AS rank FROM heads WHERE head IS NOT NULL
            ORDER BY rank LIMIT 100) chosen,
           greatest($3 / (rank * rank), 30) most,
           LATERAL (SELECT CASE WHEN rank = 100 THEN head
                                ELSE (SELECT id FROM ({whole}) list OFFSET most * {reach} - 1 LIMIT 1) END AS bottom
                    OFFSET 0) b,
           LATERAL (SELECT id, row_number() OVER (ORDER BY id DESC) = most
                    FROM (SELECT id FROM ({above_bottom}) list WHERE fits LIMIT most) fitting
                    UNION ALL SELECT bottom, true WHERE bottom IS NOT NULL) found)",
                    fmt::arg("heads", heads), fmt::arg("reach", reach),
                    fmt::arg("whole", fmt::format(fmt::runtime(list), "$1")),
                    fmt::arg("above_bottom", fmt::format(fmt::runtime(list), "coalesce(bottom, $1)")));
    take(db_.query(sql, query_.after, query_.before, most, values...));
  }

  /// The index holds a list per type and tenant, and this skips from one to the next.
  void read_type() {
    // Only the index of types can give this order, which "=" would let the planner shorten.
    constexpr std::string_view newest = R"(
      SELECT tenant_id, id, true AS fits FROM depesche.messages WHERE event_type = ANY (ARRAY[type]) AND {}
      ORDER BY event_type DESC, tenant_id DESC, id DESC)";
    const auto list = fmt::format(newest, "tenant_id = tenant AND id > {} AND id < $2");
    const auto heads = fmt::format(R"(
      WITH RECURSIVE types (type) AS (
        SELECT min(event_type) FROM depesche.messages WHERE event_type >= $4
        UNION ALL
        SELECT (SELECT min(event_type) FROM depesche.messages WHERE event_type > type) FROM types WHERE type < $5),
      lists (type, tenant, last) AS (
        SELECT type, coalesce($6 + 1, 2147483647), NULL::uuid FROM types WHERE type <= $5
        UNION ALL SELECT type, tenant_id, id FROM lists, LATERAL ({} LIMIT 1) next)
      SELECT type, tenant, CASE WHEN last < $2 THEN last ELSE (SELECT id FROM ({} LIMIT 1) first) END AS head
      FROM lists WHERE last > $1)",
                                   fmt::format(newest, "tenant_id < tenant AND tenant_id >= coalesce($6, 0)"),
                                   fmt::format(fmt::runtime(list), "$1"));
    const auto pattern = query_.type_pattern.value_or("*");
    const auto prefix = pattern.substr(0, pattern.find('*'));
    read_newest_lists(heads, list, effort_.candidates, 1, prefix, prefix == pattern ? prefix : prefix + '~',
                      query_.tenant);
  }

  void read_successes() {
    constexpr std::string_view list = R"(
      SELECT message_id AS id, status BETWEEN 200 AND 299 AS fits FROM depesche.attempts
      WHERE target_id = target AND message_id > {} AND message_id < $2 ORDER BY message_id DESC)";
    const auto heads = fmt::format(R"(
      SELECT target, (SELECT id FROM ({} LIMIT 1) first) AS head
      FROM (SELECT id AS target FROM depesche.targets WHERE ($4 IS NULL OR id = $4) AND ($5 IS NULL OR tenant_id = $5)) t)",
                                   fmt::format(list, "$1"));
    read_newest_lists(heads, list, effort_.depth, effort_.barren ? 8 : 1, query_.target, query_.tenant);
  }

  void read_messages() {
    const auto read = [&](std::string_view lists, std::string_view in_list, std::size_t count) {
      const auto list = fmt::format(R"(
        SELECT id, ($4 IS NULL OR event_type LIKE (depesche.like_patterns(ARRAY[$4]))[1])
                   AND ($5 IS NULL OR environment = $5) AND ($7 IS NULL OR $7 = ANY (target_ids)) AS fits
        FROM depesche.messages WHERE {})",
                                    in_list);
      read_lists(lists, list, depth_each(count), query_.type_pattern, query_.environment, query_.tenant,
                 query_.target);
    };
    if (query_.tenant) {
      // The environments come from the index, since the setting may have dropped one.
      read(R"((
        WITH RECURSIVE e (name) AS (
          SELECT '' COLLATE "C" UNION ALL
          SELECT (SELECT environment FROM depesche.messages WHERE tenant_id = $6 AND environment > name
                  ORDER BY environment LIMIT 1) FROM e WHERE name IS NOT NULL)
        SELECT name FROM e WHERE name <> '' AND ($5 IS NULL OR name = $5)) e)",
           "tenant_id = $6 AND environment = e.name", 1);
    } else if (const auto tenants = query_.environment && effort_.thorough ? few_tenants() : std::nullopt) {
      read("(SELECT id AS tenant FROM depesche.tenants) n", "tenant_id = n.tenant AND environment = $5",
           *tenants);
    } else {
      read("(SELECT) one", "true", 1);
    }
  }

  /// How many there are, unless they are many.
  std::optional<int> few_tenants() {
    const int count = db_.query("SELECT FROM depesche.tenants LIMIT $1", few_lists + 1).size();
    return count <= few_lists ? std::optional(count) : std::nullopt;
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
    const auto all = targets({"active", "paused", "disabled", "removed"}, few_lists + 1);
    const bool few = std::ssize(all) <= few_lists;
    if (wants("delivered")) {
      // Mostly the newest messages are delivered. Behind a backlog they are not, but it has no successes.
      if (query_.target || effort_.barren || (few && effort_.thorough)) {
        read_successes();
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
                 effort_.depth, states);
    }
  }

  void read_queue() {
    if (wants("pending") && !query_.tenant) {
      read_lists("(SELECT) one", "SELECT message_id AS id, true AS fits FROM depesche.queue", effort_.depth);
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
        effort_.depth, ids);
  }

  Connection& db_;
  const MessageQuery& query_;
  Effort effort_;
  Candidates found_;
};

/// Either holds every match. The one that gets further back has the more selective filter.
Candidates furthest(const Candidates& one, const Candidates& other) {
  return other.searched_down_to < one.searched_down_to ? other : one;
}

Candidates whatever_their_state(Connection& db, const MessageQuery& query, const Effort& effort) {
  const bool typed = query.type_pattern.value_or("*") != "*";
  if (typed && query.tenant && !query.environment) return Search(db, query, effort).by_type();
  auto newest = Search(db, query, effort).by_messages();
  // Going by type costs a step per tenant, which is not worth it while a few rounds fill a page.
  if (!typed || !effort.thorough || !newest.searched_down_to || newest.ids.size() >= 20) return newest;
  return furthest(newest, Search(db, query, effort).by_type());
}

}  // namespace

Candidates find_candidates(Connection& db, const MessageQuery& query, const Effort& effort) {
  if (query.states.empty() && !query.target) return whatever_their_state(db, query, effort);
  auto found = Search(db, query, effort).by_deliveries();
  if (!effort.thorough || !(query.type_pattern || query.environment)) return found;
  return furthest(found, whatever_their_state(db, query, effort));
}

}  // namespace depesche::storage
