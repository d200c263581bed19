#pragma once

#include "depesche/options.h"

namespace depesche::cli {

class Settings;

/// Writes lines to standard error, as --log-level and --log-format say.
LogCallback make_logger(const Settings& settings);

}  // namespace depesche::cli
