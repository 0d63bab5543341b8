#pragma once

#include "core/certificate/certificate.h"
#include "core/hybrid/explore.h"

namespace reachflow {

/// The bounded-time exploration of a relational model, with the contract of `explore_reach_tree`.
///
/// `candidate` is untrusted. If its polyhedral cells are inductive, `sink` receives segments of
/// their time elapse as the checker computed it. Otherwise the exploration terminates early at time
/// 0.
ExplorationResult explore_polyhedra(const Model& model, const Certificate& candidate,
                                    const Deadline& deadline, ExplorationSink& sink);

}  // namespace reachflow
