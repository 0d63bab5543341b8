#pragma once

#include "core/certificate/certificate.h"
#include "core/model/model.h"
#include "core/support/deadline.h"

namespace reachflow {

/// Searches for polyhedral cells whose time elapse contains all runs of a model with a horizon. The
/// result is a candidate for `explore_polyhedra`. It has no cells if the search fails.
Certificate find_polyhedral_enclosure(const Model& model, const Deadline& deadline);

}  // namespace reachflow
