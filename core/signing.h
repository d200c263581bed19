#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/policy.h"

namespace depesche {

struct SigningKey {
  std::int64_t id = 0;
  std::string bytes;  ///< From `signing_key`.
  Time expires_at = Time::max();
};

/// Signs a target's requests.
class Signer {
 public:
  Signer() = default;
  Signer(SignatureScheme scheme, std::vector<SigningKey> keys);

  /// The id, timestamp and signature headers of a request made at `now`, as "name: value". A scheme
  /// with one signature uses the key `preferred` while that is valid, and else the oldest valid one.
  [[nodiscard]] std::vector<std::string> headers(std::string_view message_id, std::string_view body, Time now,
                                                 std::int64_t preferred = 0) const;

  /// The id of the key that `headers` uses in a scheme with one signature.
  [[nodiscard]] std::int64_t chosen_key(Time now, std::int64_t preferred) const;

  /// The key to repeat a request with at once, if one signed with `used` got this status.
  [[nodiscard]] std::optional<std::int64_t> key_to_repeat_with(int status, std::int64_t used, Time now) const;

 private:
  SignatureScheme scheme_ = SignatureScheme::standard;
  std::vector<SigningKey> keys_;  ///< Newest first.
};

}  // namespace depesche
