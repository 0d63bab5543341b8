// An allocation failure terminates the process immediately. Unwinding is not possible: throwing
// allocates, and GMP and GLPK cannot recover from a failed allocation. Staged files are unlinked,
// so none remains.
#pragma once

namespace reachflow {

/// Prints a message and exits with status 1. Async-signal-safe.
[[noreturn]] void exit_out_of_memory();

/// Makes a failed growth of the main thread's stack call `exit_out_of_memory`. A failed allocation
/// in any thread or library does so from process start. Call it on the main thread.
void install_out_of_memory_handlers();

/// True if this process has a large resident set and the kernel's OOM killer is about to act.
bool is_memory_exhausted();

}  // namespace reachflow
