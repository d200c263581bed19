#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace depesche {

using WorkerId = std::int64_t;

/// A worker's part of the targets. Each target has a point from 0 to 2^32.
struct Share {
  std::int64_t from = 0;
  std::int64_t until = 0;

  /// An equal part for each of `workers`, in their order. Empty for a worker that is not among them.
  static Share of(WorkerId worker, const std::vector<WorkerId>& workers) {
    const auto rank = std::ranges::find(workers, worker) - workers.begin();
    const auto count = std::ssize(workers);
    return rank == count ? Share() : Share{(rank << 32) / count, ((rank + 1) << 32) / count};
  }

  [[nodiscard]] bool contains(std::int64_t point) const { return from <= point && point < until; }
  bool operator==(const Share&) const = default;
};

}  // namespace depesche
