#include "dispatcher/database_thread.h"

#include "storage/worker_leases.h"

namespace depesche::dispatcher {

using namespace std::chrono_literals;

DatabaseThread::DatabaseThread(Context& context)
    : context_(context), outage_(context.outages), thread_([this] { run(); }) {}

DatabaseThread::~DatabaseThread() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  interrupt_.ring();
  thread_.join();
}

void DatabaseThread::submit(Job job) {
  busy_ = true;
  {
    const std::scoped_lock lock(mutex_);
    job_ = std::move(job);
  }
  changed_.notify_one();
}

void DatabaseThread::complete() {
  if (!finished_) return;
  finished_ = busy_ = false;
  std::exchange(completion_, nullptr)();
}

void DatabaseThread::run() {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return job_ || closing_; });
    if (closing_) return;
    const auto job = std::exchange(job_, nullptr);
    lock.unlock();
    completion_ = run_until_it_works(job);
    finished_ = true;
    context_.doorbell.ring();
  }
}

DatabaseThread::Completion DatabaseThread::run_until_it_works(const Job& job) {
  // A silent connection is given up soon, yet a statement that is only slow gets its time in the end.
  Duration timeout = 5s;
  for (bool again = false;; again = true) {
    const auto started = Monotonic::now();
    std::string cause;
    try {
      if (!connection_) {
        connection_ =
            storage::connect_worker(context_.options.database_url, timeout, interrupt_.descriptor());
      }
      auto completion = job(*connection_, again);
      if (timeout > 5s) connection_.reset();
      failing_since_ = Instant::max();
      outage_.succeeded();
      return completion;
    } catch (const std::exception& error) {
      cause = error.what();
    }
    connects_ = connection_.has_value();
    connection_.reset();
    if (!again) failing_since_ = Monotonic::now();
    if (Monotonic::now() - started >= timeout) timeout = std::min<Duration>(timeout * 2, 10min);
    std::unique_lock lock(mutex_);
    if (!closing_) outage_.failed(cause);
    if (changed_.wait_for(lock, again ? 250ms : 0ms, [&] { return closing_; })) return [] {};
  }
}

}  // namespace depesche::dispatcher
