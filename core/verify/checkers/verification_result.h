#pragma once

#include <variant>
#include <vector>

#include "core/counterexample/counterexample.h"
#include "core/verify/checkers/diagnosis.h"
#include "core/verify/checkers/safety_proof.h"
#include "core/verify/checkers/verdict.h"

namespace reachflow {

/// Neither a proof nor a counterexample was found.
struct Inconclusive {
  std::vector<Diagnosis> diagnoses;
};

/// The answer to a safety problem. Any code may construct `Inconclusive`; only checkers can
/// construct the other alternatives.
using VerificationResult = std::variant<Inconclusive, SafetyProof, Counterexample>;

/// The only source of `Verdict::Safe` for an analysis.
inline Verdict get_verdict(const VerificationResult& result) {
  if (std::holds_alternative<SafetyProof>(result)) return Verdict::Safe;
  return std::holds_alternative<Counterexample>(result) ? Verdict::Unsafe : Verdict::Unknown;
}

inline bool is_conclusive(const VerificationResult& result) {
  return !std::holds_alternative<Inconclusive>(result);
}

}  // namespace reachflow
