#include "cli/demo/story.h"

#include <algorithm>

#include "cli/demo/backend.h"
#include "cli/demo/scripted_receiver.h"
#include "cli/running_worker.h"
#include "core/fail.h"

namespace depesche::cli {
namespace {

using namespace std::chrono_literals;
using Arrival = ScriptedReceiver::Arrival;

constexpr auto reading_time = 900ms;

void expect(bool observed, const char* what) {
  if (!observed) fail(ErrorCode::internal, "the demo expected {}; please report this", what);
}

void repeat_until(const char* what, std::chrono::milliseconds interval, const auto& done) {
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  do {
    expect(std::chrono::steady_clock::now() < deadline, what);
    linger(interval);
  } while (!done());
}

class Story {
 public:
  explicit Story(Stage& stage) : stage_(stage) {
    auto& admin = stage.admin();
    admin.create_policy("demo", "standard", {{"retry_delays", "1s,2s,4s,8s"}});
    admin.create_tenant({.id = "acme", .owner_email = "owner@acme.example"});
    const auto added =
        admin.add_target({.tenant = "acme", .url = server_->url() + "/webhooks", .policy = "demo"});
    target_ = added.target.id;
    receiver_.trust(added.secret.value);
    stage.tell(fmt::format("The tenant acme receives at {}. A worker is running.", added.target.url),
               Style::faint);
  }

  void commit() {
    stage_.heading("1. Publish in your own transaction");
    const auto id = publish_aloud(Backend::Ending::commit);
    const auto arrival = next_arrival();
    stage_.tell("receiver  webhook-id: " + arrival.id);
    stage_.tell("          webhook-signature: " + arrival.signature);
    stage_.tell("          " + arrival.body);
    expect(arrival.id == id && arrival.verified, "the committed message, with a valid signature");
    stage_.tell(fmt::format("          signature verified, answered {}: delivered", arrival.status),
                Style::good);
  }

  void roll_back() {
    stage_.heading("2. Roll back, and nothing is sent");
    rolled_back_ = publish_aloud(Backend::Ending::rollback);
    linger(reading_time);
    expect(receiver_.arrivals().size() == told_, "no request after a rollback");
    stage_.tell("receiver  no request: the message was rolled back with the tender", Style::good);
  }

  void retry() {
    stage_.heading("3. The receiver fails, and Depesche retries");
    stage_.tell("The demo's policy waits 1s, then 2s. The standard one keeps trying for three days.",
                Style::faint);
    receiver_.script({500, 503});
    const auto id = backend_.add_tenders("acme", 1);
    stage_.tell("backend   published " + id);
    std::optional<Time> first;
    for (int attempt = 1; !receiver_.accepted().contains(id) || told_ < receiver_.arrivals().size();
         ++attempt) {
      const auto arrival = next_arrival();
      expect(arrival.id == id && arrival.verified, "each retry to have the same id and a valid signature");
      first = first.value_or(arrival.at);
      const bool delivered = arrival.status == 204;
      stage_.tell(
          fmt::format("receiver  attempt {} at {:<5} signature verified, answered {}: {}", attempt,
                      span_text(arrival.at - *first), arrival.status, delivered ? "delivered" : "retry"),
          delivered ? Style::good : Style::warning);
    }
  }

  void throttle() {
    constexpr int burst = 90;
    constexpr auto answer_time = 400ms;
    stage_.heading("4. A 502 throttles the target, and it recovers");
    stage_.tell(
        fmt::format("{} messages at once. After a 502 only one is in flight, until ten in a row succeed.",
                    burst),
        Style::faint);
    std::vector<int> statuses(20, 204);
    statuses.push_back(502);
    receiver_.script(statuses, answer_time);
    const auto before = receiver_.accepted().size();
    backend_.add_tenders("acme", burst);

    bool throttled = false;
    int changes = 0;
    repeat_until("the burst to be delivered", answer_time, [&] {
      const bool was_throttled = std::exchange(throttled, stage_.admin().show_target(target_).throttled);
      const auto delivered = receiver_.accepted().size() - before;
      const int peak = receiver_.take_peak();
      const auto* change = throttled ? "  <- 502 Bad Gateway: throttled" : "  <- recovered";
      changes += throttled != was_throttled ? 1 : 0;
      stage_.tell(fmt::format("in flight {:<10} {:2}   delivered {:2}{}", std::string(peak, '#'), peak,
                              delivered, throttled != was_throttled ? change : ""),
                  throttled ? Style::warning : Style::good);
      return delivered == burst;
    });
    expect(changes == 2, "the target to be throttled, and to recover");
  }

  JsonFields finish() {
    worker_.finish();
    const auto arrivals = receiver_.arrivals();
    const auto accepted = receiver_.accepted();
    const auto verified = std::ranges::count_if(arrivals, &Arrival::verified);
    expect(verified == std::ssize(arrivals) && !accepted.contains(rolled_back_),
           "only committed, signed messages");
    stage_.heading(fmt::format("{} messages delivered in {} requests, every signature verified.",
                               accepted.size(), arrivals.size()));
    stage_.tell("Next: `depesche demo --serve` opens the portal, and `depesche --help` lists all commands.");
    return {{"delivered", std::ssize(accepted)}, {"requests", std::ssize(arrivals)}, {"verified", verified}};
  }

 private:
  std::string publish_aloud(Backend::Ending ending) {
    auto id = backend_.add_tenders("acme", 1, ending);
    stage_.tell("backend   BEGIN; INSERT INTO tenders ...;");
    stage_.tell("          depesche.publish('acme', 'tender.published', ...) -> " + id);
    stage_.tell(ending == Backend::Ending::commit ? "          COMMIT;" : "          ROLLBACK;");
    return id;
  }

  Arrival next_arrival() {
    repeat_until("a request", 20ms, [&] { return receiver_.arrivals().size() > told_; });
    return receiver_.arrivals().at(told_++);
  }

  Stage& stage_;
  ScriptedReceiver receiver_;
  std::unique_ptr<http::Server> server_ =
      stage_.start_receiver([this](const http::Request& request) { return receiver_.answer(request); });
  Backend backend_{stage_.options().database_url};
  RunningWorker worker_{stage_.options()};
  std::string target_;
  std::string rolled_back_;
  std::size_t told_ = 0;  ///< How many arrivals have been narrated.
};

}  // namespace

JsonFields tell_story(Stage& stage) {
  Story story(stage);
  for (const auto scene : {&Story::commit, &Story::roll_back, &Story::retry, &Story::throttle}) {
    linger(reading_time);
    (story.*scene)();
  }
  return story.finish();
}

}  // namespace depesche::cli
