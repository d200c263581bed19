#include "portal/texts.h"

#include <fmt/args.h>
#include <fmt/chrono.h>

#include "portal/files.h"

namespace depesche::portal {
namespace {

std::string format_utc(const std::string& pattern, std::chrono::sys_seconds time) {
  return fmt::format(fmt::runtime(pattern), fmt::gmtime(std::time_t{time.time_since_epoch().count()}));
}

}  // namespace

Texts::Texts(std::string language)
    : language_(std::move(language)), all_(Json::parse(portal_file(language_ + ".json"))) {}

const Texts& Texts::in(std::string_view language) {
  static const Texts german("de");
  static const Texts english("en");
  return language == "de" ? german : english;
}

std::string Texts::say(const std::string& key, const std::vector<std::string>& values) const {
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const std::string& value : values) {
    arguments.push_back(value);
  }
  return fmt::vformat(all_.at(key).get<std::string>(), arguments);
}

std::string Texts::counted(const std::string& key, std::int64_t count, const std::string& value) const {
  return say(key + (count == 1 ? "_one" : "_other"), {number(count), value});
}

std::string Texts::number(std::int64_t value) const {
  std::string digits = fmt::to_string(fmt::group_digits(value));
  std::ranges::replace(digits, ',', say("thousands_separator").front());
  return digits;
}

std::string Texts::time(Time value) const {
  return format_utc(all_.at("time_format"), std::chrono::floor<std::chrono::seconds>(value));
}

std::string Texts::day(std::chrono::sys_days value) const { return format_utc(all_.at("day_format"), value); }

}  // namespace depesche::portal
