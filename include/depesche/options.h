#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

namespace depesche {

using Duration = std::chrono::microseconds;
using Time = std::chrono::time_point<std::chrono::system_clock, Duration>;

enum class LogLevel { debug, info, warning, error };

/// Receives one line at a time, from any of Depesche's threads. It must not throw or block for long.
using LogCallback = std::function<void(LogLevel, std::string_view)>;

/// The settings of one process. What all workers must agree on lives in the database instead.
struct Options {
  /// A libpq URL or key-value string.
  std::string database_url;

  /// Encrypts the targets' secrets: base64 of 32 bytes. While the key is being changed, give the new
  /// and then the old one, separated by a comma.
  std::string secret_key;

  /// Comma-separated CIDR ranges that targets may use although they are not public.
  std::string allow_network;

  /// A PEM file of certificates to trust on top of the system's.
  std::string ca_file;

  /// An HTTP proxy to tunnel through. Proxy variables in the environment are never used.
  std::string proxy;

  /// Where the owners' mail goes, and its sender. Without them mail waits in the database.
  std::string smtp_url;
  std::string mail_from;

  /// The most requests a worker has in flight. Each needs a socket and about 100 KB, so raising this
  /// buys throughput to slow receivers with memory. The limit on open files may lower it.
  int max_in_flight = 16'000;

  /// Nothing is logged without it.
  LogCallback log;
};

}  // namespace depesche
