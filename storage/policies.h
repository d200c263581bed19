#pragma once

#include <optional>
#include <string>
#include <vector>

#include "storage/connection.h"

namespace depesche::storage {

/// The arguments of `make_policy`, under a name.
struct PolicyRow {
  std::string name;
  std::string base;
  std::vector<std::string> overrides;
};

/// False if the name is taken.
bool insert_policy(Connection& db, const PolicyRow& policy);
std::optional<PolicyRow> find_policy(Connection& db, const std::string& name);
std::vector<PolicyRow> policies_after(Connection& db, const std::string& name, int limit);

}  // namespace depesche::storage
