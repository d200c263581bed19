// How a change reaches the workers; see "The claim" in migrations/001_tables.sql.
#pragma once

#include <cstdint>
#include <vector>

#include "storage/connection.h"

namespace depesche::storage {

/// The versions of targets that their workers have to acknowledge.
struct Announcement {
  std::vector<TargetId> targets;
  std::vector<std::int32_t> versions;
};

/// Tells workers, when the transaction commits, to read these targets again.
Announcement announce_change(Connection& db, const std::vector<TargetId>& targets);

/// Whether no live worker still acts on an earlier version.
bool is_binding(Connection& db, const Announcement& announcement);

}  // namespace depesche::storage
