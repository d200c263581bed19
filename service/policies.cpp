#include "service/policies.h"

#include <fmt/ranges.h>

#include "core/policy.h"
#include "depesche/admin.h"
#include "scheduler/retry.h"
#include "service/checks.h"
#include "service/paging.h"
#include "service/session.h"

namespace depesche {
namespace {

PolicyInfo describe_policy(const storage::PolicyRow& row) {
  return {.name = row.name,
          .built_in = row.name == row.base,
          .values = policy_values(make_policy(row.base, row.overrides))};
}

}  // namespace

storage::PolicyRow service::policy_named(storage::Connection& db, const std::string& name) {
  if (auto found = storage::find_policy(db, name)) return std::move(*found);
  std::vector<std::string> names;
  for (const auto& policy : storage::policies_after(db, "", 100)) names.push_back(policy.name);
  fail(ErrorCode::not_found, "unknown policy {}{}", quote(name), suggestion(name, names));
}

Page<PolicyInfo> Admin::list_policies(const PageRequest& page) {
  session_->require_operator("see policies");
  auto rows = storage::policies_after(session().db(), page.cursor, service::rows_to_fetch(page));
  return service::converted(service::page_of(std::move(rows), page, [](const auto& row) { return row.name; }),
                            describe_policy);
}

PolicyInfo Admin::show_policy(const std::string& name) {
  session_->require_operator("see policies");
  return describe_policy(service::policy_named(session().db(), name));
}

PolicyInfo Admin::create_policy(const std::string& name, const std::string& from,
                                const PolicyValues& changes) {
  auto& session = this->session();
  session.require_operator("create policies");
  auto row = service::policy_named(session.db(), from);
  row.name = service::checked_name("a policy's name", name);
  for (const auto& [key, value] : changes) row.overrides.push_back(fmt::format("{}={}", key, value));
  auto created = describe_policy(row);
  session.transact([&] {
    if (!storage::insert_policy(session.db(), row)) {
      fail(ErrorCode::conflict, "policy {} exists already, and policies never change; choose another name",
           quote(name));
    }
    session.audit("policy.create", std::nullopt, name,
                  trim(fmt::format("{} {}", row.base, fmt::join(row.overrides, " "))));
  });
  return created;
}

Schedule Admin::schedule(const std::string& policy, std::optional<Duration> outage) {
  session_->require_operator("see policies");
  const auto row = policy == "standard" || policy == "ryh" ? storage::PolicyRow{.base = policy}
                                                           : service::policy_named(session().db(), policy);
  const auto numbers = make_policy(row.base, row.overrides);
  const auto earliest = timetable(numbers, 0);
  const auto latest = timetable(numbers, 1);
  Schedule schedule{.policy = policy, .deadline = numbers.deadline, .outage = outage};
  for (std::size_t i = 0; i < earliest.size(); ++i) {
    // With the most jitter the deadline may end the schedule an attempt or two sooner.
    schedule.attempts.push_back({.number = static_cast<int>(i + 1),
                                 .delay = earliest[i] - (i > 0 ? earliest[i - 1] : Duration()),
                                 .earliest = earliest[i],
                                 .latest = i < latest.size() ? latest[i] : latest.back()});
    if (outage && !schedule.gets_through && earliest[i] >= *outage) schedule.gets_through = i + 1;
  }
  return schedule;
}

}  // namespace depesche
