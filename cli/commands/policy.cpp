#include "cli/catalogue.h"
#include "cli/invocation.h"
#include "core/duration.h"
#include "core/text.h"

namespace depesche::cli {
namespace {

void print_policy(const PolicyInfo& policy) {
  std::vector<Row> fields{{"Policy", policy.name + (policy.built_in ? " (built in)" : "")}};
  for (const auto& [key, value] : policy.values) fields.push_back({key, value});
  print_table({}, fields);
}

void list_policies(Invocation& call) {
  call.report_table(
      call.fetch<PolicyInfo>([&](const auto& page) { return call.admin().list_policies(page); }), "policies",
      {"NAME", "SIGNATURE", "TIMEOUT", "CONCURRENCY", "RETRY DELAYS"}, [](const PolicyInfo& policy) {
        std::map values(policy.values.begin(), policy.values.end());
        return Row{policy.name, values["signature"], values["timeout"], values["concurrency"],
                   values["retry_delays"]};
      });
}

void show_policy(Invocation& call) { call.report(call.admin().show_policy(call.text("NAME")), print_policy); }

void create_policy(Invocation& call) {
  PolicyValues changes;
  for (const auto& assignment : call.all("--set")) {
    const auto equals = assignment.find('=');
    if (equals == std::string::npos) {
      throw UsageError("--set takes KEY=VALUE, such as timeout=10s; got " + quote(assignment));
    }
    changes.emplace_back(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
  call.report(call.admin().create_policy(call.text("NAME"), call.text("--from"), changes), print_policy);
}

/// "75:35:05", with milliseconds only for a policy that has them.
std::string clock_text(Duration time, bool with_milliseconds) {
  using namespace std::chrono_literals;
  return fmt::format("{:2}:{:02}:{:02}", time / 1h, time % 1h / 1min, time % 1min / 1s) +
         (with_milliseconds ? fmt::format(".{:03}", time % 1s / 1ms) : "");
}

void print_schedule(const Schedule& schedule) {
  const bool fine = std::ranges::any_of(schedule.attempts, [](const ScheduledAttempt& attempt) {
    return attempt.delay % std::chrono::seconds(1) != Duration::zero();
  });
  std::vector<Row> rows;
  rows.reserve(schedule.attempts.size());
  for (const auto& attempt : schedule.attempts) {
    rows.push_back({std::to_string(attempt.number),
                    attempt.number == 1 ? "-" : format_duration(attempt.delay),
                    clock_text(attempt.earliest, fine), clock_text(attempt.latest, fine),
                    attempt.number == schedule.gets_through ? "<- gets through" : ""});
  }
  print_table({"ATTEMPT", "WAIT", "SINCE THE FIRST", "WITH MOST JITTER"}, rows);
  print_line();
  say("The policy {} ends a delivery within {} of its first attempt.", schedule.policy,
      format_duration(schedule.deadline));
  if (!schedule.outage) return;
  const auto outage = format_duration(*schedule.outage);
  if (!schedule.gets_through) {
    say("A message from the start of a {} outage is discarded, and can be replayed.", outage);
    return;
  }
  say("A message from the start of a {} outage arrives with attempt {}, about {} after its first.", outage,
      *schedule.gets_through, span_text(schedule.attempts.at(*schedule.gets_through - 1).earliest));
}

void show_schedule(Invocation& call) {
  const auto policy = call.optional("--policy").value_or("standard");
  call.report(call.admin().schedule(policy, call.duration("--outage")), print_schedule);
}

}  // namespace

Commands policy_commands() {
  return {
      {"policy list", "List policies", "", with_paging({}), "depesche policy list", list_policies},
      {"policy show",
       "Show a policy's values",
       "",
       {argument("NAME", "The policy")},
       "depesche policy show ryh",
       show_policy},
      {"policy create",
       "Derive a policy from another",
       "`policy show standard` lists the keys.",
       {argument("NAME", "The new policy"),
        option("--from", "NAME", "The policy to start from", Occurs::required),
        option("--set", "KEY=VALUE", "A value that differs", Occurs::repeated)},
       "depesche policy create patient --from standard --set timeout=30s --set concurrency=4",
       create_policy},
      {"schedule",
       "Show when each attempt comes",
       "For a built-in policy it needs no database.",
       {option("--policy", "NAME", "The policy (default standard)"),
        option("--outage", "DURATION", "Also show which attempt gets through after an outage this long")},
       "depesche schedule --outage 1h",
       show_schedule},
  };
}

}  // namespace depesche::cli
