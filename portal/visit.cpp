#include "portal/visit.h"

#include "core/text.h"
#include "portal/refusals.h"
#include "portal/rendering.h"

namespace depesche::portal {

std::optional<std::string> Visit::placeholder(const char* name) const {
  return http::find_field(placeholders, name);
}

std::optional<std::string> Visit::field(const char* name) const {
  const std::string value(trim(http::find_field(fields, name).value_or("")));
  return value.empty() ? std::nullopt : std::optional(value);
}

Json Visit::entered() const { return std::map<std::string, std::string>(fields.begin(), fields.end()); }

Target Visit::target() const { return admin.show_target(placeholder("target").value()); }

Json Visit::environment_choice() const {
  http::Fields options;
  for (const std::string& name : environments) {
    options.emplace_back(name, name);
  }
  return options.size() > 1 ? choice(options, field("environment")) : Json();
}

http::Response Visit::page(const std::string& name, const Json& view, int status) const {
  Json values = frame;
  values.update(view);
  return render_page(texts, name, std::move(values), status);
}

http::Response Visit::refused(const std::string& name, Json view, const Error& error) const {
  if (error.code() != ErrorCode::invalid && error.code() != ErrorCode::too_large &&
      error.code() != ErrorCode::conflict) {
    throw Error(error);
  }
  view["form"] = entered();
  view["refusal"] = describe_refusal(texts, error);
  return page(name, view, error.code() == ErrorCode::conflict ? 409 : 400);
}

http::Response see_other(const std::string& path, const std::string& done) {
  return {.status = 303, .headers = {{"location", done.empty() ? path : path + "?done=" + done}}};
}

Json choice(const http::Fields& options, const std::optional<std::string>& selected) {
  Json list = Json::array();
  for (const auto& [value, label] : options) {
    list.push_back({{"value", value}, {"label", label}, {"selected", value == selected}});
  }
  return {{"options", list}};
}

}  // namespace depesche::portal
