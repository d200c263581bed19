#include "api/request_body.h"

#include <limits>

#include "core/fail.h"
#include "core/text.h"

namespace depesche::api {
namespace {

constexpr std::size_t max_body_bytes = std::size_t{256} * 1024;
constexpr int max_body_depth = 8;

Json parse_shallow_json(const std::string& text) {
  if (text.size() > max_body_bytes) {
    fail(ErrorCode::too_large, "the request's body exceeds {} bytes", max_body_bytes);
  }
  try {
    return Json::parse(text, [](int depth, Json::parse_event_t, const Json& value) {
      if (depth > max_body_depth) {
        fail(ErrorCode::invalid, "the request's body is nested more than {} levels deep", max_body_depth);
      }
      if (value.is_string() && value.get_ref<const std::string&>().find('\0') != std::string::npos) {
        fail(ErrorCode::invalid, "text in the request's body must not hold NUL");
      }
      return true;
    });
  } catch (const Json::parse_error& error) {
    // The parser's own message quotes the input, which may be a secret.
    fail(ErrorCode::invalid, "the request's body is not valid JSON, from byte {} on", error.byte);
  } catch (const Json::out_of_range&) {
    fail(ErrorCode::invalid, "a number in the request's body is too large");
  }
}

bool has_type(const Json& value, const std::string& type) {
  if (type != "integer") return type == value.type_name();
  return value.is_number_integer() && std::abs(value.get<double>()) <= std::numeric_limits<int>::max();
}

void check_field(const std::string& name, const Json& value, const Json& schema) {
  const std::string type = schema.at("type");
  if (!has_type(value, type)) {
    fail(ErrorCode::invalid, "{} must be of type {}, got {}", quote(name), type,
         value.is_number() ? value.dump() : value.type_name());
  }
  if (!value.is_structured()) return;
  for (const auto& [key, item] : value.items()) {
    check_field(fmt::format("{}.{}", name, key), item,
                schema.at(value.is_array() ? "items" : "additionalProperties"));
  }
}

}  // namespace

Json parse_request_body(const std::string& text, const Json& schema) {
  Json body = text.empty() ? Json::object() : parse_shallow_json(text);
  if (!body.is_object()) {
    fail(ErrorCode::invalid, "the request's body must be a JSON object, got {}", body.type_name());
  }
  const Json& properties = schema.at("properties");
  for (const auto& [name, value] : body.items()) {
    if (!properties.contains(name)) {
      std::vector<std::string> known;
      for (const auto& property : properties.items()) known.push_back(property.key());
      fail(ErrorCode::invalid, "unknown field {}{}", quote(name),
           known.empty() ? "; this route takes none" : suggestion(name, known));
    }
    check_field(name, value, properties.at(name));
  }
  for (const std::string& name : schema.value("required", std::vector<std::string>())) {
    if (!body.contains(name)) {
      fail(ErrorCode::invalid, "the field {} is missing from the request's JSON body", quote(name));
    }
  }
  return body;
}

}  // namespace depesche::api
