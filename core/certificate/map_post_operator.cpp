#include "core/certificate/heuristics/hints.h"
#include "core/certificate/post_operator.h"
#include "core/flow/heuristics/hints.h"
#include "core/hybrid/initial_set.h"

namespace reachflow {
namespace {

/// Compiles the map with the step counter held constant, since only the bounded engine needs that
/// variable.
Tape compile_map_tape(const System& system) {
  std::vector<Expression> map = system.automaton->get_outgoing_jumps({}).front().reset;
  map.back() = Expression::make_variable(system.get_dimension() - 1);
  return compile_tape(map, system.get_dimension());
}

class MapPostOperator final : public PostOperator {
 public:
  MapPostOperator(const Model& model, const PostOperatorSettings& settings)
      : PostOperator(model, settings), map_(compile_map_tape(model.system)) {}

 private:
  PostImage enclose_cell_image(const CellSubset& subset) const override {
    const ModeId mode = subset.cell->mode;
    PostImage image;
    image.work = 15;
    const std::optional<ConstrainedImageSet> states = enclose_initial_set(
        get_model().system, get_model().solver, make_initial_set(mode, subset.box), {});
    if (!states) return image;
    if (!is_safe(mode, ImageSetEnclosure(*states, WitnessGuarantee::None))) {
      image.failure = PostImage::ImageFailure::UnsafeIntersection;
      return image;
    }
    record_tube_box(mode, subset.box, image);
    add_successor_cover(
        mode,
        states->change_basis(certificate_tuning::map_degree, suggest_max_term_pairs())
            .apply_map(map_),
        certificate_tuning::map_cover_depth, image);
    // Interval evaluation is tighter on a wide cell, and does not require differentiability.
    const Box interval_image = TapeEnclosure(map_, subset.box).get_outputs();
    for (StateCell& successor : image.successors) {
      for (std::size_t i = 0; i < interval_image.size(); ++i)
        successor.box[i] = intersect_enclosures(successor.box[i], interval_image[i]);
    }
    return image;
  }

  Tape map_;
};

}  // namespace

std::unique_ptr<PostOperator> make_map_post_operator(const Model& model,
                                                     const PostOperatorSettings& settings) {
  return std::make_unique<MapPostOperator>(model, settings);
}

}  // namespace reachflow
