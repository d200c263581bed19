#pragma once

#include <string>
#include <string_view>

#include "core/policy.h"

// A secret is stored, shown and imported as text. Its scheme decides what key that text stands for.
namespace depesche {

constexpr std::string_view public_key_prefix = "whpk_";

/// "whsec_…", or "whsk_…" for Ed25519.
std::string generate_secret(SignatureScheme scheme);

/// An existing secret in the form to store. The error for a malformed one does not repeat it.
std::string import_secret(SignatureScheme scheme, std::string_view text);

/// The bytes to sign with.
std::string signing_key(SignatureScheme scheme, std::string_view secret);

/// "whpk_…" for an Ed25519 secret.
std::string public_key(std::string_view secret);

}  // namespace depesche
