// WGSL lets NaN, infinity and overflow give any value, and may flush subnormals. So these are told by their
// bits and handled with integers, and only values of ordinary size reach the floating-point unit.

const SIGN = 0x80000000u;
const INFINITY = 0x7f800000u;
const NAN = 0x7fc00000u;
const ONE = 0x3f800000u;

fn real(a: u32) -> f32 { return bitcast<f32>(a); }
fn bits(a: f32) -> u32 { return bitcast<u32>(a); }

fn float32_absolute(a: u32) -> u32 { return a & ~SIGN; }
fn float32_negative(a: u32) -> u32 { return a ^ SIGN; }
fn float32_conjugate(a: u32) -> u32 { return a; }
fn float32_is_finite(a: u32) -> bool { return (a & ~SIGN) < INFINITY; }
fn is_infinite(a: u32) -> bool { return (a & ~SIGN) == INFINITY; }
fn is_nan(a: u32) -> bool { return (a & ~SIGN) > INFINITY; }
fn is_zero(a: u32) -> bool { return (a & ~SIGN) == 0; }
fn is_within(a: u32, bound: f32) -> bool { return (a & ~SIGN) < bits(bound); }
// Sums and products of a few such values neither overflow nor underflow.
fn is_ordinary(a: u32) -> bool { return is_within(a, 0x1p48f) & (is_zero(a) | !is_within(a, 0x1p-48f)); }
fn float32_sign(a: u32) -> u32 { return select((a & SIGN) | ONE, a, is_zero(a) | is_nan(a)); }

fn ordered(a: u32) -> i32 { return select(1, -1, a >= SIGN) * i32(a & ~SIGN); }
fn float32_equal(a: u32, b: u32) -> bool { return !is_nan(a) & (ordered(a) == ordered(b)); }
fn float32_less(a: u32, b: u32) -> bool { return !is_nan(a) & !is_nan(b) & (ordered(a) < ordered(b)); }
fn float32_maximum(a: u32, b: u32) -> u32 { return select(b, a, float32_less(b, a) | is_nan(a)); }
fn float32_minimum(a: u32, b: u32) -> u32 { return select(b, a, float32_less(a, b) | is_nan(a)); }

// A finite magnitude as mantissa · 2^exponent, with a mantissa of 24 bits, or of 0 below all other exponents.
struct Split { mantissa: u32, exponent: i32 }

fn split(a: u32) -> Split {
  let field = (a >> 23) & 0xff;
  let mantissa = (a & 0x7fffff) | (min(field, 1u) << 23);
  let shift = countLeadingZeros(mantissa) - 8;
  return Split(mantissa << shift, select(i32(max(field, 1u)) - 150 - i32(shift), -400, mantissa == 0));
}

// The float nearest to mantissa · 2^exponent, with ties to even.
fn rounded(sign_bit: u32, mantissa: u32, exponent: i32) -> u32 {
  let zeros = countLeadingZeros(mantissa);
  let field = exponent + 158 - i32(zeros);
  let dropped = u32(8 + clamp(1 - field, 0, 24));
  let kept = ((mantissa << zeros) >> 1) >> (dropped - 1);
  let rest = (mantissa << zeros) << (32 - dropped);
  let size = (u32(clamp(field - 1, 0, 254)) << 23) + kept + u32((rest | (kept & 1)) > SIGN);
  return sign_bit | select(min(size, INFINITY), 0u, (mantissa == 0) | (field < -23));
}

// a · 2^exponent.
fn scaled(a: u32, exponent: i32) -> u32 {
  let parts = split(a);
  return select(a, rounded(a & SIGN, parts.mantissa, parts.exponent + exponent), float32_is_finite(a));
}

fn exponent_of(a: u32) -> i32 { return split(a).exponent + 23; }

// The last bit records whether anything was lost, which is all that rounding needs of it.
fn shifted_down(a: u32, distance: u32) -> u32 {
  let shift = min(distance, 31u);
  return (a >> shift) | u32(((a >> shift) << shift) != a);
}

fn float32_from_int64(a: vec2u) -> u32 {
  let size = int64_absolute(a);
  let excess = 32 - countLeadingZeros(size.y);
  let top = (size.y << (32 - excess)) | select(shifted_down(size.x, excess), u32(size.x != 0), excess == 32);
  return rounded(a.y & SIGN, top, i32(excess));
}

// These two give IEEE's bits on any adapter, and no compiler can fuse or reorder them.
fn exact_add(a: u32, b: u32) -> u32 {
  let swapped = (a & ~SIGN) < (b & ~SIGN);
  let large = select(a, b, swapped);
  let small = select(b, a, swapped);
  if large == (small ^ SIGN) { return select(NAN, 0u, float32_is_finite(large)); }
  if !float32_is_finite(large) { return large; }
  let first = split(large);
  let second = split(small);
  let term = shifted_down(second.mantissa << 6, u32(first.exponent - second.exponent));
  return rounded(large & SIGN, (first.mantissa << 6) + select(term, 0u - term, (a ^ b) >= SIGN),
      first.exponent - 6);
}

fn exact_multiply(a: u32, b: u32) -> u32 {
  let sign_bit = (a ^ b) & SIGN;
  if !(float32_is_finite(a) & float32_is_finite(b)) {
    return select(sign_bit | INFINITY, NAN, is_nan(a) | is_nan(b) | is_zero(a) | is_zero(b));
  }
  let first = split(a);
  let second = split(b);
  let product = wide_product(first.mantissa, second.mantissa);
  return rounded(sign_bit, (product.y << 16) | shifted_down(product.x, 16),
      first.exponent + second.exponent + 16);
}

fn float32_add(a: u32, b: u32) -> u32 {
  if is_ordinary(a) & is_ordinary(b) { return bits(real(a) + real(b)) | (a & b & SIGN); }
  return exact_add(a, b);
}

fn float32_multiply(a: u32, b: u32) -> u32 {
  if is_ordinary(a) & is_ordinary(b) { return (bits(real(a) * real(b)) & ~SIGN) | ((a ^ b) & SIGN); }
  return exact_multiply(a, b);
}

fn float32_subtract(a: u32, b: u32) -> u32 { return float32_add(a, b ^ SIGN); }
fn float32_absolute_squared(a: u32) -> u32 { return float32_multiply(a, a); }

fn float32_divide(a: u32, b: u32) -> u32 {
  let sign_bit = (a ^ b) & SIGN;
  if is_nan(a) | is_nan(b) | (is_zero(a) & is_zero(b)) | (is_infinite(a) & is_infinite(b)) { return NAN; }
  if is_infinite(a) | is_zero(b) { return sign_bit | INFINITY; }
  if is_zero(a) | is_infinite(b) { return sign_bit; }
  // WGSL's quotient may be 2.5 ULP off, which is 10 here. The remainder of a low estimate corrects it.
  let top = split(a);
  let bottom = split(b);
  let estimate = u32(f32(top.mantissa) / f32(bottom.mantissa) * 0x1p25f) - 32;
  let rest = (top.mantissa << 25) - estimate * bottom.mantissa;
  let quotient = ((estimate + rest / bottom.mantissa) << 1) | u32(rest % bottom.mantissa != 0);
  return rounded(sign_bit, quotient, top.exponent - bottom.exponent - 26);
}

fn float32_sqrt(a: u32) -> u32 {
  if is_zero(a) | (a == INFINITY) { return a; }
  if a > INFINITY { return NAN; }
  let half = exponent_of(a) >> 1;
  return scaled(bits(sqrt(real(scaled(a, -2 * half)))), half);
}

fn float32_rsqrt(a: u32) -> u32 { return float32_divide(ONE, float32_sqrt(a)); }
