#include "api/routes.h"
#include "core/duration.h"
#include "service/json.h"

namespace depesche::api {
namespace {

Json create_tenant(const Call& call) {
  NewTenant tenant{.id = call.body.at("id"),
                   .owner_email = call.body.at("owner_email"),
                   .name = call.body.value("name", "")};
  tenant.language = call.body.value("language", tenant.language);
  return call.admin.create_tenant(tenant);
}

Json update_tenant(const Call& call) {
  return call.admin.update_tenant(call.tenant(), {.owner_email = call.field("owner_email"),
                                                  .language = call.field("language"),
                                                  .name = call.field("name")});
}

Json make_portal_link(const Call& call) {
  NewPortalLink link{.tenant = call.tenant(),
                     .role = parse_portal_role(call.body.value("role", "")),
                     .base_url = call.body.at("base_url"),
                     .user = call.body.value("user", "")};
  if (const auto valid_for = call.field("valid_for")) link.valid_for = parse_duration(*valid_for);
  return create_portal_link(call.admin, link);
}

}  // namespace

std::vector<Route> tenant_routes() {
  return {
      {.method = "GET",
       .path = "/v1/tenants",
       .name = "listTenants",
       .summary = "List tenants",
       .query = {"limit", "cursor"},
       .returns = "Tenant[]",
       .run = [](const Call& call) -> Json { return call.admin.list_tenants(call.parameters.page()); }},
      {.method = "POST",
       .path = "/v1/tenants",
       .name = "createTenant",
       .summary = "Create a tenant",
       .takes = "NewTenant",
       .status = 201,
       .returns = "Tenant",
       .run = create_tenant},
      {.method = "GET",
       .path = "/v1/tenants/{tenant}",
       .name = "showTenant",
       .summary = "Show a tenant",
       .returns = "Tenant",
       .run = [](const Call& call) -> Json { return call.admin.show_tenant(call.tenant()); }},
      {.method = "PATCH",
       .path = "/v1/tenants/{tenant}",
       .name = "updateTenant",
       .summary = "Change a tenant",
       .takes = "TenantUpdate",
       .returns = "Tenant",
       .run = update_tenant},
      {.method = "DELETE",
       .path = "/v1/tenants/{tenant}",
       .name = "removeTenant",
       .summary = "Erase a tenant with its targets, messages and keys",
       .status = 204,
       .run =
           [](const Call& call) {
             call.admin.remove_tenant(call.tenant());
             return Json();
           }},
      {.method = "POST",
       .path = "/v1/tenants/{tenant}/portal-links",
       .name = "createPortalLink",
       .summary = "Make a link that signs one browser in to the portal, once",
       .takes = "NewPortalLink",
       .status = 201,
       .returns = "PortalLink",
       .run = make_portal_link},
      {.method = "DELETE",
       .path = "/v1/tenants/{tenant}/portal-sessions",
       .name = "endPortalSessions",
       .summary = "End a tenant's or one user's portal sessions and unused links",
       .query = {"user"},
       .returns = "EndedSessions",
       .run = [](const Call& call) -> Json {
         return {{"ended", end_portal_sessions(call.admin, call.tenant(), call.parameters.find("user"))}};
       }},
  };
}

}  // namespace depesche::api
