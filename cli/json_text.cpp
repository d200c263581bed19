#include "cli/json_text.h"

#include <nlohmann/json.hpp>

#include "service/json.h"

namespace depesche::cli {
namespace {

nlohmann::json as_json(const auto& value) { return value; }

nlohmann::json as_json(const JsonFields& fields) {
  auto object = nlohmann::json::object();
  for (const auto& field : fields) {
    std::visit([&](const auto& value) { object[field.first] = value; }, field.second);
  }
  return object;
}

}  // namespace

template <typename Value>
std::string json_line(const Value& value, bool indented) {
  return as_json(value).dump(indented ? 2 : -1, ' ', true, nlohmann::json::error_handler_t::replace);
}

template std::string json_line(const AddedTarget&, bool);
template std::string json_line(const CancelResult&, bool);
template std::string json_line(const CreatedApiKey&, bool);
template std::string json_line(const JsonFields&, bool);
template std::string json_line(const Message&, bool);
template std::string json_line(const MigrationResult&, bool);
template std::string json_line(const Page<ApiKey>&, bool);
template std::string json_line(const Page<AuditEntry>&, bool);
template std::string json_line(const Page<Check>&, bool);
template std::string json_line(const Page<Message>&, bool);
template std::string json_line(const Page<PolicyInfo>&, bool);
template std::string json_line(const Page<Setting>&, bool);
template std::string json_line(const Page<Target>&, bool);
template std::string json_line(const Page<Tenant>&, bool);
template std::string json_line(const PolicyInfo&, bool);
template std::string json_line(const PortalLink&, bool);
template std::string json_line(const ReplayResult&, bool);
template std::string json_line(const ResumedTarget&, bool);
template std::string json_line(const Schedule&, bool);
template std::string json_line(const Setting&, bool);
template std::string json_line(const Status&, bool);
template std::string json_line(const Target&, bool);
template std::string json_line(const TargetSecret&, bool);
template std::string json_line(const Tenant&, bool);
template std::string json_line(const TestResult&, bool);

}  // namespace depesche::cli
