#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>

#include "dispatcher/context.h"
#include "scheduler/share.h"
#include "storage/connection.h"

namespace depesche::dispatcher {

/// Throws unless this worker has the database's schema version and key. Also sets the clock.
void check_installation(Context& context, storage::Connection& db);

/// One stay in the pool of workers. Its thread joins, renews the lease and listens for notifications,
/// and rings the context's doorbell at any news. Once lost, a lease never comes back.
class Lease {
 public:
  /// `previous` is a lost lease of this worker that has nothing more to record, or 0.
  Lease(Context& context, WorkerId previous);
  /// Leaves the pool if the lease is still held.
  ~Lease();
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  [[nodiscard]] WorkerId id() const { return id_; }

  /// This is well before the database ends the lease. It is the far future until the lease is granted.
  [[nodiscard]] Instant expires_at() const { return abandoned_ ? Instant() : expires_at_.load(); }
  [[nodiscard]] bool granted() const { return expires_at() != Instant::max(); }
  [[nodiscard]] bool lost(Instant now) const { return now >= expires_at(); }

  /// Grows by one whenever the list of workers changes.
  [[nodiscard]] int pool_changes() const { return pool_changes_; }
  [[nodiscard]] Share share() const;
  int take_notifications() { return notifications_.exchange(0); }

  /// Lets the lease run out. Until it has, outcomes can still be recorded under it.
  void abandon() { abandoned_ = true; }
  /// Gives the share to the other workers, or takes it back.
  void stand_aside(bool aside);
  /// Set if the schema or the key has changed to one that this worker does not have.
  [[nodiscard]] std::exception_ptr fatal_error() const;

 private:
  void run(WorkerId previous);
  void renew(storage::Connection& db);
  void listen_until_renewal(storage::Connection& db);

  Context& context_;
  std::atomic<WorkerId> id_ = 0;
  std::atomic<Instant> expires_at_ = Instant::max();
  std::atomic<int> pool_changes_ = 0;
  std::atomic<int> notifications_ = 0;
  std::atomic<bool> standing_aside_ = false;
  std::atomic<bool> abandoned_ = false;
  std::atomic<bool> closing_ = false;
  bool announced_aside_ = false;
  const Doorbell doorbell_;

  mutable std::mutex mutex_;
  std::vector<WorkerId> workers_;
  std::exception_ptr fatal_error_;
  std::thread thread_;
};

}  // namespace depesche::dispatcher
