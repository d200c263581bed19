#include "cli/catalogue.h"
#include "cli/invocation.h"

namespace depesche::cli {
namespace {

/// Standard output has the secret alone, for `$(depesche secret show …)`.
void print_secret(const TargetSecret& secret) {
  print_line(secret.value);
  if (secret.overlap_ends_at) {
    note("An older secret stays valid until " + time_text(secret.overlap_ends_at) + ".");
  }
}

void show_secret(Invocation& call) {
  call.report(call.admin().show_secret(call.text("TARGET")), print_secret);
}

void renew_secret(Invocation& call) {
  call.report(call.admin().renew_secret(call.text("TARGET"), call.secret()), print_secret);
}

void replace_secret(Invocation& call) {
  const auto imported = call.secret();
  call.confirm("The receiver will refuse requests until it has the new secret. Replace it now?");
  call.report(call.admin().replace_secret(call.text("TARGET"), imported), print_secret);
}

}  // namespace

Commands secret_commands() {
  const Parameters target{argument("TARGET", "The target's id")};
  const auto importing = target + secret_options("Use this secret rather than make one");
  return {
      {"secret show", "Print a target's secret",
       "For ed25519 it prints the public key. The audit log records each showing, and a policy can forbid "
       "it.",
       target, "depesche secret show $TARGET", show_secret},
      {"secret renew", "Make a new secret; the old one overlaps",
       "Both are valid for the policy's `secret_overlap`, so the receiver can change over at leisure.",
       importing, "depesche secret renew $TARGET", renew_secret},
      {"secret replace", "Make a new secret; all older ones stop at once",
       "For a secret that has leaked. Once it returns, no request is signed with an older one.",
       importing + Parameters{yes_flag()}, "depesche secret replace $TARGET", replace_secret},
  };
}

}  // namespace depesche::cli
