#include "cli/config_file.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/property_tree/ini_parser.hpp>
#include <sstream>

#include "cli/input.h"
#include "core/fail.h"
#include "core/text.h"

namespace depesche::cli {
namespace {

/// The parser would keep the no-break spaces of a line copied from a web page, and take a lone CR for text.
std::string with_plain_spacing(std::string text) {
  boost::algorithm::replace_all(text, "\xC2\xA0", " ");
  boost::algorithm::replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  return text;
}

/// A file may say `ca-file`, `ca_file`, `--ca-file` or `DEPESCHE_CA_FILE`.
std::string flag_for_config_key(std::string_view key, const Parameters& settings, const std::string& path) {
  auto name = lowercase(key);
  std::ranges::replace(name, '_', '-');
  for (const std::string_view prefix : {"--", "depesche-"}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  std::vector<std::string> known;
  for (const auto& setting : settings) {
    if (setting.name != "--config") known.push_back(setting.name.substr(2));
  }
  if (std::ranges::find(known, name) != known.end()) return "--" + name;
  // A key pasted on a line of its own ends in "=" and so reads as a name.
  constexpr std::size_t longest_name = 32;
  fail(ErrorCode::misconfigured, "{}: unknown setting {}{}", printable(path),
       key.size() > longest_name ? "with a very long name" : quote(key), suggestion(name, known));
}

std::string config_value(const std::string& text, std::string_view key, const std::string& path) {
  if (text.size() >= 2 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0]) {
    return text.substr(1, text.size() - 2);
  }
  if (text.starts_with('#') || text.find(" #") != std::string::npos ||
      text.find("\t#") != std::string::npos) {
    fail(ErrorCode::misconfigured,
         "{}: put the comment after {} on a line of its own, or the value in quotes", printable(path),
         printable(key));
  }
  return text;
}

}  // namespace

SettingValues read_config_file(const std::string& path, const Parameters& settings) {
  std::istringstream text(with_plain_spacing(read_text(path, "--config")));
  boost::property_tree::ptree lines;
  try {
    boost::property_tree::read_ini(text, lines);
  } catch (const boost::property_tree::ini_parser_error& error) {
    fail(ErrorCode::misconfigured, "{}, line {}: {}; write each setting once, as `name = value`",
         printable(path), error.line(), error.message());
  }
  SettingValues values;
  for (const auto& [key, value] : lines) {
    if (!value.empty()) {
      fail(ErrorCode::misconfigured, "{}: there are no sections; remove [{}]", printable(path),
           printable(key));
    }
    const auto name = flag_for_config_key(key, settings, path);
    if (!value.data().empty() && !values.emplace(name, config_value(value.data(), key, path)).second) {
      fail(ErrorCode::misconfigured, "{}: {} is set twice; keep one", printable(path), name.substr(2));
    }
  }
  return values;
}

}  // namespace depesche::cli
