// Built on the real functions, so a part that is not finite gives the limit or NaN, and never a wrong number.

fn pair(z: vec2u) -> vec2f { return bitcast<vec2f>(z); }
fn times(a: vec2f, b: vec2f) -> vec2f { return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
fn largest_part(z: vec2u) -> u32 { return max(z.x & ~SIGN, z.y & ~SIGN); }
fn has_infinity(z: vec2u) -> bool { return is_infinite(z.x) | is_infinite(z.y); }
fn both_scaled(z: vec2u, exponent: i32) -> vec2u {
  return vec2(scaled(z.x, exponent), scaled(z.y, exponent));
}
fn both_divided(z: vec2u, by: u32) -> vec2u { return vec2(float32_divide(z.x, by), float32_divide(z.y, by)); }

fn complex64_negative(z: vec2u) -> vec2u { return z ^ vec2(SIGN); }
fn complex64_conjugate(z: vec2u) -> vec2u { return z ^ vec2(0u, SIGN); }
fn complex64_is_finite(z: vec2u) -> bool { return largest_part(z) < INFINITY; }
fn complex64_equal(a: vec2u, b: vec2u) -> bool { return float32_equal(a.x, b.x) & float32_equal(a.y, b.y); }
fn complex64_add(a: vec2u, b: vec2u) -> vec2u { return vec2(float32_add(a.x, b.x), float32_add(a.y, b.y)); }
fn complex64_subtract(a: vec2u, b: vec2u) -> vec2u { return complex64_add(a, complex64_negative(b)); }

fn exact_complex_add(a: vec2u, b: vec2u) -> vec2u { return vec2(exact_add(a.x, b.x), exact_add(a.y, b.y)); }

fn exact_complex_multiply(a: vec2u, b: vec2u) -> vec2u {
  return exact_complex_add(vec2(exact_multiply(a.x, b.x), exact_multiply(a.x, b.y)),
                           vec2(exact_multiply(a.y, b.y) ^ SIGN, exact_multiply(a.y, b.x)));
}

fn complex64_multiply(a: vec2u, b: vec2u) -> vec2u {
  if is_ordinary(largest_part(a)) & is_ordinary(largest_part(b)) {
    return bitcast<vec2u>(times(pair(a), pair(b)));
  }
  return exact_complex_multiply(a, b);
}

fn complex64_absolute_squared(z: vec2u) -> u32 {
  if is_ordinary(largest_part(z)) { return bits(dot(pair(z), pair(z))); }
  return exact_add(exact_multiply(z.x, z.x), exact_multiply(z.y, z.y));
}

// A finite value as parts · 2^exponent, with the larger part between 1 and 2.
struct Normalized { parts: vec2f, exponent: i32 }

fn normalized(z: vec2u) -> Normalized {
  let exponent = exponent_of(largest_part(z));
  return Normalized(pair(both_scaled(z, -exponent)), exponent);
}

fn complex64_absolute(z: vec2u) -> u32 {
  if !complex64_is_finite(z) { return select(NAN, INFINITY, has_infinity(z)); }
  if is_zero(z.x) | is_zero(z.y) { return largest_part(z); }
  let normal = normalized(z);
  return scaled(bits(length(normal.parts)), normal.exponent);
}

fn complex64_sign(z: vec2u) -> vec2u {
  if largest_part(z) == 0 { return z; }
  return both_divided(z, complex64_absolute(z));
}

fn complex64_divide(a: vec2u, b: vec2u) -> vec2u {
  if is_zero(b.y) { return both_divided(a, b.x); }
  if !complex64_is_finite(b) { return vec2(select(NAN, 0u, has_infinity(b) & complex64_is_finite(a))); }
  if !complex64_is_finite(a) { return exact_complex_multiply(a, complex64_conjugate(b)); }
  let top = normalized(a);
  let bottom = normalized(b);
  let quotient = times(top.parts, bottom.parts * vec2(1.0, -1.0)) / dot(bottom.parts, bottom.parts);
  return both_scaled(bitcast<vec2u>(quotient), top.exponent - bottom.exponent);
}

fn complex64_sqrt(z: vec2u) -> vec2u {
  if is_infinite(z.y) { return vec2(INFINITY, z.y); }
  if largest_part(z) == 0 { return vec2(0u, z.y); }
  var large = select(NAN, INFINITY, is_infinite(z.x));
  if complex64_is_finite(z) {
    let normal = normalized(z);
    let sum = (abs(normal.parts.x) + length(normal.parts)) * select(0.5, 1.0, (normal.exponent & 1) == 1);
    large = scaled(bits(sqrt(sum)), normal.exponent >> 1);
  }
  let small = float32_divide(z.y & ~SIGN, scaled(large, 1));
  return select(vec2(large, small), vec2(small, large), z.x >= SIGN) | vec2(0u, z.y & SIGN);
}

fn complex64_rsqrt(z: vec2u) -> vec2u { return complex64_divide(vec2(ONE, 0u), complex64_sqrt(z)); }

fn complex64_exp(z: vec2u) -> vec2u {
  if z.x == (SIGN | INFINITY) { return vec2u(); }
  let direction = phasor(z.y);
  return vec2(exp_times(z.x, direction.x), select(exp_times(z.x, direction.y), z.y, is_zero(z.y)));
}

fn complex64_expm1(z: vec2u) -> vec2u {
  let whole = complex64_exp(z);
  if !(is_within(z.x, 1.0) & float32_is_finite(z.y)) { return vec2(exact_add(whole.x, ONE | SIGN), whole.y); }
  let half = real(float32_sin(scaled(z.y, -1)));
  let fall = 2 * half * half;
  return vec2(bits(real(float32_expm1(z.x)) * (1 - fall) - fall), whole.y);
}

fn complex64_log(z: vec2u) -> vec2u {
  if !complex64_is_finite(z) | (largest_part(z) == 0) {
    return vec2(select(select(NAN, INFINITY, has_infinity(z)), SIGN | INFINITY, largest_part(z) == 0),
        complex64_angle(z));
  }
  let normal = normalized(z);
  let square = logarithm(bits(dot(normal.parts, normal.parts)));
  return vec2(bits(0.5 * (f32(square.exponent + 2 * normal.exponent) * LN2 + square.rest)),
      complex64_angle(z));
}

fn complex64_log10(z: vec2u) -> vec2u {
  let natural = complex64_log(z);
  return vec2(exact_multiply(natural.x, bits(LOG10E)), exact_multiply(natural.y, bits(LOG10E)));
}

fn complex64_log1p(z: vec2u) -> vec2u {
  let whole = complex64_log(vec2(exact_add(z.x, ONE), z.y));
  if !is_within(largest_part(z), 0.35) { return whole; }
  return vec2(scaled(float32_log1p(bits(2 * real(z.x) + dot(pair(z), pair(z)))), -1), whole.y);
}

fn complex64_power(base: vec2u, exponent: vec2u) -> vec2u {
  if largest_part(exponent) == 0 { return vec2(ONE, 0u); }
  return complex64_exp(exact_complex_multiply(exponent, complex64_log(base)));
}

// cosh a and sinh a, for |a| below 20.
fn hyperbolic(a: u32) -> vec2f {
  let growth = real(float32_expm1(a & ~SIGN));
  let sine = 0.5 * (growth + growth / (growth + 1));
  return vec2(sine + 1 / (growth + 1), select(sine, -sine, a >= SIGN));
}

// The first factor times cosh a, and the second times sinh a.
fn hyperbolic_times(a: u32, factors: vec2u) -> vec2u {
  if is_within(a, 20.0) {
    let both = bitcast<vec2u>(hyperbolic(a));
    return vec2(exact_multiply(both.x, factors.x), exact_multiply(both.y, factors.y));
  }
  let halves = both_scaled(factors, -1);
  return vec2(exp_times(a & ~SIGN, halves.x), exp_times(a & ~SIGN, halves.y ^ (a & SIGN)));
}

fn complex64_sin(z: vec2u) -> vec2u { return hyperbolic_times(z.y, phasor(z.x).yx); }
fn complex64_cos(z: vec2u) -> vec2u { return hyperbolic_times(z.y, complex64_conjugate(phasor(z.x))); }

fn complex64_tanh(z: vec2u) -> vec2u {
  if is_infinite(z.x) { return vec2((z.x & SIGN) | ONE, 0u); }
  if !complex64_is_finite(z) { return vec2(NAN, select(NAN, z.y, is_zero(z.y))); }
  let direction = pair(phasor(z.y));
  let turn = direction.x * direction.y;
  if !is_within(z.x, 20.0) {
    return vec2((z.x & SIGN) | ONE, exp_times(scaled(z.x | SIGN, 1), bits(4 * turn)));
  }
  let both = hyperbolic(z.x);
  return bitcast<vec2u>(vec2(both.x * both.y, turn) / (both.y * both.y + direction.x * direction.x));
}
