// How many components a CP model can be trusted with.
#include <algorithm>
#include <cmath>

#include "engine/ops/common/conventions.h"
#include "engine/ops/common/matrix_axes.h"
#include "engine/ops/linalg/matrix_factorization.h"
#include "engine/ops/models/polyadic/halves.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// With fewer, two halves say more of chance than of the model.
constexpr std::int64_t fewestToSplit = 8;

struct Validation : Recipe, PolyadicSettings {
  AxisSetting along;
  int samples = 0;
  std::vector<Constraint> constraints;

  void declareSamples(Declaration& d) {
    d.parameter(along, "axis", "Samples",
                "By default the axis called sample, or else one with labels, or else the first.");
    d.kin("cp");
  }

  /// The axis across a plot is seldom that of the samples.
  void suggest(const Request& /*request*/) override { along = {}; }

  const Description& resolve(const Request& request) {
    requireRealMultiway(request);
    const Description& input = request.inputs[0];
    constraints = constraintsOf(input);
    if (!along.isGiven()) along.reference = input.axisReference(likelySamples(input));
    samples = along.in(input);
    return input;
  }
};

struct RankSweep : Validation {
  Shape ranks{1, 2, 3, 4, 5};
  bool halves = true;

  void declare(Declaration& d) override {
    d.about("cp_sweep", "CP over several ranks", "Decompose", "sweep",
            "What to choose a rank by: for each, the explained share, the core consistency, the least "
            "congruence of split halves, "
            "each sample's leverage and sum of squared residuals, and that sum over the samples as a map.");
    d.alsoCalled({"CORCONDIA", "number of components", "rank sweep"});
    d.parameter(ranks, "ranks", "Ranks", "The ranks to try.").atLeast(1);
    declareFit(d);
    declareUnimodal(d);
    declareSamples(d);
    d.parameter(halves, "halves", "Split halves",
                "They take three times as long as the rest, and need 8 samples.");
    d.outputs(
        {"explained", "core_consistency", "converged", "congruence", "leverage", "residual", "residual_map"});
    d.unpacks(3);
    for (const char* measure : {"explained", "core_consistency", "congruence"}) d.plot(measure);
    for (const char* measure : {"leverage", "residual"})
      d.plotWith(measure,
                 [](const Description& data, const auto&) { return vectorsAsLines(data, 0, Vectors::all); });
    d.plotWith("residual_map", [](const Description& data, const auto&) {
      return data.rank() == 2
                 ? vectorsAsLines(data, 0, Vectors::all)
                 : Arguments{{"kind", "montage"}, {"z", data.axisReference(0)}, {"color_scale", "log"}};
    });
    d.report({"explained", "core_consistency", "congruence", "converged"});
  }

  Plan plan(const Request& request) override {
    const Description& input = resolve(request);
    const DType type = request.backend.widestReal();
    if (ranks.empty()) throw InputError(concerning("ranks"), "give at least one");
    const Axis tried = Axis::withCoordinates(input.unusedAxisName("rank"),
                                             std::vector<double>(ranks.begin(), ranks.end()), {});
    const Description plain{.type = type, .axes = {tried}};
    const Description leverage{.type = type, .axes = {tried, input.axes[samples]}};
    Description residual = leverage;
    raiseUnit(residual, input, 2);
    Description map = residual;
    map.axes = input.axes;
    map.axes.erase(map.axes.begin() + samples);
    map.axes.insert(map.axes.begin(), tried);
    return {{plain,
             {.type = type, .axes = {tried}, .unit = Unit("%")},
             {.type = DType::boolean, .axes = {tried}},
             plain,
             leverage,
             residual,
             map},
            [this](const Call& call) { return run(call); }};
  }

  std::vector<Array> run(const Call& call) const {
    const Algebra algebra(call);
    const Array data = algebra.load(call.arrays[0]);
    const PolyadicFitter fitter(algebra, data, *this, constraints);
    const Array bySample = unfolding(algebra, data, samples).selected(0, 0);
    std::vector<MutableArray> outputs;
    outputs.reserve(call.outputs.size());
    for (const Description& each : call.outputs)
      outputs.push_back(
          algebra.filled(each.shape(), each.type, each.type == DType::boolean ? 0 : std::nan("")));
    for (std::int64_t index = 0; index < std::ssize(ranks); ++index) {
      const auto set = [&](std::size_t output, double value) {
        call.backend.fill(outputs[output].selected(0, index), value, algebra.quiet);
      };
      const auto put = [&](std::size_t output, const Array& values, int side) {
        const MutableArray row = outputs[output].selected(0, index);
        Array known = call.backend.load(values, row.type(), algebra.quiet);
        if (fitter.data().hasHoles()) known = unlessUnseen(algebra, known, bySample, side);
        call.backend.copy(known.reshaped(row.shape()), row, algebra.quiet);
      };
      const auto show = [&](const PolyadicFit& current) {
        if (!call.wantsPartial()) return;
        set(0, 1 - std::pow(current.errors.back(), 2));
        std::vector<Array> copies;
        std::ranges::transform(outputs, std::back_inserter(copies),
                               [&](const Array& each) { return algebra.copy(each); });
        call.publishPartial(copies);
      };
      const auto count = static_cast<double>(ranks.size());
      const Progress share =
          call.progress.part(static_cast<double>(index) / count, static_cast<double>(index + 1) / count);
      const bool splits = halves && data.extent(samples) >= fewestToSplit;
      const PolyadicFit fit = fitter.best(ranks[index], share.part(0, splits ? 0.25 : 1), show);
      fitter.warnIfDegenerate(fit);
      set(0, 1 - std::pow(fit.errors.back(), 2));
      set(1, fitter.coreConsistency(fit));
      set(2, fit.converged ? 1 : 0);
      const Loadings loadings = fitter.componentsOf(fit).loadings;
      put(4, leverageOf(algebra.onHost(), loadings[samples].transposed()), 0);
      const Array residuals =
          unfolding(algebra, fitter.data().residuals(fit.loadings), samples).selected(0, 0);
      put(5, algebra.map(Unary::absoluteSquared, algebra.norms(residuals)), 0);
      put(6, algebra.map(Unary::absoluteSquared, algebra.norms(residuals.transposed())), 1);
      if (splits)
        set(3, std::ranges::min(valuesOf(
                   halfCongruences(algebra, data, samples, *this, constraints, loadings, share.part(0.25, 1))
                       .first)));
    }
    return {outputs.begin(), outputs.end()};
  }
};

struct SplitHalves : Validation {
  std::int64_t rank = 3;

  void declare(Declaration& d) override {
    d.about("split_half", "Check CP by split halves", "Decompose", "halves",
            "Fits halves of the samples on their own, in three ways. For each component of cp, the "
            "congruence of their loadings at its worst "
            "axis and split. Above 0.95, the halves agree.");
    d.alsoCalled({"validate PARAFAC", "Tucker's congruence"});
    d.parameter(rank, "rank", "Rank", "The number of components.").atLeast(1);
    declareSamples(d);
    declareFit(d);
    declareUnimodal(d);
    d.outputs({"congruence", "congruences", "converged"});
    d.unpacks(0);
    d.plot("congruence", {{"kind", "bar"}});
    d.report({"congruence", "converged"});
  }

  Plan plan(const Request& request) override {
    const Description& input = resolve(request);
    if (input.axes[samples].size < 4)
      throw InputError("halves need at least 4 samples, not {}", input.axes[samples].size);
    const DType type = request.backend.widestReal();
    std::vector<std::string> others;
    for (int axis = 0; axis < input.rank(); ++axis) {
      if (axis != samples)
        others.push_back(input.axes[axis].name.empty() ? fmt::format("axis {}", axis)
                                                       : input.axes[axis].name);
    }
    const Axis components{.name = "component", .size = rank};
    return {{{.type = type, .axes = {components}},
             {.type = type,
              .axes = {Axis::withLabels("split", {"AB–CD", "AC–BD", "AD–BC"}),
                       Axis::withLabels("axis", others), components}},
             {.type = DType::boolean}},
            [this](const Call& call) { return run(call); }};
  }

  std::vector<Array> run(const Call& call) const {
    const Algebra algebra(call);
    const Array data = algebra.load(call.arrays[0]);
    if (data.extent(samples) < fewestToSplit)
      call.progress.warn(Code::illConditioned,
                         fmt::format("{} samples are too few for halves to tell much; it takes at least {}",
                                     data.extent(samples), fewestToSplit));
    const PolyadicFitter fitter(algebra, data, *this, constraints);
    const PolyadicFit whole = fitter.best(rank, call.progress.part(0, 0.25), [](const PolyadicFit&) {});
    const auto [all, converged] =
        halfCongruences(algebra, data, samples, *this, constraints, fitter.componentsOf(whole).loadings,
                        call.progress.part(0.25, 1));
    if (whole.converged) warnUnlessConverged(call.progress, *this, {rank}, converged);
    const Array worst =
        algebra.onHost().reduce(Reduction::minimum, all.reshaped({all.size() / rank, rank}).transposed());
    return asOutputs(call,
                     {worst, all, algebra.filled({}, DType::boolean, whole.converged && converged ? 1 : 0)});
  }
};

const Family validations(122, [](OperationRegistry& registry) {
  registry.add(operationOf<RankSweep>());
  registry.add(operationOf<SplitHalves>());
});

}  // namespace
}  // namespace td
