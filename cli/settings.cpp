#include "cli/settings.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "cli/input.h"
#include "cli/logging.h"
#include "core/text.h"

namespace depesche::cli {
namespace {

/// "DEPESCHE_CA_FILE" for "--ca-file".
std::string variable_name(std::string_view flag_name) {
  std::string name = "DEPESCHE_";
  for (const char letter : flag_name.substr(2)) {
    name += letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  }
  return name;
}

}  // namespace

const Parameters& setting_parameters() {
  static const Parameters settings{
      option("--config", "FILE", "Read settings from this file, one `name = value` a line"),
      option("--database-url", "URL", "The PostgreSQL database, as a libpq URL or key-value string"),
      option("--secret-key", "KEY", "Encrypts the targets' secrets; from `depesche keygen`"),
      option("--secret-key-file", "FILE", "Read that key from a file"),
      option("--allow-network", "CIDR,...", "Ranges that targets may use although they are not public"),
      option("--ca-file", "FILE", "Certificates to trust on top of the system's"),
      option("--proxy", "URL", "An HTTP proxy to tunnel requests through"),
      option("--max-in-flight", "N", "The most requests that one worker has open"),
      option("--smtp-url", "URL", "Where the owners' mail goes"),
      option("--mail-from", "ADDRESS", "The sender of that mail"),
      option("--listen", "HOST:PORT", "Where `serve`, `listen` and `demo --serve` accept connections"),
      option("--tls-cert", "FILE", "The certificate chain that `serve` and `listen` show, in PEM"),
      option("--tls-key", "FILE", "Its private key, in PEM"),
      option("--metrics-listen", "HOST:PORT", "Where a worker serves /metrics and /healthz"),
      option("--log-level", "LEVEL", "debug, info (default), warning or error"),
      option("--log-format", "FORMAT", "text (default) or json"),
      option("--actor", "NAME", "Who acts, for the audit log (default: cli:USER)"),
  };
  return settings;
}

Settings::Settings(const Values& command_line) : layers_(2) {
  for (const auto& setting : setting_parameters()) {
    if (const auto given = command_line.find(setting.name); given != command_line.end()) {
      layers_[0][setting.name] = given->second.front();
    }
    // Service managers pass a variable that nobody set as an empty one.
    const char* variable = std::getenv(variable_name(setting.name).c_str());
    if (variable != nullptr && !trim(variable).empty()) layers_[1][setting.name] = trim(variable);
  }
  if (const auto path = get("--config")) layers_.push_back(read_config_file(*path, setting_parameters()));
}

std::optional<std::string> Settings::get(std::string_view flag_name) const {
  for (const auto& layer : layers_) {
    const auto found = layer.find(flag_name);
    if (found != layer.end()) return found->second.empty() ? std::nullopt : std::optional(found->second);
  }
  return std::nullopt;
}

std::string Settings::choice(std::string_view flag_name, const std::vector<std::string>& choices) const {
  auto value = lowercase(get(flag_name).value_or(choices.front()));
  if (std::ranges::find(choices, value) != choices.end()) return value;
  throw UsageError(fmt::format("{} cannot be {}{}", flag_name, quote(value), suggestion(value, choices)));
}

std::string Settings::secret_key() const {
  for (const auto& layer : layers_) {
    const auto key = layer.find("--secret-key");
    const auto file = layer.find("--secret-key-file");
    if (key != layer.end() && file != layer.end()) {
      throw UsageError("both secret-key and secret-key-file are set; keep one");
    }
    if (key != layer.end()) return key->second;
    if (file != layer.end()) return read_text(file->second, "--secret-key-file");
  }
  return "";
}

Options Settings::options() const {
  Options options;
  options.database_url = get("--database-url").value_or("");
  options.secret_key = secret_key();
  options.allow_network = get("--allow-network").value_or("");
  options.ca_file = get("--ca-file").value_or("");
  options.proxy = get("--proxy").value_or("");
  options.smtp_url = get("--smtp-url").value_or("");
  options.mail_from = get("--mail-from").value_or("");
  if (const auto most = get("--max-in-flight")) {
    options.max_in_flight = parse_count(*most, "--max-in-flight", 1);
  }
  options.log = make_logger(*this);
  return options;
}

std::string Settings::actor() const {
  if (auto named = get("--actor")) return *named;
  const auto* user = getpwuid(getuid());
  return user != nullptr ? fmt::format("cli:{}", user->pw_name) : fmt::format("cli:{}", getuid());
}

}  // namespace depesche::cli
