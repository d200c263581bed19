#include "storage/values.h"

#include <algorithm>

#include "core/bytes.h"
#include "core/fail.h"

namespace depesche::storage {
namespace {

using namespace std::chrono_literals;

constexpr Time postgres_epoch = std::chrono::sys_days(2000y / 1 / 1);

[[noreturn]] void fail_for_size(std::string_view bytes, std::string_view wanted) {
  fail(ErrorCode::internal, "a column of {} bytes cannot be read as {}", bytes.size(), wanted);
}

}  // namespace

std::int64_t read_integer(std::string_view bytes) {
  switch (bytes.size()) {
    case 1:
      return *unsigned_data(bytes);
    case 2:
      return boost::endian::load_big_s16(unsigned_data(bytes));
    case 4:
      return boost::endian::load_big_s32(unsigned_data(bytes));
    case 8:
      return boost::endian::load_big_s64(unsigned_data(bytes));
    default:
      fail_for_size(bytes, "a number");
  }
}

// Both sides keep their extreme values for the infinities.
void Codec<Time>::write(std::string& out, Time value) {
  const bool infinite = value == Time::max() || value == Time::min();
  append_integer(out, (infinite ? value.time_since_epoch() : value - postgres_epoch).count());
}
Time Codec<Time>::read(std::string_view bytes) {
  const Duration stored(read_integer(bytes));
  return stored == Duration::max() || stored == Duration::min() ? Time(stored) : postgres_epoch + stored;
}

// An interval is microseconds, days and months.
void Codec<Duration>::write(std::string& out, Duration value) {
  append_integer(out, value.count());
  append_integer(out, std::int64_t{0});
}
Duration Codec<Duration>::read(std::string_view bytes) {
  if (bytes.size() != 16) fail_for_size(bytes, "an interval");
  const auto days = read_integer(bytes.substr(8, 4)) + 30 * read_integer(bytes.substr(12, 4));
  return Duration(read_integer(bytes.substr(0, 8))) + days * 24h;
}

MessageId Codec<MessageId>::read(std::string_view bytes) {
  MessageId id;
  if (bytes.size() != id.bytes.size()) fail_for_size(bytes, "a message id");
  std::ranges::copy(bytes, id.bytes.begin());
  return id;
}

std::vector<std::optional<std::string_view>> array_elements(std::string_view bytes) {
  constexpr std::size_t header_size = 20;
  std::vector<std::optional<std::string_view>> elements;
  for (auto at = header_size; at < bytes.size();) {
    const auto size = read_integer(bytes.substr(at, 4));
    at += 4;
    elements.emplace_back();
    if (size < 0) continue;
    elements.back() = bytes.substr(at, size);
    at += size;
  }
  return elements;
}

}  // namespace depesche::storage
