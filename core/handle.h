#pragma once

#include <memory>

namespace depesche {

template <auto release>
struct Releaser {
  void operator()(auto* pointer) const { release(pointer); }
};

/// Owns a C library's object: `Handle<PGconn, PQfinish>`.
template <typename T, auto release>
using Handle = std::unique_ptr<T, Releaser<release>>;

}  // namespace depesche
