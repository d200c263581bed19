#include "core/ids.h"

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <boost/endian/conversion.hpp>

#include "core/bytes.h"
#include "core/fail.h"
#include "core/text.h"

namespace depesche {
namespace {

constexpr std::string_view message_prefix = "msg_";
constexpr int time_bits = 52;

}  // namespace

MessageId MessageId::parse(std::string_view text) {
  MessageId id;
  const auto digits = text.substr(std::min(message_prefix.size(), text.size()));
  if (!text.starts_with(message_prefix) || digits.size() != id.bytes.size() * 2 ||
      digits.find_first_not_of("0123456789abcdef") != std::string_view::npos) {
    fail(ErrorCode::not_found, "unknown message {}; an id is msg_ and 32 hex digits", quote(text));
  }
  boost::algorithm::unhex(digits.begin(), digits.end(), id.bytes.begin());
  return id;
}

MessageId MessageId::first_at(Time time) {
  const auto microseconds =
      std::clamp<std::int64_t>(time.time_since_epoch().count(), 0, (1LL << time_bits) - 1);
  MessageId id;
  boost::endian::store_big_u64(reinterpret_cast<unsigned char*>(id.bytes.data()),
                               static_cast<std::uint64_t>(microseconds) << (64 - time_bits));
  return id;
}

std::string MessageId::text() const { return std::string(message_prefix) + to_hex(view()); }

Time MessageId::published_at() const {
  return Time(Duration(boost::endian::load_big_u64(unsigned_data(view())) >> (64 - time_bits)));
}

std::string random_id(std::string_view prefix, std::size_t random_byte_count) {
  return fmt::format("{}_{}", prefix, to_hex(random_bytes(random_byte_count)));
}

}  // namespace depesche
