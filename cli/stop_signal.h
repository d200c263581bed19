// One flag for the whole process: it has been asked to end.
#pragma once

#include <chrono>

namespace depesche::cli {

/// For work that is cut short by unwinding.
struct Interrupted {};

/// From now on SIGINT, SIGTERM and SIGHUP call `request_stop` rather than end the process.
void catch_stop_signals();

void request_stop() noexcept;

void wait_for_stop();
/// Returns false if the time ran out first.
bool wait_for_stop(std::chrono::milliseconds longest);

}  // namespace depesche::cli
