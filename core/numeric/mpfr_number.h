#pragma once

#include <mpfr.h>

#include <array>
#include <cstddef>

namespace reachflow {

/// An MPFR number with inline storage for its limbs, so that construction does not allocate.
template <int Bits>
class MpfrNumber {
 public:
  MpfrNumber() { mpfr_custom_init_set(get_pointer(), MPFR_ZERO_KIND, 0, Bits, limbs_.data()); }
  explicit MpfrNumber(double value) : MpfrNumber() { mpfr_set_d(get_pointer(), value, MPFR_RNDN); }
  MpfrNumber(const MpfrNumber& other) : MpfrNumber() {
    mpfr_set(get_pointer(), other.get_pointer(), MPFR_RNDN);
  }
  MpfrNumber& operator=(const MpfrNumber& other) {
    if (this != &other) mpfr_set(get_pointer(), other.get_pointer(), MPFR_RNDN);
    return *this;
  }
  ~MpfrNumber() = default;

  mpfr_ptr get_pointer() { return &number_; }
  mpfr_srcptr get_pointer() const { return &number_; }

  friend MpfrNumber operator+(const MpfrNumber& a, const MpfrNumber& b) {
    return apply_operation(mpfr_add, a, b);
  }
  friend MpfrNumber operator-(const MpfrNumber& a, const MpfrNumber& b) {
    return apply_operation(mpfr_sub, a, b);
  }
  friend MpfrNumber operator*(const MpfrNumber& a, const MpfrNumber& b) {
    return apply_operation(mpfr_mul, a, b);
  }
  friend MpfrNumber operator/(const MpfrNumber& a, const MpfrNumber& b) {
    return apply_operation(mpfr_div, a, b);
  }
  friend MpfrNumber operator-(MpfrNumber a) {
    mpfr_neg(a.get_pointer(), a.get_pointer(), MPFR_RNDN);
    return a;
  }

 private:
  template <class Operation>
  static MpfrNumber apply_operation(Operation operation, const MpfrNumber& a, const MpfrNumber& b) {
    MpfrNumber result;
    operation(result.get_pointer(), a.get_pointer(), b.get_pointer(), MPFR_RNDN);
    return result;
  }

  static constexpr std::size_t limb_count = (Bits + GMP_NUMB_BITS - 1) / GMP_NUMB_BITS;
  __mpfr_struct number_{};
  std::array<mp_limb_t, limb_count> limbs_{};
};

}  // namespace reachflow
