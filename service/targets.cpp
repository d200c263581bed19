// Adding, reading and editing targets.
#include <fmt/ranges.h>

#include "core/event_patterns.h"
#include "depesche/admin.h"
#include "service/checks.h"
#include "service/paging.h"
#include "service/policies.h"
#include "service/secrets.h"
#include "storage/settings.h"
#include "transport/target_url.h"

namespace depesche {
namespace {

constexpr int highest_rate_limit = 1'000'000;
constexpr int most_targets_for_owner = 100;

Target describe_target(const storage::TargetRow& row) {
  auto target = row.target;
  target.host = url_host(target.url);
  target.signature = to_string(row.policy.signature);
  target.secret_visible = row.policy.shows_secret();
  target.state = parse_target_state(row.state);
  return target;
}

void set_headers(storage::TargetRow& row, const std::vector<std::string>& given,
                 const service::Sealer& sealer) {
  const auto headers = checked_headers(given);
  row.target.header_names.clear();
  for (const auto& header : headers) row.target.header_names.push_back(header.substr(0, header.find(':')));
  row.sealed_headers.reset();
  if (!headers.empty()) {
    row.sealed_headers = sealer.seal(fmt::to_string(fmt::join(headers, "\n")), row.target.id);
  }
}

/// Checks and applies all but the policy and the headers, and says what was set, for the audit log.
std::vector<std::string> set_plain_fields(Target& target, const TargetUpdate& update,
                                          const Options& options) {
  std::vector<std::string> set;
  if (update.url) {
    target.url = checked_target_url(*update.url, AddressGuard(options.allow_network));
    set.push_back("url at " + url_host(target.url));
  }
  if (update.events) {
    target.events = checked_event_patterns(*update.events);
    set.push_back(fmt::format("events {}", fmt::join(target.events, ",")));
  }
  if (const auto limit = update.rate_limit) {
    if (*limit < 0 || *limit > highest_rate_limit) {
      fail(ErrorCode::invalid, "rate limit must be from 1 to {} requests a second, or 0 for none; got {}",
           highest_rate_limit, *limit);
    }
    target.rate_limit = *limit > 0 ? limit : std::nullopt;
    set.push_back(fmt::format("rate limit {}", *limit));
  }
  if (update.ordered && *update.ordered != target.ordered) {
    target.ordered = *update.ordered;
    set.emplace_back(target.ordered ? "ordered" : "unordered");
  }
  if (update.description && *update.description != target.description) {
    target.description = service::checked_line("a description", *update.description, 500);
    set.emplace_back("description");
  }
  return set;
}

Policy stored_policy(storage::Connection& db, const std::string& name) {
  const auto row = service::policy_named(db, name);
  return make_policy(row.base, row.overrides);
}

}  // namespace

AddedTarget Admin::add_target(const NewTarget& target) {
  auto& session = this->session();
  if (target.policy) session.require_operator("choose a policy");
  storage::TargetRow row{.target = {.id = random_id("tgt")}};
  const auto fields = set_plain_fields(row.target,
                                       {.url = target.url,
                                        .events = target.events,
                                        .rate_limit = target.rate_limit,
                                        .ordered = target.ordered,
                                        .description = target.description},
                                       session.options());
  AddedTarget added;
  session.transact([&] {
    auto& db = session.db();
    row.tenant_id = session.tenant(target.tenant).id;
    if (session.restricted() && storage::lock_target_count(db, row.tenant_id) >= most_targets_for_owner) {
      fail(ErrorCode::conflict,
           "a tenant's owner can add targets up to {}; remove one, or ask the operator to add it",
           most_targets_for_owner);
    }
    const service::Sealer sealer(session);
    set_headers(row, target.headers, sealer);
    row.target.environment = storage::chosen_environment(db, target.environment);
    row.target.policy = target.policy ? *target.policy : storage::read_settings(db).default_policy;
    row.policy = stored_policy(db, row.target.policy);
    row.id = storage::insert_target(db, row);
    added.secret = service::issue_secret(session, sealer, row, target.secret);
    added.target = describe_target(session.target(row.target.id));
    session.audit("target.add", row.tenant_id, row.target.id,
                  fmt::format("{}; policy {}", fmt::join(fields, "; "), row.target.policy));
  });
  return added;
}

Page<Target> Admin::list_targets(const TargetFilter& filter, const PageRequest& page) {
  auto& session = this->session();
  const auto tenant = session.tenant_scope(filter.tenant);
  const auto state = filter.state ? std::optional(to_string(*filter.state)) : std::nullopt;
  auto rows = storage::targets_after(session.db(), service::numeric_cursor<TargetId>(page).value_or(0),
                                     tenant, state, service::rows_to_fetch(page));
  return service::converted(service::page_of(std::move(rows), page, [](const auto& row) { return row.id; }),
                            describe_target);
}

Target Admin::show_target(const std::string& id) { return describe_target(session().target(id)); }

Target Admin::update_target(const std::string& id, const TargetUpdate& update) {
  auto& session = this->session();
  if (update.policy) session.require_operator("choose a policy");
  storage::Announcement announcement;
  session.transact([&] {
    auto& db = session.db();
    const auto sealer = update.headers ? std::optional(service::Sealer(session)) : std::nullopt;
    auto row = session.locked_target(id);
    const auto old_url = row.target.url;
    auto fields = set_plain_fields(row.target, update, session.options());
    if (update.headers) {
      set_headers(row, *update.headers, *sealer);
      fields.emplace_back("headers");
    }
    if (update.policy) {
      service::require_secrets_fit(session, row, stored_policy(db, *update.policy).signature);
      row.target.policy = *update.policy;
      fields.push_back("policy " + *update.policy);
    }
    if (fields.empty()) return;
    storage::update_target(db, row);
    if (row.target.url != old_url) {
      storage::clear_failures(db, row.id);
      storage::clear_throttle(db, row.id);
    }
    session.audit("target.update", row.tenant_id, id, fmt::to_string(fmt::join(fields, "; ")));
    announcement = storage::announce_change(db, {row.id});
  });
  session.await(announcement);
  return show_target(id);
}

DeadLetters Admin::count_dead_letters(const std::string& target, std::optional<int> most) {
  const auto id = session().target(target).id;
  return storage::count_dead_letters(session_->db(), id, most);
}

std::vector<TargetDay> Admin::target_days(const std::string& target) {
  const auto id = session().target(target).id;
  return storage::last_seven_days(session_->db(), id);
}

}  // namespace depesche
