// Small SpaceEx networks as data. They share no code with the reader.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace reachflow::testing::sx {

using Valuation = std::map<std::string, double>;

struct LinearForm {
  double constant = 0;
  Valuation coefficients = {};
};
using EquationMap = std::map<std::string, LinearForm>;

struct VariableRange {
  std::string variable;
  double lower = 0;
  double upper = 0;
};

struct Location {
  std::vector<VariableRange> ranges;  ///< In the invariant.
  EquationMap definitions;            ///< In the invariant, for variables with no derivative.
  EquationMap derivatives;
};

struct Transition {
  int source = 0;
  int target = 0;
  std::string label;
  std::vector<VariableRange> guard;
  EquationMap assignments;
};

/// Declares every variable of the network. Its locations are named `l0`, `l1` and so on.
struct Component {
  std::string name;
  std::set<std::string> controlled_variables;
  std::set<std::string> labels;
  std::vector<Location> locations;
  std::vector<Transition> transitions;
};

/// Every component starts in location 0.
struct Network {
  std::set<std::string> variables;
  std::vector<Component> components;
  Valuation initial_values;
  bool is_phaver = false;
  int time_horizon = 0;
  int iter_max = 0;
};

/// Whether a jump is enabled depends only on closed integer bounds on the clock `c`, the register
/// `r`, the uncontrolled `w` and the input `u`. So integer delays and integer values of `w` reach
/// every reachable combination of locations and `r`. `x` integrates `u` and the output `d`.
Network generate_network(std::uint64_t seed);

std::string format_xml(const Network& network);
std::string format_configuration(const Network& network, const std::string& forbidden);

}  // namespace reachflow::testing::sx
