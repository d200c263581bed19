#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/catalogue.h"
#include "cli/input.h"
#include "cli/invocation.h"
#include "cli/progress_bar.h"
#include "cli/target_text.h"
#include "core/fail.h"
#include "core/text.h"

namespace depesche::cli {
namespace {

std::vector<std::string> given_headers(const Invocation& call) {
  auto headers = call.all("--header");
  if (const auto path = call.optional("--header-file")) {
    const auto lines = split(read_text(*path, "--header-file"), "\r\n");
    if (lines.empty()) fail(ErrorCode::invalid, "--header-file {} has no header in it", quote(*path));
    headers.insert(headers.end(), lines.begin(), lines.end());
  }
  return headers;
}

void add_target(Invocation& call) {
  const NewTarget target{.tenant = call.text("--tenant"),
                         .url = call.text("--url"),
                         .events = call.list("--events"),
                         .environment = call.optional("--environment"),
                         .policy = call.optional("--policy"),
                         .headers = given_headers(call),
                         .secret = call.secret(),
                         .rate_limit = call.count("--rate-limit", 0),
                         .ordered = call.has("--ordered"),
                         .description = call.text("--description")};
  call.report(call.admin().add_target(target), print_added_target);
}

void list_targets(Invocation& call) {
  TargetFilter filter{.tenant = call.optional("--tenant")};
  if (call.has("--state")) filter.state = parse_target_state(call.text("--state"));
  // URLs often hold tokens, and a list is what gets pasted into a chat.
  call.report_table(
      call.fetch<Target>([&](const auto& page) { return call.admin().list_targets(filter, page); }),
      "targets", {"ID", "TENANT", "STATE", "ENVIRONMENT", "POLICY", "HOST", "EVENTS"},
      [](const Target& target) {
        return Row{target.id,
                   target.tenant,
                   state_text(target),
                   target.environment,
                   target.policy,
                   target.host,
                   fmt::to_string(fmt::join(target.events, ","))};
      });
}

void show_target(Invocation& call) { call.report(call.admin().show_target(call.text("ID")), print_target); }

void update_target(Invocation& call) {
  call.allow_one_of({"--ordered", "--unordered"});
  call.allow_one_of({"--header", "--no-headers"});
  call.allow_one_of({"--header-file", "--no-headers"});
  TargetUpdate update{.url = call.optional("--url"),
                      .policy = call.optional("--policy"),
                      .rate_limit = call.count("--rate-limit", 0),
                      .description = call.optional("--description")};
  if (call.has("--events")) update.events = call.list("--events");
  if (call.has("--header") || call.has("--header-file") || call.has("--no-headers")) {
    update.headers = given_headers(call);
  }
  if (call.has("--ordered") || call.has("--unordered")) update.ordered = call.has("--ordered");
  call.report(call.admin().update_target(call.text("ID"), update), print_target);
}

void pause_target(Invocation& call) {
  call.report(call.admin().pause_target(call.text("ID")), [](const Target& target) {
    say("{} is paused. Its deliveries wait until you resume it.", target.id);
  });
}

void resume_target(Invocation& call) {
  const auto resumed =
      call.admin().resume_target(call.text("ID"), call.has("--replay"), ProgressBar().callback());
  call.report(resumed, print_resumed_target);
}

void remove_target(Invocation& call) {
  const auto id = call.text("ID");
  call.confirm(fmt::format("Remove the target {} and cancel its pending deliveries?", id));
  call.admin().remove_target(id);
  call.report_done({{"id", id}, {"removed", true}}, fmt::format("Removed the target {}.", id));
}

void test_target(Invocation& call) {
  const auto result = call.admin().test_target(call.text("ID"));
  call.report(result, [&](const auto&) {
    print_fields({{"Message", result.message_id},
                  {"With the other key", result.repeated ? answer_text(*result.repeated) : ""},
                  {"Answer", answer_text(result.attempt)},
                  {"Took", span_text(result.attempt.duration)},
                  {"Response", result.attempt.response.value_or("")}});
  });
  if (!result.delivered) {
    fail(ErrorCode::unavailable, "the test message was not delivered: {}", answer_text(result.attempt));
  }
}

Parameters target_parameters(Occurs url) {
  return {option("--url", "URL", "The receiver's HTTPS address", url),
          option("--events", "A,B", "Types or patterns such as `tender.*`, at first all", Occurs::repeated),
          option("--policy", "NAME", "Signature, retries and limits (at first the setting `default_policy`)"),
          option("--header", "'NAME: VALUE'", "A header for each request; its value is kept secret",
                 Occurs::repeated),
          option("--header-file", "FILE", "The same from a file, one a line, or - for standard input"),
          option("--rate-limit", "N", "The most requests a second; 0 for no limit"),
          flag("--ordered", "Send one at a time, in the order of publishing"),
          option("--description", "TEXT", "A note for people")};
}

}  // namespace

Commands target_commands() {
  const auto id = argument("ID", "The target");
  return {
      {"target add", "Add a receiving URL to a tenant",
       "It prints the secret that the receiver verifies requests with.",
       Parameters{option("--tenant", "ID", "Whose messages it receives", Occurs::required)} +
           target_parameters(Occurs::required) +
           Parameters{option("--environment", "NAME", "Needed once there are several")} +
           secret_options("Import this secret rather than make one"),
       "depesche target add --tenant acme --url https://acme.example/hooks --events 'tender.*'", add_target},
      {"target list", "List targets", "",
       with_paging({option("--tenant", "ID", "Only this tenant's"),
                    option("--state", "STATE", "Only the active, paused or disabled ones")}),
       "depesche target list --state disabled", list_targets},
      {"target show", "Show a target and its state", "", {id}, "depesche target show $TARGET", show_target},
      {"target update", "Change a target",
       "Once it returns, no request starts to the old URL. Headers given here replace all earlier ones.",
       Parameters{id} + target_parameters(Occurs::optional) +
           Parameters{flag("--unordered", "Send in parallel again"),
                      flag("--no-headers", "Remove all its headers")},
       "depesche target update $TARGET --rate-limit 20", update_target},
      {"target pause",
       "Hold a target's deliveries",
       "They wait, and flow again on resume.",
       {id},
       "depesche target pause $TARGET",
       pause_target},
      {"target resume",
       "Make a paused or disabled target active",
       "",
       {id, flag("--replay", "Also queue everything that it missed or that was discarded")},
       "depesche target resume $TARGET --replay",
       resume_target},
      {"target remove",
       "Remove a target and cancel its deliveries",
       "",
       {id, yes_flag()},
       "depesche target remove $TARGET",
       remove_target},
      {"target test",
       "Send a test message and show the answer",
       "It sends one `webhook.test` message from this process, with no retries, and exits with 1 unless the "
       "answer is 2xx.",
       {id},
       "depesche target test $TARGET",
       test_target},
  };
}

}  // namespace depesche::cli
