#include "http/server.h"

#include <gmock/gmock.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <future>
#include <thread>

#include "depesche/error.h"
#include "http/monitoring.h"

namespace depesche::http {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using testing::ThrowsMessage;

/// A plain socket, for requests that no HTTP client would send.
class Client {
 public:
  explicit Client(const Server& server) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    const sockaddr_in address{AF_INET, htons(server.port()), {htonl(INADDR_LOOPBACK)}, {}};
    const timeval patience{20, 0};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    EXPECT_EQ(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  }
  ~Client() { close(socket_); }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  void send(std::string_view bytes) const { ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }

  /// Reads until `ending` has come, or without one until the server closes.
  [[nodiscard]] std::string receive(std::string_view ending = "") const {
    std::string received;
    std::array<char, 4096> chunk{};
    while (ending.empty() || !received.ends_with(ending)) {
      const auto size = recv(socket_, chunk.data(), chunk.size(), 0);
      if (size < 0) ADD_FAILURE() << "the server neither answered nor closed, after: " << received;
      if (size <= 0) break;
      received.append(chunk.data(), static_cast<std::size_t>(size));
    }
    return received;
  }

 private:
  int socket_;
};

Response echo(const Request& request) {
  return plain_text(200,
                    request.method + " " + request.path + " " + request.query + " " + request.body + ".");
}

std::string answer_to(const Server& server, std::string_view request) {
  const Client client(server);
  client.send(request);
  return client.receive();
}

std::string get(const std::string& path) { return "GET " + path + " HTTP/1.1\r\nConnection: close\r\n\r\n"; }

TEST(HttpServer, AnswersPipelinedAndChunkedRequestsInOrder) {
  const Server server({}, {.handle = echo});
  const auto answers =
      answer_to(server,
                "POST /a?x=1 HTTP/1.1\r\nContent-Length: 3\r\n\r\none"
                "POST /b HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nt\r\n2\r\nwo\r\n0\r\n\r\n" +
                    get("/c"));
  EXPECT_THAT(answers, testing::ContainsRegex("POST /a x=1 one.*POST /b  two.*GET /c"));
}

TEST(HttpServer, ClosesAfterAnsweringAnHttp10Client) {
  const Server server({}, {.handle = echo});
  EXPECT_THAT(answer_to(server, "GET /a HTTP/1.0\r\nConnection: keep-alive\r\n\r\n"),
              AllOf(HasSubstr("Connection: close"), EndsWith("GET /a  .")));
}

TEST(HttpServer, HeadGetsTheLengthButNoBody) {
  const Server server({}, {.handle = [](const Request&) { return plain_text(200, "hello"); }});
  EXPECT_THAT(answer_to(server, "HEAD / HTTP/1.1\r\nConnection: close\r\n\r\n"),
              AllOf(HasSubstr("Content-Length: 5"), EndsWith("\r\n\r\n")));
}

TEST(HttpServer, InvitesTheBodyOfAClientThatExpectsIt) {
  const Server server({}, {.handle = echo});
  const Client client(server);
  client.send("POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n");
  EXPECT_THAT(client.receive("\r\n\r\n"), StartsWith("HTTP/1.1 100"));
  client.send("hi");
  EXPECT_THAT(client.receive("hi."), StartsWith("HTTP/1.1 200"));
}

TEST(HttpServer, RefusesWhatIsTooLargeOrMalformedWithTheCause) {
  const Server server({.limits = {.header_bytes = 1024, .body_bytes = 10}}, {.handle = echo});
  EXPECT_THAT(answer_to(server, "POST / HTTP/1.1\r\nContent-Length: 11\r\n\r\n"),
              AllOf(StartsWith("HTTP/1.1 413"), HasSubstr("10 bytes")));
  EXPECT_THAT(answer_to(server, "POST / HTTP/1.1\r\nContent-Length: 11\r\n\r\n01234567890"),
              StartsWith("HTTP/1.1 413"));
  EXPECT_THAT(
      answer_to(server, "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nb\r\n01234567890\r\n0\r\n\r\n"),
      StartsWith("HTTP/1.1 413"));
  EXPECT_THAT(answer_to(server, "GET / HTTP/1.1\r\nA: " + std::string(2000, 'a') + "\r\n\r\n"),
              StartsWith("HTTP/1.1 431"));
  EXPECT_THAT(answer_to(server, "hello\r\n\r\n"), StartsWith("HTTP/1.1 400"));
  EXPECT_THAT(answer_to(server, "POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab"),
              StartsWith("HTTP/1.1 400"));
  EXPECT_THAT(
      answer_to(server,
                "POST / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"),
      StartsWith("HTTP/1.1 400"));
}

TEST(HttpServer, ASlowRequestGetsA408AndASilentConnectionIsClosed) {
  const Server server({.limits = {.header_time = 300ms, .body_time = 300ms, .idle_time = 100ms}},
                      {.handle = echo});
  EXPECT_THAT(answer_to(server, "GET / HTTP/1.1\r\nA"), StartsWith("HTTP/1.1 408"));
  EXPECT_THAT(answer_to(server, "POST / HTTP/1.1\r\nContent-Length: 5\r\n\r\nab"),
              StartsWith("HTTP/1.1 408"));
  EXPECT_EQ(answer_to(server, ""), "");
  EXPECT_THAT(answer_to(server, "GET / HTTP/1.1\r\n\r\n"),
              AllOf(StartsWith("HTTP/1.1 200"), Not(HasSubstr("408"))));
}

TEST(HttpServer, ASlowHandlerIsNotCutOffByTheRequestsTimeLimit) {
  const Server server({.limits = {.header_time = 300ms}}, {.handle = [](const Request& request) {
                        std::this_thread::sleep_for(400ms);
                        return echo(request);
                      }});
  EXPECT_THAT(answer_to(server, get("/")), StartsWith("HTTP/1.1 200"));
}

TEST(HttpServer, ARequestThatWaitedTooLongForAHandlerGetsA503) {
  const Server server({.limits = {.queue_time = -1ms}}, {.handle = echo});
  EXPECT_THAT(answer_to(server, get("/")), AllOf(StartsWith("HTTP/1.1 503"), HasSubstr("too busy")));
}

TEST(HttpServer, ConnectionsAndBufferedBytesPastTheLimitGetA503) {
  const Server server({.limits = {.buffered_bytes = 4, .connections = 1}}, {.handle = echo});
  const Client first(server);
  first.send("POST / HTTP/1.1\r\nContent-Length: 9\r\nExpect: 100-continue\r\n\r\n");
  EXPECT_THAT(first.receive("\r\n\r\n"), StartsWith("HTTP/1.1 100"));
  EXPECT_THAT(answer_to(server, get("/")), AllOf(StartsWith("HTTP/1.1 503"), HasSubstr("1 connections")));
  first.send("12345");
  EXPECT_THAT(first.receive(), AllOf(StartsWith("HTTP/1.1 503"), HasSubstr("large requests")));
}

TEST(HttpServer, AFullServerClosesItsLongestIdleConnection) {
  const Server server({.limits = {.connections = 3}}, {.handle = echo});
  const auto is_served = [](const Client& client) {
    client.send("GET / HTTP/1.1\r\n\r\n");
    return client.receive(".").starts_with("HTTP/1.1 200");
  };
  const Client oldest(server);
  const Client never_used(server);
  const Client used_once(server);
  EXPECT_TRUE(is_served(used_once));
  EXPECT_TRUE(is_served(oldest));

  const Client fourth(server);
  EXPECT_TRUE(is_served(fourth));
  EXPECT_EQ(never_used.receive(), "");
  const Client fifth(server);
  EXPECT_TRUE(is_served(fifth));
  EXPECT_EQ(used_once.receive(), "");
  EXPECT_TRUE(is_served(oldest));
}

TEST(HttpServer, AHandlersExceptionIsA500ThatTellsNothing) {
  const Server server({},
                      {.handle = [](const Request&) -> Response { throw std::runtime_error("password"); }});
  EXPECT_THAT(answer_to(server, get("/")), AllOf(StartsWith("HTTP/1.1 500"), Not(HasSubstr("password"))));
}

TEST(HttpServer, AHeaderValueCannotAddAHeader) {
  const Server server(
      {}, {.handle = [](const Request&) { return Response{.headers = {{"location", "/\r\nx: y"}}}; }});
  EXPECT_THAT(answer_to(server, get("/")), Not(HasSubstr("\nx: y")));
}

TEST(HttpServer, StoppingAnswersWhatWasReadAndClosesTheRest) {
  std::promise<Exchange> taken;
  auto server = std::make_unique<Server>(ServerOptions{},
                                         Handlers{.handle = echo, .intercept = [&](const Exchange& exchange) {
                                                    taken.set_value(exchange);
                                                    return true;
                                                  }});
  const Client idle(*server);
  const Client waiting(*server);
  waiting.send("GET /last HTTP/1.1\r\n\r\n");
  const Exchange exchange = taken.get_future().get();
  const std::jthread stopping([&server] { server.reset(); });
  EXPECT_EQ(idle.receive(), "");
  exchange.pass_on();
  EXPECT_THAT(waiting.receive(), AllOf(HasSubstr("Connection: close"), HasSubstr("GET /last")));
}

TEST(HttpServer, ABadAddressOrCertificateIsAnErrorAtTheStart) {
  const auto start = [](const ServerOptions& options) {
    return [options] { const Server server(options, {.handle = echo}); };
  };
  for (const char* address : {"8080", ":8080", "127.0.0.1:", "127.0.0.1:99999", "127.0.0.1:80x"}) {
    EXPECT_THAT(start({.listen = address}), ThrowsMessage<Error>(HasSubstr("HOST:PORT"))) << address;
  }
  const Server running({}, {.handle = echo});
  EXPECT_THAT(start({.listen = "127.0.0.1:" + std::to_string(running.port())}),
              ThrowsMessage<Error>(HasSubstr("in use")));
  EXPECT_THAT(start({.certificate_pem = "no certificate"}), ThrowsMessage<Error>(HasSubstr("PEM")));
}

TEST(HttpServer, MonitoringReportsMetricsAndHealth) {
  std::atomic<bool> healthy = true;
  const auto server =
      serve_monitoring("127.0.0.1:0", [] { return "up 1\n"; }, [&healthy] { return healthy.load(); });
  EXPECT_THAT(answer_to(*server, get("/metrics")), EndsWith("up 1\n"));
  EXPECT_THAT(answer_to(*server, get("/healthz")), StartsWith("HTTP/1.1 200"));
  healthy = false;
  EXPECT_THAT(answer_to(*server, get("/healthz")), StartsWith("HTTP/1.1 503"));
}

}  // namespace
}  // namespace depesche::http
