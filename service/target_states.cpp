// Pausing, resuming and removing targets.
#include "core/fail.h"
#include "depesche/admin.h"
#include "service/session.h"
#include "storage/planning.h"
#include "storage/secrets.h"

namespace depesche {
namespace {

void set_all_aside(storage::Connection& db, TargetId target) {
  while (storage::set_aside_batch(db, target)) {
  }
}

}  // namespace

Target Admin::pause_target(const std::string& id) {
  auto& session = this->session();
  storage::Announcement announcement;
  session.transact([&] {
    const auto row = session.locked_target(id);
    if (row.state == "disabled") {
      fail(ErrorCode::conflict,
           "target {} is disabled and gets no requests as it is; resume it before pausing", id);
    }
    storage::set_target_state(session.db(), row.id, "paused");
    session.audit("target.pause", row.tenant_id, id);
    announcement = storage::announce_change(session.db(), {row.id});
  });
  session.await(announcement);
  return show_target(id);
}

ResumedTarget Admin::resume_target(const std::string& id, bool replay, const ReplayProgress& progress) {
  auto& session = this->session();
  // What was queued for a disabled target is missed, and must not start to flow by itself. The bulk of
  // it is set aside before the target is locked.
  const auto target = session.target(id).id;
  set_all_aside(session.db(), target);
  session.transact([&] {
    auto& db = session.db();
    storage::share_segments(db);
    const auto row = session.locked_target(id);
    set_all_aside(db, target);
    storage::set_target_state(db, target, "active");
    storage::clear_failures(db, target);
    session.audit("target.resume", row.tenant_id, id, "was " + row.state);
    storage::announce_change(db, {target});
  });
  ResumedTarget resumed{.target = show_target(id)};
  if (replay) resumed.queued = this->replay({.target = id, .missed = true}, progress).queued;
  resumed.dead_letters = count_dead_letters(id);
  return resumed;
}

void Admin::remove_target(const std::string& id) {
  auto& session = this->session();
  storage::TargetRow row;
  storage::Announcement announcement;
  session.transact([&] {
    auto& db = session.db();
    // The row stays, since the log of its deliveries names it. Its secrets go.
    row = session.locked_target(id);
    row.sealed_headers.reset();
    storage::update_target(db, row);
    storage::delete_secrets(db, row.id);
    storage::set_target_state(db, row.id, "removed");
    session.audit("target.remove", row.tenant_id, id);
    announcement = storage::announce_change(db, {row.id});
  });
  session.await(announcement);
  set_all_aside(session.db(), row.id);
}

}  // namespace depesche
