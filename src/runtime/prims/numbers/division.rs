//! Integer division, common divisors, rounding and the parts of ratios.

use super::{binary, first_or, fixnums, fold, integer, rational, real, transform};
use crate::base::number::{Division, Number, Rounding};
use crate::runtime::heap::Value;
use crate::runtime::prims::declare::primitives;
use crate::runtime::vm::{Cx, Outcome};

/// Gives the quotient and the remainder to `finish`, which allocates those that it wants.
#[inline(always)]
fn divide<'h>(cx: Cx<'h>, n: Value<'h>, d: Value<'h>, division: Division, wanted: Wanted) -> Outcome<'h> {
    let Some((q, r)) = fixnums(n, d).and_then(|(n, d)| division.apply(n, d)) else {
        return divide_numbers(cx, n, d, division, wanted);
    };
    Ok(wanted.of(cx, || cx.integer(q), || cx.integer(r)))
}

#[inline(never)]
fn divide_numbers<'h>(
    cx: Cx<'h>,
    n: Value<'h>,
    d: Value<'h>,
    division: Division,
    wanted: Wanted,
) -> Outcome<'h> {
    let (q, r) = binary(cx, &*integer(n)?, &*integer(d)?, |n, d| n.divide(d, division))?;
    Ok(wanted.of(cx, || cx.number(q), || cx.number(r)))
}

#[derive(Clone, Copy)]
enum Wanted {
    Quotient,
    Remainder,
    Both,
}

impl Wanted {
    #[inline(always)]
    fn of<'h>(
        self,
        cx: Cx<'h>,
        quotient: impl FnOnce() -> Value<'h>,
        remainder: impl FnOnce() -> Value<'h>,
    ) -> Value<'h> {
        match self {
            Wanted::Quotient => quotient(),
            Wanted::Remainder => remainder(),
            Wanted::Both => cx.values(&[quotient(), remainder()]),
        }
    }
}

fn fold_divisors<'h>(
    cx: Cx<'h>,
    identity: i32,
    ns: &[Value<'h>],
    on_fixnums: impl Fn(i64, i64) -> Option<i64>,
    combine: impl Fn(&Number, &Number) -> crate::base::number::Result,
) -> Outcome<'h> {
    let operands = if ns.len() == 1 { (Value::small(identity), ns) } else { first_or(identity, ns) };
    let fast = |a, b| fixnums(a, b).and_then(|(a, b)| Value::fixnum(on_fixnums(a, b)?));
    fold(cx, operands, integer, fast, combine)
}

/// Stein's method takes a step for each bit of the larger number, so one division comes first.
fn small_gcd(a: i64, b: i64) -> i64 {
    let (low, high) = (a.abs().min(b.abs()), a.abs().max(b.abs()));
    high.checked_rem(low).map_or(high, |rest| num_integer::gcd(low, rest))
}

#[inline(always)]
fn round_to<'h>(cx: Cx<'h>, x: Value<'h>, rounding: Rounding) -> Outcome<'h> {
    match x.as_float() {
        Some(x) => Ok(cx.float(rounding.apply(x))),
        None if x.as_fixnum().is_some() => Ok(x),
        None => transform(cx, &*real(x)?, |x| Ok(x.round(rounding))),
    }
}

primitives! {
    /// Returns two values: the quotient of two integers, rounded down, and the remainder.
    ///
    /// `(call-with-values (lambda () (floor/ -5 2)) list)` => `(-3 1)`
    "floor/" fn floor_divide<'h>(cx: Cx<'h>, n: Value<'h>, d: Value<'h>) -> Outcome<'h> {
        divide(cx, n, d, Division::Floor, Wanted::Both)
    }

    /// Returns the quotient of two integers, rounded down.
    ///
    /// `(floor-quotient -5 2)` => `-3`
    "floor-quotient" fn floor_quotient<'h>(cx: Cx<'h>, n: Value<'h>, d: Value<'h>) -> Outcome<'h> {
        divide(cx, n, d, Division::Floor, Wanted::Quotient)
    }

    /// Returns the remainder that has the sign of the divisor `d`.
    ///
    /// `(floor-remainder -5 2)` => `1`
    "floor-remainder" fn floor_remainder<'h>(cx: Cx<'h>, n: Value<'h>, d: Value<'h>) -> Outcome<'h> {
        divide(cx, n, d, Division::Floor, Wanted::Remainder)
    }

    /// Returns two values: the quotient of two integers, rounded towards zero, and the remainder.
    ///
    /// `(call-with-values (lambda () (truncate/ -5 2)) list)` => `(-2 -1)`
    "truncate/" fn truncate_divide<'h>(cx: Cx<'h>, n: Value<'h>, d: Value<'h>) -> Outcome<'h> {
        divide(cx, n, d, Division::Truncate, Wanted::Both)
    }

    /// Returns the quotient of two integers, rounded towards zero.
    ///
    /// `(truncate-quotient -5 2)` => `-2`
    "truncate-quotient" fn truncate_quotient<'h>(cx: Cx<'h>, n: Value<'h>, d: Value<'h>) -> Outcome<'h> {
        divide(cx, n, d, Division::Truncate, Wanted::Quotient)
    }

    /// Returns the remainder that has the sign of the dividend `n`.
    ///
    /// `(truncate-remainder -5 2)` => `-1`
    "truncate-remainder" fn truncate_remainder<'h>(cx: Cx<'h>, n: Value<'h>, d: Value<'h>) -> Outcome<'h> {
        divide(cx, n, d, Division::Truncate, Wanted::Remainder)
    }

    /// Returns the quotient of two integers, rounded towards zero, as `truncate-quotient` does.
    ///
    /// `(quotient 17 5)` => `3`
    "quotient" fn quotient<'h>(cx: Cx<'h>, n: Value<'h>, d: Value<'h>) -> Outcome<'h> {
        truncate_quotient(cx, n, d)
    }

    /// Returns the remainder that has the sign of `n`, as `truncate-remainder` does.
    ///
    /// `(remainder -13 4)` => `-1`
    "remainder" fn remainder<'h>(cx: Cx<'h>, n: Value<'h>, d: Value<'h>) -> Outcome<'h> {
        truncate_remainder(cx, n, d)
    }

    /// Returns the remainder that has the sign of `d`, as `floor-remainder` does.
    ///
    /// `(modulo -13 4)` => `3`
    "modulo" fn modulo<'h>(cx: Cx<'h>, n: Value<'h>, d: Value<'h>) -> Outcome<'h> {
        floor_remainder(cx, n, d)
    }

    /// Returns the greatest common divisor of its arguments, which is never negative.
    ///
    /// `(gcd 32 -36)` => `4`
    /// `(gcd)` => `0`
    "gcd" fn gcd<'h>(cx: Cx<'h>, ns: &[Value<'h>]) -> Outcome<'h> {
        fold_divisors(cx, 0, ns, |a, b| Some(small_gcd(a, b)), Number::gcd)
    }

    /// Returns the least common multiple of its arguments, which is never negative.
    ///
    /// `(lcm 32 -36)` => `288`
    /// `(lcm)` => `1`
    "lcm" fn lcm<'h>(cx: Cx<'h>, ns: &[Value<'h>]) -> Outcome<'h> {
        fold_divisors(cx, 1, ns, |a, b| (a / small_gcd(a, b).max(1)).checked_mul(b)?.checked_abs(), Number::lcm)
    }

    /// Returns the numerator of `q` in lowest terms.
    ///
    /// `(numerator 6/4)` => `3`
    "numerator" fn numerator<'h>(_cx: Cx<'h>, q: Value<'h>) -> Outcome<'h, Number> {
        Ok(rational(q)?.numerator()?)
    }

    /// Returns the denominator of `q` in lowest terms, which is positive.
    ///
    /// `(denominator 6/4)` => `2`
    /// `(denominator 0.25)` => `4.0`
    "denominator" fn denominator<'h>(_cx: Cx<'h>, q: Value<'h>) -> Outcome<'h, Number> {
        Ok(rational(q)?.denominator()?)
    }

    /// Returns the greatest integer that is not above `x`.
    ///
    /// `(floor -4.3)` => `-5.0`
    "floor" fn floor<'h>(cx: Cx<'h>, x: Value<'h>) -> Outcome<'h> {
        round_to(cx, x, Rounding::Floor)
    }

    /// Returns the least integer that is not below `x`.
    ///
    /// `(ceiling 7/2)` => `4`
    "ceiling" fn ceiling<'h>(cx: Cx<'h>, x: Value<'h>) -> Outcome<'h> {
        round_to(cx, x, Rounding::Ceiling)
    }

    /// Returns `x` rounded towards zero.
    ///
    /// `(truncate -4.7)` => `-4.0`
    "truncate" fn truncate<'h>(cx: Cx<'h>, x: Value<'h>) -> Outcome<'h> {
        round_to(cx, x, Rounding::Truncate)
    }

    /// Returns the integer nearest to `x`, and the even one on a tie.
    ///
    /// `(round 7/2)` => `4`
    /// `(round 2.5)` => `2.0`
    "round" fn round<'h>(cx: Cx<'h>, x: Value<'h>) -> Outcome<'h> {
        round_to(cx, x, Rounding::Nearest)
    }

    /// Returns the simplest rational number that is within `tolerance` of `x`.
    ///
    /// `(rationalize 3/10 1/10)` => `1/3`
    "rationalize" fn rationalize<'h>(cx: Cx<'h>, x: Value<'h>, tolerance: Value<'h>) -> Outcome<'h, Number> {
        binary(cx, &*real(x)?, &*real(tolerance)?, Number::rationalize)
    }
}
