#pragma once

#include <chrono>
#include <functional>

#include "cli/demo/private_postgres.h"
#include "cli/output.h"
#include "cli/receiver/certificate.h"
#include "depesche/admin.h"
#include "http/server.h"

namespace depesche::cli {

/// What both forms of the demo stand on: a migrated private database, and a way to tell what happens.
class Stage {
 public:
  /// The narration goes to `screen`.
  explicit Stage(std::FILE* screen);

  [[nodiscard]] const Options& options() const { return options_; }
  Admin& admin() { return admin_; }

  /// An HTTPS server on loopback that workers with `options()` trust.
  [[nodiscard]] std::unique_ptr<http::Server> start_receiver(
      std::function<http::Response(const http::Request&)> answer) const;

  void heading(std::string_view text) const;
  void tell(std::string_view text, Style style = Style::plain) const;

 private:
  [[nodiscard]] Options make_options() const;

  std::FILE* screen_;
  PrivatePostgres postgres_;
  Certificate certificate_ = make_loopback_certificate();
  Options options_ = make_options();
  Admin admin_{options_};
};

/// Sleeps, or throws Interrupted.
void linger(std::chrono::milliseconds time);

}  // namespace depesche::cli
