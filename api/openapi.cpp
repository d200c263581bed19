#include "api/openapi.h"

#include "core/embedded.h"
#include "core/text.h"

namespace depesche {
const EmbeddedFiles& api_files();
}

namespace depesche::api {
namespace {

const Json& document_without_paths() {
  static const Json document = Json::parse(api_files().at("openapi.json"));
  return document;
}

bool publishes(const Route& route) {
  return document_without_paths().at("components").at("requestBodies").contains(route.takes);
}

Json component(const std::string& kind, std::string_view name) {
  return {{"$ref", "#/components/" + kind + "/" + std::string(name)}};
}

Json json_content(const Json& schema) { return {{"application/json", {{"schema", schema}}}}; }

Json result_schema(std::string_view name) {
  if (!name.ends_with("[]")) return component("schemas", name);
  name.remove_suffix(2);
  Json page = component("schemas", "Page");
  page["properties"]["data"]["items"] = component("schemas", name);
  return page;
}

Json parameters_of(const Route& route) {
  Json parameters = Json::array();
  for (const std::string& segment : split(route.path, "/")) {
    if (!segment.starts_with('{')) continue;
    parameters.push_back({{"name", segment.substr(1, segment.size() - 2)},
                          {"in", "path"},
                          {"required", true},
                          {"schema", {{"type", "string"}}}});
  }
  for (const std::string& name : route.query) {
    parameters.push_back(
        component("parameters", publishes(route) && name == "type" ? "published_type" : name));
  }
  parameters.push_back(component("parameters", publishes(route) ? "Idempotency-Key" : "Depesche-Actor"));
  return parameters;
}

Json operation_of(const Route& route) {
  Json operation{
      {"operationId", route.name}, {"summary", route.summary}, {"parameters", parameters_of(route)}};
  operation["security"].push_back({{"operatorKey", Json::array()}});
  if (route.audience == Audience::tenant_too) operation["security"].push_back({{"tenantKey", Json::array()}});
  if (publishes(route)) {
    operation["requestBody"] = component("requestBodies", route.takes);
  } else if (!route.takes.empty()) {
    operation["requestBody"] = {{"required", request_schema(route)->contains("required")},
                                {"content", json_content(component("schemas", route.takes))}};
  }
  Json success{{"description", http::reason_phrase(route.status)}};
  if (!route.returns.empty()) success["content"] = json_content(result_schema(route.returns));
  operation["responses"] = {{std::to_string(route.status), success},
                            {"default", component("responses", "Problem")}};
  return operation;
}

}  // namespace

const Json& openapi_document() {
  static const Json document = [] {
    Json whole = document_without_paths();
    for (const Route& route : routes()) {
      whole["paths"][std::string(route.path)][lowercase(route.method)] = operation_of(route);
    }
    return whole;
  }();
  return document;
}

const Json* request_schema(const Route& route) {
  static const Json no_fields{{"properties", Json::object()}};
  if (route.takes.empty()) return &no_fields;
  return publishes(route) ? nullptr
                          : &document_without_paths().at("components").at("schemas").at(route.takes);
}

}  // namespace depesche::api
