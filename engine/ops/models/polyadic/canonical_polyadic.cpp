#include <cmath>

#include "engine/base/memory.h"
#include "engine/ops/common/matrix_axes.h"
#include "engine/ops/models/polyadic/fitter.h"

namespace td {
namespace {

std::vector<Description> describeCp(const Request& request, std::int64_t rank) {
  const Description& input = request.inputs[0];
  requireRealMultiway(request);
  const Axis components{.name = input.unusedAxisName("component"), .size = rank};
  requireWithinMemoryLimit(8 * std::pow(static_cast<double>(components.size), 2));
  const DType type = fractionalType(input.type);
  std::vector<Description> outputs = describeFitReport(request, "iteration");
  outputs.insert(outputs.begin(), {.type = type, .axes = {components}, .unit = input.unit});
  outputs.push_back({.type = request.backend.widestReal(), .unit = Unit("%")});
  for (const Axis& axis : input.axes) outputs.push_back({.type = type, .axes = {axis, components}});
  return outputs;
}

std::vector<Array> cp(const Call& call, const PolyadicSettings& settings, std::int64_t rank) {
  const Algebra algebra(call);
  const PolyadicFitter fitter(algebra, call.arrays[0], settings, settings.constraintsOf(call.inputs[0]));
  const auto outputsOf = [&](const PolyadicFit& fit, double consistency) {
    const auto [weights, loadings] = fitter.componentsOf(fit);
    std::vector<Array> outputs = fitReport(algebra, fit.errors, fit.converged);
    outputs.insert(outputs.begin(), weights);
    outputs.push_back(arrayOf({consistency}));
    const std::vector<Array> factors = asFactors(loadings);
    std::ranges::copy(fitter.data().hasHoles() ? withoutUnseenSamples(call, factors) : factors,
                      std::back_inserter(outputs));
    return asOutputs(call, outputs);
  };
  const PolyadicFit fit = fitter.best(rank, call.progress, [&](const PolyadicFit& current) {
    if (call.wantsPartial()) call.publishPartial(outputsOf(current, std::nan("")));
  });
  fitter.warnIfDegenerate(fit);
  return outputsOf(fit, fitter.coreConsistency(fit));
}

struct CanonicalPolyadic : ProductModel, PolyadicSettings {
  std::int64_t rank = 3;

  void declare(Declaration& d) override {
    d.about("cp", "CP (PARAFAC)", "Decompose", "cp",
            "A weighted sum of outer products, by alternating least squares. NaN counts as missing. The "
            "factors have unit columns, by falling weight.");
    d.alsoCalled({"PARAFAC", "CANDECOMP", "canonical polyadic", "trilinear"});
    d.parameter(rank, "rank", "Rank", "The number of components.").atLeast(1);
    declareFit(d);
    declareUnimodal(d);
    d.outputs({"weights", "explained", "errors", "converged", "core_consistency"}, "factors");
    d.model({.parts = {"weights", "factors"}});
    d.unpacks(0);
    d.kin("cp");
    d.plot("errors", {{"y_scale", "log"}});
    d.plotWith("factors", loadingsAsLines);
    d.report({"weights", "explained", "converged", "core_consistency"});
  }

  Plan plan(const Request& request) override {
    std::vector<Description> outputs = describeCp(request, rank);
    for (auto factor = outputs.end() - request.inputs[0].rank();
         const Constraint each : constraintsOf(request.inputs[0])) {
      if (each != Constraint::none) factor->attributes["non_negative"] = true;
      ++factor;
    }
    return {outputs, [this](const Call& call) { return cp(call, *this, rank); }};
  }

  bool recognizes(const std::vector<Description>& parts) const override {
    return parts.size() > 2 && parts[0].rank() == 1 && restHaveRank(parts, 2);
  }

  Contraction productOf(const Request& parts) const override {
    const auto count = static_cast<int>(parts.inputs.size()) - 1;
    Contraction contraction{{{count}}, counting(count)};
    for (int axis = 0; axis < count; ++axis) contraction.operands.push_back({axis, count});
    return contraction;
  }
};

const Family canonicalPolyadic(120, [](OperationRegistry& registry) {
  registry.add(operationOf<CanonicalPolyadic>());
});

}  // namespace
}  // namespace td
