#pragma once

#include "depesche/options.h"

namespace depesche {

/// Owns a file descriptor.
class Descriptor {
 public:
  /// Takes the result of the call that opened it, and throws if that failed.
  explicit Descriptor(int opened);
  ~Descriptor();
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  [[nodiscard]] int get() const { return descriptor_; }

 private:
  int descriptor_;
};

/// Wakes a thread that waits for descriptors: readable from `ring()` until `clear()`.
class Doorbell {
 public:
  Doorbell();

  /// Safe from any thread and from a signal handler.
  void ring() const noexcept;
  void clear() const noexcept;
  /// Sleeps until it rings, `socket` is readable or the time is up. Clears it.
  void wait(Duration longest, int socket = -1) const;
  [[nodiscard]] int descriptor() const { return event_.get(); }

 private:
  Descriptor event_;
};

}  // namespace depesche
