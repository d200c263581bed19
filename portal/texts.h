#pragma once

#include <chrono>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "depesche/options.h"

namespace depesche::portal {

using Json = nlohmann::json;

/// The portal's words and formats in one language, from texts/.
class Texts {
 public:
  /// German for "de", else English.
  static const Texts& in(std::string_view language);

  [[nodiscard]] const std::string& language() const { return language_; }
  [[nodiscard]] const Json& all() const { return all_; }
  [[nodiscard]] bool has(const std::string& key) const { return all_.contains(key); }

  /// The text, with `values` in place of its "{}".
  [[nodiscard]] std::string say(const std::string& key, const std::vector<std::string>& values = {}) const;
  /// The singular or plural form of a text whose first value is `count`.
  [[nodiscard]] std::string counted(const std::string& key, std::int64_t count,
                                    const std::string& value = "") const;

  [[nodiscard]] std::string number(std::int64_t value) const;
  [[nodiscard]] std::string time(Time value) const;
  [[nodiscard]] std::string day(std::chrono::sys_days value) const;

 private:
  explicit Texts(std::string language);

  std::string language_;
  Json all_;
};

}  // namespace depesche::portal
