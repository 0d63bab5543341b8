// The product of a network, whose modes and jumps are constructed on demand.
#include <map>
#include <utility>

#include "core/model/network.h"
#include "core/support/memo_table.h"

namespace reachflow {
namespace {

class ProductAutomaton final : public Automaton {
 public:
  ProductAutomaton(std::shared_ptr<const Network> network, std::vector<InitialSet> initial_sets)
      : network_(std::move(network)), initial_sets_(std::move(initial_sets)) {
    for (std::size_t c = 0; c < network_->components.size(); ++c) {
      for (const std::string& label : network_->components[c].labels)
        participants_[label].push_back(c);
    }
  }

  std::span<const InitialSet> get_initial_sets() const override { return initial_sets_; }
  const Mode& get_mode(ModeId id) const override {
    return modes_.get_or_compute(id, [&] { return make_mode(id); });
  }
  std::span<const Jump> get_outgoing_jumps(ModeId id) const override {
    return jumps_.get_or_compute(id, [&] { return make_jumps(network_->get_locations(id)); });
  }
  std::optional<ModeId> find_mode(std::string_view name) const override {
    return network_->find_mode(name);
  }
  std::vector<ModeId> list_modes() const override {
    if (network_->components.size() != 1) return {};
    std::vector<ModeId> ids;
    for (std::size_t p = 0; p < network_->components.front().locations.size(); ++p)
      ids.push_back(ModeId{p});
    return ids;
  }

 private:
  /// Pairs of a component index and the edge that it takes.
  using SynchronizedEdges = std::vector<std::pair<std::size_t, const Edge*>>;

  const Location& get_location(const Network::LocationVector& locations,
                               std::size_t component) const {
    return network_->components[component].locations[locations[component]];
  }

  Mode make_mode(ModeId id) const {
    const Network::LocationVector locations = network_->get_locations(id);
    const std::vector zero_derivatives(network_->variable_count, Expression());
    Mode mode{network_->get_mode_name(id), zero_derivatives, {}};
    for (std::size_t c = 0; c < locations.size(); ++c) {
      mode.derivatives =
          get_location(locations, c).flow.apply_update_to(std::move(mode.derivatives));
      append_constraints(mode.flow_relation, get_location(locations, c).flow.relation);
      append_constraints(mode.invariant, get_location(locations, c).invariant);
      mode.is_urgent = mode.is_urgent || get_location(locations, c).is_urgent;
    }
    if (mode.is_urgent)
      std::tie(mode.derivatives, mode.flow_relation) = std::pair(zero_derivatives, Conjunction());
    return mode;
  }

  /// Returns every combination of `edge` with one equally labeled edge of each other participant.
  /// Returns none unless `component` is the first participant, so that no combination is generated
  /// twice.
  std::vector<SynchronizedEdges> synchronize_edge(const Network::LocationVector& locations,
                                                  std::size_t component, const Edge& edge) const {
    std::vector<SynchronizedEdges> combinations{{{component, &edge}}};
    if (edge.label.empty()) return combinations;
    const std::vector<std::size_t>& participants = participants_.at(edge.label);
    if (participants.front() != component) return {};
    for (const std::size_t participant : std::span(participants).subspan(1)) {
      for (const SynchronizedEdges& combination : std::exchange(combinations, {})) {
        for (const Edge& other : get_location(locations, participant).edges) {
          if (other.label == edge.label)
            combinations.emplace_back(combination).emplace_back(participant, &other);
        }
      }
    }
    return combinations;
  }

  std::vector<Jump> make_jumps(const Network::LocationVector& locations) const {
    std::vector<Expression> identity;
    std::vector<Jump> jumps;
    for (std::size_t c = 0; c < locations.size(); ++c) {
      for (const Edge& edge : get_location(locations, c).edges) {
        if (identity.empty()) identity = Expression::make_variables(network_->variable_count);
        for (const SynchronizedEdges& combination : synchronize_edge(locations, c, edge)) {
          const int number =
              locations.size() == 1 ? edge.number : static_cast<int>(jumps.size()) + 1;
          Jump& jump = jumps.emplace_back(Jump{number, {}, {}, identity, edge.aggregation});
          jump.label = edge.label;
          Network::LocationVector target = locations;
          for (const auto& [participant, local_edge] : combination) {
            target[participant] = local_edge->target;
            append_constraints(jump.guard, local_edge->guard);
            jump.reset = local_edge->reset.apply_update_to(std::move(jump.reset));
            append_constraints(jump.reset_relation, local_edge->reset.relation);
            jump.is_urgent = jump.is_urgent || local_edge->is_urgent;
          }
          jump.target = network_->get_mode_id(target);
        }
      }
    }
    return jumps;
  }

  std::shared_ptr<const Network> network_;
  std::vector<InitialSet> initial_sets_;
  std::map<std::string_view, std::vector<std::size_t>> participants_;  ///< Keyed by label.
  MemoTable<ModeId, Mode> modes_;
  MemoTable<ModeId, std::vector<Jump>> jumps_;
};

}  // namespace

std::shared_ptr<const Automaton> make_product_automaton(std::shared_ptr<const Network> network,
                                                        std::vector<InitialSet> initial_sets) {
  return std::make_shared<const ProductAutomaton>(std::move(network), std::move(initial_sets));
}

}  // namespace reachflow
