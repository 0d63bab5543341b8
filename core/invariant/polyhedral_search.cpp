// Repeats the fixpoint iteration in rounds. After a failed round, it bisects the tiles on the
// abstract path to the failure, or allows more disjuncts.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/invariant/direction_selection.h"
#include "core/invariant/fixpoint_iteration.h"
#include "core/invariant/invariant_search.h"
#include "core/invariant/tile_splitting.h"
#include "core/polyhedra/exact_run.h"

namespace reachflow {
namespace {

constexpr double work_per_iteration = 2000;
/// One set that needs more work than this indicates that the dimension is too high.
constexpr double max_work_per_iteration = 5e6;
/// A convex hull may have far more constraints than its operands, so beyond this work more
/// disjuncts are allowed.
constexpr double max_hull_work = 2e5;
constexpr std::size_t max_set_count = 1'000'000;
constexpr std::size_t max_split_axis_count = 8;
/// Rate cones cost several times as much as templates, and gain little until modes are split.
constexpr int rounds_without_cones = 2;
constexpr double initial_resolution = 256;

class PolyhedralSearch final : public InvariantSearch {
 public:
  PolyhedralSearch(const Model& model, const LazyValue<ScaleEstimate>& scale_estimate,
                   Deadline deadline, bool is_only_search)
      : InvariantSearch(ProofMethod::Polyhedra),
        model_(model),
        scale_estimate_(scale_estimate),
        deadline_(deadline),
        is_only_search_(is_only_search),
        post_operator_(model.system, model.specification,
                       PolyhedralPostOperator::StateAbstraction::Safety),
        paving_(make_hybridization_paving(post_operator_.get_automaton(), scale_estimate)) {}

  void run_iteration(WorkerPool& /*workers*/) override {
    const ScopedTimeout timeout([&](double work) {
      return (has_merged() && work > max_hull_work) ||
             (!is_only_search_ && work > max_work_per_iteration) || deadline_.has_expired();
    });
    try {
      if (fixpoint_ || begin_round()) {
        for (; !fixpoint_->is_done() && timeout.get_work() < work_per_iteration; ++image_count_)
          fixpoint_->process_next_set();
        if (fixpoint_->get_set_count() > max_set_count)
          report_failure(fmt::format("the limit of {} polyhedra is exceeded", max_set_count));
        if (fixpoint_->is_done()) end_round();
      }
    } catch (const ScopedTimeout::TimeoutError&) {
      has_merged() && !deadline_.has_expired()
          ? prepare_next_round(true)
          : report_failure(deadline_.has_expired()
                               ? failure_reason_
                               : "one polyhedron has too many vertices for the work limit");
    }
    work_ += timeout.get_work();
  }

  void reject_certificate() override {
    status_ = SearchStatus::Running;
    // Refinement level 0 treats strict constraints as closed, so its sets may not be inductive.
    if (fixpoint_->has_merged() || hints_.refinement_level == 0)
      return prepare_next_round(hints_.refinement_level > 0);
    report_failure("the checker rejected the candidate certificate");
  }

  Certificate make_certificate() const override {
    return {{.method = ProofMethod::Polyhedra, .hints = hints_}, fixpoint_->get_cells()};
  }

 private:
  bool has_merged() const { return fixpoint_ && fixpoint_->has_merged(); }

  bool begin_round() {
    const ModeId initial_mode = model_.system.automaton->get_initial_sets().front().mode;
    if (!is_only_search_ &&
        post_operator_.get_automaton().get_mode(initial_mode).axes.size() > max_split_axis_count) {
      report_failure(
          fmt::format("the derivatives depend on more than {} variables", max_split_axis_count));
      return false;
    }
    const bool is_linear = model_.is_linear();
    hints_.refinement_level = round_count_ >= (is_linear ? 1 : rounds_without_cones) ? 1 : 0;
    if (!is_linear) {
      hints_.directions =
          select_directions(post_operator_.get_automaton(), *scale_estimate_,
                            std::ldexp(initial_resolution, std::min(round_count_ / 4, 20)));
    }
    post_operator_.set_accuracy(hints_.directions, hints_.refinement_level > 0);
    ++round_count_;
    fixpoint_.emplace(post_operator_, paving_, max_disjunct_count_, true);
    return true;
  }

  void report_failure(std::string reason) {
    status_ = SearchStatus::Failed;
    failure_reason_ = std::move(reason);
  }

  void end_round() {
    const std::optional<FixpointIteration::FixpointFailure>& failure = fixpoint_->get_failure();
    if (!failure) {
      status_ = SearchStatus::Converged;
      return;
    }
    std::vector<const Jump*> jumps;
    std::set<Paving::TileId> path_tiles;
    for (std::optional<std::size_t> step = failure->step; step;
         step = fixpoint_->get_steps()[*step].predecessor) {
      if (const Jump* const jump = fixpoint_->get_steps()[*step].jump) jumps.push_back(jump);
      path_tiles.insert(fixpoint_->get_steps()[*step].tile);
    }
    std::ranges::reverse(jumps);
    if (!failure->escaping_variable)
      unsafe_run_ = find_exact_run(model_.system, model_.specification,
                                   fixpoint_->get_steps()[*failure->step].initial_set, jumps);
    failure_reason_ =
        failure->escaping_variable
            ? fmt::format("{} may exceed the search bounds, so it may need a bound in `inv`",
                          model_.system.variables[*failure->escaping_variable])
            : fmt::format("a polyhedron intersects the unsafe set after {} jumps", jumps.size());
    bool has_split = false;
    for (const Paving::TileId tile : path_tiles) {
      if (!post_operator_.get_automaton().get_mode(paving_.get_tile(tile).mode).axes.empty())
        has_split = split_tile_by_derivative_width(post_operator_.get_automaton(), *scale_estimate_,
                                                   paving_, tile) ||
                    has_split;
    }
    if (unsafe_run_ || !(has_split || fixpoint_->has_merged() || hints_.refinement_level == 0))
      return report_failure(failure_reason_);
    prepare_next_round(!has_split && hints_.refinement_level > 0);
  }

  void prepare_next_round(bool adds_disjuncts) {
    if (adds_disjuncts) max_disjunct_count_ *= 8;
    fixpoint_.reset();
  }

  const Model& model_;
  const LazyValue<ScaleEstimate>& scale_estimate_;
  Deadline deadline_;
  bool is_only_search_;
  PolyhedralPostOperator post_operator_;
  Paving paving_;
  AccuracyHints hints_;
  int round_count_ = 0;
  std::size_t max_disjunct_count_ = 1;
  std::optional<FixpointIteration> fixpoint_;
};

}  // namespace

std::unique_ptr<InvariantSearch> make_polyhedral_search(
    const Model& model, const LazyValue<ScaleEstimate>& scale_estimate, Deadline deadline,
    bool is_only_search) {
  return std::make_unique<PolyhedralSearch>(model, scale_estimate, deadline, is_only_search);
}

}  // namespace reachflow
