#include <sstream>

#include "tests/service/fixture.h"

namespace depesche::test {
namespace {

using enum ErrorCode;
using Tenants = Library;

TEST_F(Tenants, AreListedInPagesWithoutTheOperator) {
  for (const auto* id : {"zeta", "beta"}) admin.create_tenant({.id = id, .owner_email = "a@b.example"});
  const auto first = admin.list_tenants({.limit = 2});
  EXPECT_THAT(first.data,
              ElementsAre(testing::Field(&Tenant::id, "acme"), testing::Field(&Tenant::id, "beta")));
  const auto second = admin.list_tenants({.limit = 1, .cursor = first.next_cursor.value()});
  EXPECT_THAT(second.data, ElementsAre(testing::Field(&Tenant::id, "zeta")));
  EXPECT_EQ(second.next_cursor, std::nullopt);
  EXPECT_TRUE(fails(invalid, "limit", [&] { admin.list_tenants({.limit = 0}); }));
}

TEST_F(Tenants, AnUpdateKeepsWhatItDoesNotName) {
  admin.update_tenant("acme", {.name = "Acme GmbH"});
  const auto tenant = admin.update_tenant("acme", {.language = "de"});
  EXPECT_EQ(tenant.name, "Acme GmbH");
  EXPECT_EQ(tenant.language, "de");
  EXPECT_EQ(tenant.owner_email, "owner@acme.example");
}

TEST_F(Tenants, BadInputChangesNothing) {
  const auto create = [&](const NewTenant& tenant) {
    return [this, tenant] { admin.create_tenant(tenant); };
  };
  EXPECT_TRUE(refuses(conflict, "exists", create({.id = "acme", .owner_email = "x@y.example"})));
  EXPECT_TRUE(refuses(invalid, "reserved", create({.id = "operator", .owner_email = "x@y.example"})));
  EXPECT_TRUE(refuses(invalid, "tenant id", create({.id = "a/b", .owner_email = "x@y.example"})));
  EXPECT_TRUE(refuses(invalid, "mail address", create({.id = "new"})));
  EXPECT_TRUE(
      refuses(invalid, "mail address", create({.id = "new", .owner_email = "x@y.example\r\nBcc: z"})));
  EXPECT_TRUE(refuses(invalid, "de or en", [&] { admin.update_tenant("acme", {.language = "fr"}); }));
  EXPECT_TRUE(refuses(not_found, "nobody", [&] { admin.remove_tenant("nobody"); }));
  EXPECT_TRUE(refuses(invalid, "reserved", [&] { admin.remove_tenant("operator"); }));
}

TEST_F(Tenants, RemovingOneErasesItsDataAndNoOtherTenants) {
  admin.create_tenant({.id = "other", .owner_email = "owner@other.example"});
  add_target({.tenant = "other"});
  const auto kept = publish({.tenant = "other"});
  await_retry(kept);
  const auto target = add_target({.url = "https://hooks.acme.example/token"});
  deliver(publish({.idempotency_key = "k"}));
  discard(publish());
  disable(target);
  publish_many(10'001);

  admin.remove_tenant("acme");
  EXPECT_THAT(dump(), Not(HasSubstr("acme.example")));
  for (const auto* table : {"messages", "queue", "attempts", "targets", "secrets"}) {
    EXPECT_EQ(count(table), 1) << table;
  }
  for (const auto* table : {"dead_letters", "idempotency_keys", "digest_entries", "outbox"}) {
    EXPECT_EQ(count(table), 0) << table;
  }
  EXPECT_EQ(states(kept), "pending");
  EXPECT_EQ(admin.list_audit().data.at(0).action, "tenant.remove");
  EXPECT_TRUE(fails(not_found, "acme", [&] { publish(); }));
}

class TenantScope : public Library {
 protected:
  TenantScope() {
    admin.create_tenant({.id = "other", .owner_email = "owner@other.example"});
    own_target = add_target();
    own_message = publish();
    foreign_target = add_target({.tenant = "other"});
    foreign_message = publish({.tenant = "other"});
    discard(foreign_message);
    admin.restrict_to_tenant("acme");
  }
  std::string own_target, own_message, foreign_target, foreign_message;
};

TEST_F(TenantScope, ListsHoldOnlyItsOwn) {
  EXPECT_THAT(listed({}), ElementsAre(own_message));
  EXPECT_THAT(listed({.states = {DeliveryState::discarded}}), IsEmpty());
  EXPECT_THAT(listed({.type = "tender.published"}), ElementsAre(own_message));
  EXPECT_THAT(admin.list_targets().data, ElementsAre(testing::Field(&Target::id, own_target)));
  EXPECT_THAT(admin.list_tenants().data, ElementsAre(testing::Field(&Tenant::id, "acme")));
  EXPECT_THAT(admin.list_audit().data,
              testing::AllOf(SizeIs(2), testing::Each(testing::Field(&AuditEntry::tenant, "acme"))));
  admin.restrict_to_tenant(std::nullopt);
  EXPECT_THAT(listed({}), SizeIs(2));
}

TEST_F(TenantScope, AnotherTenantsIdsAreNotFound) {
  const std::vector<std::function<void()>> actions{
      [&] { admin.show_tenant("other"); },
      [&] { add_target({.tenant = "other"}); },
      [&] { admin.list_targets({.tenant = "other"}); },
      [&] { admin.show_target(foreign_target); },
      [&] { admin.update_target(foreign_target, {.ordered = true}); },
      [&] { admin.pause_target(foreign_target); },
      [&] { admin.resume_target(foreign_target, true); },
      [&] { admin.remove_target(foreign_target); },
      [&] { admin.test_target(foreign_target); },
      [&] { admin.count_dead_letters(foreign_target); },
      [&] { admin.target_days(foreign_target); },
      [&] { admin.show_secret(foreign_target); },
      [&] { admin.renew_secret(foreign_target); },
      [&] { admin.replace_secret(foreign_target); },
      [&] { admin.list_messages({.tenant = "other"}); },
      [&] { admin.list_messages({.target = foreign_target}); },
      [&] { admin.show_message(foreign_message); },
      [&] { admin.replay({.tenant = "other", .all = true}); },
      [&] { admin.replay({.target = foreign_target, .missed = true}); },
      [&] { admin.replay({.tenant = "acme", .message = foreign_message}); },
      [&] { admin.list_audit({.tenant = "other"}); },
  };
  for (std::size_t i = 0; i < actions.size(); ++i) {
    EXPECT_TRUE(refuses(not_found, "unknown", actions[i])) << i;
  }
}

TEST_F(TenantScope, WhatIsTheOperatorsIsForbidden) {
  std::istringstream lines("1\n");
  const std::vector<std::function<void()>> actions{
      [&] { admin.migrate(); },
      [&] { admin.create_tenant({.id = "new", .owner_email = "a@b.example"}); },
      [&] { admin.update_tenant("acme", {.language = "de"}); },
      [&] { admin.remove_tenant("acme"); },
      [&] { add_target({.policy = "ryh"}); },
      [&] { admin.update_target(own_target, {.policy = "ryh"}); },
      [&] { admin.reencrypt_secrets(); },
      [&] { publish(); },
      [&] { admin.publish_lines({.tenant = "acme", .type = "a.b"}, lines); },
      [&] { admin.cancel_message(own_message); },
      [&] { admin.replay({.all_targets = true, .all = true}); },
      [&] { admin.list_policies(); },
      [&] { admin.show_policy("standard"); },
      [&] { admin.create_policy("mine", "standard"); },
      [&] { admin.schedule(); },
      [&] { admin.set_setting("sending", "off"); },
      [&] { admin.status(); },
      [&] { admin.doctor(); },
  };
  for (std::size_t i = 0; i < actions.size(); ++i) {
    EXPECT_TRUE(refuses(forbidden, "only the operator", actions[i])) << i;
  }
}

}  // namespace
}  // namespace depesche::test
