#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "http/message.h"

namespace depesche::http {

struct Limits {
  std::uint32_t header_bytes = 16 * 1024;
  std::size_t body_bytes = std::size_t{1024} * 1024;
  /// All bodies held at one time, so that many large uploads cannot exhaust the memory.
  std::size_t buffered_bytes = std::size_t{256} * 1024 * 1024;
  /// Leaves descriptors for a worker in the same process. Past it, the longest idle one is closed.
  std::size_t connections = 512;
  /// For the TLS handshake, and for a request's headers.
  std::chrono::milliseconds header_time = std::chrono::seconds(10);
  /// For a request's body, and for the client to take the answer.
  std::chrono::milliseconds body_time = std::chrono::seconds(30);
  /// For a handler thread to become free. A request that has waited longer gets a 503.
  std::chrono::milliseconds queue_time = std::chrono::seconds(10);
  /// Between two requests. Longer than the 60 s of common proxies, so that they close first.
  std::chrono::milliseconds idle_time = std::chrono::seconds(75);
};

struct ServerOptions {
  /// HOST:PORT, with an IPv6 address in brackets. Port 0 picks a free one.
  std::string listen = "127.0.0.1:0";
  /// PEM text, not file names. With both, the server speaks TLS only.
  std::string certificate_pem{};
  std::string private_key_pem{};
  /// How many calls of `Handlers::handle` run at once.
  std::size_t handler_threads = 4;
  Limits limits{};
};

/// A request that waits for its answer. Call one of the two functions, once, from any thread; the
/// request lives until then.
struct Exchange {
  const Request* request;
  std::function<void(Response)> reply;
  /// Leaves the request to `Handlers::handle`.
  std::function<void()> pass_on;
};

struct Handlers {
  /// Runs on a handler thread and may block. An exception becomes a 500.
  std::function<Response(const Request&)> handle;
  /// Optional. Sees each request first, on the network thread, and must not block. It returns true
  /// if it has taken the exchange and will finish it, which holds no thread in the meantime.
  std::function<bool(const Exchange&)> intercept{};
  /// Words the server's own refusals, such as a body past the limit.
  std::function<Response(int status, std::string cause)> refuse = plain_text;
};

/// An HTTP/1.1 server. It serves from its own threads until it is destroyed, which first answers
/// the requests that have been read.
class Server {
 public:
  /// Throws Error if the address cannot be bound or the certificate cannot be used.
  Server(const ServerOptions& options, Handlers handlers);
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  Server(Server&&) = delete;
  Server& operator=(Server&&) = delete;

  [[nodiscard]] std::uint16_t port() const;
  /// Such as "https://localhost:8443": the host as it was given, and the bound port.
  [[nodiscard]] std::string url() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace depesche::http
