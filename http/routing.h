#pragma once

#include <string>
#include <utility>

#include "http/encoding.h"
#include "http/message.h"

namespace depesche::http {

template <class Route>
struct RouteMatch {
  /// Null if no route has both the path and the method.
  const Route* route = nullptr;
  Fields placeholders{};
  /// Without a route: the methods that the path does have, for an Allow header.
  std::string allowed_methods{};
};

/// Finds the first of `routes` whose `method` and `path` pattern fit. HEAD counts as GET.
template <class Routes>
RouteMatch<typename Routes::value_type> find_route(const Routes& routes, const Request& request) {
  const std::string method = request.method == "HEAD" ? "GET" : request.method;
  std::string allowed;
  for (const auto& route : routes) {
    if (auto placeholders = match_path(route.path, request.path)) {
      if (route.method == method) {
        return {.route = &route, .placeholders = std::move(*placeholders)};
      }
      allowed.append(allowed.empty() ? "" : ", ").append(route.method);
    }
  }
  return {.allowed_methods = allowed};
}

}  // namespace depesche::http
