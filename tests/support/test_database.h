#pragma once

#include <string>

namespace depesche::test {

/// An empty database that is dropped with this object. It lives in the cluster of the whole test run
/// (TEST_CLUSTER_URL) or, when a test program runs alone, in one that ends with the program.
class TestDatabase {
 public:
  TestDatabase();
  ~TestDatabase();
  TestDatabase(const TestDatabase&) = delete;
  TestDatabase& operator=(const TestDatabase&) = delete;

  [[nodiscard]] const std::string& url() const { return url_; }

 private:
  std::string name_;
  std::string url_;
};

}  // namespace depesche::test
