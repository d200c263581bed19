#include "cli/receiver/certificate.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "core/bytes.h"
#include "core/handle.h"
#include "core/ids.h"

namespace depesche::cli {
namespace {

void add_extension(X509* certificate, int kind, const char* value) {
  const Handle<X509_EXTENSION, X509_EXTENSION_free> extension(
      X509V3_EXT_conf_nid(nullptr, nullptr, kind, value));
  check_openssl(X509_add_ext(certificate, extension.get(), -1));
}

std::string pem_text(const auto& write) {
  const Handle<BIO, BIO_free> memory(BIO_new(BIO_s_mem()));
  check_openssl(write(memory.get()));
  char* data = nullptr;
  const auto size = BIO_get_mem_data(memory.get(), &data);
  return {data, static_cast<std::size_t>(size)};
}

}  // namespace

Certificate make_loopback_certificate() {
  constexpr int valid_days = 3650;
  const Handle<EVP_PKEY, EVP_PKEY_free> key(EVP_EC_gen("P-256"));
  const Handle<X509, X509_free> owner(X509_new());
  X509* certificate = owner.get();
  check_openssl(X509_set_version(certificate, X509_VERSION_3));
  check_openssl(ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1));
  check_openssl(X509_set_pubkey(certificate, key.get()));
  X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, nullptr);
  X509_time_adj_ex(X509_getm_notAfter(certificate), valid_days, 0, nullptr);

  // Trust stores look certificates up by name, so no two may share one.
  const auto name = random_id("depesche");
  X509_NAME* subject = X509_get_subject_name(certificate);
  check_openssl(X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC, unsigned_data(name), -1, -1, 0));
  check_openssl(X509_set_issuer_name(certificate, subject));
  add_extension(certificate, NID_subject_alt_name, "DNS:localhost,IP:127.0.0.1,IP:::1");
  add_extension(certificate, NID_basic_constraints, "critical,CA:FALSE");
  check_openssl(X509_sign(certificate, key.get(), EVP_sha256()) > 0 ? 1 : 0);

  return {pem_text([&](BIO* out) { return PEM_write_bio_X509(out, certificate); }), pem_text([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

}  // namespace depesche::cli
