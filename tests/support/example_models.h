// Small models in the Flow* dialect.
#pragma once

#include <string>

namespace reachflow::testing {

/// x decreases from [1, 1.1] to about 0.54, and y from 0 to about -0.93.
inline std::string make_oscillator_model(const std::string& output = "output out",
                                         const std::string& print = "off") {
  return R"(continuous reachability {
  state var x, y
  setting {
    fixed steps 0.25  time 1  remainder estimation 1e-2  identity precondition
    gnuplot interval x,y  fixed orders { x :4, y :4 }  cutoff 1.0e-20  precision 53
    )" + output +
         "\n    print " + print + R"(
  }
  poly ode 1 { x' = y  y' = -x + 0.01*x^2 }
  init { x in [1,1.1]  y in [0,0] }
}
)";
}

/// h increases to 1, decreases to 0.8, and increases again.
inline std::string make_tank_model() {
  return R"(hybrid reachability {
  state var h, c
  setting {
    fixed steps 0.25  time 1.5  remainder estimation 1e-2  identity precondition
    gnuplot octagon c,h  fixed orders 3  cutoff 1e-12  precision 53  output out  max jumps 2  print on
  }
  modes {
    fill  { poly ode 1 { h' = 1 - 0.1*h^2  c' = 1 } inv { h <= 1 } }
    drain { lti ode { h' = -0.5*h  c' = 1 } inv { h >= 0.8 } }
  }
  jumps {
    fill -> drain  guard { h >= 1 }  reset { c' := 0 }  interval aggregation
    drain -> fill  guard { h <= 0.8 }  reset { }  parallelotope aggregation { [h:1] }
  }
  init { fill { h in [0.4,0.45]  c in [0,0] } }
}
)";
}

}  // namespace reachflow::testing
