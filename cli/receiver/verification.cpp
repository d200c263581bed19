#include "cli/receiver/verification.h"

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <algorithm>

#include "core/bytes.h"
#include "core/handle.h"
#include "core/secret.h"
#include "core/signing.h"
#include "core/text.h"
#include "depesche/error.h"

namespace depesche::cli {
namespace {

constexpr std::chrono::minutes timestamp_tolerance{5};

bool holds_ed25519(std::string_view key_text, std::string_view content, std::string_view signature_text) {
  if (!signature_text.starts_with("v1a,")) return false;
  const auto signature = from_base64(signature_text.substr(4)).value_or("");
  const auto bytes = from_base64(key_text.substr(public_key_prefix.size())).value_or("");
  const Handle<EVP_PKEY, EVP_PKEY_free> key(
      EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, unsigned_data(bytes), bytes.size()));
  const Handle<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  return key && EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1 &&
         EVP_DigestVerify(context.get(), unsigned_data(signature), signature.size(), unsigned_data(content),
                          content.size()) == 1;
}

std::string expected_signature(SignatureScheme scheme, const std::string& secret,
                               const http::Request& request, Time signed_at) {
  const Signer signer(scheme, {{.bytes = signing_key(scheme, secret)}});
  return split(signer.headers(message_id_of(request), request.body, signed_at).back(), " ").back();
}

}  // namespace

std::string message_id_of(const http::Request& request) {
  return request.header("webhook-id").value_or(request.header("x-ryh-event-id").value_or(""));
}

std::optional<std::string> why_unverified(const http::Request& request, const std::string& secret, Time now) {
  const bool ryh = request.header("x-ryh-signature").has_value();
  const auto signatures =
      split(request.header(ryh ? "x-ryh-signature" : "webhook-signature").value_or(""), " ");
  const auto timestamp = request.header(ryh ? "x-ryh-timestamp" : "webhook-timestamp").value_or("");
  if (signatures.empty()) return "it has no signature";

  const Time signed_at{std::chrono::seconds(parse_number<std::uint32_t>(timestamp).value_or(0))};
  if (std::chrono::abs(now - signed_at) > timestamp_tolerance) {
    return "its timestamp is more than five minutes off";
  }

  const auto holds = [&](const std::string& signature) {
    if (secret.starts_with(public_key_prefix)) {
      return holds_ed25519(secret, fmt::format("{}.{}.{}", message_id_of(request), timestamp, request.body),
                           signature);
    }
    const auto expected = expected_signature(ryh ? SignatureScheme::ryh : SignatureScheme::standard, secret,
                                             request, signed_at);
    return expected.size() == signature.size() &&
           CRYPTO_memcmp(expected.data(), signature.data(), expected.size()) == 0;
  };
  try {
    if (std::ranges::any_of(signatures, holds)) return std::nullopt;
  } catch (const Error& malformed_secret) {
    return malformed_secret.what();
  }
  return "its signature does not match the secret";
}

}  // namespace depesche::cli
