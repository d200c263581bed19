#pragma once

#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "depesche/admin.h"

namespace depesche::api {

/// Ends a request with an HTTP status for which the library has no error code.
class Refusal : public std::runtime_error {
 public:
  Refusal(int status, const std::string& cause) : std::runtime_error(cause), status_(status) {}
  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

/// What the API's and the portal's handler threads share.
class Backend {
 public:
  static constexpr std::size_t handler_threads = 16;
  /// Goes back when it is destroyed.
  template <class Thing>
  using Loan = std::unique_ptr<Thing, std::function<void(Thing*)>>;

  explicit Backend(Options options) : options_(std::move(options)) {}

  /// An Admin with no restriction. Connections are opened only as concurrent requests need them.
  Loan<Admin> borrow_admin();

  /// Room for a call that may take seconds, such as a test message or a replay. There is little of
  /// it per tenant, so that none can occupy the handler threads. Throws a Refusal if there is none.
  Loan<const std::string> borrow_slow_slot(const std::string& tenant);

  /// What a client is told of a failure. The details of our own failures go to the log instead.
  Refusal explain(const std::exception& failure);

 private:
  void log_failure(const std::exception& failure);

  Options options_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Admin>> idle_admins_;
  std::multiset<std::string> slow_tenants_;
  std::string last_logged_;
  std::chrono::steady_clock::time_point last_logged_at_;
};

}  // namespace depesche::api
