#include "engine/cpu/linalg/divide_and_conquer.h"

#include <numeric>

#include "engine/base/parallel_blocks.h"
#include "engine/cpu/linalg/secular.h"
#include "engine/cpu/linalg/shared_pass.h"

namespace td {
namespace {

template <class Real>
void rotateColumns(const Matrix<Real>& matrix, std::int64_t first, std::int64_t second, double cosine,
                   double sine) {
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    const double before = matrix(row, first);
    matrix(row, first) = static_cast<Real>(cosine * before - sine * matrix(row, second));
    matrix(row, second) = static_cast<Real>(sine * before + cosine * matrix(row, second));
  }
}

/// The power of two at or just under a positive number. Dividing by it loses nothing.
double scaleOf(double size) {
  return std::ldexp(1.0, std::ilogb(size));
}

/// Two solved halves, in whose vectors the whole is a diagonal plus z·zᵀ. For singular values it is a
/// diagonal with z in the row of `middle`, whose own value is zero. All is of a size near 1.
template <class Real>
class Merger {
 public:
  /// Where a column of the vectors is not zero.
  enum class Reach { upper, both, lower };

  /// `sides` are the eigenvectors, or V and U. The upper half has `split` rows.
  Merger(std::span<double> values, std::vector<double> z, std::vector<Matrix<Real>> sides, std::int64_t split,
         std::int64_t middle = -1)
      : values_(values),
        z_(std::move(z)),
        sides_(std::move(sides)),
        split_(split),
        middle_(middle),
        reaches_(values.size(), Reach::lower) {
    std::fill_n(reaches_.begin(), split, Reach::upper);
    if (middle >= 0) reaches_[middle] = Reach::both;
  }

  void run(const Matrix<Real>& room, const Progress& progress) {
    deflate();
    if (middle_ >= 0 && kept_.size() == 1) {
      values_[middle_] = std::abs(z_[middle_]);
      if (z_[middle_] < 0) scaleBy<Real>(-1, &sides_[0](0, middle_), sides_[0].rows);
      return;
    }
    std::vector<double> poles(kept_.size());
    std::vector<double> z(kept_.size());
    for (std::size_t place = 0; place < kept_.size(); ++place)
      std::tie(poles[place], z[place]) = std::pair(values_[kept_[place]], z_[kept_[place]]);
    if (middle_ >= 0) {  // That one cannot be set aside, so it is kept from vanishing and from its neighbour.
      z[0] = std::copysign(std::max(std::abs(z[0]), negligible / 4), z[0]);
      poles[1] = std::max(poles[1], negligible / 4);
    }
    const Secular secular(poles, std::move(z), middle_ >= 0);
    for (std::size_t side = 0; side < sides_.size(); ++side)
      combine(sides_[side], room, secular, side == 1 ? poles.data() : nullptr, progress);
    makeRoom([&](std::int64_t from, std::int64_t to) { values_[to] = values_[from]; });
    for (std::int64_t place = 0; place < std::ssize(kept_); ++place) values_[place] = secular.root(place);
  }

 private:
  static constexpr double negligible = 2 * std::numeric_limits<Real>::epsilon();

  /// Sets aside the columns that are solved already: where z is tiny, or can be made so by turning two whose
  /// values are alike.
  void deflate() {
    std::vector<std::int64_t> order(values_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {},
                      [&](std::int64_t each) { return std::pair(values_[each], each != middle_); });
    const double weight = middle_ >= 0 ? 1 : lengthOf(z_.data(), std::ssize(z_));
    for (const std::int64_t column : order) {
      if (column != middle_ && std::abs(z_[column]) * weight <= negligible) continue;
      if (!kept_.empty() && kept_.back() != middle_ && absorbs(column, kept_.back())) kept_.pop_back();
      kept_.push_back(column);
    }
  }

  bool absorbs(std::int64_t column, std::int64_t before) {
    const double square = z_[before] * z_[before] + z_[column] * z_[column];
    const double gap = values_[column] - values_[before];
    if (std::abs(gap * z_[before] * z_[column]) > negligible * square) return false;
    const double length = std::sqrt(square);
    const double sine = z_[before] / length;
    for (const Matrix<Real>& side : sides_) rotateColumns(side, before, column, z_[column] / length, sine);
    values_[before] += sine * sine * gap;
    values_[column] -= sine * sine * gap;
    z_[column] = length;
    if (reaches_[before] != reaches_[column]) reaches_[column] = Reach::both;
    return true;
  }

  /// The new columns come first, so those that were set aside there move to the places of kept ones.
  void makeRoom(const std::function<void(std::int64_t from, std::int64_t to)>& move) const {
    std::vector<bool> isKept(values_.size());
    for (const std::int64_t column : kept_) isKept[column] = true;
    std::int64_t from = 0;
    for (const std::int64_t to : kept_) {
      if (to < std::ssize(kept_)) continue;
      while (isKept[from]) ++from;
      move(from++, to);
    }
  }

  /// Multiplies the kept columns by the secular vectors, leaving out the zeros of each half. Those for U are
  /// the ones for V times the `poles`.
  void combine(const Matrix<Real>& side, const Matrix<Real>& room, const Secular& secular,
               const double* poles, const Progress& progress) const {
    const std::int64_t count = std::ssize(kept_);
    if (count == 0) return;
    std::vector<std::int64_t> places(count);
    std::iota(places.begin(), places.end(), 0);
    const auto reachAt = [&](std::int64_t place) { return reaches_[kept_[place]]; };
    std::ranges::stable_sort(places, {}, reachAt);
    const std::int64_t onlyUpper = std::ranges::count(places, Reach::upper, reachAt);
    const Matrix<Real> upper =
        room.tile(0, 0, split_, count - std::ranges::count(places, Reach::lower, reachAt));
    const Matrix<Real> lower = room.tile(split_, 0, side.rows - split_, count - onlyUpper);
    for (std::int64_t index = 0; index < count; ++index) {
      const Real* column = &side(0, kept_[places[index]]);
      if (index < upper.columns) std::copy_n(column, upper.rows, &upper(0, index));
      if (index >= onlyUpper) std::copy_n(column + split_, lower.rows, &lower(0, index - onlyUpper));
    }
    makeRoom(
        [&](std::int64_t from, std::int64_t to) { std::copy_n(&side(0, from), side.rows, &side(0, to)); });

    constexpr std::int64_t widest = 128;
    parallelForBlocks(count, widest, progress, [&](std::int64_t first, std::int64_t width) {
      const ColumnMajor<Real> vectors(count, width);
      std::vector<double> entries(count);
      for (std::int64_t column = 0; column < width; ++column) {
        secular.vectorOf(first + column, entries.data());
        if (poles) {
          std::transform(entries.begin(), entries.end(), poles, entries.begin(), std::multiplies());
          entries[0] = -1;
        }
        const double factor = 1 / lengthOf(entries.data(), count);
        std::ranges::transform(places, vectors.at(0, column), [&](std::int64_t place) {
          return static_cast<Real>(factor * entries[place]);
        });
      }
      multiply(upper, asItIs, vectors.view(), asItIs, side.tile(0, first, split_, width));
      multiply(lower, asItIs, vectors.below(onlyUpper, width), asItIs,
               side.tile(split_, first, side.rows, width));
    });
  }

  std::span<double> values_;
  std::vector<double> z_;
  std::vector<Matrix<Real>> sides_;
  std::int64_t split_;
  std::int64_t middle_;
  std::vector<Reach> reaches_;
  std::vector<std::int64_t> kept_;  ///< In the order of their values.
};

void forBothHalves(std::int64_t size, const std::function<void(std::int64_t half)>& solve) {
  constexpr std::int64_t worthSharing = 64;
  if (size >= worthSharing) return parallelFor(2, solve);
  solve(0);
  solve(1);
}

/// Runs `merge(scale)` on the values over a scale that suits them and `coupling`.
void atUnitScale(std::span<double> values, double coupling, const std::function<void(double scale)>& merge) {
  for (const double value : values) coupling = std::max(coupling, std::abs(value));
  if (coupling == 0) return;
  const double scale = scaleOf(coupling);
  for (double& value : values) value /= scale;
  merge(scale);
  for (double& value : values) value *= scale;
}

template <class Real>
void conquerTridiagonal(std::span<double> values, const double* beside, const Matrix<Real>& vectors,
                        const Matrix<Real>& room, const Progress& progress) {
  const std::int64_t size = std::ssize(values);
  const std::int64_t split = size / 2;
  if (size < 2) return;
  const double link = beside[split - 1];
  values[split - 1] -= std::abs(link);
  values[split] -= std::abs(link);
  forBothHalves(size, [&](std::int64_t half) {
    const auto [first, count] = half == 0 ? std::pair(0L, split) : std::pair(split, size - split);
    conquerTridiagonal(values.subspan(first, count), beside + first, vectors.tile(first, first, count, count),
                       room.tile(first, first, count, count), progress);
  });
  atUnitScale(values, 2 * std::abs(link), [&](double scale) {
    const double root = std::sqrt(std::abs(link) / scale);
    std::vector<double> z(size);
    for (std::int64_t column = 0; column < size; ++column)
      z[column] = column < split ? root * vectors(split - 1, column)
                                 : std::copysign(root, link) * vectors(split, column);
    Merger<Real>(values, std::move(z), {vectors}, split).run(room, progress);
  });
}

/// A part may have one column more than rows. The last column of its V is then what it takes to zero.
template <class Real>
void conquerBidiagonal(std::span<double> values, const double* beside, const Matrix<Real>& u,
                       const Matrix<Real>& v, const Matrix<Real>& room, const Progress& progress) {
  const std::int64_t size = std::ssize(values);
  const std::int64_t middle = size / 2;
  const std::int64_t split = middle + 1;
  if (size == 0) return;
  const double own = std::exchange(values[middle], 0);
  const double link = split < v.rows ? beside[middle] : 0;
  forBothHalves(size, [&](std::int64_t half) {
    half == 0
        ? conquerBidiagonal(values.first(middle), beside, u.tile(0, 0, middle, middle),
                            v.tile(0, 0, split, split), room, progress)
        : conquerBidiagonal(values.subspan(split), beside + split, u.tile(split, split, size, size),
                            v.tile(split, split, size, size), room.tile(split, split, size, size), progress);
  });
  atUnitScale(values, std::max(std::abs(own), std::abs(link)), [&](double scale) {
    std::vector<double> z(v.columns);
    for (std::int64_t column = 0; column < v.columns; ++column)
      z[column] = column < split ? own / scale * v(middle, column) : link / scale * v(split, column);
    if (v.columns > size && std::abs(z[size]) > std::numeric_limits<double>::min()) {
      const double length = std::hypot(z[middle], z[size]);
      rotateColumns(v, size, middle, z[middle] / length, z[size] / length);
      z[middle] = length;
    }
    Merger<Real>(values, std::move(z), {v, u}, split, middle).run(room, progress);
  });
}

template <class Real, class Order>
void sortWithVectors(std::span<double> values, Order order, std::initializer_list<Matrix<Real>> sides) {
  for (std::int64_t place = 0; place < std::ssize(values); ++place) {
    const std::int64_t best = std::ranges::min_element(values.subspan(place), order) - values.begin();
    if (best == place) continue;
    std::swap(values[place], values[best]);
    for (const Matrix<Real>& side : sides)
      std::swap_ranges(&side(0, place), &side(side.rows, place), &side(0, best));
  }
}

}  // namespace

template <class Real>
void solveTridiagonal(std::span<double> diagonal, const double* beside, const Matrix<Real>& vectors,
                      Real* room, const Progress& progress) {
  setIdentity(vectors);
  conquerTridiagonal(diagonal, beside, vectors, {room, vectors.rows, vectors.rows, 1, vectors.rows},
                     progress.quiet());
  sortWithVectors(diagonal, std::less(), {vectors});
}

template <class Real>
void solveBidiagonal(std::span<double> diagonal, const double* beside, const Matrix<Real>& u,
                     const Matrix<Real>& v, Real* room, const Progress& progress) {
  setIdentity(u);
  setIdentity(v);
  conquerBidiagonal(diagonal, beside, u, v, {room, v.rows, v.rows, 1, v.rows}, progress.quiet());
  sortWithVectors(diagonal, std::greater(), {u, v});
}

template void solveTridiagonal(std::span<double>, const double*, const Matrix<float>&, float*,
                               const Progress&);
template void solveTridiagonal(std::span<double>, const double*, const Matrix<double>&, double*,
                               const Progress&);
template void solveBidiagonal(std::span<double>, const double*, const Matrix<float>&, const Matrix<float>&,
                              float*, const Progress&);
template void solveBidiagonal(std::span<double>, const double*, const Matrix<double>&, const Matrix<double>&,
                              double*, const Progress&);

}  // namespace td
