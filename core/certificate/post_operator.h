#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/certificate/certificate.h"
#include "core/model/model.h"
#include "core/model/transforms/variable_roles.h"
#include "core/sets/enclosure.h"
#include "core/support/deadline.h"
#include "core/support/memo_table.h"

namespace reachflow {

/// An enclosure of the runs from a set of states up to their next cut point.
struct PostImage {
  enum class ImageFailure : std::uint8_t { None, UnsafeIntersection, EnclosureFailed };

  ImageFailure failure = ImageFailure::None;  ///< The other fields require None.
  std::vector<StateCell> successors;          ///< Contain each run at its next cut point.
  std::vector<StateCell> reach_tube;          ///< Contains the runs until then, if requested.
  bool is_cut_by_jump_bound = false;
  double work = 0;  ///< Deterministic estimate of the CPU time, in microseconds.
};

/// The states of `cell` that lie in `box`, which `cell->box` must contain. Their cut points are
/// those of the whole cell.
struct CellSubset {
  const StateCell* cell;
  Box box;
};

/// Computes post images for fixed settings. A run has finitely many cut points in finite time,
/// unless it has infinitely many jumps. Thread-safe.
class PostOperator {
 public:
  /// `model` must outlive the result. Invalid `settings.hints` are replaced by valid ones.
  static std::unique_ptr<PostOperator> make_output_projection(const Model& model,
                                                              const PostOperatorSettings& settings,
                                                              Deadline deadline,
                                                              bool records_tube = false);
  virtual ~PostOperator() = default;

  PostImage compute_image(const InitialSet& set) const;
  PostImage compute_image(const CellSubset& subset) const;
  PostImage compute_image(const StateCell& cell) const {
    return compute_image(CellSubset{&cell, cell.box});
  }

  /// True if the images depend on the step size and the refinement level of the integrator.
  virtual bool is_integrating() const { return false; }
  const PostOperatorSettings& get_settings() const { return settings_; }
  std::span<const VariableRole> get_roles() const { return roles_; }

 protected:
  struct ModeConstraints {
    ConstraintSet invariant;
    std::vector<ConstraintSet> unsafe;
  };

  PostOperator(const Model& model, PostOperatorSettings settings);

  /// By default, the first cut point of a run is its initial state.
  virtual PostImage enclose_initial_image(const InitialSet& set) const;
  virtual PostImage enclose_cell_image(const CellSubset& subset) const = 0;

  /// Appends successors that cover `states`, bisecting at most `depth` + `extra_depth` times.
  void add_successor_cover(ModeId mode, const ConstrainedImageSet& states, int depth,
                           PostImage& image) const;
  void record_tube_box(ModeId mode, std::span<const Interval> box, PostImage& image) const;
  bool is_safe(ModeId mode, const Enclosure& states) const;

  const Model& get_model() const { return model_; }
  const ModeConstraints& get_mode_constraints(ModeId mode) const;

 private:
  PostImage contract_successors(PostImage image, const Box& source) const;

  const Model& model_;
  PostOperatorSettings settings_;
  bool records_tube_ = false;
  std::vector<VariableRole> roles_;
  MemoTable<ModeId, ModeConstraints> mode_constraints_;
};

// These implement `PostOperator::make_output_projection`.

/// The cut points are the multiples of `settings.duration`.
std::unique_ptr<PostOperator> make_flow_post_operator(const Model& model,
                                                      const PostOperatorSettings& settings,
                                                      Deadline deadline);
/// There is a cut point after each step of a discrete model.
std::unique_ptr<PostOperator> make_map_post_operator(const Model& model,
                                                     const PostOperatorSettings& settings);
/// There is a cut point after each jump, and at the distance `settings.domain_radii` from the
/// source cell.
std::unique_ptr<PostOperator> make_constraint_post_operator(const Model& model,
                                                            const PostOperatorSettings& settings);

}  // namespace reachflow
