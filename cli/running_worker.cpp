#include "cli/running_worker.h"

#include "cli/stop_signal.h"

namespace depesche::cli {

RunningWorker::RunningWorker(const Options& options) : worker_(options) {
  run_ = std::async(std::launch::async, [this] {
    try {
      worker_.run();
    } catch (...) {
      request_stop();
      throw;
    }
  });
}

void RunningWorker::finish() {
  worker_.stop();
  run_.get();
}

}  // namespace depesche::cli
