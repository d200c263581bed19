#pragma once

#include <optional>
#include <string_view>

#include "cli/command_line.h"
#include "cli/config_file.h"
#include "depesche/options.h"

namespace depesche::cli {

/// The settings of a process, as flags.
const Parameters& setting_parameters();

/// Each setting comes from its flag, else its environment variable, else the --config file.
class Settings {
 public:
  explicit Settings(const Values& command_line);

  /// Empty if it is not set.
  [[nodiscard]] std::optional<std::string> get(std::string_view flag_name) const;
  /// The value, which must be one of `choices`; the first of them if it is not set.
  [[nodiscard]] std::string choice(std::string_view flag_name, const std::vector<std::string>& choices) const;

  [[nodiscard]] Options options() const;
  [[nodiscard]] std::string actor() const;

 private:
  [[nodiscard]] std::string secret_key() const;

  std::vector<SettingValues> layers_;  ///< Strongest first.
};

}  // namespace depesche::cli
