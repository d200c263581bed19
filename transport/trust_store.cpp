#include "transport/trust_store.h"

#include <curl/curl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <cstdlib>

#include "core/fail.h"
#include "core/handle.h"
#include "core/text.h"

namespace depesche {
namespace {

std::string system_bundle() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing here changes the environment
  if (const char* chosen = std::getenv(X509_get_default_cert_file_env())) return chosen;
  const char* built_in = curl_version_info(CURLVERSION_NOW)->cainfo;
  return built_in != nullptr ? built_in : X509_get_default_cert_file();
}

CURLcode use_store(CURL* /*easy*/, void* context, void* store) {
  SSL_CTX_set1_cert_store(static_cast<SSL_CTX*>(context), static_cast<X509_STORE*>(store));
  return CURLE_OK;
}

}  // namespace

TrustStore::TrustStore(const std::string& ca_file) : store_(X509_STORE_new(), X509_STORE_free) {
  const auto bundle = system_bundle();
  X509_STORE_load_file(store_.get(), bundle.c_str());
  const bool extra_loaded = ca_file.empty() || X509_STORE_load_file(store_.get(), ca_file.c_str()) == 1;
  ERR_clear_error();
  if (!extra_loaded) {
    fail(ErrorCode::misconfigured, "cannot read PEM certificates from --ca-file {}", quote(ca_file));
  }
  if (size() == 0) {
    fail(ErrorCode::misconfigured,
         "no trust store: {} has no certificates; install the package ca-certificates, or give --ca-file",
         quote(bundle));
  }
  // An intermediate certificate in the store is trusted too, as with libcurl's own store.
  X509_STORE_set_flags(store_.get(), X509_V_FLAG_PARTIAL_CHAIN);
}

int TrustStore::size() const { return sk_X509_OBJECT_num(X509_STORE_get0_objects(store_.get())); }

void TrustStore::apply_to(void* easy) const {
  curl_easy_setopt(easy, CURLOPT_CAINFO, nullptr);
  curl_easy_setopt(easy, CURLOPT_CAPATH, nullptr);
  curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, use_store);
  curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, store_.get());
}

}  // namespace depesche
