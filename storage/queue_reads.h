#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/share.h"
#include "storage/connection.h"

// How a worker finds and reads pending deliveries. Reading one writes nothing: the target is claimed.
namespace depesche::storage {

/// The lanes that a worker reads, in the order of their priority. See the table `queue`.
enum class Lane : std::int16_t { due_retries, new_messages, replays };

struct Arrival {
  TargetId target = 0;
  Lane lane{};
  std::int64_t position = 0;  ///< The lowest of the rows that arrived.
};

struct Discovery {
  std::string snapshot;
  std::vector<Arrival> arrivals;
  std::int64_t rows = 0;                  ///< How many arrived. Not counted without a snapshot.
  std::vector<TargetId> changed_targets;  ///< Claimed by this worker, and changed by a command.
  Time notify_from;                       ///< Until then, publishers do not notify.
};

/// What was committed since `snapshot`. Without one, everything that is pending.
Discovery discover(Connection& db, WorkerId worker, Share share, const std::optional<std::string>& snapshot);

/// Asks publishers not to notify for a while, and tells the other workers to poll meanwhile.
void suspend_notifications(Connection& db, Duration duration);

/// One stay of a delivery in a lane.
struct DeliveryKey {
  MessageId message;
  TransactionId txid{};
  TargetId target = 0;

  bool operator==(const DeliveryKey&) const = default;
};

struct Delivery {
  DeliveryKey key;
  Lane lane{};
  std::int64_t position = 0;
  std::int32_t segment = 0;
  std::int32_t body_size = 0;
  std::int16_t attempts = 0;
  std::optional<Time> deadline;
  std::shared_ptr<const std::string> body;  ///< Null if it was erased.
};

/// A request for the next deliveries of one lane, and then its result.
struct LaneRead {
  TargetId target = 0;
  Lane lane{};
  std::int64_t cursor = 0;  ///< The position to read from; afterwards, to go on from.
  std::int32_t most_rows = 0;
  std::int64_t most_bytes = 0;  ///< One delivery may exceed it.
  bool held_back_by_retries = false;

  std::vector<Delivery> deliveries;
  bool exhausted = false;
};

/// Fills in each read from the rows that `snapshot` saw, so that no later row overtakes one that has
/// yet to be discovered. Once the bodies reach `most_bytes`, the remaining reads get nothing.
void read_lanes(Connection& db, const std::string& snapshot, std::vector<LaneRead>& reads,
                std::int64_t most_bytes);

}  // namespace depesche::storage

template <>
struct std::hash<depesche::storage::DeliveryKey> {
  std::size_t operator()(const depesche::storage::DeliveryKey& key) const noexcept {
    return std::hash<depesche::MessageId>()(key.message) + static_cast<std::size_t>(key.target);
  }
};
