#pragma once

#include <expected>

#include "core/certificate/check_failure.h"

namespace reachflow {

/// The result of a successful check: the cells are inductive.
struct InductiveProof {
  /// True if the proof relies on the jump bound, which may have truncated runs.
  bool is_cut_by_jump_bound = false;
};

using CertificateCheckResult = std::expected<InductiveProof, CheckFailure>;

}  // namespace reachflow
