#include "cli/output.h"

#include <fmt/color.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/text.h"
#include "core/time.h"
#include "http/message.h"

namespace depesche::cli {
namespace {

fmt::text_style terminal_style(Style style) {
  switch (style) {
    case Style::strong:
      return fmt::emphasis::bold;
    case Style::faint:
      return fmt::emphasis::faint;
    case Style::good:
      return fg(fmt::terminal_color::green);
    case Style::warning:
      return fg(fmt::terminal_color::yellow);
    case Style::bad:
      return fg(fmt::terminal_color::red);
    default:
      return {};
  }
}

std::size_t character_count(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80; });
}

}  // namespace

std::string styled(std::string_view text, Style style, std::FILE* stream) {
  if (style == Style::plain || isatty(fileno(stream)) == 0 || std::getenv("NO_COLOR") != nullptr) {
    return std::string(text);
  }
  return fmt::format(terminal_style(style), "{}", text);
}

void write_raw(std::string_view text, std::FILE* stream) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

void print_line(std::string_view text, Style style) { write_raw(styled(printable(text), style) + "\n"); }

void note(std::string_view text) { write_raw(printable(text) + "\n", stderr); }

void print_table(const Row& head, const std::vector<Row>& rows, std::string_view indent) {
  // One very long value then shifts its own row only.
  constexpr std::size_t widest = 60;
  std::vector<std::size_t> widths;
  const auto measure = [&](const Row& row) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::clamp(character_count(printable(row[i])), widths[i], widest);
    }
  };
  const auto print = [&](const Row& row, Style style) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += fmt::format("{:<{}}  ", printable(row[i]), widths[i]);
    }
    print_line(line.erase(line.find_last_not_of(' ') + 1), style);
  };
  measure(head);
  std::ranges::for_each(rows, measure);
  if (!head.empty()) print(head, Style::strong);
  for (const auto& row : rows) print(row, Style::plain);
}

void print_fields(const std::vector<Row>& fields) {
  auto present = fields;
  std::erase_if(present, [](const Row& field) { return field.back().empty(); });
  print_table({}, present);
}

std::string time_text(std::optional<Time> time) {
  if (!time) return "";
  const auto text = format_time(*time);
  return text.substr(0, text.find('.')) + "Z";
}

std::string span_text(Duration duration) {
  using namespace std::chrono_literals;
  if (duration < 1s) return fmt::format("{}ms", duration / 1ms);
  const auto two_units = [&](Duration large, char large_name, Duration small, char small_name) {
    const auto rest = duration % large / small;
    return fmt::format("{}{}", duration / large, large_name) +
           (rest == 0 ? "" : fmt::format(" {}{}", rest, small_name));
  };
  if (duration < 1min) return fmt::format("{:.3g}s", static_cast<double>(duration / 100ms) / 10);
  if (duration < 1h) return two_units(1min, 'm', 1s, 's');
  return duration < 96h ? two_units(1h, 'h', 1min, 'm') : two_units(24h, 'd', 1h, 'h');
}

std::string count_text(std::int64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string answer_text(const Attempt& attempt) {
  return attempt.status ? http::status_text(*attempt.status) : attempt.error.value_or("");
}

}  // namespace depesche::cli
