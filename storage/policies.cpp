#include "storage/policies.h"

namespace depesche::storage {
namespace {

PolicyRow read_policy_row(const Row& row) {
  PolicyRow policy;
  row.into(policy.name, policy.base, policy.overrides);
  return policy;
}

}  // namespace

bool insert_policy(Connection& db, const PolicyRow& policy) {
  const auto inserted = db.query(R"(
    INSERT INTO depesche.policies (name, base, overrides) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING)",
                                 policy.name, policy.base, policy.overrides);
  return inserted.affected() > 0;
}

std::optional<PolicyRow> find_policy(Connection& db, const std::string& name) {
  const auto result = db.query("SELECT name, base, overrides FROM depesche.policies WHERE name = $1", name);
  return result.empty() ? std::nullopt : std::optional(read_policy_row(result[0]));
}

std::vector<PolicyRow> policies_after(Connection& db, const std::string& name, int limit) {
  std::vector<PolicyRow> policies;
  for (const Row row :
       db.query("SELECT name, base, overrides FROM depesche.policies WHERE name > $1 ORDER BY name LIMIT $2",
                name, limit)) {
    policies.push_back(read_policy_row(row));
  }
  return policies;
}

}  // namespace depesche::storage
