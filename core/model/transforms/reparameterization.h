#pragma once

#include <vector>

#include "core/model/model.h"

namespace reachflow {

/// Replaces each unknown constant p that occurs only in one nonlinear function f(p), such as 1/p,
/// by the constant f(p). The dynamics then have a lower degree in the parameters.
///
/// If the transformed model is safe, so is the original: each of its runs corresponds to a run of
/// the transformed model that agrees with it on all other variables.
class Reparameterization {
 public:
  explicit Reparameterization(const Model& model);

  bool is_identity() const { return replacements_.empty(); }
  const Model& get_model() const { return model_; }
  /// Returns an initial set of the transformed model for the runs from `set`, which must be an
  /// initial set of the original model with a subset of its domain.
  InitialSet transform_initial_set(InitialSet set) const;

 private:
  struct Replacement {
    int variable;
    Expression function;  ///< f, over variable 0.
  };

  Model model_;
  std::vector<Replacement> replacements_;
};

}  // namespace reachflow
