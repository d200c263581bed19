#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "api/call.h"

namespace depesche::api {

/// The operator's key may call every route.
enum class Audience : std::uint8_t { operator_only, tenant_too };

/// One route. The OpenAPI document is made from these, so it cannot miss one.
struct Route {
  std::string_view method;
  std::string_view path;
  /// The operation's id, for generated clients.
  std::string_view name;
  std::string_view summary;
  Audience audience = Audience::operator_only;
  /// May take seconds; see Backend::borrow_slow_slot.
  bool slow = false;
  /// Names under components/parameters in openapi.json.
  std::vector<std::string> query{};
  /// A name under components/schemas; or under components/requestBodies, for messages to publish.
  std::string takes{};
  int status = 200;
  /// A name under components/schemas. With a trailing "[]", a page of them.
  std::string_view returns{};
  Json (*run)(const Call& call);
};

const std::vector<Route>& routes();

std::vector<Route> message_routes();
std::vector<Route> target_routes();
std::vector<Route> tenant_routes();
std::vector<Route> operator_routes();

/// The route that publishes one message, and the message that a request to it holds.
const Route& publish_route();
NewMessage requested_message(const http::Request& request, const Parameters& parameters);

}  // namespace depesche::api
