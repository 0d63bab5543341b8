#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/flow/linear/linear_engine.h"
#include "core/hybrid/explore.h"

namespace reachflow {

/// True if `model` has one mode, which no run leaves before the horizon.
bool is_purely_continuous(const Model& model);

/// The projection of a large linear model onto the few linear forms that its property and outputs
/// need. Propagating each form costs one vector instead of a matrix.
class OutputProjection {
 public:
  /// `axes` are the variables that the outputs need. Returns nullopt if `model` is not a single
  /// linear flow, or if the projection is no cheaper than the full set. `model` must outlive the
  /// result.
  static std::optional<OutputProjection> make_output_projection(const Model& model,
                                                                std::span<const int> axes);

  /// A model with the same property, whose variables are the linear forms. Its dynamics are
  /// unspecified.
  const Model& get_projected_model() const { return projected_; }

  /// Computes the flowpipe of each initial set, with segments over the linear forms, and sends them
  /// to `sink`.
  ExplorationResult compute_flowpipes(const ExplorationLimits& limits, ExplorationSink& sink) const;

 private:
  explicit OutputProjection(const Model& model) : original_(&model) {}

  int add_linear_form(const std::string& key, LinearForm form);
  Constraint project_constraint(const Constraint& constraint);

  const Model* original_;
  Model projected_;
  std::vector<LinearForm> forms_;
  std::vector<std::string> keys_;
  std::shared_ptr<const LinearSystem> system_;
};

}  // namespace reachflow
