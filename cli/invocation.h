#pragma once

#include <algorithm>
#include <functional>
#include <optional>

#include "cli/json_text.h"
#include "cli/output.h"
#include "cli/settings.h"
#include "depesche/admin.h"

namespace depesche::cli {

/// One run of a command: what was typed, the settings, and the way to the database and to the output.
/// A value of the wrong form throws UsageError.
class Invocation {
 public:
  explicit Invocation(Values values);

  [[nodiscard]] bool has(std::string_view name) const { return values_.contains(name); }
  /// Empty if it was not given.
  [[nodiscard]] std::string text(std::string_view name) const { return optional(name).value_or(""); }
  [[nodiscard]] std::optional<std::string> optional(std::string_view name) const;
  /// Each value of a repeated option.
  [[nodiscard]] std::vector<std::string> all(std::string_view name) const;
  /// The same, with each value also split at commas.
  [[nodiscard]] std::vector<std::string> list(std::string_view name) const;
  [[nodiscard]] std::optional<int> count(std::string_view name, int least) const;
  [[nodiscard]] std::optional<Duration> duration(std::string_view name) const;
  [[nodiscard]] std::optional<Time> time(std::string_view name) const;
  /// From --secret or --secret-file.
  [[nodiscard]] std::optional<std::string> secret() const;

  void require_one_of(const std::vector<std::string>& names) const;
  void allow_one_of(const std::vector<std::string>& names) const;

  [[nodiscard]] const Settings& settings() const { return settings_; }
  Admin& admin();

  /// Whether there is somebody to ask, who has not said --yes.
  [[nodiscard]] bool will_confirm() const;
  /// Throws if the person at the terminal does not agree.
  void confirm(std::string_view question) const;

  /// Prints `result` with --json, and else lets `describe` print it for people.
  template <typename Result>
  void report(const Result& result, const auto& describe) const {
    if (has("--json")) {
      write_raw(json_line(result, true) + "\n");
    } else {
      describe(result);
    }
  }
  /// The same for a result that one sentence describes.
  void report_done(const JsonFields& result, std::string_view sentence) const;

  /// Calls `list` for as many pages as --limit takes.
  template <typename Item>
  Page<Item> fetch(const std::function<Page<Item>(const PageRequest&)>& list) const {
    Page<Item> result{.next_cursor = text("--cursor")};
    for (int left = count("--limit", 1).value_or(PageRequest().limit); left > 0 && result.next_cursor;) {
      const PageRequest request{std::min(left, PageRequest::max_limit), *result.next_cursor};
      auto page = list(request);
      result.next_cursor = page.next_cursor;
      result.data.insert(result.data.end(), page.data.begin(), page.data.end());
      left -= static_cast<int>(page.data.size());
      // A filter that matches little gives short pages. Filling the limit could mean reading the whole log.
      if (std::ssize(page.data) < request.limit && !result.data.empty()) break;
    }
    return result;
  }

  /// Reports a page as a table with a row for each item. `things` is their name in the plural.
  template <typename Item>
  void report_table(const Page<Item>& page, std::string_view things, const Row& head, const auto& row) const {
    report(page, [&](const auto&) {
      std::vector<Row> rows;
      rows.reserve(page.data.size());
      for (const auto& item : page.data) rows.push_back(row(item));
      print_page(head, rows, things, page.next_cursor);
    });
  }

 private:
  static void print_page(const Row& head, const std::vector<Row>& rows, std::string_view things,
                         const std::optional<std::string>& next_cursor);

  Values values_;
  Settings settings_;
  std::optional<Admin> admin_;
};

/// --secret and --secret-file, which `Invocation::secret` reads.
Parameters secret_options(const char* help);

}  // namespace depesche::cli
