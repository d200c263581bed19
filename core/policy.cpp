#include "core/policy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "core/duration.h"
#include "core/fail.h"
#include "core/text.h"

namespace depesche {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view standard_values =
    "signature=standard retry_delays=5s,5m,30m,2h,5h,10h,14h,20h,24h jitter=0.1 deadline=90h timeout=15s "
    "concurrency=10 recover_after=10 disable_after=5d secret_overlap=24h secret_visible=true";
constexpr std::string_view ryh_differences =
    "signature=ryh retry_delays=5s,20s,80s,320s,1280s timeout=5s secret_visible=false";

void for_each_field(auto& policy, const auto& visit) {
  visit("signature", policy.signature);
  visit("retry_delays", policy.retry_delays);
  visit("jitter", policy.jitter);
  visit("deadline", policy.deadline);
  visit("timeout", policy.timeout);
  visit("concurrency", policy.concurrency);
  visit("recover_after", policy.recover_after);
  visit("disable_after", policy.disable_after);
  visit("secret_overlap", policy.secret_overlap);
  visit("secret_visible", policy.secret_visible);
}

std::vector<std::string> scheme_names() { return {"standard", "ed25519", "ryh"}; }

void read(std::string_view text, SignatureScheme& scheme) {
  const auto names = scheme_names();
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) {
    fail(ErrorCode::invalid, "unknown value {}{}", quote(text), suggestion(text, names));
  }
  scheme = static_cast<SignatureScheme>(found - names.begin());
}
void read(std::string_view text, Duration& duration) { duration = parse_duration(text); }
void read(std::string_view text, std::vector<Duration>& durations) {
  durations.clear();
  for (const auto& part : split(text)) durations.push_back(parse_duration(part));
}
void read(std::string_view text, bool& flag) {
  if (text != "true" && text != "false") {
    fail(ErrorCode::invalid, "expected true or false, got {}", quote(text));
  }
  flag = text == "true";
}
template <typename Number>
void read(std::string_view text, Number& number) {
  const auto parsed = parse_number<Number>(text);
  if (!parsed) fail(ErrorCode::invalid, "expected a number, got {}", quote(text));
  number = *parsed;
}

std::string write(SignatureScheme scheme) { return scheme_names().at(static_cast<std::size_t>(scheme)); }
std::string write(Duration duration) { return format_duration(duration); }
std::string write(const std::vector<Duration>& durations) {
  std::vector<std::string> parts;
  std::ranges::transform(durations, std::back_inserter(parts), format_duration);
  return fmt::to_string(fmt::join(parts, ","));
}
std::string write(auto value) { return fmt::to_string(value); }

void apply_override(Policy& policy, std::string_view assignment) {
  const auto equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    fail(ErrorCode::invalid, "a policy setting is KEY=VALUE, such as timeout=10s; got {}", quote(assignment));
  }
  const auto key = trim(assignment.substr(0, equals));
  std::vector<std::string> keys;
  for_each_field(policy, [&](std::string_view name, auto& field) {
    keys.emplace_back(name);
    if (name != key) return;
    try {
      read(trim(assignment.substr(equals + 1)), field);
    } catch (const Error& error) {
      fail(ErrorCode::invalid, "policy key {}: {}", name, error.what());
    }
  });
  if (std::ranges::find(keys, key) == keys.end()) {
    fail(ErrorCode::invalid, "unknown policy key {}{}", quote(key), suggestion(key, keys));
  }
}

template <typename T>
void require_range(std::string_view key, T value, T least, T most) {
  if (value >= least && value <= most) return;
  fail(ErrorCode::invalid, "policy key {} must be from {} to {}, got {}", key, write(least), write(most),
       write(value));
}

void check(const Policy& policy) {
  constexpr Duration year = 24h * 365;
  if (policy.retry_delays.size() > 1000) {
    fail(ErrorCode::invalid, "a policy can have at most 1000 retry_delays");
  }
  for (const auto delay : policy.retry_delays) require_range<Duration>("retry_delays", delay, 1ms, year);
  require_range("jitter", policy.jitter, 0.0, 1.0);
  require_range<Duration>("deadline", policy.deadline, 1ms, year);
  if (policy.timeout > policy.deadline) {
    fail(ErrorCode::invalid, "timeout ({}) must not be longer than deadline ({})", write(policy.timeout),
         write(policy.deadline));
  }
  require_range<Duration>("timeout", policy.timeout, 1ms, 1h);
  require_range("concurrency", policy.concurrency, 1, 10'000);
  require_range("recover_after", policy.recover_after, 1, 1'000'000);
  require_range<Duration>("disable_after", policy.disable_after, 1ms, year * 10);
  require_range<Duration>("secret_overlap", policy.secret_overlap, 0s, year);
}

}  // namespace

std::string to_string(SignatureScheme scheme) { return write(scheme); }

Policy make_policy(std::string_view base, const std::vector<std::string>& overrides) {
  if (base != "standard" && base != "ryh") {
    fail(ErrorCode::not_found, "unknown built-in policy {}", quote(base));
  }
  Policy policy;
  for (const auto& assignments :
       {split(standard_values, " "), split(base == "ryh" ? ryh_differences : "", " "), overrides}) {
    for (const auto& assignment : assignments) apply_override(policy, assignment);
  }
  check(policy);
  return policy;
}

std::vector<std::pair<std::string, std::string>> policy_values(const Policy& policy) {
  std::vector<std::pair<std::string, std::string>> values;
  for_each_field(policy,
                 [&](std::string_view key, const auto& field) { values.emplace_back(key, write(field)); });
  return values;
}

}  // namespace depesche
