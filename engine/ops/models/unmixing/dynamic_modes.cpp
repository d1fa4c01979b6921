#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "engine/operation/fourier_axes.h"
#include "engine/ops/common/conventions.h"
#include "engine/ops/linalg/matrix_factorization.h"
#include "engine/ops/linalg/singular.h"
#include "engine/ops/models/unmixing/mixture.h"
#include "engine/ops/signal/signals.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

using Complexes = std::vector<std::complex<double>>;

Complexes complexesOf(const Algebra& algebra, const Array& array) {
  const Array packed = packedCopy(algebra.backend.download(array, algebra.quiet), DType::complex128);
  return {packed.data<std::complex<double>>(), packed.data<std::complex<double>>() + packed.size()};
}

/// Each row with the next `delays` − 1 beside it.
Array withDelays(const Algebra& algebra, const Array& snapshots, std::int64_t delays) {
  const Array stacked = snapshots.transposed().segmented(delays, 1).permuted({1, 2, 0});
  return algebra.reshape(stacked, {stacked.extent(0), delays * snapshots.extent(1)});
}

/// (times, modes) of each factor's powers, whose largest is 1 so that none overflows.
Array powersOf(const Complexes& factors, std::int64_t count) {
  const MutableArray powers = allocateOnHost({count, std::ssize(factors)}, DType::complex128);
  auto* power = powers.data<std::complex<double>>();
  for (std::int64_t time = 0; time < count; ++time) {
    for (const std::complex<double> factor : factors) {
      const auto steps = static_cast<double>(std::abs(factor) > 1 ? time + 1 - count : time);
      *power++ = std::polar(std::pow(std::abs(factor), steps), std::arg(factor) * static_cast<double>(time));
    }
  }
  return powers;
}

struct DynamicModes : MixtureModel {
  std::int64_t rank = 2;
  std::optional<double> rate;
  std::int64_t delays = 1;

  DynamicModes() { samples = {}; }

  void declare(Declaration& d) override {
    d.about("dmd", "Dynamic modes (DMD)", "Decompose", "dmd",
            "x ≈ dynamics·modes, where each mode turns at one frequency and grows at one rate, by falling "
            "amplitude. Real data have each "
            "oscillation twice, at ±f.");
    d.alsoCalled({"dynamic mode decomposition", "Koopman", "Prony"});
    d.parameter(rank, "rank", "Rank", "The number of modes.").atLeast(1);
    d.parameter(samples, "axis", "Time", "By default the axis of time, or else the first.")
        .oneOrSeveral(ParameterType::axis);
    declareRate(d, rate);
    d.parameter(
         delays, "delays", "Delays",
         "So many moments count as one state. Standing waves need 2, and a single channel at least the rank.")
        .atLeast(1);
    d.plot("frequencies", {{"kind", "bar"}});
    declareMixture(d, {"frequencies", "growth", "amplitudes", "modes", "dynamics", "explained"},
                   {"dynamics", "modes"});
    d.report({"frequencies", "growth", "amplitudes", "explained"});
  }

  void suggest(const Request& /*request*/) override { delays = 2; }

  Value::List matrixAxes(const Description& data) const override {
    if (samples.isGiven()) return MixtureModel::matrixAxes(data);
    const auto found = std::ranges::find_if(data.axes, &Axis::isTime);
    const int time = found == data.axes.end() ? 0 : static_cast<int>(found - data.axes.begin());
    return {time, Value::listOf(allBut({time}, data.rank()))};
  }

  Plan plan(const Request& request) override {
    const MatrixAxes matrix = matrixOf(request, 1);
    if (matrix.rows.size() != 1) throw InputError(concerning("axis"), "give one axis of time");
    samples.references = matrix.input.axisReference(matrix.order[0]);
    const Axis time = rate ? matrix.rows[0].sampledAt(*rate) : matrix.rows[0];
    if (const std::int64_t most =
            std::min(matrix.rowCount - delays, matrix.columnCount * std::min(delays, matrix.rowCount));
        rank > most)
      throw InputError(concerning("rank"), "these data and delays allow {} at most, not {}",
                       std::max<std::int64_t>(most, 0), rank);
    const double interval = time.samplingInterval() * sizeOfUnit(time.unit);
    const auto components = matrix.components(rank);
    const DType real = realType(matrix.type);
    Description dynamics = matrix.values({time}, components, 1, complexType(real));
    if (!isComplex(matrix.type)) dynamics.attributes["of_real"] = true;
    const Unit perTime = time.unit.inSeconds() ? Unit("1/s") : time.unit.power(-1);
    return {{matrix.factor(components, {}, frequencyUnit(time), real),
             matrix.factor(components, {}, perTime, real),
             matrix.values(components, {}, 1, real),
             matrix.factor(components, matrix.columns, {}, complexType(real)),
             dynamics,
             {.type = real}},
            [=, this](const Call& call) { return run(call, matrix, interval); }};
  }

  std::vector<Array> run(const Call& call, const MatrixAxes& matrix, double interval) const {
    const Algebra algebra(call);
    const Array data = call.backend.load(matrix.finiteMatrices(call).selected(0, 0),
                                         algebra.wide(matrix.type), algebra.quiet);
    const Array states = withDelays(algebra, data, delays).transposed().withNewAxis(0);
    const std::int64_t pairs = states.extent(2) - 1;
    const Svd svd = leadingSvd(algebra, states.sliced(2, 0, pairs), rank, &call.progress);
    requireRank(algebra, svd.s, matrix.type);
    // What one step makes of each of the leading vectors.
    const Array stepped = algebra.map(
        Binary::divide, algebra.product(states.sliced(2, 1, pairs), algebra.adjoint(svd.vh)), svd.s);
    const std::vector<MutableArray> eigen =
        matrix.factorize(algebra, Factorization::eig, algebra.product(algebra.adjoint(svd.u), stepped));
    const Complexes factors = complexesOf(algebra, eigen[0]);
    const Array vectors = algebra.product(stepped.sliced(1, 0, matrix.columnCount), eigen[1]).selected(0, 0);
    const MutableArray modes = algebra.ratioOrZero(vectors, algebra.norms(vectors.transposed()));
    removePhases(algebra, modes);

    // The amplitudes that fit all moments best, and not the first alone.
    const Array powers = call.backend.load(powersOf(factors, matrix.rowCount), modes.type(), algebra.quiet);
    const Array gram = algebra.map(Binary::multiply, algebra.product(algebra.adjoint(powers), powers),
                                   algebra.product(algebra.adjoint(modes), modes));
    const Array targets =
        algebra.reduce(Reduction::sum, algebra
                                           .map(Binary::multiplyConjugate, powers,
                                                algebra.product(data, algebra.map(Unary::conjugate, modes)))
                                           .transposed());
    const Array sizes =
        algebra.product(pseudoInverse(algebra, gram.withNewAxis(0), 1e-14), targets.withNewAxis(-1))
            .reshaped({rank});
    const Array dynamics = algebra.map(Binary::multiply, powers, sizes);
    const double size = algebra.norm(data);
    const double explained =
        algebra.norm(algebra.product(algebra.adjoint(sizes.withNewAxis(-1)), targets.withNewAxis(-1))) /
        size / size;
    if (explained < std::pow(algebra.norm(svd.s) / algebra.norm(states), 2) / 2)
      call.progress.warn(
          Code::illConditioned,
          fmt::format(
              "the modes explain only {:.0f} % of the data; standing waves and noise need more delays",
              100 * explained),
          "delays");

    std::vector<double> frequencies;
    std::vector<double> growth;
    const Array amplitudes = algebra.map(Unary::absolute, dynamics.selected(0, 0));
    std::vector<double> merits = algebra.values(amplitudes);
    for (const std::complex<double> factor : factors) {
      // Of a pair that only rounding parts, the positive frequency comes first.
      if (std::arg(factor) / interval < 0) merits[growth.size()] *= 1 - 1e-6;
      frequencies.push_back(std::arg(factor) / (2 * std::numbers::pi * interval));
      growth.push_back(std::log(std::abs(factor)) / interval);
    }
    const auto asReals = [&](const std::vector<double>& values) {
      return call.backend.load(arrayOf(values), amplitudes.type(), algebra.quiet);
    };
    const auto sorted = [&, order = fallingOrder(merits)](const Array& array) {
      return algebra.take(array, order);
    };
    return asOutputs(call, {sorted(asReals(frequencies)), sorted(asReals(growth)), sorted(amplitudes),
                            sorted(modes).transposed(), sorted(dynamics), arrayOf({explained})});
  }

  Plan rebuild(const Request& parts) override {
    Plan plan = MixtureModel::rebuild(parts);
    if (!parts.inputs[0].attributes.contains("of_real")) return plan;
    const std::vector whole = plan.outputs;
    plan.outputs[0].type = realType(whole[0].type);
    return {plan.outputs, [whole, mixed = plan.run](const Call& call) {
              return Algebra(call).copy(
                  mixed({call, call.arrays, whole, call.progress})[0].parts().selected(-1, 0));
            }};
  }
};

const Family dynamicModes(118,
                          [](OperationRegistry& registry) { registry.add(operationOf<DynamicModes>()); });

}  // namespace
}  // namespace td
