#include "cli/program.h"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "cli/help.h"
#include "cli/invocation.h"
#include "core/fail.h"

namespace depesche::cli {
namespace {

void run_command_line(const CommandLine& line) {
  if (line.values.contains("--help")) {
    write_raw(help_text(line.topic));
  } else if (line.values.contains("--version")) {
    print_line(line.values.contains("--json") ? json_line(JsonFields{{"version", DEPESCHE_VERSION}})
                                              : "depesche " DEPESCHE_VERSION);
  } else {
    Invocation invocation(line.values);
    line.command->run(invocation);
  }
}

/// A key that never reached its file must not pass for success. A reader that left early, as `head` does,
/// may.
void require_output_written() {
  struct stat output{};
  const bool has_reader =
      fstat(STDOUT_FILENO, &output) == 0 && (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode));
  if (std::ferror(stdout) != 0 && !has_reader) {
    fail(ErrorCode::unavailable, "the command ran, but its output could not be written; is the disk full?");
  }
}

}  // namespace

int run_program(const std::vector<std::string>& words) {
  std::signal(SIGPIPE, SIG_IGN);
  if (words.empty()) {
    write_raw(help_text(""), stderr);
    return 2;
  }
  try {
    run_command_line(parse_command_line(words));
    require_output_written();
    return 0;
  } catch (const std::exception& error) {
    note(fmt::format("depesche: {}", error.what()));
    return dynamic_cast<const UsageError*>(&error) != nullptr ? 2 : 1;
  }
}

}  // namespace depesche::cli
