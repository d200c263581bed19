#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "depesche/options.h"
#include "storage/connection.h"

namespace depesche::storage {

/// What a link, and the session that it becomes, allows.
struct PortalGrant {
  std::string role{};
  std::string user{};
  bool https = false;
};

/// Returns when it expires. It also clears away some expired links and sessions.
Time insert_portal_link(Connection& db, TenantId tenant, Bytes link_hash, const PortalGrant& grant,
                        Duration valid_for);
std::optional<PortalGrant> turn_link_into_session(Connection& db, const std::string& tenant, Bytes link_hash,
                                                  Bytes session_hash, Duration valid_for);
std::optional<PortalGrant> select_portal_session(Connection& db, const std::string& tenant,
                                                 Bytes session_hash);
void delete_portal_session(Connection& db, Bytes session_hash);
/// Unused links too. Returns how many.
std::int64_t delete_portal_sessions(Connection& db, TenantId tenant, const std::optional<std::string>& user);

}  // namespace depesche::storage
