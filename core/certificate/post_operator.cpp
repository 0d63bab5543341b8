#include "core/certificate/post_operator.h"

#include <algorithm>
#include <utility>

#include "core/certificate/box_cover.h"
#include "core/certificate/heuristics/hints.h"
#include "core/flow/refinement_level.h"
#include "core/hybrid/initial_set.h"
#include "core/hybrid/intersection_check.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

/// Returns `settings` with each hint in the range that the operators require.
PostOperatorSettings sanitize_hints(PostOperatorSettings settings, int variable_count) {
  constexpr double max_step_count = 1e7;
  AccuracyHints& hints = settings.hints;
  if (!(hints.max_step_size < infinity)) hints.max_step_size = settings.duration;
  hints.max_step_size = std::max(hints.max_step_size, settings.duration / max_step_count);
  hints.refinement_level = std::clamp(hints.refinement_level, 0, RefinementLevel::max_level);
  hints.extra_depth = std::clamp(hints.extra_depth, 0, certificate_tuning::max_extra_depth);
  hints.cover_widths.resize(variable_count, infinity);
  for (double& width : hints.cover_widths) {
    if (!(width > 0)) width = infinity;
  }
  return settings;
}

}  // namespace

std::unique_ptr<PostOperator> PostOperator::make_output_projection(
    const Model& model, const PostOperatorSettings& settings, Deadline deadline,
    bool records_tube) {
  std::unique_ptr<PostOperator> post_operator =
      model.system.is_discrete() ? make_map_post_operator(model, settings)
      : settings.method == ProofMethod::Constraints
          ? make_constraint_post_operator(model, settings)
          : make_flow_post_operator(model, settings, deadline);
  post_operator->records_tube_ = records_tube;
  return post_operator;
}

PostOperator::PostOperator(const Model& model, PostOperatorSettings settings)
    : model_(model),
      settings_(sanitize_hints(std::move(settings), model.system.get_dimension())),
      roles_(classify_variables(model.system, model.specification)) {}

const PostOperator::ModeConstraints& PostOperator::get_mode_constraints(ModeId mode) const {
  return mode_constraints_.get_or_compute(mode, [&] {
    ModeConstraints constraints{
        {model_.system.automaton->get_mode(mode).invariant, model_.system.get_dimension()}, {}};
    for (const Conjunction& part : model_.specification.get_unsafe_set(mode))
      constraints.unsafe.emplace_back(part, model_.system.get_dimension());
    return constraints;
  });
}

PostImage PostOperator::compute_image(const InitialSet& set) const {
  return contract_successors(enclose_initial_image(set), enclose_initial_set(set));
}

PostImage PostOperator::compute_image(const CellSubset& subset) const {
  REACHFLOW_EXPECTS(std::ranges::equal(subset.cell->box, subset.box, &Interval::contains));
  return contract_successors(enclose_cell_image(subset), subset.box);
}

PostImage PostOperator::enclose_initial_image(const InitialSet& set) const {
  PostImage image;
  if (const std::optional<ConstrainedImageSet> states =
          enclose_initial_set(model_.system, model_.solver, set, {}))
    add_successor_cover(set.mode, *states, certificate_tuning::initial_cover_depth, image);
  return image;
}

/// Intersects each constant with its range in `source`, since outward rounding would otherwise
/// enlarge it at every image. No run is lost by replacing the range of a variable outside the cone
/// of influence, since no other variable and no constraint depends on it; nor by discarding states
/// that violate the invariant.
PostImage PostOperator::contract_successors(PostImage image, const Box& source) const {
  std::vector<StateCell> feasible;
  for (StateCell& successor : image.successors) {
    for (std::size_t i = 0; i < source.size(); ++i) {
      if (roles_[i] == VariableRole::Constant)
        successor.box[i] = intersect_enclosures(successor.box[i], source[i]);
      if (roles_[i] == VariableRole::OutsideConeOfInfluence) successor.box[i] = source[i];
    }
    const ConstraintSet& invariant = get_mode_constraints(successor.mode).invariant;
    if (!invariant.simplify_within(successor.box)) continue;
    invariant.contract_box(successor.box);
    if (!std::ranges::all_of(successor.box, &Interval::is_finite) &&
        image.failure == PostImage::ImageFailure::None)
      image.failure = PostImage::ImageFailure::EnclosureFailed;
    feasible.push_back(std::move(successor));
  }
  image.successors = std::move(feasible);
  return image;
}

void PostOperator::add_successor_cover(ModeId mode, const ConstrainedImageSet& states, int depth,
                                       PostImage& image) const {
  std::vector<Box> boxes =
      compute_box_cover(states, settings_.hints.cover_widths, depth + settings_.hints.extra_depth);
  image.work += 5 * static_cast<double>(boxes.size());
  for (Box& box : boxes) image.successors.push_back({mode, std::move(box)});
}

void PostOperator::record_tube_box(ModeId mode, std::span<const Interval> box,
                                   PostImage& image) const {
  if (!records_tube_) return;
  StateCell& cell = image.reach_tube.emplace_back(StateCell{mode, {}});
  for (std::size_t i = 0; i < roles_.size(); ++i)
    cell.box.push_back(
        roles_[i] == VariableRole::OutsideConeOfInfluence ? Interval::make_entire_line() : box[i]);
  get_mode_constraints(mode).invariant.contract_box(cell.box);
}

bool PostOperator::is_safe(ModeId mode, const Enclosure& states) const {
  return std::ranges::all_of(
      get_mode_constraints(mode).unsafe, [&](const ConstraintSet& unsafe_region) {
        return check_intersection(states, unsafe_region).safety == SafetyStatus::Safe;
      });
}

}  // namespace reachflow
