#include "cli/out_of_memory.h"

#include <mimalloc.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <tuple>

#include "cli/memory_headroom.h"

namespace reachflow {
namespace {

/// The stack of the main thread grows on demand, which fails with SIGSEGV at a limit. Any other
/// fault recurs after the return, and then has its default action.
void handle_segmentation_fault(int /*signal*/, siginfo_t* fault, void* /*context*/) {
  constexpr rlim_t guard_bytes = rlim_t{1} << 20;
  constexpr rlim_t max_stack_bytes = rlim_t{1} << 32;
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  // The kernel stores the name of the executable at the top of that stack.
  const std::uintptr_t depth =
      getauxval(AT_EXECFN) - reinterpret_cast<std::uintptr_t>(fault->si_addr);
  if (depth < std::min(stack.rlim_cur, max_stack_bytes) + guard_bytes) exit_out_of_memory();
}

/// mimalloc replaces `malloc` as well as `operator new`, so this covers the C libraries.
void install_allocation_handler() {
  mi_register_error(
      [](int error, void* /*context*/) {
        if (error == ENOMEM) exit_out_of_memory();
      },
      nullptr);
}

/// The loader calls this before the static initializers, which may already fail to allocate.
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): it points to a function
[[gnu::used, gnu::section(".preinit_array")]] void (*const preinit)() = install_allocation_handler;

}  // namespace

void exit_out_of_memory() {
  static std::atomic_flag is_exiting;
  // Several threads may fail at once. The first one reports.
  while (is_exiting.test_and_set()) pause();
  constexpr std::string_view message = "reachflow: error: out of memory\n";
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  _exit(1);
}

void install_out_of_memory_handlers() {
  static std::array<char, 1 << 16> signal_stack;
  const stack_t stack{.ss_sp = signal_stack.data(), .ss_flags = 0, .ss_size = signal_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_sigaction = handle_segmentation_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
  sigaction(SIGSEGV, &action, nullptr);
}

bool is_memory_exhausted() {
  constexpr std::int64_t min_resident_bytes = 64 << 20;
  constexpr std::int64_t max_reserve_bytes = 512 << 20;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const std::int64_t peak_bytes = usage.ru_maxrss * 1024;
  // The reserve covers what the process may allocate before the next check.
  return peak_bytes > min_resident_bytes &&
         read_memory_headroom("/") < std::min(peak_bytes / 8, max_reserve_bytes);
}

}  // namespace reachflow
