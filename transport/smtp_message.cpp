#include "transport/smtp_message.h"

#include <date/date.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/bytes.h"
#include "core/text.h"

namespace depesche {
namespace {

/// RFC 2047's encoded words, each of whole characters and short enough for its line.
std::string encoded_words(std::string_view text) {
  constexpr std::size_t longest_part = 39;
  std::string words;
  while (!text.empty()) {
    auto size = std::min(text.size(), longest_part);
    while (size < text.size() && (text[size] & 0xC0) == 0x80) --size;
    words += fmt::format("{}=?UTF-8?B?{}?=", words.empty() ? "" : "\r\n ", to_base64(text.substr(0, size)));
    text.remove_prefix(size);
  }
  return words;
}

/// Stays readable unless it is long, is not ASCII, or has one of the characters `special` to its header.
std::string header_text(std::string_view text, std::string_view special) {
  const auto line = printable(text);
  const bool plain = line.size() < 200 && line.find_first_of(special) == std::string::npos &&
                     std::ranges::all_of(line, [](unsigned char byte) { return byte < 0x80; });
  return plain ? line : encoded_words(line);
}

}  // namespace

bool is_mail_address(std::string_view text) {
  return std::ranges::count(text, '@') == 1 && !text.starts_with('@') && !text.ends_with('@') &&
         text.find_first_of(" <>(),;:\"\\") == std::string_view::npos && printable(text) == text;
}

std::optional<Mailbox> Mailbox::parse(std::string_view text) {
  text = trim(text);
  std::string_view name;
  if (const auto bracket = text.rfind('<'); bracket != std::string_view::npos && text.ends_with('>')) {
    name = trim(text.substr(0, bracket));
    text = text.substr(bracket + 1, text.size() - bracket - 2);
  }
  if (name.size() > 1 && name.starts_with('"') && name.ends_with('"')) name = name.substr(1, name.size() - 2);
  if (!is_mail_address(text)) return std::nullopt;
  return Mailbox{std::string(name), std::string(text)};
}

std::vector<std::string> mail_headers(const Mail& mail, const Mailbox& from) {
  const auto written_at = std::chrono::floor<std::chrono::seconds>(mail.written_at);
  std::vector headers{
      "Date: " + date::format(std::locale::classic(), "%a, %d %b %Y %T +0000", written_at),
      "From: " + (from.name.empty()
                      ? from.address
                      : fmt::format("{} <{}>", header_text(from.name, "=()<>[]:;@\\,.\""), from.address)),
      "To: " + printable(mail.to),
      "Subject: " + header_text(mail.subject, "="),
      fmt::format("Message-ID: <{}{}>", printable(mail.id), from.address.substr(from.address.find('@'))),
      // Keeps out-of-office replies away.
      std::string("Auto-Submitted: auto-generated"),
  };
  if (is_mail_address(mail.reply_to)) headers.push_back("Reply-To: " + mail.reply_to);
  return headers;
}

}  // namespace depesche
