#include <cufft.h>
#include <fftw3.h>

#include <algorithm>
#include <numeric>

#include "engine/base/registry.h"
#include "tests/cuda/values.h"

using namespace td::stand_in;

namespace {

struct Side {
  std::int64_t stride = 1;
  std::int64_t distance = 0;
};

struct Plan {
  int card;
  bool allocatesItself = true;
  std::vector<int> lengths = {};
  cufftType type = CUFFT_C2C;
  std::int64_t batch = 0;
  Side input = {};
  Side output = {};
  std::size_t workBytes = 0;
  cudaStream_t stream = nullptr;
  void* workArea = nullptr;
  /// Of its last run, which must come before the next and before its end.
  cudaStream_t lastStream = nullptr;
  std::int64_t lastStep = 0;
  std::shared_ptr<bool> idle = std::make_shared<bool>(true);

  std::int64_t total() const {
    return std::reduce(lengths.begin(), lengths.end(), std::int64_t{1}, std::multiplies());
  }
  std::int64_t bins() const { return total() / lengths.back() * (lengths.back() / 2 + 1); }
};

using Plans = std::map<cufftHandle, Plan>;

template <class Body>
cufftResult withPlan(cufftHandle handle, Body body) {
  if (fails()) return CUFFT_INTERNAL_ERROR;
  const auto lock = lockCards();
  require(td::immortal<Plans>().contains(handle), "a plan is used between its creation and its end");
  Plan& plan = td::immortal<Plans>().at(handle);
  require(plan.card == currentCard(), "a plan is used on its own card");
  body(plan);
  return CUFFT_SUCCESS;
}

template <class Real, class Api>
void transform(const Plan& plan, Elements input, Elements output, int direction, Api api) {
  const auto [makePlan, run, destroy] = api;
  const bool fromReal = input.type != complexOf(input.type);
  const bool toReal = output.type != complexOf(output.type);
  const std::int64_t length = plan.lengths.back();
  std::vector<std::complex<Real>> values(plan.total());
  auto* data = reinterpret_cast<Real(*)[2]>(values.data());
  const auto reference = makePlan(static_cast<int>(plan.lengths.size()), plan.lengths.data(), data, data,
                                  direction, FFTW_ESTIMATE);
  for (std::int64_t line = 0; line < plan.batch; ++line) {
    for (std::int64_t index = 0; index < (toReal ? plan.bins() : plan.total()); ++index) {
      values[index] = (input + (line * plan.input.distance + index * plan.input.stride)).get();
      if (!toReal) continue;
      require(2 * index % length != 0 || values[index].imag() == 0, "the bins without a twin are real");
      values[(length - index) % length] = std::conj(values[index]);
    }
    run(reference);
    for (std::int64_t index = 0, place = 0; index < plan.total(); ++index) {
      if (!fromReal || index % length <= length / 2)
        (output + (line * plan.output.distance + place++ * plan.output.stride))
            .set(static_cast<Number>(values[index]));
    }
  }
  destroy(reference);
  if (toReal) input.spoil(plan.batch * plan.input.distance);
}

cufftResult execute(cufftHandle handle, cufftType type, Elements input, Elements output, int direction) {
  return withPlan(handle, [&](Plan& plan) {
    Step step(plan.stream);
    require(plan.batch > 0 && plan.type == type, "a plan runs the kind of transform that it was made for");
    require(!plan.lastStream || plan.stream->clock[plan.lastStream] >= plan.lastStep,
            "a plan runs on one stream at a time");
    require(
        input.start != output.start || (input.type == output.type && plan.input.stride == plan.output.stride),
        "a transform in place has one layout");
    for (const Elements& side : {input, output})
      step.reach(side.start, 1, bytesOf(complexOf(side.type)), false);
    if (!plan.allocatesItself) step.spoil(plan.workArea, static_cast<std::int64_t>(plan.workBytes));
    // The engine shares these planners, and may not have started yet.
    fftwf_make_planner_thread_safe();
    fftw_make_planner_thread_safe();
    isSingle(input.type)
        ? transform<float>(plan, input, output, direction,
                           std::make_tuple(fftwf_plan_dft, fftwf_execute, fftwf_destroy_plan))
        : transform<double>(plan, input, output, direction,
                            std::make_tuple(fftw_plan_dft, fftw_execute, fftw_destroy_plan));
    plan.lastStream = plan.stream;
    plan.lastStep = plan.stream->clock[plan.stream];
    plan.idle = std::make_shared<bool>(false);
    step.whenAwaited([idle = plan.idle] { *idle = true; });
  });
}

}  // namespace

cufftResult cufftCreate(cufftHandle* handle) {
  if (fails()) return CUFFT_ALLOC_FAILED;
  const auto lock = lockCards();
  static cufftHandle last = 0;
  *handle = ++last;
  td::immortal<Plans>().insert({*handle, {currentCard()}});
  return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle handle) {
  const auto lock = lockCards();
  require(*td::immortal<Plans>().at(handle).idle, "a plan outlives its transforms");
  td::immortal<Plans>().erase(handle);
  return CUFFT_SUCCESS;
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates) {
  return withPlan(handle, [&](Plan& plan) {
    require(plan.batch == 0, "auto-allocation is chosen before planning");
    plan.allocatesItself = allocates != 0;
  });
}

cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long* lengths, long long* inputEmbedding,
                                long long inputStride, long long inputDistance, long long* outputEmbedding,
                                long long outputStride, long long outputDistance, cufftType type,
                                long long batch, std::size_t* workBytes) {
  if (const auto lock = lockCards(); std::ssize(td::immortal<Plans>()) > faults().mostPlans)
    return CUFFT_ALLOC_FAILED;
  return withPlan(handle, [&](Plan& plan) {
    require(plan.batch == 0 && rank >= 1 && rank <= 3 && batch > 0,
            "a plan is made once, with one to three axes and a batch");
    const bool toReal = type == CUFFT_C2R || type == CUFFT_Z2D;
    const bool fromReal = type == CUFFT_R2C || type == CUFFT_D2Z;
    require(!toReal || rank == 1, "a real result over several axes would need wholly symmetric input");
    plan.lengths.assign(lengths, lengths + rank);
    plan.type = type;
    plan.batch = batch;
    plan.input.distance = toReal ? plan.bins() : plan.total();
    plan.output.distance = fromReal ? plan.bins() : plan.total();
    if (inputEmbedding && outputEmbedding) {
      require(!toReal && !fromReal && std::equal(lengths, lengths + rank, inputEmbedding) &&
                  std::equal(lengths, lengths + rank, outputEmbedding),
              "this stand-in knows no embedding but the lengths themselves");
      plan.input = {inputStride, inputDistance};
      plan.output = {outputStride, outputDistance};
    }
    *workBytes = plan.workBytes = plan.total() * batch;
  });
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
  return withPlan(handle, [&](Plan& plan) { plan.stream = stream; });
}

cufftResult cufftSetWorkArea(cufftHandle handle, void* area) {
  return withPlan(handle, [&](Plan& plan) { plan.workArea = area; });
}

cufftResult cufftExecC2C(cufftHandle handle, cufftComplex* input, cufftComplex* output, int direction) {
  return execute(handle, CUFFT_C2C, input, output, direction);
}

cufftResult cufftExecZ2Z(cufftHandle handle, cufftDoubleComplex* input, cufftDoubleComplex* output,
                         int direction) {
  return execute(handle, CUFFT_Z2Z, input, output, direction);
}

cufftResult cufftExecR2C(cufftHandle handle, cufftReal* input, cufftComplex* output) {
  return execute(handle, CUFFT_R2C, input, output, CUFFT_FORWARD);
}

cufftResult cufftExecD2Z(cufftHandle handle, cufftDoubleReal* input, cufftDoubleComplex* output) {
  return execute(handle, CUFFT_D2Z, input, output, CUFFT_FORWARD);
}

cufftResult cufftExecC2R(cufftHandle handle, cufftComplex* input, cufftReal* output) {
  return execute(handle, CUFFT_C2R, input, output, CUFFT_INVERSE);
}

cufftResult cufftExecZ2D(cufftHandle handle, cufftDoubleComplex* input, cufftDoubleReal* output) {
  return execute(handle, CUFFT_Z2D, input, output, CUFFT_INVERSE);
}
