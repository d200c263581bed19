// Preloaded into PostgreSQL: while the file named in FULL_DISK_FLAG exists, no file can grow.
#include <dlfcn.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

namespace {

bool needs_missing_space(int file, off_t offset) {
  const char* flag = std::getenv("FULL_DISK_FLAG");
  struct stat status{};
  if (flag == nullptr || access(flag, F_OK) != 0 || fstat(file, &status) != 0) return false;
  errno = ENOSPC;
  return offset >= status.st_size;
}

template <typename Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
extern "C" ssize_t pwrite(int file, const void* data, size_t size, off_t offset) {
  return needs_missing_space(file, offset) ? -1 : real<decltype(pwrite)>("pwrite")(file, data, size, offset);
}

extern "C" ssize_t pwritev(int file, const iovec* parts, int count, off_t offset) {
  return needs_missing_space(file, offset) ? -1
                                           : real<decltype(pwritev)>("pwritev")(file, parts, count, offset);
}

extern "C" int posix_fallocate(int file, off_t offset, off_t size) {
  if (needs_missing_space(file, offset)) return ENOSPC;
  return real<decltype(posix_fallocate)>("posix_fallocate")(file, offset, size);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
