#pragma once

#include <optional>
#include <string>

#include "depesche/options.h"

namespace depesche {

/// A customer organisation.
struct Tenant {
  std::string id{};
  /// How mail and the portal address it; may be empty.
  std::string name{};
  std::string owner_email{};
  /// "de" or "en".
  std::string language{};
  Time created_at{};
};

struct NewTenant {
  std::string id{};
  std::string owner_email{};
  std::string language = "en";
  std::string name{};
};

/// Absent fields stay as they are.
struct TenantUpdate {
  std::optional<std::string> owner_email{};
  std::optional<std::string> language{};
  std::optional<std::string> name{};
};

}  // namespace depesche
