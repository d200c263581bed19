#pragma once

// Private to server.cpp: Beast is slow to compile, so one translation unit holds all of it.

#include <fmt/format.h>

#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/beast/ssl/ssl_stream.hpp>
#include <mutex>
#include <optional>
#include <set>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/duration.h"
#include "core/text.h"
#include "http/server.h"

namespace depesche::http {

namespace asio = boost::asio;
namespace beast = boost::beast;
using TlsStream = beast::ssl_stream<beast::tcp_stream>;

/// What the connections of one server share. Only the network thread changes it.
struct ServerState {
  Limits limits;
  Handlers handlers;
  asio::thread_pool handler_threads;
  /// Held by whoever calls an Exchange. The last answer lets the server stop, which may be before that call
  /// returns.
  std::mutex exchange_call{};
  std::size_t connections = 0;
  std::size_t buffered_bytes = 0;
  bool stopping = false;
  /// The connections that owe no answer, which a stop closes at once.
  std::set<beast::tcp_stream*> unowed{};
  /// Those that wait for a request to begin, the longest first.
  std::vector<beast::tcp_stream*> idle{};

  /// Makes room for another connection. False if all are in use.
  bool close_longest_idle() {
    const auto found = std::ranges::find_if(idle, [](beast::tcp_stream* stream) {
      beast::error_code ignored;
      return stream->socket().available(ignored) == 0;
    });
    if (found == idle.end()) return false;
    (*found)->close();
    idle.erase(found);
    return true;
  }
};

/// One client's connection: reads a request, has it answered, and repeats.
template <class Stream>
class Connection {
 public:
  Connection(ServerState& server, Stream stream)
      : server_(server),
        stream_(std::move(stream)),
        surplus_(++server.connections > server.limits.connections && !server.close_longest_idle()) {
    server_.unowed.insert(&socket());
    if (!surplus_) server_.idle.push_back(&socket());
  }
  ~Connection() {
    count_buffered(0);
    server_.unowed.erase(&socket());
    std::erase(server_.idle, &socket());
    --server_.connections;
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  Connection(Connection&&) = delete;
  Connection& operator=(Connection&&) = delete;

  asio::awaitable<void> serve() {
    socket().expires_after(surplus_ ? farewell_time : server_.limits.header_time);
    if constexpr (std::is_same_v<Stream, TlsStream>) {
      co_await stream_.async_handshake(asio::ssl::stream_base::server, noting_error());
    }
    if (surplus_ && !error_) {
      co_await refuse(503, fmt::format("the server has its limit of {} connections; try again shortly",
                                       server_.limits.connections));
      co_return;
    }
    while (!error_ && !server_.stopping) {
      if (buffer_.size() == 0) {
        const std::size_t received =
            co_await stream_.async_read_some(buffer_.prepare(read_size), noting_error());
        buffer_.commit(received);
      }
      // It may have been closed after the read, and must not act on a request that it cannot answer.
      if (error_ || !socket().socket().is_open()) {
        break;
      }
      std::erase(server_.idle, &socket());
      const bool stays_open = co_await serve_request();
      if (!stays_open) {
        break;
      }
      socket().expires_after(server_.limits.idle_time);
      server_.idle.push_back(&socket());
    }
  }

 private:
  using Parser = beast::http::request_parser<beast::http::string_body>;
  static constexpr std::size_t read_size = std::size_t{16} * 1024;
  static constexpr std::chrono::seconds farewell_time{2};

  beast::tcp_stream& socket() { return beast::get_lowest_layer(stream_); }
  auto noting_error() { return asio::redirect_error(asio::use_awaitable, error_); }

  /// Returns whether the connection stays open.
  asio::awaitable<bool> serve_request() {
    Parser parser;
    parser.header_limit(server_.limits.header_bytes);
    parser.body_limit(server_.limits.body_bytes);
    co_await read(parser);
    if (error_) {
      co_await refuse_unreadable();
      co_return false;
    }
    // Our answer would not tell an HTTP/1.0 client that the connection stays open, so it would wait.
    const bool keep_alive = parser.keep_alive() && parser.get().version() >= 11;
    const bool with_body = parser.get().method() != beast::http::verb::head;
    server_.unowed.erase(&socket());
    Response response = co_await answer(plain_request(parser.release()));
    count_buffered(0);
    co_await write(std::move(response), keep_alive && !server_.stopping, with_body);
    server_.unowed.insert(&socket());
    co_return keep_alive;
  }

  /// A timeout of Beast's stream would close the socket, so reads are cancelled by a timer of our
  /// own, and the client can still be told.
  asio::awaitable<void> read(Parser& parser) {
    socket().expires_never();
    cancel_reads_after(server_.limits.header_time);
    co_await beast::http::async_read_header(stream_, buffer_, parser, noting_error());
    if (!error_ && !parser.is_done()) {
      cancel_reads_after(server_.limits.body_time);
      co_await read_body(parser);
    }
    read_timer_->expires_at(asio::steady_timer::time_point::max());
  }

  asio::awaitable<void> read_body(Parser& parser) {
    if (beast::iequals(parser.get()[beast::http::field::expect], "100-continue")) {
      static constexpr std::string_view go_on = "HTTP/1.1 100 Continue\r\n\r\n";
      co_await asio::async_write(stream_, asio::buffer(go_on), noting_error());
    }
    parser.eager(true);
    while (!error_ && !parser.is_done()) {
      co_await beast::http::async_read_some(stream_, buffer_, parser, noting_error());
      count_buffered(parser.get().body().size());
      if (server_.buffered_bytes > server_.limits.buffered_bytes) {
        error_ = asio::error::no_buffer_space;
      }
    }
  }

  void cancel_reads_after(std::chrono::milliseconds time) {
    read_timer_->expires_after(time);
    read_timer_->async_wait([this, alive = std::weak_ptr(read_timer_)](beast::error_code error) {
      if (!error && !alive.expired() && read_timer_->expiry() <= std::chrono::steady_clock::now()) {
        socket().socket().cancel(error);
        // A cancellation is lost if it falls between two reads.
        cancel_reads_after(std::chrono::milliseconds(1));
      }
    });
  }

  void count_buffered(std::size_t bytes) {
    server_.buffered_bytes = server_.buffered_bytes - buffered_bytes_ + bytes;
    buffered_bytes_ = bytes;
  }

  static Request plain_request(Parser::value_type message) {
    const std::string target(message.target());
    const std::size_t mark = target.find('?');
    Request request{.method = std::string(message.method_string()),
                    .path = target.substr(0, mark),
                    .query = mark == std::string::npos ? "" : target.substr(mark + 1),
                    .headers = {},
                    .body = std::move(message.body())};
    for (const auto& field : message) {
      request.headers.emplace_back(lowercase(field.name_string()), field.value());
    }
    return request;
  }

  asio::awaitable<Response> answer(Request request) {
    // The reply wakes this coroutine by cancelling a wait that never ends otherwise.
    asio::steady_timer answered(stream_.get_executor(), asio::steady_timer::time_point::max());
    Response response;
    const auto reply = [this, &response, &answered](Response given) {
      const std::scoped_lock lock(server_.exchange_call);
      asio::post(answered.get_executor(), [&response, &answered, given = std::move(given)]() mutable {
        response = std::move(given);
        answered.cancel();
      });
    };
    const auto pass_on = [this, &request, reply] {
      const auto start_by = std::chrono::steady_clock::now() + server_.limits.queue_time;
      const std::scoped_lock lock(server_.exchange_call);
      asio::post(server_.handler_threads,
                 [this, &request, reply, start_by] { reply(handle(request, start_by)); });
    };
    if (!server_.handlers.intercept ||
        !server_.handlers.intercept({.request = &request, .reply = reply, .pass_on = pass_on})) {
      pass_on();
    }
    beast::error_code cancelled;
    co_await answered.async_wait(asio::redirect_error(asio::use_awaitable, cancelled));
    co_return response;
  }

  Response handle(const Request& request, std::chrono::steady_clock::time_point start_by) const {
    if (std::chrono::steady_clock::now() > start_by) {
      return server_.handlers.refuse(503, "the server is too busy; try again shortly");
    }
    try {
      return server_.handlers.handle(request);
    } catch (const std::exception&) {
      return server_.handlers.refuse(500, "the server failed to handle the request");
    }
  }

  asio::awaitable<void> write(Response response, bool keep_alive, bool with_body) {
    beast::http::response<beast::http::string_body> message;
    message.result(static_cast<unsigned>(response.status));
    if (!response.content_type.empty()) {
      message.set(beast::http::field::content_type, response.content_type);
    }
    for (auto& [name, value] : response.headers) {
      std::erase_if(value, [](char c) { return c == '\r' || c == '\n'; });
      message.insert(name, value);
    }
    message.keep_alive(keep_alive);
    if (message.result() != beast::http::status::no_content) {
      message.content_length(response.body.size());
      if (with_body) {
        message.body() = std::move(response.body);
      }
    }
    socket().expires_after(server_.limits.body_time);
    co_await beast::http::async_write(stream_, message, noting_error());
  }

  asio::awaitable<void> refuse_unreadable() {
    const Limits& limits = server_.limits;
    count_buffered(0);
    if (error_ == beast::http::error::header_limit || error_ == beast::http::error::buffer_overflow) {
      return refuse(431, fmt::format("the request's headers exceed {} bytes", limits.header_bytes));
    }
    if (error_ == beast::http::error::body_limit) {
      return refuse(413, fmt::format("the request's body exceeds {} bytes", limits.body_bytes));
    }
    if (error_ == asio::error::operation_aborted) {
      return refuse(
          408, fmt::format("the request took too long: send the headers within {} and the body within {}",
                           format_duration(limits.header_time), format_duration(limits.body_time)));
    }
    if (error_ == asio::error::no_buffer_space) {
      return refuse(503, "the server is holding too many large requests; try again shortly");
    }
    return refuse(400, fmt::format("the request is not valid HTTP/1.1: {}", error_.message()));
  }

  /// Reads on for a moment after the answer: closing with unread input would reset the
  /// connection, and the client would lose the answer.
  asio::awaitable<void> refuse(int status, std::string cause) {
    co_await write(server_.handlers.refuse(status, std::move(cause)), false, true);
    if (!error_) {
      socket().socket().shutdown(asio::socket_base::shutdown_send, error_);
    }
    socket().expires_after(farewell_time);
    buffer_.clear();
    while (!error_) {
      co_await socket().async_read_some(buffer_.prepare(read_size), noting_error());
    }
  }

  ServerState& server_;
  Stream stream_;
  bool surplus_;
  std::shared_ptr<asio::steady_timer> read_timer_ =
      std::make_shared<asio::steady_timer>(stream_.get_executor());
  beast::flat_buffer buffer_{server_.limits.header_bytes + (4 * read_size)};
  beast::error_code error_;
  std::size_t buffered_bytes_ = 0;
};

}  // namespace depesche::http
