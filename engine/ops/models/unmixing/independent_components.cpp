// FastICA, with the contrast log cosh and all components at once.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/ops/common/conventions.h"
#include "engine/ops/linalg/matrix_factorization.h"
#include "engine/ops/linalg/singular.h"
#include "engine/ops/models/unmixing/mixture.h"
#include "engine/ops/models/unmixing/standardized.h"

namespace td {
namespace {

struct Unmixing {
  Array rotation;                   ///< Each column makes a source of the whitened scores.
  std::vector<double> errors = {};  ///< How far it turned in each iteration.
  bool converged = false;
};

class SourceFinder {
 public:
  /// `white` is (samples, rank), with columns that are uncorrelated and have a mean square of 1.
  SourceFinder(const Algebra& algebra, Array white) : algebra_(algebra), white_(std::move(white)) {}

  Unmixing improved(std::uint64_t seed, const Iterating& iterating,
                    const std::function<void(const Unmixing&)>& show) const {
    Unmixing found{orthogonal(algebra_.gaussian({white_.extent(1), white_.extent(1)}, white_.type(), seed))};
    do {
      const Array bent = algebra_.map(Unary::tanh, sourcesOf(found));
      const Array slopes = algebra_.map(
          Binary::subtract, algebra_.map(Unary::absoluteSquared, algebra_.norms(bent.transposed())), count());
      const Array next = orthogonal(algebra_.map(Binary::add, algebra_.product(white_.transposed(), bent),
                                                 algebra_.map(Binary::multiply, found.rotation, slopes)));
      const Array cosines =
          algebra_.map(Unary::absolute, algebra_.product(next.transposed(), found.rotation).diagonal());
      found.errors.push_back(std::abs(1 - std::ranges::min(algebra_.values(cosines))));
      found.converged = found.errors.back() < iterating.tolerance;
      found.rotation = next;
      show(found);
    } while (!found.converged && std::ssize(found.errors) < iterating.mostIterations);
    return found;
  }

  Array sourcesOf(const Unmixing& found) const { return algebra_.product(white_, found.rotation); }

  /// How far the sources are from Gaussian.
  double contrastOf(const Unmixing& found) const {
    constexpr double ofGaussian = 0.3745672075 + std::numbers::ln2;
    const Array sizes = algebra_.map(Unary::absolute, sourcesOf(found));
    const Array logs = algebra_.map(
        Binary::add, sizes,
        algebra_.map(Unary::log1p, algebra_.map(Unary::exp, algebra_.map(Binary::multiply, sizes, -2.0))));
    return algebra_.norm(algebra_.map(Binary::subtract, algebra_.reduce(Reduction::sum, logs.transposed()),
                                      ofGaussian * count()));
  }

  bool agree(const Unmixing& one, const Unmixing& other) const {
    const Array cosines =
        algebra_.map(Unary::absolute, algebra_.product(one.rotation.transposed(), other.rotation));
    return std::ranges::min(algebra_.values(algebra_.reduce(Reduction::maximum, cosines))) > 0.95;
  }

 private:
  double count() const { return static_cast<double>(white_.extent(0)); }

  Array orthogonal(const Array& matrix) const {
    const Svd svd = svdOf(algebra_, matrix.withNewAxis(0));
    return algebra_.product(svd.u, svd.vh).selected(0, 0);
  }

  const Algebra& algebra_;
  Array white_;
};

struct IndependentComponents : MixtureModel, Iterating {
  std::int64_t rank = 3;
  std::int64_t starts = 1;
  std::int64_t seed = 0;

  IndependentComponents() : Iterating{1000} {}

  void declare(Declaration& d) override {
    d.about("ica", "Independent components (ICA)", "Decompose", "ica",
            "x ≈ mean + scores·components, with scores that are as independent as can be, by falling "
            "variance. Here the error is how far an "
            "iteration turned the components.");
    d.alsoCalled({"FastICA", "blind source separation"});
    d.parameter(rank, "rank", "Rank", "The number of sources.").atLeast(1);
    declareSamples(d);
    declareSeeds(d, starts, seed);
    declareIterations(d);
    declareMixture(d, {"scores", "components", "mean", "explained", "errors", "converged"},
                   {"scores", "components", "mean"});
    d.plot("errors", {{"y_scale", "log"}});
    d.report({"explained", "converged"});
  }

  Plan plan(const Request& request) override {
    const MatrixAxes matrix = matrixOf(request);
    if (isComplex(matrix.type)) throw InputError("needs real values");
    std::optional wanted = rank;
    const auto components = matrix.components(keptRank(wanted, matrix));
    Description scores = matrix.values(matrix.rows, components);
    markAsDifference(scores);
    const std::vector<Description> report = describeFitReport(request, "iteration");
    return {{scores, matrix.factor(components, matrix.columns), matrix.values(matrix.columns, {}),
             describeShares(matrix, components), report[1], report[2]},
            [=, this](const Call& call) { return run(call, matrix); }};
  }

  std::vector<Array> run(const Call& call, const MatrixAxes& matrix) const {
    const Algebra algebra(call);
    const StandardizedSamples centred(call, matrix, true, Scaling::none, false);
    if (centred.hasGaps()) throw InputError("the input holds NaN; reconstruct(pca(x, rank)) fills it in");
    const Array data = centred.all();
    const Svd svd = leadingSvd(algebra, data.withNewAxis(0), rank);
    requireRank(algebra, svd.s, matrix.type);
    const double root = std::sqrt(matrix.rowCount);
    const SourceFinder finder(
        algebra,
        algebra.map(Binary::multiply,
                    call.backend.load(svd.u.selected(0, 0), algebra.wide(matrix.type), algebra.quiet), root));
    const Array loadings = algebra.map(Binary::multiply, svd.vh.transposed(), svd.s).selected(0, 0);
    const double size = algebra.norm(data);
    const auto outputsOf = [&](const Unmixing& found) {
      const Array mixing = algebra.product(loadings, found.rotation);
      const Array order = fallingOrder(algebra.values(algebra.norms(mixing.transposed())));
      const Array sorted = algebra.take(mixing, order);
      const Array lengths = algebra.norms(sorted.transposed());
      const MutableArray components = algebra.map(Binary::divide, sorted, lengths);
      const Array sizes = algebra.map(Binary::multiply, removePhases(algebra, components),
                                      algebra.map(Binary::divide, lengths, root));
      const std::vector<Array> report = fitReport(algebra, found.errors, found.converged);
      return asOutputs(
          call, {algebra.map(Binary::multiply, algebra.take(finder.sourcesOf(found), order), sizes),
                 components.transposed(), centred.mean(),
                 algebra.map(Unary::absoluteSquared, algebra.map(Binary::divide, lengths, size)), report[1],
                 report[2]});
    };
    std::vector<Unmixing> all;
    all.reserve(starts);
    for (std::int64_t start = 0; start < starts; ++start) {
      all.push_back(finder.improved(
          (static_cast<std::uint64_t>(seed) << 24) + start, *this, [&](const Unmixing& current) {
            if (call.wantsPartial()) call.publishPartial(outputsOf(current));
            call.progress.report(static_cast<double>(start) / static_cast<double>(starts));
          }));
    }
    const Unmixing best =
        std::ranges::max(all, {}, [&](const Unmixing& each) { return finder.contrastOf(each); });
    warnUnlessConverged(call.progress, *this, {rank}, best.converged);
    warnUnlessAgreed(
        call.progress, rank,
        std::ranges::count_if(all, [&](const Unmixing& each) { return finder.agree(best, each); }), starts);
    return outputsOf(best);
  }
};

const Family independentComponents(117, [](OperationRegistry& registry) {
  registry.add(operationOf<IndependentComponents>());
});

}  // namespace
}  // namespace td
