#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/success.h"
#include "depesche/options.h"

namespace depesche {

/// Where a target's requests go.
struct Endpoint {
  std::string url;
  std::vector<std::string> headers;  ///< The target's own, as "Name: value".
};

struct Request {
  std::shared_ptr<const Endpoint> endpoint;
  std::shared_ptr<const std::string> body;
  std::vector<std::string> signature_headers;
  Duration timeout{};
};

struct Answer {
  int status = 0;        ///< 0 if there was no final status.
  std::string error;     ///< In that case, why not, in plain words.
  std::string response;  ///< The first 1 KiB of a failure's body: valid UTF-8, the target's headers masked.
  std::string retry_after;
  /// Nothing was sent, for a reason on our side. It does not count as an attempt.
  bool our_fault = false;
  bool reused_connection = false;

  [[nodiscard]] bool succeeded() const { return is_success(status); }
};

/// Sends one request and waits for its answer, under the same rules as a worker's.
Answer send_once(const Options& options, Request request);

}  // namespace depesche
