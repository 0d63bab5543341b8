// The only file that depends on the Parma Polyhedra Library (PPL).
#include "core/numeric/polyhedron.h"

// Automatic initialization would set the rounding mode to upward before `main`.
#define PPL_NO_AUTOMATIC_INITIALIZATION
#include <algorithm>
#include <mutex>
#include <ppl.hh>
#include <variant>

namespace reachflow {
namespace {

namespace ppl = Parma_Polyhedra_Library;

constexpr double work_per_call = 3;
constexpr double work_per_weight = 4e-3;

/// PPL counts arithmetic operations regardless of their operands. Returns the relative cost of one
/// on numbers with `limb_count` GMP limbs, which is dominated by the quadratic cost of their gcd.
double get_arithmetic_cost(std::size_t limb_count) {
  constexpr double limb_scale = 20;
  const double length = 1 + static_cast<double>(limb_count - 1) / limb_scale;
  return length * length;
}

/// PPL has one work counter and one callback per process, so the callback finds the state of the
/// calling thread here.
struct ThreadContext {
  const ScopedTimeout* timeout = nullptr;
  unsigned callback_count = 0;  ///< Calls of PPL's check function.
  double work = 0;              ///< Work of the completed operations.
  std::optional<ppl::Weightwatch_Traits::Threshold> weight_before_call;
  double arithmetic_cost = 1;  ///< Of the current operation.

  static ThreadContext& get_thread_context() {
    thread_local ThreadContext context;
    return context;
  }
  double get_total_work() const {
    return work + (weight_before_call ? arithmetic_cost * work_per_weight *
                                            static_cast<double>(ppl::Weightwatch_Traits::get() -
                                                                *weight_before_call)
                                      : 0);
  }
};

/// Locks PPL, which is not thread-safe, for one operation, and accounts for its work.
class LibraryLock {
 public:
  explicit LibraryLock(std::size_t limb_count = 1) : lock_(get_library_mutex()) {
    ThreadContext& context = ThreadContext::get_thread_context();
    context.weight_before_call = ppl::Weightwatch_Traits::get();
    context.arithmetic_cost = get_arithmetic_cost(limb_count);
  }
  LibraryLock(const LibraryLock&) = delete;
  LibraryLock& operator=(const LibraryLock&) = delete;
  ~LibraryLock() {
    ThreadContext& context = ThreadContext::get_thread_context();
    context.work = context.get_total_work() + context.arithmetic_cost * work_per_call;
    context.weight_before_call.reset();
  }

 private:
  static std::mutex& get_library_mutex() {
    static std::mutex mutex;
    static std::once_flag initialized;
    std::call_once(initialized, [] {
      ppl::initialize();
      ppl::restore_pre_PPL_rounding();
      ppl::Weightwatch_Traits::check_function = [] {
        ThreadContext& context = ThreadContext::get_thread_context();
        if (context.timeout != nullptr && ++context.callback_count % 64 == 0)
          context.timeout->check_timeout();
      };
    });
    return mutex;
  }

  std::scoped_lock<std::mutex> lock_;
};

ppl::Variable to_ppl_variable(int axis) {
  return ppl::Variable(static_cast<ppl::dimension_type>(axis));
}

mpz_class compute_common_denominator(const LinearExpression& terms, const RationalRange& offset) {
  mpz_class common = lcm(offset.lo.get_den(), offset.hi.get_den());
  for (const auto& [axis, coefficient] : terms) common = lcm(common, coefficient.get_den());
  return common;
}

/// Returns (terms + offset)·scale, whose coefficients must be integers.
ppl::Linear_Expression to_ppl_expression(const LinearExpression& terms, const Rational& offset,
                                         const mpz_class& scale) {
  const auto to_integer = [&](const Rational& value) {
    return mpz_class(scale / value.get_den() * value.get_num());
  };
  ppl::Linear_Expression expression(to_integer(offset), ppl::DENSE);
  for (const auto& [axis, coefficient] : terms)
    add_mul_assign(expression, to_integer(coefficient), to_ppl_variable(axis));
  return expression;
}

Rational make_rational(const mpz_class& numerator, const mpz_class& denominator) {
  Rational value(numerator, denominator);
  value.canonicalize();
  return value;
}

Interval enclose_quotient(const mpz_class& numerator, const mpz_class& denominator) {
  const bool are_doubles = mpz_sizeinbase(numerator.get_mpz_t(), 2) <= 53 &&
                           mpz_sizeinbase(denominator.get_mpz_t(), 2) <= 53;
  return are_doubles ? Interval(numerator.get_d()) / denominator.get_d()
                     : enclose_rational(make_rational(numerator, denominator));
}

}  // namespace

/// Closed polyhedra are several times faster, so the representation is closed until a strict
/// constraint is added.
struct Polyhedron::Representation {
  std::variant<ppl::C_Polyhedron, ppl::NNC_Polyhedron> value;
  /// The length of the longest coordinate when the generators were last read. It affects only the
  /// work.
  std::size_t limb_count = 1;

  bool is_closed() const { return value.index() == 0; }
  ppl::Polyhedron& get_polyhedron() {
    return std::visit([](auto& polyhedron) -> ppl::Polyhedron& { return polyhedron; }, value);
  }
  ppl::Polyhedron& allow_strict_constraints() {
    if (is_closed()) value = ppl::NNC_Polyhedron(std::get<0>(value));
    return get_polyhedron();
  }

  void add_constraint(const LinearConstraint& constraint) {
    const ppl::Linear_Expression excess = to_ppl_expression(
        constraint.terms, -constraint.bound,
        compute_common_denominator(constraint.terms, RationalRange(constraint.bound)));
    switch (constraint.relation) {
      case LinearConstraint::Relation::LessEqual:
        return get_polyhedron().add_constraint(excess <= 0);
      case LinearConstraint::Relation::Less:
        return allow_strict_constraints().add_constraint(excess < 0);
      case LinearConstraint::Relation::Equal: return get_polyhedron().add_constraint(excess == 0);
    }
  }

  /// Calls `operation` on this polyhedron and `other`, converted to a common representation.
  template <class Operation>
  auto apply_operation(Representation& other, Operation operation) {
    if (is_closed() == other.is_closed())
      return operation(get_polyhedron(), other.get_polyhedron());
    return is_closed() ? operation(allow_strict_constraints(), other.get_polyhedron())
                       : operation(get_polyhedron(), ppl::NNC_Polyhedron(std::get<0>(other.value)));
  }
};

Polyhedron::Polyhedron(int dimension, std::span<const LinearConstraint> constraints) {
  const LibraryLock lock;
  representation_ = std::make_unique<Representation>(
      Representation{ppl::C_Polyhedron(static_cast<ppl::dimension_type>(dimension))});
  for (const LinearConstraint& constraint : constraints)
    representation_->add_constraint(constraint);
}

Polyhedron::Polyhedron(const Polyhedron& other) {
  const LibraryLock lock;
  representation_ = std::make_unique<Representation>(*other.representation_);
}

Polyhedron::Polyhedron(Polyhedron&& other) noexcept = default;
Polyhedron::~Polyhedron() = default;

Polyhedron& Polyhedron::operator=(Polyhedron other) noexcept {
  representation_ = std::move(other.representation_);
  return *this;
}

int Polyhedron::get_dimension() const {
  return static_cast<int>(representation_->get_polyhedron().space_dimension());
}

bool Polyhedron::is_empty() const {
  const LibraryLock lock(representation_->limb_count);
  return representation_->get_polyhedron().is_empty();
}

bool Polyhedron::contains(const Polyhedron& other) const {
  const LibraryLock lock(std::max(representation_->limb_count, other.representation_->limb_count));
  // A closed set contains a set if and only if it contains its closure.
  if (representation_->is_closed() && !other.representation_->is_closed())
    return representation_->get_polyhedron().contains(
        ppl::C_Polyhedron(std::get<1>(other.representation_->value)));
  return representation_->apply_operation(
      *other.representation_, [](const auto& lhs, const auto& rhs) { return lhs.contains(rhs); });
}

std::vector<LinearConstraint> Polyhedron::get_constraints() const {
  const LibraryLock lock(representation_->limb_count);
  std::vector<LinearConstraint> constraints;
  for (const ppl::Constraint& constraint :
       representation_->get_polyhedron().minimized_constraints()) {
    LinearConstraint& converted = constraints.emplace_back();
    converted.relation = constraint.is_equality() ? LinearConstraint::Relation::Equal
                         : constraint.is_strict_inequality()
                             ? LinearConstraint::Relation::Less
                             : LinearConstraint::Relation::LessEqual;
    converted.bound = constraint.inhomogeneous_term();
    for (int axis = 0; std::cmp_less(axis, constraint.space_dimension()); ++axis) {
      const mpz_class& coefficient = constraint.coefficient(to_ppl_variable(axis));
      if (coefficient != 0) converted.terms.emplace_back(axis, -coefficient);
    }
  }
  return constraints;
}

std::optional<Rational> Polyhedron::compute_supremum(const LinearExpression& terms) const {
  const LibraryLock lock(representation_->limb_count);
  const mpz_class scale = compute_common_denominator(terms, {});
  mpz_class numerator;
  mpz_class denominator;
  bool is_attained = false;
  if (!representation_->get_polyhedron().maximize(to_ppl_expression(terms, 0, scale), numerator,
                                                  denominator, is_attained))
    return std::nullopt;
  return make_rational(numerator, denominator * scale);
}

VRepresentation Polyhedron::get_generators() const {
  const LibraryLock lock(representation_->limb_count);
  VRepresentation result;
  const mpz_class one = 1;
  std::size_t limb_count = 1;
  for (const ppl::Generator& generator : representation_->get_polyhedron().generators()) {
    const bool is_ray = generator.is_line_or_ray();
    Box box;
    box.reserve(get_dimension());
    for (int axis = 0; axis < get_dimension(); ++axis) {
      const mpz_class& numerator = generator.coefficient(to_ppl_variable(axis));
      limb_count = std::max(limb_count, mpz_size(numerator.get_mpz_t()));
      box.push_back(enclose_quotient(numerator, is_ray ? one : generator.divisor()));
    }
    if (generator.is_line()) {
      Box& opposite_ray = result.rays.emplace_back();
      for (const Interval& coordinate : box) opposite_ray.push_back(-coordinate);
    }
    (is_ray ? result.rays : result.vertices).push_back(std::move(box));
  }
  representation_->limb_count = limb_count;
  return result;
}

Box VRepresentation::get_bounding_box() const {
  Box box;
  for (const Box& vertex : vertices) extend_hull(box, vertex);
  for (const Box& ray : rays) {
    for (std::size_t i = 0; i < box.size(); ++i)
      box[i] = {ray[i].get_lower() < 0 ? -infinity : box[i].get_lower(),
                ray[i].get_upper() > 0 ? infinity : box[i].get_upper()};
  }
  return box;
}

void Polyhedron::intersect_set_with(const Polyhedron& other) {
  const LibraryLock lock(std::max(representation_->limb_count, other.representation_->limb_count));
  if (other.representation_->get_polyhedron().is_universe()) return;
  representation_->apply_operation(
      *other.representation_, [](auto& lhs, const auto& rhs) { lhs.intersection_assign(rhs); });
}

void Polyhedron::intersect_set_with(const LinearConstraint& constraint) {
  const LibraryLock lock(representation_->limb_count);
  representation_->add_constraint(constraint);
}

void Polyhedron::extend_hull(const Polyhedron& other) {
  const LibraryLock lock(std::max(representation_->limb_count, other.representation_->limb_count));
  representation_->apply_operation(*other.representation_,
                                   [](auto& lhs, const auto& rhs) { lhs.poly_hull_assign(rhs); });
}

void Polyhedron::apply_closure() {
  const LibraryLock lock(representation_->limb_count);
  if (!representation_->is_closed())
    representation_->value = ppl::C_Polyhedron(std::get<1>(representation_->value));
}

void Polyhedron::apply_time_elapse(const Polyhedron& rates) {
  const LibraryLock lock(std::max(representation_->limb_count, rates.representation_->limb_count));
  if (rates.representation_->get_polyhedron().is_empty()) return;
  representation_->apply_operation(*rates.representation_,
                                   [](auto& lhs, const auto& rhs) { lhs.time_elapse_assign(rhs); });
}

void Polyhedron::assign_variable(int axis, const LinearExpression& terms,
                                 const RationalRange& offset) {
  const LibraryLock lock(representation_->limb_count);
  const mpz_class scale = compute_common_denominator(terms, offset);
  const ppl::Linear_Expression lower_expression = to_ppl_expression(terms, offset.lo, scale);
  offset.is_point() ? representation_->get_polyhedron().affine_image(to_ppl_variable(axis),
                                                                     lower_expression, scale)
                    : representation_->get_polyhedron().bounded_affine_image(
                          to_ppl_variable(axis), lower_expression,
                          to_ppl_expression(terms, offset.hi, scale), scale);
}

void Polyhedron::unconstrain_variable(int axis) {
  const LibraryLock lock(representation_->limb_count);
  representation_->get_polyhedron().unconstrain(to_ppl_variable(axis));
}

void Polyhedron::remove_upper_bound(int axis) {
  const LibraryLock lock(representation_->limb_count);
  if (!representation_->get_polyhedron().is_empty())
    representation_->get_polyhedron().add_generator(ppl::ray(to_ppl_variable(axis)));
}

void Polyhedron::add_dimensions(int count) {
  const LibraryLock lock(representation_->limb_count);
  representation_->get_polyhedron().add_space_dimensions_and_embed(
      static_cast<ppl::dimension_type>(count));
}

void Polyhedron::remove_leading_dimensions(int count) {
  const LibraryLock lock(representation_->limb_count);
  if (count > 0)
    representation_->get_polyhedron().remove_space_dimensions(
        ppl::Variables_Set(to_ppl_variable(0), to_ppl_variable(count - 1)));
}

ScopedTimeout::ScopedTimeout(std::function<bool(double work)> has_expired)
    : has_expired_(std::move(has_expired)),
      start_work_(ThreadContext::get_thread_context().work),
      outer_(std::exchange(ThreadContext::get_thread_context().timeout, this)) {
  // The points at which `has_expired` is polled must not depend on earlier operations.
  ThreadContext::get_thread_context().callback_count = 0;
}

ScopedTimeout::~ScopedTimeout() { ThreadContext::get_thread_context().timeout = outer_; }

double ScopedTimeout::get_work() const {
  return ThreadContext::get_thread_context().get_total_work() - start_work_;
}

void ScopedTimeout::check_timeout() const {
  if (has_expired_(get_work())) throw TimeoutError();
  if (outer_ != nullptr) outer_->check_timeout();
}

}  // namespace reachflow
