// The invariant search for the methods whose cells are boxes.
//
// A round computes a post-fixpoint from the initial sets, and stores for each tile one box around
// the successors in it. If a post image is inconclusive, the tiles that lead to it are bisected for
// the next round.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "core/certificate/post_operator.h"
#include "core/invariant/invariant_search.h"
#include "core/invariant/paving.h"

namespace reachflow {
namespace {

/// The number of post images in one iteration. It is independent of the thread count.
constexpr std::size_t batch_size = 64;
/// The node limit of the paving, which bounds the memory.
constexpr std::size_t max_node_count = 2'000'000;
constexpr int max_flowpipe_rounds = 10;
constexpr int max_refinement_level = 1;
constexpr int max_bisections_per_variable = 30;
/// The initial tile width is half of each extent, so the tile count is at least 2^variables.
constexpr int max_paved_variable_count = 10;

/// Most tiles are not inconclusive themselves, and may stay twice as wide as `cover_widths`.
std::vector<double> compute_tile_widths(const ScaleEstimate& scale_estimate,
                                        const PostOperatorSettings& settings) {
  std::vector<double> widths(scale_estimate.extents.size(), infinity);
  for (std::size_t i = 0; i < widths.size() && settings.method != ProofMethod::Flowpipe; ++i)
    widths[i] = std::min(scale_estimate.extents[i] / 2, 2 * settings.hints.cover_widths[i]);
  return widths;
}

int count_varying_variables(const ScaleEstimate& scale_estimate) {
  const Box& bounds = scale_estimate.estimated_bounds;
  return std::max(1, static_cast<int>(std::ranges::count_if(
                         bounds, [](const Interval& side) { return side.get_width() > 0; })));
}

bool has_inputs(const System& system) {
  const int dimension = system.get_dimension();
  return system.network->has_location([&](const Location& location) {
    return compile_tape(location.flow.apply_update_to(std::vector(dimension, Expression())),
                        dimension)
        .has_inputs();
  });
}

/// The duration and the domain radii grow relative to the tile widths, so that the wrapping error
/// of the tiles becomes negligible.
PostOperatorSettings choose_settings(const System& system, const ScaleEstimate& scale_estimate,
                                     ProofMethod method, int round, int refinement_level) {
  const double bisection_count =
      static_cast<double>(round) / count_varying_variables(scale_estimate);
  PostOperatorSettings settings{.method = method, .hints = {.refinement_level = refinement_level}};
  settings.duration =
      std::ldexp(scale_estimate.time_scale, method == ProofMethod::Flowpipe
                                                ? 2 + round - refinement_level
                                                : 1 + static_cast<int>(bisection_count / 3));
  settings.hints.max_step_size =
      has_inputs(system) ? scale_estimate.time_scale / 8 / std::exp2(bisection_count / 2)
                         : scale_estimate.time_scale / 2 / std::exp2(bisection_count / 4);
  for (const double extent : scale_estimate.extents) {
    settings.hints.cover_widths.push_back(extent / 2 / std::exp2(bisection_count));
    settings.domain_radii.push_back(extent / 4 / std::exp2(bisection_count / 2));
  }
  return settings;
}

class PavingSearch final : public InvariantSearch {
 public:
  PavingSearch(const Model& model, const ScaleEstimate& scale_estimate, ProofMethod method,
               Deadline deadline);

  void run_iteration(WorkerPool& workers) override;
  void reject_certificate() override;
  Certificate make_certificate() const override;

 private:
  using TileId = Paving::TileId;

  struct TileState {
    Box hull_box;  ///< Empty until a successor intersects the tile.
    std::vector<TileId> sources;
    int depth = 0;
    int growth_count = 0;
    bool is_queued = false;
    bool is_inconclusive = false;
  };

  void begin_round();
  void end_round();
  void add_image(const PostImage& image, std::optional<TileId> source);
  void add_successor(TileId id, const Box& successor, std::optional<TileId> source);
  /// Returns why the successors of `image` cannot be used, or an empty string if they can.
  std::string describe_failure(const PostImage& image);

  const Model& model_;
  const ScaleEstimate& scale_estimate_;
  Deadline deadline_;
  Paving paving_;
  PostOperatorSettings settings_;
  std::unique_ptr<PostOperator> post_operator_;
  int round_ = -1;
  int refinement_level_ = 0;
  std::vector<TileState> tiles_;
  std::deque<TileId> queue_;
  bool is_inconclusive_ = false;
};

PavingSearch::PavingSearch(const Model& model, const ScaleEstimate& scale_estimate,
                           ProofMethod method, Deadline deadline)
    : InvariantSearch(method),
      model_(model),
      scale_estimate_(scale_estimate),
      deadline_(deadline),
      paving_([&scale_estimate](ModeId mode) { return scale_estimate.get_mode_bounds(mode); }) {
  settings_.method = method;
  if (method == ProofMethod::Flowpipe ||
      count_varying_variables(scale_estimate) <= max_paved_variable_count)
    return;
  status_ = SearchStatus::Failed;
  failure_reason_ = fmt::format("the model has more than {} variables", max_paved_variable_count);
}

void PavingSearch::run_iteration(WorkerPool& workers) {
  if (queue_.empty()) {
    begin_round();
  } else {
    std::vector<TileId> ids;
    for (; !queue_.empty() && ids.size() < batch_size; queue_.pop_front()) {
      ids.push_back(queue_.front());
      tiles_[ids.back()].is_queued = false;
    }
    std::vector<PostImage> images(ids.size());
    workers.run_jobs(ids.size(), [&](std::size_t i) {
      images[i] = post_operator_->compute_image(
          StateCell{paving_.get_tile(ids[i]).mode, tiles_[ids[i]].hull_box});
    });
    for (std::size_t i = 0; i < ids.size(); ++i) add_image(images[i], ids[i]);
  }
  if (paving_.size() > max_node_count) {
    status_ = SearchStatus::Failed;
    failure_reason_ += fmt::format("{}the limit of {} tiles is exceeded",
                                   failure_reason_.empty() ? "" : ", and ", max_node_count);
  } else if (queue_.empty() || (is_inconclusive_ && get_method() == ProofMethod::Flowpipe)) {
    end_round();
  }
}

void PavingSearch::reject_certificate() {
  status_ = SearchStatus::Running;
  is_inconclusive_ = true;
  for (TileState& tile : tiles_) tile.is_inconclusive = !tile.hull_box.empty();
  end_round();
}

void PavingSearch::begin_round() {
  settings_ =
      choose_settings(model_.system, scale_estimate_, get_method(), ++round_, refinement_level_);
  paving_.set_target_widths(compute_tile_widths(scale_estimate_, settings_));
  post_operator_ = PostOperator::make_output_projection(model_, settings_, deadline_);
  work_ += 100 + static_cast<double>(tiles_.size()) / 10;
  tiles_.clear();
  is_inconclusive_ = false;
  for (const InitialSet& set : model_.system.automaton->get_initial_sets())
    add_image(post_operator_->compute_image(set), std::nullopt);
}

void PavingSearch::end_round() {
  queue_.clear();
  if (!is_inconclusive_) {
    status_ = SearchStatus::Converged;
    return;
  }
  const bool is_paving = get_method() != ProofMethod::Flowpipe;
  if (round_ + 1 >= (is_paving
                         ? max_bisections_per_variable * count_varying_variables(scale_estimate_)
                         : max_flowpipe_rounds))
    status_ = SearchStatus::Failed;
  // If no tile is inconclusive then the image of an initial set is, and a longer duration cannot
  // help.
  if (!is_paving && std::ranges::none_of(tiles_, &TileState::is_inconclusive) &&
      ++refinement_level_ > max_refinement_level)
    status_ = SearchStatus::Failed;
  std::vector<TileId> pending;
  for (TileId id = 0; id < tiles_.size() && is_paving; ++id) {
    if (!tiles_[id].is_inconclusive) continue;
    pending.push_back(id);
    paving_.bisect_tile(id);
  }
  while (!pending.empty()) {
    const TileId id = pending.back();
    pending.pop_back();
    for (const TileId source : tiles_[id].sources) {
      if (std::exchange(tiles_[source].is_inconclusive, true)) continue;
      pending.push_back(source);
      paving_.mark_tile_unvisited(source);
    }
  }
}

std::string PavingSearch::describe_failure(const PostImage& image) {
  if (image.failure == PostImage::ImageFailure::UnsafeIntersection)
    return "intersects the unsafe set";
  if (image.failure == PostImage::ImageFailure::EnclosureFailed) return "could not be enclosed";
  for (const StateCell& successor : image.successors) {
    const Box& bounds = paving_.get_root_box(successor.mode);
    for (std::size_t i = 0; i < bounds.size(); ++i) {
      if (!bounds[i].contains(successor.box[i])) {
        return fmt::format(
            "exceeds the search bounds {0} in [{1:g}, {2:g}], so {0} may need a bound in `inv`",
            model_.system.variables[i], bounds[i].get_lower(), bounds[i].get_upper());
      }
    }
  }
  return "";
}

void PavingSearch::add_image(const PostImage& image, std::optional<TileId> source) {
  work_ += image.work + static_cast<double>(image.successors.size());
  ++image_count_;
  const std::string failure = describe_failure(image);
  if (failure.empty()) {
    for (const StateCell& successor : image.successors) {
      if (paving_.size() <= max_node_count)
        paving_.visit_tiles(successor,
                            [&](TileId id) { add_successor(id, successor.box, source); });
    }
    return;
  }
  if (source) tiles_[*source].is_inconclusive = true;
  if (std::exchange(is_inconclusive_, true) || deadline_.has_expired()) return;
  std::vector<std::string> center;
  for (int i = 0; source && i < model_.system.declared_count; ++i)
    center.push_back(fmt::format("{} = {:.4g}", model_.system.variables[i],
                                 tiles_[*source].hull_box[i].get_midpoint()));
  failure_reason_ =
      source ? fmt::format("the reach set from the cell at {} {}", fmt::join(center, ", "), failure)
             : "the reach set from an initial set " + failure;
  const double time_per_image =
      model_.system.is_discrete() || get_method() == ProofMethod::Constraints
          ? scale_estimate_.time_scale
          : settings_.duration;
  failure_time_ = time_per_image * (source ? tiles_[*source].depth + 1 : 1);
}

/// The inflation of a tile's box doubles with each growth, so that the box quickly becomes stable
/// or fills the tile.
void PavingSearch::add_successor(TileId id, const Box& successor, std::optional<TileId> source) {
  work_ += 0.1;
  if (id >= tiles_.size()) tiles_.resize(paving_.size());
  TileState& tile = tiles_[id];
  if (source && (tile.sources.empty() || tile.sources.back() != *source))
    tile.sources.push_back(*source);
  const bool is_new = tile.hull_box.empty();
  if (is_new) {
    tile.hull_box.resize(successor.size());
    tile.depth = source ? tiles_[*source].depth + 1 : 0;
  }
  bool has_grown = false;
  for (std::size_t i = 0; i < successor.size(); ++i) {
    const Interval& tile_side = paving_.get_tile(id).box[i];
    const Interval part = intersect_enclosures(successor[i], tile_side);
    if (!is_new && tile.hull_box[i].contains(part)) continue;
    const double scale = get_method() == ProofMethod::Flowpipe
                             ? part.get_width() + 1e-3 * scale_estimate_.extents[i]
                             : tile_side.get_width();
    const Interval inflated = intersect_enclosures(
        tile_side, part + make_symmetric_interval(std::ldexp(scale, tile.growth_count - 5)));
    tile.hull_box[i] = is_new ? inflated : compute_hull(tile.hull_box[i], inflated);
    has_grown = true;
  }
  // Growth while queued causes no further post image, so it is not counted.
  if (!has_grown || tile.is_inconclusive || std::exchange(tile.is_queued, true)) return;
  ++tile.growth_count;
  queue_.push_back(id);
}

Certificate PavingSearch::make_certificate() const {
  Certificate certificate{settings_, {}};
  for (TileId id = 0; id < tiles_.size(); ++id) {
    if (!tiles_[id].hull_box.empty())
      certificate.cells.push_back({paving_.get_tile(id).mode, tiles_[id].hull_box});
  }
  return certificate;
}

}  // namespace

std::unique_ptr<InvariantSearch> make_paving_search(const Model& model,
                                                    const ScaleEstimate& scale_estimate,
                                                    ProofMethod method, Deadline deadline) {
  return std::make_unique<PavingSearch>(model, scale_estimate, method, deadline);
}

}  // namespace reachflow
