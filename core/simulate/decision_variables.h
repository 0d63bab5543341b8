#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <utility>

#include "core/support/random_generator.h"

namespace reachflow {

/// The nondeterministic choices of a run, each encoded as a number in [-1, 1]. A variable without a
/// value is drawn at random on first access.
class DecisionVariables {
 public:
  enum class Kind : std::uint8_t {
    InitialSet,
    DomainPoint,
    InitialValue,
    Input,
    JumpIndex,
    JumpTime,
    ResetValue
  };
  /// The kind, the index of the segment or input piece, and the index of the coordinate.
  using Key = std::tuple<Kind, std::size_t, std::size_t>;
  using Values = std::map<Key, double>;
  /// The data that select a run.
  struct DecisionAssignment {
    Values values;
    /// Inputs are constant on this many equal subintervals of the horizon.
    std::size_t input_piece_count = 12;
  };

  /// `endpoint_probability` is the probability of drawing -1 or 1, where violations are most
  /// frequent.
  DecisionVariables(RandomGenerator& random_generator, double endpoint_probability,
                    DecisionAssignment choices)
      : random_generator_(&random_generator),
        endpoint_probability_(endpoint_probability),
        choices_(std::move(choices)) {}
  DecisionVariables(RandomGenerator& random_generator, double endpoint_probability)
      : DecisionVariables(random_generator, endpoint_probability, DecisionAssignment()) {}

  double operator()(Kind kind, std::size_t stage, std::size_t index = 0) {
    const auto [entry, inserted] = choices_.values.try_emplace({kind, stage, index});
    if (inserted) entry->second = draw_value(kind);
    return entry->second;
  }

  Values& get_values() { return choices_.values; }
  const Values& get_values() const { return choices_.values; }
  const DecisionAssignment& get_choices() const { return choices_; }
  std::size_t get_input_piece_count() const { return choices_.input_piece_count; }

  /// Divides each input piece into `factor` pieces with its values, which selects the same run.
  void subdivide_input_pieces(std::size_t factor) {
    Values subdivided;
    for (const auto& [key, value] : choices_.values) {
      const auto [kind, stage, index] = key;
      const std::size_t count = kind == Kind::Input ? factor : 1;
      for (std::size_t i = 0; i < count; ++i) subdivided[{kind, stage * count + i, index}] = value;
    }
    choices_ = {std::move(subdivided), choices_.input_piece_count * factor};
  }

  double draw_value(Kind kind) {
    const double value = random_generator_->draw_uniform_real();
    const bool is_selection = kind == Kind::InitialSet || kind == Kind::JumpIndex;
    const double probability =
        kind == Kind::JumpTime ? endpoint_probability_ / 2 : endpoint_probability_;
    if (is_selection || !random_generator_->draw_bernoulli_flag(probability)) return value;
    return value < 0 ? -1 : 1;
  }

 private:
  RandomGenerator* random_generator_;
  double endpoint_probability_;
  DecisionAssignment choices_;
};

}  // namespace reachflow
