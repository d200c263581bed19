#pragma once

#include <memory>
#include <string>

struct x509_store_st;

namespace depesche {

/// The system's trusted certificates plus those in `ca_file`, parsed once for all connections.
class TrustStore {
 public:
  /// Throws `misconfigured` if `ca_file` is unusable, or if there is no certificate at all.
  explicit TrustStore(const std::string& ca_file);

  [[nodiscard]] int size() const;

  /// Makes a libcurl easy handle verify against this store, which must outlive it.
  void apply_to(void* easy) const;

 private:
  std::shared_ptr<x509_store_st> store_;
};

}  // namespace depesche
