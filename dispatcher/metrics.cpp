#include "dispatcher/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "depesche/error.h"
#include "storage/status.h"

namespace depesche::dispatcher {
namespace {

double in_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

void add_pool_gauges(prometheus::Registry& registry, const std::string& database_url) {
  const auto gauge = [&](const char* name, const char* help, auto value) {
    prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add({}).Set(static_cast<double>(value));
  };
  bool database_up = true;
  try {
    storage::Connection db(database_url, {std::chrono::seconds(3)});
    const auto status = storage::read_status(db);
    gauge("depesche_backlog", "Pending deliveries.", status.backlog);
    gauge("depesche_backlog_age_seconds", "Age of the oldest message that waits for its first attempt.",
          in_seconds(status.backlog_age.value_or(Duration())));
    gauge("depesche_targets_disabled", "Disabled targets.", status.disabled_targets);
    gauge("depesche_targets_throttled", "Throttled targets.", status.throttled_targets);
    gauge("depesche_workers", "Workers with a lease.", status.workers.size());
    gauge("depesche_mail_waiting", "Mails that the SMTP server has not taken yet.", status.mail_waiting);
  } catch (const Error&) {
    database_up = false;
  }
  gauge("depesche_database_up", "Whether the database answered this scrape.", database_up);
}

}  // namespace

struct Metrics::Series {
  prometheus::Family<prometheus::Counter>& counters(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
  }

  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& attempts =
      counters("depesche_attempts_total", "This worker's attempts.");
  prometheus::Counter& successes = attempts.Add({{"outcome", "success"}});
  prometheus::Counter& failures = attempts.Add({{"outcome", "failure"}});
  prometheus::Counter& errors = attempts.Add({{"outcome", "no_answer"}});
  prometheus::Family<prometheus::Counter>& connections = counters(
      "depesche_connections_total", "Answered attempts, by whether their connection was already open.");
  prometheus::Counter& reused_connections = connections.Add({{"reused", "true"}});
  prometheus::Counter& new_connections = connections.Add({{"reused", "false"}});
  prometheus::Counter& discards =
      counters("depesche_discards_total", "Deliveries that this worker discarded.").Add({});
  prometheus::Gauge& in_flight = prometheus::BuildGauge()
                                     .Name("depesche_requests_in_flight")
                                     .Help("This worker's requests in flight.")
                                     .Register(registry)
                                     .Add({});
  prometheus::Histogram& delivery_time =
      prometheus::BuildHistogram()
          .Name("depesche_delivery_seconds")
          .Help("Time from publishing to the 2xx answer, replays aside.")
          .Register(registry)
          .Add({}, prometheus::Histogram::BucketBoundaries{0.005, 0.02, 0.1, 0.5, 2, 10, 60, 600, 3600, 21600,
                                                           86400});
};

Metrics::Metrics() : series_(std::make_unique<Series>()) {}
Metrics::~Metrics() = default;

void Metrics::count_attempt(const Answer& answer) {
  if (answer.status == 0) return series_->errors.Increment();
  (answer.succeeded() ? series_->successes : series_->failures).Increment();
  (answer.reused_connection ? series_->reused_connections : series_->new_connections).Increment();
}

void Metrics::count_delivery(Duration since_publishing) {
  series_->delivery_time.Observe(in_seconds(since_publishing));
}
void Metrics::count_discards(int count) { series_->discards.Increment(count); }
void Metrics::set_in_flight(std::size_t requests) { series_->in_flight.Set(static_cast<double>(requests)); }

std::string Metrics::text(const std::string& database_url) const {
  prometheus::Registry pool;
  add_pool_gauges(pool, database_url);
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(series_->registry.Collect()) + serializer.Serialize(pool.Collect());
}

}  // namespace depesche::dispatcher
