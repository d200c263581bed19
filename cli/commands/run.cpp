#include <sys/resource.h>

#include "cli/catalogue.h"
#include "cli/invocation.h"
#include "cli/running_worker.h"
#include "cli/server_options.h"
#include "cli/stop_signal.h"
#include "core/log.h"
#include "http/monitoring.h"
#include "portal/site.h"

namespace depesche::cli {
namespace {

/// Each request in flight needs a descriptor, and the usual soft limit of 1024 is only there for select().
void raise_open_file_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::unique_ptr<http::Server> serve_metrics(const Settings& settings, const Options& options,
                                            RunningWorker& worker) {
  const auto address = settings.get("--metrics-listen");
  if (!address) return nullptr;
  auto server = http::serve_monitoring(
      *address, [&worker] { return worker->metrics(); }, [&worker] { return worker->healthy(); });
  log(options.log, LogLevel::info, "metrics on {}/metrics", server->url());
  return server;
}

void work(Invocation& call) {
  raise_open_file_limit();
  catch_stop_signals();
  const auto options = call.settings().options();
  RunningWorker worker(options);
  const auto metrics = serve_metrics(call.settings(), options, worker);
  wait_for_stop();
  worker.finish();
}

void serve(Invocation& call) {
  raise_open_file_limit();
  catch_stop_signals();
  const auto options = call.settings().options();
  // The site comes first, so that an address in use is refused before anything is sent.
  auto site = portal::serve_site(options, server_options(call.settings(), "127.0.0.1:8080"));
  std::optional<RunningWorker> worker;
  if (!call.has("--no-worker")) worker.emplace(options);
  log(options.log, LogLevel::info, "listening on {}", site->url());
  const auto metrics = worker ? serve_metrics(call.settings(), options, *worker) : nullptr;
  wait_for_stop();
  if (worker) (*worker)->stop();
  site.reset();
  if (worker) worker->finish();
}

}  // namespace

Commands run_commands() {
  return {
      {"worker",
       "Deliver until stopped",
       "Run as many as you like; they share the targets. SIGTERM or Ctrl-C lets the requests in flight "
       "finish.",
       {},
       "depesche worker --metrics-listen 127.0.0.1:9464",
       work},
      {"serve",
       "Serve the API and the portal, and deliver",
       "It listens on 127.0.0.1:8080 unless `--listen` says otherwise, and speaks TLS when given "
       "`--tls-cert` and `--tls-key`.",
       {flag("--no-worker", "Leave delivering to separate workers")},
       "depesche serve --listen 127.0.0.1:8080",
       serve},
  };
}

}  // namespace depesche::cli
