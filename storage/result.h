#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "depesche/error.h"
#include "storage/values.h"

struct pg_result;

namespace depesche::storage {

/// What the database reported, with the fitting code. Without a SQLSTATE, the connection was lost.
Error database_error(std::string_view sqlstate, std::string_view message, std::string_view detail);

/// One row of a `Result`, valid while that is. Select json and jsonb as `::text`, numeric as `::bigint`.
class Row {
 public:
  Row(const pg_result* result, int index) : result_(result), index_(index) {}

  /// NULL is an error unless `T` is an optional.
  template <typename T>
  [[nodiscard]] T get(int column) const {
    if constexpr (is_optional<T>) {
      if (null(column)) return std::nullopt;
    }
    return Codec<T>::read(bytes(column));
  }

  /// Reads the columns, from the first on, into these variables.
  template <typename... T>
  void into(T&... variables) const {
    int column = 0;
    ((variables = get<T>(column++)), ...);
  }

  // A row is its own iterator.
  const Row& operator*() const { return *this; }
  Row& operator++() {
    ++index_;
    return *this;
  }
  bool operator==(const Row&) const = default;

 private:
  [[nodiscard]] bool null(int column) const;
  [[nodiscard]] std::string_view bytes(int column) const;

  const pg_result* result_;
  int index_;
};

class Result {
 public:
  /// Takes ownership. Throws what the database reported, as an `Error` with the fitting code.
  explicit Result(pg_result* result);

  [[nodiscard]] int size() const;
  [[nodiscard]] bool empty() const { return size() == 0; }
  /// How many rows an INSERT, UPDATE or DELETE changed.
  [[nodiscard]] std::int64_t affected() const;

  Row operator[](int index) const { return {result_.get(), index}; }
  [[nodiscard]] Row begin() const { return (*this)[0]; }
  [[nodiscard]] Row end() const { return (*this)[size()]; }

  /// The first column of the first row.
  template <typename T>
  [[nodiscard]] T value() const {
    return begin().get<T>(0);
  }

  /// The first column of every row.
  template <typename T>
  [[nodiscard]] std::vector<T> column() const {
    std::vector<T> values;
    for (const Row row : *this) values.push_back(row.get<T>(0));
    return values;
  }

 private:
  std::shared_ptr<pg_result> result_;
};

}  // namespace depesche::storage
