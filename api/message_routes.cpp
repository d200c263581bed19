#include <sstream>

#include "api/routes.h"
#include "service/json.h"

namespace depesche::api {
namespace {

NewMessage message_without_body(const http::Request& request, const Parameters& parameters) {
  return {.tenant = parameters.require("tenant"),
          .type = parameters.require("type"),
          .idempotency_key = request.header("idempotency-key"),
          .environment = parameters.find("environment"),
          .envelope = parameters.flag("envelope"),
          .occurred_at = parameters.time("occurred_at")};
}

Json publish_bulk(const Call& call) {
  std::istringstream lines(call.request.body);
  return {
      {"published", call.admin.publish_lines(message_without_body(call.request, call.parameters), lines)}};
}

Json list_messages(const Call& call) {
  const Parameters& given = call.parameters;
  const auto states = given.find("state");
  return call.admin.list_messages(
      {.tenant = given.find("tenant"),
       .target = given.find("target"),
       .states = states ? parse_delivery_states(*states) : std::vector<DeliveryState>(),
       .type = given.find("type"),
       .environment = given.find("environment"),
       .since = given.time("since"),
       .until = given.time("until")},
      given.page());
}

Json show_message(const Call& call) { return call.message(); }

Json replay(const Call& call, ReplayRequest request) {
  request.missed = call.body.value("missed", false);
  request.all = call.body.value("all", false);
  request.message = call.field("message");
  request.since = call.time_field("since");
  request.until = call.time_field("until");
  request.types = call.body.value("types", std::vector<std::string>());
  request.dry_run = call.body.value("dry_run", false);
  return call.admin.replay(request);
}

}  // namespace

NewMessage requested_message(const http::Request& request, const Parameters& parameters) {
  NewMessage message = message_without_body(request, parameters);
  message.body = request.body;
  return message;
}

const Route& publish_route() {
  static const Route route{
      .method = "POST",
      .path = "/v1/tenants/{tenant}/messages",
      .name = "publish",
      .summary = "Publish a message. The answer comes after the commit",
      .query = {"type", "environment", "envelope", "occurred_at"},
      .takes = "MessageBody",
      .status = 202,
      .returns = "Published",
      .run = [](const Call& call) -> Json {
        return {{"id", call.admin.publish(requested_message(call.request, call.parameters))}};
      }};
  return route;
}

std::vector<Route> message_routes() {
  const std::vector<std::string> filters{"target", "state", "type",  "environment",
                                         "since",  "until", "limit", "cursor"};
  return {
      publish_route(),
      {.method = "POST",
       .path = "/v1/tenants/{tenant}/messages/bulk",
       .name = "publishBulk",
       .summary = "Publish one message per line, all or none",
       .query = publish_route().query,
       .takes = "MessageLines",
       .status = 202,
       .returns = "PublishedBulk",
       .run = publish_bulk},
      {.method = "GET",
       .path = "/v1/tenants/{tenant}/messages",
       .name = "listMessages",
       .summary = "List a tenant's messages, newest first",
       .audience = Audience::tenant_too,
       .query = filters,
       .returns = "Message[]",
       .run = list_messages},
      {.method = "GET",
       .path = "/v1/tenants/{tenant}/messages/{message}",
       .name = "showMessage",
       .summary = "Show a message with its body and every attempt",
       .audience = Audience::tenant_too,
       .returns = "Message",
       .run = show_message},
      {.method = "POST",
       .path = "/v1/tenants/{tenant}/messages/{message}/cancel",
       .name = "cancelMessage",
       .summary = "Withdraw a message from all its targets",
       .takes = "Cancel",
       .returns = "CancelResult",
       .run = [](const Call& call) -> Json {
         return call.admin.cancel_message(call.message().id, call.body.value("erase", false));
       }},
      {.method = "GET",
       .path = "/v1/messages",
       .name = "listAllMessages",
       .summary = "List all tenants' messages, newest first",
       .query = filters,
       .returns = "Message[]",
       .run = list_messages},
      {.method = "GET",
       .path = "/v1/messages/{message}",
       .name = "findMessage",
       .summary = "Show a message of any tenant",
       .returns = "Message",
       .run = show_message},
      {.method = "POST",
       .path = "/v1/tenants/{tenant}/targets/{target}/replay",
       .name = "replayTarget",
       .summary = "Send messages to a target again",
       .audience = Audience::tenant_too,
       .slow = true,
       .takes = "Replay",
       .returns = "ReplayResult",
       .run = [](const Call& call) { return replay(call, {.target = call.target().id}); }},
      {.method = "POST",
       .path = "/v1/tenants/{tenant}/replay",
       .name = "replayTenant",
       .summary = "Send messages to all of a tenant's targets again",
       .audience = Audience::tenant_too,
       .slow = true,
       .takes = "Replay",
       .returns = "ReplayResult",
       .run = [](const Call& call) { return replay(call, {.tenant = call.tenant()}); }},
      {.method = "POST",
       .path = "/v1/replay",
       .name = "replayAllTargets",
       .summary = "Send messages to every target again",
       .takes = "Replay",
       .returns = "ReplayResult",
       .run = [](const Call& call) { return replay(call, {.all_targets = true}); }},
  };
}

}  // namespace depesche::api
