#include "cli/catalogue.h"
#include "cli/invocation.h"
#include "cli/progress_bar.h"

namespace depesche::cli {
namespace {

void print_replay(const ReplayResult& result) {
  say("{} {}.", result.dry_run ? "Would queue" : "Queued",
      count_text(result.queued, "delivery", "deliveries"));
  if (result.made_due > 0) {
    say("{} {} due now.", result.dry_run ? "Would make" : "Made",
        count_text(result.made_due, "pending delivery", "pending deliveries"));
  }
  for (const auto& remark : result.notes) print_line(remark, Style::warning);
}

void replay(Invocation& call) {
  call.require_one_of({"--target", "--tenant", "--all-targets"});
  call.require_one_of({"--missed", "--all", "--message"});
  const ReplayRequest request{.target = call.optional("--target"),
                              .tenant = call.optional("--tenant"),
                              .all_targets = call.has("--all-targets"),
                              .missed = call.has("--missed"),
                              .all = call.has("--all"),
                              .message = call.optional("--message"),
                              .since = call.time("--since"),
                              .until = call.time("--until"),
                              .types = call.list("--type"),
                              .dry_run = call.has("--dry-run")};
  if (call.will_confirm() && !request.dry_run && !request.message) {
    auto trial = request;
    trial.dry_run = true;
    const auto count = call.admin().replay(trial).queued;
    if (count > 0) call.confirm(fmt::format("Queue {} again?", count_text(count, "delivery", "deliveries")));
  }
  const auto result = call.admin().replay(request, ProgressBar().callback());
  call.report(result, print_replay);
}

}  // namespace

Commands replay_commands() {
  return {
      {"replay",
       "Send messages again",
       "Say to whom (`--target`, `--tenant` or `--all-targets`) and what (`--missed`, `--all` or "
       "`--message`). A replay keeps the message's id and bytes, and live messages go first.",
       {option("--target", "ID", "To this target"), option("--tenant", "ID", "To all targets of this tenant"),
        flag("--all-targets", "To every target"),
        flag("--missed", "What was missed or discarded; waiting retries also become due"),
        flag("--all", "Everything that is still kept, also what was delivered"),
        option("--message", "ID", "This one message"),
        option("--since", "TIME", "Only what was published from this time on"),
        option("--until", "TIME", "Only what was published before this time"),
        option("--type", "A,B", "Only these types or patterns", Occurs::repeated),
        flag("--dry-run", "Count, and change nothing"), yes_flag()},
       "depesche replay --target $TARGET --missed --since 2d",
       replay},
  };
}

}  // namespace depesche::cli
