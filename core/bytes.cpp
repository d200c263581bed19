#include "core/bytes.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <boost/algorithm/hex.hpp>

#include "core/fail.h"

namespace depesche {

void check_openssl(int result) {
  if (result > 0) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  fail(ErrorCode::internal, "OpenSSL failed: {}", reason != nullptr ? reason : "no reason given");
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  check_openssl(RAND_bytes(writable_data(bytes), static_cast<int>(count)));
  return bytes;
}

std::string sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(unsigned_data(bytes), bytes.size(), writable_data(digest));
  return digest;
}

std::string to_hex(std::string_view bytes) {
  std::string text(bytes.size() * 2, '\0');
  boost::algorithm::hex_lower(bytes.begin(), bytes.end(), text.begin());
  return text;
}

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(writable_data(text), unsigned_data(bytes), static_cast<int>(bytes.size())));
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  // OpenSSL's decoder takes stray padding and white space for data, and counts the padding as bytes.
  constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string digits(text.substr(0, text.find_last_not_of('=') + 1));
  if (digits.find_first_not_of(alphabet) != std::string::npos || digits.size() % 4 == 1) return std::nullopt;
  const auto size = digits.size() * 3 / 4;
  digits.resize((digits.size() + 3) / 4 * 4, '=');
  std::string bytes(digits.size(), '\0');
  EVP_DecodeBlock(writable_data(bytes), unsigned_data(digits), static_cast<int>(digits.size()));
  bytes.resize(size);
  return bytes;
}

}  // namespace depesche
