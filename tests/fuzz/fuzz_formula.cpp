#include "engine/operation/curve_terms.h"
#include "engine/ops/fitting/formula.h"
#include "tests/fuzz/harness.h"

namespace td::fuzz {

std::vector<std::string> seeds() {
  return {"b1*(1-exp(-b2*x))", "a + b*x**2 / sqrt(abs(x - 1e-3)) - sin(2*pi*f*x)^-c",
          "gaussian + voigt + polynomial(2)"};
}

void run(std::string_view input) {
  const std::string text(input);
  if (curveTermsOf(text)) return;
  const Formula formula(text, {"x"});
  formula.unitsFor({Unit("s")}, Unit("V"));
  const std::vector<double> points{0, 1.5, -2};
  Evaluation evaluation(formula);
  evaluation.values(std::vector(formula.parameters().size(), 0.5), {points}, 0, std::ssize(points));
  evaluation.differentiate(points.data());
}

}  // namespace td::fuzz
