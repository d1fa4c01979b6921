// One thread for each element. Needs evaluate(place).

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  if thread.x >= job.items { return; }
  let place = locate(thread.x);
  store(place.x, evaluate(place));
}
