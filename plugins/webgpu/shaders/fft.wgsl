// Stockham transforms of a few short lines in workgroup memory. Operand 2 holds the roots of unity, and so
// gives the length. A shorter input is the half spectrum of a real signal, and a shorter output is cropped.
// Operand 3 holds weights for the output. Needs CAPACITY, MOST_LINES, as_pair(value) and from_pair(pair).
// job.numbers holds whether it is the inverse, the scale, whether there are weights, and whether the input is
// a half spectrum.

// Stages read one half and write the other. Bits, since the values may not be finite until they are screened.
var<workgroup> values: array<vec2u, 2 * CAPACITY>;
var<workgroup> places: array<vec4i, MOST_LINES>;
var<workgroup> peaks: array<atomic<u32>, MOST_LINES>;

struct Stage {
  size: u32,
  done: u32,  // The length of the transforms that earlier stages have made.
  source: u32,
  destination: u32,
}

fn root(index: u32) -> vec2f { return pair(load2(job.start.z + i32(index))); }

fn butterfly_of_four(stage: Stage, item: u32) {
  let quarter = stage.size / 4;
  let line = item / quarter * stage.size;
  let index = item % quarter;
  let phase = index & (stage.done - 1);
  let turn = phase * (quarter / stage.done);
  let source = stage.source + line + index;
  let a = pair(values[source]);
  let b = times(pair(values[source + quarter]), root(turn));
  let c = times(pair(values[source + 2 * quarter]), root(2 * turn));
  let d = times(pair(values[source + 3 * quarter]), root(3 * turn));
  let turned = vec2(b.y - d.y, d.x - b.x);
  let destination = stage.destination + line + 4 * (index - phase) + phase;
  values[destination] = bitcast<vec2u>((a + c) + (b + d));
  values[destination + stage.done] = bitcast<vec2u>((a - c) + turned);
  values[destination + 2 * stage.done] = bitcast<vec2u>((a + c) - (b + d));
  values[destination + 3 * stage.done] = bitcast<vec2u>((a - c) - turned);
}

// One output of a stage of any radix.
fn direct_sum(stage: Stage, radix: u32, item: u32) {
  let index = item % stage.size;
  let made = stage.done * radix;
  let turn = index % made * (stage.size / made);
  let source = stage.source + item - index + index / made * stage.done + index % stage.done;
  var sum = pair(values[source]);
  for (var term = 1u; term < radix; term++) {
    sum += times(pair(values[source + term * (stage.size / radix)]), root(term * turn % stage.size));
  }
  values[stage.destination + item] = bitcast<vec2u>(sum);
}

// The line and the index of an item, such that neighbouring threads are close in the memory of `operand`.
fn position(item: u32, lines: u32, size: u32, operand: i32) -> vec2u {
  let across = abs(job.dimensions[0].strides[operand]) < abs(job.core[0].strides[operand]);
  return select(vec2(item / size, item % size), vec2(item % lines, item / lines), across);
}

fn sample(line: u32, index: i32, size: i32) -> vec2u {
  let given = job.core[0].extents.y;
  let mirrored = index >= given;
  var value = as_pair(load1(places[line].y + select(index, size - index, mirrored) * job.core[0].strides.y));
  // A real signal has no imaginary part in these bins, and NumPy ignores any that is given.
  if job.numbers.w != 0 && (index == 0 || 2 * index == size) { value.y = 0u; }
  return select(value, complex64_conjugate(value), mirrored);
}

// The power of two that is taken out of a line, so that it neither overflows nor underflows.
fn excess(peak: u32) -> i32 { return select(i32(peak >> 23) - 127, 0, is_ordinary(peak)); }

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let size = u32(job.core[0].extents.z);
  let most_lines = min(CAPACITY / size, MOST_LINES);
  let lines = min(most_lines, job.items - group.x * most_lines);
  // The inverse is the forward transform between two conjugations.
  let conjugation = vec2(0u, select(0u, SIGN, job.numbers.x != 0));
  if thread < lines {
    places[thread] = locate(group.x * most_lines + thread);
    // WGSL promises that workgroup memory starts as zero, but on Mesa 22.3 it does not.
    atomicStore(&peaks[thread], 0u);
  }
  workgroupBarrier();

  for (var item = thread; item < lines * size; item += THREADS) {
    let at = position(item, lines, size, 1);
    let value = sample(at.x, i32(at.y), i32(size)) ^ conjugation;
    values[at.x * size + at.y] = value;
    if largest_part(value) > atomicLoad(&peaks[at.x]) { atomicMax(&peaks[at.x], largest_part(value)); }
  }
  storageBarrier();  // The output may be the input.
  workgroupBarrier();
  for (var item = thread; item < lines * size; item += THREADS) {
    let peak = atomicLoad(&peaks[item / size]);
    if !is_ordinary(peak) {
      values[item] = select(vec2u(), both_scaled(values[item], -excess(peak)), peak < INFINITY);
    }
  }
  workgroupBarrier();

  var stage = Stage(size, 1, 0, CAPACITY);
  while stage.done < size {
    let rest = size / stage.done;
    var radix = select(2u, 4u, rest % 4 == 0);
    while rest % radix != 0 { radix++; }
    if radix == 4 {
      for (var item = thread; item < lines * size / 4; item += THREADS) { butterfly_of_four(stage, item); }
    } else {
      for (var item = thread; item < lines * size; item += THREADS) { direct_sum(stage, radix, item); }
    }
    workgroupBarrier();
    stage = Stage(size, stage.done * radix, stage.destination, stage.source);
  }

  let kept = u32(job.core[0].extents.x);
  for (var item = thread; item < lines * kept; item += THREADS) {
    let at = position(item, lines, kept, 0);
    let place = places[at.x] + i32(at.y) * job.core[0].strides;
    var value = pair(values[stage.source + at.x * size + at.y]) * bitcast<f32>(job.numbers.y);
    if job.numbers.z != 0 { value = times(value, pair(load3(place.w))); }
    var result = bitcast<vec2u>(value) ^ conjugation;
    let peak = atomicLoad(&peaks[at.x]);
    if !is_ordinary(peak) { result = select(vec2(NAN), both_scaled(result, excess(peak)), peak < INFINITY); }
    store(place.x, from_pair(result));
  }
}
