#pragma once

#include <string_view>
#include <vector>

#include "depesche/access.h"
#include "portal/visit.h"

namespace depesche::portal {

/// A page or action for someone who is signed in.
struct Route {
  std::string_view method;
  std::string_view path;
  http::Response (*run)(const Visit& visit);
  /// An owner may do all that a viewer may.
  PortalRole needs = PortalRole::owner;
  /// May take seconds; see Backend::borrow_slow_slot.
  bool slow = false;
};

const std::vector<Route>& routes();

}  // namespace depesche::portal
