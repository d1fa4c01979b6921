// Factors are not unique, so each is held to the properties that define it.
#include <algorithm>
#include <array>
#include <numeric>

#include "app/selftest/matrix.h"

namespace td::selftest {
namespace {

// In the order of Factorization.
constexpr std::array factorizationNames{"singular values",  "qr", "cholesky", "eigh", "eig", "lu",
                                        "complete-pivot lu"};

constexpr std::int64_t largestSmallSide = 64;

/// Holds the factors of one matrix to a number of roundings that grows with its size.
struct Judge {
  DType type;
  const Matrix& a;

  void close(const char* what, const Matrix& actual, const Matrix& expected) const {
    const auto side = static_cast<double>(std::max(a.rows, a.columns));
    Trial::expectClose(what, actual.values, expected.values, type, 32 + 8 * side, 1);
  }

  /// Large products are compared by what they do to a few vectors of random signs, which takes n² steps.
  void sameProduct(const char* what, const std::vector<Matrix>& actual,
                   const std::vector<Matrix>& expected) const {
    const std::int64_t side = actual.back().columns;
    std::mt19937_64 random(side);
    const Matrix probes = side <= largestSmallSide
                              ? Matrix{side, side}.triangle(true, true)
                              : Matrix::of(side, 3, [&](auto, auto) { return random() % 2 == 0 ? 1 : -1; });
    const auto applied = [&](const std::vector<Matrix>& factors) {
      return std::accumulate(factors.rbegin(), factors.rend(), probes,
                             [](const Matrix& right, const Matrix& left) { return left * right; });
    };
    close(what, applied(actual), applied(expected));
  }

  void orthonormal(const Matrix& columns) const {
    sameProduct("the Gram matrix of a basis", {columns.adjoint(), columns}, {});
  }

  static void require(bool holds, const char* fault) {
    if (!holds) throw Error("{}", fault);
  }

  static void ordered(const Matrix& values, double direction) {
    require(std::ranges::is_sorted(values.values, {}, [&](Number value) { return direction * value.real(); }),
            "the values are out of order");
  }
};

Matrix diagonalOf(const Matrix& values, std::int64_t rows, std::int64_t columns) {
  return Matrix::of(rows, columns,
                    [&](auto row, auto column) { return row == column ? values.values[row] : 0; });
}

Matrix hermitianFromLower(const Matrix& a) {
  return Matrix::of(a.rows, a.rows, [&](auto row, auto column) {
    return row >= column ? a(row, column) : std::conj(a(column, row));
  });
}

/// The sums of the first three powers of the eigenvalues are the traces of the matrix's powers.
void judgeSpectrum(const Judge& judge, const Matrix& values, const Matrix& square) {
  double largest = 1;
  for (const Number value : values.values) largest = std::max(largest, std::abs(value));
  const std::int64_t side = square.rows;
  const Matrix scaled =
      Matrix::of(side, side, [&](auto row, auto column) { return square(row, column) / largest; });
  Matrix lower = Matrix{side, side}.triangle(true, true);  // The power below the present one.
  for (int exponent = 1; exponent <= 3; ++exponent) {
    if (exponent > 1) lower = exponent == 2 ? scaled : scaled * scaled;
    Matrix sum{1, 1};
    Matrix trace{1, 1};
    for (const Number value : values.values) sum(0, 0) += std::pow(value / largest, exponent);
    for (std::int64_t index = 0; index < side * side; ++index)
      trace(0, 0) += lower.values[index] * scaled(index % side, index / side);
    judge.close("a sum of powers of the values", sum, trace);
  }
}

void judgeLu(const Judge& judge, const std::vector<Matrix>& factors) {
  const auto [rows, columns] = std::pair(judge.a.rows, judge.a.columns);
  const std::int64_t shorter = std::min(rows, columns);
  const auto place = [&](std::size_t output, std::int64_t index, std::int64_t extent) {
    const std::int64_t found = std::llround(factors[output].values[index].real());
    Judge::require(found >= 0 && found < extent, "a pivot is out of range");
    return found;
  };
  Matrix permuted = judge.a;
  if (factors.size() == 3) {
    permuted = Matrix::of(rows, columns, [&](auto row, auto column) {
      return judge.a(place(1, row, rows), place(2, column, columns));
    });
    for (const Number value : judge.a.values)
      Judge::require(std::abs(value) <= 1.001 * std::abs(factors[0](0, 0)),
                     "the first pivot is not the largest");
  } else {
    for (std::int64_t index = 0; index < shorter * columns; ++index)
      std::swap(permuted.values[index], permuted(place(1, index / columns, rows), index % columns));
  }
  const auto corner = [&](std::int64_t height, std::int64_t width) {
    return Matrix::of(height, width, [&](auto row, auto column) { return factors[0](row, column); });
  };
  const Matrix lower = corner(rows, shorter).triangle(true, true);
  // LAPACK compares |re| + |im|, which lets a multiplier reach √2.
  for (const Number value : lower.values)
    Judge::require(std::abs(value) < 1.42, "the pivots are not the largest");
  judge.sameProduct("L·U", {lower, corner(shorter, columns).triangle(false)}, {permuted});
}

void judgeFactors(Factorization kind, const Judge& judge, const std::vector<Matrix>& factors) {
  const Matrix& first = factors[0];
  const Matrix& a = judge.a;
  switch (kind) {
    case Factorization::singularValues: {
      Judge::ordered(first, -1);
      const Matrix squares = first * diagonalOf(first, first.columns, first.columns);
      return judgeSpectrum(judge, squares, a.rows < a.columns ? a * a.adjoint() : a.adjoint() * a);
    }
    case Factorization::qr:
      judge.orthonormal(first);
      Judge::require(factors[1].values == factors[1].triangle(false).values, "R is not triangular");
      return judge.sameProduct("Q·R", {first, factors[1]}, {a});
    case Factorization::cholesky:
      return judge.sameProduct("L·Lᴴ", {first.triangle(true), first.triangle(true).adjoint()},
                               {hermitianFromLower(a)});
    case Factorization::eigh:
    case Factorization::eig: {
      const bool hermitian = kind == Factorization::eigh;
      const Matrix square = hermitian ? hermitianFromLower(a) : a;
      if (hermitian) Judge::ordered(first, 1);
      judgeSpectrum(judge, first, square);
      if (factors.size() == 1) return;
      const Matrix& vectors = factors[1];
      if (hermitian) judge.orthonormal(vectors);
      const Matrix ones{1, a.rows, Numbers(a.rows, 1)};
      const auto squared = [&](auto row, auto column) { return std::norm(vectors(row, column)); };
      judge.close("the squared lengths of the vectors", ones * Matrix::of(a.rows, a.rows, squared), ones);
      return judge.sameProduct("A·V", {square, vectors}, {vectors, diagonalOf(first, a.rows, a.rows)});
    }
    default: judgeLu(judge, factors);
  }
}

/// Random matrices with a real diagonal that is heavy enough, if `definite`, to dominate its rows.
Numbers withRealDiagonal(Trial& trial, const Shape& shape, DType type, bool definite) {
  Numbers values = trial.random(elementCount(shape), type);
  const std::int64_t side = shape.back();
  for (std::int64_t row = 0; side > 0 && row < std::ssize(values) / side; ++row) {
    Number& value = values[row * side + row % side];
    value = value.real() + (definite ? 3 * static_cast<double>(side) : 0);
  }
  return values;
}

/// Calls `judge` with each matrix of the input and its part of each output. A vector is a matrix of one row.
void judgeBatch(const Trial& trial, const Operand& input, const std::vector<MutableArray>& outputs,
                const std::function<void(const Judge&, const std::vector<Matrix>&)>& judge) {
  std::vector<Numbers> results;
  results.reserve(outputs.size());
  for (const MutableArray& output : outputs) results.push_back(trial.read(output));
  for (std::int64_t entry = 0; entry < input.array.extent(0); ++entry) {
    std::vector<Matrix> factors;
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      const MutableArray& output = outputs[index];
      factors.push_back(
          Matrix::in(results[index], (output.rank() == 2 ? output.withNewAxis(1) : output).shape(), entry));
    }
    const Matrix a = Matrix::in(input.values, input.array.shape(), entry);
    judge({input.array.type(), a}, factors);
  }
}

View packedView(const Suite& suite) {
  return suite.cases % 3 == 0 ? View::offset : View::packed;
}

void tryFactorization(Suite& suite, Factorization kind, DType type, const Shape& shape,
                      bool valuesOnly = false, const Numbers& given = {}) {
  const View view = packedView(suite);
  suite.run(factorizationNames.at(static_cast<std::size_t>(kind)), type, shape, view, [&](Trial& trial) {
    const bool hermitian = kind == Factorization::cholesky || kind == Factorization::eigh;
    const Operand input =
        trial.input(hermitian ? withRealDiagonal(trial, shape, type, kind == Factorization::cholesky) : given,
                    shape, type, view);
    std::vector<MutableArray> outputs;
    for (const auto& [outputShape, outputType] : factorShapes(kind, shape, type)) {
      if (!valuesOnly || outputs.empty()) outputs.push_back(trial.output(outputShape, outputType));
    }
    if (const auto failure = trial.backend.factorize(kind, input.array, outputs, {}))
      throw Error("it failed for matrix {}", *failure);
    judgeBatch(trial, input, outputs, [&](const auto&... each) { judgeFactors(kind, each...); });
  });
}

void tryIndefinite(Suite& suite, DType type, const Shape& shape) {
  suite.run("cholesky with failures", type, shape, View::packed, [&](Trial& trial) {
    Numbers values = withRealDiagonal(trial, shape, type, true);
    const std::int64_t first = shape[0] / 2;
    for (const std::int64_t entry : {first, shape[0] - 1}) values[(entry + 1) * shape[1] * shape[2] - 1] = -1;
    const auto failure = trial.backend.factorize(
        Factorization::cholesky, trial.input(values, shape, type).array, {trial.output(shape, type)}, {});
    Judge::require(failure == first, "it did not report the first matrix that is not positive definite");
  });
}

void trySvd(Suite& suite, DType type, const Shape& shape, bool full, const Numbers& given = {}) {
  const View view = packedView(suite);
  suite.run(full ? "full svd" : "svd", type, shape, view, [&](Trial& trial) {
    const std::int64_t shorter = std::min(shape[1], shape[2]);
    const Operand input = trial.input(given, shape, type, view);
    const std::vector outputs{trial.output(withExtent(shape, 2, full ? shape[1] : shorter), type),
                              trial.output({shape[0], shorter}, realType(type)),
                              trial.output(withExtent(shape, 1, full ? shape[2] : shorter), type)};
    trial.backend.svd(input.array, outputs[0], outputs[1], outputs[2], {});
    judgeBatch(trial, input, outputs, [](const Judge& judge, const std::vector<Matrix>& factors) {
      judge.orthonormal(factors[0]);
      judge.orthonormal(factors[2].adjoint());
      Judge::ordered(factors[1], -1);
      Judge::require(factors[1].values.empty() || factors[1].values.back().real() >= 0,
                     "a value is negative");
      judge.sameProduct("U·S·Vh",
                        {factors[0], diagonalOf(factors[1], factors[0].columns, factors[2].rows), factors[2]},
                        {judge.a});
    });
  });
}

void trySolve(Suite& suite, DType type, const Shape& shape, bool lower, bool unitDiagonal) {
  const Shape squares = withExtent(shape, -1, shape[shape.size() - 2]);
  const View view = shape.size() > 2 && suite.cases % 3 == 1 ? View::broadcast : packedView(suite);
  suite.run(lower ? "lower solve" : "upper solve", type, shape, view, [&](Trial& trial) {
    Numbers elements = withRealDiagonal(trial, squares, type, true);
    for (Number& element : elements) element /= 2 * static_cast<double>(squares.back());
    const Operand matrices = trial.input(elements, squares, type, view);
    const Numbers sides = trial.random(elementCount(shape), type);
    const MutableArray values = trial.output(shape, type, View::packed, sides);
    trial.backend.solveTriangular(matrices.array, lower, unitDiagonal, values, {});
    const Numbers solutions = trial.read(values);
    for (std::int64_t entry = 0; entry < elementCount({shape.begin(), shape.end() - 2}); ++entry) {
      const Matrix a = Matrix::in(matrices.values, squares, entry).triangle(lower, unitDiagonal);
      Judge{type, a}.close("A·X", a * Matrix::in(solutions, shape, entry), Matrix::in(sides, shape, entry));
    }
  });
}

/// The two sides of each size at which the CPU or a card changes its method.
void tryThresholds(Suite& suite, DType type) {
  using enum Factorization;
  const auto tryEach = [&](const Shape& shape, const std::vector<Factorization>& kinds) {
    for (const Factorization kind : kinds) tryFactorization(suite, kind, type, shape);
    trySvd(suite, type, shape, false);
  };
  for (const std::int64_t side : {4, 5, 8, 9, 12, 13, 32, 33, 71, 72, 127, 128, 129})
    tryEach({2, side, side}, {singularValues, qr, cholesky, eigh, eig, lu, fullPivotLu});
  for (const std::int64_t side : {512, 513}) {
    for (const Factorization kind : {cholesky, eigh, lu})
      tryFactorization(suite, kind, type, {2, side, side});
    trySolve(suite, type, {2, side, 3}, true, false);
  }
  for (const std::int64_t side : {1024, 1025}) tryEach({1, side, side}, {});
  // Too tall for the cache, and more matrices than one call takes.
  tryEach({1, 30011, 9}, {singularValues, qr});
  constexpr std::int64_t many = (1 << 14) + 3;
  tryEach({many, 2, 2}, {singularValues, qr, cholesky, eigh, lu});
  trySolve(suite, type, {many, 2, 1}, false, false);
}

}  // namespace

void tryFactorizations(Suite& suite) {
  if (!suite.backend.factorizes()) return;
  const std::vector<Shape> shapes{{1, 1, 1},  {1, 7, 7},  {9, 3, 3}, {5, 8, 8}, {1, 37, 37}, {2, 33, 33},
                                  {0, 3, 3},  {2, 0, 0},  {1, 7, 3}, {1, 3, 7}, {4, 5, 2},   {4, 2, 5},
                                  {2, 41, 6}, {2, 6, 41}, {1, 1, 5}, {1, 5, 1}, {2, 0, 3}};
  for (const DType type : suite.fractionalTypes()) {
    for (const Shape& shape : shapes) {
      for (int number = 0; number < std::ssize(factorizationNames); ++number) {
        const auto kind = static_cast<Factorization>(number);
        const bool eigen = kind == Factorization::eigh || kind == Factorization::eig;
        if (shape[1] != shape[2] && (eigen || kind == Factorization::cholesky)) continue;
        tryFactorization(suite, kind, type, shape);
        if (eigen) tryFactorization(suite, kind, type, shape, true);
      }
      for (const bool full : {false, true}) trySvd(suite, type, shape, full);
    }
    for (const Shape& shape : {Shape{1, 5, 5}, Shape{6, 3, 3}, Shape{3, 35, 35}}) {
      tryIndefinite(suite, type, shape);
      // Singular matrices have factors too.
      for (const double value : {0, 1}) {
        const Numbers same(elementCount(shape), value);
        for (const auto kind : {Factorization::qr, Factorization::lu, Factorization::fullPivotLu})
          tryFactorization(suite, kind, type, shape, false, same);
        trySvd(suite, type, shape, false, same);
      }
    }
    for (const Shape& shape :
         {Shape{1, 1}, Shape{7, 3}, Shape{5, 4, 1}, Shape{2, 3, 5, 7}, Shape{37, 2}, Shape{3, 0}}) {
      for (int form = 0; form < 4; ++form) trySolve(suite, type, shape, form % 2 == 0, form / 2 == 0);
    }
    tryThresholds(suite, type);
  }
}

}  // namespace td::selftest
