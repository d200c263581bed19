#include "cli/demo/sample_portal.h"

#include <array>
#include <atomic>

#include "cli/running_worker.h"
#include "cli/stop_signal.h"
#include "depesche/access.h"
#include "portal/site.h"

namespace depesche::cli {
namespace {

/// One receiver of each kind that an owner will meet.
class SampleReceivers {
 public:
  http::Response answer(const http::Request& request) {
    if (request.path == "/crm" && ++crm_requests_ % 3 == 0) return http::plain_text(500, "deadlock detected");
    if (request.path == "/archive") return http::plain_text(404, "no route for POST /archive");
    // Gone only once, so that resuming it works.
    if (request.path == "/intranet" && !intranet_was_gone_.exchange(true)) {
      return http::plain_text(410, "moved away");
    }
    return {.status = 204};
  }

 private:
  std::atomic<int> crm_requests_ = 0;
  std::atomic<bool> intranet_was_gone_ = false;
};

void add_sample_targets(Admin& admin, const std::string& tenant, const std::string& receiver_url) {
  const auto add = [&](const char* path, const char* description, const char* events) {
    admin.add_target({.tenant = tenant,
                      .url = receiver_url + path,
                      .events = {events},
                      .policy = "demo",
                      .description = description});
  };
  add("/erp", "ERP", "*");
  add("/crm", "CRM", "tender.*");
  add("/archive", "Archive", "tender.awarded");
  if (tenant == "acme") add("/intranet", "Intranet", "bid.*");
}

void publish_samples(Admin& admin, int number) {
  constexpr std::array types{"tender.published", "bid.received", "tender.updated", "bid.received",
                             "tender.awarded"};
  NewMessage message{.type = types.at(number % types.size()),
                     .body = fmt::format(R"({{"tender_id": {}, "buyer": "Example City", "value_eur": {}}})",
                                         1000 + number / types.size(), 25'000 + number % 40 * 1750),
                     .envelope = true};
  for (const char* tenant : {"acme", "beispiel"}) {
    message.tenant = tenant;
    admin.publish(message);
  }
}

JsonFields hand_out_access(Stage& stage, const std::string& site_url) {
  const auto link = [&](const char* tenant, PortalRole role) {
    return create_portal_link(stage.admin(), {tenant, role, site_url, "demo", std::chrono::hours(24)}).url;
  };
  const auto owner = link("acme", PortalRole::owner);
  const auto german = link("beispiel", PortalRole::owner);
  const auto viewer = link("acme", PortalRole::viewer);
  const auto key = create_api_key(stage.admin(), "demo").key;
  stage.heading("The portal (each link signs one browser in, once)");
  stage.tell("Owner      " + owner, Style::good);
  stage.tell("In German  " + german);
  stage.tell("Viewer     " + viewer);
  stage.heading("The API");
  stage.tell(fmt::format("curl -H 'Authorization: Bearer {}' {}/v1/tenants/acme/targets", key, site_url));
  stage.heading("The commands, in another terminal");
  stage.tell(fmt::format("export DEPESCHE_DATABASE_URL=\"{}\"", stage.options().database_url));
  stage.tell("depesche message list");
  stage.heading("Sample messages keep coming. Ctrl-C ends the demo and removes everything.");
  return {{"url", owner},         {"german_url", german}, {"viewer_url", viewer},
          {"base_url", site_url}, {"api_key", key},       {"database_url", stage.options().database_url}};
}

}  // namespace

void serve_sample_portal(Stage& stage, const http::ServerOptions& server,
                         const std::function<void(const JsonFields&)>& ready) {
  SampleReceivers receivers;
  const auto receiver =
      stage.start_receiver([&](const http::Request& request) { return receivers.answer(request); });
  const auto site = portal::serve_site(stage.options(), server);

  auto& admin = stage.admin();
  admin.create_policy("demo", "standard", {{"retry_delays", "1s,2s,5s"}});
  admin.create_tenant({"acme", "owner@acme.example", "en", "Acme Ltd"});
  admin.create_tenant({"beispiel", "inhaber@beispiel.example", "de", "Beispiel GmbH"});
  for (const char* tenant : {"acme", "beispiel"}) add_sample_targets(admin, tenant, receiver->url());
  int number = 0;
  while (number < 40) publish_samples(admin, number++);

  RunningWorker worker(stage.options());
  ready(hand_out_access(stage, site->url()));
  while (!wait_for_stop(std::chrono::seconds(2))) publish_samples(admin, number++);
  worker.finish();
}

}  // namespace depesche::cli
