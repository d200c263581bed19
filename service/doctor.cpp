#include <algorithm>
#include <functional>

#include "core/duration.h"
#include "core/fail.h"
#include "core/time.h"
#include "depesche/admin.h"
#include "service/session.h"
#include "storage/migrate.h"
#include "storage/settings.h"
#include "storage/status.h"
#include "transport/smtp.h"
#include "transport/trust_store.h"

namespace depesche {
namespace {

Check all_well(std::string detail) { return {.detail = std::move(detail)}; }
Check warning(std::string detail, std::string fix) {
  return {.result = CheckResult::warning, .detail = std::move(detail), .fix = std::move(fix)};
}

Check check_database(const storage::ServerFacts& server) {
  constexpr const char* use_utf8 = "use a database created with ENCODING 'UTF8'";
  if (server.encoding != "UTF8" && server.encoding != "SQL_ASCII") {
    return {.result = CheckResult::failed,
            .detail = fmt::format("its encoding is {}, which `depesche migrate` refuses", server.encoding),
            .fix = use_utf8};
  }
  if (!server.fsync || server.synchronous_commit == "off") {
    return warning("a crash can lose committed messages",
                   "set fsync and synchronous_commit to on in PostgreSQL");
  }
  if (server.encoding == "SQL_ASCII") {
    return warning("its encoding is SQL_ASCII, so the limit on a tenant's name counts bytes, not characters",
                   use_utf8);
  }
  return all_well("PostgreSQL " + server.version);
}

Check check_replication(const storage::ServerFacts& server) {
  const bool waits = server.synchronous_commit != "off" && server.synchronous_commit != "local";
  if (waits && !server.synchronous_standby_names.empty()) {
    return all_well("synchronous, so a failover to a synchronous standby loses no commit");
  }
  if (server.standbys == 0) return all_well("no standby is connected, and commits wait for none");
  return warning("not synchronous, so a failover can lose the latest messages or repeat deliveries",
                 "set synchronous_standby_names, and synchronous_commit to on");
}

Check check_clock(storage::Connection& db) {
  using namespace std::chrono_literals;
  const auto theirs = storage::database_time(db);
  const auto difference = std::chrono::round<std::chrono::milliseconds>(abs(theirs - system_time()));
  auto detail = fmt::format("{} apart from the database's", format_duration(difference));
  if (difference < 5s) return all_well(std::move(detail));
  return warning(std::move(detail),
                 "run NTP on both machines: signatures carry the database's time, and "
                 "receivers refuse one that is minutes off");
}

Check check_key(service::Session& session, bool has_schema) {
  const auto& keyring = session.keyring();
  const auto in_use = has_schema ? storage::read_settings(session.db()).key_fingerprint : std::nullopt;
  if (!in_use) return all_well("well-formed");
  keyring.require(*in_use);
  return all_well(fmt::format("matches the database (fingerprint {})", *in_use));
}

Check check_workers(const Status& status) {
  if (status.workers.empty()) {
    return warning(fmt::format("none is running, and {} deliveries wait", status.backlog),
                   "start `depesche worker` or `depesche serve`");
  }
  if (!status.sending) return warning("all sending is stopped", "run `depesche setting set sending on`");
  return all_well(fmt::format("{} running", status.workers.size()));
}

Check check_smtp(const Options& options, const std::optional<Status>& status) {
  if (status && !status->mail_enabled) return all_well("mail is turned off");
  if (!options.smtp_url.empty()) {
    SmtpClient(options).check();
    return all_well("the server accepts our connection");
  }
  if (status && status->smtp_configured) return all_well("not set here, but a worker sends mail");
  return warning("no server is set, so mail to owners waits",
                 "give workers --smtp-url and --mail-from, or run `depesche setting set mail off`");
}

}  // namespace

std::vector<Check> Admin::doctor() {
  auto& session = this->session();
  session.require_operator("run the checks");
  const auto& options = session.options();
  std::vector<Check> checks;
  // `fix` is for a check that throws. Returns whether it did not.
  const auto run = [&](const char* name, const char* fix, const std::function<Check()>& check) {
    try {
      checks.push_back(check());
    } catch (const Error& error) {
      checks.push_back({.result = CheckResult::failed, .detail = error.what(), .fix = fix});
    }
    checks.back().name = name;
    return checks.back().result != CheckResult::failed;
  };

  constexpr const char* reach_database = "check --database-url, and that PostgreSQL is running";
  std::optional<storage::Connection> db;
  storage::ServerFacts server;
  bool has_schema = false;
  if (run("database", reach_database, [&] {
        server = storage::read_server_facts(db.emplace(options.database_url, storage::Connection::patient()));
        return check_database(server);
      })) {
    has_schema = run("schema", "run `depesche migrate` with the newest version of depesche", [&] {
      storage::require_current_schema(*db);
      return all_well(fmt::format("version {}", storage::latest_schema_version()));
    });
    run("clock", reach_database, [&] { return check_clock(*db); });
    run("replication", reach_database, [&] { return check_replication(server); });
  }
  run("key",
      "give --secret-key the key that the secrets were encrypted with, or a first one from `depesche keygen`",
      [&] { return check_key(session, has_schema); });
  run("trust store", "install the package ca-certificates, and check --ca-file",
      [&] { return all_well(fmt::format("{} certificates", TrustStore(options.ca_file).size())); });
  std::optional<Status> status;
  if (has_schema) {
    run("workers", reach_database, [&] { return check_workers(status.emplace(this->status())); });
  }
  run("smtp", "check --smtp-url and --mail-from", [&] { return check_smtp(options, status); });
  return checks;
}

}  // namespace depesche
