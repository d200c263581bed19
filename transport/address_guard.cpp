#include "transport/address_guard.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>
#include <cstring>

#include "core/fail.h"
#include "core/text.h"

namespace depesche {
namespace {

constexpr int v4_offset = 12;

IpAddress mapped(const void* v4_bytes) {
  IpAddress address;
  address.bytes[10] = address.bytes[11] = 0xFF;
  std::memcpy(&address.bytes[v4_offset], v4_bytes, 4);
  return address;
}

std::vector<Network> parse_networks(std::string_view list) {
  std::vector<Network> networks;
  for (const auto& text : split(list, ", ")) networks.push_back(Network::parse(text));
  return networks;
}

bool any_contains(const std::vector<Network>& networks, const IpAddress& address) {
  return std::ranges::any_of(networks, [&](const Network& network) { return network.contains(address); });
}

/// By IANA's registries of special-purpose addresses.
bool is_public(const IpAddress& address) {
  static const auto special = parse_networks(
      "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 "
      "192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 "
      "2001::/23 2001:db8::/32 2002::/16 3fff::/20");
  static const auto global_v6 = Network::parse("2000::/3");
  static const auto nat64 = Network::parse("64:ff9b::/96");
  const auto reached = nat64.contains(address) ? mapped(&address.bytes[v4_offset]) : address;
  return (reached.is_v4() || global_v6.contains(reached)) && !any_contains(special, reached);
}

}  // namespace

std::optional<IpAddress> IpAddress::parse(const std::string& text) {
  IpAddress address;
  if (text.find('\0') != std::string::npos) return std::nullopt;
  if (inet_pton(AF_INET, text.c_str(), address.bytes.data()) == 1) return mapped(address.bytes.data());
  if (inet_pton(AF_INET6, text.c_str(), address.bytes.data()) == 1) return address;
  return std::nullopt;
}

std::optional<IpAddress> IpAddress::of(const sockaddr& address) {
  if (address.sa_family == AF_INET) return mapped(&reinterpret_cast<const sockaddr_in&>(address).sin_addr);
  if (address.sa_family != AF_INET6) return std::nullopt;
  IpAddress result;
  std::memcpy(result.bytes.data(), &reinterpret_cast<const sockaddr_in6&>(address).sin6_addr,
              result.bytes.size());
  return result;
}

bool IpAddress::is_v4() const { return mapped(&bytes[v4_offset]).bytes == bytes; }

std::string IpAddress::text() const {
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  return inet_ntop(is_v4() ? AF_INET : AF_INET6, &bytes[is_v4() ? v4_offset : 0], buffer.data(),
                   buffer.size());
}

Network Network::parse(std::string_view text) {
  const auto slash = text.find('/');
  const std::string address_text(text.substr(0, slash));
  const auto address = IpAddress::parse(address_text);
  const int width = address_text.find(':') == std::string::npos ? 32 : 128;
  const int bits =
      slash == std::string_view::npos ? width : parse_number<int>(text.substr(slash + 1)).value_or(-1);
  if (!address || bits < 0 || bits > width) {
    fail(ErrorCode::invalid, "an allowed network is a CIDR range such as 10.0.0.0/8 or fd00::/8, got {}",
         quote(text));
  }
  return {*address, bits + 128 - width};
}

bool Network::contains(const IpAddress& other) const {
  // ::/0 is all of IPv6, but none of IPv4.
  if (address.is_v4() != other.is_v4()) return false;
  const int whole = prefix_bits / 8;
  const int rest = prefix_bits % 8;
  return std::equal(address.bytes.begin(), address.bytes.begin() + whole, other.bytes.begin()) &&
         (rest == 0 || (address.bytes.at(whole) ^ other.bytes.at(whole)) >> (8 - rest) == 0);
}

AddressGuard::AddressGuard(std::string_view allowed) : allowed_(parse_networks(allowed)) {}

bool AddressGuard::permits(const IpAddress& address) const {
  return is_public(address) || any_contains(allowed_, address);
}

}  // namespace depesche
