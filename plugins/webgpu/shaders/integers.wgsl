// Every value travels as its bits, in a u32 or a vec2u. A function is named after its type and its primitive.
// Booleans use the int32 functions, and an int64 is its low word and its high word.

fn int32_add(a: u32, b: u32) -> u32 { return a + b; }
fn int32_subtract(a: u32, b: u32) -> u32 { return a - b; }
fn int32_multiply(a: u32, b: u32) -> u32 { return a * b; }
fn int32_negative(a: u32) -> u32 { return 0u - a; }
fn int32_absolute(a: u32) -> u32 { return bitcast<u32>(abs(bitcast<i32>(a))); }
fn int32_sign(a: u32) -> u32 { return bitcast<u32>(sign(bitcast<i32>(a))); }
fn int32_equal(a: u32, b: u32) -> bool { return a == b; }
fn int32_less(a: u32, b: u32) -> bool { return bitcast<i32>(a) < bitcast<i32>(b); }
fn int32_maximum(a: u32, b: u32) -> u32 { return select(a, b, int32_less(a, b)); }
fn int32_minimum(a: u32, b: u32) -> u32 { return select(b, a, int32_less(a, b)); }
fn int32_power(a: u32, b: u32) -> u32 { return int64_power(vec2(a, 0u), vec2(b, 0u)).x; }

fn widened(a: u32) -> vec2u { return vec2(a, 0u - (a >> 31)); }

fn wide_product(a: u32, b: u32) -> vec2u {
  let low = (a & 0xffff) * (b & 0xffff);
  let middle = (a >> 16) * (b & 0xffff) + (low >> 16);
  let other = (a & 0xffff) * (b >> 16) + (middle & 0xffff);
  return vec2(a * b, (a >> 16) * (b >> 16) + (middle >> 16) + (other >> 16));
}

fn int64_add(a: vec2u, b: vec2u) -> vec2u { return a + b + vec2(0u, u32(a.x + b.x < a.x)); }
fn int64_subtract(a: vec2u, b: vec2u) -> vec2u { return a - b - vec2(0u, u32(a.x < b.x)); }
fn int64_multiply(a: vec2u, b: vec2u) -> vec2u {
  return wide_product(a.x, b.x) + vec2(0u, a.x * b.y + a.y * b.x);
}
fn int64_negative(a: vec2u) -> vec2u { return int64_subtract(vec2u(), a); }
fn int64_absolute(a: vec2u) -> vec2u { return select(a, int64_negative(a), a.y >= SIGN); }
fn int64_sign(a: vec2u) -> vec2u { return widened(int32_sign(a.y | u32(a.x != 0))); }
fn int64_equal(a: vec2u, b: vec2u) -> bool { return all(a == b); }
fn int64_less(a: vec2u, b: vec2u) -> bool { return select(int32_less(a.y, b.y), a.x < b.x, a.y == b.y); }
fn int64_maximum(a: vec2u, b: vec2u) -> vec2u { return select(a, b, int64_less(a, b)); }
fn int64_minimum(a: vec2u, b: vec2u) -> vec2u { return select(b, a, int64_less(a, b)); }

fn int64_power(base: vec2u, exponent: vec2u) -> vec2u {
  var result = vec2(1u, 0u);
  var square = base;
  for (var rest = exponent; any(rest != vec2u()); rest = vec2((rest.x >> 1) | (rest.y << 31), rest.y >> 1)) {
    if (rest.x & 1) == 1 { result = int64_multiply(result, square); }
    square = int64_multiply(square, square);
  }
  return result;
}
