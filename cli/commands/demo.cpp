#include "cli/catalogue.h"
#include "cli/demo/sample_portal.h"
#include "cli/demo/story.h"
#include "cli/invocation.h"
#include "cli/server_options.h"
#include "cli/stop_signal.h"
#include "core/fail.h"

namespace depesche::cli {
namespace {

void run_demo(Invocation& call) {
  auto* screen = call.has("--json") ? stderr : stdout;
  const auto report = [&](const JsonFields& result) { call.report(result, [](const auto&) {}); };
  const auto server = server_options(call.settings(), "127.0.0.1:0");
  catch_stop_signals();
  write_raw(styled("Depesche demo", Style::strong, screen) + "\n", screen);
  try {
    Stage stage(screen);
    if (call.has("--serve")) {
      serve_sample_portal(stage, server, report);
    } else {
      report(tell_story(stage));
    }
  } catch (const Interrupted&) {
    fail(ErrorCode::unavailable, "the demo was stopped before its end; everything it made is removed");
  }
}

}  // namespace

Commands demo_commands() {
  return {
      {"demo",
       "Watch it work, with nothing to set up",
       "It starts a private PostgreSQL, a local HTTPS receiver and a real worker, and shows a delivery, a "
       "rollback, a retry and throttling. It never touches your database, and removes what it made.",
       {flag("--serve", "Run the portal and the API on sample traffic instead, until Ctrl-C")},
       "depesche demo --serve",
       run_demo},
  };
}

}  // namespace depesche::cli
