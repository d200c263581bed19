#pragma once

#include <optional>
#include <string>
#include <vector>

#include "depesche/access.h"
#include "storage/connection.h"

namespace depesche::storage {

/// Absent if the name is taken.
std::optional<ApiKey> insert_api_key(Connection& db, const std::string& name, std::optional<TenantId> tenant,
                                     Bytes key_hash);
std::optional<ApiKey> select_api_key(Connection& db, Bytes key_hash);
/// By name.
std::vector<ApiKey> select_api_keys(Connection& db, const std::string& after, int limit);
std::optional<ApiKey> delete_api_key(Connection& db, const std::string& name);

}  // namespace depesche::storage
