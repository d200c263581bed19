#include "cli/catalogue.h"
#include "cli/invocation.h"
#include "core/fail.h"

namespace depesche::cli {
namespace {

std::string backlog_text(const Status& status) {
  auto text = (status.backlog_is_estimate ? "about " : "") +
              count_text(status.backlog, "pending delivery", "pending deliveries");
  if (status.backlog_age) text += ", the oldest due for " + span_text(*status.backlog_age);
  return text;
}

std::string mail_text(const Status& status) {
  if (!status.mail_enabled) return "off";
  return fmt::format(
      "{} waiting, {} refused{}", status.mail_waiting, status.mail_refused,
      status.smtp_configured ? "" : "; no worker has an SMTP server (--smtp-url), so mail waits");
}

void print_status(const Status& status) {
  print_fields({
      {"Sending", status.sending ? "on" : "off; turn it on with `depesche setting set sending on`"},
      {"Backlog", backlog_text(status)},
      {"Targets", fmt::format("{} active ({} throttled), {} paused, {} disabled", status.active_targets,
                              status.throttled_targets, status.paused_targets, status.disabled_targets)},
      {"Mail", mail_text(status)},
      {"Mail error", status.mail_error.value_or("")},
      {"Workers", status.workers.empty() ? "none; nothing is delivered until you start `depesche worker`"
                                         : std::to_string(status.workers.size())},
  });
  if (status.workers.empty()) return;
  std::vector<Row> rows;
  rows.reserve(status.workers.size());
  for (const auto& worker : status.workers) {
    rows.push_back({worker.id, worker.name, time_text(worker.started_at), std::to_string(worker.targets),
                    worker.sends_mail ? "yes" : "no"});
  }
  print_line();
  print_table({"WORKER", "PROCESS", "STARTED", "TARGETS", "SMTP"}, rows);
}

void show_status(Invocation& call) { call.report(call.admin().status(), print_status); }

void print_checks(const Page<Check>& checks) {
  std::vector<Row> rows;
  for (const auto& check : checks.data) {
    const auto* mark = check.result == CheckResult::failed ? "FAILED" : "warning";
    rows.push_back({check.result == CheckResult::ok ? "ok" : mark, check.name, check.detail});
    if (!check.fix.empty()) rows.push_back({"", "", "Fix: " + check.fix});
  }
  print_table({}, rows);
}

void doctor(Invocation& call) {
  const Page<Check> checks{call.admin().doctor()};
  call.report(checks, print_checks);
  const auto failed = std::ranges::find(checks.data, CheckResult::failed, &Check::result);
  if (failed != checks.data.end()) {
    fail(ErrorCode::misconfigured, "the {} check failed; {}", failed->name, failed->fix);
  }
}

void list_audit(Invocation& call) {
  const AuditFilter filter{call.optional("--tenant"), call.optional("--subject"), call.time("--since")};
  call.report_table(
      call.fetch<AuditEntry>([&](const auto& page) { return call.admin().list_audit(filter, page); }),
      "entries", {"TIME", "ACTOR", "ACTION", "TENANT", "SUBJECT", "DETAIL"}, [](const AuditEntry& entry) {
        return Row{time_text(entry.at),        entry.actor,   entry.action,
                   entry.tenant.value_or("-"), entry.subject, entry.detail};
      });
}

}  // namespace

Commands status_commands() {
  return {
      {"status",
       "Show the backlog, the targets, mail and the workers",
       "",
       {},
       "depesche status",
       show_status},
      {"doctor",
       "Check the installation and say how to fix it",
       "It looks at the database, schema, key, clocks, replication, trust store, SMTP server and workers. It "
       "exits with 1 if a check fails; warnings do not count.",
       {},
       "depesche doctor",
       doctor},
      {"audit", "List who changed what, newest first", "",
       with_paging({option("--tenant", "ID", "Only this tenant's entries"),
                    option("--subject", "ID", "Only those about this target, policy or message"),
                    option("--since", "TIME", "Only those from this time on")}),
       "depesche audit --tenant acme --since 7d", list_audit},
  };
}

}  // namespace depesche::cli
