// The values of templates/layout.html.
#pragma once

#include <string>
#include <vector>

#include "portal/visit.h"

namespace depesche::portal {

/// The product's name, colour and support address. With no settings, Depesche's own.
Json branding(const std::vector<Setting>& settings);

std::vector<std::string> environments_in(const std::vector<Setting>& settings);

/// The navigation and what else surrounds a signed-in person's page.
Json signed_in_frame(const Visit& visit, const Tenant& tenant);

/// Where someone lands after signing in.
std::string start_page(const std::string& home, bool owner);

}  // namespace depesche::portal
