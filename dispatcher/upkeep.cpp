#include "dispatcher/upkeep.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <future>
#include <mutex>

#include "core/fail.h"
#include "core/log.h"
#include "mail/send.h"
#include "storage/digests.h"
#include "storage/retention.h"

namespace depesche {

using namespace std::chrono_literals;

/// Makes a pass about once a second.
class Upkeep::Job {
 public:
  using Pass = std::function<void(storage::Connection&, const std::stop_token&)>;

  Job(std::string name, Options options, Pass pass)
      : name_(std::move(name)),
        options_(std::move(options)),
        pass_(std::move(pass)),
        interrupt_(eventfd(0, EFD_CLOEXEC)) {
    if (interrupt_ < 0)
      fail(ErrorCode::unavailable, "no file descriptor is left; raise the limit on open files");
    running_ = std::async(std::launch::async, [this] { run(stop_.get_token()); });
  }

  ~Job() {
    stop_.request_stop();
    // A moment's grace lets it record a mail that the server has just taken.
    if (running_.wait_for(2s) == std::future_status::timeout) eventfd_write(interrupt_, 1);
    running_.wait();
    close(interrupt_);
  }

 private:
  void run(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    for (int failures = 0; !stop.stop_requested();) {
      const auto error = make_pass(stop);
      failures = error ? failures + 1 : 0;
      // A lock that is busy for a moment, or a database restart, is not worth a line.
      if (failures == 3)
        log(options_.log, LogLevel::warning, "{} is held up and will be retried: {}", name_, *error);
      sleeper.wait_for(lock, stop, 1s * std::clamp(failures, 1, 5), [] { return false; });
    }
  }

  std::optional<std::string> make_pass(const std::stop_token& stop) {
    try {
      if (!connection_ || !connection_->usable()) {
        connection_.emplace(options_.database_url,
                            storage::Connection::Limits{.timeout = 1h, .interrupt_fd = interrupt_});
      }
      pass_(*connection_, stop);
      return std::nullopt;
    } catch (const std::exception& error) {
      return error.what();
    }
  }

  std::string name_;
  Options options_;
  Pass pass_;
  int interrupt_;
  std::optional<storage::Connection> connection_;
  std::stop_source stop_;
  std::future<void> running_;
};

Upkeep::Upkeep(const Options& options) {
  std::optional<SmtpClient> smtp;
  if (!options.smtp_url.empty()) smtp.emplace(options);
  const auto send_mail = [smtp, sink = options.log](storage::Connection& connection,
                                                    const std::stop_token& stop) {
    storage::queue_digests(connection);
    if (smtp) mail::send_due_mail(connection, *smtp, sink, stop);
  };
  jobs_.push_back(std::make_unique<Job>("mail", options, send_mail));
  jobs_.push_back(std::make_unique<Job>("retention", options, storage::enforce_retention));
}

Upkeep::~Upkeep() = default;

}  // namespace depesche
