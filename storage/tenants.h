#pragma once

#include <optional>
#include <string>
#include <vector>

#include "depesche/tenant.h"
#include "storage/connection.h"

namespace depesche::storage {

/// The tenant that Depesche's own events are published to.
constexpr std::string_view operator_tenant = "operator";

struct TenantRow {
  TenantId id = 0;
  Tenant tenant;
};

/// Empty if the id is taken. The database checks the fields, here and in `update_tenant`.
std::optional<TenantRow> insert_tenant(Connection& db, const NewTenant& tenant);
TenantRow update_tenant(Connection& db, TenantId id, const TenantUpdate& update);
std::optional<TenantRow> find_tenant(Connection& db, const std::string& public_id);
/// In the order of their ids: `only` that one, or else all but the operator.
std::vector<Tenant> tenants_after(Connection& db, const std::string& public_id, std::optional<TenantId> only,
                                  int limit);

}  // namespace depesche::storage
