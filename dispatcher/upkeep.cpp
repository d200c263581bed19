#include "dispatcher/upkeep.h"

#include <algorithm>
#include <future>

#include "core/descriptor.h"
#include "core/log.h"
#include "mail/send.h"
#include "storage/digests.h"
#include "storage/retention.h"
#include "storage/upkeep_session.h"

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
        running_(std::async(std::launch::async, [this] { run(); })) {}

  ~Job() {
    stop_.request_stop();
    wake_.ring();
    // A moment's grace lets it record a mail that the server has just taken.
    if (running_.wait_for(2s) == std::future_status::timeout) interrupt_.ring();
    running_.wait();
  }

 private:
  void run() {
    while (!stop_.stop_requested()) {
      make_pass();
      wake_.wait(1s * std::clamp(failures_, 1, 5));
    }
  }

  void make_pass() {
    try {
      if (!connection_) connection_ = storage::connect_upkeep(options_.database_url, interrupt_.descriptor());
      pass_(*connection_, stop_.get_token());
      failures_ = 0;
    } catch (const std::exception& error) {
      if (connection_ && connection_->usable()) {
        // A lock that is busy for a moment is not worth a line.
        if (++failures_ == 3) {
          log(options_.log, LogLevel::warning, "{} is held up and will be retried: {}", name_, error.what());
        }
        return;
      }
      // The worker logs an outage.
      connection_.reset();
    }
  }

  std::string name_;
  Options options_;
  Pass pass_;
  std::optional<storage::Connection> connection_;
  int failures_ = 0;
  std::stop_source stop_;
  Doorbell wake_;
  Doorbell interrupt_;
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
