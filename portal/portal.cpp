#include "portal/portal.h"

#include "http/routing.h"
#include "portal/frame.h"
#include "portal/rendering.h"
#include "portal/routes.h"
#include "portal/sessions.h"

namespace depesche::portal {
namespace {

constexpr std::size_t max_form_bytes = std::size_t{128} * 1024;

/// How an error page looks. It gains the operator's and the tenant's parts as they become known.
struct Appearance {
  const Texts* texts;
  Json frame;
};

http::Fields submitted_fields(const http::Request& request) {
  if (request.body.size() > max_form_bytes) {
    throw api::Refusal(413, "the form is too large");
  }
  return http::parse_form(request.body + "&" + request.query);
}

http::Response visit_page(api::Backend& backend, const http::Request& request, Appearance& appearance) {
  const auto admin = backend.borrow_admin();
  const std::vector<Setting> settings = admin->list_settings();
  appearance.frame = branding(settings);
  if (const auto link = http::match_path("/portal/{tenant}/enter", request.path)) {
    return enter(*admin, request, link->front().second);
  }
  const auto below_home = http::match_path("/portal/{tenant}/*", request.path);
  if (!below_home) {
    throw api::Refusal(401, "no tenant");
  }
  const std::string& tenant_id = below_home->front().second;
  const service::PortalSession session = require_session(*admin, request, tenant_id);
  const Tenant tenant = admin->show_tenant(tenant_id);
  appearance.texts = &Texts::in(tenant.language);
  admin->restrict_to_tenant(tenant.id);
  admin->set_actor(service::actor_name("portal", session.user));

  const auto match = http::find_route(routes(), request);
  Visit visit{.admin = *admin,
              .texts = *appearance.texts,
              .session = session,
              .tenant = tenant.id,
              .owner = session.role == PortalRole::owner,
              .home = home_of(tenant.id),
              .path = request.path,
              .placeholders = match.placeholders,
              .fields = submitted_fields(request),
              .environments = environments_in(settings),
              .frame = {}};
  appearance.frame.update(signed_in_frame(visit, tenant));
  visit.frame = appearance.frame;

  if (match.route == nullptr) {
    // An action's address is opened when a tab is restored.
    if (!match.allowed_methods.empty() && request.method == "GET") {
      return see_other(start_page(visit.home, visit.owner));
    }
    throw api::Refusal(404, "no such page");
  }
  if (match.route->needs == PortalRole::owner && !visit.owner) {
    throw api::Refusal(403, "for owners only");
  }
  if (match.route->method == "POST") {
    require_own_form(session, request, visit.fields);
  }
  const auto slot = match.route->slow ? backend.borrow_slow_slot(tenant.id) : nullptr;
  return match.route->run(visit);
}

http::Response respond(api::Backend& backend, const http::Request& request) {
  Appearance appearance{.texts = &Texts::in(request.header("accept-language").value_or("").substr(0, 2)),
                        .frame = branding({})};
  try {
    if (request.path == "/portal/style.css") {
      return render_style(request);
    }
    if (request.path == "/portal/icon.svg") {
      return render_icon(request);
    }
    return visit_page(backend, request, appearance);
  } catch (const std::exception& failure) {
    const int status = backend.explain(failure).status();
    const std::string text = "error_" + std::to_string(status);
    const char* fallback = status < 500 ? "error_400" : "error_500";
    appearance.frame.erase("notice");
    return render_notice(*appearance.texts, appearance.texts->has(text) ? text : fallback, appearance.frame,
                         status);
  }
}

}  // namespace

http::Response handle(api::Backend& backend, const http::Request& request) {
  http::Response response = respond(backend, request);
  if (!http::find_field(response.headers, "cache-control")) {
    response.headers.emplace_back("cache-control", "no-store");
  }
  response.headers.emplace_back("content-security-policy",
                                "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
                                "base-uri 'none'; frame-ancestors 'none'");
  response.headers.emplace_back("referrer-policy", "no-referrer");
  response.headers.emplace_back("x-content-type-options", "nosniff");
  return response;
}

}  // namespace depesche::portal
