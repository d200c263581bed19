#include "storage/migrate.h"

#include "core/embedded.h"
#include "core/fail.h"

namespace depesche {
const EmbeddedFiles& migration_files();
}

namespace depesche::storage {
namespace {

// A function is open to everyone unless revoked, which must not undo a grant to a named role.
constexpr std::string_view set_up = R"(CREATE SCHEMA IF NOT EXISTS depesche;
GRANT USAGE ON SCHEMA depesche TO PUBLIC;
CREATE TABLE depesche.migrations (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now());
)";
constexpr std::string_view close_functions =
    "REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA depesche FROM PUBLIC;\n";

}  // namespace

int latest_schema_version() { return static_cast<int>(migration_files().size()); }

int schema_version(Connection& connection) {
  const auto table = connection.query(
      "SELECT FROM pg_catalog.pg_tables WHERE schemaname = 'depesche' AND tablename = 'migrations'");
  if (table.empty()) return 0;
  return connection.query("SELECT coalesce(max(version), 0) FROM depesche.migrations").value<int>();
}

void require_schema_version(int version) {
  if (version == 0) {
    fail(ErrorCode::misconfigured, "the database has no Depesche schema; run `depesche migrate`");
  }
  if (version < latest_schema_version()) {
    fail(ErrorCode::misconfigured,
         "the database has schema version {} and this program needs {}; run `depesche migrate`", version,
         latest_schema_version());
  }
  if (version > latest_schema_version()) {
    fail(ErrorCode::misconfigured,
         "the database has schema version {}, newer than this program's {}; upgrade depesche", version,
         latest_schema_version());
  }
}

int migrate(Connection& connection) {
  Transaction transaction(connection);
  connection.execute("SELECT pg_advisory_xact_lock(hashtext('depesche.migrate'), 0)");
  const int found = schema_version(connection);
  if (found < latest_schema_version()) {
    connection.execute(migration_sql(found));
  } else {
    require_schema_version(found);
  }
  transaction.commit();
  return found;
}

std::string migration_sql(int from) {
  std::string sql(from == 0 ? set_up : "");
  int version = 0;
  for (const auto& [name, text] : migration_files()) {
    if (++version <= from) continue;
    sql += fmt::format("\n-- {}\n{}\nINSERT INTO depesche.migrations (version) VALUES ({});\n", name, text,
                       version);
  }
  return sql + std::string(close_functions);
}

}  // namespace depesche::storage
