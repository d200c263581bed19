#include "service/json.h"

#include <array>
#include <nlohmann/json.hpp>

#include "core/time.h"

namespace depesche {
namespace {

using Json = nlohmann::json;

Json json_of(Time time) { return format_time(time); }
Json json_of(Duration duration) { return std::chrono::round<std::chrono::milliseconds>(duration).count(); }
Json json_of(const auto& value) { return value; }
template <typename T>
Json json_of(const std::optional<T>& value) {
  return value ? json_of(*value) : Json();
}

/// A policy's value as the number, boolean or text that it is.
Json policy_value_json(const std::string& text) {
  auto parsed = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  return parsed.is_discarded() ? Json(text) : parsed;
}

}  // namespace

void to_json(Json& json, const Tenant& tenant) {
  json = {{"id", tenant.id},
          {"name", tenant.name},
          {"owner_email", tenant.owner_email},
          {"language", tenant.language},
          {"created_at", json_of(tenant.created_at)}};
}

void to_json(Json& json, const Target& target) {
  json = {{"id", target.id},
          {"tenant", target.tenant},
          {"url", target.url},
          {"host", target.host},
          {"description", target.description},
          {"events", target.events},
          {"environment", target.environment},
          {"policy", target.policy},
          {"signature", target.signature},
          {"secret_visible", target.secret_visible},
          {"header_names", target.header_names},
          {"rate_limit", json_of(target.rate_limit)},
          {"ordered", target.ordered},
          {"state", to_string(target.state)},
          {"throttled", target.throttled},
          {"held_until", json_of(target.held_until)},
          {"last_failure_at", json_of(target.last_failure_at)},
          {"last_failure", json_of(target.last_failure)},
          {"disabled_at", json_of(target.disabled_at)},
          {"disabled_reason", json_of(target.disabled_reason)},
          {"created_at", json_of(target.created_at)}};
}

void to_json(Json& json, const TargetSecret& secret) {
  json = {{"target", secret.target},
          {secret.is_public_key ? "public_key" : "secret", secret.value},
          {"overlap_ends_at", json_of(secret.overlap_ends_at)}};
}

void to_json(Json& json, const AddedTarget& added) {
  json = added.target;
  json[added.secret.is_public_key ? "public_key" : "secret"] = added.secret.value;
}

void to_json(Json& json, const DeadLetters& dead_letters) {
  json = {{"count", dead_letters.count}, {"oldest_expires_at", json_of(dead_letters.oldest_expires_at)}};
}

void to_json(Json& json, const ResumedTarget& resumed) {
  json = resumed.target;
  json["queued"] = resumed.queued;
  json["dead_letters"] = resumed.dead_letters;
}

void to_json(Json& json, const TestResult& result) {
  json = result.attempt;
  json["id"] = result.message_id;
  json["delivered"] = result.delivered;
  json["repeated"] = json_of(result.repeated);
}

void to_json(Json& json, const TargetDay& day) {
  const auto midnight = format_time(day.day);
  json = {
      {"day", midnight.substr(0, midnight.find('T'))}, {"succeeded", day.succeeded}, {"failed", day.failed}};
}

void to_json(Json& json, const Attempt& attempt) {
  json = {{"started_at", json_of(attempt.started_at)},
          {"duration_ms", json_of(attempt.duration)},
          {"status", json_of(attempt.status)},
          {"error", json_of(attempt.error)},
          {"response", json_of(attempt.response)}};
}

void to_json(Json& json, const Delivery& delivery) {
  json = {{"target", delivery.target},
          {"state", to_string(delivery.state)},
          {"next_attempt_at", json_of(delivery.next_attempt_at)},
          {"cause", json_of(delivery.cause)},
          {"attempts", delivery.attempts}};
}

void to_json(Json& json, const Message& message) {
  json = {{"id", message.id},
          {"tenant", message.tenant},
          {"type", message.type},
          {"environment", message.environment},
          {"created_at", json_of(message.created_at)},
          {"body", json_of(message.body)},
          {"deliveries", message.deliveries}};
}

void to_json(Json& json, const CancelResult& result) {
  json = {{"id", result.id}, {"cancelled", result.cancelled}, {"erased", result.erased}};
}

void to_json(Json& json, const ReplayResult& result) {
  json = {{"queued", result.queued},
          {"made_due", result.made_due},
          {"dry_run", result.dry_run},
          {"notes", result.notes}};
}

void to_json(Json& json, const MigrationResult& result) {
  json = {{"applied", result.applied}, {"version", result.version}};
}

void to_json(Json& json, const PolicyInfo& policy) {
  json = {{"name", policy.name}, {"built_in", policy.built_in}};
  for (const auto& [key, value] : policy.values) json[key] = policy_value_json(value);
}

void to_json(Json& json, const ScheduledAttempt& attempt) {
  json = {{"number", attempt.number},
          {"delay_ms", json_of(attempt.delay)},
          {"earliest_ms", json_of(attempt.earliest)},
          {"latest_ms", json_of(attempt.latest)}};
}

void to_json(Json& json, const Schedule& schedule) {
  json = {{"policy", schedule.policy},
          {"attempts", schedule.attempts},
          {"deadline_ms", json_of(schedule.deadline)},
          {"outage_ms", json_of(schedule.outage)},
          {"gets_through", json_of(schedule.gets_through)}};
}

void to_json(Json& json, const Setting& setting) {
  json = {{"key", setting.key}, {"value", setting.value}, {"description", setting.description}};
}

void to_json(Json& json, const AuditEntry& entry) {
  json = {{"id", entry.id},         {"at", json_of(entry.at)},         {"actor", entry.actor},
          {"action", entry.action}, {"tenant", json_of(entry.tenant)}, {"subject", entry.subject},
          {"detail", entry.detail}};
}

void to_json(Json& json, const WorkerStatus& worker) {
  json = {{"id", worker.id},
          {"name", worker.name},
          {"started_at", json_of(worker.started_at)},
          {"targets", worker.targets},
          {"sends_mail", worker.sends_mail}};
}

void to_json(Json& json, const Status& status) {
  json = {{"sending", status.sending},
          {"workers", status.workers},
          {"backlog", status.backlog},
          {"backlog_is_estimate", status.backlog_is_estimate},
          {"backlog_age_ms", json_of(status.backlog_age)}};
  json["targets"] = {{"active", status.active_targets},
                     {"paused", status.paused_targets},
                     {"disabled", status.disabled_targets},
                     {"throttled", status.throttled_targets}};
  json["mail"] = {{"enabled", status.mail_enabled},
                  {"waiting", status.mail_waiting},
                  {"refused", status.mail_refused},
                  {"last_error", json_of(status.mail_error)},
                  {"smtp_configured", status.smtp_configured}};
}

void to_json(Json& json, const Check& check) {
  constexpr std::array results{"ok", "warning", "failed"};
  json = {{"name", check.name},
          {"result", results.at(static_cast<std::size_t>(check.result))},
          {"detail", check.detail},
          {"fix", check.fix}};
}

void to_json(Json& json, const ApiKey& key) {
  json = {{"name", key.name}, {"tenant", json_of(key.tenant)}, {"created_at", json_of(key.created_at)}};
}

void to_json(Json& json, const CreatedApiKey& created) {
  json = created.info;
  json["key"] = created.key;
}

void to_json(Json& json, const PortalLink& link) {
  json = {{"url", link.url}, {"expires_at", json_of(link.expires_at)}};
}

}  // namespace depesche
