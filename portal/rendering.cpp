#include "portal/rendering.h"

#include <fmt/format.h>

#include <cmath>
#include <kainjow/mustache.hpp>

#include "http/encoding.h"
#include "portal/files.h"

namespace depesche::portal {
namespace {

using kainjow::mustache::data;

data template_data(const Json& value) {
  if (value.is_object()) {
    data object;
    for (const auto& [name, member] : value.items()) {
      object.set(name, template_data(member));
    }
    return object;
  }
  if (value.is_array()) {
    data list(data::type::list);
    for (const Json& item : value) {
      list.push_back(template_data(item));
    }
    return list;
  }
  if (value.is_number()) {
    return value.dump();
  }
  if (value.is_string() && !value.get_ref<const std::string&>().empty()) {
    return value.get<std::string>();
  }
  return value == true;
}

std::string fill(const std::string& file, const data& values) {
  kainjow::mustache::mustache compiled{std::string(portal_file(file))};
  std::string text = compiled.render(values);
  if (!compiled.is_valid()) {
    throw std::logic_error(fmt::format("the template {} is broken: {}", file, compiled.error_message()));
  }
  return text;
}

data partial(const std::string& name) {
  return kainjow::mustache::partial([name] { return std::string(portal_file(name + ".html")); });
}

/// Black or white, whichever has more contrast on `colour`, by WCAG's luminance.
std::string text_colour_on(const std::string& colour) {
  const auto channel = [&colour](std::size_t at) {
    return std::pow(std::stoi(colour.substr(at, 2), nullptr, 16) / 255.0, 2.2);
  };
  return (0.2126 * channel(0)) + (0.7152 * channel(2)) + (0.0722 * channel(4)) > 0.179 ? "000000" : "ffffff";
}

http::Response render_asset(const http::Request& request, const std::string& file, std::string content_type) {
  const std::string accent = http::find_field(http::parse_form(request.query), "accent").value_or("");
  if (accent.size() != 6 || accent.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) {
    return http::plain_text(400, "accent must be six hexadecimal digits\n");
  }
  return {.content_type = std::move(content_type),
          .body = fill(file, template_data({{"accent", accent}, {"on_accent", text_colour_on(accent)}})),
          .headers = {{"cache-control", "max-age=600"}}};
}

}  // namespace

http::Response render_page(const Texts& texts, const std::string& name, Json view, int status) {
  view["t"] = texts.all();
  view["language"] = texts.language();
  data values = template_data(view);
  values.set("content", partial(name));
  for (const char* shared : {"csrf_field", "option_list", "refusal_banner", "own_secret_field"}) {
    values.set(shared, partial(shared));
  }
  return {.status = status, .content_type = "text/html; charset=utf-8", .body = fill("layout.html", values)};
}

http::Response render_notice(const Texts& texts, const std::string& key, Json view, int status) {
  view["title"] = texts.say(key);
  view["explanation"] = texts.say(key + "_help");
  return render_page(texts, "notice", std::move(view), status);
}

http::Response render_style(const http::Request& request) {
  return render_asset(request, "style.css", "text/css; charset=utf-8");
}

http::Response render_icon(const http::Request& request) {
  return render_asset(request, "icon.svg", "image/svg+xml");
}

}  // namespace depesche::portal
