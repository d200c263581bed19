// States have the same names in the database, on the command line and in JSON.
#include <algorithm>
#include <array>

#include "core/fail.h"
#include "core/text.h"
#include "depesche/message.h"
#include "depesche/target.h"

namespace depesche {
namespace {

// In the order of their enums.
constexpr std::array target_state_names{"active", "paused", "disabled"};
constexpr std::array delivery_state_names{"pending", "delivered", "discarded", "missed", "cancelled"};

template <typename State>
State state_named(std::string_view name, const auto& names) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found != names.end()) return static_cast<State>(found - names.begin());
  fail(ErrorCode::invalid, "unknown state {}{}", quote(name), suggestion(name, {names.begin(), names.end()}));
}

}  // namespace

std::string_view to_string(TargetState state) {
  return target_state_names.at(static_cast<std::size_t>(state));
}
std::string_view to_string(DeliveryState state) {
  return delivery_state_names.at(static_cast<std::size_t>(state));
}

TargetState parse_target_state(std::string_view name) {
  return state_named<TargetState>(name, target_state_names);
}

std::vector<DeliveryState> parse_delivery_states(std::string_view names) {
  std::vector<DeliveryState> states;
  for (const auto& name : split(names)) {
    states.push_back(state_named<DeliveryState>(name, delivery_state_names));
  }
  return states;
}

}  // namespace depesche
