#include "service/access_json.h"

#include <nlohmann/json.hpp>

#include "core/time.h"

namespace depesche {

void to_json(nlohmann::json& json, const ApiKey& key) {
  json = {{"name", key.name},
          {"tenant", key.tenant ? nlohmann::json(*key.tenant) : nullptr},
          {"created_at", format_time(key.created_at)}};
}

void to_json(nlohmann::json& json, const CreatedApiKey& created) {
  json = created.info;
  json["key"] = created.key;
}

void to_json(nlohmann::json& json, const PortalLink& link) {
  json = {{"url", link.url}, {"expires_at", format_time(link.expires_at)}};
}

}  // namespace depesche
