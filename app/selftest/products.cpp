#include "app/selftest/matrix.h"

namespace td::selftest {
namespace {

/// `sizes` is the batch axes, then m, n and k.
void tryProduct(Suite& suite, DType type, const Shape& sizes, View leftView, View rightView) {
  const std::int64_t depth = sizes.back();
  const Shape shape(sizes.begin(), sizes.end() - 1);
  suite.run(fmt::format("product with a {} matrix", nameOf(rightView)), type, sizes, leftView,
            [&](Trial& trial) {
              const Operand left = trial.input(withExtent(shape, -1, depth), type, leftView);
              const Operand right = trial.input(withExtent(shape, -2, depth), type, rightView);
              const MutableArray output =
                  trial.output(shape, type, suite.cases % 3 == 0 ? View::offset : View::packed);
              trial.backend.gemm(left.array, right.array, output, {});
              Numbers expected;
              for (std::int64_t entry = 0; entry < elementCount({shape.begin(), shape.end() - 2}); ++entry) {
                const Matrix product = Matrix::in(left.values, left.array.shape(), entry) *
                                       Matrix::in(right.values, right.array.shape(), entry);
                expected.insert(expected.end(), product.values.begin(), product.values.end());
              }
              const double growth = std::sqrt(static_cast<double>(depth));
              trial.expect(output, expected, 8 + growth, growth);
            });
}

/// Every step is rounded to the type, so any other order, or a fused multiply-add, gives other bits.
void tryExactProduct(Suite& suite, DType type, View view) {
  constexpr std::int64_t side = 5;
  constexpr std::int64_t depth = 67;
  suite.run("exact product", type, {side, depth}, view, [&](Trial& trial) {
    const Operand left = trial.input({side, depth}, type, view);
    const Operand right = trial.input({depth, side}, type, view);
    const MutableArray output = trial.output({side, side}, type);
    trial.backend.gemm(left.array, right.array, output, {}, true);
    const auto times = [type](double first, double second) { return narrowed(first * second, type).real(); };
    const Matrix expected = Matrix::of(side, side, [&](auto row, auto column) {
      Number total = 0;
      for (std::int64_t inner = 0; inner < depth; ++inner) {
        const Number x = left.values[row * depth + inner];
        const Number y = right.values[inner * side + column];
        const Number term{times(x.real(), y.real()) - times(x.imag(), y.imag()),
                          times(x.real(), y.imag()) + times(x.imag(), y.real())};
        total = narrowed(total + narrowed(term, type), type);
      }
      return total;
    });
    trial.expect(output, expected.values);
  });
}

}  // namespace

void tryProducts(Suite& suite) {
  const std::vector<Shape> sizes{{1, 1, 1}, {1, 7, 5},    {7, 1, 5},    {5, 7, 1},       {3, 4, 0},
                                 {0, 4, 3}, {0, 2, 2, 2}, {37, 67, 41}, {2, 3, 4, 5, 3}, {1, 2, 5003}};
  for (const DType type : suite.kernelTypes()) {
    for (int round = 0; round < viewCount; ++round) {
      tryProduct(suite, type, {5, 3, 7}, viewNumber(round), viewNumber(suite.cases));
      tryProduct(suite, type, {3, 4, 5, 6}, viewNumber(suite.cases), viewNumber(round));
    }
    for (const Shape& each : sizes) {
      tryProduct(suite, type, each, View::packed, View::packed);
      tryProduct(suite, type, each, View::transposed, viewNumber(suite.cases / 2));
    }
    if (!suite.backend.multipliesExactly()) continue;
    for (const View view : {View::packed, View::transposed}) tryExactProduct(suite, type, view);
  }
}

}  // namespace td::selftest
