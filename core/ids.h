#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "depesche/options.h"

namespace depesche {

/// A message's id as stored: a uuid that begins with the time of publishing. The database makes them.
struct MessageId {
  std::array<char, 16> bytes{};

  /// Reads "msg_" and 32 hex digits. Throws `not_found` for anything else, since no message has it.
  static MessageId parse(std::string_view text);
  /// Sorts before every message published at `time` or later, and after every earlier one.
  static MessageId first_at(Time time);

  [[nodiscard]] std::string text() const;
  [[nodiscard]] Time published_at() const;
  [[nodiscard]] std::string_view view() const { return {bytes.data(), bytes.size()}; }

  bool operator==(const MessageId&) const = default;
  auto operator<=>(const MessageId& other) const { return view() <=> other.view(); }
};

/// The internal id of a row of `targets` or `tenants`.
using TargetId = std::int32_t;
using TenantId = std::int32_t;

/// An unguessable id such as "tgt_…" for the prefix "tgt".
std::string random_id(std::string_view prefix, std::size_t random_byte_count = 12);

}  // namespace depesche

template <>
struct std::hash<depesche::MessageId> {
  std::size_t operator()(const depesche::MessageId& id) const noexcept {
    return std::hash<std::string_view>()(id.view());
  }
};
