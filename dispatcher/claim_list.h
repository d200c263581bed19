#pragma once

#include <deque>
#include <unordered_set>
#include <vector>

#include "core/ids.h"
#include "core/monotonic.h"

namespace depesche::dispatcher {

/// The targets that have work in this worker's share and are not claimed yet, oldest first.
class ClaimList {
 public:
  void add(TargetId target) {
    if (listed_.insert(target).second) waiting_.push_back(target);
  }

  /// For a target that its last worker has not let go of yet.
  void add_later(TargetId target, Instant now) {
    if (postponed_.empty()) retry_at_ = now + std::chrono::milliseconds(100);
    if (listed_.insert(target).second) postponed_.push_back(target);
  }

  [[nodiscard]] Instant next_claim() const {
    if (!waiting_.empty()) return {};
    return postponed_.empty() ? Instant::max() : retry_at_;
  }

  std::vector<TargetId> take(std::size_t most, Instant now) {
    if (now >= retry_at_) {
      waiting_.insert(waiting_.end(), postponed_.begin(), postponed_.end());
      postponed_.clear();
    }
    std::vector<TargetId> taken;
    for (; taken.size() < most && !waiting_.empty(); waiting_.pop_front()) {
      taken.push_back(waiting_.front());
      listed_.erase(waiting_.front());
    }
    return taken;
  }

 private:
  std::deque<TargetId> waiting_;
  std::deque<TargetId> postponed_;
  std::unordered_set<TargetId> listed_;
  Instant retry_at_;
};

}  // namespace depesche::dispatcher
