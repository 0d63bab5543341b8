#pragma once

namespace reachflow {

/// Frees the thread-local memory of GLPK and MPFR. Call it before a thread exits.
void release_thread_caches();

}  // namespace reachflow
