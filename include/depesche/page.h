#pragma once

#include <optional>
#include <string>
#include <vector>

namespace depesche {

/// Which part of a list to fetch.
struct PageRequest {
  static constexpr int max_limit = 1000;

  int limit = 50;
  /// The previous page's `next_cursor`; empty for the first page.
  std::string cursor{};
};

template <typename Item>
struct Page {
  std::vector<Item> data{};
  /// Absent on the last page. Follow it even when `data` is short: a filter that matches little
  /// returns what it found in a bounded stretch of the log, rather than making the caller wait.
  std::optional<std::string> next_cursor{};
};

}  // namespace depesche
