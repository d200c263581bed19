// What a command's transaction does before it touches the large tables.
#pragma once

#include "storage/connection.h"

namespace depesche::storage {

/// Has the transaction follow indexes row by row. A queue or a new partition can go from empty to
/// millions of rows before the planner's statistics notice, and a plan made for the one ruins the other.
inline void plan_by_index(Connection& db) {
  db.execute(
      "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_hashjoin = off;"
      "SET LOCAL enable_mergejoin = off; SET LOCAL enable_sort = off; SET LOCAL enable_material = off;"
      "SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0");
}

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
