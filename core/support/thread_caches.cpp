#include "core/support/thread_caches.h"

#include <glpk.h>
#include <mpfr.h>

namespace reachflow {

void release_thread_caches() {
  glp_free_env();
  mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
}

}  // namespace reachflow
