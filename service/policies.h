#pragma once

#include <string>

#include "storage/policies.h"

namespace depesche::service {

/// Throws `not_found`, with a suggestion, if there is none of this name.
storage::PolicyRow policy_named(storage::Connection& db, const std::string& name);

}  // namespace depesche::service
