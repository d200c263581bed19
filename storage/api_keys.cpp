#include "storage/api_keys.h"

namespace depesche::storage {
namespace {

std::string api_key_columns() {
  return "k.name, (SELECT n.public_id FROM depesche.tenants n WHERE n.id = k.tenant_id), k.created_at";
}

ApiKey read_api_key(const Row& row) {
  ApiKey key;
  row.into(key.name, key.tenant, key.created_at);
  return key;
}

std::optional<ApiKey> only_api_key(const Result& result) {
  return result.empty() ? std::nullopt : std::optional(read_api_key(result[0]));
}

}  // namespace

std::optional<ApiKey> insert_api_key(Connection& db, const std::string& name, std::optional<TenantId> tenant,
                                     Bytes key_hash) {
  return only_api_key(db.query(R"(
      INSERT INTO depesche.api_keys AS k (name, key_hash, tenant_id) VALUES ($1, $3, $2)
      ON CONFLICT (name) DO NOTHING RETURNING )" +
                                   api_key_columns(),
                               name, tenant, key_hash));
}

std::optional<ApiKey> select_api_key(Connection& db, Bytes key_hash) {
  return only_api_key(
      db.query("SELECT " + api_key_columns() + " FROM depesche.api_keys k WHERE key_hash = $1", key_hash));
}

std::vector<ApiKey> select_api_keys(Connection& db, const std::string& after, int limit) {
  std::vector<ApiKey> keys;
  const std::string sql =
      "SELECT " + api_key_columns() + " FROM depesche.api_keys k WHERE name > $1 ORDER BY name LIMIT $2";
  for (const Row row : db.query(sql, after, limit)) keys.push_back(read_api_key(row));
  return keys;
}

std::optional<ApiKey> delete_api_key(Connection& db, const std::string& name) {
  return only_api_key(
      db.query("DELETE FROM depesche.api_keys k WHERE name = $1 RETURNING " + api_key_columns(), name));
}

}  // namespace depesche::storage
