#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "depesche/options.h"

namespace depesche {

enum class SignatureScheme { standard, ed25519, ryh };

std::string to_string(SignatureScheme scheme);

/// A target's numbers. docs/policies.md explains each.
struct Policy {
  SignatureScheme signature = SignatureScheme::standard;
  std::vector<Duration> retry_delays;
  double jitter = 0;
  Duration deadline{};
  Duration timeout{};
  int concurrency = 0;
  int recover_after = 0;
  Duration disable_after{};
  Duration secret_overlap{};
  bool secret_visible = false;

  /// A public key is no secret, and can always be shown.
  [[nodiscard]] bool shows_secret() const { return secret_visible || signature == SignatureScheme::ed25519; }
};

/// The built-in policy `base` ("standard" or "ryh") with "key=value" overrides applied in order.
/// Throws if a key or value is wrong, or if the result cannot work.
Policy make_policy(std::string_view base, const std::vector<std::string>& overrides = {});

/// Every key with its value, written as an override would be.
std::vector<std::pair<std::string, std::string>> policy_values(const Policy& policy);

}  // namespace depesche
