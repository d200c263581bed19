#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "transport/address_guard.h"

namespace depesche {

/// Checks a target's URL and returns the form to store: trimmed, with the host in lowercase ASCII.
std::string checked_target_url(std::string_view url, const AddressGuard& guard);

/// The host of a stored URL, with its port if it names one. This much may be logged.
std::string url_host(std::string_view url);

/// The same number for stored URLs that can share a connection.
std::size_t origin_of(std::string_view url);

/// Checks a target's own headers, each "Name: value", and returns them trimmed. No error repeats a value.
std::vector<std::string> checked_headers(const std::vector<std::string>& headers);

}  // namespace depesche
