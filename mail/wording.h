#pragma once

#include <string_view>

namespace depesche::mail {

/// Everything a mail says, in one language. Each is a mustache template of plain text.
struct Wording {
  /// One, and several.
  struct Unit {
    std::string_view one;
    std::string_view many;
  };

  std::string_view greeting;
  std::string_view open_settings;
  std::string_view footer;
  Unit days, hours, minutes, seconds;
  std::string_view time_format;

  std::string_view disabled_subject;
  std::string_view disabled_opening;
  std::string_view disabled_closing;

  std::string_view digest_subject;
  std::string_view digest_opening;
  std::string_view digest_closing;
  std::string_view digest_filename;
};

/// German for "de", and otherwise English.
const Wording& wording_for(std::string_view language);

}  // namespace depesche::mail
