// Builds and writes the images that --image, --axes and --runs request.
#pragma once

#include <memory>

#include "cli/options.h"
#include "cli/supervisor.h"
#include "writers/plot/figure.h"

namespace reachflow {

/// The pairs of axes to draw. Throws UsageError if --axes names a variable that `model` does not
/// declare.
std::vector<AxisPair> get_projections(const Model& model, const CommandLineOptions& options);

/// Null without --image. `projected_model` declares the variables of the segments.
std::unique_ptr<Figure> make_figure(const Model& model, const Model& projected_model,
                                    const CommandLineOptions& options);

/// Adds the simulated runs and the counterexample of `report` to `figure`.
void add_trajectories(Figure& figure, const Model& model, const Report& report,
                      const CommandLineOptions& options);

/// Writes the images and prints their paths. Call it after all other output, since it fails without
/// gnuplot. `status` is the exit status of the command.
void write_images(Figure& figure, const CommandLineOptions& options, Supervisor& supervisor,
                  int status);

}  // namespace reachflow
