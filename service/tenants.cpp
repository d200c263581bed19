#include "storage/tenants.h"

#include <fmt/ranges.h>

#include "depesche/admin.h"
#include "service/paging.h"
#include "service/session.h"
#include "storage/erasure.h"

namespace depesche {
namespace {

void refuse_reserved_tenant(std::string_view id) {
  if (id != storage::operator_tenant) return;
  fail(ErrorCode::invalid, "the tenant {} is reserved for Depesche's own events and always exists",
       quote(id));
}

}  // namespace

Tenant Admin::create_tenant(const NewTenant& tenant) {
  auto& session = this->session();
  session.require_operator("create tenants");
  refuse_reserved_tenant(tenant.id);
  Tenant created;
  session.transact([&] {
    const auto row = storage::insert_tenant(session.db(), tenant);
    if (!row) {
      fail(ErrorCode::conflict, "tenant {} exists already; update it, or choose another id",
           quote(tenant.id));
    }
    session.audit("tenant.create", row->id, tenant.id);
    created = row->tenant;
  });
  return created;
}

Page<Tenant> Admin::list_tenants(const PageRequest& page) {
  auto& session = this->session();
  auto tenants = storage::tenants_after(session.db(), page.cursor, session.tenant_scope({}),
                                        service::rows_to_fetch(page));
  return service::page_of(std::move(tenants), page, [](const auto& tenant) { return tenant.id; });
}

Tenant Admin::show_tenant(const std::string& id) { return session().tenant(id).tenant; }

Tenant Admin::update_tenant(const std::string& id, const TenantUpdate& update) {
  auto& session = this->session();
  session.require_operator("change tenants");
  Tenant updated;
  session.transact([&] {
    const auto before = session.tenant(id);
    updated = storage::update_tenant(session.db(), before.id, update).tenant;
    std::vector<std::string_view> changed;
    if (updated.owner_email != before.tenant.owner_email) changed.emplace_back("owner_email");
    if (updated.language != before.tenant.language) changed.emplace_back("language");
    if (updated.name != before.tenant.name) changed.emplace_back("name");
    if (!changed.empty()) {
      session.audit("tenant.update", before.id, id, fmt::to_string(fmt::join(changed, ", ")));
    }
  });
  return updated;
}

void Admin::remove_tenant(const std::string& id) {
  auto& session = this->session();
  session.require_operator("remove tenants");
  refuse_reserved_tenant(id);
  const auto tenant = session.tenant(id).id;
  std::vector<TargetId> targets;
  storage::Announcement announcement;
  session.transact([&] {
    targets = storage::remove_targets_of(session.db(), tenant);
    announcement = storage::announce_change(session.db(), targets);
    session.audit("tenant.remove", tenant, id);
  });
  session.await(announcement);
  // The tenant goes last, so that an interrupted call can be repeated.
  storage::erase_traffic(session.db(), tenant, targets);
  session.transact([&] { storage::delete_tenant(session.db(), tenant); });
  storage::erase_traffic(session.db(), tenant, targets);  // what was published meanwhile
}

}  // namespace depesche
