// Publishing inside the caller's own transaction.
#pragma once

#include <optional>
#include <string>

#include "depesche/message.h"

struct pg_conn;  // libpq's PGconn

namespace depesche {

/// Publishes in the transaction that is open on `connection`, and returns the message's id.
std::string publish(pg_conn* connection, const NewMessage& message);

}  // namespace depesche
