#pragma once

#include <optional>
#include <string>
#include <string_view>

// Bytes travel in std::string; these are the OpenSSL calls that make and encode them.
namespace depesche {

std::string random_bytes(std::size_t count);
std::string sha256(std::string_view bytes);

std::string to_hex(std::string_view bytes);
std::string to_base64(std::string_view bytes);
/// Empty if `text` is not base64. Padding may be left out.
std::optional<std::string> from_base64(std::string_view text);

inline const unsigned char* unsigned_data(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
inline unsigned char* writable_data(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

/// Throws unless an OpenSSL call reported success.
void check_openssl(int result);

}  // namespace depesche
