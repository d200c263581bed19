// Who may use the HTTP API and the portal. All of this is the operator's alone.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "depesche/admin.h"

namespace depesche {

struct ApiKey {
  std::string name{};
  /// Absent for an operator's key. A tenant's key can do what its owner can in the portal.
  std::optional<std::string> tenant{};
  Time created_at{};
};

struct CreatedApiKey {
  ApiKey info{};
  /// Only its hash is stored, so it cannot be shown again.
  std::string key{};
};

CreatedApiKey create_api_key(Admin& admin, const std::string& name,
                             const std::optional<std::string>& tenant = {});
Page<ApiKey> list_api_keys(Admin& admin, const PageRequest& page = {});
/// No request that starts afterwards is accepted with this key. Its name becomes free.
void revoke_api_key(Admin& admin, const std::string& name);

/// An owner manages targets and secrets. A viewer reads deliveries, and sees only a URL's host.
enum class PortalRole : std::uint8_t { owner, viewer };

std::string_view to_string(PortalRole role);
/// Throws Error{invalid} for anything but a role's name.
PortalRole parse_portal_role(std::string_view name);

struct NewPortalLink {
  std::string tenant{};
  PortalRole role = PortalRole::viewer;
  /// Where browsers reach `depesche serve`, such as "https://webhooks.example.org".
  std::string base_url{};
  /// The backend's name for the person, for the audit log.
  std::string user{};
  /// How long the link waits to be opened; a day at most.
  Duration valid_for = std::chrono::minutes(15);
};

struct PortalLink {
  std::string url{};
  Time expires_at{};
};

/// Makes a link that signs one browser in, once.
PortalLink create_portal_link(Admin& admin, const NewPortalLink& link);
/// Ends a tenant's portal sessions and unused links, or only one user's. Returns how many.
std::int64_t end_portal_sessions(Admin& admin, const std::string& tenant,
                                 const std::optional<std::string>& user = {});

}  // namespace depesche
