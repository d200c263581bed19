#pragma once

#include <array>
#include <cstddef>
#include <list>
#include <optional>
#include <unordered_map>

#include "core/ids.h"

namespace depesche {

/// How much of a worker's capacity a target's next request may draw on. What lies above one standing's
/// share is kept for those before it, so that slow targets can never crowd out healthy ones.
enum class Standing { quick, first_of_tenant, untried, slow };

/// Whether a target of this standing may use more capacity when `load` (0 to 1) of it is in use.
bool admits(Standing standing, double load);

/// Targets that wait their turn. The standings take turns, within each the tenants, and within each
/// tenant its targets.
class FairQueue {
 public:
  /// A target that already waits keeps its place, unless its standing has changed.
  void push(Standing standing, TenantId tenant, TargetId target);
  void remove(TargetId target);

  /// The next target whose standing is admitted at this load.
  std::optional<TargetId> pop(double load);
  [[nodiscard]] bool has_next(double load) const;

 private:
  struct Tenant {
    TenantId id;
    std::list<TargetId> targets;
  };
  struct Level {
    Standing standing;
    std::list<Tenant> turns;
    std::unordered_map<TenantId, std::list<Tenant>::iterator> by_id;

    [[nodiscard]] bool has_next(double load) const { return !turns.empty() && admits(standing, load); }
  };
  struct Place {
    Level* level;
    std::list<Tenant>::iterator tenant;
    std::list<TargetId>::iterator target;
  };

  std::array<Level, 4> levels_{
      {{Standing::quick}, {Standing::first_of_tenant}, {Standing::untried}, {Standing::slow}}};
  std::size_t next_level_ = 0;
  std::unordered_map<TargetId, Place> places_;
};

}  // namespace depesche
