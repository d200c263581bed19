// Finds where in a large log the messages that match a query can be. Indexes cost every publisher, so
// there is none per filter: each filter reads the newest entries of whichever index narrows it most.
#pragma once

#include <optional>
#include <vector>

#include "storage/messages.h"

namespace depesche::storage {

struct Candidates {
  /// Newest first. Not all of them need match.
  std::vector<MessageId> ids;
  /// No match from this id on is missing. Absent if none in the query's whole range is.
  std::optional<MessageId> searched_down_to;
};

struct Effort {
  /// About how many index entries to read.
  int depth = 0;
  /// The most to return.
  int candidates = 0;
  /// Whether to try ways that cost more when matches are plentiful, but get further when they are not.
  bool thorough = false;
  /// Nothing has been found so far, which makes even a step per target worth it.
  bool barren = false;
};

/// It belongs in a Snapshot.
Candidates find_candidates(Connection& db, const MessageQuery& query, const Effort& effort);

}  // namespace depesche::storage
