#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace depesche::cli {

/// A new folder that only its owner can enter, removed with everything in it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// A PostgreSQL that lasts as long as this object, and is reached only through a socket in its folder.
class PrivatePostgres {
 public:
  PrivatePostgres();
  ~PrivatePostgres() { stop(); }
  PrivatePostgres(const PrivatePostgres&) = delete;
  PrivatePostgres& operator=(const PrivatePostgres&) = delete;

  [[nodiscard]] std::string url() const;
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_.path(); }

 private:
  struct Account {
    uid_t user;
    gid_t group;
  };

  static std::optional<Account> unprivileged_account();
  [[nodiscard]] pid_t spawn(std::vector<std::string> words) const;
  void wait_until_ready();
  void stop();
  [[noreturn]] void fail_with_log(const char* program) const;

  std::filesystem::path programs_;
  std::optional<Account> account_;
  TemporaryFolder folder_;
  pid_t server_ = 0;
};

}  // namespace depesche::cli
