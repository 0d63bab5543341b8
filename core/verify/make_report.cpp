#include "core/verify/make_report.h"

#include <utility>

#include "core/verify/diagnosis_text.h"

namespace reachflow {
namespace {

std::optional<VacuityAnnotation> find_withdrawn_proof(const Model& model,
                                                      std::span<const Diagnosis> diagnoses) {
  for (const Diagnosis& diagnosis : diagnoses) {
    const auto* const vacuity = std::get_if<VacuityCause>(&diagnosis);
    if (vacuity == nullptr && !std::holds_alternative<UnprovedSliding>(diagnosis)) continue;
    return VacuityAnnotation{
        .is_unsafe_set_empty = vacuity != nullptr && *vacuity == VacuityCause::EmptyUnsafeSet,
        .reason = format_diagnoses(model, std::span(&diagnosis, 1))};
  }
  return std::nullopt;
}

}  // namespace

Report make_report(const Model& model, VerificationResult result) {
  Report report;
  report.verdict = get_verdict(result);
  report.completed = is_conclusive(result);
  if (const auto* const proof = std::get_if<SafetyProof>(&result)) {
    const ProofClaims& claims = proof->get_claims();
    report.cut_by_jump_bound = claims.coverage == Coverage::CutByJumpBound;
    report.margin = claims.margin;
    report.end_time = claims.end_time;
    if (proof->get_method()) report.method = get_method_name(*proof->get_method());
  } else if (auto* const counterexample = std::get_if<Counterexample>(&result)) {
    report.counterexample = std::move(*counterexample);
  } else {
    const std::vector<Diagnosis>& diagnoses = std::get<Inconclusive>(result).diagnoses;
    report.reason = format_diagnoses(model, diagnoses);
    for (const Diagnosis& diagnosis : diagnoses) {
      if (const auto* const bound = std::get_if<ProvedBound>(&diagnosis))
        report.proved_margin = bound->margin;
      if (const auto* const approach = std::get_if<SimulatedApproach>(&diagnosis))
        report.closest_approach = *approach;
    }
    report.withdrawn_proof = find_withdrawn_proof(model, diagnoses);
  }
  if (model.system.saved_start && model.system.saved_start->is_cut_by_jump_bound)
    report.cut_by_jump_bound = true;
  return report;
}

Report make_flowpipe_report(const Model& model, FlowpipeAnalysis analysis) {
  // An incomplete flowpipe is never reported as SAFE, even if another method has a proof.
  if (analysis.incompleteness && get_verdict(analysis.result) == Verdict::Safe)
    analysis.result = Inconclusive();
  Report report = make_report(model, std::move(analysis.result));
  if (!model.specification.has_unsafe_set()) report.verdict.reset();
  report.completed = !analysis.incompleteness;
  if (analysis.incompleteness) {
    report.reason = format_diagnosis(model, *analysis.incompleteness) +
                    (report.reason.empty() ? "" : "; " + report.reason);
  }
  report.cut_by_jump_bound = report.cut_by_jump_bound || analysis.has_reached_jump_bound;
  report.segment_count = analysis.segment_count;
  report.final = std::move(analysis.final_box);
  report.end_time = analysis.end_time;
  return report;
}

}  // namespace reachflow
