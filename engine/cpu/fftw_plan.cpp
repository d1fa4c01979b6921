#include "engine/cpu/fftw_plan.h"

#include <fftw3.h>

#include <array>
#include <mutex>

#include "engine/base/memory.h"
#include "engine/base/parallel.h"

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

}  // namespace

std::string fftwVersion() {
  return fftw_version;
}

std::shared_ptr<const FftwPlan> planFor(const LineTransform& transform) {
  const PlanKey key{hostDevice,
                    "fft",
                    {static_cast<std::int64_t>(transform.kind), sizeOf(transform.precision), transform.length,
                     transform.count, transform.inputDistance, transform.outputDistance, transform.threads}};
  return std::static_pointer_cast<const FftwPlan>(planCache().get(key, [&]() -> std::shared_ptr<const Plan> {
    if (transform.precision == DType::float32) return std::make_shared<TypedPlan<float>>(transform);
    return std::make_shared<TypedPlan<double>>(transform);
  }));
}

}  // namespace td
