#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include "cli/catalogue.h"
#include "cli/invocation.h"

namespace depesche::cli {
namespace {

/// "delivered" for one delivery, "2 delivered, 1 pending" for several.
std::string deliveries_text(const std::vector<Delivery>& deliveries) {
  if (deliveries.empty()) return "no target";
  if (deliveries.size() == 1) return std::string(to_string(deliveries.front().state));
  std::map<std::string_view, int> counts;
  for (const auto& delivery : deliveries) ++counts[to_string(delivery.state)];
  std::string text;
  for (const auto& [state, count] : counts) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, state);
  }
  return text;
}

void list_messages(Invocation& call) {
  MessageFilter filter{.tenant = call.optional("--tenant"),
                       .target = call.optional("--target"),
                       .type = call.optional("--type"),
                       .environment = call.optional("--environment"),
                       .since = call.time("--since"),
                       .until = call.time("--until")};
  if (call.has("--state")) {
    filter.states = parse_delivery_states(fmt::to_string(fmt::join(call.list("--state"), ",")));
  }
  call.report_table(
      call.fetch<Message>([&](const auto& page) { return call.admin().list_messages(filter, page); }),
      "messages", {"ID", "PUBLISHED", "TENANT", "TYPE", "DELIVERIES"}, [](const Message& message) {
        return Row{message.id, time_text(message.created_at), message.tenant, message.type,
                   deliveries_text(message.deliveries)};
      });
}

std::string_view cause_text(std::string_view cause) {
  if (cause == "attempts") return "its last attempt failed";
  return cause == "deadline" ? "its deadline passed" : "Retry-After reached past its deadline";
}

void print_delivery(const Delivery& delivery) {
  auto title = fmt::format("To {}: {}", delivery.target, to_string(delivery.state));
  if (delivery.cause) title += fmt::format(" ({})", cause_text(*delivery.cause));
  if (delivery.next_attempt_at) title += ", next attempt at " + time_text(delivery.next_attempt_at);
  print_line();
  print_line(title, Style::strong);
  std::vector<Row> rows;
  rows.reserve(delivery.attempts.size());
  for (const auto& attempt : delivery.attempts) {
    rows.push_back({std::to_string(rows.size() + 1), time_text(attempt.started_at),
                    span_text(attempt.duration), answer_text(attempt), attempt.response.value_or("")});
  }
  if (!rows.empty()) print_table({"#", "STARTED", "TOOK", "ANSWER", "RESPONSE"}, rows, "  ");
}

void print_message(const Message& message) {
  print_fields({{"Message", message.id},
                {"Tenant", message.tenant},
                {"Type", message.type},
                {"Environment", message.environment},
                {"Published", time_text(message.created_at)}});
  print_line();
  std::istringstream body(message.body.value_or("(The body was erased.)"));
  for (std::string line; std::getline(body, line);) {
    // In JSON these can only be spacing.
    std::ranges::replace_if(line, [](char letter) { return letter == '\t' || letter == '\r'; }, ' ');
    print_line(line);
  }
  if (message.deliveries.empty()) write_raw("\nNo target was subscribed to it.\n");
  std::ranges::for_each(message.deliveries, print_delivery);
}

void show_message(Invocation& call) {
  call.report(call.admin().show_message(call.text("ID")), print_message);
}

void cancel_message(Invocation& call) {
  const bool erase = call.has("--erase");
  call.confirm(fmt::format("Withdraw {} from all its targets{}?", call.text("ID"),
                           erase ? " and erase its body" : ""));
  call.report(call.admin().cancel_message(call.text("ID"), erase), [](const CancelResult& result) {
    say("Cancelled {}{}.", count_text(result.cancelled, "delivery", "deliveries"),
        result.erased ? " and erased the body" : "");
  });
}

}  // namespace

Commands message_commands() {
  const auto id = argument("ID", "The message");
  return {
      {"message list", "List messages, newest first", "",
       with_paging(
           {option("--tenant", "ID", "Only this tenant's"),
            option("--target", "ID", "Only those for this target"),
            option("--state", "A,B", "pending, delivered, discarded, missed or cancelled", Occurs::repeated),
            option("--type", "TYPE", "A type, or a pattern such as `tender.*`"),
            option("--environment", "NAME", "Only this environment's"),
            option("--since", "TIME", "Only those published from this time on"),
            option("--until", "TIME", "Only those published before this time")}),
       "depesche message list --tenant acme --state discarded,missed --since 2d", list_messages},
      {"message show",
       "Show a message with every attempt",
       "",
       {id},
       "depesche message show $MESSAGE",
       show_message},
      {"message cancel",
       "Withdraw a message from all its targets",
       "What has already arrived cannot be taken back.",
       {id, flag("--erase", "Also erase its body"), yes_flag()},
       "depesche message cancel $MESSAGE --erase",
       cancel_message},
  };
}

}  // namespace depesche::cli
