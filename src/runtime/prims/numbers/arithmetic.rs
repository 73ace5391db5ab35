//! Sums, products, signs and extremes.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Sub};

use super::{first_or, fixnums, float_or_fixnum, fold, number, real};
use crate::base::number::{Number, Point};
use crate::runtime::heap::Value;
use crate::runtime::prims::declare::primitives;
use crate::runtime::vm::{Cx, Outcome};

/// One operation, on each kind of operand that needs no `Number`.
#[inline(always)]
fn fast<'h>(
    cx: Cx<'h>,
    on_fixnums: impl Fn(i64, i64) -> Option<i64>,
    on_floats: impl Fn(f64, f64) -> f64,
    on_points: impl Fn(Point, Point) -> Point,
) -> impl Fn(Value<'h>, Value<'h>) -> Option<Value<'h>> {
    #[inline(always)]
    move |a, b| {
        if let Some((a, b)) = fixnums(a, b) {
            on_fixnums(a, b).map(|n| cx.integer(n))
        } else if let Some(a) = float_or_fixnum(a) {
            Some(cx.float(on_floats(a, float_or_fixnum(b)?)))
        } else {
            Some(cx.complex(on_points(a.as_complex()?, b.as_complex()?)))
        }
    }
}

/// The least or greatest of real numbers, as `wanted` says. A NaN among them is the result.
#[inline]
fn extreme<'h>(cx: Cx<'h>, operands: (Value<'h>, &[Value<'h>]), wanted: Ordering) -> Outcome<'h> {
    let fast = |a: Value<'h>, b: Value<'h>| {
        if let Some((m, n)) = fixnums(a, b) {
            return Some(if n.cmp(&m) == wanted { b } else { a });
        }
        let (x, y) = (float_or_fixnum(a)?, float_or_fixnum(b)?);
        let winner = if y.partial_cmp(&x)? == wanted { b } else { a };
        Some(winner.as_fixnum().map_or(winner, |n| cx.float(n as f64)))
    };
    fold(cx, operands, real, fast, |a, b| {
        let winner = if b.is_nan() || b.compare(a) == Some(wanted) { b } else { a };
        Ok(if a.is_exact() && b.is_exact() { winner.clone() } else { winner.to_inexact() })
    })
}

primitives! {
    /// Returns the sum of its arguments.
    ///
    /// `(+ 3 4 1/2)` => `15/2`
    /// `(+)` => `0`
    "+" fn add<'h>(cx: Cx<'h>, zs: &[Value<'h>]) -> Outcome<'h> {
        fold(cx, first_or(0, zs), number, fast(cx, i64::checked_add, f64::add, Point::add), Number::add)
    }

    /// Returns the product of its arguments.
    ///
    /// `(* 4 2.5)` => `10.0`
    /// `(*)` => `1`
    "*" fn multiply<'h>(cx: Cx<'h>, zs: &[Value<'h>]) -> Outcome<'h> {
        fold(cx, first_or(1, zs), number, fast(cx, i64::checked_mul, f64::mul, Point::mul), Number::mul)
    }

    /// Subtracts the other arguments from `z`. With no others, negates `z`.
    ///
    /// `(- 10 4 1)` => `5`
    /// `(- 3)` => `-3`
    "-" fn subtract<'h>(cx: Cx<'h>, z: Value<'h>, zs: &[Value<'h>]) -> Outcome<'h> {
        if !zs.is_empty() {
            fold(cx, (z, zs), number, fast(cx, i64::checked_sub, f64::sub, Point::sub), Number::sub)
        } else if let Some(n) = z.as_fixnum() {
            Ok(cx.integer(-n))
        } else if let Some(x) = z.as_float() {
            Ok(cx.float(-x))
        } else {
            Ok(cx.number(number(z)?.neg()))
        }
    }

    /// Divides `z` by the other arguments. With no others, returns its reciprocal. Dividing by exact zero
    /// is an error.
    ///
    /// `(/ 6 4)` => `3/2`
    /// `(/ 4.0)` => `0.25`
    "/" fn divide<'h>(cx: Cx<'h>, z: Value<'h>, zs: &[Value<'h>]) -> Outcome<'h> {
        let operands = if zs.is_empty() { (Value::small(1), std::slice::from_ref(&z)) } else { (z, zs) };
        let fast = fast(cx, |a, b| (a % b == 0).then(|| a / b), f64::div, Point::div);
        fold(cx, operands, number, |a, b| if b == Value::small(0) { None } else { fast(a, b) }, Number::div)
    }

    /// Returns `z` plus one.
    ///
    /// `(inc 41)` => `42`
    "inc" fn inc<'h>(cx: Cx<'h>, z: Value<'h>) -> Outcome<'h> {
        add(cx, &[z, Value::small(1)])
    }

    /// Returns `z` minus one.
    ///
    /// `(dec 43)` => `42`
    "dec" fn dec<'h>(cx: Cx<'h>, z: Value<'h>) -> Outcome<'h> {
        subtract(cx, z, &[Value::small(1)])
    }

    /// Returns `z` times itself.
    ///
    /// `(square 12)` => `144`
    "square" fn square<'h>(cx: Cx<'h>, z: Value<'h>) -> Outcome<'h> {
        multiply(cx, &[z, z])
    }

    /// Returns the absolute value of the real number `x`.
    ///
    /// `(abs -7)` => `7`
    "abs" fn abs<'h>(cx: Cx<'h>, x: Value<'h>) -> Outcome<'h> {
        Ok(match (x.as_fixnum(), x.as_float()) {
            (Some(n), _) => cx.integer(n.abs()),
            (_, Some(x)) => cx.float(x.abs()),
            _ => cx.number(real(x)?.magnitude()?),
        })
    }

    /// Returns the greatest of its arguments, inexact if any of them is.
    ///
    /// `(max 3 4)` => `4`
    /// `(max 3.9 4)` => `4.0`
    "max" fn max<'h>(cx: Cx<'h>, x: Value<'h>, xs: &[Value<'h>]) -> Outcome<'h> {
        extreme(cx, (x, xs), Ordering::Greater)
    }

    /// Returns the least of its arguments, inexact if any of them is.
    ///
    /// `(min 3 4)` => `3`
    /// `(min 3 3.1)` => `3.0`
    "min" fn min<'h>(cx: Cx<'h>, x: Value<'h>, xs: &[Value<'h>]) -> Outcome<'h> {
        extreme(cx, (x, xs), Ordering::Less)
    }
}
