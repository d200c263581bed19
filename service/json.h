// The JSON of every result, the same for the CLI and the HTTP API: `nlohmann::json(target)`.
// Times are RFC 3339 in UTC, and durations are milliseconds in fields that end in `_ms`.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "depesche/access.h"
#include "depesche/admin.h"

namespace depesche {

void to_json(nlohmann::json& json, const Tenant& tenant);
void to_json(nlohmann::json& json, const Target& target);
void to_json(nlohmann::json& json, const TargetSecret& secret);
void to_json(nlohmann::json& json, const AddedTarget& added);
void to_json(nlohmann::json& json, const DeadLetters& dead_letters);
void to_json(nlohmann::json& json, const ResumedTarget& resumed);
void to_json(nlohmann::json& json, const TestResult& result);
void to_json(nlohmann::json& json, const TargetDay& day);
void to_json(nlohmann::json& json, const Attempt& attempt);
void to_json(nlohmann::json& json, const Delivery& delivery);
void to_json(nlohmann::json& json, const Message& message);
void to_json(nlohmann::json& json, const CancelResult& result);
void to_json(nlohmann::json& json, const ReplayResult& result);
void to_json(nlohmann::json& json, const MigrationResult& result);
void to_json(nlohmann::json& json, const PolicyInfo& policy);
void to_json(nlohmann::json& json, const ScheduledAttempt& attempt);
void to_json(nlohmann::json& json, const Schedule& schedule);
void to_json(nlohmann::json& json, const Setting& setting);
void to_json(nlohmann::json& json, const AuditEntry& entry);
void to_json(nlohmann::json& json, const WorkerStatus& worker);
void to_json(nlohmann::json& json, const Status& status);
void to_json(nlohmann::json& json, const Check& check);
void to_json(nlohmann::json& json, const ApiKey& key);
void to_json(nlohmann::json& json, const CreatedApiKey& created);
void to_json(nlohmann::json& json, const PortalLink& link);

template <typename Json, typename Item>
void to_json(Json& json, const Page<Item>& page) {
  json = {{"data", page.data}, {"next_cursor", page.next_cursor ? Json(*page.next_cursor) : Json()}};
}

}  // namespace depesche
