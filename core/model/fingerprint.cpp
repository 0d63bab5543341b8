#include "core/model/fingerprint.h"

#include <set>

#include "core/support/precondition.h"

namespace reachflow {

std::string hash_text(std::string_view text) {
  mpz_class number;
  mpz_import(number.get_mpz_t(), text.size(), 1, 1, 0, 0, text.data());
  const mpz_class prime = (mpz_class(1) << 255U) - 19;
  return mpz_class(number % prime).get_str(16);
}

std::string hash_dynamics(const System& system, std::span<const TrajectorySegment> segments) {
  REACHFLOW_EXPECTS(!system.is_relational);
  std::string text;
  const auto append_expressions = [&](std::span<const Expression> expressions) {
    for (const Expression& expression : expressions.first(system.declared_count))
      text += expression.to_string(system.variables) + '\n';
  };
  std::set<ModeId> modes;
  std::set<const Jump*> jumps;
  for (const TrajectorySegment& segment : segments) {
    if (modes.insert(segment.mode).second)
      append_expressions(system.automaton->get_mode(segment.mode).derivatives);
    const Jump* const jump = find_jump(*system.automaton, segment.mode, segment.jump_number);
    if (jump != nullptr && jumps.insert(jump).second) append_expressions(jump->reset);
  }
  return hash_text(text);
}

}  // namespace reachflow
