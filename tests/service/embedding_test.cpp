#include <fmt/format.h>
#include <libpq-fe.h>
#include <unistd.h>

#include <pqxx/pqxx>

#include "core/handle.h"
#include "tests/service/fixture.h"

namespace depesche::test {
namespace {

using enum ErrorCode;
using Embedding = Library;

NewMessage message_with(const std::string& body) { return {.tenant = "acme", .type = "a.b", .body = body}; }

/// Roles belong to the whole cluster, which other test programs share.
std::string new_role(storage::Connection& db, const std::string& purpose) {
  static int made = 0;
  auto name = fmt::format("{}_{}_{}", purpose, getpid(), ++made);
  db.execute(fmt::format("CREATE ROLE {} LOGIN", name));
  return name;
}

TEST_F(Embedding, P1PublishingJoinsALibpqxxTransaction) {
  add_target();
  pqxx::connection connection(database.url() + "?client_encoding=LATIN1");
  {
    pqxx::work rolled_back(connection);
    depesche::publish(rolled_back, message_with("1"));
  }
  const std::string body = R"({"text": "it's \\ \" ü 🙂"})";
  pqxx::work transaction(connection);
  const auto id = depesche::publish(transaction, message_with(body));
  transaction.commit();
  EXPECT_THAT(listed({}), ElementsAre(id));
  EXPECT_EQ(admin.show_message(id).body, body);
  EXPECT_EQ(states(id), "pending");
}

TEST_F(Embedding, P1PublishingJoinsATransactionOnAPGconn) {
  const Handle<PGconn, PQfinish> connection(PQconnectdb(database.url().c_str()));
  PQclear(PQexec(connection.get(), "BEGIN"));
  ensure_tenant(connection.get(), "new", {.owner_email = "owner@new.example"});
  const auto id = depesche::publish(
      connection.get(),
      {.tenant = "new", .type = "a.b", .body = "1", .envelope = true, .occurred_at = Time(Duration(1))});
  EXPECT_EQ(publish_if_tenant_exists(connection.get(), {.tenant = "nobody", .type = "a.b", .body = "1"}),
            std::nullopt);
  EXPECT_THAT(listed({}), IsEmpty());
  PQclear(PQexec(connection.get(), "COMMIT"));
  EXPECT_THAT(admin.show_message(id).body.value(), HasSubstr("1970-01-01T00:00:00.000001Z"));
}

TEST_F(Embedding, RefusalsAreTypedWithEitherDriver) {
  pqxx::connection with_pqxx(database.url());
  const Handle<PGconn, PQfinish> with_libpq(PQconnectdb(database.url().c_str()));
  const auto both_refuse = [&](ErrorCode code, const char* text, const NewMessage& message) {
    pqxx::work transaction(with_pqxx);
    EXPECT_TRUE(fails(code, text, [&] { depesche::publish(transaction, message); }));
    EXPECT_TRUE(fails(code, text, [&] { depesche::publish(with_libpq.get(), message); }));
  };
  publish({.idempotency_key = "k"});
  both_refuse(invalid, "body is not valid JSON: Token \"oops\" is invalid", message_with("oops"));
  both_refuse(invalid, "NUL", message_with(std::string("1\0x", 3)));
  both_refuse(too_large, "1 MiB", message_with(std::string(2 << 20, '1')));
  both_refuse(not_found, "unknown tenant", {.tenant = "nobody", .type = "a.b", .body = "1"});
  both_refuse(conflict, "idempotency key",
              {.tenant = "acme", .type = "a.b", .body = "1", .idempotency_key = "k"});
  db.execute("DROP SCHEMA depesche CASCADE");
  both_refuse(misconfigured, "depesche migrate", message_with("1"));
}

TEST_F(Embedding, ASavepointLetsTheTransactionOutliveARefusal) {
  pqxx::connection connection(database.url());
  pqxx::work transaction(connection);
  EXPECT_TRUE(fails(invalid, "JSON", [&] {
    pqxx::subtransaction savepoint(transaction);
    depesche::publish(savepoint, message_with("oops"));
  }));
  const auto id = depesche::publish(transaction, message_with("1"));
  transaction.commit();
  EXPECT_THAT(listed({}), ElementsAre(id));
}

TEST_F(Embedding, ASerialisationFailureStaysLibpqxxsOwn) {
  pqxx::connection connection(database.url());
  pqxx::transaction<pqxx::repeatable_read> transaction(connection);
  transaction.exec("SELECT 1");
  admin.update_tenant("acme", {.name = "First"});
  EXPECT_THROW(ensure_tenant(transaction, "acme", {.name = "Second"}), pqxx::serialization_failure);
}

TEST_F(Embedding, EachFunctionNeedsOneGrantAndOpensNothingElse) {
  add_target();
  const auto role = new_role(db, "backend");
  storage::Connection backend(database.url() + "?user=" + role);
  const auto publish_as_backend = [&] { backend.query("SELECT depesche.publish('acme', 'a.b', '1')"); };
  const auto ensure_as_backend = [&] {
    backend.query("SELECT depesche.ensure_tenant('new', 'a@b.example')");
  };
  EXPECT_TRUE(refuses(forbidden, "publish", publish_as_backend));
  db.execute("GRANT EXECUTE ON FUNCTION depesche.publish TO " + role);
  publish_as_backend();
  EXPECT_EQ(count("queue"), 1);
  EXPECT_TRUE(refuses(forbidden, "ensure_tenant", ensure_as_backend));
  db.execute("GRANT EXECUTE ON FUNCTION depesche.ensure_tenant TO " + role);
  ensure_as_backend();
  EXPECT_EQ(admin.list_audit().data.at(0).actor, "sql:" + role);

  EXPECT_THAT(backend
                  .query(R"(
    SELECT relname::text FROM pg_class WHERE relnamespace = 'depesche'::regnamespace
      AND has_table_privilege(oid, 'SELECT, INSERT, UPDATE, DELETE')
    UNION ALL SELECT proname::text FROM pg_proc WHERE pronamespace = 'depesche'::regnamespace
      AND has_function_privilege(oid, 'EXECUTE') ORDER BY 1)")
                  .column<std::string>(),
              ElementsAre("ensure_tenant", "publish"));
}

TEST_F(Embedding, AnAdminCarriesOnAfterLosingItsConnection) {
  db.query(R"(SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
              WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend')");
  EXPECT_EQ(admin.show_tenant("acme").id, "acme");
}

TEST(Migrating, WorksForAnOwnerWhoIsNoSuperuser) {
  const TestDatabase database;
  storage::Connection superuser(database.url());
  const auto role = new_role(superuser, "owner");
  superuser.execute(fmt::format("ALTER DATABASE {} OWNER TO {}",
                                superuser.query("SELECT current_database()::text").value<std::string>(),
                                role));
  Admin admin({.database_url = database.url() + "?user=" + role, .secret_key = Admin::generate_key()});
  EXPECT_TRUE(fails(misconfigured, "depesche migrate", [&] { admin.list_tenants(); }));
  EXPECT_GT(admin.migrate().applied, 0);
  EXPECT_EQ(admin.migrate().applied, 0);
  admin.create_tenant({.id = "acme", .owner_email = "owner@acme.example"});
  admin.add_target({.tenant = "acme", .url = "https://receiver.example/"});
  admin.publish(message_with("1"));
  EXPECT_EQ(admin.status().backlog, 1);
}

TEST(Migrating, ThePrintedSqlLeavesNothingToDo) {
  const TestDatabase database;
  storage::Connection(database.url()).execute(Admin::migration_sql());
  EXPECT_EQ(Admin({.database_url = database.url()}).migrate().applied, 0);
}

}  // namespace
}  // namespace depesche::test
