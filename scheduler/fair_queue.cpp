#include "scheduler/fair_queue.h"

#include <algorithm>

namespace depesche {

void FairQueue::push(Standing standing, TenantId tenant, TargetId target) {
  auto& level = levels_.at(static_cast<std::size_t>(standing));
  auto& waiting = level.by_id[tenant];
  if (waiting == nullptr) waiting = &level.turns.emplace_back(Tenant{.id = tenant});
  waiting->targets.push_back(target);
}

std::optional<TargetId> FairQueue::pop(double load) {
  for (std::size_t tried = 0; tried < levels_.size(); ++tried) {
    auto& level = levels_.at(next_level_++ % levels_.size());
    if (!level.has_next(load)) continue;
    auto& tenant = level.turns.front();
    const auto target = tenant.targets.front();
    tenant.targets.pop_front();
    if (tenant.targets.empty()) {
      level.by_id.erase(tenant.id);
      level.turns.pop_front();
    } else {
      level.turns.splice(level.turns.end(), level.turns, level.turns.begin());
    }
    return target;
  }
  return std::nullopt;
}

bool FairQueue::has_next(double load) const {
  return std::ranges::any_of(levels_, [&](const Level& level) { return level.has_next(load); });
}

}  // namespace depesche
