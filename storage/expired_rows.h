#pragma once

#include <stop_token>

#include "storage/connection.h"

namespace depesche::storage {

/// Removes what has served its time outside the message log: idempotency keys, replaced secrets, the days
/// that charts no longer show, mail that is done with, and removed targets whose deliveries have expired.
void remove_expired_rows(Connection& connection, const std::stop_token& stop);

}  // namespace depesche::storage
