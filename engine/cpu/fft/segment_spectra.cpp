// Each segment goes from its samples to its powers while it is in the cache.
#include <cmath>

#include "engine/base/memory.h"
#include "engine/cpu/cpu_fused_kernels.h"
#include "engine/cpu/fft/fft_lines.h"
#include "engine/cpu/fft/fftw_plan.h"
#include "engine/tensor/strided_loop.h"

namespace td {
namespace {

/// One thread's scratch.
template <class Element>
class SegmentTransformer {
  using Real = RealOf<Element>;
  using Complex = std::complex<Real>;
  static constexpr std::int64_t parts = isComplexElement<Element> ? 2 : 1;

 public:
  SegmentTransformer(const SegmentRecipe& recipe, const FftwPlan& plan, std::int64_t bins)
      : recipe_(recipe),
        plan_(plan),
        size_(recipe.taper.extent(0)),
        bins_(bins),
        samples_(bytesFor<Element>(recipe.transformLength)),
        spectrum_(bytesFor<Complex>(bins)),
        totals_(bytesFor<double>(recipe.pool > 1 ? bins : 0)) {
    std::fill_n(samples_.data<Element>() + size_, recipe.transformLength - size_, Element());
  }

  Complex* spectrumOf(const Element* segment, std::int64_t stride) const {
    auto* samples = samples_.data<Element>();
    const auto* weights = recipe_.taper.data<Real>();
    if (stride != 1 || parts > 1 || recipe_.trend == Trend::linear) {
      for (std::int64_t index = 0; index < size_; ++index) samples[index] = segment[index * stride];
      segment = samples;
    }
    if (parts > 1 || recipe_.trend == Trend::linear) {
      for (int part = 0; part < parts && recipe_.trend != Trend::none; ++part)
        detrend(samples_.data<Real>() + part);
      for (std::int64_t index = 0; index < size_; ++index) samples[index] *= weights[index];
    } else {
      const auto* values = reinterpret_cast<const Real*>(segment);
      const double sum = recipe_.trend == Trend::none ? 0 : kernels_.sum(values, size_);
      kernels_.taper(values, static_cast<Real>(sum / static_cast<double>(size_)), weights, size_,
                     samples_.data<Real>());
    }
    plan_.execute(samples, spectrum_.data());
    return spectrum_.data<Complex>();
  }

  void sumPowers(Lines<const Element> segments, Real* powers) const {
    const auto factor = static_cast<Real>(recipe_.twinFactor);
    if (recipe_.pool == 1) {
      kernels_.powers(pairsOf(spectrumOf(segments.start, segments.stride)), bins_, factor, powers);
    } else {
      auto* totals = totals_.data<double>();
      std::fill_n(totals, bins_, 0);
      for (std::int64_t index = 0; index < recipe_.pool; ++index)
        kernels_.addPowers(pairsOf(spectrumOf(segments.start + index * segments.distance, segments.stride)),
                           bins_, totals);
      for (std::int64_t bin = 0; bin < bins_; ++bin) powers[bin] = static_cast<Real>(totals[bin]) * factor;
    }
    // Zero has no twin, nor has the Nyquist bin of an even length.
    powers[0] /= factor;
    if (recipe_.transformLength % 2 == 0) powers[bins_ - 1] /= factor;
  }

 private:
  void detrend(Real* values) const {
    const auto count = static_cast<double>(size_);
    const auto place = [middle = (count - 1) / 2](std::int64_t index) {
      return static_cast<double>(index) - middle;
    };
    // In short runs, whose totals round less than one long sum would.
    const auto sumOf = [&](auto term) {
      constexpr std::int64_t run = 128;
      double total = 0;
      for (std::int64_t first = 0; first < size_; first += run) {
        double part = 0;
        for (std::int64_t index = first; index < std::min(first + run, size_); ++index) part += term(index);
        total += part;
      }
      return total;
    };
    const double mean = sumOf([&](std::int64_t index) { return values[index * parts]; }) / count;
    const auto moment = [&](std::int64_t index) { return (values[index * parts] - mean) * place(index); };
    const double slope =
        recipe_.trend == Trend::linear && size_ > 1 ? sumOf(moment) / (count * (count * count - 1) / 12) : 0;
    for (std::int64_t index = 0; index < size_; ++index)
      values[index * parts] = static_cast<Real>(values[index * parts] - mean - slope * place(index));
  }

  const LineKernels<Real>& kernels_ = lineKernels<Real>();
  const SegmentRecipe& recipe_;
  const FftwPlan& plan_;
  std::int64_t size_;
  std::int64_t bins_;
  Buffer samples_;
  Buffer spectrum_;
  Buffer totals_;
};

}  // namespace

void CpuFusedKernels::transformSegments(const Array& segments, const SegmentRecipe& recipe,
                                        const MutableArray& output, const Progress& progress) const {
  const auto plan = planFor({isComplex(segments.type()) ? FftKind::forward : FftKind::realToComplex,
                             realType(segments.type()), recipe.transformLength, 1, 0, 0, 1});
  const std::int64_t bins = output.extent(-1);
  const Array leaders = segments.sliced(-2, 0, output.extent(-2), recipe.pool);
  visitFractional(segments.type(), [&]<class Element>(Element) {
    using Real = RealOf<Element>;
    const Loop loop{.coreRank = 1, .work = (16 + recipe.transformLength) * recipe.pool};
    forEachRun(output, {leaders}, loop, progress, [&](const Run& run) {
      const SegmentTransformer<Element> transformer(recipe, *plan, bins);
      for (std::int64_t index = 0; index < run.count; ++index) {
        const Element* first = run.start<Element>(1, index);
        if (isComplex(output.type())) {
          std::copy_n(transformer.spectrumOf(first, segments.stride(-1)), bins,
                      run.start<std::complex<Real>>(0, index));
        } else {
          transformer.sumPowers({first, segments.stride(-2), segments.stride(-1)}, run.start<Real>(0, index));
        }
      }
    });
  });
}

}  // namespace td
