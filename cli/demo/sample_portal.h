#pragma once

#include "cli/demo/stage.h"
#include "cli/json_text.h"

namespace depesche::cli {

/// Serves the portal and the API on sample traffic until the process is asked to stop. `ready` gets the
/// links and the API key.
void serve_sample_portal(Stage& stage, const http::ServerOptions& server,
                         const std::function<void(const JsonFields&)>& ready);

}  // namespace depesche::cli
