#pragma once

#include <string>

#include "http/message.h"
#include "portal/texts.h"

namespace depesche::portal {

/// The template `name` inside the layout. `view` holds the template's values, which are escaped;
/// null and empty text count as false.
http::Response render_page(const Texts& texts, const std::string& name, Json view, int status = 200);

/// A page that only says something: the text `key`, and below it the text `key`_help.
http::Response render_notice(const Texts& texts, const std::string& key, Json view, int status);

/// The style sheet and the icon, in the accent colour that the query names.
http::Response render_style(const http::Request& request);
http::Response render_icon(const http::Request& request);

}  // namespace depesche::portal
