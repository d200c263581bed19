#pragma once

#include <optional>
#include <string>
#include <vector>

#include "depesche/admin.h"
#include "depesche/error.h"
#include "http/message.h"
#include "portal/texts.h"
#include "service/credentials.h"

namespace depesche::portal {

/// One request of a signed-in person, as a page sees it.
struct Visit {
  /// Restricted to the tenant.
  Admin& admin;
  const Texts& texts;
  const service::PortalSession& session;
  std::string tenant;
  bool owner;
  /// The path that all of this tenant's pages begin with.
  std::string home;
  /// This page's path.
  std::string path;
  http::Fields placeholders;
  /// A form's fields, then the query's.
  http::Fields fields;
  std::vector<std::string> environments;
  /// The layout's values.
  Json frame;

  [[nodiscard]] std::optional<std::string> placeholder(const char* name) const;
  /// Without the spaces around it. Absent if that leaves nothing.
  [[nodiscard]] std::optional<std::string> field(const char* name) const;
  /// The fields, for filling a form in again.
  [[nodiscard]] Json entered() const;

  /// The target that the path names.
  [[nodiscard]] Target target() const;
  [[nodiscard]] std::string target_path(const std::string& id) const { return home + "/targets/" + id; }
  /// Absent while there is only one environment.
  [[nodiscard]] Json environment_choice() const;

  [[nodiscard]] http::Response page(const std::string& name, const Json& view, int status = 200) const;
  /// The page with a form again, saying why the library refused what was entered. Rethrows `error`
  /// if it is not about that.
  [[nodiscard]] http::Response refused(const std::string& name, Json view, const Error& error) const;
};

/// Sends the browser on, where the text done_`done` is shown if one is named.
http::Response see_other(const std::string& path, const std::string& done = "");

/// The values for templates/option_list.html, from pairs of value and label.
Json choice(const http::Fields& options, const std::optional<std::string>& selected);

}  // namespace depesche::portal
