#include "api/routes.h"
#include "service/json.h"

namespace depesche::api {
namespace {

using Strings = std::vector<std::string>;

Json add_target(const Call& call) {
  return call.admin.add_target({.tenant = call.tenant(),
                                .url = call.body.at("url"),
                                .events = call.body.value("events", Strings()),
                                .environment = call.field("environment"),
                                .policy = call.field("policy"),
                                .headers = call.body.value("headers", Strings()),
                                .secret = call.field("secret"),
                                .rate_limit = call.field<int>("rate_limit"),
                                .ordered = call.body.value("ordered", false),
                                .description = call.body.value("description", "")});
}

Json update_target(const Call& call) {
  return call.admin.update_target(call.target().id, {.url = call.field("url"),
                                                     .events = call.field<Strings>("events"),
                                                     .policy = call.field("policy"),
                                                     .headers = call.field<Strings>("headers"),
                                                     .rate_limit = call.field<int>("rate_limit"),
                                                     .ordered = call.field<bool>("ordered"),
                                                     .description = call.field("description")});
}

Json list_targets(const Call& call) {
  const auto state = call.parameters.find("state");
  return call.admin.list_targets({.tenant = call.parameters.find("tenant"),
                                  .state = state ? std::optional(parse_target_state(*state)) : std::nullopt},
                                 call.parameters.page());
}

}  // namespace

std::vector<Route> target_routes() {
  constexpr Audience tenant_too = Audience::tenant_too;
  return {
      {.method = "GET",
       .path = "/v1/targets",
       .name = "listAllTargets",
       .summary = "List all tenants' targets",
       .query = {"state", "limit", "cursor"},
       .returns = "Target[]",
       .run = list_targets},
      {.method = "GET",
       .path = "/v1/tenants/{tenant}/targets",
       .name = "listTargets",
       .summary = "List a tenant's targets",
       .audience = tenant_too,
       .query = {"state", "limit", "cursor"},
       .returns = "Target[]",
       .run = list_targets},
      {.method = "POST",
       .path = "/v1/tenants/{tenant}/targets",
       .name = "addTarget",
       .summary = "Add a target",
       .audience = tenant_too,
       .takes = "NewTarget",
       .status = 201,
       .returns = "AddedTarget",
       .run = add_target},
      {.method = "GET",
       .path = "/v1/tenants/{tenant}/targets/{target}",
       .name = "showTarget",
       .summary = "Show a target",
       .audience = tenant_too,
       .returns = "Target",
       .run = [](const Call& call) -> Json { return call.target(); }},
      {.method = "PATCH",
       .path = "/v1/tenants/{tenant}/targets/{target}",
       .name = "updateTarget",
       .summary = "Change a target",
       .audience = tenant_too,
       .takes = "TargetUpdate",
       .returns = "Target",
       .run = update_target},
      {.method = "DELETE",
       .path = "/v1/tenants/{tenant}/targets/{target}",
       .name = "removeTarget",
       .summary = "Remove a target and cancel its deliveries",
       .audience = tenant_too,
       .status = 204,
       .run =
           [](const Call& call) {
             call.admin.remove_target(call.target().id);
             return Json();
           }},
      {.method = "POST",
       .path = "/v1/tenants/{tenant}/targets/{target}/pause",
       .name = "pauseTarget",
       .summary = "Pause a target; its deliveries wait",
       .audience = tenant_too,
       .returns = "Target",
       .run = [](const Call& call) -> Json { return call.admin.pause_target(call.target().id); }},
      {.method = "POST",
       .path = "/v1/tenants/{tenant}/targets/{target}/resume",
       .name = "resumeTarget",
       .summary = "Make a paused or disabled target active",
       .audience = tenant_too,
       .slow = true,
       .takes = "Resume",
       .returns = "ResumedTarget",
       .run = [](const Call& call) -> Json {
         return call.admin.resume_target(call.target().id, call.body.value("replay", false));
       }},
      {.method = "POST",
       .path = "/v1/tenants/{tenant}/targets/{target}/test",
       .name = "testTarget",
       .summary = "Send a test message and report the answer",
       .audience = tenant_too,
       .slow = true,
       .returns = "TestResult",
       .run = [](const Call& call) -> Json { return call.admin.test_target(call.target().id); }},
      {.method = "GET",
       .path = "/v1/tenants/{tenant}/targets/{target}/days",
       .name = "listTargetDays",
       .summary = "Count a target's attempts on each of the last seven days",
       .audience = tenant_too,
       .returns = "TargetDay[]",
       .run = [](const Call& call) -> Json {
         return Page<TargetDay>{call.admin.target_days(call.target().id)};
       }},
      {.method = "GET",
       .path = "/v1/tenants/{tenant}/targets/{target}/secret",
       .name = "showSecret",
       .summary = "Show a target's secret, if its policy allows that",
       .audience = tenant_too,
       .returns = "Secret",
       .run = [](const Call& call) -> Json { return call.admin.show_secret(call.target().id); }},
      {.method = "POST",
       .path = "/v1/tenants/{tenant}/targets/{target}/secret/renew",
       .name = "renewSecret",
       .summary = "Add a secret; older ones keep signing for the policy's overlap",
       .audience = tenant_too,
       .takes = "NewSecret",
       .returns = "Secret",
       .run = [](const Call& call) -> Json {
         return call.admin.renew_secret(call.target().id, call.field("secret"));
       }},
      {.method = "POST",
       .path = "/v1/tenants/{tenant}/targets/{target}/secret/replace",
       .name = "replaceSecret",
       .summary = "Replace all of a target's secrets at once",
       .audience = tenant_too,
       .takes = "NewSecret",
       .returns = "Secret",
       .run = [](const Call& call) -> Json {
         return call.admin.replace_secret(call.target().id, call.field("secret"));
       }},
  };
}

}  // namespace depesche::api
