#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "depesche/options.h"

namespace depesche {

struct NewMessage {
  std::string tenant{};
  /// Such as "tender.published".
  std::string type{};
  /// JSON in UTF-8, up to 1 MiB and 64 levels deep. It is sent byte for byte.
  std::string body{};
  /// Publishing the same key again returns the first message's id and sends nothing new.
  std::optional<std::string> idempotency_key{};
  /// May be left out while there is only one environment.
  std::optional<std::string> environment{};
  /// Wraps the body as {"id","type","timestamp","data"}.
  bool envelope = false;
  /// The envelope's timestamp; now if absent.
  std::optional<Time> occurred_at{};
};

enum class DeliveryState : std::uint8_t { pending, delivered, discarded, missed, cancelled };

std::string_view to_string(DeliveryState state);

/// Reads "pending" or "discarded,missed". Throws Error{invalid} for an unknown name.
std::vector<DeliveryState> parse_delivery_states(std::string_view names);

/// One request to a target.
struct Attempt {
  Time started_at{};
  Duration duration{};
  /// The HTTP status, if an answer came.
  std::optional<int> status{};
  /// In plain words, why none came.
  std::optional<std::string> error{};
  /// The first 1 KiB of a failure's response, as valid UTF-8.
  std::optional<std::string> response{};
};

/// A message on its way to one target.
struct Delivery {
  std::string target{};
  DeliveryState state = DeliveryState::pending;
  std::optional<Time> next_attempt_at{};
  /// Why it was discarded: "attempts" (none left), "deadline" or "retry_after".
  std::optional<std::string> cause{};
  /// Oldest first. Lists leave this empty.
  std::vector<Attempt> attempts{};
};

struct Message {
  std::string id{};
  std::string tenant{};
  std::string type{};
  std::string environment{};
  Time created_at{};
  /// Absent in lists, and once erased.
  std::optional<std::string> body{};
  std::vector<Delivery> deliveries{};
};

struct MessageFilter {
  std::optional<std::string> tenant{};
  std::optional<std::string> target{};
  /// Messages with a delivery in any of these states; empty for all.
  std::vector<DeliveryState> states{};
  /// A type or a pattern such as "tender.*".
  std::optional<std::string> type{};
  std::optional<std::string> environment{};
  std::optional<Time> since{};
  std::optional<Time> until{};
};

struct CancelResult {
  std::string id{};
  /// Deliveries withdrawn.
  std::int64_t cancelled = 0;
  bool erased = false;
};

/// Name one of `target`, `tenant` and `all_targets`, and one of `missed`, `all` and `message`.
struct ReplayRequest {
  std::optional<std::string> target{};
  std::optional<std::string> tenant{};
  bool all_targets = false;

  /// Missed and discarded deliveries. Retries that are waiting become due as well.
  bool missed = false;
  /// Also those that were delivered.
  bool all = false;
  std::optional<std::string> message{};

  /// By the time of publishing.
  std::optional<Time> since{};
  std::optional<Time> until{};
  /// Types or patterns; empty for all.
  std::vector<std::string> types{};
  /// Counts, and changes nothing.
  bool dry_run = false;
};

struct ReplayResult {
  /// Deliveries that had ended and start afresh.
  std::int64_t queued = 0;
  /// Pending deliveries that were made due now.
  std::int64_t made_due = 0;
  bool dry_run = false;
  /// What the caller should know, such as disabled targets that were left out.
  std::vector<std::string> notes{};
};

/// Called after each batch with the deliveries queued so far and the share of the work done (0-1).
/// Throwing from it stops the replay; the batches so far stay queued.
using ReplayProgress = std::function<void(std::int64_t queued, double done)>;

}  // namespace depesche
