#include "engine/ops/models/unmixing/standardized.h"

#include <algorithm>
#include <cmath>

#include "engine/ops/models/multiway.h"

namespace td {

StandardizedSamples::StandardizedSamples(const Call& call, const MatrixAxes& matrix, bool centers,
                                         Scaling scaling, bool streams)
    : call_(call),
      matrix_(matrix),
      algebra_(call),
      type_(streams ? algebra_.wide(matrix.type) : matrix.type),
      scales_(scaling != Scaling::none),
      mean_(algebra_.filled({matrix.columnCount}, type_)),
      scale_(algebra_.filled({matrix.columnCount}, realType(type_), 1)) {
  if (!streams) whole_ = call.backend.loadPacked(matrix.matrices(call).selected(0, 0), type_, algebra_.quiet);
  // The sums and then the counts, of each column and of each row.
  const MutableArray ofColumns = algebra_.filled({2, matrix.columnCount}, type_);
  const MutableArray ofRows = algebra_.filled({2, matrix.rowCount}, type_);
  forEachRawBlock(call.progress.part(0, 0.2), [&](Array block, Span rows, Span columns) {
    Array present = algebra_.filled({}, type_, 1).broadcastTo(block.shape());
    if (firstNonFinite(algebra_, block.withNewAxis(0))) {
      hasGaps_ = true;
      present = call.backend.load(algebra_.map(Binary::equal, block, block), type_, algebra_.quiet);
      block = withoutGaps(algebra_, block);
      if (firstNonFinite(algebra_, block.withNewAxis(0)))
        throw InputError("the input holds Inf; only NaN counts as missing");
    }
    const auto add = [&](const MutableArray& totals, const Array& lines) {
      call.backend.map(Binary::add, totals, algebra_.reduce(Reduction::sum, lines), totals, algebra_.quiet);
    };
    for (int which = 0; const Array& each : {block, present}) {
      add(partOf(ofColumns.selected(0, which), columns), each.transposed());
      if (scaling == Scaling::poisson) add(partOf(ofRows.selected(0, which), rows), each);
      ++which;
    }
  });
  const auto meanOf = [&](const Array& totals) {
    return algebra_.map(Binary::divide, totals.selected(0, 0), totals.selected(0, 1));
  };
  const auto orOne = [&](const Array& sizes) {
    return algebra_.select(algebra_.map(Binary::less, algebra_.filled({}, sizes.type()), sizes), sizes, 1);
  };
  const Array mean = meanOf(ofColumns);
  if (scaling == Scaling::unit) {
    // The deviation of a constant is rounding, which must not be blown up.
    const Array spread = deviations(mean, algebra_.map(Unary::absolute, ofColumns.selected(0, 1)));
    const Array floor =
        algebra_.map(Binary::multiply, algebra_.map(Unary::absolute, mean), 4 * epsilonOf(type_));
    scale_ = algebra_.select(algebra_.map(Binary::less, floor, spread), spread, 1);
  }
  if (scaling == Scaling::poisson) {
    // Keenan and Kotula's weights: the noise of a count is the root of its row's mean times its column's.
    const Array level = meanOf(algebra_.reduce(Reduction::sum, ofColumns));
    if (!(algebra_.values(level)[0] > 0))
      throw InputError(concerning("scale"),
                       "poisson is for counts, and the mean of these values is not above 0");
    const auto noiseOf = [&](const Array& means) {
      return algebra_.map(Unary::sqrt, orOne(algebra_.map(Binary::divide, means, level)));
    };
    scale_ = noiseOf(mean);
    rowScale_ = noiseOf(meanOf(ofRows)).withNewAxis(-1);
  }
  if (centers) mean_ = mean;
}

Array StandardizedSamples::deviations(const Array& mean, const Array& counts) const {
  const MutableArray lengths = algebra_.filled(counts.shape(), counts.type());
  forEachRawBlock(algebra_.quiet, [&](const Array& block, Span, Span columns) {
    const MutableArray pairs = call_.backend.allocate({columns.size(), 2}, counts.type());
    const Array centred = withoutGaps(algebra_, algebra_.map(Binary::subtract, block, partOf(mean, columns)));
    call_.backend.copy(algebra_.norms(centred.transposed()), pairs.selected(1, 0), algebra_.quiet);
    call_.backend.copy(partOf(lengths, columns), pairs.selected(1, 1), algebra_.quiet);
    call_.backend.copy(algebra_.norms(pairs), partOf(lengths, columns), algebra_.quiet);
  });
  return algebra_.map(Binary::divide, lengths,
                      algebra_.map(Unary::sqrt, algebra_.map(Binary::subtract, counts, 1.0)));
}

void StandardizedSamples::forEachRawBlock(const Progress& progress, const Visit& visit) const {
  Span rows{0, matrix_.rowCount};
  Span columns{0, matrix_.columnCount};
  if (whole_) return visit(*whole_, rows, columns);
  const Array arranged = call_.arrays[0].permuted(matrix_.order);
  const int axis = blocksAreRows() ? 0 : static_cast<int>(matrix_.rows.size());
  const std::int64_t length = arranged.extent(axis);
  Span& span = blocksAreRows() ? rows : columns;
  const std::int64_t perElement = span.size() / length;
  const std::int64_t step = std::max<std::int64_t>((1 << 21) / (arranged.size() / length), 1);
  for (std::int64_t first = 0; first < length; first += step) {
    const std::int64_t count = std::min(step, length - first);
    span = {first * perElement, (first + count) * perElement};
    visit(call_.backend.copyOf(arranged.sliced(axis, first, count), type_, algebra_.quiet)
              .reshaped({rows.size(), columns.size()}),
          rows, columns);
    progress.report(static_cast<double>(first + count) / static_cast<double>(length));
  }
}

Array StandardizedSamples::standardized(const Array& block, Span rows, Span columns) const {
  MutableArray values = algebra_.map(Binary::subtract, block, partOf(mean_, columns));
  if (scales_)
    call_.backend.map(Binary::divide, values,
                      call_.backend.load(partOf(scale_, columns), type_, algebra_.quiet), values,
                      algebra_.quiet);
  if (rowScale_) call_.backend.map(Binary::divide, values, partOf(*rowScale_, rows), values, algebra_.quiet);
  return values;
}

void StandardizedSamples::forEachBlock(const Progress& progress, const Visit& visit) const {
  forEachRawBlock(progress, [&](const Array& block, Span rows, Span columns) {
    visit(standardized(block, rows, columns), rows, columns);
  });
}

Array StandardizedSamples::all() const {
  return standardized(whole_ ? *whole_ : matrix_.matrices(call_).selected(0, 0), {0, matrix_.rowCount},
                      {0, matrix_.columnCount});
}

}  // namespace td
