#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "depesche/admin.h"
#include "http/message.h"

namespace depesche::api {

using Json = nlohmann::json;

/// The path's placeholders and the query of a request. Throws Error{invalid} for a bad value.
class Parameters {
 public:
  /// Refuses a query parameter that is not `known`, or is given twice.
  Parameters(const http::Request& request, http::Fields placeholders, const std::vector<std::string>& known);

  [[nodiscard]] std::optional<std::string> find(std::string_view name) const;
  [[nodiscard]] std::string require(std::string_view name) const;
  [[nodiscard]] bool flag(std::string_view name) const;
  [[nodiscard]] std::optional<Time> time(std::string_view name) const;
  [[nodiscard]] PageRequest page() const;

 private:
  http::Fields values_;
};

/// One authenticated request, as a route sees it.
struct Call {
  Admin& admin;
  const http::Request& request;
  const Parameters& parameters;
  /// Already checked against the route's schema.
  Json body;

  [[nodiscard]] std::string tenant() const { return parameters.require("tenant"); }
  /// The target or message that the path names; `not_found` if it is not the path's tenant's.
  [[nodiscard]] Target target() const;
  [[nodiscard]] Message message() const;

  template <class Value = std::string>
  [[nodiscard]] std::optional<Value> field(const char* name) const {
    return body.contains(name) ? std::optional(body.at(name).get<Value>()) : std::nullopt;
  }
  [[nodiscard]] std::optional<Time> time_field(const char* name) const;
};

}  // namespace depesche::api
