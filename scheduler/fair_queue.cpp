#include "scheduler/fair_queue.h"

#include <algorithm>

namespace depesche {

bool admits(Standing standing, double load) {
  constexpr std::array shares{1.0, 0.95, 0.9, 0.8};
  return load < shares.at(static_cast<std::size_t>(standing));
}

void FairQueue::push(Standing standing, TenantId tenant, TargetId target) {
  auto& level = levels_.at(static_cast<std::size_t>(standing));
  if (const auto place = places_.find(target); place != places_.end()) {
    if (place->second.level == &level) return;
    remove(target);
  }
  const auto [entry, is_new] = level.by_id.try_emplace(tenant);
  if (is_new) entry->second = level.turns.insert(level.turns.end(), Tenant{.id = tenant});
  auto& targets = entry->second->targets;
  places_.emplace(target, Place{&level, entry->second, targets.insert(targets.end(), target)});
}

void FairQueue::remove(TargetId target) {
  const auto place = places_.extract(target);
  if (place.empty()) return;
  const auto& [level, tenant, entry] = place.mapped();
  tenant->targets.erase(entry);
  if (!tenant->targets.empty()) return;
  level->by_id.erase(tenant->id);
  level->turns.erase(tenant);
}

std::optional<TargetId> FairQueue::pop(double load) {
  for (std::size_t tried = 0; tried < levels_.size(); ++tried) {
    auto& level = levels_.at(next_level_++ % levels_.size());
    if (!level.has_next(load)) continue;
    const auto target = level.turns.front().targets.front();
    level.turns.splice(level.turns.end(), level.turns, level.turns.begin());
    remove(target);
    return target;
  }
  return std::nullopt;
}

bool FairQueue::has_next(double load) const {
  return std::ranges::any_of(levels_, [&](const Level& level) { return level.has_next(load); });
}

}  // namespace depesche
