#pragma once

#include <chrono>
#include <string>

#include "storage/connection.h"

namespace depesche::storage {

/// For the rest of the open transaction, a statement fails rather than wait longer for a lock.
inline void wait_for_locks_at_most(Connection& db, std::chrono::milliseconds time) {
  db.execute("SET LOCAL lock_timeout = " + std::to_string(time.count()));
}

}  // namespace depesche::storage
