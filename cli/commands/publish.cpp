#include "cli/catalogue.h"
#include "cli/input.h"
#include "cli/invocation.h"

namespace depesche::cli {
namespace {

void publish_message(Invocation& call) {
  call.require_one_of({"BODY", "--file", "--lines"});
  NewMessage message{.tenant = call.text("--tenant"),
                     .type = call.text("--type"),
                     .idempotency_key = call.optional("--idempotency-key"),
                     .environment = call.optional("--environment"),
                     .envelope = call.has("--envelope"),
                     .occurred_at = call.time("--occurred-at")};
  if (const auto path = call.optional("--lines")) {
    const auto count = call.admin().publish_lines(message, *open_input(*path, "--lines"));
    call.report_done({{"published", count}},
                     fmt::format("Published {}.", count_text(count, "message", "messages")));
    return;
  }
  message.body = call.has("--file") ? read_text(call.text("--file"), "--file") : call.text("BODY");
  const auto id = call.admin().publish(message);
  call.report_done({{"id", id}}, id);
}

}  // namespace

Commands publish_commands() {
  return {
      {"publish",
       "Publish a message, or many",
       "It prints the message's id. A backend would rather call `depesche.publish` in its own transaction.",
       {option("--tenant", "ID", "Whose targets receive it", Occurs::required),
        option("--type", "TYPE", "The event type, such as `tender.published`", Occurs::required),
        argument("BODY", "JSON, up to 1 MiB; it is sent byte for byte", Occurs::optional),
        option("--file", "FILE", "Take the body from a file, or - for standard input"),
        option("--lines", "FILE", "Publish each line of a JSON Lines file (or -), all or none"),
        option("--environment", "NAME", "Needed once there are several"),
        option("--idempotency-key", "KEY", "Publishing with the same key again sends nothing new"),
        flag("--envelope", "Wrap the body in an object with id, type, timestamp and data"),
        option("--occurred-at", "TIME", "The envelope's timestamp (default now)")},
       R"(depesche publish --tenant acme --type tender.published '{"id": 1}')",
       publish_message},
  };
}

}  // namespace depesche::cli
