#include "http/server.h"

#include <fmt/format.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <thread>

#include "core/fail.h"
#include "core/text.h"
#include "http/connection.h"

namespace depesche::http {
namespace {

using asio::ip::tcp;

// So many connections past the limit are told why; further ones are closed without a word.
constexpr std::size_t connections_being_refused = 64;

struct ListenAddress {
  std::string host;
  std::uint16_t port = 0;
};

ListenAddress parse_listen_address(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  if (colon != std::string::npos && colon > 0) {
    if (const auto port = parse_number<std::uint16_t>(text.substr(colon + 1))) {
      return {.host = text.substr(0, colon), .port = *port};
    }
  }
  fail(ErrorCode::invalid, "the address to listen on must be HOST:PORT, such as 127.0.0.1:8080, got {}",
       quote(text));
}

std::optional<asio::ssl::context> tls_context(const ServerOptions& options) {
  if (options.certificate_pem.empty() && options.private_key_pem.empty()) {
    return std::nullopt;
  }
  asio::ssl::context context(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  // Without a callback, OpenSSL would ask for the passphrase of an encrypted key on the terminal.
  context.set_password_callback(
      [](std::size_t, asio::ssl::context::password_purpose) { return std::string(); });
  beast::error_code error;
  context.use_certificate_chain(asio::buffer(options.certificate_pem), error);
  if (!error) {
    context.use_private_key(asio::buffer(options.private_key_pem), asio::ssl::context::pem, error);
  }
  if (error || SSL_CTX_check_private_key(context.native_handle()) != 1) {
    fail(ErrorCode::misconfigured, "TLS needs a certificate and its unencrypted private key, both as PEM: {}",
         error ? error.message() : "they do not belong together");
  }
  return context;
}

template <class Stream>
asio::awaitable<void> serve(std::unique_ptr<Connection<Stream>> connection) {
  co_await connection->serve();
}

}  // namespace

class Server::Listener {
 public:
  Listener(const ServerOptions& options, Handlers handlers)
      : address_(parse_listen_address(options.listen)),
        tls_(tls_context(options)),
        acceptor_(bind()),
        state_{.limits = options.limits,
               .handlers = std::move(handlers),
               .handler_threads = asio::thread_pool(options.handler_threads)} {
    address_.port = acceptor_.local_endpoint().port();
    asio::co_spawn(network_, accept(), asio::detached);
    network_thread_ = std::thread([this] { network_.run(); });
  }

  ~Listener() {  // NOLINT(bugprone-exception-escape): the threads must not outlive a failed stop
    asio::post(network_, [this] {
      state_.stopping = true;
      acceptor_.close();
      for (beast::tcp_stream* socket : state_.unowed) {
        socket->close();
      }
    });
    network_thread_.join();
    state_.handler_threads.join();
    const std::scoped_lock last_call_has_returned(state_.exchange_call);
  }

  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  Listener(Listener&&) = delete;
  Listener& operator=(Listener&&) = delete;

  [[nodiscard]] std::uint16_t port() const { return address_.port; }
  [[nodiscard]] std::string url() const {
    return fmt::format("{}://{}:{}", tls_ ? "https" : "http", address_.host, address_.port);
  }

 private:
  tcp::acceptor bind() {
    std::string host = address_.host;
    std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
    try {
      const auto found = tcp::resolver(network_).resolve(host, std::to_string(address_.port));
      // Of a name's addresses, IPv4 is the one that every client tries.
      const auto ipv4 = std::find_if(found.begin(), found.end(),
                                     [](const auto& entry) { return entry.endpoint().address().is_v4(); });
      return {network_, (ipv4 == found.end() ? found.begin() : ipv4)->endpoint()};
    } catch (const boost::system::system_error& error) {
      fail(ErrorCode::misconfigured, "cannot listen on {}:{}: {}; choose another address",
           printable(address_.host), address_.port, error.code().message());
    }
  }

  asio::awaitable<void> accept() {
    while (!state_.stopping) {
      beast::error_code error;
      tcp::socket socket = co_await acceptor_.async_accept(asio::redirect_error(asio::use_awaitable, error));
      if (state_.stopping) {
        break;
      }
      if (error) {
        // Out of descriptors, most likely. Accepting again at once would spin.
        asio::steady_timer pause(network_, std::chrono::milliseconds(50));
        co_await pause.async_wait(asio::use_awaitable);
      } else if (state_.connections < state_.limits.connections + connections_being_refused) {
        socket.set_option(tcp::no_delay(true), error);
        if (tls_) {
          start(TlsStream(std::move(socket), *tls_));
        } else {
          start(beast::tcp_stream(std::move(socket)));
        }
      }
    }
  }

  template <class Stream>
  void start(Stream stream) {
    asio::co_spawn(network_, serve(std::make_unique<Connection<Stream>>(state_, std::move(stream))),
                   asio::detached);
  }

  ListenAddress address_;
  std::optional<asio::ssl::context> tls_;
  asio::io_context network_{1};
  tcp::acceptor acceptor_;
  ServerState state_;
  std::thread network_thread_;
};

Server::Server(const ServerOptions& options, Handlers handlers)
    : listener_(std::make_unique<Listener>(options, std::move(handlers))) {}

Server::~Server() = default;

std::uint16_t Server::port() const { return listener_->port(); }

std::string Server::url() const { return listener_->url(); }

}  // namespace depesche::http
