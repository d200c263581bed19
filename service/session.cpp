#include "service/session.h"

#include <poll.h>

#include <algorithm>
#include <thread>

#include "core/fail.h"
#include "core/text.h"
#include "storage/audit.h"
#include "storage/migrate.h"

namespace depesche::service {
namespace {

[[noreturn]] void fail_unknown_target(std::string_view id) {
  fail(ErrorCode::not_found, "unknown target {}; list the targets to see their ids", quote(id));
}

}  // namespace

void Session::set_actor(std::string_view actor) { actor_ = valid_utf8(actor.substr(0, 300)); }

void Session::drop_closed_connection() {
  if (!connection_) return;
  // Between statements the server has nothing to say but goodbye.
  pollfd watched{connection_->socket(), POLLIN, 0};
  if (poll(&watched, 1, 0) > 0) connection_.reset();
}

storage::Connection& Session::db() {
  if (!connection_ || !connection_->usable()) {
    storage::Connection fresh(options_.database_url, storage::Connection::patient());
    storage::require_current_schema(fresh);
    connection_ = std::move(fresh);
  }
  return *connection_;
}

void Session::transact(const std::function<void()>& work) {
  auto& connection = db();
  for (int tries_left = 2;; --tries_left) {
    try {
      storage::Transaction transaction(connection);
      work();
      transaction.commit();
      return;
    } catch (const Error& error) {
      if (tries_left == 0 || error.code() != ErrorCode::unavailable || !connection.usable()) throw;
    }
  }
}

const Keyring& Session::keyring() {
  if (!keyring_) keyring_.emplace(options_.secret_key);
  return *keyring_;
}

void Session::require_operator(std::string_view what) const {
  if (restricted()) fail(ErrorCode::forbidden, "only the operator can {}", what);
}

storage::TenantRow Session::tenant(const std::string& id) {
  auto found = storage::find_tenant(db(), id);
  if (found && only_tenant_.value_or(id) == id) return std::move(*found);
  fail(ErrorCode::not_found, "unknown tenant {}{}", quote(id), restricted() ? "" : "; create it first");
}

storage::TargetRow Session::target_even_if_removed(const std::string& id) {
  auto found = storage::find_target(db(), id);
  if (!found || (only_tenant_ && *only_tenant_ != found->target.tenant)) fail_unknown_target(id);
  return std::move(*found);
}

storage::TargetRow Session::target(const std::string& id) {
  auto found = target_even_if_removed(id);
  if (found.state == "removed") fail_unknown_target(id);
  return found;
}

storage::TargetRow Session::locked_target(const std::string& id) {
  storage::lock_target(db(), id);
  return target(id);
}

std::optional<TenantId> Session::tenant_scope(const std::optional<std::string>& asked) {
  const auto& id = asked ? asked : only_tenant_;
  return id ? std::optional(tenant(*id).id) : std::nullopt;
}

void Session::audit(std::string_view action, std::optional<TenantId> tenant, std::string_view subject,
                    std::string_view detail) {
  storage::insert_audit_entry(db(), actor_, action, tenant, subject, detail);
}

void Session::await(const storage::Announcement& announcement) {
  using namespace std::chrono_literals;
  // Far longer than a lease: only a worker that lives but cannot write takes this long.
  const auto give_up_at = std::chrono::steady_clock::now() + 60s;
  for (auto pause = 1ms; !storage::is_binding(db(), announcement); pause = std::min(pause * 2, 50ms)) {
    if (std::chrono::steady_clock::now() > give_up_at) {
      fail(ErrorCode::unconfirmed,
           "the change is saved, but a worker has not confirmed it within 60s; its log says why");
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace depesche::service
