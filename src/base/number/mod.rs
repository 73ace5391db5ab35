//! The numeric tower, apart from any heap.
//!
//! Invariant: a value has one representation. An exact number uses the first variant that holds
//! it, ratios are in lowest terms, and no exact part is longer than [`MAX_BITS`]. The constructors
//! here see to that, and `tests.rs` checks it after every operation.

mod arithmetic;
mod big;
mod complex;
mod convert;
mod elementary;
mod format;
mod integer;
mod parse;
mod rational;
#[cfg(test)]
mod tests;

use std::fmt;

use num_bigint::BigInt;
use num_traits::{One, Signed, ToPrimitive, Zero};

pub use complex::Point;
pub use integer::Division;
pub use rational::Rounding;

/// The most bits in an exact integer, a numerator or a denominator: ten million decimal digits.
pub const MAX_BITS: u64 = 1 << 25;
/// The most bits in the denominators that `rationalize` works on, since it takes quadratic time.
pub const MAX_RATIONALIZE_BITS: u64 = 1 << 18;

/// `==` on numbers is Scheme's `eqv?`.
#[derive(Clone, Debug)]
pub enum Number {
    Int(i64),
    /// Never within the range of `Int`.
    Big(BigInt),
    /// Numerator and denominator. The denominator is at least 2.
    Ratio(i64, i64),
    /// A ratio with a part too large for `Ratio`.
    BigRatio(Box<(BigInt, BigInt)>),
    Float(f64),
    /// Inexact real and imaginary parts.
    Complex(f64, f64),
    /// Exact real and imaginary parts. The imaginary part is not zero.
    ExactComplex(Box<(Number, Number)>),
}

use Number::{Big, BigRatio, Complex, ExactComplex, Float, Int, Ratio};

const _: () = assert!(size_of::<Number>() <= 40);

/// Why an operation has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// Were it a byte, the number that shares its place in a `Result` would be copied in odd pieces.
#[repr(usize)]
pub enum NumberError {
    DivisionByZero,
    /// The result would pass [`MAX_BITS`].
    TooLarge,
    /// A denominator is past [`MAX_RATIONALIZE_BITS`].
    TooLargeToRationalize,
    /// An infinity or a NaN where an exact value is needed.
    NotFinite,
    /// A pole or singularity, such as the arctangent of `+i`.
    Undefined,
}

pub type Result<T = Number> = std::result::Result<T, NumberError>;

impl fmt::Display for NumberError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::DivisionByZero => f.write_str("division by zero"),
            Self::TooLarge => {
                write!(f, "number too large: the limit is {MAX_BITS} bits (ten million digits)")
            }
            Self::TooLargeToRationalize => {
                write!(f, "denominator too large: the limit is {MAX_RATIONALIZE_BITS} bits")
            }
            Self::NotFinite => f.write_str("an infinity or NaN has no exact value"),
            Self::Undefined => f.write_str("the result is undefined"),
        }
    }
}

impl std::error::Error for NumberError {}

/// Refuses a result of `bits` bits if that is past the limit.
fn check_size(bits: u64) -> Result<()> {
    if bits > MAX_BITS { Err(NumberError::TooLarge) } else { Ok(()) }
}

impl Number {
    /// How many bytes this number owns outside itself. Zero means that it need not be dropped.
    #[inline(always)]
    pub fn owned_bytes(&self) -> usize {
        let bytes = |n: &BigInt| n.iter_u64_digits().len() * 8;
        match self {
            Int(_) | Ratio(..) | Float(_) | Complex(..) => 0,
            Big(n) => bytes(n),
            BigRatio(parts) => size_of_val(&**parts) + bytes(&parts.0) + bytes(&parts.1),
            ExactComplex(parts) => Self::bytes_of_parts(parts),
        }
    }

    /// Apart, since a recursive function is never inlined.
    #[inline(never)]
    fn bytes_of_parts(parts: &(Number, Number)) -> usize {
        size_of_val(parts) + parts.0.owned_bytes() + parts.1.owned_bytes()
    }

    /// `n`, unless it is past the limit.
    #[inline(always)]
    fn integer(n: BigInt) -> Result {
        check_size(n.bits())?;
        Ok(n.into())
    }

    /// `n / d`, where the two are coprime, within the limit, and `d` is positive.
    fn ratio(n: BigInt, d: BigInt) -> Number {
        match (n.to_i64(), d.to_i64()) {
            _ if d.is_one() => n.into(),
            (Some(n), Some(d)) => Ratio(n, d),
            _ => BigRatio(Box::new((n, d))),
        }
    }

    /// As `ratio`, for parts that may be past the limit.
    fn coprime(n: BigInt, d: BigInt) -> Result {
        check_size(n.bits().max(d.bits()))?;
        Ok(Self::ratio(n, d))
    }

    /// `n / d` in lowest terms.
    fn fraction(n: &BigInt, d: &BigInt) -> Result {
        if d.is_zero() {
            return Err(NumberError::DivisionByZero);
        }
        let common = big::gcd(n, d) * d.signum();
        Self::coprime(rational::cancel(n, &common).into_owned(), rational::cancel(d, &common).into_owned())
    }

    /// `n / d` in lowest terms, where `d` is positive.
    #[inline]
    fn small_fraction(n: i128, d: i128) -> Result {
        if d == 1 {
            return Ok(n.into());
        }
        let common = big::gcd_u128(n.unsigned_abs(), d as u128) as i128;
        // Dividing double words is a library call.
        let cancel = |part: i128| match (i64::try_from(part), i64::try_from(common)) {
            (Ok(part), Ok(common @ 1..)) => (part / common).into(),
            _ => part / common,
        };
        let (n, d) = if common == 1 { (n, d) } else { (cancel(n), cancel(d)) };
        Ok(match (i64::try_from(n), i64::try_from(d)) {
            (Ok(n), Ok(1)) => Int(n),
            (Ok(n), Ok(d)) => Ratio(n, d),
            _ => Self::ratio(n.into(), d.into()),
        })
    }

    /// The number with the real parts `re` and `im`. It is inexact throughout if either is.
    pub fn rectangular(re: Number, im: Number) -> Number {
        match im {
            Int(0) => re,
            _ if re.is_exact() && im.is_exact() => ExactComplex(Box::new((re, im))),
            _ => Complex(re.to_f64(), im.to_f64()),
        }
    }

    /// The number with the real `magnitude` and `angle`.
    pub fn polar(magnitude: &Number, angle: &Number) -> Number {
        if matches!(magnitude, Int(0)) || matches!(angle, Int(0)) {
            return magnitude.clone();
        }
        let (length, (sin, cos)) = (magnitude.to_f64(), angle.to_f64().sin_cos());
        Complex(length * cos, length * sin)
    }

    pub fn is_exact(&self) -> bool {
        !matches!(self, Float(_) | Complex(..))
    }

    pub fn is_real(&self) -> bool {
        !matches!(self, Complex(..) | ExactComplex(_))
    }

    pub fn is_rational(&self) -> bool {
        self.is_real() && self.is_finite()
    }

    pub fn is_integer(&self) -> bool {
        self.is_exact_integer() || matches!(self, Float(x) if x.fract() == 0.0)
    }

    pub fn is_exact_integer(&self) -> bool {
        matches!(self, Int(_) | Big(_))
    }

    pub fn is_zero(&self) -> bool {
        matches!(self, Int(0) | Float(0.0) | Complex(0.0, 0.0))
    }

    pub fn is_finite(&self) -> bool {
        !self.has_float(|x| !x.is_finite())
    }

    pub fn is_infinite(&self) -> bool {
        self.has_float(f64::is_infinite)
    }

    pub fn is_nan(&self) -> bool {
        self.has_float(f64::is_nan)
    }

    fn has_float(&self, test: impl Fn(f64) -> bool) -> bool {
        match *self {
            Float(x) => test(x),
            Complex(re, im) => test(re) || test(im),
            _ => false,
        }
    }

    /// Whether this is an exact real number that overflows or underflows as a float.
    fn is_beyond_floats(&self) -> bool {
        matches!(self, Big(_) | BigRatio(_)) && !self.to_f64().is_normal()
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Number) -> bool {
        let same = |a: &f64, b: &f64| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
        match (self, other) {
            (Int(a), Int(b)) => a == b,
            (Big(a), Big(b)) => a == b,
            (Ratio(a, b), Ratio(c, d)) => a == c && b == d,
            (BigRatio(a), BigRatio(b)) => a == b,
            (Float(a), Float(b)) => same(a, b),
            (Complex(a, b), Complex(c, d)) => same(a, c) && same(b, d),
            (ExactComplex(a), ExactComplex(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Number {}

impl std::hash::Hash for Number {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        let bits = |x: &f64| if x.is_nan() { f64::NAN } else { *x }.to_bits();
        match self {
            Int(n) => n.hash(state),
            Big(n) => n.hash(state),
            Ratio(n, d) => (n, d).hash(state),
            BigRatio(parts) => parts.hash(state),
            Float(x) => bits(x).hash(state),
            Complex(re, im) => (bits(re), bits(im)).hash(state),
            ExactComplex(parts) => parts.hash(state),
        }
    }
}
