#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/keyring.h"
#include "depesche/options.h"
#include "storage/binding.h"
#include "storage/connection.h"
#include "storage/targets.h"
#include "storage/tenants.h"

namespace depesche::service {

/// What all operations share: the connection, who is acting, and what they may see.
/// Operations get tenants and targets only from here, which is what keeps tenants apart.
class Session {
 public:
  explicit Session(Options options) : options_(std::move(options)) {}

  void set_actor(std::string_view actor);
  void restrict_to(std::optional<std::string> tenant) { only_tenant_ = std::move(tenant); }

  /// Lets go of a connection that the server has closed. Not for the middle of a transaction.
  void drop_closed_connection();
  /// Connects if need be, and then checks the schema.
  storage::Connection& db();
  /// Runs `work` in a transaction, and again if that loses a deadlock.
  void transact(const std::function<void()>& work);

  [[nodiscard]] const Options& options() const { return options_; }
  const Keyring& keyring();

  [[nodiscard]] bool restricted() const { return only_tenant_.has_value(); }
  /// Throws `forbidden`, with "only the operator can " and `what`, if restricted to a tenant.
  void require_operator(std::string_view what) const;

  /// These throw `not_found` alike for what does not exist and for what is another tenant's.
  storage::TenantRow tenant(const std::string& id);
  storage::TargetRow target(const std::string& id);
  storage::TargetRow target_even_if_removed(const std::string& id);
  storage::TargetRow locked_target(const std::string& id);
  /// The tenant to limit a list to: the one asked for, else the one we are restricted to, else none.
  std::optional<TenantId> tenant_scope(const std::optional<std::string>& asked);

  /// Call it in the transaction that makes the change.
  void audit(std::string_view action, std::optional<TenantId> tenant, std::string_view subject,
             std::string_view detail = "");

  /// Waits until a committed change binds the workers.
  void await(const storage::Announcement& announcement);

 private:
  Options options_;
  std::string actor_ = "library";
  std::optional<std::string> only_tenant_;
  std::optional<storage::Connection> connection_;
  std::optional<Keyring> keyring_;
};

}  // namespace depesche::service
