#include "depesche/access.h"

#include "cli/catalogue.h"
#include "cli/invocation.h"

namespace depesche::cli {
namespace {

void create_key(Invocation& call) {
  call.report(create_api_key(call.admin(), call.text("NAME"), call.optional("--tenant")),
              [](const CreatedApiKey& created) {
                print_line(created.key);
                note("Save the key now: it cannot be shown again.");
              });
}

void list_keys(Invocation& call) {
  call.report_table(call.fetch<ApiKey>([&](const auto& page) { return list_api_keys(call.admin(), page); }),
                    "API keys", {"NAME", "FOR", "CREATED"}, [](const ApiKey& key) {
                      return Row{key.name, key.tenant ? "tenant " + *key.tenant : "the operator",
                                 time_text(key.created_at)};
                    });
}

void revoke_key(Invocation& call) {
  const auto name = call.text("NAME");
  call.confirm(fmt::format("Revoke the API key {}?", name));
  revoke_api_key(call.admin(), name);
  call.report_done({{"name", name}, {"revoked", true}}, fmt::format("Revoked the API key {}.", name));
}

void make_portal_link(Invocation& call) {
  NewPortalLink request{.tenant = call.text("--tenant"),
                        .role = parse_portal_role(call.text("--role")),
                        .base_url = call.text("--base-url"),
                        .user = call.text("--user")};
  request.valid_for = call.duration("--valid-for").value_or(request.valid_for);
  call.report(create_portal_link(call.admin(), request),
              [](const PortalLink& link) { print_line(link.url); });
}

void sign_out(Invocation& call) {
  const auto ended = end_portal_sessions(call.admin(), call.text("ID"), call.optional("--user"));
  call.report_done({{"ended", ended}},
                   fmt::format("Ended {}.", count_text(ended, "session or link", "sessions and links")));
}

}  // namespace

Commands access_commands() {
  const auto name = argument("NAME", "The key's name, as the audit log shows it");
  return {
      {"api-key create",
       "Make a key for the HTTP API",
       "Only its hash is stored.",
       {name, option("--tenant", "ID", "Limit it to what this tenant's owner can do in the portal")},
       "depesche api-key create backend",
       create_key},
      {"api-key list", "List API keys", "", with_paging({}), "depesche api-key list", list_keys},
      {"api-key revoke",
       "Revoke an API key",
       "",
       {name, yes_flag()},
       "depesche api-key revoke backend",
       revoke_key},
      {"portal-link",
       "Make a link into a tenant's portal",
       "The link signs one browser in, once.",
       {option("--tenant", "ID", "Whose portal", Occurs::required),
        option("--role", "owner|viewer", "An owner manages targets and secrets; a viewer reads deliveries",
               Occurs::required),
        option("--base-url", "URL", "Where browsers reach `depesche serve`", Occurs::required),
        option("--user", "NAME", "The person, for the audit log"),
        option("--valid-for", "DURATION", "How long the link waits to be opened (default 15m)")},
       "depesche portal-link --tenant acme --role owner --base-url https://webhooks.example.org",
       make_portal_link},
      {"tenant sign-out",
       "End a tenant's portal sessions and unused links",
       "",
       {argument("ID", "The tenant"), option("--user", "NAME", "Only this person's")},
       "depesche tenant sign-out acme",
       sign_out},
  };
}

}  // namespace depesche::cli
