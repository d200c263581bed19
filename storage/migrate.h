#pragma once

#include <string>

#include "storage/connection.h"

namespace depesche::storage {

/// The schema version that this binary works with.
int latest_schema_version();

/// The database's schema version; 0 if it has none.
int schema_version(Connection& connection);

/// Throws `misconfigured`, with the remedy, unless `version` is the one this binary works with.
void require_schema_version(int version);
inline void require_current_schema(Connection& connection) {
  require_schema_version(schema_version(connection));
}

/// Applies what is missing in one transaction and returns the version it found. Concurrent calls take turns.
int migrate(Connection& connection);

/// The SQL that takes the schema from version `from` to the latest. It has no BEGIN or COMMIT.
std::string migration_sql(int from = 0);

}  // namespace depesche::storage
