// Operand 1 is the part of a line that begins at index job.numbers.x. Other parts serve the other indices.

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  if thread.x >= job.items { return; }
  let place = locate(thread.x);
  let index = i32(load2(place.z).x) - job.numbers.x;
  if index >= 0 && index < job.core[0].extents.y {
    store(place.x, load1(place.y + index * job.core[0].strides.y));
  }
}
