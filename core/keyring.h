#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace depesche {

/// The operator's keys, which encrypt secrets in the database with AES-256-GCM. There is one, or two
/// while it is being changed. A fingerprint names a key without revealing it.
class Keyring {
 public:
  /// Reads keys separated by commas or line breaks. Throws `misconfigured` for none or a malformed one.
  explicit Keyring(std::string_view keys);

  static std::string generate_key();

  /// In the order given.
  [[nodiscard]] const std::vector<std::string>& fingerprints() const { return fingerprints_; }

  /// Throws `misconfigured`, saying that the key is wrong, unless the ring has it.
  void require(std::string_view fingerprint) const;

  /// Encrypts so that the result opens only for the same `target`.
  [[nodiscard]] std::string seal(std::string_view fingerprint, std::string_view text,
                                 std::string_view target) const;

  /// Throws `misconfigured` if the ring lacks the key, and `internal` if the data was tampered with.
  [[nodiscard]] std::string open(std::string_view sealed, std::string_view target) const;

 private:
  [[nodiscard]] const std::string& key(std::string_view fingerprint) const;

  std::vector<std::string> fingerprints_;
  std::map<std::string, std::string, std::less<>> keys_;
};

}  // namespace depesche
