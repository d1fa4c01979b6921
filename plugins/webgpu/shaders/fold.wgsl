// One thread for each short line, in rising order, onto what the output holds if job.numbers.x is set.
// Needs term(place) and combine(total, term).

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  if thread.x >= job.items { return; }
  let place = locate(thread.x);
  let resumed = job.numbers.x != 0;
  var total = Value0();
  if resumed { total = load0(place.x); }
  for (var index = 0; index < job.core[0].extents.y; index++) {
    let next = term(place + index * job.core[0].strides);
    total = select(next, combine(total, next), resumed | (index > 0));
  }
  store(place.x, total);
}
