#include <cmath>

#include "engine/ops/common/conventions.h"
#include "engine/ops/linalg/matrix_factorization.h"
#include "engine/ops/linalg/singular.h"
#include "engine/ops/models/polyadic/alternation.h"
#include "engine/ops/models/unmixing/mixture.h"
#include "engine/ops/models/unmixing/standardized.h"

namespace td {
namespace {

struct Principal {
  Array scores;
  Array components;
  Array lengths;  ///< Of the scores' columns.
  double size;    ///< Of all the data.
};

Principal principalOf(const Algebra& algebra, const Array& samples, std::int64_t rank,
                      const Progress* progress) {
  // Of the transpose, so that the sign convention falls on the components and not on the scores.
  const auto [u, s, vh] = leadingSvd(algebra, samples.transposed().withNewAxis(0), rank, progress);
  return {algebra.map(Binary::multiply, vh.transposed(), s).selected(0, 0), u.transposed().selected(0, 0),
          s.selected(0, 0), algebra.norm(samples)};
}

/// One pass sums the products along the shorter side, and a second finds the other side from their
/// eigenvectors.
Principal principalOfBlocks(const Call& call, const MatrixAxes& matrix, const StandardizedSamples& samples,
                            std::int64_t rank) {
  const Algebra algebra(call);
  const DType type = algebra.wide(matrix.type);
  const bool byRows = samples.blocksAreRows();
  const auto tall = [&](const Array& block) { return byRows ? block : block.transposed(); };
  const MutableArray products = algebra.filled({matrix.shorter(), matrix.shorter()}, type);
  double size = 0;
  samples.forEachBlock(call.progress.part(0.2, 0.8), [&](const Array& block, Span, Span) {
    call.backend.map(Binary::add, products, algebra.product(algebra.adjoint(tall(block)), tall(block)),
                     products, algebra.quiet);
    size = std::hypot(size, algebra.norm(block));
  });
  const Array vectors = leadingSvd(algebra, products.withNewAxis(0), rank).u.selected(0, 0);
  const MutableArray others =
      call.backend.allocate({std::max(matrix.rowCount, matrix.columnCount), rank}, type);
  samples.forEachBlock(call.progress.part(0.8, 1), [&](const Array& block, Span rows, Span columns) {
    call.backend.copy(algebra.product(tall(block), vectors), partOf(others, byRows ? rows : columns),
                      algebra.quiet);
  });
  const Array lengths = algebra.norms(others.transposed());
  const Array conjugates = algebra.map(Unary::conjugate, vectors);
  const MutableArray components = byRows ? algebra.copy(conjugates) : algebra.ratioOrZero(others, lengths);
  const Array scores = byRows ? others : algebra.map(Binary::multiply, conjugates, lengths);
  const Array phases = removePhases(algebra, components);
  return {algebra.map(Binary::multiply, scores, phases), components.transposed(), lengths, size};
}

class PrincipalAnalysis {
 public:
  PrincipalAnalysis(const Call& call, const MatrixAxes& matrix, std::int64_t rank, bool center,
                    Scaling scaling, bool streams)
      : call_(call),
        matrix_(matrix),
        algebra_(call),
        rank_(rank),
        center_(center),
        samples_(call, matrix, center, scaling, streams) {}

  std::vector<Array> run(const Iterating& iterating, bool rankIsGiven) const {
    if (!samples_.hasGaps()) {
      return outputsOf(samples_.isInBlocks() ? principalOfBlocks(call_, matrix_, samples_, rank_)
                                             : principalOf(algebra_, samples_.all(), rank_, &call_.progress),
                       samples_.mean(), std::nullopt);
    }
    if (isComplex(matrix_.type))
      throw InputError("the input holds NaN, which counts as missing only among real values");
    if (!rankIsGiven)
      throw InputError(settledBy("rank"),
                       "the input holds NaN, which counts as missing; give the rank, since a full model "
                       "would fit anything there");
    const Array gapped = samples_.all();
    const Observations data(algebra_, gapped);
    const auto completed = [&](const PolyadicFit& fit) {
      const Array filled = data.filledBy(fit.loadings);
      const Array shift = center_ ? Array(algebra_.product(flat().transposed(), filled))
                                  : algebra_.filled({1, matrix_.columnCount}, filled.type());
      Principal found = principalOf(
          algebra_, algebra_.map(Binary::subtract, filled, algebra_.product(flat(), shift)), rank_, nullptr);
      found.scores = unlessUnseen(algebra_, found.scores, gapped);
      const Array moved =
          algebra_.map(Binary::multiply, algebra_.map(Binary::divide, shift, flatLength()), samples_.scale());
      return outputsOf(found, algebra_.map(Binary::add, samples_.mean(), moved), fit);
    };
    const Alternation alternation(data,
                                  {center_ ? Constraint::firstIsFlat : Constraint::none, Constraint::none});
    const PolyadicFit fit = alternation.improved(startFor(data), iterating, [&](const PolyadicFit& current) {
      if (call_.wantsPartial()) call_.publishPartial(completed(current));
      call_.progress.report(static_cast<double>(current.errors.size()) /
                            static_cast<double>(iterating.mostIterations + 1));
    });
    warnUnlessConverged(call_.progress, iterating, {rank_}, fit.converged);
    return completed(fit);
  }

 private:
  /// What the same value in all samples looks like after their scaling.
  Array flatAsScaled() const {
    const Array ones = algebra_.filled({matrix_.rowCount, 1}, call_.backend.widestReal(), 1);
    return samples_.rowScale() ? algebra_.map(Binary::divide, ones, *samples_.rowScale()) : ones;
  }
  double flatLength() const { return algebra_.norm(flatAsScaled()); }
  Array flat() const { return algebra_.map(Binary::divide, flatAsScaled(), flatLength()); }

  /// The mean of what is observed is not that of all, so a first component with flat scores mends it.
  Loadings startFor(const Observations& data) const {
    const Algebra host = algebra_.onHost();
    const std::int64_t held = center_ ? 1 : 0;
    const MutableArray scores = host.filled({held + rank_, matrix_.rowCount}, DType::float64);
    const MutableArray components = host.filled({held + rank_, matrix_.columnCount}, DType::float64, 1);
    const Array vectors = sketchedVectors(algebra_, data.values().transposed().withNewAxis(0), rank_);
    host.backend.copy(call_.backend.download(vectors, host.quiet), components.sliced(0, held, rank_),
                      host.quiet);
    if (center_)
      host.backend.copy(call_.backend.download(flat().transposed(), host.quiet), scores.sliced(0, 0, 1),
                        host.quiet);
    return {scores, components};
  }

  std::vector<Array> outputsOf(const Principal& found, const Array& mean,
                               const std::optional<PolyadicFit>& fit) const {
    const auto count = static_cast<double>(matrix_.rowCount);
    const std::vector<double> lengths = algebra_.values(found.lengths);
    const double largest = lengths.empty() ? 0 : lengths[0];
    const bool single = realType(matrix_.type) == DType::float32;
    if (largest > 0 && !(single ? std::isnormal(static_cast<float>(largest * largest / count)) &&
                                      std::isnormal(static_cast<float>(largest * largest))
                                : std::isnormal(largest * largest / count)))
      throw InputError("the variances are beyond the range of {}; {}", nameOf(realType(matrix_.type)),
                       single ? R"(convert with astype(x, "float64"))" : "scale the input");
    const Array shares = algebra_.map(
        Unary::absoluteSquared, algebra_.map(Binary::divide, found.lengths, found.size > 0 ? found.size : 1));
    const double explained = found.size > 0 ? algebra_.values(algebra_.reduce(Reduction::sum, shares))[0] : 1;
    const std::vector<Array> report =
        fitReport(algebra_, fit ? fit->errors : std::vector{std::sqrt(std::max(1 - explained, 0.0))},
                  !fit || fit->converged);
    return asOutputs(
        call_, {samples_.rowScale() ? algebra_.map(Binary::multiply, found.scores, *samples_.rowScale())
                                    : found.scores,
                found.components, mean,
                algebra_.map(Binary::divide, algebra_.map(Unary::absoluteSquared, found.lengths), count - 1),
                shares, samples_.scale(), report[1], report[2]});
  }

  const Call& call_;
  const MatrixAxes& matrix_;
  Algebra algebra_;
  std::int64_t rank_;
  bool center_;
  StandardizedSamples samples_;
};

struct PrincipalComponents : MixtureModel, Iterating {
  std::optional<std::int64_t> rank;
  bool center = true;
  std::optional<Scaling> scaling;

  PrincipalComponents() : Iterating{1000} {}

  void declare(Declaration& d) override {
    d.about("pca", "Principal components", "Decompose", "pca",
            "x ≈ mean + scale·(scores·components), by falling variance. The components have the input's "
            "other axes. NaN counts as missing, "
            "and then it iterates.");
    d.alsoCalled({"EOF", "Karhunen–Loève", "denoise"});
    declareRank(d, rank);
    declareSamples(d);
    d.parameter(center, "center", "Centre", "Remove the mean over the samples.");
    d.choice(scaling, "scale", "Scale",
             "Give all columns a deviation of 1 (unit), or all counts the same noise (poisson). By default "
             "neither.",
             {{"unit", Scaling::unit}, {"poisson", Scaling::poisson}});
    declareIterations(d);
    d.plot("explained");
    declareMixture(d,
                   {"scores", "components", "mean", "variance", "explained", "scale", "errors", "converged"},
                   {"scores", "components", "mean", "scale"});
    d.report({"variance", "explained"});
  }

  Plan plan(const Request& request) override {
    const MatrixAxes matrix = matrixOf(request);
    if (scaling == Scaling::poisson && isComplex(matrix.type))
      throw InputError(concerning("scale"), "poisson is for counts, which are real");
    const bool rankIsGiven = rank.has_value();
    // The products of the shorter side must fit, and be much less than the data.
    constexpr std::int64_t longestShorter = 8192;
    const bool streams = matrix.input.isLazy && rankIsGiven && matrix.shorter() <= longestShorter &&
                         4 * matrix.shorter() <= std::max(matrix.rowCount, matrix.columnCount);
    const std::int64_t kept = keptRank(rank, matrix);
    const auto components = matrix.components(kept);
    const bool isPure = scaling == Scaling::unit;
    const DType real = realType(matrix.type);
    Description scores =
        isPure ? matrix.factor(matrix.rows, components) : matrix.values(matrix.rows, components);
    Description scale =
        isPure ? matrix.values(matrix.columns, {}, 1, real) : matrix.factor(matrix.columns, {}, {}, real);
    if (center) markAsDifference(isPure ? scale : scores);
    const std::vector<Description> report = describeFitReport(request, "iteration");
    return {{scores, matrix.factor(components, matrix.columns), matrix.values(matrix.columns, {}),
             isPure ? matrix.factor(components, {}, {}, real) : matrix.values(components, {}, 2, real),
             describeShares(matrix, components), scale, report[1], report[2]},
            [=, this](const Call& call) {
              return PrincipalAnalysis(call, matrix, kept, center, scaling.value_or(Scaling::none), streams)
                  .run(*this, rankIsGiven);
            }};
  }

  bool recognizes(const std::vector<Description>& parts) const override {
    return (parts.size() == 3 || parts.size() == 4) && parts[0].rank() >= 2 &&
           parts[1].rank() == parts[2].rank() + 1;
  }

  std::vector<Array> orthonormal(const Call& parts) const override {
    return {unfolding(Algebra(parts), parts.arrays[1], 0).transposed()};
  }
};

const Family principalComponentAnalysis(115, [](OperationRegistry& registry) {
  registry.add(operationOf<PrincipalComponents>());
});

}  // namespace
}  // namespace td
