#pragma once

#include <stdexcept>
#include <string>

namespace depesche {

enum class ErrorCode {
  invalid,        ///< The input is wrong. Nothing was changed.
  too_large,      ///< The input is past a stated limit.
  not_found,      ///< No such tenant, target, message or policy.
  conflict,       ///< The input is fine, but the present state rules it out.
  forbidden,      ///< The caller may not do this.
  unavailable,    ///< The database cannot do it now. Trying again may work.
  unconfirmed,    ///< The change is saved, but a worker may still act as before it.
  misconfigured,  ///< A setting, the key or the schema needs the operator's attention.
  internal,
};

/// Everything Depesche throws. `what()` is one line that names the cause and never holds a secret.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace depesche
