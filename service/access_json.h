#pragma once

#include "depesche/access.h"
#include "service/json.h"

namespace depesche {

void to_json(nlohmann::json& json, const ApiKey& key);
void to_json(nlohmann::json& json, const CreatedApiKey& created);
void to_json(nlohmann::json& json, const PortalLink& link);

}  // namespace depesche
