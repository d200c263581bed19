#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct sockaddr;

namespace depesche {

/// An IP address. IPv4 is held in its IPv4-mapped form, so that both spellings are one address.
struct IpAddress {
  std::array<std::uint8_t, 16> bytes{};

  static std::optional<IpAddress> parse(const std::string& text);
  static std::optional<IpAddress> of(const sockaddr& address);
  [[nodiscard]] bool is_v4() const;
  [[nodiscard]] std::string text() const;
};

struct Network {
  IpAddress address;
  int prefix_bits = 0;  ///< Of the 128.

  /// Reads "10.0.0.0/8", "fd00::/8" or a single address.
  static Network parse(std::string_view text);
  [[nodiscard]] bool contains(const IpAddress& other) const;
};

/// Keeps targets from reaching into the operator's own network.
class AddressGuard {
 public:
  /// `allowed` is a comma-separated list of networks to let through although they are not public.
  explicit AddressGuard(std::string_view allowed);

  [[nodiscard]] bool permits(const IpAddress& address) const;

 private:
  std::vector<Network> allowed_;
};

}  // namespace depesche
