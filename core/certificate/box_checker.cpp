// The cut points of a run depend only on the claim of a certificate, never on accuracy hints. So
// each source, and each subset of a source, may be checked with different hints: the post image of
// a union is the union of the post images.
#include "core/certificate/box_checker.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <optional>
#include <utility>

#include "core/certificate/box_cover.h"
#include "core/certificate/box_union.h"
#include "core/certificate/heuristics/hints.h"
#include "core/certificate/post_operator.h"
#include "core/support/lazy.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

std::map<ModeId, BoxUnion> make_box_unions(std::span<const StateCell> cells) {
  std::map<ModeId, std::vector<const Box*>> boxes;
  for (const StateCell& cell : cells) boxes[cell.mode].push_back(&cell.box);
  std::map<ModeId, BoxUnion> unions;
  for (auto& [mode, mode_boxes] : boxes) unions.try_emplace(mode, std::move(mode_boxes));
  return unions;
}

std::array<CellSubset, 2> bisect_source(const CellSubset& subset, std::size_t axis) {
  auto [lower, upper] = bisect_box(subset.box, axis);
  return {{{subset.cell, std::move(lower)}, {subset.cell, std::move(upper)}}};
}

std::array<InitialSet, 2> bisect_source(const InitialSet& set, std::size_t axis) {
  std::array halves{set, set};
  halves[0].domain[axis].hi = halves[1].domain[axis].lo = set.domain[axis].get_midpoint();
  return halves;
}

class BoxChecker {
 public:
  /// What is kept of the post images that together cover one source.
  struct InclusionProof {
    bool is_cut_by_jump_bound = false;
    std::vector<StateCell> reach_tube;
  };
  using InclusionResult = std::expected<InclusionProof, CheckFailure::Kind>;

  BoxChecker(const Model& model, const Certificate& certificate, Deadline deadline,
             bool records_tube)
      : model_(model),
        certificate_(certificate),
        deadline_(deadline),
        records_tube_(records_tube),
        cell_unions_(make_box_unions(certificate.cells)),
        first_operator_(make_operator(suggest_first_hints(certificate.settings))),
        passes_(suggest_refinement_passes(first_operator_->is_integrating())),
        cell_widths_([this] { return suggest_cell_widths(certificate_.cells, get_roles()); }) {}

  /// Checks an InitialSet or a CellSubset. Thread-safe.
  template <class Source>
  InclusionResult check_source(const Source& source) const {
    InclusionResult result = check_whole_source(*first_operator_, source);
    if (result) return result;
    result = check_source_by_refinement(source);
    if (result || result.error() == CheckFailure::Kind::Timeout) return result;
    const AccuracyHints& saved_hints = certificate_.settings.hints;
    if (first_operator_->is_integrating() &&
        saved_hints.max_step_size < first_operator_->get_settings().hints.max_step_size) {
      InclusionResult last = check_whole_source(*make_operator(saved_hints), source);
      if (last || last.error() == CheckFailure::Kind::Timeout) return last;
    }
    return result;
  }

 private:
  /// A subset of a source, after `depth` bisections, whose post image failed the check.
  template <class Source>
  struct FailedSubset {
    Source subset;
    int depth;
    CheckFailure::Kind kind;
  };

  std::span<const VariableRole> get_roles() const { return first_operator_->get_roles(); }

  std::unique_ptr<PostOperator> make_operator(AccuracyHints hints) const {
    PostOperatorSettings settings = certificate_.settings;
    settings.hints = std::move(hints);
    return PostOperator::make_output_projection(model_, settings, deadline_, records_tube_);
  }

  /// Returns the operator of `pass` for a subset after `depth` bisections along `axis_count` axes.
  const PostOperator& get_refined_operator(std::size_t pass, int depth, int axis_count) const {
    const int level = depth / std::max(1, axis_count);
    return *refined_operators_.get_or_compute({pass, level}, [&] {
      return make_operator(suggest_refined_hints(passes_[pass], level,
                                                 certificate_.settings.duration, *cell_widths_));
    });
  }

  std::vector<std::size_t> find_bisection_axes(const CellSubset& subset) const {
    std::vector<std::size_t> axes;
    for (std::size_t i = 0; i < subset.box.size(); ++i) {
      if (subset.box[i].get_width() > 0 && get_roles()[i] != VariableRole::OutsideConeOfInfluence)
        axes.push_back(i);
    }
    return axes;
  }

  static std::vector<std::size_t> find_bisection_axes(const InitialSet& set) {
    std::vector<std::size_t> axes;
    for (std::size_t i = 0; i < set.domain.size(); ++i) {
      if (!set.domain[i].is_point()) axes.push_back(i);
    }
    return axes;
  }

  /// Adds `image` to `proof` if it is safe and its successors are in the cells.
  std::expected<void, CheckFailure::Kind> accept_image(PostImage image,
                                                       InclusionProof& proof) const {
    const auto is_covered = [&](const StateCell& successor) {
      const auto cells = cell_unions_.find(successor.mode);
      return cells != cell_unions_.end() && cells->second.contains(successor.box);
    };
    switch (image.failure) {
      case PostImage::ImageFailure::UnsafeIntersection:
        return std::unexpected(CheckFailure::Kind::UnsafeIntersection);
      case PostImage::ImageFailure::EnclosureFailed:
        return std::unexpected(deadline_.has_expired() ? CheckFailure::Kind::Timeout
                                                       : CheckFailure::Kind::EnclosureFailed);
      case PostImage::ImageFailure::None: break;
    }
    if (!std::ranges::all_of(image.successors, is_covered))
      return std::unexpected(CheckFailure::Kind::NotInductive);
    proof.is_cut_by_jump_bound = proof.is_cut_by_jump_bound || image.is_cut_by_jump_bound;
    std::ranges::move(image.reach_tube, std::back_inserter(proof.reach_tube));
    return {};
  }

  template <class Source>
  InclusionResult check_whole_source(const PostOperator& post_operator,
                                     const Source& source) const {
    if (deadline_.has_expired()) return std::unexpected(CheckFailure::Kind::Timeout);
    InclusionProof proof;
    return accept_image(post_operator.compute_image(source), proof).transform([&] {
      return std::move(proof);
    });
  }

  /// Runs the refinement passes until one succeeds.
  template <class Source>
  InclusionResult check_source_by_refinement(const Source& source) const {
    const std::vector<std::size_t> axes = find_bisection_axes(source);
    const auto axis_count = static_cast<int>(axes.size());
    std::optional<FailedSubset<Source>> smallest;
    for (std::size_t pass = 0; pass < passes_.size(); ++pass) {
      const int max_depth = axis_count * passes_[pass].max_level;
      // A pass that fails on a subset as small as any of its own is skipped.
      if (smallest && smallest->depth > 0 && smallest->depth >= max_depth &&
          !check_whole_source(get_refined_operator(pass, max_depth, axis_count), smallest->subset))
        continue;
      auto result = check_source_by_subdivision(source, pass, axes, max_depth);
      if (result) return std::move(*result);
      if (!smallest || result.error().depth >= smallest->depth)
        smallest = std::move(result.error());
    }
    return std::unexpected(smallest && !deadline_.has_expired() ? smallest->kind
                                                                : CheckFailure::Kind::Timeout);
  }

  /// Bisects `source` along `axes` in turn until every subset passes. The order is depth first, so
  /// a source that is not inductive reaches `max_depth` after few images.
  template <class Source>
  std::expected<InclusionProof, FailedSubset<Source>> check_source_by_subdivision(
      const Source& source, std::size_t pass, std::span<const std::size_t> axes,
      int max_depth) const {
    const auto axis_count = static_cast<int>(axes.size());
    InclusionProof proof;
    double work = 0;
    // Invariant: `source` is the union of the subsets in `pending` and those added to `proof`.
    std::vector pending{std::pair(source, 0)};
    while (!pending.empty()) {
      const auto [subset, depth] = std::move(pending.back());
      pending.pop_back();
      if (deadline_.has_expired())
        return std::unexpected(FailedSubset<Source>{subset, depth, CheckFailure::Kind::Timeout});
      PostImage image = get_refined_operator(pass, depth, axis_count).compute_image(subset);
      work += certificate_tuning::min_image_work + image.work;
      const std::expected<void, CheckFailure::Kind> status = accept_image(std::move(image), proof);
      if (status) continue;
      if (depth >= max_depth || work > certificate_tuning::max_pass_work)
        return std::unexpected(FailedSubset<Source>{subset, depth, status.error()});
      for (Source& half : bisect_source(subset, axes[depth % axis_count]))
        pending.emplace_back(std::move(half), depth + 1);
    }
    return proof;
  }

  const Model& model_;
  const Certificate& certificate_;
  Deadline deadline_;
  bool records_tube_;
  std::map<ModeId, BoxUnion> cell_unions_;
  std::unique_ptr<PostOperator> first_operator_;
  std::span<const RefinementPass> passes_;
  LazyValue<std::vector<double>> cell_widths_;
  MemoTable<std::pair<std::size_t, int>, std::unique_ptr<PostOperator>> refined_operators_;
};

}  // namespace

CertificateCheckResult check_box_cells(const Model& model, const Certificate& certificate,
                                       const Deadline& deadline, WorkerPool& workers,
                                       std::vector<StateCell>* reach_tube) {
  for (const StateCell& cell : certificate.cells)
    REACHFLOW_EXPECTS(std::ranges::all_of(cell.box, &Interval::is_finite));
  const BoxChecker checker(model, certificate, deadline, reach_tube != nullptr);
  const std::span<const InitialSet> initial_sets = model.system.automaton->get_initial_sets();
  const std::size_t source_count = initial_sets.size() + certificate.cells.size();
  // Only the first failure is reported, so a source after a failed one stays unchecked.
  std::vector<BoxChecker::InclusionResult> results(source_count,
                                                   std::unexpected(CheckFailure::Kind::Timeout));
  std::atomic<std::size_t> failed_position = source_count;
  workers.run_jobs(source_count, [&](std::size_t position) {
    if (position > failed_position) return;
    const auto [is_initial_set, index] =
        CheckFailure::Source::make_source_at_position(position, initial_sets.size());
    results[position] = is_initial_set
                            ? checker.check_source(initial_sets[index])
                            : checker.check_source(CellSubset{&certificate.cells[index],
                                                              certificate.cells[index].box});
    if (!results[position]) failed_position = position;
  });
  InductiveProof proof;
  for (std::size_t position = 0; position < source_count; ++position) {
    if (!results[position]) {
      return std::unexpected(CheckFailure{
          results[position].error(),
          CheckFailure::Source::make_source_at_position(position, initial_sets.size())});
    }
    if (results[position]->is_cut_by_jump_bound) proof.is_cut_by_jump_bound = true;
    if (reach_tube != nullptr)
      std::ranges::move(results[position]->reach_tube, std::back_inserter(*reach_tube));
  }
  return proof;
}

}  // namespace reachflow
