#include "depesche/admin.h"

#include "service/paging.h"
#include "service/session.h"
#include "storage/audit.h"
#include "storage/migrate.h"
#include "storage/status.h"

namespace depesche {

Admin::Admin(Options options) : session_(std::make_unique<service::Session>(std::move(options))) {}
Admin::Admin(Admin&& other) noexcept = default;
Admin& Admin::operator=(Admin&& other) noexcept = default;
Admin::~Admin() = default;

void Admin::set_actor(std::string_view actor) { session_->set_actor(actor); }

void Admin::restrict_to_tenant(std::optional<std::string> tenant) {
  session_->restrict_to(std::move(tenant));
}

service::Session& Admin::session() {
  session_->drop_closed_connection();
  return *session_;
}

MigrationResult Admin::migrate() {
  session_->require_operator("migrate");
  storage::Connection db(session_->options().database_url);
  const int found = storage::migrate(db);
  return {.applied = storage::latest_schema_version() - found, .version = storage::latest_schema_version()};
}

std::string Admin::migration_sql() { return storage::migration_sql(); }

std::string Admin::generate_key() { return Keyring::generate_key(); }

Page<AuditEntry> Admin::list_audit(const AuditFilter& filter, const PageRequest& page) {
  auto& session = this->session();
  const auto tenant = session.tenant_scope(filter.tenant);
  auto entries = storage::audit_entries_before(session.db(), service::numeric_cursor<std::int64_t>(page),
                                               tenant, filter, service::rows_to_fetch(page));
  return service::page_of(std::move(entries), page, [](const auto& entry) { return entry.id; });
}

Status Admin::status() {
  session_->require_operator("see the status");
  return storage::read_status(session().db());
}

}  // namespace depesche
