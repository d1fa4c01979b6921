#include "engine/cpu/fft/fftw_plan.h"

#include <fftw3.h>

#include <array>
#include <mutex>

#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/cpu/fft/roots.h"
#include "engine/cpu/vector/line_kernels.h"

namespace td {
namespace {

// Only FFTW's execute functions may run concurrently: making and destroying plans may not.
std::mutex plannerMutex;

#define TD_FFTW_API(Real, prefix)                                             \
  template <>                                                                 \
  struct Fftw<Real> {                                                         \
    using Complex = prefix##_complex;                                         \
    using Handle = prefix##_plan;                                             \
    static constexpr auto startThreads = prefix##_init_threads;               \
    static constexpr auto shareThreads = prefix##_threads_set_callback;       \
    static constexpr auto makeThreadSafe = prefix##_make_planner_thread_safe; \
    static constexpr auto setThreads = prefix##_plan_with_nthreads;           \
    static constexpr auto planComplex = prefix##_plan_guru64_dft;             \
    static constexpr auto planFromReal = prefix##_plan_guru64_dft_r2c;        \
    static constexpr auto planToReal = prefix##_plan_guru64_dft_c2r;          \
    static constexpr auto executeComplex = prefix##_execute_dft;              \
    static constexpr auto executeFromReal = prefix##_execute_dft_r2c;         \
    static constexpr auto executeToReal = prefix##_execute_dft_c2r;           \
    static constexpr auto destroy = prefix##_destroy_plan;                    \
  }

template <class Real>
struct Fftw;
TD_FFTW_API(double, fftw);
TD_FFTW_API(float, fftwf);

void runOnOurThreads(void* (*work)(char*), char* jobs, std::size_t jobSize, int count, void* /*unused*/) {
  parallelFor(count, [&](std::int64_t job) { work(jobs + jobSize * job); });
}

/// An upper estimate of a plan's tables and work space, since FFTW aborts when an allocation fails.
std::int64_t estimatedBytes(const LineTransform& transform) {
  std::int64_t awkward = transform.length;
  for (const int factor : {2, 3, 5, 7, 11, 13}) {
    while (awkward % factor == 0) awkward /= factor;
  }
  // Twiddle factors, and for a large prime factor a convolution of twice its length with tables of its own.
  constexpr std::int64_t fixedPart = 4096;
  return fixedPart + (transform.length + 8 * awkward) * 2 * sizeOf(transform.precision);
}

template <class Real>
class TypedPlan final : public FftwPlan {
  using Api = Fftw<Real>;
  using Complex = typename Api::Complex;

 public:
  explicit TypedPlan(const LineTransform& transform)
      : kind_(transform.kind), bytes_(estimatedBytes(transform)), reservation_(bytes_) {
    const std::scoped_lock lock(plannerMutex);
    [[maybe_unused]] static const bool started = startLibrary();
    Api::setThreads(transform.threads);

    // FFTW_ESTIMATE never touches the arrays: it only notes their alignment, and that they differ.
    alignas(fftwAlignment) std::array<Real, 4> input{};
    alignas(fftwAlignment) std::array<Real, 4> output{};
    auto* complexInput = reinterpret_cast<Complex*>(input.data());
    auto* complexOutput = reinterpret_cast<Complex*>(output.data());
    const fftw_iodim64 line{transform.length, 1, 1};
    const fftw_iodim64 batch{transform.count, transform.inputDistance, transform.outputDistance};
    constexpr unsigned preserving = FFTW_ESTIMATE | FFTW_PRESERVE_INPUT;
    if (kind_ == FftKind::realToComplex) {
      handle_ = Api::planFromReal(1, &line, 1, &batch, input.data(), complexOutput, preserving);
    } else if (kind_ == FftKind::complexToReal) {
      handle_ = Api::planToReal(1, &line, 1, &batch, complexInput, output.data(), FFTW_ESTIMATE);
    } else {
      const int sign = kind_ == FftKind::forward ? FFTW_FORWARD : FFTW_BACKWARD;
      handle_ = Api::planComplex(1, &line, 1, &batch, complexInput, complexOutput, sign, preserving);
    }
    if (!handle_) throw UnsupportedError("FFTW has no plan for length {}", transform.length);
  }

  ~TypedPlan() override {
    const std::scoped_lock lock(plannerMutex);
    Api::destroy(handle_);
  }

  std::int64_t bytes() const override { return bytes_; }

  void execute(void* input, void* output) const override {
    if (kind_ == FftKind::realToComplex) {
      Api::executeFromReal(handle_, static_cast<Real*>(input), static_cast<Complex*>(output));
    } else if (kind_ == FftKind::complexToReal) {
      Api::executeToReal(handle_, static_cast<Complex*>(input), static_cast<Real*>(output));
    } else {
      Api::executeComplex(handle_, static_cast<Complex*>(input), static_cast<Complex*>(output));
    }
  }

 private:
  static bool startLibrary() {
    if (Api::startThreads() == 0) throw Error("FFTW could not start its threads");
    Api::makeThreadSafe();  // Other users of FFTW in this process do not know our mutex.
    Api::shareThreads(runOnOurThreads, nullptr);
    return true;
  }

  FftKind kind_;
  std::int64_t bytes_;
  Reservation reservation_;
  typename Api::Handle handle_ = nullptr;
};

/// A real transform of even length, as the complex one of half that. FFTW's estimated real plans take up
/// to twice as long.
template <class Real>
class HalvedPlan final : public FftwPlan {
  using Complex = std::complex<Real>;

 public:
  explicit HalvedPlan(const LineTransform& transform)
      : fromReal_(transform.kind == FftKind::realToComplex),
        half_(transform.length / 2),
        count_(transform.count),
        distance_(fromReal_ ? transform.outputDistance : transform.inputDistance),
        pairs_({fromReal_ ? FftKind::forward : FftKind::inverse, transform.precision, half_, count_,
                transform.inputDistance / (fromReal_ ? 2 : 1), transform.outputDistance / (fromReal_ ? 1 : 2),
                transform.threads}),
        turns_(turnBytes()) {
    const Roots<long double> roots(transform.length);
    for (std::int64_t index = 0; index <= half_ / 2; ++index) {
      const Complex root(roots(index));
      turns_.data<Complex>()[index] =
          fromReal_ ? Complex(root.imag(), -root.real()) / Real(2) : Complex(root.imag(), root.real());
    }
  }

  std::int64_t bytes() const override { return pairs_.bytes() + turnBytes(); }

  void execute(void* input, void* output) const override {
    if (fromReal_) pairs_.execute(input, output);
    for (std::int64_t line = 0; line < count_; ++line) {
      Complex* bins = static_cast<Complex*>(fromReal_ ? output : input) + line * distance_;
      lineKernels<Real>().untangle(reinterpret_cast<Real*>(bins), turns_.data<Real>(), fromReal_ ? 0.5 : 1,
                                   half_);
      const Real first = bins[0].real();
      const Real second = fromReal_ ? bins[0].imag() : bins[half_].real();
      bins[0] = {first + second, fromReal_ ? 0 : first - second};
      bins[half_] = first - second;
    }
    if (!fromReal_) pairs_.execute(input, output);
  }

 private:
  std::int64_t turnBytes() const { return bytesFor<Complex>(half_ / 2 + 1); }

  bool fromReal_;
  std::int64_t half_;
  std::int64_t count_;
  std::int64_t distance_;  // Between lines of bins.
  TypedPlan<Real> pairs_;
  Buffer turns_;
};

template <class Real>
std::shared_ptr<const CachedPlan> makePlan(const LineTransform& transform) {
  // Below this, FFTW has one kernel for the whole line.
  constexpr std::int64_t shortestHalved = 66;
  const bool real = transform.kind == FftKind::realToComplex || transform.kind == FftKind::complexToReal;
  // Vectors hold half as many doubles, and for those it was measured to pay only at short and easy lengths.
  const bool gains = std::is_same_v<Real, float> || (transform.length <= 1024 && transform.length % 32 == 0);
  if (real && transform.length % 2 == 0 && transform.length >= shortestHalved && gains)
    return std::make_shared<HalvedPlan<Real>>(transform);
  return std::make_shared<TypedPlan<Real>>(transform);
}

}  // namespace

std::string fftwVersion() {
  return fftw_version;
}

std::shared_ptr<const FftwPlan> planFor(const LineTransform& transform) {
  const PlanKey key{hostDevice,
                    "fft",
                    {static_cast<std::int64_t>(transform.kind), sizeOf(transform.precision), transform.length,
                     transform.count, transform.inputDistance, transform.outputDistance, transform.threads}};
  return std::static_pointer_cast<const FftwPlan>(planCache().get(key, [&] {
    return transform.precision == DType::float32 ? makePlan<float>(transform) : makePlan<double>(transform);
  }));
}

}  // namespace td
