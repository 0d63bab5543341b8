#include "core/model/transforms/restart.h"

#include <utility>

namespace reachflow {
namespace {

class RestartedAutomaton final : public Automaton {
 public:
  RestartedAutomaton(std::shared_ptr<const Automaton> original,
                     std::vector<InitialSet> initial_sets)
      : original_(std::move(original)), initial_sets_(std::move(initial_sets)) {}

  std::span<const InitialSet> get_initial_sets() const override { return initial_sets_; }
  const Mode& get_mode(ModeId id) const override { return original_->get_mode(id); }
  std::span<const Jump> get_outgoing_jumps(ModeId id) const override {
    return original_->get_outgoing_jumps(id);
  }
  std::optional<ModeId> find_mode(std::string_view name) const override {
    return original_->find_mode(name);
  }
  std::vector<ModeId> list_modes() const override { return original_->list_modes(); }

 private:
  std::shared_ptr<const Automaton> original_;
  std::vector<InitialSet> initial_sets_;
};

}  // namespace

Model replace_initial_sets(Model model, std::vector<InitialSet> initial_sets) {
  model.system.automaton =
      std::make_shared<const RestartedAutomaton>(model.system.automaton, std::move(initial_sets));
  return model;
}

Model replace_initial_sets(Model model, InitialSet initial_set) {
  std::vector<InitialSet> initial_sets;
  initial_sets.push_back(std::move(initial_set));
  return replace_initial_sets(std::move(model), std::move(initial_sets));
}

Model replace_horizon(Model model, double horizon) {
  model.specification.bounds.horizon = Rational(horizon);
  model.specification.bounds.horizon_origin = HorizonOrigin::Given;
  return model;
}

}  // namespace reachflow
