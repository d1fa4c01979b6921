// WGSL's own sin, cos and atan2 may be wrong from the fourth digit on, and its exp, log and pow lose digits
// too, so these are Taylor series. Arguments are reduced in integers, since a compiler may merge the parts of
// a constant that is split in floats.

const PI = 3.14159265358979;
const LN2 = 0.693147180559945;
const LOG10E = 0.434294481903252;
// Below this, each odd function here equals its argument to rounding.
const TINY = 0x1p-25f;

// The binary digits of 1/2π, after a word of zeros.
var<private> turns_per_radian: array<u32, 8> =
  array<u32, 8>(0, 0x28be60db, 0x9391054a, 0x7f09d5f4, 0x7d4d3770, 0x36d8a566, 0x4f10e410, 0x7f9458ea);

// For |x| up to 0.5.
fn expm1_series(x: f32) -> f32 {
  let tail = 1.0 / 120 + x * (1.0 / 720 + x * (1.0 / 5040 + x * (1.0 / 40320)));
  return x + x * x * (0.5 + x * (1.0 / 6 + x * (1.0 / 24 + x * tail)));
}

// log((1 + x)/(1 − x)), for |x| up to 0.25.
fn log_series(x: f32) -> f32 {
  let s = x * x;
  return 2 * x + 2 * x * s * (1.0 / 3 + s * (1.0 / 5 + s * (1.0 / 7 + s * (1.0 / 9 + s * (1.0 / 11)))));
}

// A fixed-point number is an int64 with 32 bits of fraction.
fn fixed_point(x: f32) -> vec2u {
  let size = vec2(u32(fract(abs(x)) * 0x1p32f), u32(abs(x)));
  return select(size, int64_negative(size), x < 0);
}

// 2^power · factor, for a fixed-point power and a finite factor.
fn exp2_times(power: vec2u, factor: u32) -> u32 {
  let rest = 1 + expm1_series(f32(bitcast<i32>(power.x)) * (LN2 * 0x1p-32));
  let parts = split(factor);
  let whole = bitcast<i32>(power.y + (power.x >> 31));
  return scaled(bits(rest * f32(parts.mantissa)), whole + parts.exponent) | (factor & SIGN);
}

// e^a · factor, which may be finite where e^a is not.
fn exp_times(a: u32, factor: u32) -> u32 {
  if is_nan(a) | is_nan(factor) { return NAN; }
  // e^250 overflows with any factor. The constant is 2^31/ln 2.
  let product = wide_product(u32(round(real(min(a & ~SIGN, bits(250.0))) * 0x1p24f)), 3098164009u);
  let size = vec2((product.y << 9) | (product.x >> 23), product.y >> 23);
  return exp2_times(select(size, int64_negative(size), a >= SIGN), factor);
}

fn float32_exp(a: u32) -> u32 { return exp_times(a, ONE); }

fn float32_expm1(a: u32) -> u32 {
  if is_within(a, TINY) { return a; }
  if is_within(a, 0.5) { return bits(expm1_series(real(a))); }
  return exact_add(float32_exp(a), ONE | SIGN);
}

fn float32_tanh(a: u32) -> u32 {
  if is_within(a, TINY) | is_nan(a) { return a; }
  if !is_within(a, 10.0) { return (a & SIGN) | ONE; }
  let growth = real(float32_expm1(bits(2 * abs(real(a)))));
  return (a & SIGN) | bits(min(growth / (growth + 2), 1.0));
}

// log a = exponent · ln 2 + rest, with the rest as small as it can be.
struct Logarithm { exponent: i32, rest: f32 }

fn logarithm(a: u32) -> Logarithm {
  let parts = split(a);
  let high = f32(parts.mantissa) > sqrt(2.0) * 0x1p23;
  let one = select(0x800000, 0x1000000, high);
  let mantissa = i32(parts.mantissa);
  return Logarithm(parts.exponent + 23 + i32(high), log_series(f32(mantissa - one) / f32(mantissa + one)));
}

fn log_times(a: u32, factor: f32) -> u32 {
  if is_zero(a) { return SIGN | INFINITY; }
  if a >= INFINITY { return select(NAN, a, a == INFINITY); }
  let parts = logarithm(a);
  return bits(f32(parts.exponent) * (LN2 * factor) + parts.rest * factor);
}

fn float32_log(a: u32) -> u32 { return log_times(a, 1.0); }
fn float32_log10(a: u32) -> u32 { return log_times(a, LOG10E); }

fn float32_log1p(a: u32) -> u32 {
  if is_within(a, TINY) { return a; }
  if is_within(a, 0.4) { return bits(log_series(real(a) / (2 + real(a)))); }
  return float32_log(exact_add(a, ONE));
}

fn float32_power(base: u32, exponent: u32) -> u32 {
  if is_zero(exponent) | (base == ONE) { return ONE; }
  if is_nan(base) | is_nan(exponent) { return NAN; }
  let size = base & ~SIGN;
  let times = real(min(exponent & ~SIGN, bits(0x1p40f)));
  let whole = (times >= 1) & (floor(times) == times);
  if (base > SIGN) & !is_infinite(base) & !whole { return NAN; }
  let sign_bit = select(0u, base & SIGN, whole & (floor(times * 0.5) != times * 0.5));
  if size == ONE { return sign_bit | ONE; }

  // Small whole powers of whole numbers must come out whole.
  if whole & (times <= 16) & (exponent < SIGN) {
    var result = base;
    for (var count = u32(times); count > 1; count--) { result = exact_multiply(result, base); }
    return result;
  }
  let power = select(times, -times, exponent >= SIGN);
  let parts = logarithm(size);
  let rest = power * parts.rest * (1 / LN2);
  if (size == 0) | (size == INFINITY) | (abs(rest + power * f32(parts.exponent)) > 300) {
    return sign_bit | select(0u, INFINITY, (size > ONE) == (exponent < SIGN));
  }
  let main_part = int64_multiply(fixed_point(clamp(power, -1e3, 1e3)), widened(bitcast<u32>(parts.exponent)));
  return exp2_times(int64_add(main_part, fixed_point(rest)), sign_bit | ONE);
}

fn turn_digits(first: u32) -> u32 {
  let shift = first & 31;
  let word = first >> 5;
  return (turns_per_radian[word] << shift) | ((turns_per_radian[word + 1] >> 1) >> (31 - shift));
}

// The cosine and the sine.
fn phasor(a: u32) -> vec2u {
  if !float32_is_finite(a) { return vec2(NAN); }
  if is_within(a, TINY) { return vec2(ONE, a); }
  var x = abs(real(a));
  var quadrant = 0u;
  if !is_within(a, PI / 4) {
    // Earlier digits only add whole turns. These give the fraction of a turn to 64 bits, at any size.
    let parts = split(a);
    let first = u32(parts.exponent + 32);
    let digits = vec2(turn_digits(first + 32), turn_digits(first));
    let carried = wide_product(parts.mantissa, turn_digits(first + 64)).y;
    let turn = int64_add(int64_multiply(vec2(parts.mantissa, 0u), digits), vec2(carried, 0u));
    quadrant = (turn.y + 0x20000000) >> 30;
    x = real(float32_from_int64(turn - vec2(0u, quadrant << 30))) * (PI * 0x1p-63);
  }
  let s = x * x;
  let sine = bits(x - x * s * (1.0 / 6 - s * (1.0 / 120 - s * (1.0 / 5040 - s * (1.0 / 362880)))));
  let tail = 1.0 / 720 - s * (1.0 / 40320 - s * (1.0 / 3628800));
  let cosine = bits(1 - s * (0.5 - s * (1.0 / 24 - s * tail)));
  let turned = select(vec2(cosine, sine), vec2(sine ^ SIGN, cosine), (quadrant & 1) == 1);
  return turned ^ vec2((quadrant & 2) << 30) ^ vec2(0u, a & SIGN);
}

fn float32_cos(a: u32) -> u32 { return phasor(a).x; }
fn float32_sin(a: u32) -> u32 { return phasor(a).y; }
fn float32_angle(a: u32) -> u32 { return select(select(0u, bits(PI), a >= SIGN), NAN, is_nan(a)); }

fn complex64_angle(z: vec2u) -> u32 {
  if is_nan(z.x) | is_nan(z.y) { return NAN; }
  let size = z & vec2(~SIGN);
  var ratio = float32_divide(min(size.x, size.y), max(size.x, size.y));
  if size.x == size.y { ratio = select(ONE, 0u, size.x == 0); }
  if is_within(ratio, TINY) & (z.x < SIGN) & (size.y <= size.x) { return ratio | (z.y & SIGN); }

  let far = real(ratio) > sqrt(2.0) - 1;
  let x = select(real(ratio), (real(ratio) - 1) / (real(ratio) + 1), far);
  let s = x * x;
  let tail = 1.0 / 9 - s * (1.0 / 11 - s * (1.0 / 13 - s * (1.0 / 15 - s * (1.0 / 17))));
  var angle = x - x * s * (1.0 / 3 - s * (1.0 / 5 - s * (1.0 / 7 - s * tail))) + select(0.0, PI / 4, far);
  if size.y > size.x { angle = PI / 2 - angle; }
  if z.x >= SIGN { angle = PI - angle; }
  return bits(angle) | (z.y & SIGN);
}
