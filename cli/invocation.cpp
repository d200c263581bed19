#include "cli/invocation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <iostream>

#include "cli/input.h"
#include "core/duration.h"
#include "core/fail.h"
#include "core/text.h"
#include "core/time.h"

namespace depesche::cli {
namespace {

template <typename Value>
std::optional<Value> parse_given(const std::optional<std::string>& text, std::string_view name,
                                 const auto& parse) {
  if (!text) return std::nullopt;
  try {
    return parse(*text);
  } catch (const Error& error) {
    throw UsageError(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace

Invocation::Invocation(Values values) : values_(std::move(values)), settings_(values_) {}

std::optional<std::string> Invocation::optional(std::string_view name) const {
  return has(name) ? std::optional(all(name).front()) : std::nullopt;
}

std::vector<std::string> Invocation::all(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::vector<std::string>() : found->second;
}

std::vector<std::string> Invocation::list(std::string_view name) const {
  auto items = split(fmt::to_string(fmt::join(all(name), ",")));
  // An empty list means "all", which a script's unset variable must not say by accident.
  if (has(name) && items.empty()) throw UsageError(fmt::format("{} is empty; give it a value", name));
  return items;
}

std::optional<int> Invocation::count(std::string_view name, int least) const {
  return has(name) ? std::optional(parse_count(text(name), name, least)) : std::nullopt;
}

std::optional<Duration> Invocation::duration(std::string_view name) const {
  return parse_given<Duration>(optional(name), name, parse_duration);
}

std::optional<Time> Invocation::time(std::string_view name) const {
  return parse_given<Time>(optional(name), name,
                           [](const auto& text) { return parse_time(text, system_time()); });
}

std::optional<std::string> Invocation::secret() const {
  allow_one_of({"--secret", "--secret-file"});
  if (!has("--secret-file")) return optional("--secret");
  return std::string(trim(read_text(text("--secret-file"), "--secret-file")));
}

void Invocation::require_one_of(const std::vector<std::string>& names) const {
  allow_one_of(names);
  if (std::ranges::none_of(names, [&](const auto& name) { return has(name); })) {
    throw UsageError(fmt::format("give one of {}", fmt::join(names, ", ")));
  }
}

void Invocation::allow_one_of(const std::vector<std::string>& names) const {
  auto given = names;
  std::erase_if(given, [&](const auto& name) { return !has(name); });
  if (given.size() > 1) {
    throw UsageError(fmt::format("{} exclude each other; keep one", fmt::join(given, " and ")));
  }
}

Admin& Invocation::admin() {
  if (!admin_) admin_.emplace(settings_.options()).set_actor(settings_.actor());
  return *admin_;
}

bool Invocation::will_confirm() const {
  return !has("--yes") && isatty(STDIN_FILENO) != 0 && isatty(STDERR_FILENO) != 0;
}

void Invocation::confirm(std::string_view question) const {
  if (!will_confirm()) return;
  write_raw(printable(question) + " [y/N] ", stderr);
  std::string line;
  std::getline(std::cin, line);
  const auto answer = lowercase(trim(line));
  if (answer != "y" && answer != "yes") fail(ErrorCode::conflict, "not confirmed; nothing was changed");
}

void Invocation::report_done(const JsonFields& result, std::string_view sentence) const {
  report(result, [&](const auto&) { print_line(sentence); });
}

void Invocation::print_page(const Row& head, const std::vector<Row>& rows, std::string_view things,
                            const std::optional<std::string>& next_cursor) {
  if (rows.empty()) {
    say("No {}.", things);
  } else {
    print_table(head, rows);
  }
  if (next_cursor) note("For more, add --cursor " + *next_cursor);
}

Parameters secret_options(const char* help) {
  return {option("--secret", "SECRET", help),
          option("--secret-file", "FILE",
                 "The same from a file, or - for standard input, unseen by other users")};
}

}  // namespace depesche::cli
