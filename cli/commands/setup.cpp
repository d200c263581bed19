#include "cli/catalogue.h"
#include "cli/invocation.h"

namespace depesche::cli {
namespace {

void migrate(Invocation& call) {
  if (call.has("--print")) {
    const auto sql = Admin::migration_sql();
    call.report(JsonFields{{"sql", sql}}, [&](const auto&) { write_raw(sql); });
    return;
  }
  call.report(call.admin().migrate(), [](const MigrationResult& result) {
    say("The schema is {} at version {}.", result.applied > 0 ? "now" : "already", result.version);
  });
}

void keygen(Invocation& call) {
  const auto key = Admin::generate_key();
  call.report_done({{"key", key}}, key);
}

void rekey(Invocation& call) {
  const auto targets = call.admin().reencrypt_secrets();
  call.report_done({{"reencrypted", targets}},
                   fmt::format("Encrypted the secrets of {} anew. Only the first key is needed from now on.",
                               count_text(targets, "target", "targets")));
}

void list_settings(Invocation& call) {
  call.report_table(
      Page<Setting>{call.admin().list_settings()}, "settings", {"KEY", "VALUE", "MEANING"},
      [](const Setting& setting) { return Row{setting.key, setting.value, setting.description}; });
}

void set_setting(Invocation& call) {
  call.report(call.admin().set_setting(call.text("KEY"), call.text("VALUE")),
              [](const Setting& setting) { say("{} = {}", setting.key, setting.value); });
}

}  // namespace

Commands setup_commands() {
  return {
      {"migrate",
       "Create or upgrade the schema",
       "Everything lives in the schema `depesche`. The database's owner can run it, also from several "
       "processes at once.",
       {flag("--print", "Print the SQL for your own migration tool, and touch no database")},
       "depesche migrate --database-url postgresql://localhost/shop",
       migrate},
      {"keygen",
       "Print a new secret key",
       "The key encrypts the targets' secrets in the database. Back it up apart from the database.",
       {},
       "depesche keygen > secret.key",
       keygen},
      {"rekey",
       "Encrypt all secrets under a new key",
       "First restart every `worker` and `serve` with both keys, as NEW,OLD. Then run this with the same "
       "two, and drop the old one.",
       {},
       R"(depesche rekey --secret-key "$NEW_KEY,$OLD_KEY")",
       rekey},
      {"setting list",
       "List the settings that all workers share",
       "",
       {},
       "depesche setting list",
       list_settings},
      {"setting set",
       "Change one of them",
       "Running workers follow by themselves. `sending off` stops all sending and uses up no attempt.",
       {argument("KEY", "As in `setting list`"), argument("VALUE", "The new value")},
       "depesche setting set retention 14d",
       set_setting},
  };
}

}  // namespace depesche::cli
