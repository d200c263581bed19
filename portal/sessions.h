// From a link to a cookie, and from the cookie to a session.
#pragma once

#include <string>

#include "http/message.h"
#include "service/credentials.h"

namespace depesche::portal {

/// The path that all of a tenant's pages begin with. A tenant's id needs no escaping there.
std::string home_of(const std::string& tenant);

/// Opens a link, and sends the browser on to its first page.
http::Response enter(Admin& admin, const http::Request& request, const std::string& tenant);

/// Throws a Refusal if the request's cookie is not a live session of this tenant.
service::PortalSession require_session(Admin& admin, const http::Request& request, const std::string& tenant);

/// Throws a Refusal unless the form was sent from one of the session's own pages.
void require_own_form(const service::PortalSession& session, const http::Request& request,
                      const http::Fields& fields);

}  // namespace depesche::portal
