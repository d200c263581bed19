#include "cli/server_options.h"

#include "cli/input.h"
#include "core/fail.h"

namespace depesche::cli {

http::ServerOptions server_options(const Settings& settings, const char* default_address) {
  http::ServerOptions options{.listen = settings.get("--listen").value_or(default_address)};
  const auto certificate = settings.get("--tls-cert");
  const auto key = settings.get("--tls-key");
  if (!certificate && !key) return options;
  if (!certificate || !key) throw UsageError("TLS needs both --tls-cert and --tls-key");
  options.certificate_pem = read_text(*certificate, "--tls-cert");
  options.private_key_pem = read_text(*key, "--tls-key");
  // To the server, no certificate means plain HTTP.
  if (options.certificate_pem.empty()) fail(ErrorCode::misconfigured, "the file of --tls-cert is empty");
  return options;
}

}  // namespace depesche::cli
