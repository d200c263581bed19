#pragma once

#include <stop_token>

#include "storage/connection.h"

namespace depesche::storage {

/// Makes one pass of retention: opens a new segment, drops old ones, and removes expired rows,
/// each only if it is due and no other worker is at it. With nothing due it is one small query.
///
/// It gives way to others: a lock that is not free soon throws `unavailable`, and the next pass carries
/// on. It changes the session's settings, so the connection should be its own.
void enforce_retention(Connection& connection, const std::stop_token& stop = {});

}  // namespace depesche::storage
