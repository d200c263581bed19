#include "core/keyring.h"

#include <openssl/err.h>
#include <openssl/evp.h>

#include "core/bytes.h"
#include "core/fail.h"
#include "core/handle.h"
#include "core/text.h"

namespace depesche {
namespace {

// Sealed text is the key's fingerprint, a nonce, the ciphertext and its tag.
constexpr std::size_t aes_key_size = 32;
constexpr std::size_t fingerprint_size = 12;
constexpr std::size_t nonce_size = 12;
constexpr std::size_t tag_size = 16;

using Cipher = Handle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free>;
enum Direction { decrypt = 0, encrypt = 1 };

Cipher start_cipher(Direction direction, std::string_view key, std::string_view nonce,
                    std::string_view target) {
  Cipher cipher(EVP_CIPHER_CTX_new());
  int size = 0;
  check_openssl(
      EVP_CipherInit(cipher.get(), EVP_aes_256_gcm(), unsigned_data(key), unsigned_data(nonce), direction));
  check_openssl(
      EVP_CipherUpdate(cipher.get(), nullptr, &size, unsigned_data(target), static_cast<int>(target.size())));
  return cipher;
}

/// Runs the cipher over `text` in place. False if, in decrypting, the tag does not match.
bool run_cipher(const Cipher& cipher, std::string& text) {
  int size = 0;
  check_openssl(EVP_CipherUpdate(cipher.get(), writable_data(text), &size, unsigned_data(text),
                                 static_cast<int>(text.size())));
  return EVP_CipherFinal_ex(cipher.get(), writable_data(text) + size, &size) > 0;
}

}  // namespace

Keyring::Keyring(std::string_view keys) {
  for (const auto& text : split(keys, ",\n")) {
    const auto bytes = from_base64(text).value_or("");
    if (bytes.size() != aes_key_size) {
      fail(ErrorCode::misconfigured,
           "the secret key must be base64 of 32 bytes, as `depesche keygen` prints it");
    }
    const auto fingerprint = to_hex(sha256("depesche key fingerprint" + bytes)).substr(0, fingerprint_size);
    if (keys_.emplace(fingerprint, bytes).second) fingerprints_.push_back(fingerprint);
  }
  if (keys_.empty()) {
    fail(ErrorCode::misconfigured,
         "no secret key is set; give --secret-key or DEPESCHE_SECRET_KEY (`depesche keygen` makes a first "
         "one)");
  }
}

std::string Keyring::generate_key() { return to_base64(random_bytes(aes_key_size)); }

const std::string& Keyring::key(std::string_view fingerprint) const {
  require(fingerprint);
  return keys_.find(fingerprint)->second;
}

void Keyring::require(std::string_view fingerprint) const {
  if (keys_.contains(fingerprint)) return;
  fail(ErrorCode::misconfigured,
       "wrong secret key: the secrets are encrypted under the key with fingerprint {}, but --secret-key has "
       "{}",
       printable(fingerprint), fingerprints_.front());
}

std::string Keyring::seal(std::string_view fingerprint, std::string_view text,
                          std::string_view target) const {
  const auto nonce = random_bytes(nonce_size);
  const auto cipher = start_cipher(encrypt, key(fingerprint), nonce, target);
  std::string ciphertext(text);
  std::string tag(tag_size, '\0');
  check_openssl(run_cipher(cipher, ciphertext) ? 1 : 0);
  check_openssl(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_GET_TAG, tag_size, tag.data()));
  return std::string(fingerprint) + nonce + ciphertext + tag;
}

std::string Keyring::open(std::string_view sealed, std::string_view target) const {
  constexpr auto header_size = fingerprint_size + nonce_size;
  if (sealed.size() >= header_size + tag_size) {
    const auto cipher = start_cipher(decrypt, key(sealed.substr(0, fingerprint_size)),
                                     sealed.substr(fingerprint_size, nonce_size), target);
    std::string text(sealed.substr(header_size, sealed.size() - header_size - tag_size));
    std::string tag(sealed.substr(sealed.size() - tag_size));
    check_openssl(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_SET_TAG, tag_size, tag.data()));
    if (run_cipher(cipher, text)) return text;
    ERR_clear_error();
  }
  fail(ErrorCode::internal,
       "a secret or header stored for {} is damaged or belongs to another target; replace it", target);
}

}  // namespace depesche
