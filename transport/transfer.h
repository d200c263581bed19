#pragma once

#include <curl/curl.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/handle.h"
#include "core/monotonic.h"
#include "transport/address_guard.h"
#include "transport/request.h"
#include "transport/trust_store.h"

namespace depesche {

class ConnectionPool;

/// What all of a client's requests have in common. Throws if an option is wrong.
struct TransferRules {
  explicit TransferRules(const Options& options);

  AddressGuard guard;
  TrustStore trust_store;
  std::string proxy;
};

/// Lets a new connection resume an earlier one's TLS session. libcurl keeps only eight in each.
using TlsSessions = std::shared_ptr<CURLSH>;
TlsSessions make_tls_sessions();

/// A libcurl easy handle that carries one request at a time.
class Transfer {
 public:
  explicit Transfer(const TransferRules& rules);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  static Transfer& of(CURL* easy);
  [[nodiscard]] CURL* easy() const { return easy_.get(); }

  void prepare(Request request);
  void resume_sessions_from(const TlsSessions& sessions);

  /// With a proxy, a first run only resolves and checks the host. This then prepares the second,
  /// which tunnels to that very address, and returns true.
  bool prepare_tunnel();

  /// Ends the request and frees its body.
  Answer take_answer(CURLcode result);

  std::function<bool()> may_send;
  std::function<void(Answer)> on_answer;
  ConnectionPool* pool = nullptr;
  bool running = false;
  std::size_t origin = 0;

 private:
  /// What the callbacks saw of the current request.
  struct Progress {
    std::optional<IpAddress> blocked;
    std::optional<IpAddress> permitted;
    bool tunnelling = false;
    bool out_of_sockets = false;
    bool withdrawn = false;
    bool sent = false;
    std::size_t received = 0;
    std::string response;
  };

  curl_socket_t open_socket(const curl_sockaddr& address);
  std::size_t receive(std::size_t size);
  void set_timeout(Duration timeout);
  [[nodiscard]] long info(CURLINFO what) const;
  [[nodiscard]] std::optional<std::string> our_fault(CURLcode result) const;
  [[nodiscard]] std::string cause(CURLcode result) const;

  const TransferRules& rules_;
  Request request_;
  Progress progress_;
  Instant prepared_at_;
  std::vector<curl_slist> header_list_;
  Handle<curl_slist, curl_slist_free_all> tunnel_address_;
  TlsSessions tls_sessions_;
  Handle<CURL, curl_easy_cleanup> easy_;
};

}  // namespace depesche
