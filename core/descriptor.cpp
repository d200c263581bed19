#include "core/descriptor.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "core/fail.h"

namespace depesche {

Descriptor::Descriptor(int opened) : descriptor_(opened) {
  if (opened < 0) {
    fail(ErrorCode::unavailable, "cannot open a descriptor: {}", std::generic_category().message(errno));
  }
}

Descriptor::~Descriptor() { close(descriptor_); }

Doorbell::Doorbell() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

void Doorbell::ring() const noexcept { eventfd_write(event_.get(), 1); }

void Doorbell::wait(Duration longest, int socket) const {
  std::array<pollfd, 2> watched{{{descriptor(), POLLIN, 0}, {socket, POLLIN, 0}}};
  poll(watched.data(), watched.size(),
       static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(longest).count()));
  if (watched[0].revents != 0) clear();
}

void Doorbell::clear() const noexcept {
  eventfd_t rings = 0;
  eventfd_read(event_.get(), &rings);
}

}  // namespace depesche
