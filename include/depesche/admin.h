#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "depesche/message.h"
#include "depesche/operations.h"
#include "depesche/options.h"
#include "depesche/page.h"
#include "depesche/target.h"
#include "depesche/tenant.h"

namespace depesche {

namespace service {
class Session;
}

/// Every administrative operation. The CLI, the HTTP API and the portal are built on this class.
///
/// An Admin holds one database connection, opened by the first call and again by the first call
/// after an outage. Use it from one thread at a time. A call that throws Error has changed
/// nothing, unless its comment says otherwise. Changes are written to the audit log.
///
/// A call that *binds* returns only once no worker can start a request on the old state: within
/// milliseconds, or when the lease of a dead worker has run out.
class Admin {
 public:
  explicit Admin(Options options);
  Admin(Admin&& other) noexcept;
  Admin& operator=(Admin&& other) noexcept;
  Admin(const Admin&) = delete;
  Admin& operator=(const Admin&) = delete;
  ~Admin();

  /// Names who acts in the audit log from now on. The default is "library".
  void set_actor(std::string_view actor);

  /// Limits later calls to what this tenant's owner may do, or with nullopt lifts the limit.
  /// Lists hold only its own, other tenants' ids are `not_found`, and what is the operator's alone
  /// (publishing, cancelling, policies, changing tenants or settings, status) is `forbidden`.
  void restrict_to_tenant(std::optional<std::string> tenant);

  /// Creates or upgrades the schema `depesche`. Safe to run from several processes at once.
  MigrationResult migrate();
  /// The SQL that migrate() runs on an empty database, for other migration tools.
  static std::string migration_sql();
  /// A new value for Options::secret_key.
  static std::string generate_key();

  Tenant create_tenant(const NewTenant& tenant);
  Page<Tenant> list_tenants(const PageRequest& page = {});
  Tenant show_tenant(const std::string& id);
  Tenant update_tenant(const std::string& id, const TenantUpdate& update);
  /// Erases the tenant with its targets, messages and logs. Binds. If interrupted, call it again.
  void remove_tenant(const std::string& id);

  AddedTarget add_target(const NewTarget& target);
  Page<Target> list_targets(const TargetFilter& filter = {}, const PageRequest& page = {});
  Target show_target(const std::string& id);
  /// Binds.
  Target update_target(const std::string& id, const TargetUpdate& update);
  /// Deliveries wait until it is resumed. Binds.
  Target pause_target(const std::string& id);
  /// Makes a paused or disabled target active; `replay` also queues what it missed or discarded.
  ResumedTarget resume_target(const std::string& id, bool replay = false,
                              const ReplayProgress& progress = {});
  /// Cancels its deliveries. Binds.
  void remove_target(const std::string& id);
  /// Sends one `webhook.test` message from this process and reports the answer.
  TestResult test_target(const std::string& id);
  /// Counting millions takes a while. With `most` it stops there, and the result covers only those counted.
  DeadLetters count_dead_letters(const std::string& target, std::optional<int> most = std::nullopt);
  /// The last seven days, oldest first, today included.
  std::vector<TargetDay> target_days(const std::string& target);

  /// `forbidden` if the policy shows a secret only when it is made.
  TargetSecret show_secret(const std::string& target);
  /// Adds a secret, new or imported. Older ones keep signing for the policy's `secret_overlap`. Binds.
  TargetSecret renew_secret(const std::string& target, const std::optional<std::string>& imported = {});
  /// Like renew_secret(), but all older secrets stop at once. Binds.
  TargetSecret replace_secret(const std::string& target, const std::optional<std::string>& imported = {});
  /// Encrypts all secrets anew under the first key of Options::secret_key, so that the others can
  /// be retired. Returns the number of targets changed. If interrupted, call it again.
  std::int64_t reencrypt_secrets();

  /// Publishes in a transaction of its own, and returns the id. To join yours, see publish.h.
  std::string publish(const NewMessage& message);
  /// Publishes all or none in one commit, and returns the ids in order.
  std::vector<std::string> publish(const std::vector<NewMessage>& messages);
  /// Publishes each line of JSON Lines as the body of `common`, all or none, in constant memory.
  /// An idempotency key gets ":" and the message's number appended. Errors name the line.
  std::int64_t publish_lines(const NewMessage& common, std::istream& lines);

  /// Newest first.
  Page<Message> list_messages(const MessageFilter& filter = {}, const PageRequest& page = {});
  Message show_message(const std::string& id);
  /// Withdraws the message from all its targets; `erase` also removes its body. Binds.
  CancelResult cancel_message(const std::string& id, bool erase = false);
  /// Queues deliveries again, in batches that each commit. If interrupted, call it again.
  ReplayResult replay(const ReplayRequest& request, const ReplayProgress& progress = {});

  Page<PolicyInfo> list_policies(const PageRequest& page = {});
  PolicyInfo show_policy(const std::string& name);
  PolicyInfo create_policy(const std::string& name, const std::string& from,
                           const PolicyValues& changes = {});
  /// When each attempt comes. For a built-in policy it needs no database.
  Schedule schedule(const std::string& policy = "standard", std::optional<Duration> outage = {});

  /// Also open to an Admin that is restricted to a tenant, whose pages show some of them.
  std::vector<Setting> list_settings();
  /// Turning `sending` off binds.
  Setting set_setting(const std::string& key, const std::string& value);

  /// Newest first.
  Page<AuditEntry> list_audit(const AuditFilter& filter = {}, const PageRequest& page = {});
  Status status();
  /// Checks this installation. What is wrong is reported, not thrown.
  std::vector<Check> doctor();

  /// For Depesche's own front ends; the type is not part of the installed headers.
  service::Session& session();

 private:
  std::unique_ptr<service::Session> session_;
};

}  // namespace depesche
