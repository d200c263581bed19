#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "storage/connection.h"

namespace depesche::storage {

/// The most discards in one digest, which keeps it at a size that mail servers take. The rest waits.
constexpr std::int32_t longest_digest = 50'000;

struct DigestEntry {
  std::string message;
  std::string event_type;
  std::string target;
  /// Empty once the target is gone.
  std::string host;
  std::string cause;
  std::string discarded_at;
};

struct Digest {
  std::vector<DigestEntry> discards;
  /// Left for the next digest.
  std::int64_t more = 0;
};

/// Moves a tenant's discards into a mail in the outbox once the oldest has waited `digest_interval`,
/// and as long has passed since its last digest went out. Any number of workers may call it at once.
void queue_digests(Connection& connection);

Digest read_digest(Connection& connection, std::int64_t mail_id);

}  // namespace depesche::storage
