#include "core/secret.h"

#include <openssl/evp.h>

#include "core/bytes.h"
#include "core/fail.h"
#include "core/handle.h"
#include "core/text.h"

namespace depesche {
namespace {

constexpr std::size_t key_size = 32;
constexpr std::size_t shortest_key = 16;
constexpr std::size_t longest_secret = 1024;

std::string_view prefix_of(SignatureScheme scheme) {
  return scheme == SignatureScheme::ed25519 ? "whsk_" : "whsec_";
}

std::string ed25519_public_bytes(std::string_view seed) {
  const Handle<EVP_PKEY, EVP_PKEY_free> key(
      EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, unsigned_data(seed), seed.size()));
  std::string bytes(key_size, '\0');
  auto size = bytes.size();
  check_openssl(EVP_PKEY_get_raw_public_key(key.get(), writable_data(bytes), &size));
  return bytes;
}

}  // namespace

std::string generate_secret(SignatureScheme scheme) {
  return std::string(prefix_of(scheme)) + to_base64(random_bytes(key_size));
}

std::string import_secret(SignatureScheme scheme, std::string_view text) {
  if (text.size() > longest_secret) {
    fail(ErrorCode::invalid, "a secret can have at most {} bytes", longest_secret);
  }
  if (scheme != SignatureScheme::ryh) {
    return std::string(prefix_of(scheme)) + to_base64(signing_key(scheme, trim(text)));
  }
  if (text.empty() || printable(text) != text) {
    fail(ErrorCode::invalid, "a secret must be text on one line, and not empty");
  }
  return std::string(text);
}

std::string signing_key(SignatureScheme scheme, std::string_view secret) {
  if (scheme == SignatureScheme::ryh) return std::string(secret);
  // Receivers' libraries accept a secret without its prefix, so people store some that way.
  if (secret.starts_with(prefix_of(scheme))) secret.remove_prefix(prefix_of(scheme).size());
  auto key = from_base64(secret).value_or("");
  if (scheme == SignatureScheme::standard) {
    if (key.size() >= shortest_key) return key;
    fail(ErrorCode::invalid, "a secret must be whsec_ and base64 of at least {} bytes", shortest_key);
  }
  // libsodium's form is the seed followed by the public key.
  if (key.size() == 2 * key_size && key.ends_with(ed25519_public_bytes(key.substr(0, key_size)))) {
    key.resize(key_size);
  }
  if (key.size() == key_size) return key;
  fail(ErrorCode::invalid,
       "an Ed25519 secret must be whsk_ and base64 of a 32-byte seed or a 64-byte key pair");
}

std::string public_key(std::string_view secret) {
  return std::string(public_key_prefix) +
         to_base64(ed25519_public_bytes(signing_key(SignatureScheme::ed25519, secret)));
}

}  // namespace depesche
