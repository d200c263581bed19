#include "storage/api_keys.h"

#include "core/bytes.h"
#include "service/checks.h"
#include "service/credentials.h"
#include "service/paging.h"
#include "service/session.h"

namespace depesche {

CreatedApiKey create_api_key(Admin& admin, const std::string& name,
                             const std::optional<std::string>& tenant) {
  auto& session = admin.session();
  session.require_operator("create API keys");
  service::checked_name("an API key's name", name);
  CreatedApiKey created{.key = service::new_credential("dpk")};
  session.transact([&] {
    const auto tenant_id = session.tenant_scope(tenant);
    const auto stored = storage::insert_api_key(session.db(), name, tenant_id, {sha256(created.key)});
    if (!stored) {
      fail(ErrorCode::conflict, "there is an API key named {} already; revoke it or choose another name",
           quote(name));
    }
    session.audit("api_key.create", tenant_id, name);
    created.info = *stored;
  });
  return created;
}

Page<ApiKey> list_api_keys(Admin& admin, const PageRequest& page) {
  auto& session = admin.session();
  session.require_operator("list API keys");
  return service::page_of(storage::select_api_keys(session.db(), page.cursor, service::rows_to_fetch(page)),
                          page, [](const ApiKey& key) { return key.name; });
}

void revoke_api_key(Admin& admin, const std::string& name) {
  auto& session = admin.session();
  session.require_operator("revoke API keys");
  session.transact([&] {
    const auto revoked = storage::delete_api_key(session.db(), name);
    if (!revoked) {
      fail(ErrorCode::not_found, "unknown API key {}; list the keys to see their names", quote(name));
    }
    session.audit("api_key.revoke", session.tenant_scope(revoked->tenant), name);
  });
}

}  // namespace depesche
