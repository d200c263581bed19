#include "core/signing.h"

#include <fmt/compile.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "core/bytes.h"
#include "core/handle.h"

namespace depesche {
namespace {

Handle<EVP_MAC_CTX, EVP_MAC_CTX_free> make_hmac_context() {
  const Handle<EVP_MAC, EVP_MAC_free> hmac(EVP_MAC_fetch(nullptr, "HMAC", nullptr));
  Handle<EVP_MAC_CTX, EVP_MAC_CTX_free> context(EVP_MAC_CTX_new(hmac.get()));
  std::string digest = "SHA256";
  const std::array parameters{OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
                              OSSL_PARAM_construct_end()};
  check_openssl(EVP_MAC_CTX_set_params(context.get(), parameters.data()));
  return context;
}

std::string hmac_sha256(std::string_view key, std::string_view prefix, std::string_view body) {
  // Looking the algorithm up costs more than signing a kilobyte.
  thread_local const auto context = make_hmac_context();
  std::string mac(SHA256_DIGEST_LENGTH, '\0');
  check_openssl(EVP_MAC_init(context.get(), unsigned_data(key), key.size(), nullptr));
  for (const auto part : {prefix, body}) {
    check_openssl(EVP_MAC_update(context.get(), unsigned_data(part), part.size()));
  }
  std::size_t size = 0;
  check_openssl(EVP_MAC_final(context.get(), writable_data(mac), &size, mac.size()));
  return mac;
}

std::string ed25519(std::string_view seed, std::string_view content) {
  const Handle<EVP_PKEY, EVP_PKEY_free> key(
      EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, unsigned_data(seed), seed.size()));
  const Handle<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  std::string signature(64, '\0');
  auto size = signature.size();
  check_openssl(EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key.get()));
  check_openssl(
      EVP_DigestSign(context.get(), writable_data(signature), &size, unsigned_data(content), content.size()));
  return signature;
}

}  // namespace

Signer::Signer(SignatureScheme scheme, std::vector<SigningKey> keys)
    : scheme_(scheme), keys_(std::move(keys)) {
  std::ranges::sort(keys_, std::greater(), &SigningKey::id);
}

std::vector<std::string> Signer::headers(std::string_view message_id, std::string_view body, Time now,
                                         std::int64_t preferred) const {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count();
  std::vector<std::string> lines;
  lines.reserve(3);
  if (scheme_ == SignatureScheme::ryh) {
    const auto& key = *std::ranges::find(keys_, chosen_key(now, preferred), &SigningKey::id);
    lines.push_back(fmt::format(FMT_COMPILE("X-Ryh-Event-Id: {}"), message_id));
    lines.push_back(fmt::format(FMT_COMPILE("X-Ryh-Timestamp: {}"), seconds));
    lines.push_back("X-Ryh-Signature: " + to_hex(hmac_sha256(key.bytes, fmt::format("{}.", seconds), body)));
    return lines;
  }
  const auto prefix = fmt::format(FMT_COMPILE("{}.{}."), message_id, seconds);
  lines.push_back(fmt::format(FMT_COMPILE("webhook-id: {}"), message_id));
  lines.push_back(fmt::format(FMT_COMPILE("webhook-timestamp: {}"), seconds));
  auto& signatures = lines.emplace_back("webhook-signature:");
  for (const auto& key : keys_) {
    if (key.expires_at <= now) continue;
    signatures += scheme_ == SignatureScheme::standard
                      ? " v1," + to_base64(hmac_sha256(key.bytes, prefix, body))
                      : " v1a," + to_base64(ed25519(key.bytes, prefix + std::string(body)));
  }
  return lines;
}

std::int64_t Signer::chosen_key(Time now, std::int64_t preferred) const {
  auto oldest = keys_.at(0).id;
  for (const auto& key : keys_) {
    if (key.expires_at <= now) continue;
    if (key.id == preferred) return preferred;
    oldest = key.id;
  }
  return oldest;
}

std::optional<std::int64_t> Signer::key_to_repeat_with(int status, std::int64_t used, Time now) const {
  if (scheme_ != SignatureScheme::ryh || status != 401) return std::nullopt;
  const auto other =
      std::ranges::find_if(keys_, [&](const auto& key) { return key.id != used && key.expires_at > now; });
  return other != keys_.end() ? std::optional(other->id) : std::nullopt;
}

}  // namespace depesche
