#include "cli/logging.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "cli/json_text.h"
#include "cli/output.h"
#include "cli/settings.h"
#include "core/text.h"
#include "core/time.h"

namespace depesche::cli {
namespace {

struct LevelLook {
  const char* name;
  Style style;
};
/// In the order of LogLevel.
constexpr std::array<LevelLook, 4> level_looks{
    {{"debug", Style::faint}, {"info", Style::plain}, {"warning", Style::warning}, {"error", Style::bad}}};

}  // namespace

LogCallback make_logger(const Settings& settings) {
  const auto least_name = settings.choice("--log-level", {"info", "debug", "warning", "error"});
  const auto least = std::ranges::find(level_looks, least_name, &LevelLook::name) - level_looks.begin();
  const bool as_json = settings.choice("--log-format", {"text", "json"}) == "json";
  return [least, as_json](LogLevel level, std::string_view text) {
    if (level < static_cast<LogLevel>(least)) return;
    const auto& [name, style] = level_looks.at(static_cast<std::size_t>(level));
    const auto time = format_time(system_time());
    const auto line =
        as_json ? json_line(JsonFields{{"time", time}, {"level", name}, {"message", std::string(text)}})
                : fmt::format("{} {} {}", time, styled(fmt::format("{:<7}", name), style, stderr),
                              printable(text));
    std::fputs((line + "\n").c_str(), stderr);
  };
}

}  // namespace depesche::cli
