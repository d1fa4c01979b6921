#include <cmath>

#include "engine/base/memory.h"
#include "engine/ops/common/matrix_axes.h"
#include "engine/ops/models/polyadic/fitter.h"

namespace td {
namespace {

void requireRealMultiway(const Request& request) {
  requireMultiway(request);
  if (isComplex(request.inputs[0].type))
    throw InputError("needs real values; tucker and tensor_train take complex ones");
}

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
    std::ranges::copy(asFactors(loadings), std::back_inserter(outputs));
    return asOutputs(call, outputs);
  };
  const PolyadicFit fit = fitter.best(rank, call.progress, [&](const PolyadicFit& current) {
    if (call.wantsPartial()) call.publishPartial(outputsOf(current, std::nan("")));
  });
  fitter.warnIfDegenerate(fit);
  return outputsOf(fit, fitter.coreConsistency(fit));
}

std::vector<Description> describeSweep(const Request& request, const Shape& tried) {
  requireRealMultiway(request);
  const Axis ranks = Axis::withCoordinates("rank", std::vector<double>(tried.begin(), tried.end()), {});
  if (ranks.size == 0) throw InputError(concerning("ranks"), "give at least one");
  const DType type = request.backend.widestReal();
  return {{.type = type, .axes = {ranks}},
          {.type = type, .axes = {ranks}, .unit = Unit("%")},
          {.type = DType::boolean, .axes = {ranks}}};
}

std::vector<Array> sweep(const Call& call, const PolyadicSettings& settings, const Shape& ranks) {
  const Algebra algebra(call);
  const PolyadicFitter fitter(algebra, call.arrays[0], settings, settings.constraintsOf(call.inputs[0]));
  std::vector<double> explained(ranks.size(), std::nan(""));
  std::vector<double> consistency = explained;
  std::vector<std::int64_t> converged(ranks.size());
  const auto outputs = [&] {
    return asOutputs(call,
                     {arrayOf(explained), arrayOf(consistency), indexArray(converged, {std::ssize(ranks)})});
  };
  const auto count = static_cast<double>(ranks.size());
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    const auto show = [&](const PolyadicFit& current) {
      explained[index] = 1 - std::pow(current.errors.back(), 2);
      if (call.wantsPartial()) call.publishPartial(outputs());
    };
    const PolyadicFit fit = fitter.best(
        ranks[index],
        call.progress.part(static_cast<double>(index) / count, static_cast<double>(index + 1) / count), show);
    show(fit);
    fitter.warnIfDegenerate(fit);
    consistency[index] = fitter.coreConsistency(fit);
    converged[index] = fit.converged ? 1 : 0;
  }
  return outputs();
}

struct CanonicalPolyadic : Model, PolyadicSettings {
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
    d.model({.parts = {"weights", "factors"}, .isRecord = true});
    d.plot("errors", {{"y_scale", "log"}});
    d.plotWith("factors", loadingsAsLines);
    d.report({"weights", "explained", "converged", "core_consistency"});
  }

  Plan plan(const Request& request) override {
    constraintsOf(request.inputs[0]);
    return {describeCp(request, rank), [this](const Call& call) { return cp(call, *this, rank); }};
  }

  bool recognizes(const std::vector<Description>& parts) const override {
    return parts.size() > 2 && parts[0].rank() == 1 && restHaveRank(parts, 2);
  }

  Plan rebuild(const Request& parts) override {
    requireParts(*this, parts);
    const auto count = static_cast<int>(parts.inputs.size()) - 1;
    Contraction contraction{{{count}}, counting(count)};
    for (int axis = 0; axis < count; ++axis) contraction.operands.push_back({axis, count});
    return contractionOf(parts, contraction);
  }
};

struct RankSweep : Recipe, PolyadicSettings {
  Shape ranks{1, 2, 3, 4, 5};

  void declare(Declaration& d) override {
    d.about("cp_sweep", "CP over several ranks", "Decompose", "sweep",
            "The explained share and the core consistency of a CP fit at each rank, to choose one by.");
    d.alsoCalled({"CORCONDIA", "number of components"});
    d.parameter(ranks, "ranks", "Ranks", "The ranks to try.").atLeast(1);
    declareFit(d);
    declareUnimodal(d);
    d.outputs({"explained", "core_consistency", "converged"});
    for (const char* measure : {"explained", "core_consistency"}) d.plot(measure);
    d.report({"explained", "core_consistency", "converged"});
  }

  Plan plan(const Request& request) override {
    constraintsOf(request.inputs[0]);
    return {describeSweep(request, ranks), [this](const Call& call) { return sweep(call, *this, ranks); }};
  }
};

const Family canonicalPolyadic(120, [](OperationRegistry& registry) {
  registry.add(operationOf<CanonicalPolyadic>());
  registry.add(operationOf<RankSweep>());
});

}  // namespace
}  // namespace td
