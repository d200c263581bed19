#include "service/checks.h"

#include "core/fail.h"
#include "core/text.h"

namespace depesche::service {

std::string checked_name(std::string_view what, std::string_view name) {
  if (name.empty() || name.size() > 64 ||
      lowercase(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.-") != std::string::npos ||
      name.find_first_of(".-") == 0) {
    fail(ErrorCode::invalid, "{} must be 1 to 64 letters, digits or _ . -, and not start with . or -; got {}",
         what, quote(name));
  }
  return std::string(name);
}

std::string checked_line(std::string_view what, std::string_view text, std::size_t longest) {
  text = trim(text);
  if (text.size() > longest) {
    fail(ErrorCode::invalid, "{} can have at most {} bytes, but has {}", what, longest, text.size());
  }
  if (printable(text) != text) {
    fail(ErrorCode::invalid, "{} must be UTF-8 on one line, without control characters; got {}", what,
         quote(text));
  }
  return std::string(text);
}

}  // namespace depesche::service
