#pragma once

#include <boost/endian/conversion.hpp>
#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/ids.h"

// C++ values in PostgreSQL's binary format, which no time zone, locale or escaping can affect.
//
//   bool, int16_t, int32_t, int64_t             boolean, smallint, integer, bigint
//   string, string_view, const char*            text (add a cast in SQL for jsonb and the like)
//   Bytes                                       bytea (which is read as a string)
//   Time, Duration                              timestamptz, interval
//   MessageId, TransactionId                    uuid, xid8
//   optional<T>, vector<T>                      NULL, T[]
namespace depesche::storage {

struct Bytes {
  std::string_view data;
};
enum class TransactionId : std::uint64_t {};

struct TypeIds {
  std::uint32_t element;
  std::uint32_t array;
};

/// Each specialisation has `type`, `write(out, value)` and, where it can be read, `read(bytes)`.
template <typename T>
struct Codec;

void append_integer(std::string& out, std::integral auto value) {
  value = boost::endian::native_to_big(value);
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// Reads an integer of any width.
std::int64_t read_integer(std::string_view bytes);

template <std::signed_integral T>
struct Codec<T> {
  static constexpr TypeIds type = sizeof(T) == 2   ? TypeIds{21, 1005}
                                  : sizeof(T) == 4 ? TypeIds{23, 1007}
                                                   : TypeIds{20, 1016};
  static void write(std::string& out, T value) { append_integer(out, value); }
  static T read(std::string_view bytes) { return static_cast<T>(read_integer(bytes)); }
};

template <>
struct Codec<bool> {
  static constexpr TypeIds type{16, 1000};
  static void write(std::string& out, bool value) { out += value ? '\1' : '\0'; }
  static bool read(std::string_view bytes) { return read_integer(bytes) != 0; }
};

template <typename T>
  requires std::convertible_to<const T&, std::string_view>
struct Codec<T> {
  static constexpr TypeIds type{25, 1009};
  static void write(std::string& out, std::string_view value) { out += value; }
  static T read(std::string_view bytes) { return T(bytes); }
};

template <>
struct Codec<Bytes> {
  static constexpr TypeIds type{17, 1001};
  static void write(std::string& out, Bytes value) { out += value.data; }
};

template <>
struct Codec<Time> {
  static constexpr TypeIds type{1184, 1185};
  static void write(std::string& out, Time value);
  static Time read(std::string_view bytes);
};

template <>
struct Codec<Duration> {
  static constexpr TypeIds type{1186, 1187};
  static void write(std::string& out, Duration value);
  static Duration read(std::string_view bytes);
};

template <>
struct Codec<MessageId> {
  static constexpr TypeIds type{2950, 2951};
  static void write(std::string& out, const MessageId& value) { out += value.view(); }
  static MessageId read(std::string_view bytes);
};

template <>
struct Codec<TransactionId> {
  static constexpr TypeIds type{5069, 271};
  static void write(std::string& out, TransactionId value) {
    append_integer(out, static_cast<std::uint64_t>(value));
  }
  static TransactionId read(std::string_view bytes) {
    return static_cast<TransactionId>(read_integer(bytes));
  }
};

template <typename T>
struct Codec<std::optional<T>> {
  static constexpr TypeIds type = Codec<T>::type;
  static void write(std::string& out, const std::optional<T>& value) {
    if (value) Codec<T>::write(out, *value);
  }
  static std::optional<T> read(std::string_view bytes) { return Codec<T>::read(bytes); }
};

template <typename T>
constexpr bool is_optional = false;
template <typename T>
constexpr bool is_optional<std::optional<T>> = true;

template <typename T>
bool is_null(const T& value) {
  if constexpr (is_optional<T>) {
    return !value.has_value();
  } else {
    return false;
  }
}

/// The elements of a one-dimensional array.
std::vector<std::optional<std::string_view>> array_elements(std::string_view bytes);

template <typename T>
struct Codec<std::vector<T>> {
  static constexpr TypeIds type{Codec<T>::type.array, 0};

  static void write(std::string& out, const std::vector<T>& values) {
    // Dimensions, flags, element type, length, first index.
    for (const auto field : {1U, 0U, Codec<T>::type.element, static_cast<std::uint32_t>(values.size()), 1U}) {
      append_integer(out, field);
    }
    for (const T& value : values) {
      append_integer(out, std::int32_t{-1});
      if (is_null(value)) continue;
      const auto start = out.size();
      Codec<T>::write(out, value);
      boost::endian::store_big_u32(reinterpret_cast<unsigned char*>(&out[start - 4]), out.size() - start);
    }
  }

  static std::vector<T> read(std::string_view bytes) {
    std::vector<T> values;
    for (const auto& element : array_elements(bytes)) {
      values.push_back(element ? Codec<T>::read(*element) : T());
    }
    return values;
  }
};

/// One field of each of `rows`, to pass as an array.
template <typename Rows, typename Field>
auto column_of(const Rows& rows, Field field) {
  std::vector<std::remove_cvref_t<std::invoke_result_t<Field, const typename Rows::value_type&>>> column;
  column.reserve(rows.size());
  for (const auto& row : rows) column.push_back(std::invoke(field, row));
  return column;
}

/// One argument of a statement.
struct Parameter {
  template <typename T>
  explicit Parameter(const T& value) : type(Codec<T>::type.element), null(is_null(value)) {
    Codec<T>::write(bytes, value);
  }
  explicit Parameter(const char* text) : Parameter(std::string_view(text)) {}

  std::uint32_t type;
  bool null;
  std::string bytes;
};

}  // namespace depesche::storage
