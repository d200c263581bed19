#include "dispatcher/target.h"

#include <fmt/format.h>

#include "core/sealed.h"
#include "transport/target_url.h"

namespace depesche::dispatcher {

bool Target::configure(const storage::ClaimedTarget& row) {
  tenant = row.tenant;
  share_point = row.share_point;
  public_id = row.public_id;
  version = row.version;
  rate_limit = row.rate_limit;
  ordered = row.ordered;
  if (std::exchange(health_epoch, row.health_epoch) != row.health_epoch) {
    // A resume leaves the throttle as it is, and with it the count of successes.
    const auto throttled_since = observed.health.throttled_since;
    observed = row.observations;
    observed.health.throttled_since = throttled_since;
    disable = Disable::no;
    slow = observed.health.last_failure_at && !observed.answers_quickly;
  }
  lanes.start_over();

  if (row.state == "removed") {
    mode = Mode::removed;
  } else if (row.state == "disabled" || disable != Disable::no) {
    mode = Mode::disabled;
  } else {
    mode = Mode::waiting;
  }
  endpoint = std::make_shared<Endpoint>(Endpoint{.url = row.url});
  return mode == Mode::waiting && row.state == "active" && row.sending;
}

void Target::start_sending(const storage::ClaimedTarget& row, std::shared_ptr<const Policy> row_policy,
                           const Keyring& keyring) {
  policy = std::move(row_policy);
  origin = origin_of(row.url);
  signer = open_signer(keyring, public_id, policy->signature, row.secrets);
  endpoint =
      std::make_shared<Endpoint>(Endpoint{row.url, open_headers(keyring, public_id, row.sealed_headers)});
  mode = Mode::sending;
}

Standing Target::standing() const {
  if (slow) return Standing::slow;
  // Only a target's first request has the benefit of the doubt.
  if (observed.answers_quickly) return in_flight == 0 ? Standing::quick : Standing::untried;
  if (tenant_load->in_flight == 0) return Standing::first_of_tenant;
  return in_flight == 0 ? Standing::untried : Standing::slow;
}

std::string Target::label() const { return fmt::format("{} ({})", public_id, url_host(endpoint->url)); }

}  // namespace depesche::dispatcher
