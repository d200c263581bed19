#pragma once

#include <map>
#include <queue>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "dispatcher/context.h"
#include "dispatcher/target.h"
#include "scheduler/share.h"

namespace depesche::dispatcher {

/// A request that takes this long marks its target as slow.
constexpr Duration slow_request = std::chrono::milliseconds(500);

/// The targets that a worker has claimed, each on the lists of what it needs next. The feeder, the
/// sender and the recorder each work off their own lists, and call `review` after any change.
class Roster {
 public:
  explicit Roster(Context& context) : context_(context) {}

  Target* find(TargetId id);
  [[nodiscard]] std::size_t size() const { return targets_.size(); }

  /// Adds a claimed target, or brings it up to date.
  Target& load(const storage::ClaimedTarget& row);
  void erase(Target& target);

  /// Puts the target on the lists that its state calls for.
  void review(Target& target, Instant now);
  [[nodiscard]] bool can_start(const Target& target, Instant now) const;
  /// How many deliveries of one lane to keep in memory.
  [[nodiscard]] int read_ahead(const Target& target) const;
  [[nodiscard]] bool needs_read(const Target& target, storage::Lane lane, Instant now) const;

  [[nodiscard]] Share share() const { return share_; }
  /// Lets the targets outside the share finish and leave.
  void set_share(Share share, Instant now);

  /// Reviews the targets whose wait is over.
  void wake_targets(Instant now);
  [[nodiscard]] Instant next_wake() const { return alarms_.empty() ? Instant::max() : alarms_.top().first; }
  /// Marks targets slow whose requests hang, and lets idle ones leave. With `crowded`, others too.
  void tidy(Instant now, bool crowded);

  FairQueue ready;                  ///< Can start a request.
  FairQueue hungry;                 ///< Need deliveries from the database.
  std::vector<TargetId> set_aside;  ///< Disabled or removed, and have deliveries.
  std::vector<TargetId> finished;   ///< Leaving, and have nothing left to record.
  std::vector<TargetId> unclaimed;  ///< Were released although they have work in this share.

  /// The deliveries that were started and that a read may still return.
  std::unordered_set<storage::DeliveryKey> started;
  /// Those of them that are recorded, so that no read that begins from now on returns them.
  std::vector<storage::DeliveryKey> recorded;
  /// Of the bodies that are buffered or in flight.
  std::int64_t body_bytes = 0;

 private:
  [[nodiscard]] Instant free_at(const Target& target) const;
  void set_busy(Target& target, bool busy);
  std::shared_ptr<const Policy> policy_of(const storage::ClaimedTarget& row);

  using Alarm = std::pair<Instant, TargetId>;

  Context& context_;
  Share share_;
  int busy_targets_ = 0;  ///< Those that have work and can do it quickly.
  std::unordered_map<TargetId, Target> targets_;
  std::unordered_map<TenantId, TenantLoad> tenants_;
  std::unordered_set<TargetId> working_;  ///< Those that `tidy` has to look at every time.
  Instant next_eviction_;
  std::priority_queue<Alarm, std::vector<Alarm>, std::greater<>> alarms_;
  std::map<std::pair<std::string, std::vector<std::string>>, std::shared_ptr<const Policy>> policies_;
};

}  // namespace depesche::dispatcher
