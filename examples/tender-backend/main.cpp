// A backend with Depesche inside. It stores each line of its input as a tender, publishes
// `tender.published` in the same transaction, and delivers with a worker of its own.
#include <depesche/depesche.h>

#include <cstdlib>
#include <future>
#include <iostream>
#include <pqxx/pqxx>

namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

depesche::Options options_from_environment() {
  depesche::Options options;
  options.database_url = variable("DEPESCHE_DATABASE_URL");
  options.secret_key = variable("DEPESCHE_SECRET_KEY");
  options.allow_network = variable("DEPESCHE_ALLOW_NETWORK");
  options.ca_file = variable("DEPESCHE_CA_FILE");
  options.log = [](depesche::LogLevel level, std::string_view line) {
    if (level >= depesche::LogLevel::warning) std::cerr << "depesche: " + std::string(line) + "\n";
  };
  return options;
}

void create_tables(pqxx::connection& database) {
  pqxx::work transaction(database);
  transaction.exec("CREATE TABLE IF NOT EXISTS tenders (id serial PRIMARY KEY, title text NOT NULL)");
  transaction.commit();
}

/// The tender and its message are committed together, or neither is.
std::string add_tender(pqxx::connection& database, const std::string& tenant, const std::string& title) {
  pqxx::work transaction(database);
  const auto stored = transaction.exec("INSERT INTO tenders (title) VALUES (" + transaction.quote(title) +
                                       ") RETURNING to_json(tenders)");
  auto id = depesche::publish(transaction,
                              {.tenant = tenant, .type = "tender.published", .body = stored[0][0].c_str()});
  transaction.commit();
  return id;
}

void take_tenders(pqxx::connection& database, const std::string& tenant) {
  for (std::string title; std::getline(std::cin, title);) {
    try {
      std::cout << add_tender(database, tenant, title) << '\n' << std::flush;
    } catch (const std::exception& error) {
      std::cerr << "The tender was not stored: " << error.what() << '\n';
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "Usage: tender-backend TENANT, then one title a line\n";
    return 2;
  }
  const auto options = options_from_environment();
  depesche::Admin(options).migrate();
  pqxx::connection database(options.database_url);
  create_tables(database);

  depesche::Worker worker(options);
  auto delivering = std::async(std::launch::async, [&] { worker.run(); });
  take_tenders(database, argv[1]);
  worker.stop();  // What is still pending stays in the database, for the next worker.
  delivering.get();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
