#include "cli/demo/backend.h"

#include <fmt/format.h>

#include <array>
#include <pqxx/pqxx>

#include "depesche/publish.h"

namespace depesche::cli {
namespace {

constexpr std::array tender_titles{"Street lighting", "School catering", "Bridge inspection",
                                   "Winter road service", "Library software"};

}  // namespace

struct Backend::Database {
  explicit Database(const std::string& url) : connection(url) {}
  pqxx::connection connection;
};

Backend::Backend(const std::string& database_url) : database_(std::make_unique<Database>(database_url)) {
  pqxx::work transaction(database_->connection);
  transaction.exec("CREATE TABLE tenders (id serial PRIMARY KEY, title text NOT NULL)");
  transaction.commit();
}

Backend::~Backend() = default;

std::string Backend::add_tenders(const std::string& tenant, int count, Ending ending) {
  pqxx::work transaction(database_->connection);
  std::string message_id;
  for (int i = 0; i < count; ++i) {
    const std::string title = tender_titles.at(i % tender_titles.size());
    const auto stored = transaction.exec(fmt::format(
        "INSERT INTO tenders (title) VALUES ({}) RETURNING to_json(tenders)", transaction.quote(title)));
    message_id =
        publish(transaction, {.tenant = tenant, .type = "tender.published", .body = stored[0][0].c_str()});
  }
  if (ending == Ending::commit) transaction.commit();
  return message_id;
}

}  // namespace depesche::cli
