#include "cli/summary.h"

namespace qnag::cli {

Command descend_command() {
  return {"descend",
          "Minimize a formula and draw the path",
          {"qnag descend rosenbrock", "qnag descend 'x^2' --init x=3 --optimizer nag --lr 0.1 --steps 10",
           "qnag descend bowl --optimizer gd,momentum,nag"},
          joined({{{"formula", Flag::Type::text, "",
                    "Such as '(x-1)^2 + sin(y)', or rosenbrock, bowl or ripples"}},
                  optimizer_flags("10000", "each variable between 0.5 and 0.75"),
                  hardware_flags("For --readout (default 1000)")}),
          optimize_and_show};
}

}  // namespace qnag::cli
