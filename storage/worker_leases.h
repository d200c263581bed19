#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scheduler/share.h"
#include "storage/connection.h"

namespace depesche::storage {

/// A connection for a worker's prepared statements. Their plans must not depend on statistics, which
/// a queue outdates within seconds.
Connection connect_worker(const std::string& url, Duration timeout, int interrupt_fd);

/// Throws unless notifications reach a listening connection, which a transaction pooler prevents.
void require_own_session(const std::string& url);

/// Subscribes to wake-ups. The payload "workers" means that one joined or left.
void listen(Connection& db);

struct WorkerProfile {
  std::string name;
  bool sends_mail = false;
  std::vector<std::string> key_fingerprints;
};

void join_pool(Connection& db, WorkerId worker, const WorkerProfile& profile, Duration lease);

/// The workers that have a share, or nothing if the lease has run out.
std::optional<std::vector<WorkerId>> renew_lease(Connection& db, WorkerId worker, Duration lease,
                                                 bool standing_aside);

/// Ends the lease, which frees its targets at once.
void leave_pool(Connection& db, WorkerId worker);

void announce_worker_change(Connection& db);

struct Installation {
  Time time;
  int schema_version = 0;
  std::optional<std::string> key_fingerprint;
};

Installation read_installation(Connection& db);

}  // namespace depesche::storage
