#pragma once

#include "cli/demo/stage.h"
#include "cli/json_text.h"

namespace depesche::cli {

/// Shows a delivery, a rollback, a retry and throttling, and returns the receiver's counts. It tells
/// only what it has observed, and throws if that is not what Depesche promises.
JsonFields tell_story(Stage& stage);

}  // namespace depesche::cli
