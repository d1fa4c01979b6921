// A long line is seen as a matrix. Its transform is that of the columns, a rotation of each element, and that
// of the rows, all of which fit the cache, share out among threads and can stop. A length that does not split
// becomes a convolution of one that does, after Bluestein.
#include <cmath>

#include "engine/base/machine/wide_vectors.h"
#include "engine/base/memory.h"
#include "engine/base/parallel_blocks.h"
#include "engine/cpu/fft/fft_lines.h"
#include "engine/cpu/fft/fftw_plan.h"
#include "engine/cpu/fft/lane_plan.h"
#include "engine/cpu/fft/roots.h"

namespace td {
namespace {

// From these lengths splitting wins: always, and where there are too few lines to go round the threads.
constexpr std::int64_t longLength = 1 << 17;
constexpr std::int64_t longLoneLength = 1 << 15;
// The square of an index must fit in 64 bits.
constexpr std::int64_t longestConvolved = std::int64_t{1} << 31;

/// The number of rows in the squarest matrix of `length` elements, or 0 if even that is too oblong.
std::int64_t rowsFor(std::int64_t length) {
  constexpr std::int64_t mostOblong = 64;
  for (auto rows = static_cast<std::int64_t>(std::sqrt(length)); rows * rows * mostOblong >= length; --rows) {
    if (length % rows == 0) return rows;
  }
  return 0;
}

/// The first length from `least` that is mostly a power of two.
std::int64_t easyLength(std::int64_t least) {
  std::int64_t best = 2 * least;
  for (std::int64_t length : {1, 3, 5, 9, 25}) {
    while (length < least) length *= 2;
    best = std::min(best, length);
  }
  return best;
}

template <class Real>
constexpr DType precisionOf = std::is_same_v<Real, float> ? DType::float32 : DType::float64;

template <class Real>
std::shared_ptr<const FftwPlan> planOfOneLine(bool inverse, std::int64_t length) {
  return planFor({inverse ? FftKind::inverse : FftKind::forward, precisionOf<Real>, length, 1, 0, 0, 1});
}

template <class Made, class Real>
std::shared_ptr<const Made> cached(const char* kind, std::int64_t length, const auto&... more) {
  return std::static_pointer_cast<const Made>(planCache().get(
      {hostDevice, kind, {sizeof(Real), length}}, [&] { return std::make_shared<Made>(length, more...); }));
}

/// The factors exp(−2πi·line·index/(lines·length)), each as the product of two that are correctly rounded.
template <class Real>
class Twiddles {
  using Complex = std::complex<Real>;

 public:
  Twiddles(std::int64_t lines, std::int64_t length)
      : length_(length),
        pitch_(rootsPerTurn + divideRoundingUp(length, rootsPerTurn)),
        bytes_(bytesFor<Complex>(lines * pitch_)),
        table_(bytes_) {
    const Roots<long double> roots(lines * length);
    parallelFor(lines, [&](std::int64_t line) {
      Complex* entry = table_.data<Complex>() + line * pitch_;
      for (std::int64_t index = 0; index < rootsPerTurn; ++index)
        *entry++ = Complex(roots(line * std::min(index, length - 1)));
      for (std::int64_t index = 0; index < length; index += rootsPerTurn)
        *entry++ = Complex(roots(line * index));
    });
  }

  std::int64_t bytes() const { return bytes_; }

  void apply(std::int64_t line, bool inverse, Complex* values) const {
    Complex* fine = table_.data<Complex>() + line * pitch_;
    lineKernels<Real>().rotate(pairsOf(values), pairsOf(fine), pairsOf(fine + rootsPerTurn), inverse,
                               length_);
  }

 private:
  std::int64_t length_;
  std::int64_t pitch_;
  std::int64_t bytes_;
  Buffer table_;
};

/// The columns of a matrix. With a null start, `move` takes `count` of them, from `first`, to or from
/// scratch. A target may have both, and `move` is then shown them where they lie.
template <class Real>
struct Columns {
  using Complex = std::complex<Real>;

  Lines<Complex> lying;
  std::function<void(std::int64_t first, std::int64_t count, Lines<Complex> scratch)> move = {};

  Lines<Complex> from(std::int64_t first) const {
    return {lying.start + first * lying.distance, lying.distance, lying.stride};
  }
};

template <class Real>
Columns<Real> columnsAt(std::complex<Real>* start, std::int64_t stride, std::int64_t columns) {
  return {{start, stride, columns * stride}};
}

/// Of the matrix whose elements, row by row, are those of `sample`.
template <class Real, class Sample>
Columns<Real> columnsOf(std::int64_t rows, std::int64_t columns, Sample sample) {
  return {{}, [=](std::int64_t first, std::int64_t count, Lines<std::complex<Real>> to) {
            for (std::int64_t row = 0; row < rows; ++row) {
              for (std::int64_t line = 0; line < count; ++line)
                to.start[line * to.distance + row] = sample(row * columns + first + line);
            }
          }};
}

/// A block of them at a time. The scale is for a target that lies in memory.
template <class Real>
void transformColumns(std::int64_t rows, std::int64_t columns, bool inverse, const Columns<Real>& source,
                      const Columns<Real>& target, Real scale, const Progress& progress) {
  using Complex = std::complex<Real>;
  const auto inLanes = LanePlan<Real>::of(rows);
  const auto plan = inLanes ? nullptr : planOfOneLine<Real>(inverse, rows);
  const std::int64_t pitch = pitchFor(rows, sizeof(Complex));
  const std::int64_t block = linesPerGather(rows, sizeof(Complex));
  const bool areLying = inLanes && source.lying.start && target.lying.start;
  parallelForBlocks(columns, areLying ? block : divideRoundingUp(block, 2), progress,
                    [&](std::int64_t first, std::int64_t count) {
                      // Each line goes to the place of the one before it, which halves the scratch.
                      const Buffer scratch(areLying ? 0 : bytesFor<Complex>((count + 1) * pitch));
                      const Lines<Complex> spare{scratch.data<Complex>(), pitch, 1};
                      const Lines<Complex> given{spare.start + (plan ? pitch : 0), pitch, 1};
                      const Lines<Complex> results = target.lying.start ? target.from(first) : spare;
                      if (source.move) source.move(first, count, given);
                      if (inLanes) {
                        inLanes->run(inverse ? FftKind::inverse : FftKind::forward,
                                     source.move ? given : source.from(first), rows, results, count, scale);
                      } else {
                        if (!source.move) copyLines(source.from(first), given, count, rows, 1);
                        for (std::int64_t line = 0; line < count; ++line)
                          plan->execute(given.start + line * pitch, spare.start + line * pitch);
                        if (target.lying.start) copyLines(spare, results, count, rows, scale);
                      }
                      if (target.move) target.move(first, count, results);
                    });
}

/// A complex transform that needs no memory beyond its output.
template <class Real>
class Split final : public CachedPlan {
  using Complex = std::complex<Real>;

 public:
  explicit Split(std::int64_t length)
      : rows(rowsFor(length)), columns(length / rows), halfTurns(2 * length), twiddles_(columns, rows) {}

  std::int64_t bytes() const override { return twiddles_.bytes(); }

  void run(bool inverse, const Columns<Real>& read, Complex* output, std::int64_t stride, Real scale,
           const Progress& progress) const {
    const auto rotate = [&](std::int64_t first, std::int64_t count, Lines<Complex> lines) {
      for (std::int64_t line = 0; line < count; ++line) {
        Complex* values = lines.start + line * lines.distance;
        twiddles_.apply(first + line, inverse, values);
      }
      if (stride != 1)
        copyLines(lines, {output + first * rows * stride, rows * stride, stride}, count, rows, 1);
    };
    transformColumns<Real>(rows, columns, inverse, read, {{stride == 1 ? output : nullptr, rows, 1}, rotate},
                           1, progress.part(0, 0.5));
    transformColumns<Real>(columns, rows, inverse, columnsAt(output, stride, rows),
                           columnsAt(output, stride, rows), scale, progress.part(0.5, 1));
  }

  const std::int64_t rows;
  const std::int64_t columns;
  /// For a real line of twice the length, whose neighbouring samples pair up as complex ones.
  const Roots<double> halfTurns;

 private:
  Twiddles<Real> twiddles_;
};

/// A forward transform of any length, as a convolution with a chirp.
template <class Real>
class Convolution final : public CachedPlan {
  using Complex = std::complex<Real>;

 public:
  Convolution(std::int64_t length, const Progress& progress)
      : length_(length),
        size_(easyLength(2 * length - 1)),
        rows_(rowsFor(size_)),
        columns_(size_ / rows_),
        roots_(2 * length),
        twiddles_(rows_, columns_),
        response_(responseBytes()) {
    const Buffer work(bytesFor<Complex>(size_));
    const auto kernel = [this](std::int64_t index) {
      const std::int64_t distance = std::min(index, size_ - index);
      return distance < length_ ? std::conj(chirp(distance)) : Complex();
    };
    transformDown(columnsOf<Real>(rows_, columns_, kernel), work.data<Complex>(), progress);
    const auto plan = planOfOneLine<Real>(false, columns_);
    parallelFor(rows_ / 2 + 1, [&](std::int64_t row) {
      Complex* line = work.data<Complex>() + row * columns_;
      twiddles_.apply(row, false, line);
      plan->execute(line, response_.data<Complex>() + row * columns_);
    });
  }

  std::int64_t bytes() const override { return twiddles_.bytes() + responseBytes(); }

  /// Calls `put(index, value)` for the first `wanted` bins.
  template <class Sample, class Put>
  void run(Sample sample, std::int64_t wanted, double scale, Put put, const Progress& progress) const {
    const Buffer buffer(bytesFor<Complex>(size_));
    auto* work = buffer.data<Complex>();
    const auto padded = [=, this](std::int64_t index) {
      return index < length_ ? times(sample(index), chirp(index)) : Complex();
    };
    transformDown(columnsOf<Real>(rows_, columns_, padded), work, progress.part(0, 0.3));
    filterRows(work, progress.part(0.3, 0.7));
    const auto factor = static_cast<Real>(scale / static_cast<double>(size_));
    const auto putAll = [&](std::int64_t first, std::int64_t count, Lines<Complex> lines) {
      for (std::int64_t row = 0, start = first; start < wanted; ++row, start += columns_) {
        for (std::int64_t line = 0; line < std::min(count, wanted - start); ++line)
          put(start + line, times(lines.start[line * lines.distance + row], chirp(start + line)) * factor);
      }
    };
    transformColumns<Real>(rows_, columns_, true, columnsAt(work, 1, columns_), {{}, putAll}, 1,
                           progress.part(0.7, 1));
  }

 private:
  /// The chirp is even, and so is its transform: half of the rows are the others reversed.
  std::int64_t responseBytes() const { return bytesFor<Complex>((rows_ / 2 + 1) * columns_); }
  Complex chirp(std::int64_t index) const {
    // The quotient is within 1 of the true one, and far quicker.
    const std::int64_t order = 2 * length_;
    const std::int64_t rest =
        index * index - order * static_cast<std::int64_t>(static_cast<double>(index * index) * share_);
    return Complex(roots_(rest + (rest < 0 ? order : 0) - (rest >= order ? order : 0)));
  }

  void transformDown(const Columns<Real>& read, Complex* work, const Progress& progress) const {
    transformColumns<Real>(rows_, columns_, false, read, columnsAt(work, 1, columns_), 1, progress);
  }

  void filterRows(Complex* work, const Progress& progress) const {
    constexpr std::int64_t rowsPerTask = 8;
    parallelForBlocks(rows_, rowsPerTask, progress, [&](std::int64_t first, std::int64_t count) {
      const Columns<Real> rows{{work + first * columns_, columns_, 1}};
      const auto lineAt = [&](std::int64_t row) { return work + row * columns_; };
      for (std::int64_t row = first; row < first + count; ++row) twiddles_.apply(row, false, lineAt(row));
      transformColumns<Real>(columns_, count, false, rows, rows, 1, {});
      for (std::int64_t row = first; row < first + count; ++row) {
        Complex* bins = lineAt(row);
        const Complex* gains = response_.data<Complex>() + std::min(row, rows_ - row) * columns_;
        const std::int64_t last = columns_ - 1;
        const bool reversed = 2 * row > rows_;
        inWideVectors([=] {
          for (std::int64_t bin = 0; bin <= last; ++bin)
            bins[bin] = times(bins[bin], gains[reversed ? last - bin : bin]);
        });
      }
      transformColumns<Real>(columns_, count, true, rows, rows, 1, {});
      for (std::int64_t row = first; row < first + count; ++row) twiddles_.apply(row, true, lineAt(row));
    });
  }

  std::int64_t length_;
  double share_ = 0.5 / static_cast<double>(length_);
  std::int64_t size_;
  std::int64_t rows_;
  std::int64_t columns_;
  Roots<double> roots_;
  Twiddles<Real> twiddles_;
  Buffer response_;
};

/// One line on each side, of any stride.
template <class Real>
class LongLine {
  using Complex = std::complex<Real>;

 public:
  LongLine(FftKind kind, const Array& input, const MutableArray& output, double scale,
           const Progress& progress)
      : kind_(kind),
        length_(std::max(input.extent(0), output.extent(0))),
        from_(const_cast<Real*>(input.data<Real>())),
        fromStride_(input.stride(0)),
        to_(output.data<Real>()),
        toStride_(output.stride(0)),
        scale_(scale),
        progress_(progress) {}

  void split() const {
    const bool real = kind_ == FftKind::realToComplex || kind_ == FftKind::complexToReal;
    const auto plan = cached<Split<Real>, Real>("split fft", real ? length_ / 2 : length_);
    if (kind_ == FftKind::realToComplex) return splitFromReal(*plan);
    if (kind_ == FftKind::complexToReal) return splitToReal(*plan);
    plan->run(kind_ == FftKind::inverse, columnsAt(&given(0), fromStride_, plan->columns), &wanted(0),
              toStride_, static_cast<Real>(scale_), progress_);
  }

  void convolve() const {
    const auto plan = cached<Convolution<Real>, Real>("chirp fft", length_, progress_.quiet());
    // An inverse transform is the forward one between two conjugations.
    const Real sign = kind_ == FftKind::inverse ? -1 : 1;
    const auto put = [this, sign](std::int64_t index, Complex value) {
      wanted(index) = {value.real(), sign * value.imag()};
    };
    if (kind_ == FftKind::realToComplex) {
      plan->run([this](std::int64_t index) { return Complex(from_[index * fromStride_]); }, length_ / 2 + 1,
                scale_, put, progress_);
      wanted(0).imag(0);
      if (length_ % 2 == 0) wanted(length_ / 2).imag(0);
    } else if (kind_ == FftKind::complexToReal) {
      const auto sample = [this](std::int64_t index) {
        return 2 * index <= length_ ? std::conj(bin(index)) : bin(length_ - index);
      };
      plan->run(
          sample, length_, scale_,
          [this](std::int64_t index, Complex value) { to_[index * toStride_] = value.real(); }, progress_);
    } else {
      plan->run([this, sign](
                    std::int64_t index) { return Complex(given(index).real(), sign * given(index).imag()); },
                length_, scale_, put, progress_);
    }
  }

 private:
  Complex& given(std::int64_t index) const { return reinterpret_cast<Complex*>(from_)[index * fromStride_]; }
  Complex& wanted(std::int64_t index) const { return reinterpret_cast<Complex*>(to_)[index * toStride_]; }
  /// A real signal has no imaginary part in its first and middle bins, and NumPy ignores any that is given.
  Complex bin(std::int64_t index) const {
    return index == 0 || 2 * index == length_ ? Complex(given(index).real()) : given(index);
  }

  void splitFromReal(const Split<Real>& plan) const {
    const auto pair = [this](std::int64_t index) {
      return Complex(from_[2 * index * fromStride_], from_[(2 * index + 1) * fromStride_]);
    };
    plan.run(false,
             fromStride_ == 1 ? columnsAt(&given(0), 1, plan.columns)
                              : columnsOf<Real>(plan.rows, plan.columns, pair),
             &wanted(0), toStride_, static_cast<Real>(scale_ / 2), progress_.part(0, 0.9));
    // Bins at the same distance from either end hold the spectra of the even and the odd samples between
    // them.
    const std::int64_t half = length_ / 2;
    wanted(half) = wanted(0);
    constexpr std::int64_t binsPerTask = 1 << 13;
    parallelForBlocks(half / 2 + 1, binsPerTask, progress_.part(0.9, 1),
                      [&](std::int64_t first, std::int64_t count) {
                        for (std::int64_t index = first; index < first + count; ++index) {
                          const Complex low = wanted(index);
                          const Complex high = std::conj(wanted(half - index));
                          const Complex turned = times(low - high, Complex(plan.halfTurns(index)));
                          const Complex odd(turned.imag(), -turned.real());
                          wanted(index) = low + high + odd;
                          wanted(half - index) = std::conj(low + high - odd);
                        }
                      });
    for (const std::int64_t index : {std::int64_t{0}, half}) wanted(index).imag(0);
  }

  void splitToReal(const Split<Real>& plan) const {
    const auto pair = [&, half = length_ / 2](std::int64_t index) {
      const Complex low = bin(index);
      const Complex high = std::conj(bin(half - index));
      const Complex turned = times(low - high, std::conj(Complex(plan.halfTurns(index))));
      return low + high + Complex(-turned.imag(), turned.real());
    };
    plan.run(true, columnsOf<Real>(plan.rows, plan.columns, pair), &wanted(0), 1, static_cast<Real>(scale_),
             progress_);
  }

  FftKind kind_;
  std::int64_t length_;
  Real* from_;
  std::int64_t fromStride_;
  Real* to_;
  std::int64_t toStride_;
  double scale_;
  const Progress& progress_;
};

void forEachLine(const Array& input, const MutableArray& output, const Progress& progress,
                 const std::function<void(const Array&, const MutableArray&, const Progress&)>& work) {
  if (input.rank() == 1) return work(input, output, progress);
  const auto count = static_cast<double>(input.extent(0));
  for (std::int64_t index = 0; index < input.extent(0); ++index) {
    const auto done = static_cast<double>(index);
    forEachLine(input.selected(0, index), output.selected(0, index),
                progress.part(done / count, (done + 1) / count), work);
  }
}

}  // namespace

bool transformLongLines(FftKind kind, const Array& input, const MutableArray& output, double scale,
                        const Progress& progress) {
  const std::int64_t length = std::max(input.extent(-1), output.extent(-1));
  const bool real = kind == FftKind::realToComplex || kind == FftKind::complexToReal;
  const bool lone = output.size() / output.extent(-1) < threadCount();
  if ((real ? length / 2 : length) < (lone ? longLoneLength : longLength) ||
      input.storage() == output.storage())
    return false;
  const bool pairsUp = length % 2 == 0 && (kind != FftKind::complexToReal || output.stride(-1) == 1);
  const bool splits = real ? pairsUp && rowsFor(length / 2) > 0 : rowsFor(length) > 0;
  // FFTW takes a real line of odd length, if that has small factors, faster than a convolution would.
  if (!splits && (rowsFor(length) > 0 || length > longestConvolved)) return false;
  forEachLine(input, output, progress, [&](const Array& from, const MutableArray& to, const Progress& part) {
    const auto transform = [&]<class Real>(Real) {
      const LongLine<Real> line(kind, from, to, scale, part);
      splits ? line.split() : line.convolve();
    };
    realType(to.type()) == DType::float32 ? transform(float{}) : transform(double{});
  });
  return true;
}

}  // namespace td
