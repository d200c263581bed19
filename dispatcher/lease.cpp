#include "dispatcher/lease.h"

#include <unistd.h>

#include <array>

#include "core/bytes.h"
#include "core/text.h"
#include "depesche/error.h"
#include "storage/migrate.h"
#include "storage/worker_leases.h"

namespace depesche::dispatcher {
namespace {

using namespace std::chrono_literals;

constexpr Duration lease_length = 10s;
constexpr Duration renewal_interval = 2s;
/// A worker stops this long before the database lets another take over.
constexpr Duration safety_margin = 1500ms;

storage::WorkerProfile profile_of(const Context& context) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return {.name = fmt::format("{}:{}", printable(host.data()), getpid()),
          .sends_mail = !context.options.smtp_url.empty(),
          .key_fingerprints = context.keyring.fingerprints()};
}

}  // namespace

void check_installation(Context& context, storage::Connection& db) {
  const auto asked = Monotonic::now();
  const auto installation = storage::read_installation(db);
  context.clock.adjust(installation.time, asked, Monotonic::now());
  storage::require_schema_version(installation.schema_version);
  if (installation.key_fingerprint) context.keyring.require(*installation.key_fingerprint);
}

Lease::Lease(Context& context, WorkerId previous)
    : context_(context), thread_([this, previous] { run(previous); }) {}

Lease::~Lease() {
  closing_ = true;
  doorbell_.ring();
  thread_.join();
}

Share Lease::share() const {
  const std::scoped_lock lock(mutex_);
  return Share::of(id_, workers_);
}

void Lease::stand_aside(bool aside) {
  if (standing_aside_.exchange(aside) != aside) doorbell_.ring();
}

std::exception_ptr Lease::fatal_error() const {
  const std::scoped_lock lock(mutex_);
  return fatal_error_;
}

void Lease::run(WorkerId previous) {
  OutageLog::Witness outage(context_.outages);
  while (!closing_ && !lost(Monotonic::now())) {
    try {
      auto db = storage::connect_worker(context_.options.database_url, renewal_interval, -1);
      storage::listen(db);
      if (!granted()) {
        if (previous != 0) storage::leave_pool(db, previous);
        // Random, so that no token is used twice, not even after a failover that lost commits.
        id_ = previous = (storage::read_integer(random_bytes(8)) & INT64_MAX) | 1;
        storage::join_pool(db, id_, profile_of(context_), lease_length);
      }
      while (!closing_ && !lost(Monotonic::now())) {
        renew(db);
        outage.succeeded();
        listen_until_renewal(db);
      }
      if (!lost(Monotonic::now())) storage::leave_pool(db, id_);
    } catch (const std::exception& error) {
      outage.failed(error.what());
      doorbell_.wait(200ms);
    }
  }
}

void Lease::renew(storage::Connection& db) {
  try {
    check_installation(context_, db);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::misconfigured) throw;
    const std::scoped_lock lock(mutex_);
    fatal_error_ = std::current_exception();
    context_.stopping = true;
    context_.doorbell.ring();
  }
  const bool aside = standing_aside_;
  const auto asked = Monotonic::now();
  const auto workers = storage::renew_lease(db, id_, lease_length, aside);
  const auto answered = Monotonic::now();
  expires_at_ = workers && !lost(answered) ? asked + lease_length - safety_margin : Instant();
  if (std::exchange(announced_aside_, aside) != aside) storage::announce_worker_change(db);

  const std::scoped_lock lock(mutex_);
  if (workers == workers_) return;
  workers_ = workers.value_or(std::vector<WorkerId>());
  ++pool_changes_;
  context_.doorbell.ring();
}

void Lease::listen_until_renewal(storage::Connection& db) {
  const auto until = std::min(Monotonic::now() + renewal_interval, expires_at());
  for (auto now = Monotonic::now(); now < until && !closing_ && standing_aside_ == announced_aside_;
       now = Monotonic::now()) {
    const auto payloads = db.notifications();
    if (payloads.empty()) {
      doorbell_.wait(until - now, db.socket());
      continue;
    }
    notifications_ += static_cast<int>(payloads.size());
    context_.doorbell.ring();
    if (std::ranges::find(payloads, "workers") != payloads.end()) return;
  }
}

}  // namespace depesche::dispatcher
