//! Conversions between exact and inexact numbers, and from Rust's own. Every conversion to a float
//! rounds once, to the nearest, with ties to even.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Float as _, One, Signed, ToPrimitive, Zero};

use super::Number::{self, Big, BigRatio, Complex, ExactComplex, Float, Int, Ratio};
use super::{NumberError, Result, big};

/// Integers up to this size are floats exactly.
const FLOAT_EXACT: u64 = 1 << f64::MANTISSA_DIGITS;

impl From<i64> for Number {
    fn from(n: i64) -> Number {
        Int(n)
    }
}

impl From<i128> for Number {
    #[inline]
    fn from(n: i128) -> Number {
        i64::try_from(n).map_or_else(|_| Big(n.into()), Int)
    }
}

impl From<BigInt> for Number {
    #[inline]
    fn from(n: BigInt) -> Number {
        // A closure would move `n` once more, in pieces that stall the processor.
        match n.to_i64() {
            Some(small) => Int(small),
            None => Big(n),
        }
    }
}

impl From<f64> for Number {
    fn from(x: f64) -> Number {
        Float(x)
    }
}

impl Number {
    /// The float nearest to the real part.
    #[inline]
    pub fn to_f64(&self) -> f64 {
        match self {
            Int(n) => *n as f64,
            Float(x) | Complex(x, _) => *x,
            Big(n) => n.to_i128().map_or_else(|| ratio_to_f64(n, &BigInt::one()), |n| n as f64),
            Ratio(n, d) if n.unsigned_abs().max(d.unsigned_abs()) <= FLOAT_EXACT => *n as f64 / *d as f64,
            Ratio(n, d) => ratio_to_f64(&BigInt::from(*n), &BigInt::from(*d)),
            BigRatio(parts) => ratio_to_f64(&parts.0, &parts.1),
            ExactComplex(parts) => parts.0.to_f64(),
        }
    }

    pub fn to_inexact(&self) -> Number {
        match self {
            Complex(re, im) => Complex(*re, *im),
            ExactComplex(parts) => Complex(parts.0.to_f64(), parts.1.to_f64()),
            real => Float(real.to_f64()),
        }
    }

    pub fn to_exact(&self) -> Result {
        match self {
            Float(x) => float_to_exact(*x),
            Complex(re, im) => Ok(Number::rectangular(float_to_exact(*re)?, float_to_exact(*im)?)),
            exact => Ok(exact.clone()),
        }
    }
}

pub(super) fn float_to_exact(x: f64) -> Result {
    if !x.is_finite() {
        return Err(NumberError::NotFinite);
    }
    if x.abs() < i64::MAX as f64 && (x as i64) as f64 == x {
        return Ok(Int(x as i64));
    }
    let (mantissa, exponent, sign) = x.integer_decode();
    let zeros = mantissa.trailing_zeros();
    let odd = BigInt::from((mantissa >> zeros) as i64 * i64::from(sign));
    match i32::from(exponent) + zeros as i32 {
        exponent @ 0.. => Ok((odd << exponent).into()),
        exponent => Number::coprime(odd, BigInt::one() << -exponent),
    }
}

/// The float nearest to `n / d`, where `d` is positive. The two need not be coprime.
pub(super) fn ratio_to_f64(n: &BigInt, d: &BigInt) -> f64 {
    let magnitude = magnitude_to_f64(n, d);
    if n.is_negative() { -magnitude } else { magnitude }
}

fn magnitude_to_f64(n: &BigInt, d: &BigInt) -> f64 {
    // The ratio lies strictly between 2^(scale - 1) and 2^(scale + 1).
    let scale = n.bits() as i64 - d.bits() as i64;
    if n.is_zero() || scale < -1076 {
        return 0.0;
    }
    if scale > 1025 {
        return f64::INFINITY;
    }
    // A quotient of 56 or 57 bits, with any remainder folded into its lowest, rounds as the ratio does.
    let exponent = scale - 56;
    let (quotient, remainder) =
        if exponent < 0 { big::div_rem(&(n << -exponent), d) } else { big::div_rem(n, &(d << exponent)) };
    let bits = quotient.iter_u64_digits().next().unwrap_or(0) | u64::from(!remainder.is_zero());

    let excess = (i64::from(bits.ilog2()) - 52).max(-1074 - exponent);
    let (kept, dropped, half) = (bits >> excess, bits & ((1 << excess) - 1), 1 << (excess - 1));
    let mantissa = kept + u64::from(dropped > half || (dropped == half && kept.is_odd()));
    // The mantissa's leading bit adds one to the exponent field, which suits subnormals and carries too.
    let field = (exponent + excess + 1074) as u64;
    f64::from_bits(((field << 52) + mantissa).min(f64::INFINITY.to_bits()))
}
