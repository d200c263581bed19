// The receiver's side of a signature.
#pragma once

#include <optional>
#include <string>

#include "depesche/options.h"
#include "http/message.h"

namespace depesche::cli {

/// The message's id, under either scheme's header; empty if there is none.
std::string message_id_of(const http::Request& request);

/// Why a receiver that holds `secret` (or an Ed25519 public key) must refuse the request, if it must.
std::optional<std::string> why_unverified(const http::Request& request, const std::string& secret, Time now);

}  // namespace depesche::cli
