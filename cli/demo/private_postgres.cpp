#include "cli/demo/private_postgres.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <grp.h>
#include <libpq-fe.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "cli/input.h"
#include "cli/stop_signal.h"
#include "core/fail.h"
#include "core/text.h"

namespace depesche::cli {
namespace {

namespace fs = std::filesystem;

/// POSTGRES_BIN, else Debian's and Ubuntu's newest version, else the PATH.
fs::path find_postgres_programs() {
  std::vector<fs::path> folders;
  std::error_code ignored;
  if (const char* chosen = std::getenv("POSTGRES_BIN")) {
    folders.emplace_back(chosen);
  } else {
    for (const auto& version : fs::directory_iterator("/usr/lib/postgresql", ignored)) {
      folders.push_back(version.path() / "bin");
    }
    std::ranges::sort(folders,
                      [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) > 0; });
    const char* path = std::getenv("PATH");
    for (const auto& folder : split(path != nullptr ? path : "", ":")) folders.emplace_back(folder);
  }
  for (const auto& folder : folders) {
    if (exists(folder / "initdb", ignored) && exists(folder / "postgres", ignored)) return absolute(folder);
  }
  fail(ErrorCode::misconfigured,
       "the demo needs PostgreSQL's initdb and postgres; install the package postgresql, or name their "
       "folder in POSTGRES_BIN");
}

}  // namespace

TemporaryFolder::TemporaryFolder() {
  auto name = absolute(fs::temp_directory_path() / "depesche-demo-XXXXXX").string();
  // libpq would read a comma in the socket's path as the start of another host.
  if (name.find_first_of(",'\"\\") != std::string::npos) {
    fail(ErrorCode::misconfigured, "PostgreSQL cannot have its socket in {}; set TMPDIR to a plainer path",
         quote(name));
  }
  if (mkdtemp(name.data()) == nullptr) {
    fail(ErrorCode::misconfigured, "cannot create {}: {}; set TMPDIR", quote(name), std::strerror(errno));
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

PrivatePostgres::PrivatePostgres() : programs_(find_postgres_programs()), account_(unprivileged_account()) {
  if (account_ && chown(folder().c_str(), account_->user, account_->group) != 0) {
    fail(ErrorCode::misconfigured, "cannot hand {} to PostgreSQL: {}", quote(folder().string()),
         std::strerror(errno));
  }
  int status = 0;
  waitpid(spawn({"initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale",
                 "--no-sync"}),
          &status, 0);
  if (status != 0) fail_with_log("initdb");
  server_ = spawn({"postgres", "-D", "data", "-h", "", "-k", fmt::format("\"{}\"", folder().string()), "-c",
                   "fsync=off"});
  wait_until_ready();
}

std::string PrivatePostgres::url() const {
  return fmt::format("host='{}' port=5432 user=postgres dbname=postgres", folder().string());
}

/// PostgreSQL refuses to run as root.
std::optional<PrivatePostgres::Account> PrivatePostgres::unprivileged_account() {
  if (geteuid() != 0) return std::nullopt;
  for (const char* name : {"postgres", "nobody"}) {
    if (const auto* entry = getpwnam(name)) return Account{entry->pw_uid, entry->pw_gid};
  }
  fail(ErrorCode::misconfigured,
       "there is no user postgres to run PostgreSQL as; run the demo as a user other than root");
}

pid_t PrivatePostgres::spawn(std::vector<std::string> words) const {
  words.front() = programs_ / words.front();
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](auto& word) { return word.data(); });
  std::array<char*, 1> no_variables{};  // PGPORT and its kind are meant for another server.
  const auto log_file = folder() / "log";

  const pid_t child = fork();
  if (child < 0) fail(ErrorCode::unavailable, "cannot start PostgreSQL: {}", std::strerror(errno));
  if (child > 0) return child;

  // In a session of its own, Ctrl-C does not stop it before the worker. If we are killed, it ends too.
  setsid();
  const bool as_right_user = !account_ || (setgroups(0, nullptr) == 0 && setgid(account_->group) == 0 &&
                                           setuid(account_->user) == 0);
  prctl(PR_SET_PDEATHSIG, SIGQUIT);
  const int log = open(log_file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (as_right_user && chdir(folder().c_str()) == 0 && dup2(log, STDOUT_FILENO) >= 0 &&
      dup2(log, STDERR_FILENO) >= 0) {
    execve(arguments.front(), arguments.data(), no_variables.data());
  }
  _exit(EXIT_FAILURE);
}

void PrivatePostgres::wait_until_ready() {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 1min;
  while (PQping(url().c_str()) != PQPING_OK) {
    if (waitpid(server_, nullptr, WNOHANG) == server_) fail_with_log("postgres");
    if (std::chrono::steady_clock::now() > deadline) {
      stop();
      fail_with_log("postgres");
    }
    if (wait_for_stop(20ms)) {
      stop();
      throw Interrupted();
    }
  }
}

void PrivatePostgres::stop() {
  kill(server_, SIGQUIT);  // No checkpoint: the data is about to be deleted.
  waitpid(server_, nullptr, 0);
}

void PrivatePostgres::fail_with_log(const char* program) const {
  const auto log_file = folder() / "log";
  auto lines = split(exists(log_file) ? read_text(log_file, "the log") : "", "\n");
  if (lines.empty()) {
    fail(ErrorCode::misconfigured,
         "cannot run {} in {}; its user must be able to reach both (see POSTGRES_BIN and TMPDIR)",
         quote((programs_ / program).string()), quote(folder().string()));
  }
  lines.erase(lines.begin(), lines.end() - std::min<std::ptrdiff_t>(4, std::ssize(lines)));
  fail(ErrorCode::misconfigured, "{} failed: {}", program, fmt::join(lines, " "));
}

}  // namespace depesche::cli
