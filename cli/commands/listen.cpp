#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "cli/catalogue.h"
#include "cli/input.h"
#include "cli/invocation.h"
#include "cli/receiver/certificate.h"
#include "cli/receiver/verification.h"
#include "cli/server_options.h"
#include "cli/stop_signal.h"
#include "core/fail.h"
#include "core/text.h"
#include "core/time.h"

namespace depesche::cli {
namespace {

std::filesystem::path state_folder() {
  if (const char* state = std::getenv("XDG_STATE_HOME"); state != nullptr && *state != '\0') return state;
  if (const char* home = std::getenv("HOME")) return std::filesystem::path(home) / ".local/state";
  fail(ErrorCode::misconfigured,
       "HOME is not set, so there is no place for a certificate; give --tls-cert and --tls-key");
}

/// Workers read their --ca-file once, so the certificate is kept for the next run. Returns its path.
std::string use_kept_certificate(http::ServerOptions& options) {
  const auto folder = state_folder() / "depesche";
  const auto certificate_file = folder / "listen-cert.pem";
  const auto key_file = folder / "listen-key.pem";
  if (!exists(certificate_file) || !exists(key_file)) {
    create_directories(folder);
    const auto made = make_loopback_certificate();
    const auto usual_mask = umask(S_IRWXG | S_IRWXO);
    std::ofstream(key_file) << made.private_key_pem;
    umask(usual_mask);
    std::ofstream(certificate_file) << made.certificate_pem;
  }
  options.certificate_pem = read_text(certificate_file, "the certificate");
  options.private_key_pem = read_text(key_file, "the certificate's key");
  return certificate_file;
}

struct Receiving {
  std::optional<std::string> secret;
  int status;
  bool as_json;
};

http::Response receive(const http::Request& request, const Receiving& how) {
  const auto now = system_time();
  const auto problem = how.secret ? why_unverified(request, *how.secret, now) : "no secret was given";
  const bool refused = how.secret && problem;
  const int status = refused ? 401 : how.status;
  if (how.as_json) {
    JsonFields fields{{"time", format_time(now)}, {"id", message_id_of(request)},
                      {"path", request.path},     {"verified", !problem},
                      {"status", status},         {"body", request.body},
                      {"problem", nullptr}};
    if (problem) fields["problem"] = *problem;
    write_raw(json_line(fields) + "\n");
  } else {
    const auto verdict = problem ? styled("not verified: " + *problem, refused ? Style::bad : Style::warning)
                                 : styled("verified", Style::good);
    write_raw(fmt::format("{}  {}  {}  {}  -> {}\n  {}\n", time_text(now), printable(request.path),
                          printable(message_id_of(request)), verdict, status, printable(request.body)));
  }
  return refused ? http::plain_text(status, *problem) : http::Response{.status = status};
}

void listen_for_webhooks(Invocation& call) {
  call.allow_one_of({"--target", "--secret", "--secret-file"});
  const Receiving how{
      call.has("--target") ? call.admin().show_secret(call.text("--target")).value : call.secret(),
      call.count("--status", 0).value_or(204), call.has("--json")};
  if (how.status < 200 || how.status > 599) {
    throw UsageError(fmt::format("--status must be from 200 to 599, got {}", how.status));
  }
  auto options = server_options(call.settings(), "127.0.0.1:8443");
  options.limits.body_bytes *= 2;  // An envelope comes on top of the largest body.
  const auto certificate =
      options.certificate_pem.empty() ? use_kept_certificate(options) : *call.settings().get("--tls-cert");

  catch_stop_signals();
  const http::Server server(options, {.handle = [&](const auto& request) { return receive(request, how); }});
  write_raw(fmt::format("listening on {0}\n"
                        "Let workers and commands reach it, and point a target at it:\n"
                        "  export DEPESCHE_ALLOW_NETWORK=127.0.0.0/8 DEPESCHE_CA_FILE='{1}'\n"
                        "  depesche target add --tenant ID --url {0}/\n",
                        server.url(), printable(certificate)),
            stderr);
  wait_for_stop();
}

}  // namespace

Commands listen_commands() {
  return {
      {"listen", "Run a local HTTPS receiver that verifies and prints",
       "It listens on 127.0.0.1:8443 unless `--listen` says otherwise, and answers 401 to a wrong signature. "
       "Without `--tls-cert` it keeps a certificate of its own in `~/.local/state/depesche`. With `--json` "
       "it prints one object a line.",
       secret_options("Verify with this secret, or Ed25519 public key") +
           Parameters{option("--target", "ID", "Verify with this target's secret, from the database"),
                      option("--status", "CODE", "Answer with this status, to watch retries (default 204)")},
       "depesche listen --target $TARGET", listen_for_webhooks},
  };
}

}  // namespace depesche::cli
