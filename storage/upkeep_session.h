#pragma once

#include "storage/connection.h"

namespace depesche::storage {

/// A connection for retention or mail, whatever the database's defaults are. Their statements take a lock
/// and must then see what was committed meanwhile.
inline Connection connect_upkeep(const std::string& url, int interrupt_fd) {
  Connection connection(url, Connection::patient(interrupt_fd));
  connection.execute(
      "SET default_transaction_isolation = 'read committed'; SET statement_timeout = 0; SET jit = off");
  return connection;
}

}  // namespace depesche::storage
