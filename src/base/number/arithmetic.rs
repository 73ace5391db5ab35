//! The four operations and comparison, on numbers of any kinds.

use std::borrow::Cow;
use std::cmp::Ordering;

use num_bigint::BigInt;
use num_traits::Signed;

use super::Number::{self, Big, BigRatio, Complex, ExactComplex, Float, Int, Ratio};
use super::complex::Point;
use super::convert::float_to_exact;
use super::rational::{self, Fraction};
use super::{NumberError, Result, big, check_size};

type Operation = fn(&Number, &Number) -> Result;

/// Two numbers, brought to the simplest kind that holds both.
enum Operands<'n> {
    /// Numerators and denominators of at most 64 bits, so cross products cannot overflow.
    Small([i128; 2], [i128; 2]),
    Integers(Cow<'n, BigInt>, Cow<'n, BigInt>),
    Fractions(Fraction<'n>, Fraction<'n>),
    Floats(f64, f64),
    Points(Point, Point),
    ExactComplex([&'n Number; 2], [&'n Number; 2]),
}

#[inline(always)]
fn operands<'n>(a: &'n Number, b: &'n Number) -> Operands<'n> {
    if let (Some(a), Some(b)) = (a.as_small_fraction(), b.as_small_fraction()) {
        Operands::Small(a.map(i128::from), b.map(i128::from))
    } else if !a.is_exact() || !b.is_exact() {
        match a.is_real() && b.is_real() {
            true => Operands::Floats(a.to_f64(), b.to_f64()),
            false => Operands::Points(a.to_point(), b.to_point()),
        }
    } else if let (Some(a), Some(b)) = (a.as_bigint(), b.as_bigint()) {
        Operands::Integers(a, b)
    } else if let (Some(a), Some(b)) = (a.as_fraction(), b.as_fraction()) {
        Operands::Fractions(a, b)
    } else {
        Operands::ExactComplex(a.exact_parts(), b.exact_parts())
    }
}

/// The product of two integers, refused before any work if it would be far past the limit.
pub(super) fn checked_mul(a: &BigInt, b: &BigInt) -> Result<BigInt> {
    check_size((a.bits() + b.bits()).saturating_sub(1))?;
    Ok(big::mul(a, b))
}

impl Number {
    pub fn add(&self, other: &Number) -> Result {
        if let Some(n) = self.double_words(other).and_then(|(a, b)| a.checked_add(b)) {
            return Ok(n.into());
        }
        match operands(self, other) {
            Operands::Small([a, b], [c, d]) => Number::small_fraction(a * d + c * b, b * d),
            Operands::Integers(a, b) => Number::integer(&*a + &*b),
            Operands::Fractions(a, b) => rational::sum(&a, &b, |a, b| a + b),
            Operands::Floats(a, b) => {
                Ok(Float(self.apply_exactly(other, Number::add, false).unwrap_or(a + b)))
            }
            Operands::Points(..) if self.has_part_beyond_floats(other) => self.by_parts(other, Number::add),
            Operands::Points(a, b) => Ok((a + b).into()),
            Operands::ExactComplex([a, b], [c, d]) => Ok(Number::rectangular(a.add(c)?, b.add(d)?)),
        }
    }

    pub fn sub(&self, other: &Number) -> Result {
        if let Some(n) = self.double_words(other).and_then(|(a, b)| a.checked_sub(b)) {
            return Ok(n.into());
        }
        match operands(self, other) {
            Operands::Small([a, b], [c, d]) => Number::small_fraction(a * d - c * b, b * d),
            Operands::Integers(a, b) => Number::integer(&*a - &*b),
            Operands::Fractions(a, b) => rational::sum(&a, &b, |a, b| a - b),
            Operands::Floats(a, b) => {
                Ok(Float(self.apply_exactly(other, Number::sub, false).unwrap_or(a - b)))
            }
            Operands::Points(..) if self.has_part_beyond_floats(other) => self.by_parts(other, Number::sub),
            Operands::Points(a, b) => Ok((a - b).into()),
            Operands::ExactComplex([a, b], [c, d]) => Ok(Number::rectangular(a.sub(c)?, b.sub(d)?)),
        }
    }

    pub fn mul(&self, other: &Number) -> Result {
        if let Some(n) = self.double_words(other).and_then(|(a, b)| a.checked_mul(b)) {
            return Ok(n.into());
        }
        match operands(self, other) {
            Operands::Small([a, b], [c, d]) => Number::small_fraction(a * c, b * d),
            Operands::Integers(a, b) => Number::integer(checked_mul(&a, &b)?),
            Operands::Fractions(a, b) => rational::product([&a.0, &a.1], [&b.0, &b.1]),
            Operands::Floats(a, b) => {
                Ok(Float(self.apply_exactly(other, Number::mul, true).unwrap_or(a * b)))
            }
            Operands::Points(..) if self.is_beyond_floats() => other.mul(self),
            Operands::Points(..) if other.is_beyond_floats() => self.scale_parts(other, Number::mul),
            // A real factor has no imaginary zero to turn an infinity into a NaN.
            Operands::Points(a, b) if self.is_real() => Ok(b.scale(a.re).into()),
            Operands::Points(a, b) if other.is_real() => Ok(a.scale(b.re).into()),
            Operands::Points(a, b) => Ok((a * b).into()),
            Operands::ExactComplex([a, b], [c, d]) => {
                Ok(Number::rectangular(a.mul(c)?.sub(&b.mul(d)?)?, a.mul(d)?.add(&b.mul(c)?)?))
            }
        }
    }

    /// Dividing by exact zero is an error, whatever the dividend.
    pub fn div(&self, other: &Number) -> Result {
        if matches!(other, Int(0)) {
            return Err(NumberError::DivisionByZero);
        }
        match operands(self, other) {
            Operands::Small([a, b], [c, d]) => Number::small_fraction(a * d * c.signum(), b * c.abs()),
            Operands::Integers(a, b) => Number::fraction(&a, &b),
            Operands::Fractions(a, b) => rational::product([&a.0, &a.1], [&b.1, &b.0]),
            Operands::Floats(a, b) => {
                Ok(Float(self.apply_exactly(other, Number::div, true).unwrap_or(a / b)))
            }
            Operands::Points(..) if other.is_beyond_floats() => self.scale_parts(other, Number::div),
            Operands::Points(a, b) if other.is_real() => Ok(Complex(a.re / b.re, a.im / b.re)),
            Operands::Points(a, b) => Ok((a / b).into()),
            Operands::ExactComplex([a, b], [c, Int(0)]) => Ok(Number::rectangular(a.div(c)?, b.div(c)?)),
            Operands::ExactComplex(_, [c, d]) => {
                self.mul(&Number::rectangular(c.clone(), d.neg()))?.div(&other.norm()?)
            }
        }
    }

    fn has_part_beyond_floats(&self, other: &Number) -> bool {
        [self, other]
            .iter()
            .any(|z| z.is_exact() && z.exact_parts().iter().any(|part| part.is_beyond_floats()))
    }

    /// The inexact sum or difference of two numbers, a part at a time.
    fn by_parts(&self, other: &Number, operation: Operation) -> Result {
        let re = operation(&self.real_part(), &other.real_part())?;
        Ok(Complex(re.to_f64(), operation(&self.imaginary_part(), &other.imaginary_part())?.to_f64()))
    }

    /// The product or quotient of an inexact complex number and a real one.
    fn scale_parts(&self, real: &Number, operation: Operation) -> Result {
        Ok(Complex(
            operation(&self.real_part(), real)?.to_f64(),
            operation(&self.imaginary_part(), real)?.to_f64(),
        ))
    }

    /// An operation on a float and an exact number that no float is near, such as 10^400. If it
    /// `scales`, a zero has a sign that the result must keep.
    fn apply_exactly(&self, other: &Number, operation: Operation, scales: bool) -> Option<f64> {
        if !self.is_beyond_floats() && !other.is_beyond_floats() {
            return None;
        }
        let exact = |n: &Number| n.to_exact().ok().filter(|n| !(scales && n.is_zero()));
        match (exact(self), exact(other)) {
            (Some(a), Some(b)) => operation(&a, &b).ok().map(|result| result.to_f64()),
            // With such a zero, an infinity or a NaN, only the exact number's sign matters.
            _ => {
                let tame = |n: &Number| if n.is_exact() { Float(n.to_f64().signum()) } else { n.clone() };
                operation(&tame(self), &tame(other)).ok().map(|result| result.to_f64())
            }
        }
    }

    pub fn neg(&self) -> Number {
        match self {
            Int(n) => (-i128::from(*n)).into(),
            Big(n) => (-n).into(),
            Ratio(n, d) => Number::ratio(-BigInt::from(*n), (*d).into()),
            BigRatio(parts) => Number::ratio(-&parts.0, parts.1.clone()),
            Float(x) => Float(-x),
            Complex(re, im) => Complex(-re, -im),
            ExactComplex(parts) => Number::rectangular(parts.0.neg(), parts.1.neg()),
        }
    }

    /// How a real number compares with zero. `None` for a NaN or a number that is not real.
    pub fn sign(&self) -> Option<Ordering> {
        let of_big = |n: &BigInt| Some(if n.is_negative() { Ordering::Less } else { Ordering::Greater });
        match self {
            Int(n) | Ratio(n, _) => Some(n.cmp(&0)),
            Big(n) => of_big(n),
            BigRatio(parts) => of_big(&parts.0),
            Float(x) => x.partial_cmp(&0.0),
            Complex(..) | ExactComplex(_) => None,
        }
    }

    pub fn is_negative(&self) -> bool {
        self.sign() == Some(Ordering::Less)
    }

    /// Orders real numbers by their true values, so it is transitive across exactness. `None` if
    /// either is a NaN or is not real.
    pub fn compare(&self, other: &Number) -> Option<Ordering> {
        match operands(self, other) {
            Operands::Small([a, b], [c, d]) => Some((a * d).cmp(&(c * b))),
            Operands::Integers(a, b) => Some(a.cmp(&b)),
            Operands::Fractions(a, b) if a.0.sign() != b.0.sign() || a.1 == b.1 => Some(a.0.cmp(&b.0)),
            Operands::Fractions(a, b) => Some(big::mul(&a.0, &b.1).cmp(&big::mul(&b.0, &a.1))),
            // Rounding keeps order, so only a tie needs a closer look.
            Operands::Floats(a, b) if a != b => a.partial_cmp(&b),
            Operands::Floats(x, _) => match (self.is_exact(), other.is_exact()) {
                (true, _) => float_to_exact(x).map_or_else(|_| 0.0.partial_cmp(&x), |x| self.compare(&x)),
                (_, true) => other.compare(self).map(Ordering::reverse),
                _ => Some(Ordering::Equal),
            },
            Operands::Points(..) | Operands::ExactComplex(..) => None,
        }
    }

    /// Scheme's `=`.
    pub fn equals(&self, other: &Number) -> bool {
        if self.is_exact() && other.is_exact() {
            return self == other;
        }
        let same = |a: Number, b: Number| a.compare(&b) == Some(Ordering::Equal);
        same(self.real_part(), other.real_part()) && same(self.imaginary_part(), other.imaginary_part())
    }
}
