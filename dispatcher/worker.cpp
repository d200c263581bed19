#include "depesche/worker.h"

#include <sys/resource.h>

#include "core/fail.h"
#include "dispatcher/event_loop.h"
#include "dispatcher/upkeep.h"
#include "storage/migrate.h"
#include "storage/worker_leases.h"

namespace depesche {

using dispatcher::Context;
using dispatcher::EventLoop;
using dispatcher::Lease;

namespace {

/// Each request in flight may need two descriptors, and the rest of the process needs some too.
int most_in_flight(const Options& options) {
  if (options.max_in_flight < 1) {
    fail(ErrorCode::invalid, "--max-in-flight must be at least 1, got {}", options.max_in_flight);
  }
  constexpr rlim_t reserved = 256;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const auto affordable = (std::max(files.rlim_cur, reserved + 32) - reserved) / 2;
  return static_cast<int>(std::min<rlim_t>(options.max_in_flight, affordable));
}

}  // namespace

struct Worker::Parts {
  explicit Parts(Options options) : context(std::move(options)) {}

  void work_under(Lease& lease) {
    while (!lease.granted() && !context.stopping) context.doorbell.wait(std::chrono::seconds(1));
    if (!lease.granted()) return;
    log(context.options.log, LogLevel::info, "worker {:x} joined, with at most {} requests in flight",
        lease.id(), capacity);
    EventLoop loop(context, lease, capacity);
    loop.deliver();
    context.healthy = false;
    if (!context.stopping) {
      log(context.options.log, LogLevel::warning, "worker {:x} lost its lease and will join again",
          lease.id());
    }
    loop.record_the_rest();
  }

  Context context;
  const int capacity = most_in_flight(context.options);
};

Worker::Worker(Options options) : parts_(std::make_unique<Parts>(std::move(options))) {
  auto& context = parts_->context;
  storage::Connection db(context.options.database_url, {std::chrono::seconds(30)});
  storage::require_current_schema(db);
  storage::require_own_session(context.options.database_url);
  check_installation(context, db);
}

Worker::~Worker() = default;

void Worker::run() {
  const Upkeep upkeep(parts_->context.options);
  for (WorkerId previous = 0; !parts_->context.stopping;) {
    Lease lease(parts_->context, previous);
    parts_->work_under(lease);
    if (const auto error = lease.fatal_error()) std::rethrow_exception(error);
    previous = lease.id();
  }
}

void Worker::stop() noexcept {
  parts_->context.stopping = true;
  parts_->context.doorbell.ring();
}

bool Worker::healthy() const noexcept { return parts_->context.healthy; }

std::string Worker::metrics() const {
  return parts_->context.metrics.text(parts_->context.options.database_url);
}

}  // namespace depesche
