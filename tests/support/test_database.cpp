#include "tests/support/test_database.h"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <libpq-fe.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>

namespace depesche::test {
namespace {

struct ClosePipe {
  void operator()(FILE* pipe) const { pclose(pipe); }
};

std::string find_or_start_cluster() {
  if (const char* url = std::getenv("TEST_CLUSTER_URL")) return url;

  // `yes` blocks on the pipe and dies when it closes, so the cluster ends with us even if we crash.
  constexpr const char* command =
      "node '" DEPESCHE_SOURCE_DIR "/tests/support/with-cluster.mjs' sh -c 'exec yes $TEST_CLUSTER_URL'";
  static const std::unique_ptr<FILE, ClosePipe> holder(popen(command, "re"));
  std::array<char, 256> buffer{};
  if (!holder || std::fgets(buffer.data(), buffer.size(), holder.get()) == nullptr) {
    throw std::runtime_error("could not start PostgreSQL; `./depesche-dev test` installs what tests need");
  }
  const std::string line = buffer.data();
  return line.substr(0, line.find('\n'));
}

const std::string& cluster_url() {
  static const std::string url = find_or_start_cluster();
  return url;
}

/// Returns the error, which is empty on success.
std::string run_on_cluster(const std::string& sql) {
  const std::unique_ptr<PGconn, decltype(&PQfinish)> connection(PQconnectdb(cluster_url().c_str()), PQfinish);
  if (PQstatus(connection.get()) == CONNECTION_OK) PQclear(PQexec(connection.get(), sql.c_str()));
  return PQerrorMessage(connection.get());
}

std::string unique_name() {
  static std::atomic<int> count = 0;
  return fmt::format("test_{}_{}", getpid(), ++count);
}

}  // namespace

TestDatabase::TestDatabase()
    : name_(unique_name()), url_(cluster_url().substr(0, cluster_url().rfind('/') + 1) + name_) {
  const std::string error = run_on_cluster("CREATE DATABASE " + name_);
  if (!error.empty()) throw std::runtime_error(error);
}

TestDatabase::~TestDatabase() { EXPECT_EQ(run_on_cluster("DROP DATABASE " + name_ + " WITH (FORCE)"), ""); }

}  // namespace depesche::test
