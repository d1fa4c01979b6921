// A workgroup makes a 64×64 tile of the product, and each thread 4×4 of it, onto what the output holds if
// job.numbers.x is set. Needs COMPLEX, as_pair(value), from_pair(pair), and the fold's term and combine.

const DEPTH = 8;

// For each of DEPTH inner indices, 16 runs of four rows of the left operand; then the same for columns of the
// right.
var<workgroup> real_parts: array<vec4f, 256>;
var<workgroup> imaginary_parts: array<vec4f, select(1, 256, COMPLEX)>;
var<workgroup> largest: atomic<u32>;

fn outer(rows: vec4f, columns: vec4f) -> mat4x4f {
  return mat4x4f(rows.x * columns, rows.y * columns, rows.z * columns, rows.w * columns);
}

fn element(place: vec4i, on_right: bool, outer_index: i32, inner: i32) -> vec2u {
  let rows = job.core[0];
  let columns = job.core[1];
  if inner >= columns.extents.y || outer_index >= select(rows.extents.x, columns.extents.x, on_right) {
    return vec2u();
  }
  if on_right { return as_pair(load2(place.z + inner * rows.strides.z + outer_index * columns.strides.z)); }
  return as_pair(load1(place.y + outer_index * rows.strides.y + inner * columns.strides.y));
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
  let rows = job.core[0];
  let columns = job.core[1];
  let across = (columns.extents.x + 63) / 64;
  let tiles = across * ((rows.extents.x + 63) / 64);
  let place = locate(group.x / u32(tiles));
  let tile = i32(group.x) % tiles;
  let corner = 64 * vec2(tile / across, tile % across);
  let thread = i32(index);
  let own = vec2(thread / 16, thread % 16);

  // Neighbouring threads fetch along whichever axis is closer in memory.
  let on_right = thread >= 128;
  let inner_first = select(abs(columns.strides.y) < abs(rows.strides.y),
      abs(rows.strides.z) < abs(columns.strides.z), on_right);
  let run = select(thread % 16, thread % 128 / DEPTH, inner_first);
  let level = select(thread % 128 / 16, thread % DEPTH, inner_first);
  let slot = i32(on_right) * 128 + level * 16 + run;
  let first = select(corner.x, corner.y, on_right) + 4 * run;

  var real_sum = mat4x4f();
  var imaginary_sum = mat4x4f();
  var peak = 0u;
  if thread == 0 { atomicStore(&largest, 0u); }  // Not every driver clears workgroup memory.
  for (var done = 0; done < columns.extents.y; done += DEPTH) {
    let a = element(place, on_right, first, done + level);
    let b = element(place, on_right, first + 1, done + level);
    let c = element(place, on_right, first + 2, done + level);
    let d = element(place, on_right, first + 3, done + level);
    peak = max(peak, max(max(largest_part(a), largest_part(b)), max(largest_part(c), largest_part(d))));
    real_parts[slot] = bitcast<vec4f>(vec4(a.x, b.x, c.x, d.x));
    if COMPLEX { imaginary_parts[slot] = bitcast<vec4f>(vec4(a.y, b.y, c.y, d.y)); }
    workgroupBarrier();
    for (var inner = 0; inner < DEPTH; inner++) {
      let at = own + vec2(0, 128) + 16 * inner;
      real_sum += outer(real_parts[at.x], real_parts[at.y]);
      if COMPLEX {
        real_sum -= outer(imaginary_parts[at.x], imaginary_parts[at.y]);
        imaginary_sum += outer(real_parts[at.x], imaginary_parts[at.y]) +
            outer(imaginary_parts[at.x], real_parts[at.y]);
      }
    }
    workgroupBarrier();
  }
  atomicMax(&largest, peak);
  workgroupBarrier();

  // The sums of a tile that met NaN, infinity or a value that could overflow are made again.
  let trusted = is_within(atomicLoad(&largest), 0x1p56f);
  for (var entry = 0; entry < 16; entry++) {
    let row = corner.x + 4 * own.x + entry / 4;
    let column = corner.y + 4 * own.y + entry % 4;
    if row >= rows.extents.x || column >= columns.extents.x { continue; }
    let start = place + vec4(row * rows.strides.x + column * columns.strides.x, row * rows.strides.y,
        column * columns.strides.z, 0);
    var total = from_pair(bitcast<vec2u>(vec2(real_sum[entry / 4][entry % 4],
        imaginary_sum[entry / 4][entry % 4])));
    if !trusted {
      total = Value0();
      for (var inner = 0; inner < columns.extents.y; inner++) {
        total = combine(total, term(start + inner * vec4(0, columns.strides.y, rows.strides.z, 0)));
      }
    }
    if job.numbers.x != 0 { total = combine(load0(start.x), total); }
    store(start.x, total);
  }
}
