#include "portal/sessions.h"

#include <fmt/format.h>

#include "api/backend.h"
#include "http/encoding.h"
#include "portal/frame.h"
#include "portal/pages.h"
#include "portal/rendering.h"

namespace depesche::portal {
namespace {

constexpr std::string_view cookie_name = "depesche_session";

/// Lax, since the browser arrives from the backend's site. The path lets one browser hold sessions
/// of several tenants.
std::string session_cookie(const std::string& home, const std::string& value, bool https) {
  return fmt::format("{}={}; Path={}; HttpOnly; SameSite=Lax{}{}", cookie_name, value, home,
                     https ? "; Secure" : "", value.empty() ? "; Max-Age=0" : "");
}

}  // namespace

std::string home_of(const std::string& tenant) { return "/portal/" + tenant; }

http::Response enter(Admin& admin, const http::Request& request, const std::string& tenant) {
  if (request.method != "GET") {
    return {.status = 204};  // A link checker's HEAD must not use the link up.
  }
  const std::string home = home_of(tenant);
  const std::string token = http::find_field(http::parse_form(request.query), "token").value_or("");
  const auto opened = service::open_portal_link(admin, tenant, token);
  // Whoever clicks a link twice is still signed in from the first time.
  const service::PortalSession session = opened ? *opened : require_session(admin, request, tenant);
  http::Response response = see_other(start_page(home, session.role == PortalRole::owner));
  response.headers.emplace_back("set-cookie", session_cookie(home, session.token, session.https));
  return response;
}

http::Response sign_out(const Visit& visit) {
  service::close_portal_session(visit.admin, visit.session);
  Json view = visit.frame;
  view.erase("home");
  http::Response response = render_notice(visit.texts, "signed_out", view, 200);
  response.headers.emplace_back("set-cookie", session_cookie(visit.home, "", visit.session.https));
  return response;
}

service::PortalSession require_session(Admin& admin, const http::Request& request,
                                       const std::string& tenant) {
  if (auto session =
          service::find_portal_session(admin, tenant, http::find_cookie(request, cookie_name).value_or(""))) {
    return *session;
  }
  throw api::Refusal(401, "no session");
}

void require_own_form(const service::PortalSession& session, const http::Request& request,
                      const http::Fields& fields) {
  if (request.header("sec-fetch-site").value_or("same-origin") != "same-origin" ||
      !service::is_form_token_of(session, http::find_field(fields, "csrf").value_or(""))) {
    throw api::Refusal(403, "the form is not this session's");
  }
}

}  // namespace depesche::portal
