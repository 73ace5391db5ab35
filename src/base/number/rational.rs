//! Ratios: their arithmetic, rounding to integers, and the simplest one in an interval.

use std::borrow::Cow;
use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

use super::Number::{self, BigRatio, Float, Int, Ratio};
use super::arithmetic::checked_mul;
use super::{MAX_RATIONALIZE_BITS, NumberError, Result, big};

/// A numerator and a positive denominator, in lowest terms.
pub(super) type Fraction<'n> = (Cow<'n, BigInt>, Cow<'n, BigInt>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Floor,
    Ceiling,
    Truncate,
    /// Ties go to the even integer.
    Nearest,
}

impl Rounding {
    #[inline]
    pub fn apply(self, x: f64) -> f64 {
        match self {
            Rounding::Floor => x.floor(),
            Rounding::Ceiling => x.ceil(),
            Rounding::Truncate => x.trunc(),
            Rounding::Nearest => x.round_ties_even(),
        }
    }

    /// For a ratio, given its floor and how the rest compares with a half.
    fn goes_up(self, floor: &(impl Integer + Signed), rest: Ordering) -> bool {
        match self {
            Rounding::Floor => false,
            Rounding::Ceiling => true,
            Rounding::Truncate => floor.is_negative(),
            Rounding::Nearest => rest.is_gt() || rest.is_eq() && floor.is_odd(),
        }
    }
}

/// `n / divisor`, where that is whole.
pub(super) fn cancel<'n>(n: &'n BigInt, divisor: &BigInt) -> Cow<'n, BigInt> {
    if divisor.is_one() { Cow::Borrowed(n) } else { Cow::Owned(big::div_rem(n, divisor).0) }
}

/// A sum or difference. As in Knuth's 4.5.1, the gcds are taken of the smallest numbers possible.
pub(super) fn sum((a, b): &Fraction, (c, d): &Fraction, combine: fn(BigInt, BigInt) -> BigInt) -> Result {
    let shared = big::gcd(b, d);
    let b_alone = cancel(b, &shared);
    let n = combine(big::mul(a, &cancel(d, &shared)), big::mul(c, &b_alone));
    let common = big::gcd(&n, &shared);
    let d = checked_mul(&b_alone, &cancel(d, &common))?;
    Number::coprime(if common.is_one() { n } else { big::div_rem(&n, &common).0 }, d)
}

/// `a/b` times `c/d`, each in lowest terms. `d` may be negative.
pub(super) fn product([a, b]: [&BigInt; 2], [c, d]: [&BigInt; 2]) -> Result {
    let (outer, inner) = (big::gcd(a, d), big::gcd(b, c));
    let n = checked_mul(&cancel(a, &outer), &cancel(c, &inner))?;
    let d = checked_mul(&cancel(b, &inner), &cancel(d, &outer))?;
    if d.is_negative() { Number::coprime(-n, -d) } else { Number::coprime(n, d) }
}

impl Number {
    /// `None` unless exact and real.
    pub(super) fn as_fraction(&self) -> Option<Fraction<'_>> {
        match self {
            Ratio(n, d) => Some((Cow::Owned((*n).into()), Cow::Owned((*d).into()))),
            BigRatio(parts) => Some((Cow::Borrowed(&parts.0), Cow::Borrowed(&parts.1))),
            _ => Some((self.as_bigint()?, Cow::Owned(BigInt::one()))),
        }
    }

    /// The same, if both parts are single words.
    #[inline(always)]
    pub fn as_small_fraction(&self) -> Option<[i64; 2]> {
        match *self {
            Int(n) => Some([n, 1]),
            Ratio(n, d) => Some([n, d]),
            _ => None,
        }
    }

    pub fn numerator(&self) -> Result {
        self.fraction_part(0)
    }

    pub fn denominator(&self) -> Result {
        self.fraction_part(1)
    }

    fn fraction_part(&self, index: usize) -> Result {
        if let Some(parts) = self.as_small_fraction() {
            return Ok(Int(parts[index]));
        }
        match self.as_fraction() {
            Some((n, d)) => Ok(if index == 0 { n } else { d }.into_owned().into()),
            None if self.is_real() => Ok(self.to_exact()?.fraction_part(index)?.to_inexact()),
            None => Err(NumberError::Undefined),
        }
    }

    /// A real number rounded to an integer of the same exactness.
    pub fn round(&self, rounding: Rounding) -> Number {
        match self {
            Float(x) => Float(rounding.apply(*x)),
            &Ratio(n, d) => {
                let (floor, rest) = n.div_mod_floor(&d);
                Int(floor + i64::from(rounding.goes_up(&floor, rest.cmp(&(d - rest)))))
            }
            BigRatio(parts) => {
                let (floor, rest) = big::div_mod_floor(&parts.0, &parts.1);
                let up = rounding.goes_up(&floor, (rest << 1u8).cmp(&parts.1));
                (floor + u8::from(up)).into()
            }
            _ => self.clone(),
        }
    }

    /// The simplest rational within `tolerance` of this real number.
    pub fn rationalize(&self, tolerance: &Number) -> Result {
        if !self.is_finite() || !tolerance.is_finite() {
            return Ok(Float(match (self.is_finite(), tolerance.is_finite()) {
                (false, true) => self.to_f64(),
                (true, false) if !tolerance.is_nan() => 0.0,
                _ => f64::NAN,
            }));
        }
        if !self.is_exact() || !tolerance.is_exact() {
            return Ok(self.to_exact()?.rationalize(&tolerance.to_exact()?)?.to_inexact());
        }
        if self.is_negative() {
            return Ok(self.neg().rationalize(tolerance)?.neg());
        }
        let tolerance = tolerance.magnitude()?;
        let (low, high) = (self.sub(&tolerance)?, self.add(&tolerance)?);
        match (low.as_fraction(), high.as_fraction()) {
            (Some(low), _) if !low.0.is_positive() => Ok(Int(0)),
            (Some(low), Some(high)) => simplest_between(low, high),
            _ => Err(NumberError::Undefined),
        }
    }
}

/// Follows the continued fractions of two positive bounds for as long as they agree.
fn simplest_between(low: Fraction, high: Fraction) -> Result {
    let [mut a, mut b, mut c, mut d] = [low.0, low.1, high.0, high.1].map(Cow::into_owned);
    if b.bits().max(d.bits()) > MAX_RATIONALIZE_BITS {
        return Err(NumberError::TooLargeToRationalize);
    }
    let (mut previous, mut current) = ([BigInt::zero(), BigInt::one()], [BigInt::one(), BigInt::zero()]);
    loop {
        let (whole, low_rest) = big::div_rem(&a, &b);
        let high_rest = c - &whole * &d;
        let last = low_rest.is_zero() || high_rest >= d;
        let term = whole + u8::from(last && !low_rest.is_zero());
        let next = [0, 1].map(|part| &term * &current[part] + &previous[part]);
        if last {
            let [n, d] = next;
            return Number::coprime(n, d);
        }
        (previous, current) = (current, next);
        (a, b, c, d) = (d, high_rest, b, low_rest);
    }
}
