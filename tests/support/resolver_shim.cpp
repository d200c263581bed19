// Preloaded into a worker, this stands in for DNS, so that no look-up leaves the machine.
// "slow…" takes 30 seconds, "missing…" does not exist, and every other name is 127.0.0.1.
#include <dlfcn.h>
#include <netdb.h>
#include <unistd.h>

#include <string_view>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
extern "C" int getaddrinfo(const char* host, const char* port, const addrinfo* hints, addrinfo** result) {
  auto* const real = reinterpret_cast<decltype(&getaddrinfo)>(dlsym(RTLD_NEXT, "getaddrinfo"));
  addrinfo numeric = hints != nullptr ? *hints : addrinfo{};
  const bool wants_name = (numeric.ai_flags & AI_NUMERICHOST) == 0 && host != nullptr;
  numeric.ai_flags |= AI_NUMERICHOST;
  const int status = real(host, port, &numeric, result);
  if (status == 0 || !wants_name) return status;

  const std::string_view name = host;
  if (name.starts_with("missing")) return EAI_NONAME;
  if (name.starts_with("slow")) sleep(30);
  return real("127.0.0.1", port, &numeric, result);
}
