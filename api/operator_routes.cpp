#include "api/routes.h"
#include "core/duration.h"
#include "service/json.h"

namespace depesche::api {
namespace {

Json create_policy(const Call& call) {
  const auto changes = call.body.value("set", std::map<std::string, std::string>());
  return call.admin.create_policy(call.body.at("name"), call.body.at("from"),
                                  {changes.begin(), changes.end()});
}

Json show_schedule(const Call& call) {
  const auto outage = call.parameters.find("outage");
  return call.admin.schedule(call.parameters.require("policy"),
                             outage ? std::optional(parse_duration(*outage)) : std::nullopt);
}

Json list_audit(const Call& call) {
  const Parameters& given = call.parameters;
  return call.admin.list_audit(
      {.tenant = given.find("tenant"), .subject = given.find("subject"), .since = given.time("since")},
      given.page());
}

}  // namespace

std::vector<Route> operator_routes() {
  return {
      {.method = "GET",
       .path = "/v1/policies",
       .name = "listPolicies",
       .summary = "List policies",
       .query = {"limit", "cursor"},
       .returns = "Policy[]",
       .run = [](const Call& call) -> Json { return call.admin.list_policies(call.parameters.page()); }},
      {.method = "POST",
       .path = "/v1/policies",
       .name = "createPolicy",
       .summary = "Derive a policy from another",
       .takes = "NewPolicy",
       .status = 201,
       .returns = "Policy",
       .run = create_policy},
      {.method = "GET",
       .path = "/v1/policies/{policy}",
       .name = "showPolicy",
       .summary = "Show a policy",
       .returns = "Policy",
       .run = [](const Call& call) -> Json {
         return call.admin.show_policy(call.parameters.require("policy"));
       }},
      {.method = "GET",
       .path = "/v1/policies/{policy}/schedule",
       .name = "showSchedule",
       .summary = "Show when each attempt comes",
       .query = {"outage"},
       .returns = "Schedule",
       .run = show_schedule},
      {.method = "GET",
       .path = "/v1/api-keys",
       .name = "listApiKeys",
       .summary = "List API keys",
       .query = {"limit", "cursor"},
       .returns = "ApiKey[]",
       .run = [](const Call& call) -> Json { return list_api_keys(call.admin, call.parameters.page()); }},
      {.method = "POST",
       .path = "/v1/api-keys",
       .name = "createApiKey",
       .summary = "Create an API key for the operator or for one tenant",
       .takes = "NewApiKey",
       .status = 201,
       .returns = "CreatedApiKey",
       .run = [](const Call& call) -> Json {
         return create_api_key(call.admin, call.body.at("name"), call.field("tenant"));
       }},
      {.method = "DELETE",
       .path = "/v1/api-keys/{name}",
       .name = "revokeApiKey",
       .summary = "Revoke an API key",
       .status = 204,
       .run =
           [](const Call& call) {
             revoke_api_key(call.admin, call.parameters.require("name"));
             return Json();
           }},
      {.method = "GET",
       .path = "/v1/settings",
       .name = "listSettings",
       .summary = "List settings",
       .returns = "Setting[]",
       .run = [](const Call& call) -> Json { return Page<Setting>{call.admin.list_settings()}; }},
      {.method = "PUT",
       .path = "/v1/settings/{key}",
       .name = "setSetting",
       .summary = "Change a setting",
       .takes = "SettingValue",
       .returns = "Setting",
       .run = [](const Call& call) -> Json {
         return call.admin.set_setting(call.parameters.require("key"), call.body.at("value"));
       }},
      {.method = "GET",
       .path = "/v1/audit",
       .name = "listAudit",
       .summary = "List the audit log, newest first",
       .query = {"tenant", "subject", "since", "limit", "cursor"},
       .returns = "AuditEntry[]",
       .run = list_audit},
      {.method = "GET",
       .path = "/v1/status",
       .name = "showStatus",
       .summary = "Show the workers, the backlog and mail",
       .returns = "Status",
       .run = [](const Call& call) -> Json { return call.admin.status(); }},
      {.method = "GET",
       .path = "/v1/doctor",
       .name = "runDoctor",
       .summary = "Check this installation",
       .returns = "Check[]",
       .run = [](const Call& call) -> Json { return Page<Check>{call.admin.doctor()}; }},
      {.method = "POST",
       .path = "/v1/secrets/reencrypt",
       .name = "reencryptSecrets",
       .summary = "Encrypt all secrets anew under this server's first secret key",
       .returns = "Reencrypted",
       .run = [](const Call& call) -> Json { return {{"reencrypted", call.admin.reencrypt_secrets()}}; }},
  };
}

}  // namespace depesche::api
