// Semantic checks specific to networks. Each function throws InputError on invalid input.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/model/model.h"
#include "parser/scope.h"

namespace reachflow {

/// One `automaton` of a model.
struct NetworkMember {
  const syntax::Automaton* automaton;
  const syntax::AutomatonBody* body;  ///< Its own body, or that of its original.
  std::string prefix;                 ///< Qualifies its local names in the model's scope.
  Scope scope;
  int first_local_index = 0;
  std::optional<std::size_t> original = std::nullopt;  ///< For a copy, the index of the original.
};

/// Returns the members with empty scopes. Abstractions come last, so each component has the same
/// index as its member.
std::vector<NetworkMember> collect_network_members(const syntax::Model& tree,
                                                   DiagnosticNotes& notes);
Abstraction check_abstraction(const NetworkMember& member, Component automaton,
                              std::span<const NetworkMember> members);
/// Rejects variables with several owners, too many synchronized jumps, and unsupported
/// abstractions.
void check_network(const Model& model, std::span<const NetworkMember> members);

}  // namespace reachflow
