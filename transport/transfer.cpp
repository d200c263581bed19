#include "transport/transfer.h"

#include <openssl/x509.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/duration.h"
#include "core/fail.h"
#include "core/text.h"
#include "transport/connection_pool.h"
#include "transport/response_excerpt.h"

namespace depesche {
namespace {

/// Reading a response to its end keeps the connection. Past this, a new one is cheaper.
constexpr std::size_t longest_response = std::size_t{256} * 1024;

bool is_shortage(int error) {
  return error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM;
}

bool descriptors_ran_out() {
  const int probe = eventfd(0, EFD_CLOEXEC);
  return probe < 0 || close(probe) != 0;
}

}  // namespace

TransferRules::TransferRules(const Options& options)
    : guard(options.allow_network), trust_store(options.ca_file), proxy(options.proxy) {
  curl_global_init(CURL_GLOBAL_DEFAULT);
  const Handle<CURLU, curl_url_cleanup> url(curl_url());
  if (!proxy.empty() && (!proxy.starts_with("http://") ||
                         curl_url_set(url.get(), CURLUPART_URL, proxy.c_str(), 0) != CURLUE_OK)) {
    fail(ErrorCode::misconfigured, "--proxy must look like http://HOST:PORT");
  }
}

TlsSessions make_tls_sessions() {
  TlsSessions sessions(curl_share_init(), curl_share_cleanup);
  curl_share_setopt(sessions.get(), CURLSHOPT_SHARE, CURL_LOCK_DATA_SSL_SESSION);
  return sessions;
}

Transfer::Transfer(const TransferRules& rules) : rules_(rules), easy_(curl_easy_init()) {
  const curl_opensocket_callback on_open = [](void* self, curlsocktype, curl_sockaddr* address) {
    return static_cast<Transfer*>(self)->open_socket(*address);
  };
  const curl_prereq_callback on_connected = [](void* self, char*, char*, int, int) {
    auto& transfer = *static_cast<Transfer*>(self);
    transfer.progress_.withdrawn = !transfer.may_send();
    transfer.progress_.sent = !transfer.progress_.withdrawn;
    return transfer.progress_.withdrawn ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
  };
  const curl_write_callback on_header = [](char*, std::size_t, std::size_t size, void* self) {
    return static_cast<Transfer*>(self)->receive(size);
  };
  const curl_write_callback on_body = [](char* data, std::size_t, std::size_t size, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    auto& response = transfer.progress_.response;
    response.append(data, std::min(size, excerpt_source_size - response.size()));
    return transfer.receive(size);
  };
  for (const auto data :
       {CURLOPT_PRIVATE, CURLOPT_OPENSOCKETDATA, CURLOPT_PREREQDATA, CURLOPT_HEADERDATA, CURLOPT_WRITEDATA}) {
    curl_easy_setopt(easy(), data, this);
  }
  curl_easy_setopt(easy(), CURLOPT_OPENSOCKETFUNCTION, on_open);
  curl_easy_setopt(easy(), CURLOPT_PREREQFUNCTION, on_connected);
  curl_easy_setopt(easy(), CURLOPT_HEADERFUNCTION, on_header);
  curl_easy_setopt(easy(), CURLOPT_WRITEFUNCTION, on_body);
  curl_easy_setopt(easy(), CURLOPT_PROTOCOLS_STR, "https");
  curl_easy_setopt(easy(), CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  curl_easy_setopt(easy(), CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
  curl_easy_setopt(easy(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy(), CURLOPT_QUICK_EXIT, 1L);  // or ending a request waits for its DNS lookup
  curl_easy_setopt(easy(), CURLOPT_PROXY, "");       // empty, as opposed to unset, ignores the environment
  curl_easy_setopt(easy(), CURLOPT_NOPROXY, "");
  rules.trust_store.apply_to(easy());
}

Transfer& Transfer::of(CURL* easy) {
  Transfer* transfer = nullptr;
  curl_easy_getinfo(easy, CURLINFO_PRIVATE, &transfer);
  return *transfer;
}

void Transfer::prepare(Request request) {
  request_ = std::move(request);
  progress_ = {};
  header_list_.clear();
  // libcurl only reads the list, so it can point into strings that outlive the request.
  const auto add = [&](const char* line) { header_list_.push_back({const_cast<char*>(line), nullptr}); };
  for (const char* line : {"content-type: application/json", "user-agent: Depesche", "Expect:"}) add(line);
  for (const auto& line : request_.signature_headers) add(line.c_str());
  for (const auto& line : request_.endpoint->headers) add(line.c_str());
  for (std::size_t i = 1; i < header_list_.size(); ++i) header_list_[i - 1].next = &header_list_[i];

  curl_easy_setopt(easy(), CURLOPT_URL, request_.endpoint->url.c_str());
  curl_easy_setopt(easy(), CURLOPT_HTTPHEADER, header_list_.data());
  curl_easy_setopt(easy(), CURLOPT_POSTFIELDSIZE, static_cast<long>(request_.body->size()));
  curl_easy_setopt(easy(), CURLOPT_POSTFIELDS, request_.body->data());
  set_timeout(request_.timeout);
  if (!rules_.proxy.empty()) {
    prepared_at_ = Monotonic::now();
    curl_easy_setopt(easy(), CURLOPT_PROXY, "");
    curl_easy_setopt(easy(), CURLOPT_CONNECT_TO, nullptr);
  }
}

void Transfer::resume_sessions_from(const TlsSessions& sessions) {
  curl_easy_setopt(easy(), CURLOPT_SHARE, sessions.get());
  tls_sessions_ = sessions;
}

bool Transfer::prepare_tunnel() {
  if (rules_.proxy.empty() || progress_.tunnelling || !progress_.permitted) return false;
  const auto address = *progress_.permitted;
  const auto anywhere_to_address =
      address.is_v4() ? fmt::format("::{}:", address.text()) : fmt::format("::[{}]:", address.text());
  tunnel_address_.reset(curl_slist_append(nullptr, anywhere_to_address.c_str()));
  progress_ = {.tunnelling = true};
  curl_easy_setopt(easy(), CURLOPT_PROXY, rules_.proxy.c_str());
  curl_easy_setopt(easy(), CURLOPT_CONNECT_TO, tunnel_address_.get());
  set_timeout(request_.timeout - (Monotonic::now() - prepared_at_));
  return true;
}

void Transfer::set_timeout(Duration timeout) {
  // Zero would mean none.
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(timeout).count();
  curl_easy_setopt(easy(), CURLOPT_TIMEOUT_MS, std::max<long>(milliseconds, 1));
}

curl_socket_t Transfer::open_socket(const curl_sockaddr& address) {
  if (!progress_.tunnelling) {
    const auto ip = IpAddress::of(address.addr);
    if (!ip || !rules_.guard.permits(*ip)) {
      progress_.blocked = ip;
      return CURL_SOCKET_BAD;
    }
    // A proxy is surer to have a route for IPv4.
    if (!progress_.permitted || (ip->is_v4() && !progress_.permitted->is_v4())) progress_.permitted = ip;
    if (!rules_.proxy.empty()) return CURL_SOCKET_BAD;
  }
  const int socket = pool->open_socket(address);
  if (socket < 0 && is_shortage(errno)) progress_.out_of_sockets = true;
  return socket;
}

std::size_t Transfer::receive(std::size_t size) {
  progress_.received += size;
  return progress_.received <= longest_response ? size : 0;
}

long Transfer::info(CURLINFO what) const {
  long value = 0;
  curl_easy_getinfo(easy(), what, &value);
  return value;
}

Answer Transfer::take_answer(CURLcode result) {
  Answer answer;
  // The status decides, whatever went wrong after it.
  if (const auto status = info(CURLINFO_RESPONSE_CODE); status >= 200 && progress_.sent) {
    answer.status = static_cast<int>(status);
    answer.reused_connection = info(CURLINFO_NUM_CONNECTS) == 0;
  } else if (auto fault = our_fault(result)) {
    answer.our_fault = true;
    answer.error = std::move(*fault);
  } else {
    answer.error = cause(result);
  }
  if (answer.status >= 300) {
    answer.response = response_excerpt(progress_.response, request_.endpoint->headers);
    curl_header* header = nullptr;
    if (curl_easy_header(easy(), "Retry-After", 0, CURLH_HEADER, -1, &header) == CURLHE_OK) {
      answer.retry_after = header->value;
    }
  }
  request_ = {};
  return answer;
}

std::optional<std::string> Transfer::our_fault(CURLcode result) const {
  if (progress_.withdrawn) return "";
  // libcurl also calls an overlong header line "out of memory".
  if (progress_.sent) return std::nullopt;
  if (progress_.out_of_sockets || result == CURLE_OUT_OF_MEMORY || result == CURLE_FAILED_INIT ||
      (result == CURLE_COULDNT_RESOLVE_HOST && descriptors_ran_out())) {
    return "out of file descriptors or memory";
  }
  if (!progress_.tunnelling) return std::nullopt;
  if (result == CURLE_COULDNT_RESOLVE_PROXY || result == CURLE_COULDNT_CONNECT) {
    return "cannot reach the proxy";
  }
  if (info(CURLINFO_HTTP_CONNECTCODE) == 407) return "the proxy refused our credentials";
  return std::nullopt;
}

std::string Transfer::cause(CURLcode result) const {
  if (const auto code = info(CURLINFO_HTTP_CONNECTCODE); code >= 300) {
    return fmt::format("connection refused by the proxy, with status {}", code);
  }
  switch (result) {
    case CURLE_COULDNT_RESOLVE_HOST:
      return "DNS lookup failed: the host name was not found";
    case CURLE_COULDNT_CONNECT: {
      if (progress_.blocked && !progress_.permitted) {
        return fmt::format("blocked address: {} is not public", progress_.blocked->text());
      }
      const auto error = static_cast<int>(info(CURLINFO_OS_ERRNO));
      return error == ECONNREFUSED || error == 0
                 ? "connection refused"
                 : "cannot connect: " + lowercase(std::generic_category().message(error));
    }
    case CURLE_OPERATION_TIMEDOUT:
      return "timeout: no answer within " +
             format_duration(std::chrono::ceil<std::chrono::milliseconds>(request_.timeout));
    case CURLE_PEER_FAILED_VERIFICATION: {
      const auto verdict = info(CURLINFO_SSL_VERIFYRESULT);
      return fmt::format("TLS certificate not accepted: {}", verdict > X509_V_ERR_UNSPECIFIED
                                                                 ? X509_verify_cert_error_string(verdict)
                                                                 : "it is not for this host name");
    }
    case CURLE_SSL_CONNECT_ERROR:
      return "TLS handshake failed";
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
      return "connection closed without an answer";
    case CURLE_OK:
    case CURLE_WRITE_ERROR:
    case CURLE_OUT_OF_MEMORY:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
      return "the answer has no final HTTP status";
    default:
      return fmt::format("request failed: {}", curl_easy_strerror(result));
  }
}

}  // namespace depesche
