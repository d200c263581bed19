#pragma once

#include <memory>
#include <string>

namespace depesche::cli {

/// Stands for your application: it stores tenders through libpqxx, and publishes in the same transaction.
class Backend {
 public:
  enum class Ending { commit, rollback };

  explicit Backend(const std::string& database_url);
  ~Backend();
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;

  /// Stores and publishes `count` tenders in one transaction, and returns the last message's id.
  std::string add_tenders(const std::string& tenant, int count, Ending ending = Ending::commit);

 private:
  struct Database;
  std::unique_ptr<Database> database_;
};

}  // namespace depesche::cli
