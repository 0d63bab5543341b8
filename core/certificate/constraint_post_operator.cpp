#include <algorithm>
#include <utility>

#include "core/certificate/box_cover.h"
#include "core/certificate/heuristics/hints.h"
#include "core/certificate/post_operator.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

/// The set {x + t·v : x in `start`, v in `velocities`, t >= 0}. By the mean value theorem, a run
/// from `start` stays in it while its derivative stays in `velocities`, even if the field is not
/// smooth.
struct FlowCone {
  Box start;
  Box velocities;

  /// Returns a box that contains `box` ∩ cone. nullopt proves that the intersection is empty.
  std::optional<Box> contract_box(Box box) const {
    double min_time = 0;
    double max_time = infinity;
    for (std::size_t i = 0; i < box.size(); ++i) {
      for (const double sign : {1.0, -1.0}) {
        const Interval distance = sign * (box[i] - start[i]);
        const Interval speed = sign * velocities[i];
        if (distance.get_lower() > 0 && speed.get_upper() <= 0) return std::nullopt;
        if (distance.get_lower() > 0)
          min_time =
              std::max(min_time, round_quotient_down(distance.get_lower(), speed.get_upper()));
        if (speed.get_lower() > 0)
          max_time = std::min(max_time, round_quotient_up(distance.get_upper(), speed.get_lower()));
      }
    }
    if (min_time > max_time) return std::nullopt;
    for (std::size_t i = 0; i < box.size(); ++i) {
      const std::optional<Interval> side =
          intersect_intervals(box[i], start[i] + Interval(min_time, max_time) * velocities[i]);
      if (!side) return std::nullopt;
      box[i] = *side;
    }
    return box;
  }
};

class ConstraintPostOperator final : public PostOperator {
 public:
  ConstraintPostOperator(const Model& model, const PostOperatorSettings& settings)
      : PostOperator(model, settings) {}

 private:
  struct JumpTapes {
    ModeId target;
    ConstraintSet guard;
    Tape reset;
  };
  /// Each guard and unsafe region is intersected with the invariant.
  struct ModeTapes {
    Tape flow;
    std::vector<JumpTapes> jumps;
    std::vector<ConstraintSet> unsafe;
  };

  const ModeTapes& get_mode_tapes(ModeId id) const {
    return mode_tapes_.get_or_compute(id, [&] {
      const int variable_count = get_model().system.get_dimension();
      ModeTapes tapes{
          compile_tape(get_model().system.automaton->get_mode(id).derivatives, variable_count),
          {},
          get_mode_constraints(id).unsafe};
      for (const Jump& jump : get_model().system.automaton->get_outgoing_jumps(id)) {
        tapes.jumps.push_back(
            {jump.target, {jump.guard, variable_count}, compile_tape(jump.reset, variable_count)});
        tapes.jumps.back().guard.add_constraints(get_mode_constraints(id).invariant);
      }
      for (ConstraintSet& constraints : tapes.unsafe)
        constraints.add_constraints(get_mode_constraints(id).invariant);
      return tapes;
    });
  }

  PostImage enclose_cell_image(const CellSubset& subset) const override {
    const StateCell& cell = *subset.cell;
    const int extra_depth = get_settings().hints.extra_depth;
    const ModeTapes& tapes = get_mode_tapes(cell.mode);
    const ConstraintSet& invariant = get_mode_constraints(cell.mode).invariant;
    PostImage image;
    image.work = 2.0 * static_cast<double>(cell.box.size() + tapes.jumps.size());
    if (!invariant.simplify_within(subset.box)) return image;
    FlowCone cone{subset.box, {}};
    invariant.contract_box(cone.start);
    // The boundary of the domain defines the cut points, so it is that of the whole cell.
    Box domain_bounds = cell.box;
    invariant.contract_box(domain_bounds);
    extend_hull(domain_bounds, cone.start);
    for (std::size_t i = 0; i < domain_bounds.size(); ++i)
      domain_bounds[i] += make_symmetric_interval(get_settings().domain_radii[i]);
    // A run stays in `tube` until it reaches the boundary of `domain_bounds`. The range of the
    // field over `tube` then yields a smaller tube.
    Box tube = domain_bounds;
    invariant.contract_box(tube);
    for (int iteration = 0; iteration < certificate_tuning::tube_contraction_count; ++iteration) {
      cone.velocities = TapeEnclosure(tapes.flow, tube).get_outputs();
      if (!std::ranges::all_of(cone.velocities, &Interval::is_finite)) {
        image.failure = PostImage::ImageFailure::EnclosureFailed;
        return image;
      }
      tube = cone.contract_box(tube).value_or(tube);
    }
    record_tube_box(cell.mode, tube, image);
    for (const ConstraintSet& constraints : tapes.unsafe) {
      if (!visit_intersection(cone, tube, constraints,
                              certificate_tuning::unsafe_bisection_depth + extra_depth,
                              [](const Box&) { return false; }))
        image.failure = PostImage::ImageFailure::UnsafeIntersection;
    }
    for (const JumpTapes& jump_tapes : tapes.jumps) {
      visit_intersection(
          cone, tube, jump_tapes.guard, certificate_tuning::guard_bisection_depth + extra_depth,
          [&](const Box& part) {
            image.successors.push_back(
                {jump_tapes.target, TapeEnclosure(jump_tapes.reset, part).get_outputs()});
            return true;
          });
    }
    add_boundary_successors(cell.mode, cone, tube, domain_bounds, image);
    return image;
  }

  void add_boundary_successors(ModeId mode, const FlowCone& cone, const Box& tube,
                               const Box& domain_bounds, PostImage& image) const {
    for (std::size_t i = 0; i < domain_bounds.size(); ++i) {
      for (const auto& [sign, bound] :
           {std::pair(-1.0, domain_bounds[i].get_lower()), {1.0, domain_bounds[i].get_upper()}}) {
        if (!tube[i].contains(bound)) continue;
        Box facet = tube;
        facet[i] = bound;
        std::optional<Box> contracted = cone.contract_box(std::move(facet));
        // No run is lost: a run cannot reach a facet on which the field points strictly inward.
        if (contracted &&
            !((sign * TapeEnclosure(get_mode_tapes(mode).flow, *contracted).get_output(i))
                  .get_upper() < 0))
          image.successors.push_back({mode, std::move(*contracted)});
      }
    }
  }

  /// Calls `visit` on boxes whose union contains `box` ∩ `cone` ∩ `constraints`, bisecting at most
  /// `depth` times. Returns false as soon as `visit` does.
  template <class Visitor>
  bool visit_intersection(const FlowCone& cone, Box box, const ConstraintSet& constraints,
                          int depth, const Visitor& visit) const {
    if (!constraints.simplify_within(box)) return true;
    constraints.contract_box(box);
    const std::optional<Box> part = cone.contract_box(std::move(box));
    const std::optional<ConstraintSet> active_constraints =
        part ? constraints.simplify_within(*part) : std::nullopt;
    if (!part || !active_constraints) return true;
    const auto is_axis_aligned = [](const RangeConstraint& constraint) {
      return constraint.form.size() == 1;
    };
    if (depth == 0 || std::ranges::all_of(active_constraints->get_constraints(), is_axis_aligned))
      return visit(*part);
    return std::ranges::all_of(
        bisect_box(*part, find_widest_axis(*part, get_settings().hints.cover_widths)),
        [&](const Box& half) {
          return visit_intersection(cone, half, constraints, depth - 1, visit);
        });
  }

  MemoTable<ModeId, ModeTapes> mode_tapes_;
};

}  // namespace

std::unique_ptr<PostOperator> make_constraint_post_operator(const Model& model,
                                                            const PostOperatorSettings& settings) {
  // Without positive radii, the cut points of a run would accumulate.
  REACHFLOW_EXPECTS(std::ssize(settings.domain_radii) == model.system.get_dimension());
  REACHFLOW_EXPECTS(std::ranges::all_of(
      settings.domain_radii, [](double radius) { return radius > 0 && radius < infinity; }));
  return std::make_unique<ConstraintPostOperator>(model, settings);
}

}  // namespace reachflow
