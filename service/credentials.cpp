#include "service/credentials.h"

#include <fmt/format.h>
#include <openssl/crypto.h>

#include "core/bytes.h"
#include "core/ids.h"
#include "service/checks.h"
#include "service/session.h"
#include "storage/api_keys.h"
#include "storage/portal_sessions.h"

namespace depesche::service {
namespace {

constexpr std::size_t credential_bytes = 32;
constexpr std::size_t longest_user_name = 200;
constexpr std::chrono::hours portal_session_length{8};

std::optional<PortalSession> session_of(const std::optional<storage::PortalGrant>& grant,
                                        const std::string& token) {
  if (!grant) return std::nullopt;
  return PortalSession{.token = token,
                       .form_token = to_hex(sha256("form:" + token)),
                       .role = parse_portal_role(grant->role),
                       .user = grant->user,
                       .https = grant->https};
}

}  // namespace

std::string new_credential(std::string_view prefix) { return random_id(prefix, credential_bytes); }

std::optional<ApiKey> find_api_key(Admin& admin, const std::string& key) {
  return storage::select_api_key(admin.session().db(), {sha256(key)});
}

std::optional<PortalSession> open_portal_link(Admin& admin, const std::string& tenant,
                                              const std::string& link_token) {
  const std::string token = new_credential("session");
  return session_of(storage::turn_link_into_session(admin.session().db(), tenant, {sha256(link_token)},
                                                    {sha256(token)}, portal_session_length),
                    token);
}

std::optional<PortalSession> find_portal_session(Admin& admin, const std::string& tenant,
                                                 const std::string& token) {
  return session_of(storage::select_portal_session(admin.session().db(), tenant, {sha256(token)}), token);
}

void close_portal_session(Admin& admin, const PortalSession& session) {
  storage::delete_portal_session(admin.session().db(), {sha256(session.token)});
}

bool is_form_token_of(const PortalSession& session, const std::string& presented) {
  return presented.size() == session.form_token.size() &&
         CRYPTO_memcmp(presented.data(), session.form_token.data(), presented.size()) == 0;
}

std::string checked_user_name(const std::string& user) {
  return checked_line("a user's name", user, longest_user_name);
}

std::string actor_name(const std::string& credential, const std::string& user) {
  return user.empty() ? credential : fmt::format("{} ({})", checked_user_name(user), credential);
}

}  // namespace depesche::service
