//! Comparing numbers, and asking what kind they are.

use std::cmp::Ordering;

use super::{fixnums, float_or_fixnum, integer, number, real};
use crate::base::number::Number;
use crate::runtime::heap::Value;
use crate::runtime::prims::declare::primitives;
use crate::runtime::prims::sequence::all_adjacent;
use crate::runtime::vm::{Cx, Outcome};

/// A float, or a fixnum that loses nothing as one.
#[inline(always)]
fn exactly_float(value: Value<'_>) -> Option<f64> {
    match value.as_fixnum() {
        Some(n) => (n.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS).then_some(n as f64),
        None => value.as_float(),
    }
}

/// The order of two fixnums or floats, or else what `general` says.
#[inline(always)]
fn order_or<'h>(
    a: Value<'h>,
    b: Value<'h>,
    holds: impl Fn(Ordering) -> bool,
    general: impl Fn() -> Outcome<'h, bool>,
) -> Outcome<'h, bool> {
    if let Some((a, b)) = fixnums(a, b) {
        Ok(holds(a.cmp(&b)))
    } else if let (Some(a), Some(b)) = (exactly_float(a), exactly_float(b)) {
        Ok(a.partial_cmp(&b).is_some_and(holds))
    } else {
        general()
    }
}

#[inline(never)]
fn compare<'h>(a: Value<'h>, b: Value<'h>) -> Outcome<'h, Option<Ordering>> {
    Ok(real(a)?.compare(&*real(b)?))
}

#[inline(always)]
fn ordered<'h>(x: Value<'h>, xs: &[Value<'h>], holds: impl Fn(Ordering) -> bool + Copy) -> Outcome<'h, bool> {
    if xs.is_empty() {
        real(x)?;
    }
    all_adjacent(x, xs, |a, b| order_or(a, b, holds, || Ok(compare(a, b)?.is_some_and(holds))))
}

#[inline(always)]
fn is_kind(object: Value<'_>, test: impl Fn(&Number) -> bool) -> bool {
    object.as_number().is_some_and(|number| test(&number))
}

#[inline(always)]
fn sign(x: Value<'_>) -> Outcome<'_, Option<Ordering>> {
    x.as_fixnum().map_or_else(|| Ok(real(x)?.sign()), |n| Ok(Some(n.cmp(&0))))
}

primitives! {
    /// Returns whether its arguments all have the same value, whatever their exactness.
    ///
    /// `(= 2 2.0)` => `#t`
    /// `(= 1/3 0.3333333333333333)` => `#f`
    "=" fn equal<'h>(_cx: Cx<'h>, z: Value<'h>, zs: &[Value<'h>]) -> Outcome<'h, bool> {
        if zs.is_empty() {
            number(z)?;
        }
        all_adjacent(z, zs, |a, b| order_or(a, b, Ordering::is_eq, || Ok(number(a)?.equals(&*number(b)?))))
    }

    /// Returns whether its arguments are strictly increasing.
    ///
    /// `(< 1 2 3)` => `#t`
    "<" fn less<'h>(_cx: Cx<'h>, x: Value<'h>, xs: &[Value<'h>]) -> Outcome<'h, bool> {
        ordered(x, xs, Ordering::is_lt)
    }

    /// Returns whether its arguments are strictly decreasing.
    ///
    /// `(> 3 2 1)` => `#t`
    ">" fn greater<'h>(_cx: Cx<'h>, x: Value<'h>, xs: &[Value<'h>]) -> Outcome<'h, bool> {
        ordered(x, xs, Ordering::is_gt)
    }

    /// Returns whether its arguments are in order, never decreasing.
    ///
    /// `(<= 1 1 2)` => `#t`
    "<=" fn at_most<'h>(_cx: Cx<'h>, x: Value<'h>, xs: &[Value<'h>]) -> Outcome<'h, bool> {
        ordered(x, xs, Ordering::is_le)
    }

    /// Returns whether its arguments are in order, never increasing.
    ///
    /// `(>= 2 2 1)` => `#t`
    ">=" fn at_least<'h>(_cx: Cx<'h>, x: Value<'h>, xs: &[Value<'h>]) -> Outcome<'h, bool> {
        ordered(x, xs, Ordering::is_ge)
    }

    /// Returns whether `object` is a number.
    ///
    /// `(number? 1/2)` => `#t`
    /// `(number? 'one)` => `#f`
    "number?" fn is_number<'h>(_cx: Cx<'h>, object: Value<'h>) -> bool {
        object.as_number().is_some()
    }

    /// Returns whether `object` is a complex number, as every number is.
    ///
    /// `(complex? 3)` => `#t`
    "complex?" fn is_complex<'h>(cx: Cx<'h>, object: Value<'h>) -> bool {
        is_number(cx, object)
    }

    /// Returns whether `object` is a number whose imaginary part is exactly zero.
    ///
    /// `(real? 2.5)` => `#t`
    /// `(real? 2.5+0.0i)` => `#f`
    "real?" fn is_real<'h>(_cx: Cx<'h>, object: Value<'h>) -> bool {
        float_or_fixnum(object).is_some() || object.as_large_number().is_some_and(Number::is_real)
    }

    /// Returns whether `object` is a finite real number.
    ///
    /// `(rational? 0.5)` => `#t`
    /// `(rational? +inf.0)` => `#f`
    "rational?" fn is_rational<'h>(_cx: Cx<'h>, object: Value<'h>) -> bool {
        is_kind(object, Number::is_rational)
    }

    /// Returns whether `object` is an integer, exact or not.
    ///
    /// `(integer? 3.0)` => `#t`
    "integer?" fn is_integer<'h>(_cx: Cx<'h>, object: Value<'h>) -> bool {
        object.as_fixnum().is_some() || is_kind(object, Number::is_integer)
    }

    /// Returns whether `object` is an exact integer.
    ///
    /// `(exact-integer? 3.0)` => `#f`
    "exact-integer?" fn is_exact_integer<'h>(_cx: Cx<'h>, object: Value<'h>) -> bool {
        object.as_fixnum().is_some() || object.as_large_number().is_some_and(Number::is_exact_integer)
    }

    /// Returns whether the number `z` is exact.
    ///
    /// `(exact? 1/2)` => `#t`
    "exact?" fn is_exact<'h>(_cx: Cx<'h>, z: Value<'h>) -> Outcome<'h, bool> {
        Ok(z.as_fixnum().is_some() || z.as_float().is_none() && number(z)?.is_exact())
    }

    /// Returns whether the number `z` is inexact.
    ///
    /// `(inexact? 0.5)` => `#t`
    "inexact?" fn is_inexact<'h>(cx: Cx<'h>, z: Value<'h>) -> Outcome<'h, bool> {
        Ok(!is_exact(cx, z)?)
    }

    /// Returns whether both parts of `z` are finite.
    ///
    /// `(finite? +inf.0)` => `#f`
    "finite?" fn is_finite<'h>(_cx: Cx<'h>, z: Value<'h>) -> Outcome<'h, bool> {
        Ok(number(z)?.is_finite())
    }

    /// Returns whether either part of `z` is infinite.
    ///
    /// `(infinite? 3.0+inf.0i)` => `#t`
    "infinite?" fn is_infinite<'h>(_cx: Cx<'h>, z: Value<'h>) -> Outcome<'h, bool> {
        Ok(number(z)?.is_infinite())
    }

    /// Returns whether either part of `z` is a NaN.
    ///
    /// `(nan? (/ 0.0 0.0))` => `#t`
    "nan?" fn is_nan<'h>(_cx: Cx<'h>, z: Value<'h>) -> Outcome<'h, bool> {
        Ok(number(z)?.is_nan())
    }

    /// Returns whether `z` is zero.
    ///
    /// `(zero? -0.0)` => `#t`
    "zero?" fn is_zero<'h>(_cx: Cx<'h>, z: Value<'h>) -> Outcome<'h, bool> {
        z.as_fixnum().map_or_else(|| Ok(number(z)?.is_zero()), |n| Ok(n == 0))
    }

    /// Returns whether `x` is greater than zero.
    ///
    /// `(positive? 0)` => `#f`
    "positive?" fn is_positive<'h>(_cx: Cx<'h>, x: Value<'h>) -> Outcome<'h, bool> {
        Ok(sign(x)? == Some(Ordering::Greater))
    }

    /// Returns whether `x` is less than zero.
    ///
    /// `(negative? -1/2)` => `#t`
    "negative?" fn is_negative<'h>(_cx: Cx<'h>, x: Value<'h>) -> Outcome<'h, bool> {
        Ok(sign(x)? == Some(Ordering::Less))
    }

    /// Returns whether the integer `n` is odd.
    ///
    /// `(odd? -3)` => `#t`
    "odd?" fn is_odd<'h>(_cx: Cx<'h>, n: Value<'h>) -> Outcome<'h, bool> {
        n.as_fixnum().map_or_else(|| Ok(integer(n)?.is_odd()), |n| Ok(n & 1 == 1))
    }

    /// Returns whether the integer `n` is even.
    ///
    /// `(even? 0)` => `#t`
    "even?" fn is_even<'h>(cx: Cx<'h>, n: Value<'h>) -> Outcome<'h, bool> {
        Ok(!is_odd(cx, n)?)
    }
}
