#include <algorithm>
#include <utility>

#include "core/certificate/heuristics/hints.h"
#include "core/certificate/post_operator.h"
#include "core/hybrid/explore.h"
#include "core/model/transforms/restart.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

/// Returns `model` with the horizon `settings.duration` and the step size limit
/// `settings.hints.max_step_size`.
Model make_image_model(const Model& model, const PostOperatorSettings& settings) {
  Model bounded_model = replace_horizon(model, settings.duration);
  bounded_model.specification.bounds.max_jumps =
      std::min(model.specification.bounds.max_jumps, certificate_tuning::max_image_jump_count);
  bounded_model.solver = {};
  bounded_model.solver.default_accuracy.steps = {0, settings.hints.max_step_size};
  return bounded_model;
}

class FlowPostOperator final : public PostOperator {
 public:
  FlowPostOperator(const Model& model, const PostOperatorSettings& settings, Deadline deadline)
      : PostOperator(model, settings),
        bounded_model_(make_image_model(model, get_settings())),
        final_time_constraint_(make_time_constraint(
            bounded_model_.system, bounded_model_.specification.bounds.get_horizon(),
            bounded_model_.specification.bounds.get_horizon())),
        limits_{{get_settings().hints.refinement_level},
                deadline,
                suggest_max_segment_count(get_settings())} {}

  bool is_integrating() const override { return true; }

 private:
  /// Accumulates the segments of one post image. The exploration must be single-threaded.
  class ImageSink final : public ExplorationSink, public NodeSink {
   public:
    ImageSink(const FlowPostOperator& post_operator, PostImage& image)
        : post_operator_(post_operator), image_(image) {}

    std::unique_ptr<NodeSink> open_node(const ReachTreeNodePtr& /*node*/) override {
      image_.work += 60;
      return std::make_unique<ImageSink>(post_operator_, image_);
    }
    void add_segment(const FlowpipeSegment& segment) override {
      post_operator_.add_segment_to_image(segment, image_);
    }
    void close_node(const NodeSummary& /*summary*/) override {}
    bool is_abort_requested() const override {
      return image_.failure != PostImage::ImageFailure::None;
    }

   private:
    const FlowPostOperator& post_operator_;
    PostImage& image_;
  };

  PostImage enclose_initial_image(const InitialSet& set) const override {
    return get_settings().method == ProofMethod::Flowpipe
               ? explore_initial_set(set)
               : PostOperator::enclose_initial_image(set);
  }
  PostImage enclose_cell_image(const CellSubset& subset) const override {
    return explore_initial_set(make_initial_set(subset.cell->mode, subset.box));
  }

  PostImage explore_initial_set(InitialSet set) const {
    PostImage image;
    ImageSink sink(*this, image);
    WorkerPool single_worker(1);
    const ExplorationResult exploration = explore_reach_tree(
        replace_initial_sets(bounded_model_, std::move(set)), limits_, single_worker, sink);
    // No run is lost where the model's own jump bound truncates an image: a run within that bound
    // takes no more jumps between two cut points than in total.
    image.is_cut_by_jump_bound = exploration.has_reached_jump_bound();
    const bool is_truncated =
        exploration.has_reached_jump_bound() &&
        bounded_model_.specification.bounds.max_jumps < get_model().specification.bounds.max_jumps;
    if ((!exploration.get_coverage() || is_truncated) &&
        image.failure == PostImage::ImageFailure::None)
      image.failure = PostImage::ImageFailure::EnclosureFailed;
    return image;
  }

  void add_segment_to_image(const FlowpipeSegment& segment, PostImage& image) const {
    const ModeId mode = segment.node.mode;
    image.work += 10;
    if (!is_safe(mode, segment.states)) image.failure = PostImage::ImageFailure::UnsafeIntersection;
    record_tube_box(mode, segment.states.get_bounding_box(), image);
    if (segment.get_elapsed_time().get_upper() < get_settings().duration) return;
    ConstrainedImageSet final_states = segment.states.get_image_set();
    if (final_states.intersect_constraints(final_time_constraint_))
      add_successor_cover(
          mode, final_states,
          get_settings().method == ProofMethod::Flowpipe ? 0 : certificate_tuning::flow_cover_depth,
          image);
  }

  Model bounded_model_;
  ConstraintSet final_time_constraint_;
  ExplorationLimits limits_;
};

}  // namespace

std::unique_ptr<PostOperator> make_flow_post_operator(const Model& model,
                                                      const PostOperatorSettings& settings,
                                                      Deadline deadline) {
  // Without a positive duration, the cut points of a run would accumulate.
  REACHFLOW_EXPECTS(settings.duration > 0 && settings.duration < infinity);
  return std::make_unique<FlowPostOperator>(model, settings, deadline);
}

}  // namespace reachflow
