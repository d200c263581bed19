#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "depesche/options.h"

namespace depesche {

struct Attachment {
  std::string filename;
  std::string content_type;
  std::string content;
};

/// One mail, in UTF-8. No field can add a header or a recipient, whatever it holds.
struct Mail {
  /// Makes its Message-ID, so that a mailbox can recognise a repetition.
  std::string id;
  Time written_at{};
  std::string to;
  /// May be empty.
  std::string reply_to;
  std::string subject;
  std::string text;
  std::string html;
  std::optional<Attachment> attachment;
};

struct Mailbox {
  std::string name;
  std::string address;

  /// Reads "name@example.org" or "Name <name@example.org>".
  static std::optional<Mailbox> parse(std::string_view text);
};

bool is_mail_address(std::string_view text);

/// The mail's header lines, but for those of MIME.
std::vector<std::string> mail_headers(const Mail& mail, const Mailbox& from);

}  // namespace depesche
