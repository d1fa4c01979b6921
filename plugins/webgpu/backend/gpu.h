#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <optional>
#include <span>

#include "plugins/webgpu/backend/adapter.h"
#include "plugins/webgpu/backend/buffer_pool.h"
#include "plugins/webgpu/backend/shader.h"

namespace td::webgpu {

/// Bytes of a buffer.
struct Region {
  WGPUBuffer buffer;
  std::int64_t offset;
  std::int64_t bytes;
};

/// The device and its one queue, which runs the work of all threads in the order of their calls.
/// wgpu-native aborts on an error at submission, so each call checks for errors before it submits.
class Gpu {
 public:
  static constexpr std::int64_t mostParameterBytes = 512;

  Gpu();

  const Limits& limits() const { return adapter_.limits; }
  const Hardware& hardware() const { return adapter_.hardware; }

  /// Within `limits().buffer`. It returns to the pool when it is dropped.
  std::shared_ptr<WGPUBufferImpl> allocate(std::int64_t bytes);
  void write(const Region& to, const std::byte* from);
  void read(const Region& from, std::byte* to);
  /// Binding 0 holds the `parameters`. The `regions` follow, and only the first can be written.
  void dispatch(const Shader& shader, std::span<const std::byte> parameters,
                const std::vector<Region>& regions, std::int64_t workgroups);
  void finish();

 private:
  struct Pipeline {
    Handle<WGPUBindGroupLayoutImpl> layout;
    Handle<WGPUComputePipelineImpl> handle;
  };
  struct Failure {
    WGPUErrorType type;
    std::string message;
  };

  Handle<WGPUDeviceImpl> openDevice();
  // These need the lock.
  void check();
  Handle<WGPUBufferImpl> createBuffer(std::int64_t bytes, WGPUBufferUsage usage);
  const Pipeline& pipelineFor(const Shader& shader, std::size_t regions);
  template <class Record>
  void submit(Record record);

  std::mutex mutex_;
  std::optional<Failure> failure_;
  std::atomic<bool> lost_ = false;
  Adapter adapter_;
  Handle<WGPUDeviceImpl> device_;
  Handle<WGPUQueueImpl> queue_;
  BufferPool pool_;
  Handle<WGPUBufferImpl> parameters_;
  Handle<WGPUBufferImpl> readback_{nullptr, wgpuBufferRelease};
  std::map<Shader, Pipeline> pipelines_;
  std::deque<WGPUSubmissionIndex> submitted_;
};

}  // namespace td::webgpu
