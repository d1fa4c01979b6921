#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/ops/common/contraction.h"
#include "engine/ops/common/conventions.h"
#include "engine/ops/common/matrix_axes.h"
#include "engine/ops/common/pairing.h"
#include "engine/ops/fitting/curve_model.h"
#include "engine/ops/models/multiway.h"
#include "engine/tensor/computed.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// The fits of all lines, with a row of each result for each.
class LineFits {
 public:
  LineFits(const Call& call, const CurveModel& model, Array lines, std::optional<Array> sigmas)
      : call_(call),
        model_(model),
        lines_(std::move(lines)),
        sigmas_(std::move(sigmas)),
        places_(model.places()),
        order_(lines_.extent(1)) {
    const std::int64_t count = lines_.extent(0);
    for (const Description& output : call.outputs) {
      results_.push_back(allocateOnHost(
          {count, elementCount(output.shape()) / std::max<std::int64_t>(count, 1)}, output.type));
    }
    std::iota(order_.begin(), order_.end(), 0);
    std::erase_if(order_, [&](std::int64_t point) {
      return !std::ranges::all_of(
          places_, [&](const std::vector<double>& each) { return std::isfinite(each[point]); });
    });
    std::ranges::stable_sort(order_, {}, [&](std::int64_t point) { return places_[0][point]; });
  }

  /// `show` sees the results so far, with NaN for the lines that are still to come.
  const std::vector<MutableArray>& run(const std::function<void(const std::vector<MutableArray>&)>& show) {
    const std::int64_t count = lines_.extent(0);
    const std::int64_t perBlock =
        std::clamp<std::int64_t>((1 << 13) / lines_.extent(1), 1, count / threadCount() + 1);
    const std::int64_t perRound = 16 * perBlock * threadCount();
    const Reservation room(threadCount() *
                           bytesFor<double>(lines_.extent(1) * (2 * std::ssize(places_) + 8)));
    const Algebra host(call_);
    for (std::int64_t first = 0; first < count; first += perRound) {
      const std::int64_t end = std::min(first + perRound, count);
      parallelFor(divideRoundingUp(end - first, perBlock), [&](std::int64_t block) {
        fitBlock({first + block * perBlock, std::min(first + (block + 1) * perBlock, end)});
      });
      call_.progress.report(static_cast<double>(end) / static_cast<double>(count));
      if (end == count || !call_.wantsPartial()) continue;
      std::vector<MutableArray> partial;
      for (const MutableArray& result : results_) {
        partial.push_back(allocateOnHost(result.shape(), result.type()));
        host.backend.copy(result.sliced(0, 0, end), partial.back().sliced(0, 0, end), host.quiet);
        host.backend.fill(partial.back().sliced(0, end, count - end),
                          result.type() == DType::boolean ? 0 : std::nan(""), host.quiet);
      }
      show(partial);
    }
    if (failures_ > 0) {
      call_.progress.warn(
          Code::notConverged,
          fmt::format("{} did not converge, or left a parameter unsettled, and {} NaN; give a nearer start, "
                      "bounds, a simpler model, or an axis that lies nearer to 0",
                      count == 1 ? "the fit" : fmt::format("{} of {} fits", failures_.load(), count),
                      failures_ == 1 ? "is" : "are"),
          "start");
    }
    return results_;
  }

 private:
  /// Those with a value and a deviation, in rising order.
  void gather(const double* values, const double* sigmas, Points& points) const {
    for (std::vector<double>* each : {&points.values, &points.weights}) each->resize(order_.size());
    for (std::vector<double>& each : points.variables) each.resize(order_.size());
    std::size_t count = 0;
    for (const std::int64_t point : order_) {
      const double sigma = sigmas ? sigmas[point] : 1;
      if (std::isnan(values[point]) || !(sigma < HUGE_VAL)) continue;
      if (sigma <= 0)
        throw InputError(concerning("sigma"), "must be above 0, not {:g}; NaN leaves a point out", sigma);
      points.values[count] = values[point];
      points.weights[count] = 1 / sigma;
      for (std::size_t variable = 0; variable < places_.size(); ++variable)
        points.variables[variable][count] = places_[variable][point];
      ++count;
    }
    for (std::vector<double>* each : {&points.values, &points.weights}) each->resize(count);
    for (std::vector<double>& each : points.variables) each.resize(count);
  }

  void fitBlock(Span rows) {
    const Progress quiet = call_.progress.quiet();
    const auto read = [&](const Array& all) {
      return packedCopy(all.sliced(0, rows.first, rows.size()), DType::float64, quiet);
    };
    const std::int64_t length = lines_.extent(1);
    const MutableArray values = read(lines_);
    const std::optional<Array> sigmas = sigmas_ ? std::optional<Array>(read(*sigmas_)) : std::nullopt;
    const MutableArray curves = allocateOnHost(values.shape(), DType::float64);
    CurveFitter fitter(model_.formula(), quiet);
    Points points{std::vector<std::vector<double>>(places_.size())};
    const std::vector unknown(model_.parameters().size, std::nan(""));
    for (std::int64_t row = 0; row < rows.size(); ++row) {
      double* line = values.data<double>() + row * length;
      gather(line, sigmas ? sigmas->data<double>() + row * length : nullptr, points);
      const auto solution = model_.solve(points, sigmas.has_value(), fitter);
      const std::int64_t own = rows.first + row;
      std::ranges::copy(solution ? solution->parameters : unknown,
                        results_[0].data<double>() + own * std::ssize(unknown));
      std::ranges::copy(solution ? solution->errors : unknown,
                        results_[1].data<double>() + own * std::ssize(unknown));
      results_[4].data<bool>()[own] = solution.has_value();
      results_[5].data<double>()[own] = solution ? solution->chiSquared : std::nan("");
      failures_ += solution ? 0 : 1;
      const std::vector<double> curve =
          solution ? fitter.curve(solution->parameters, places_) : std::vector(length, std::nan(""));
      std::ranges::copy(curve, curves.data<double>() + row * length);
      std::transform(line, line + length, curve.begin(), line, std::minus());
    }
    copyOnHost(curves, results_[2].sliced(0, rows.first, rows.size()));
    copyOnHost(values, results_[3].sliced(0, rows.first, rows.size()));
  }

  const Call& call_;
  const CurveModel& model_;
  Array lines_;
  std::optional<Array> sigmas_;
  std::vector<std::vector<double>> places_;
  std::vector<std::int64_t> order_;
  std::vector<MutableArray> results_;
  std::atomic<std::int64_t> failures_ = 0;
};

struct CurveFit : Recipe, CurveSettings {
  AxesSetting along;
  std::optional<CurveModel> checked;

  void declare(Declaration& d) override {
    d.about("fit", "Fit a curve or peaks", "Measure", "fit",
            "Least squares along an axis, for each line of the others. It leaves NaN out. The uncertainties "
            "are standard errors, and a fit "
            "that fails is NaN. sigma is the deviation of each point, or of all.");
    d.alsoCalled({"curve_fit", "peak fitting", "nonlinear regression", "Gaussian", "Lorentzian", "Voigt"});
    d.inputs(
        {{"x"}, {.name = "sigma", .constant = Input::Constant::number, .suggestion = false, .after = 3}});
    d.hostOnly();
    d.parameter(model, "model", "Model",
                std::string("A formula in x, or a sum of ") + curveShapeNames() + ".");
    d.parameter(start, "start", "Start",
                "Values by name, such as center=520. Shapes find their own, and a formula's are 1.");
    d.parameter(bounds, "bounds", "Bounds", "(low, high) by name, such as fwhm=2:20.");
    d.parameter(fixed, "fixed", "Fixed", "The parameters that keep their starts.");
    d.parameter(along, "axis", "Axis",
                "That of x. A formula may run along several, and then has their names as its variables.")
        .oneOrSeveral(ParameterType::axis);
    d.parameter(variables, "variables", "More variables", "For a formula: by name, a value for each point.")
        .folded();
    d.parameter(absoluteSigma, "absolute_sigma", "Trust sigma",
                "Without it, sigma only weights the points, and the uncertainties follow the residuals.")
        .folded();
    d.parameter(mostIterations, "max_iter", "Most iterations", "A fit that needs more has failed.")
        .atLeast(0)
        .folded();
    d.outputs({"parameters", "uncertainties", "curve", "residuals", "converged", "chi_squared"});
    d.unpacks(0);
    d.plotSeveral("parameters", mapsOf);
    d.plotSeveral("uncertainties", [](const Description& data, const std::vector<Description>& outputs) {
      return data.rank() == 1 ? mapsOf(data, outputs) : std::vector<Arguments>();
    });
    d.plotOverInput("curve", linesOf);
    d.plotWith("residuals", linesOf);
    d.report({"parameters", "uncertainties", "converged", "chi_squared"});
  }

  static std::vector<Arguments> mapsOf(const Description& data, const std::vector<Description>& /*outputs*/) {
    if (data.rank() == 1) return {{{"kind", "table"}}};
    std::vector<Arguments> maps;
    for (const std::string& label : *data.axes[0].labels) maps.push_back(mapOf(data, 0, label));
    return maps;
  }

  /// The line at the middle of the batch.
  static Arguments linesOf(const Description& data, const std::vector<Description>& outputs) {
    const Description& batch = outputs[4];
    if (data.rank() != batch.rank() + 1) return {};
    int across = 0;
    while (across < batch.rank() && data.axes[across].name == batch.axes[across].name &&
           data.axes[across].size == batch.axes[across].size)
      ++across;
    Value::Map at;
    for (int axis = 0; axis < data.rank(); ++axis) {
      const Axis& each = data.axes[axis];
      if (axis != across && each.size > 1)
        at[data.keyOf(axis)] = each.labels ? Value(each.labels->at(each.size / 2)) : Value(each.size / 2);
    }
    return {{"kind", "line"}, {"x", data.axisReference(across)}, {"at", at.empty() ? Value() : at}};
  }

  void harmonize(Operands& operands) override {
    if (!operands.inputs[1].unit.empty() && !operands.inputs[0].unit.empty())
      operands.convert(1, {operands.inputs[0].unit}, Zero::cancels);
  }

  Plan plan(const Request& request) override {
    const Description& input = request.inputs[0];
    if (isComplex(input.type) || isComplex(request.inputs[1].type))
      throw InputError("needs real values; take abs, real or imag first");
    const AxisList axes = along.orDefaultIn(input);
    MatrixSetting sides = Value::List{Value::listOf(allBut(axes, input.rank())), Value::listOf(axes)};
    const MatrixAxes matrix(request, sides, 1);
    if (matrix.columnCount == 0) throw InputError("there are no points to fit");
    if (input.axisOfUnits() >= 0) throw InputError("the columns differ in unit; choose one, or convert them");
    const bool hasSigma = request.constant(1) != false;
    const Alignment alignment = withParameter("sigma", [&] { return align(request.inputs); });
    if (Description{.axes = alignment.axes}.shape() != input.shape())
      throw InputError(concerning("sigma"), "the shape {} does not broadcast to {}",
                       shapeText(request.inputs[1].shape()), shapeText(input.shape()));

    Axis names = checked.emplace(*this, matrix.columns, input.unit).parameters();
    names.name = input.unusedAxisName(names.name);
    const Description values = matrix.factor({names}, matrix.rows, {}, DType::float64);
    const Description curve = derivedFrom(input, matrix.type);
    Description residuals = curve;
    markAsDifference(residuals);
    const Description chiSquared = hasSigma ? matrix.factor(matrix.rows, {}, {}, DType::float64)
                                            : matrix.values(matrix.rows, {}, 2, DType::float64);
    return {
        {values, values, curve, residuals, matrix.factor(matrix.rows, {}, {}, DType::boolean), chiSquared},
        [=, this](const Call& call) {
          return run(call, matrix,
                     hasSigma ? std::optional(alignment.apply(1, call.arrays[1])) : std::nullopt);
        }};
  }

  std::vector<Array> run(const Call& call, const MatrixAxes& matrix, std::optional<Array> sigmas) const {
    const Algebra algebra(call);
    if (sigmas)
      sigmas = algebra.reshape(sigmas->permuted(matrix.order), {matrix.rowCount, matrix.columnCount});
    const auto arranged = [&](const std::vector<MutableArray>& rows) {
      const auto lines = [&](const Array& each) {
        return each.reshaped(permuted(matrix.input, matrix.order).shape()).permuted(undoing(matrix.order));
      };
      return asOutputs(call, {rows[0].transposed(), rows[1].transposed(), lines(rows[2]), lines(rows[3]),
                              rows[4], rows[5]});
    };
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the plan has made it.
    return arranged(LineFits(call, checked.value(), matrix.matrices(call).selected(0, 0), sigmas)
                        .run([&](const auto& rows) { call.publishPartial(arranged(rows)); }));
  }
};

const Family curveFits(91, [](OperationRegistry& registry) { registry.add(operationOf<CurveFit>()); });

}  // namespace
}  // namespace td
