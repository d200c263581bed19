#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "core/fail.h"
#include "core/text.h"
#include "depesche/page.h"

namespace depesche::service {

/// How many rows to fetch for a page: one more than it holds, to learn whether it is the last.
inline int rows_to_fetch(const PageRequest& page) {
  if (page.limit < 1 || page.limit > PageRequest::max_limit) {
    fail(ErrorCode::invalid, "limit must be from 1 to {}, got {}; follow next_cursor for more",
         PageRequest::max_limit, page.limit);
  }
  return page.limit + 1;
}

[[noreturn]] inline void fail_cursor(const PageRequest& page) {
  fail(ErrorCode::invalid, "the cursor {} is not a next_cursor of this list", quote(page.cursor));
}

template <typename Number>
std::optional<Number> numeric_cursor(const PageRequest& page) {
  if (page.cursor.empty()) return std::nullopt;
  const auto number = parse_number<Number>(page.cursor);
  if (!number) fail_cursor(page);
  return number;
}

/// Makes a page of what was fetched for `rows_to_fetch`.
template <typename Item>
Page<Item> page_of(std::vector<Item> rows, const PageRequest& request, const auto& cursor_of) {
  Page<Item> page{.data = std::move(rows)};
  if (std::ssize(page.data) > request.limit) {
    page.data.resize(request.limit);
    page.next_cursor = fmt::format("{}", cursor_of(page.data.back()));
  }
  return page;
}

/// The same page with each item converted.
template <typename Row, typename Convert>
auto converted(const Page<Row>& rows, const Convert& convert) {
  Page<std::invoke_result_t<Convert, const Row&>> page{.next_cursor = rows.next_cursor};
  for (const auto& row : rows.data) page.data.push_back(convert(row));
  return page;
}

}  // namespace depesche::service
