#include <algorithm>

#include "core/bytes.h"
#include "core/duration.h"
#include "core/fail.h"
#include "core/text.h"
#include "service/credentials.h"
#include "service/session.h"
#include "storage/portal_sessions.h"
#include "transport/web_origin.h"

namespace depesche {
namespace {

constexpr std::chrono::hours longest_link_life{24};

/// The scheme, host and port, in lower case and without a slash at the end.
std::string checked_origin(const std::string& base_url) {
  std::string origin = lowercase(trim(base_url));
  if (origin.ends_with('/')) origin.pop_back();
  const bool ascii = std::ranges::all_of(origin, [](unsigned char byte) { return byte < 0x80; });
  if (ascii && web_origin(origin) == origin) return origin;
  fail(ErrorCode::invalid,
       "the base URL must look like https://webhooks.example.org, in ASCII and with no path; got {}",
       quote(base_url));
}

}  // namespace

std::string_view to_string(PortalRole role) { return role == PortalRole::owner ? "owner" : "viewer"; }

PortalRole parse_portal_role(std::string_view name) {
  for (const PortalRole role : {PortalRole::owner, PortalRole::viewer}) {
    if (name == to_string(role)) return role;
  }
  fail(ErrorCode::invalid, "role must be owner or viewer, got {}", quote(name));
}

PortalLink create_portal_link(Admin& admin, const NewPortalLink& link) {
  auto& session = admin.session();
  session.require_operator("make portal links");
  if (link.valid_for <= Duration::zero() || link.valid_for > longest_link_life) {
    fail(ErrorCode::invalid, "a link must be valid for more than 0s and at most {}, got {}",
         format_duration(longest_link_life), format_duration(link.valid_for));
  }
  const std::string origin = checked_origin(link.base_url);
  const storage::PortalGrant grant{.role = std::string(to_string(link.role)),
                                   .user = service::checked_user_name(link.user),
                                   .https = origin.starts_with("https")};
  const std::string token = service::new_credential("link");
  PortalLink made{.url = fmt::format("{}/portal/{}/enter?token={}", origin, link.tenant, token)};
  session.transact([&] {
    const TenantId tenant = session.tenant(link.tenant).id;
    made.expires_at =
        storage::insert_portal_link(session.db(), tenant, {sha256(token)}, grant, link.valid_for);
    session.audit("portal.link", tenant, link.tenant, trim(grant.role + " " + grant.user));
  });
  return made;
}

std::int64_t end_portal_sessions(Admin& admin, const std::string& tenant,
                                 const std::optional<std::string>& user) {
  auto& session = admin.session();
  session.require_operator("end portal sessions");
  const auto only_user = user ? std::optional(service::checked_user_name(*user)) : std::nullopt;
  std::int64_t ended = 0;
  session.transact([&] {
    const TenantId tenant_id = session.tenant(tenant).id;
    ended = storage::delete_portal_sessions(session.db(), tenant_id, only_user);
    session.audit("portal.sign_out", tenant_id, tenant, only_user.value_or("all users"));
  });
  return ended;
}

}  // namespace depesche
