#include "storage/tenants.h"

namespace depesche::storage {
namespace {

constexpr const char* tenant_columns =
    " id, public_id, coalesce(name, ''), coalesce(owner_email, ''), language, created_at ";

TenantRow read_tenant(const Row& row) {
  TenantRow found;
  auto& tenant = found.tenant;
  row.into(found.id, tenant.id, tenant.name, tenant.owner_email, tenant.language, tenant.created_at);
  return found;
}

std::optional<TenantRow> tenant_if_any(const Result& result) {
  return result.empty() ? std::nullopt : std::optional(read_tenant(result[0]));
}

}  // namespace

std::optional<TenantRow> insert_tenant(Connection& db, const NewTenant& tenant) {
  const std::string sql = R"(
    INSERT INTO depesche.tenants (public_id, name, owner_email, language)
    VALUES ($1, nullif($2, ''), nullif($3, ''), $4) ON CONFLICT DO NOTHING RETURNING)";
  return tenant_if_any(
      db.query(sql + tenant_columns, tenant.id, tenant.name, tenant.owner_email, tenant.language));
}

TenantRow update_tenant(Connection& db, TenantId id, const TenantUpdate& update) {
  const std::string sql = R"(
    UPDATE depesche.tenants
    SET name = nullif(coalesce($2, name), ''), owner_email = nullif(coalesce($3, owner_email), ''),
        language = coalesce($4, language)
    WHERE id = $1 RETURNING)";
  return read_tenant(db.query(sql + tenant_columns, id, update.name, update.owner_email, update.language)[0]);
}

std::optional<TenantRow> find_tenant(Connection& db, const std::string& public_id) {
  return tenant_if_any(db.query(
      std::string("SELECT") + tenant_columns + "FROM depesche.tenants WHERE public_id = $1", public_id));
}

std::vector<Tenant> tenants_after(Connection& db, const std::string& public_id, std::optional<TenantId> only,
                                  int limit) {
  const auto sql = std::string("SELECT") + tenant_columns + R"(
    FROM depesche.tenants WHERE public_id > $1 AND coalesce(id = $4, public_id <> $2)
    ORDER BY public_id LIMIT $3)";
  std::vector<Tenant> tenants;
  for (const Row row : db.query(sql, public_id, operator_tenant, limit, only)) {
    tenants.push_back(read_tenant(row).tenant);
  }
  return tenants;
}

}  // namespace depesche::storage
