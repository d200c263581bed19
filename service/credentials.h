// How the API and the portal recognise who is asking. Only hashes of keys and tokens are stored.
#pragma once

#include <optional>
#include <string>

#include "depesche/access.h"

namespace depesche::service {

/// An unguessable key or token.
std::string new_credential(std::string_view prefix);

std::optional<ApiKey> find_api_key(Admin& admin, const std::string& key);

struct PortalSession {
  /// The cookie's value.
  std::string token{};
  /// Proves that a form came from one of this session's pages.
  std::string form_token{};
  PortalRole role = PortalRole::viewer;
  std::string user{};
  /// Whether the link was an https URL.
  bool https = false;
};

/// Uses the link up. Absent if it is unknown, expired, used or another tenant's.
std::optional<PortalSession> open_portal_link(Admin& admin, const std::string& tenant,
                                              const std::string& link_token);
std::optional<PortalSession> find_portal_session(Admin& admin, const std::string& tenant,
                                                 const std::string& token);
void close_portal_session(Admin& admin, const PortalSession& session);
bool is_form_token_of(const PortalSession& session, const std::string& presented);

/// Of the person whom a backend acts for.
std::string checked_user_name(const std::string& user);
/// For the audit log: "jo (api-key:backend)", or without a user just the credential.
std::string actor_name(const std::string& credential, const std::string& user);

}  // namespace depesche::service
