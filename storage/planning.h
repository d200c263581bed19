// What a transaction does before it touches the large tables.
#pragma once

#include <fmt/format.h>

#include "storage/connection.h"

namespace depesche::storage {

/// SQL that has the planner follow indexes row by row. A queue or a new partition can go from empty to
/// millions of rows before the planner's statistics notice, and a plan made for the one ruins the other.
/// `scope` is LOCAL or SESSION.
inline std::string index_planning(std::string_view scope) {
  auto script = fmt::format("SET {0} jit = off; SET {0} max_parallel_workers_per_gather = 0;", scope);
  for (const auto* step : {"seqscan", "bitmapscan", "hashjoin", "mergejoin", "sort", "material", "memoize"}) {
    script += fmt::format("SET {} enable_{} = off;", scope, step);
  }
  return script;
}

inline void plan_by_index(Connection& db) { db.execute(index_planning("LOCAL")); }

/// Keeps retention from moving messages until the transaction ends. Take it before any row lock.
inline void share_segments(Connection& db) {
  db.execute("SELECT depesche.lock_segments(exclusive => false)");
}

/// A transaction that reads by index, and sees one moment throughout.
class Snapshot {
 public:
  explicit Snapshot(Connection& db) : transaction_(db) {
    db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
    plan_by_index(db);
  }

 private:
  Transaction transaction_;
};

}  // namespace depesche::storage
