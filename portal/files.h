#pragma once

#include <string_view>

#include "core/embedded.h"

namespace depesche {

const EmbeddedFiles& portal_files();

/// A file of assets/, templates/ or texts/, by its name alone.
inline std::string_view portal_file(std::string_view name) { return portal_files().at(name); }

}  // namespace depesche
