#pragma once

#include <array>
#include <cstddef>
#include <list>
#include <optional>
#include <unordered_map>

#include "core/ids.h"

namespace depesche {

/// How much of a worker's capacity a target may draw on. What lies above one level's share is kept
/// for the levels before it, so that slow targets can never crowd out healthy ones.
enum class Standing { quick, untried, slow };

/// Targets that wait their turn. The standings take turns, within each the tenants, and within each
/// tenant its targets.
class FairQueue {
 public:
  void push(Standing standing, TenantId tenant, TargetId target);

  /// The next target whose standing may use more capacity when `load` (0 to 1) of it is in use.
  std::optional<TargetId> pop(double load);
  [[nodiscard]] bool has_next(double load) const;

 private:
  struct Tenant {
    TenantId id;
    std::list<TargetId> targets;
  };
  struct Level {
    double share;
    std::list<Tenant> turns;
    std::unordered_map<TenantId, Tenant*> by_id;

    [[nodiscard]] bool has_next(double load) const { return !turns.empty() && load < share; }
  };

  std::array<Level, 3> levels_{{{.share = 1.0}, {.share = 0.9}, {.share = 0.8}}};
  std::size_t next_level_ = 0;
};

}  // namespace depesche
