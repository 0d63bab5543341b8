#include "core/model/initial_set.h"

#include "core/model/tape.h"

namespace reachflow {

InitialSet make_initial_set(ModeId mode, const Box& box) {
  InitialSet set{mode, {}, {}, {}};
  for (const Interval& range : box) {
    set.image.push_back(Expression::make_variable(static_cast<int>(set.domain.size())));
    set.domain.emplace_back(Rational(range.get_lower()), Rational(range.get_upper()));
  }
  return set;
}

Box enclose_initial_set(const InitialSet& set) {
  Box domain;
  for (const RationalRange& range : set.domain) domain.push_back(enclose_rational(range));
  const Tape image = compile_tape(set.image, static_cast<int>(domain.size()));
  Box box = TapeEnclosure(image, domain).get_outputs();
  for (const int variable : set.unbounded_variables) box[variable] = Interval::make_entire_line();
  return box;
}

}  // namespace reachflow
