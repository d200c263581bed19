#include "mail/compose.h"

#include <date/date.h>
#include <fmt/format.h>

#include <kainjow/mustache.hpp>
#include <map>

#include "core/embedded.h"
#include "core/text.h"
#include "mail/wording.h"

namespace depesche {
const EmbeddedFiles& mail_templates();
}

namespace depesche::mail {
namespace {

using namespace std::chrono_literals;
using Values = kainjow::mustache::data;
using Template = kainjow::mustache::mustache;

/// Text from outside, on one line. Empty text is false, so that a section on it is left out.
Values one_line(std::string_view text) { return text.empty() ? Values(false) : Values(printable(text)); }

std::string as_text(std::string_view source, const Values& values) {
  Template compiled{std::string(source)};
  compiled.set_custom_escape([](const std::string& text) { return text; });
  return compiled.render(values);
}

Values paragraphs(std::string_view source, const Values& values) {
  Values list(Values::type::list);
  for (const auto& paragraph : split(as_text(source, values), "\n")) list.push_back(paragraph);
  return list;
}

/// Rounded down, to the largest unit that is exact or that fits twice.
std::string in_words(Duration duration, const Wording& wording) {
  const auto say = [&](const Wording::Unit& unit, Duration length) {
    return duration < 2 * length ? std::string(unit.one)
                                 : fmt::format(fmt::runtime(unit.many), duration / length);
  };
  const auto fits = [&](Duration length) { return duration == length || duration >= 2 * length; };
  if (fits(24h)) return say(wording.days, 24h);
  if (fits(1h)) return say(wording.hours, 1h);
  return fits(1min) ? say(wording.minutes, 1min) : say(wording.seconds, 1s);
}

Values letterhead_values(const storage::Letterhead& head, const Wording& wording) {
  Values values;
  values.set("language", head.language);
  values.set("tenant", printable(head.tenant_name));
  values.set("product", printable(head.product_name));
  values.set("accent_color", head.accent_color);
  values.set("settings_url", one_line(head.settings_url));
  values.set("support", one_line(head.support_email));
  values.set("retention", in_words(head.retention, wording));
  values.set("greeting", std::string(wording.greeting));
  values.set("open_settings", std::string(wording.open_settings));
  values.set("footer", as_text(wording.footer, values));
  return values;
}

struct Passages {
  std::string_view subject;
  std::string_view opening;
  std::string_view closing;
};

/// The wording becomes plain text first. The HTML layout then escapes all of it, whatever its source.
Mail lay_out(const storage::QueuedMail& queued, const Passages& passages, Values& values) {
  const auto subject = as_text(passages.subject, values);
  values.set("subject", subject);
  values.set("opening", paragraphs(passages.opening, values));
  values.set("closing", paragraphs(passages.closing, values));
  return {.id = fmt::format("depesche.{}.{}", queued.id, queued.created_at.time_since_epoch().count()),
          .written_at = queued.created_at,
          .to = queued.letterhead.owner_email,
          .reply_to = queued.letterhead.support_email,
          .subject = subject,
          .text = as_text(mail_templates().at("mail.txt"), values),
          .html = Template(std::string(mail_templates().at("mail.html"))).render(values)};
}

Values listed_by_target(const std::vector<storage::DigestEntry>& discards) {
  std::map<std::pair<std::string, std::string>, kainjow::mustache::list> lists;
  for (const auto& discard : discards) {
    lists[{discard.target, discard.host}].emplace_back(
        kainjow::mustache::object{{"message", discard.message}, {"event_type", discard.event_type}});
  }
  Values targets(Values::type::list);
  for (const auto& [target, list] : lists) {
    targets.push_back(kainjow::mustache::object{
        {"target", target.first}, {"host", one_line(target.second)}, {"discards", list}});
  }
  return targets;
}

/// No field can hold a comma or a quote. A type or host can start with "-", which a spreadsheet takes for a
/// formula.
std::string as_csv(const std::vector<storage::DigestEntry>& discards) {
  const auto cell = [](const std::string& text) { return text.starts_with('-') ? "'" + text : text; };
  std::string csv = "message,event_type,target,host,cause,discarded_at\r\n";
  for (const auto& discard : discards) {
    csv += fmt::format("{},{},{},{},{},{}\r\n", discard.message, cell(discard.event_type), discard.target,
                       cell(discard.host), discard.cause, discard.discarded_at);
  }
  return csv;
}

}  // namespace

Mail disabling_notice(const storage::QueuedMail& queued, const storage::Disabling& disabling) {
  const auto& wording = wording_for(queued.letterhead.language);
  auto values = letterhead_values(queued.letterhead, wording);
  values.set("target", disabling.target);
  values.set("host", printable(disabling.host));
  values.set("time",
             date::format(std::locale::classic(), std::string(wording.time_format), queued.created_at));
  values.set("gone", disabling.gone);
  values.set("failing_for", in_words(disabling.failing_for, wording));
  values.set("last_failure", one_line(disabling.last_failure));
  return lay_out(queued, {wording.disabled_subject, wording.disabled_opening, wording.disabled_closing},
                 values);
}

Mail digest_mail(const storage::QueuedMail& queued, const storage::Digest& digest) {
  const auto& wording = wording_for(queued.letterhead.language);
  const bool attached = digest.discards.size() > longest_inline_list;
  auto values = letterhead_values(queued.letterhead, wording);
  values.set("count", std::to_string(digest.discards.size()));
  values.set("one", digest.discards.size() == 1);
  values.set("attached", attached);
  if (digest.more > 0) values.set("more", std::to_string(digest.more));
  if (!attached) values.set("targets", listed_by_target(digest.discards));

  auto mail =
      lay_out(queued, {wording.digest_subject, wording.digest_opening, wording.digest_closing}, values);
  if (attached) mail.attachment = {std::string(wording.digest_filename), "text/csv", as_csv(digest.discards)};
  return mail;
}

}  // namespace depesche::mail
