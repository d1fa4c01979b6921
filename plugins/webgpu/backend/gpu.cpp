#include "plugins/webgpu/backend/gpu.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/base/text.h"

namespace td::webgpu {
namespace {

// Enough to keep a GPU busy, and few enough that cancelled work ends soon.
constexpr std::size_t mostSubmissions = 16;

/// Eight sizes to each power of two, so that buffers are reused and little of each is wasted.
std::int64_t sizeClass(std::int64_t bytes) {
  const auto power = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(bytes)));
  const std::int64_t step = std::max(power / 8, bindingAlignment);
  return std::max(divideRoundingUp(bytes, step) * step, step);
}

}  // namespace

Gpu::Gpu()
    : device_(openDevice()),
      queue_(owned(wgpuDeviceGetQueue(device_.get()), wgpuQueueRelease)),
      parameters_(createBuffer(mostParameterBytes, WGPUBufferUsage_Storage | WGPUBufferUsage_CopyDst)) {}

Handle<WGPUDeviceImpl> Gpu::openDevice() {
  // The default handlers abort. wgpu-native calls ours from within the call that fails, which holds the lock.
  const auto onLoss = [](const WGPUDevice*, WGPUDeviceLostReason, WGPUStringView, void* gpu, void*) {
    static_cast<Gpu*>(gpu)->lost_ = true;
  };
  const auto onError = [](const WGPUDevice*, WGPUErrorType type, WGPUStringView message, void* gpu, void*) {
    std::optional<Failure>& failure = static_cast<Gpu*>(gpu)->failure_;
    if (!failure) failure = Failure{type, textOf(message)};
  };
  return adapter_.openDevice({.deviceLostCallbackInfo = {.mode = WGPUCallbackMode_AllowSpontaneous,
                                                         .callback = onLoss,
                                                         .userdata1 = this},
                              .uncapturedErrorCallbackInfo = {.callback = onError, .userdata1 = this}});
}

void Gpu::check() {
  const std::optional<Failure> failure = std::exchange(failure_, std::nullopt);
  if (lost_)
    throw Error("the driver of {} has stopped; restart Tensordesk, or use device=\"cpu\"", hardware().model);
  if (!failure) return;
  if (failure->type == WGPUErrorType_OutOfMemory)
    throw InputError("{} is out of memory; use less data, or device=\"cpu\"", hardware().model);
  throw Error("WebGPU failed: {}", trimmed(failure->message));
}

Handle<WGPUBufferImpl> Gpu::createBuffer(std::int64_t bytes, WGPUBufferUsage usage) {
  const WGPUBufferDescriptor descriptor{.usage = usage, .size = static_cast<std::uint64_t>(bytes)};
  auto buffer = owned(wgpuDeviceCreateBuffer(device_.get(), &descriptor), wgpuBufferRelease);
  if (failure_ && !lost_) {
    // Idle buffers, and those that only queued work holds, may make room.
    failure_.reset();
    pool_.clear();
    wgpuDevicePoll(device_.get(), true, nullptr);
    buffer.reset(wgpuDeviceCreateBuffer(device_.get(), &descriptor));
  }
  // The size is within the limits, so memory is the only cause, although wgpu-native may name another.
  if (failure_) failure_->type = WGPUErrorType_OutOfMemory;
  check();
  return buffer;
}

std::shared_ptr<WGPUBufferImpl> Gpu::allocate(std::int64_t bytes) {
  const std::int64_t size = std::min(sizeClass(bytes), limits().buffer);
  auto share = std::make_shared<Reservation>(adapter_.sharesHostMemory ? size : 0);
  Handle<WGPUBufferImpl> buffer = pool_.take(size);
  if (!buffer) {
    const std::scoped_lock lock(mutex_);
    buffer = createBuffer(size, WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst);
  }
  return {buffer.release(), [this, size, share = std::move(share)](WGPUBuffer dropped) {
            pool_.add({owned(dropped, wgpuBufferRelease), size});
          }};
}

template <class Record>
void Gpu::submit(Record record) {
  check();
  const auto encoder =
      owned(wgpuDeviceCreateCommandEncoder(device_.get(), nullptr), wgpuCommandEncoderRelease);
  record(encoder.get());
  const auto commands = owned(wgpuCommandEncoderFinish(encoder.get(), nullptr), wgpuCommandBufferRelease);
  check();
  WGPUCommandBuffer list = commands.get();
  submitted_.push_back(wgpuQueueSubmitForIndex(queue_.get(), 1, &list));
  // A software adapter gains nothing from a queue, and must not be at work when the process exits.
  if (submitted_.size() <= (hardware().software ? 0 : mostSubmissions)) return;
  wgpuDevicePoll(device_.get(), true, &submitted_.front());
  submitted_.pop_front();
}

void Gpu::write(const Region& to, const std::byte* from) {
  const std::scoped_lock lock(mutex_);
  wgpuQueueWriteBuffer(queue_.get(), to.buffer, to.offset, from, to.bytes);
  submit([](WGPUCommandEncoder) {});  // The library holds its staging memory until a submission.
}

void Gpu::read(const Region& from, std::byte* to) {
  const std::scoped_lock lock(mutex_);
  if (!readback_ || std::cmp_less(wgpuBufferGetSize(readback_.get()), from.bytes)) {
    readback_ = createBuffer(std::min(sizeClass(from.bytes), limits().buffer),
                             WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst);
  }
  submit([&](WGPUCommandEncoder encoder) {
    wgpuCommandEncoderCopyBufferToBuffer(encoder, from.buffer, from.offset, readback_.get(), 0, from.bytes);
  });

  std::optional<WGPUMapAsyncStatus> status;
  const auto receive = [](WGPUMapAsyncStatus result, WGPUStringView, void* where, void*) {
    *static_cast<std::optional<WGPUMapAsyncStatus>*>(where) = result;
  };
  wgpuBufferMapAsync(readback_.get(), WGPUMapMode_Read, 0, from.bytes,
                     {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = receive, .userdata1 = &status});
  while (!status) wgpuDevicePoll(device_.get(), true, nullptr);
  check();
  if (status != WGPUMapAsyncStatus_Success) throw Error("{} did not hand over a result", hardware().model);
  std::memcpy(to, wgpuBufferGetConstMappedRange(readback_.get(), 0, from.bytes), from.bytes);
  wgpuBufferUnmap(readback_.get());
}

const Gpu::Pipeline& Gpu::pipelineFor(const Shader& shader, std::size_t regions) {
  if (const auto found = pipelines_.find(shader); found != pipelines_.end()) return found->second;

  // Spelled out, since a derived layout would lack any binding that the shader does not use.
  std::vector<WGPUBindGroupLayoutEntry> entries;
  for (std::uint32_t binding = 0; binding <= regions; ++binding) {
    const auto type = binding == 1 ? WGPUBufferBindingType_Storage : WGPUBufferBindingType_ReadOnlyStorage;
    entries.push_back({.binding = binding, .visibility = WGPUShaderStage_Compute, .buffer = {.type = type}});
  }
  const WGPUBindGroupLayoutDescriptor bindings{.entryCount = entries.size(), .entries = entries.data()};
  auto layout = owned(wgpuDeviceCreateBindGroupLayout(device_.get(), &bindings), wgpuBindGroupLayoutRelease);
  WGPUBindGroupLayout group = layout.get();
  const WGPUPipelineLayoutDescriptor groups{.bindGroupLayoutCount = 1, .bindGroupLayouts = &group};
  const auto whole = owned(wgpuDeviceCreatePipelineLayout(device_.get(), &groups), wgpuPipelineLayoutRelease);

  const std::string text = shader.source();
  const WGPUShaderSourceWGSL source{.chain = {.sType = WGPUSType_ShaderSourceWGSL}, .code = viewOf(text)};
  const WGPUShaderModuleDescriptor code{.nextInChain = &source.chain};
  const auto module = owned(wgpuDeviceCreateShaderModule(device_.get(), &code), wgpuShaderModuleRelease);
  check();
  const WGPUComputePipelineDescriptor descriptor{
      .layout = whole.get(), .compute = {.module = module.get(), .entryPoint = viewOf("main")}};
  auto pipeline =
      owned(wgpuDeviceCreateComputePipeline(device_.get(), &descriptor), wgpuComputePipelineRelease);
  check();
  return pipelines_.emplace(shader, Pipeline{std::move(layout), std::move(pipeline)}).first->second;
}

void Gpu::dispatch(const Shader& shader, std::span<const std::byte> parameters,
                   const std::vector<Region>& regions, std::int64_t workgroups) {
  const std::scoped_lock lock(mutex_);
  const Pipeline& pipeline = pipelineFor(shader, regions.size());
  std::vector<WGPUBindGroupEntry> entries{{.buffer = parameters_.get(), .size = mostParameterBytes}};
  for (const Region& region : regions) {
    entries.push_back({.binding = static_cast<std::uint32_t>(entries.size()),
                       .buffer = region.buffer,
                       .offset = static_cast<std::uint64_t>(region.offset),
                       .size = static_cast<std::uint64_t>(region.bytes)});
  }
  const WGPUBindGroupDescriptor descriptor{
      .layout = pipeline.layout.get(), .entryCount = entries.size(), .entries = entries.data()};
  const auto group = owned(wgpuDeviceCreateBindGroup(device_.get(), &descriptor), wgpuBindGroupRelease);
  wgpuQueueWriteBuffer(queue_.get(), parameters_.get(), 0, parameters.data(), parameters.size());
  submit([&](WGPUCommandEncoder encoder) {
    const auto pass =
        owned(wgpuCommandEncoderBeginComputePass(encoder, nullptr), wgpuComputePassEncoderRelease);
    wgpuComputePassEncoderSetPipeline(pass.get(), pipeline.handle.get());
    wgpuComputePassEncoderSetBindGroup(pass.get(), 0, group.get(), 0, nullptr);
    wgpuComputePassEncoderDispatchWorkgroups(pass.get(), workgroups, 1, 1);
    wgpuComputePassEncoderEnd(pass.get());
  });
}

void Gpu::finish() {
  const std::scoped_lock lock(mutex_);
  check();
  wgpuDevicePoll(device_.get(), true, nullptr);
  submitted_.clear();
  check();
}

}  // namespace td::webgpu
