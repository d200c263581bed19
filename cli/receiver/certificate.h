#pragma once

#include <string>

namespace depesche::cli {

struct Certificate {
  std::string certificate_pem;
  std::string private_key_pem;
};

/// Self-signed, for localhost, 127.0.0.1 and ::1. It cannot vouch for any other certificate.
Certificate make_loopback_certificate();

}  // namespace depesche::cli
