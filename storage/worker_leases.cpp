#include "storage/worker_leases.h"

#include <poll.h>

#include "core/fail.h"
#include "storage/planning.h"

namespace depesche::storage {

Connection connect_worker(const std::string& url, Duration timeout, int interrupt_fd) {
  Connection db(url, {timeout + std::chrono::milliseconds(500), interrupt_fd});
  db.execute(index_planning("SESSION") + fmt::format(R"(
    SET statement_timeout = {}; SET idle_session_timeout = 0; SET plan_cache_mode = force_generic_plan;
    SET default_transaction_isolation = 'read committed')",
                                                     timeout / std::chrono::milliseconds(1)));
  return db;
}

void require_own_session(const std::string& url) {
  const Connection::Limits limits{std::chrono::seconds(10)};
  Connection listener(url, limits);
  listener.execute("LISTEN depesche_probe");
  Connection(url, limits).execute("NOTIFY depesche_probe");
  pollfd readable{listener.socket(), POLLIN, 0};
  if (listener.notifications().empty() && poll(&readable, 1, 3000) == 0) {
    fail(ErrorCode::misconfigured,
         "a worker needs a database session of its own, for LISTEN and prepared statements; "
         "connect it directly to PostgreSQL, or through PgBouncer in session mode "
         "(publishing works in transaction mode)");
  }
}

void listen(Connection& db) { db.execute("LISTEN depesche"); }

void join_pool(Connection& db, WorkerId worker, const WorkerProfile& profile, Duration lease) {
  db.query(R"(INSERT INTO depesche.workers (id, name, sends_mail, key_fingerprints, expires_at)
              VALUES ($1, $2, $3, $4, clock_timestamp() + $5))",
           worker, profile.name, profile.sends_mail, profile.key_fingerprints, lease);
  announce_worker_change(db);
}

std::optional<std::vector<WorkerId>> renew_lease(Connection& db, WorkerId worker, Duration lease,
                                                 bool standing_aside) {
  return db.prepared("SELECT depesche.renew_lease($1, $2, $3)", worker, lease, standing_aside)
      .value<std::optional<std::vector<WorkerId>>>();
}

void leave_pool(Connection& db, WorkerId worker) {
  // The lock waits for a batch of outcomes that is still being recorded.
  db.query(R"(DELETE FROM depesche.workers WHERE id = (SELECT $1 FROM pg_advisory_xact_lock($1)))", worker);
  db.execute("SELECT setval('depesche.notify_from', 0) WHERE NOT EXISTS (SELECT FROM depesche.workers)");
  announce_worker_change(db);
}

void announce_worker_change(Connection& db) { db.execute("NOTIFY depesche, 'workers'"); }

Installation read_installation(Connection& db) {
  Installation installation;
  db.prepared(R"(SELECT clock_timestamp(), (SELECT max(version) FROM depesche.migrations), key_fingerprint
                 FROM depesche.settings)")[0]
      .into(installation.time, installation.schema_version, installation.key_fingerprint);
  return installation;
}

}  // namespace depesche::storage
