#include "core/verify/shard.h"

#include <fmt/format.h>

#include <algorithm>

#include <set>

#include "core/model/transforms/restart.h"
#include "core/support/precondition.h"
#include "core/verify/checkers/verification_result.h"

namespace reachflow {
namespace {

/// Restricts `domain` to part `index` of `count`, by cutting its non-degenerate coordinates in
/// turn.
void restrict_domain_to_shard(std::vector<RationalRange>& domain, int index, int count) {
  if (std::ranges::all_of(domain, &RationalRange::is_point)) return;
  for (std::size_t l = 0; count > 1; l = (l + 1) % domain.size()) {
    if (domain[l].is_point()) continue;
    const int lower_count = count / 2;
    const Rational cut = domain[l].lo + (domain[l].hi - domain[l].lo) * lower_count / count;
    (index <= lower_count ? domain[l].hi : domain[l].lo) = cut;
    count = index <= lower_count ? lower_count : count - lower_count;
    if (index > lower_count) index -= lower_count;
  }
}

std::string describe_unproved_shard(std::span<const Report> reports, const std::set<int>& proved) {
  int index = 1;
  while (proved.contains(index)) ++index;
  const auto report =
      std::ranges::find(reports, index, [](const Report& other) { return other.shard->index; });
  return fmt::format("{} of {} shards are proved safe; shard {} is {}", proved.size(),
                     reports.front().shard->count, index,
                     report == reports.end() ? "missing" : "undecided: " + report->reason);
}

}  // namespace

Model make_shard(Model model, int index, int count) {
  REACHFLOW_EXPECTS(index >= 1 && index <= count);
  auto parts = std::ranges::to<std::vector>(model.system.automaton->get_initial_sets());
  for (InitialSet& part : parts) restrict_domain_to_shard(part.domain, index, count);
  model = replace_initial_sets(std::move(model), std::move(parts));
  model.output.name += fmt::format(".{}_of_{}", index, count);
  return model;
}

Report merge_shards(std::span<const Report> reports) {
  REACHFLOW_EXPECTS(!reports.empty());
  const int shard_count = reports.front().shard->count;
  std::vector<ShardClaims> proved_shards;
  std::set<int> proved_indices;
  Report merged;
  for (const Report& report : reports) {
    const int index = report.shard->index;
    merged.segment_count += report.segment_count;
    merged.seconds += report.seconds;
    merged.cut_by_jump_bound = merged.cut_by_jump_bound || report.cut_by_jump_bound;
    if (report.verdict == Verdict::Safe) {
      const Coverage coverage =
          report.cut_by_jump_bound ? Coverage::CutByJumpBound : Coverage::Complete;
      proved_shards.push_back({index, {coverage, report.margin, report.end_time}});
      proved_indices.insert(index);
    } else if (report.verdict == Verdict::Unsafe) {
      merged.verdict = Verdict::Unsafe;
      merged.notes.push_back(fmt::format("the report of shard {} has the counterexample", index));
    }
  }
  merged.proved_fraction =
      round_quotient_down(static_cast<double>(proved_indices.size()), shard_count);
  merged.completed = true;
  if (merged.verdict) return merged;
  if (const auto proof = SafetyProof::derive_sharded_proof(proved_shards, shard_count)) {
    merged.verdict = get_verdict(*proof);
    if (proof->get_claims().margin > 0) merged.margin = proof->get_claims().margin;
    merged.end_time = proof->get_claims().end_time;
  } else {
    merged.verdict = Verdict::Unknown;
    merged.completed = false;
    merged.reason = describe_unproved_shard(reports, proved_indices);
  }
  return merged;
}

}  // namespace reachflow
