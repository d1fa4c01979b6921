
#include "engine/ops/linalg/matrix_factorization.h"
#include "engine/ops/models/polyadic/fitter.h"
#include "engine/ops/models/unmixing/mixture.h"

namespace td {
namespace {

struct NonNegativeFactors : MixtureModel, PolyadicSettings {
  std::int64_t rank = 3;

  // Its last digits come slowly, and change no map.
  NonNegativeFactors() { tolerance = 1e-6; }

  void declare(Declaration& d) override {
    d.about("nmf", "Non-negative factors (NMF)", "Decompose", "nmf",
            "x ≈ scores·components, with neither below zero, by least squares. The components have unit "
            "length, and the shares add up to "
            "what all explain. NaN counts as missing.");
    d.alsoCalled({"unmix", "MCR-ALS", "endmembers", "non-negative matrix factorization"});
    d.parameter(rank, "rank", "Rank", "The number of components.").atLeast(1);
    declareSamples(d);
    declareStarts(d);
    declareMixture(d, {"scores", "components", "explained", "errors", "converged"}, {"scores", "components"});
    d.plot("errors", {{"y_scale", "log"}});
    d.report({"explained", "converged"});
  }

  Plan plan(const Request& request) override {
    requireRealMultiway(request);
    const MatrixAxes matrix = matrixOf(request);
    std::optional wanted = rank;
    const auto components = matrix.components(keptRank(wanted, matrix));
    Description scores = matrix.values(matrix.rows, components);
    scores.attributes["non_negative"] = true;
    const std::vector<Description> report = describeFitReport(request, "iteration");
    return {{scores, matrix.factor(components, matrix.columns), describeShares(matrix, components), report[1],
             report[2]},
            [=, this](const Call& call) { return run(call, matrix); }};
  }

  std::vector<Array> run(const Call& call, const MatrixAxes& matrix) const {
    const Algebra algebra(call);
    const Algebra host = algebra.onHost();
    const Array data = matrix.matrices(call).selected(0, 0);
    const PolyadicFitter fitter(algebra, data, *this, std::vector(2, Constraint::nonNegative));
    const auto outputsOf = [&](const PolyadicFit& fit) {
      const auto [weights, loadings] = fitter.componentsOf(fit);
      Array scores = host.map(Binary::multiply, loadings[0].transposed(), weights);
      Array spectra = loadings[1];
      if (fitter.data().hasHoles()) {
        scores = unlessUnseen(algebra, call.backend.load(scores, matrix.type, algebra.quiet), data);
        spectra = unlessUnseen(algebra, call.backend.load(spectra.transposed(), matrix.type, algebra.quiet),
                               data, 1)
                      .transposed();
      }
      // The components overlap, so each gets its product with the whole model.
      const Array sizes = host.ratioOrZero(weights, weights.sliced(0, 0, 1));
      const Array parts = host.map(
          Binary::multiply,
          host.reduce(Reduction::sum, host.map(Binary::multiply, overlaps(host, loadings, loadings), sizes)),
          sizes);
      const Array shares =
          host.map(Binary::multiply, host.ratioOrZero(parts, host.reduce(Reduction::sum, parts)),
                   1 - fit.errors.back() * fit.errors.back());
      const std::vector<Array> report = fitReport(algebra, fit.errors, fit.converged);
      return asOutputs(call, {scores, spectra, shares, report[1], report[2]});
    };
    return outputsOf(fitter.best(rank, call.progress, [&](const PolyadicFit& current) {
      if (call.wantsPartial()) call.publishPartial(outputsOf(current));
    }));
  }
};

const Family nonNegativeFactors(116, [](OperationRegistry& registry) {
  registry.add(operationOf<NonNegativeFactors>());
});

}  // namespace
}  // namespace td
