#pragma once

#include <string>
#include <vector>

#include "depesche/operations.h"
#include "storage/connection.h"

namespace depesche::storage {

Status read_status(Connection& db);

/// What decides how safe the data is on this server.
struct ServerFacts {
  std::string version;
  std::string encoding;
  bool fsync = true;
  std::string synchronous_commit;
  std::string synchronous_standby_names;
  int standbys = 0;
};

ServerFacts read_server_facts(Connection& db);

}  // namespace depesche::storage
