// What launch.cpp tells every kernel. Component k of a vector belongs to operand k, and operand 0 is the
// output. It also declares ValueK, loadK(place) and store(place, value).

struct Dimension { strides: vec4i, extent: vec4u }
struct CoreAxis { strides: vec4i, extents: vec4i }

struct Job {
  start: vec4i,
  dimensions: array<Dimension, 6>,  // The fastest first.
  core: array<CoreAxis, 2>,
  numbers: vec4i,
  rank: u32,
  items: u32,
}

// Not a uniform, since software Vulkan compiles a shader again for each value of one that steers a loop.
@group(0) @binding(0) var<storage, read> job: Job;

// Where an item of the loop lies in each operand.
fn locate(item: u32) -> vec4i {
  var place = job.start;
  var rest = item;
  for (var axis = 0u; axis + 1 < job.rank; axis++) {
    let extent = job.dimensions[axis].extent.x;
    place += i32(rest % extent) * job.dimensions[axis].strides;
    rest /= extent;
  }
  return place + i32(rest) * job.dimensions[job.rank - 1].strides;
}
