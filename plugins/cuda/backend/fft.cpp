// A plan takes up to three neighbouring axes and one batch. All else is done in passes, through packed
// copies.
#include <numeric>

#include "engine/device/plan_cache.h"
#include "plugins/cuda/backend/cuda_backend.h"

namespace td::cuda {
namespace {

constexpr std::ptrdiff_t mostAxesPerPlan = 3;

struct PlanTerms {
  cufftType type;
  Shape lengths;
  std::int64_t batch;
  /// Whether the batch is the fastest axis, and not the slowest. Only complex transforms have that.
  bool inputInterleaved;
  bool outputInterleaved;
};

template <class In, class Out, class... Direction>
cufftResult call(cufftResult (*routine)(cufftHandle, In*, Out*, Direction...), cufftHandle plan, void* input,
                 void* output, Direction... direction) {
  return routine(plan, static_cast<In*>(input), static_cast<Out*>(output), direction...);
}

/// Its work area comes from the pool for each run, so that a cached plan holds only its tables.
class FftPlan : public CachedPlan {
 public:
  explicit FftPlan(int card) : card_(card) { check(cufftCreate(&handle_), "start a plan"); }
  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;

  ~FftPlan() override {
    const CardScope scope(card_);
    if (const Lane* lane = uses_.laneAfterAll()) cudaStreamSynchronize(lane->stream());
    cufftDestroy(handle_);
  }

  cufftResult make(const PlanTerms& terms) {
    type_ = terms.type;
    std::vector<long long> lengths(terms.lengths.begin(), terms.lengths.end());
    const std::int64_t total = elementCount(terms.lengths);
    // Without embedding arrays, cuFFT ignores the strides and takes both sides as packed.
    long long* embedding = terms.inputInterleaved || terms.outputInterleaved ? lengths.data() : nullptr;
    check(cufftSetAutoAllocation(handle_, 0), "start a plan");
    // cuFFT does not tell the size of its tables. This is a double-precision twiddle for each sample.
    bytes_ = 16 * std::reduce(terms.lengths.begin(), terms.lengths.end());
    return cufftMakePlanMany64(handle_, static_cast<int>(lengths.size()), lengths.data(), embedding,
                               terms.inputInterleaved ? terms.batch : 1, terms.inputInterleaved ? 1 : total,
                               embedding, terms.outputInterleaved ? terms.batch : 1,
                               terms.outputInterleaved ? 1 : total, type_, terms.batch, &workBytes_);
  }

  std::int64_t bytes() const override { return bytes_; }

  void run(const Work& work, void* input, void* output, int direction) const {
    const std::shared_ptr<const Block> area = work.scratch(workBytes_);
    // A plan serves one thread and one stream at a time.
    const std::scoped_lock lock(mutex_);
    uses_.add(work.lane, true);
    check(cufftSetStream(handle_, work.lane.stream()), "take a stream");
    check(cufftSetWorkArea(handle_, area->memory), "take a work area");
    check(execute(input, output, direction), "transform");
  }

 private:
  cufftResult execute(void* input, void* output, int direction) const {
    switch (type_) {
      case CUFFT_R2C: return call(cufftExecR2C, handle_, input, output);
      case CUFFT_C2R: return call(cufftExecC2R, handle_, input, output);
      case CUFFT_D2Z: return call(cufftExecD2Z, handle_, input, output);
      case CUFFT_Z2D: return call(cufftExecZ2D, handle_, input, output);
      case CUFFT_C2C: return call(cufftExecC2C, handle_, input, output, direction);
      case CUFFT_Z2Z: break;
    }
    return call(cufftExecZ2Z, handle_, input, output, direction);
  }

  int card_;
  cufftHandle handle_ = 0;
  cufftType type_ = CUFFT_C2C;
  std::size_t workBytes_ = 0;
  std::int64_t bytes_ = 0;
  mutable std::mutex mutex_;
  mutable Uses uses_;
};

cufftType planType(FftKind kind, DType type) {
  const bool single = realType(type) == DType::float32;
  if (kind == FftKind::realToComplex) return single ? CUFFT_R2C : CUFFT_D2Z;
  if (kind == FftKind::complexToReal) return single ? CUFFT_C2R : CUFFT_Z2D;
  return single ? CUFFT_C2C : CUFFT_Z2Z;
}

/// Real values too must start where a complex one could.
bool isPackedAndAligned(const Array& array) {
  return array.layout().isPacked() && (isComplex(array.type()) || array.layout().offset % 2 == 0);
}

bool isInterleaved(const Array& array, std::int64_t batch) {
  const std::optional<Layout> lines = array.layout().reshaped({batch, array.size() / batch});
  return batch > 1 && lines && lines->strides == Shape{1, batch};
}

class Transformer {
 public:
  Transformer(const CudaBackend& backend, const Progress& progress)
      : backend_(backend), work_(backend.card(), progress), quiet_(progress.quiet()) {}

  /// `from` and `to` may be the same array.
  void complex(FftKind kind, AxisList axes, Array from, const MutableArray& to) const {
    if (axes.empty() && from.storage() != to.storage()) backend_.copy(from, to, quiet_);
    for (; !axes.empty(); from = to) pass(kind, takeLast(axes, mostAxesPerPlan), from, to);
  }

  void fromReal(AxisList others, int last, const Array& from, const MutableArray& to) const {
    if (from.extent(last) == 1) {
      backend_.copy(from, to, quiet_);
    } else {
      AxisList axes = takeLast(others, mostAxesPerPlan - 1);
      axes.push_back(last);
      pass(FftKind::realToComplex, axes, from, to);
    }
    complex(FftKind::forward, others, to, to);
  }

  /// cuFFT overwrites this kind's input, and takes its symmetry for granted. So the complex axes go first,
  /// into a copy, and the parts that NumPy ignores are cleared there.
  void toReal(const AxisList& others, int last, const Array& from, const MutableArray& to) const {
    const MutableArray lines = backend_.allocate(from.withAxisMoved(last, -1).shape(), from.type());
    const MutableArray between = lines.withAxisMoved(-1, last);
    complex(FftKind::inverse, others, from, between);
    const std::int64_t length = to.extent(last);
    if (length == 1) return backend_.copy(between.parts().selected(-1, 0), to, quiet_);
    backend_.fill(lines.sliced(-1, 0, length % 2 == 0 ? 2 : 1, length / 2).parts().selected(-1, 1), 0,
                  quiet_);
    pass(FftKind::complexToReal, {last}, between, to);
  }

 private:
  static AxisList takeLast(AxisList& axes, std::ptrdiff_t most) {
    AxisList taken(axes.end() - std::min(most, std::ssize(axes)), axes.end());
    axes.resize(axes.size() - taken.size());
    return taken;
  }

  void pass(FftKind kind, const AxisList& axes, const Array& from, const MutableArray& to) const {
    AxisList order;
    for (int axis = 0; axis < from.rank(); ++axis) {
      if (std::ranges::count(axes, axis) == 0) order.push_back(axis);
    }
    order.insert(order.end(), axes.begin(), axes.end());
    Array input = from.permuted(order);
    const MutableArray wanted = to.permuted(order);
    const Shape& signal = kind == FftKind::realToComplex ? input.shape() : wanted.shape();
    const Shape lengths(signal.end() - std::ssize(axes), signal.end());
    const std::int64_t batch = elementCount(signal) / elementCount(lengths);
    const bool bothComplex = input.type() == wanted.type();
    const PlanTerms terms{planType(kind, to.type()), lengths, batch,
                          bothComplex && isInterleaved(input, batch),
                          bothComplex && isInterleaved(wanted, batch)};

    const bool writesDirectly = terms.outputInterleaved || isPackedAndAligned(wanted);
    const MutableArray output = writesDirectly ? wanted : backend_.allocate(wanted.shape(), wanted.type());
    if (!terms.inputInterleaved && !isPackedAndAligned(input)) {
      const MutableArray packed =
          bothComplex && !terms.outputInterleaved ? output : backend_.allocate(input.shape(), input.type());
      backend_.copy(input, packed, quiet_);
      input = packed;
    }
    planFor(terms)->run(work_, const_cast<std::byte*>(work_.read(input)), work_.write(output),
                        kind == FftKind::inverse ? CUFFT_INVERSE : CUFFT_FORWARD);
    if (!writesDirectly) backend_.copy(output, wanted, quiet_);
  }

  std::shared_ptr<const FftPlan> planFor(const PlanTerms& terms) const {
    PlanKey key{
        backend_.name(), "cufft", {terms.type, terms.batch, terms.inputInterleaved, terms.outputInterleaved}};
    key.terms.insert(key.terms.end(), terms.lengths.begin(), terms.lengths.end());
    return std::static_pointer_cast<const FftPlan>(planCache().get(key, [&] {
      auto plan = std::make_shared<FftPlan>(backend_.card().ordinal);
      cufftResult status = plan->make(terms);
      if (status == CUFFT_ALLOC_FAILED) {
        backend_.card().makeRoom();
        plan = std::make_shared<FftPlan>(backend_.card().ordinal);
        status = plan->make(terms);
      }
      check(status, "plan a transform");
      return plan;
    }));
  }

  const CudaBackend& backend_;
  Work work_;
  Progress quiet_;
};

}  // namespace

void CudaBackend::runFft(const FftRequest& request, const Array& input, const MutableArray& output,
                         const Progress& progress) const {
  const int last = request.axes.back();
  const bool real = input.type() != output.type();
  AxisList others = request.axes;
  std::erase_if(others, [&](int axis) { return (real && axis == last) || input.extent(axis) == 1; });
  std::ranges::sort(others);

  const Transformer transformer(*this, progress);
  if (!real) transformer.complex(request.kind, others, input, output);
  if (request.kind == FftKind::realToComplex) transformer.fromReal(others, last, input, output);
  if (request.kind == FftKind::complexToReal) transformer.toReal(others, last, input, output);
  if (request.scale != 1)
    map(Binary::multiply, output.parts(), request.scale, output.parts(), progress.quiet());
}

}  // namespace td::cuda
