#include "cli/catalogue.h"
#include "cli/invocation.h"

namespace depesche::cli {
namespace {

void print_tenant(const Tenant& tenant) {
  print_fields({{"Tenant", tenant.id},
                {"Name", tenant.name},
                {"Owner", tenant.owner_email},
                {"Language", tenant.language},
                {"Created", time_text(tenant.created_at)}});
}

void create_tenant(Invocation& call) {
  NewTenant tenant{
      .id = call.text("ID"), .owner_email = call.text("--owner-email"), .name = call.text("--name")};
  tenant.language = call.optional("--language").value_or(tenant.language);
  call.report(call.admin().create_tenant(tenant), print_tenant);
}

void list_tenants(Invocation& call) {
  call.report_table(call.fetch<Tenant>([&](const auto& page) { return call.admin().list_tenants(page); }),
                    "tenants", {"ID", "OWNER", "LANGUAGE", "CREATED", "NAME"}, [](const Tenant& tenant) {
                      return Row{tenant.id, tenant.owner_email, tenant.language, time_text(tenant.created_at),
                                 tenant.name};
                    });
}

void show_tenant(Invocation& call) { call.report(call.admin().show_tenant(call.text("ID")), print_tenant); }

void update_tenant(Invocation& call) {
  const TenantUpdate update{call.optional("--owner-email"), call.optional("--language"),
                            call.optional("--name")};
  call.report(call.admin().update_tenant(call.text("ID"), update), print_tenant);
}

void remove_tenant(Invocation& call) {
  const auto id = call.text("ID");
  call.confirm(fmt::format("Erase the tenant {} with all its targets, messages and logs?", id));
  call.admin().remove_tenant(id);
  call.report_done({{"id", id}, {"removed", true}}, fmt::format("Erased the tenant {}.", id));
}

Parameters tenant_parameters(Occurs owner) {
  return {
      argument("ID", "Your own id for the customer"),
      option("--owner-email", "ADDRESS", "Who is told about discarded messages and disabled targets", owner),
      option("--language", "de|en", "The language of mail and portal (at first en)"),
      option("--name", "NAME", "How mail and portal name the customer")};
}

}  // namespace

Commands tenant_commands() {
  const auto id = argument("ID", "The tenant");
  return {
      {"tenant create", "Create a tenant", "A tenant is one customer organisation.",
       tenant_parameters(Occurs::required),
       "depesche tenant create acme --owner-email owner@acme.example --language de", create_tenant},
      {"tenant list", "List tenants", "", with_paging({}), "depesche tenant list", list_tenants},
      {"tenant show", "Show a tenant", "", {id}, "depesche tenant show acme", show_tenant},
      {"tenant update", "Change a tenant", "", tenant_parameters(Occurs::optional),
       "depesche tenant update acme --name 'Acme GmbH'", update_tenant},
      {"tenant remove",
       "Erase a tenant",
       "Its targets, messages and logs go with it. This cannot be undone.",
       {id, yes_flag()},
       "depesche tenant remove acme",
       remove_tenant},
  };
}

}  // namespace depesche::cli
