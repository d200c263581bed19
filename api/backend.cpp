#include "api/backend.h"

#include "core/log.h"
#include "depesche/error.h"

namespace depesche::api {
namespace {

constexpr std::size_t slow_calls_per_tenant = 2;
constexpr std::size_t slow_calls_in_all = Backend::handler_threads / 2;
constexpr std::chrono::minutes repeat_log_after{1};

}  // namespace

Backend::Loan<Admin> Backend::borrow_admin() {
  const std::scoped_lock lock(mutex_);
  if (idle_admins_.empty()) idle_admins_.push_back(std::make_unique<Admin>(options_));
  Loan<Admin> loan(idle_admins_.back().release(), [this](Admin* admin) {
    admin->restrict_to_tenant(std::nullopt);
    const std::scoped_lock returning(mutex_);
    idle_admins_.emplace_back(admin);
  });
  idle_admins_.pop_back();
  return loan;
}

Backend::Loan<const std::string> Backend::borrow_slow_slot(const std::string& tenant) {
  const std::scoped_lock lock(mutex_);
  if (slow_tenants_.count(tenant) >= slow_calls_per_tenant || slow_tenants_.size() >= slow_calls_in_all) {
    throw Refusal(429, "too many test messages or replays are running; try again shortly");
  }
  const auto slot = slow_tenants_.insert(tenant);
  return {&*slot, [this, slot](const std::string*) {
            const std::scoped_lock returning(mutex_);
            slow_tenants_.erase(slot);
          }};
}

Refusal Backend::explain(const std::exception& failure) {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&failure)) return *refusal;
  const auto* error = dynamic_cast<const Error*>(&failure);
  switch (error != nullptr ? error->code() : ErrorCode::internal) {
    case ErrorCode::invalid:
      return {400, failure.what()};
    case ErrorCode::forbidden:
      return {403, failure.what()};
    case ErrorCode::not_found:
      return {404, failure.what()};
    case ErrorCode::conflict:
      return {409, failure.what()};
    case ErrorCode::too_large:
      return {413, failure.what()};
    case ErrorCode::unavailable:
      log_failure(failure);
      return {503, "the database is unavailable; try again shortly"};
    case ErrorCode::unconfirmed:
      log_failure(failure);
      return {504, failure.what()};
    case ErrorCode::misconfigured:
    case ErrorCode::internal:
      break;
  }
  log_failure(failure);
  return {500, "the server failed to handle the request; its log says why"};
}

/// An outage fails every request in the same way, and is logged once a minute.
void Backend::log_failure(const std::exception& failure) {
  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock(mutex_);
  if (failure.what() == last_logged_ && now < last_logged_at_ + repeat_log_after) return;
  last_logged_ = failure.what();
  last_logged_at_ = now;
  log(options_.log, LogLevel::error, "an HTTP request failed: {}", last_logged_);
}

}  // namespace depesche::api
