#include "storage/replay.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/duration.h"
#include "core/event_patterns.h"
#include "core/fail.h"
#include "core/text.h"
#include "core/time.h"
#include "depesche/admin.h"
#include "service/session.h"
#include "storage/messages.h"
#include "storage/settings.h"

namespace depesche {
namespace {

void require_one_of(std::string_view choices, std::initializer_list<bool> given) {
  if (std::ranges::count(given, true) != 1) {
    fail(ErrorCode::invalid, "a replay needs exactly one of: {}", choices);
  }
}

void check_replay_range(const ReplayRequest& request, Time now, Duration retention) {
  if (request.since && request.until && *request.since >= *request.until) {
    fail(ErrorCode::invalid, "since ({}) must be before until ({})", format_time(*request.since),
         format_time(*request.until));
  }
  // "7d" ago was worked out a moment earlier, by the caller's clock.
  const auto earliest = request.since ? request.since : request.until;
  if (earliest && *earliest < now - retention - std::chrono::minutes(1)) {
    fail(
        ErrorCode::invalid,
        "{} is older than the retention of {}, so messages from then may be gone; choose a time after {}, or "
        "none for all that are kept",
        format_time(*earliest), format_duration(retention), format_time(now - retention));
  }
}

void select_recipients(service::Session& session, const ReplayRequest& request,
                       storage::ReplaySelection& selection) {
  if (request.all_targets) session.require_operator("replay for all targets");
  selection.tenant = session.tenant_scope(request.tenant);
  if (!request.target) return;
  const auto row = session.target(*request.target);
  if (row.state == "disabled") {
    fail(ErrorCode::conflict, "target {0} is disabled; resume it first, as with `target resume {0} --replay`",
         row.target.id);
  }
  selection.target = row.id;
  selection.tenant = row.tenant_id;
}

void select_message(service::Session& session, const std::string& id, storage::ReplaySelection& selection) {
  const auto message = MessageId::parse(id);
  const auto row = storage::find_message(session.db(), message);
  if (!row || selection.tenant.value_or(row->tenant) != row->tenant) {
    fail(ErrorCode::not_found, "unknown message {}; it is another tenant's, or its retention has ended",
         quote(id));
  }
  if (selection.target && std::ranges::count(row->targets, *selection.target) == 0) {
    fail(ErrorCode::not_found, "message {} was not published to that target", id);
  }
  if (row->cancelled) fail(ErrorCode::conflict, "message {} was cancelled; publish it anew instead", id);
  selection.message = message;
  selection.tenant = row->tenant;
  selection.after = std::max(selection.after, MessageId::first_at(message.published_at()));
  selection.up_to = std::min(selection.up_to, message);
}

storage::ReplaySelection checked_selection(service::Session& session, const ReplayRequest& request) {
  require_one_of("a target, a tenant, all targets",
                 {request.target.has_value(), request.tenant.has_value(), request.all_targets});
  require_one_of("the missed, all, a message", {request.missed, request.all, request.message.has_value()});
  const auto now = storage::database_time(session.db());
  check_replay_range(request, now, storage::read_settings(session.db()).retention);
  // Ending at the present keeps a long replay from chasing what is published meanwhile.
  storage::ReplaySelection selection{.missed = request.missed,
                                     .type_patterns = checked_event_patterns(request.types),
                                     .after = MessageId::first_at(request.since.value_or(Time::min())),
                                     .up_to = MessageId::first_at(std::min(request.until.value_or(now), now)),
                                     .ended_before = now,
                                     .dry_run = request.dry_run};
  select_recipients(session, request, selection);
  if (request.message) select_message(session, *request.message, selection);
  return selection;
}

std::string describe_replay(const ReplayRequest& request) {
  auto text = request.message.value_or(request.missed ? "missed" : "all");
  if (request.since) text += " since " + format_time(*request.since);
  if (request.until) text += " until " + format_time(*request.until);
  if (!request.types.empty()) text += fmt::format(" of type {}", fmt::join(request.types, ","));
  return text;
}

std::vector<std::string> replay_notes(storage::Connection& db, const storage::ReplaySelection& selection) {
  std::vector<std::string> notes;
  if (const auto count = storage::count_selected_targets(db, selection, "disabled")) {
    notes.push_back(fmt::format("disabled targets are left out ({}); resume them with --replay", count));
  }
  if (const auto count = storage::count_selected_targets(db, selection, "paused")) {
    notes.push_back(fmt::format("paused targets ({}) get nothing until they are resumed", count));
  }
  return notes;
}

/// How much of a run lies behind the cursor, judged by the time of publishing.
double share_done(const storage::ReplayRun& run, const MessageId& cursor) {
  const auto start = run.first.published_at();
  // In the same unit, so that the end is exactly 1.
  const std::chrono::duration<double, Duration::period> whole = run.last.published_at() - start;
  return whole.count() > 0 ? (cursor.published_at() - start) / whole : 1;
}

}  // namespace

ReplayResult Admin::replay(const ReplayRequest& request, const ReplayProgress& progress) {
  auto& session = this->session();
  const auto selection = checked_selection(session, request);
  auto& db = session.db();
  ReplayResult result{.dry_run = request.dry_run, .notes = replay_notes(db, selection)};
  session.transact([&] {
    if (request.missed) result.made_due = storage::hurry_retries(db, selection);
    if (request.dry_run) return;
    session.audit("replay", selection.tenant, request.target.value_or(request.tenant.value_or("all targets")),
                  describe_replay(request));
  });

  const auto runs = storage::replay_runs(db, selection);
  for (std::size_t done = 0; done < runs.size(); ++done) {
    const auto& run = runs[done];
    for (auto cursor = selection.after; cursor != run.last;) {
      storage::ReplayedBatch batch;
      session.transact([&] { batch = storage::replay_batch(db, selection, run, cursor); });
      cursor = batch.up_to;
      result.queued += batch.queued;
      result.made_due += batch.made_due;
      if (progress) {
        progress(result.queued,
                 (static_cast<double>(done) + share_done(run, cursor)) / static_cast<double>(runs.size()));
      }
    }
  }
  return result;
}

}  // namespace depesche
