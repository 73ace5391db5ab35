//! The primitives on numbers. Each tries fixnums and floats first, and leaves the rest to `Number`.

pub mod arithmetic;
pub mod bitwise;
pub mod conversion;
pub mod division;
pub mod elementary;
pub mod fixnums;
pub mod flonums;
pub mod predicates;
#[cfg(feature = "math")]
pub mod special;

use std::borrow::Cow;

use crate::base::number::{self, Number, NumberError};
use crate::runtime::heap::Value;
use crate::runtime::vm::{Cx, Fault, Outcome};

/// Checks that an argument is of some kind of number.
type Check<'h> = fn(Value<'h>) -> Outcome<'h, Cow<'h, Number>>;

macro_rules! checks {
    ($($name:ident $expected:literal $test:expr;)*) => {$(
        #[inline]
        fn $name(value: Value<'_>) -> Outcome<'_, Cow<'_, Number>> {
            match value.as_number() {
                Some(number) if $test(&*number) => Ok(number),
                _ => Err(Fault::wrong_type($expected, value)),
            }
        }
    )*};
}

checks! {
    number "a number" |_| true;
    real "a real number" Number::is_real;
    rational "a rational number" Number::is_rational;
    integer "an integer" Number::is_integer;
    exact_integer "an exact integer" Number::is_exact_integer;
    natural "an exact non-negative integer" |n: &Number| n.is_exact_integer() && !n.is_negative();
}

impl From<NumberError> for Fault<'_> {
    #[cold]
    fn from(error: NumberError) -> Self {
        Fault::error(error.to_string(), &[])
    }
}

#[inline(always)]
fn fixnums(a: Value<'_>, b: Value<'_>) -> Option<(i64, i64)> {
    a.as_fixnum().zip(b.as_fixnum())
}

/// A float, or the one nearest to a fixnum.
#[inline(always)]
fn float_or_fixnum(value: Value<'_>) -> Option<f64> {
    value.as_fixnum().map(|n| n as f64).or_else(|| value.as_float())
}

/// Combines `first` with each of `rest` in turn, by `fast` for as long as that gives an answer.
#[inline(always)]
fn fold<'h>(
    cx: Cx<'h>,
    (mut first, mut rest): (Value<'h>, &[Value<'h>]),
    check: Check<'h>,
    fast: impl Fn(Value<'h>, Value<'h>) -> Option<Value<'h>>,
    general: impl Fn(&Number, &Number) -> number::Result,
) -> Outcome<'h> {
    while let [next, later @ ..] = rest
        && let Some(result) = fast(first, *next)
    {
        if later.is_empty() {
            return Ok(result);
        }
        (first, rest) = (result, later);
    }
    match *rest {
        [] if first.as_fixnum().is_some() => check(first).map(|_| first),
        [second] => combine_two(cx, first, second, check, general),
        _ => fold_numbers(cx, first, rest, check, &general),
    }
}

/// The usual case of `fold_numbers`. No number is moved here but the result, since to move one that has just been
/// written stalls the processor.
#[inline(never)]
fn combine_two<'h>(
    cx: Cx<'h>,
    first: Value<'h>,
    second: Value<'h>,
    check: Check<'h>,
    combine: impl Fn(&Number, &Number) -> number::Result,
) -> Outcome<'h> {
    cx.poll()?;
    match (&check(first), &check(second)) {
        (Ok(a), Ok(b)) if is_quick(a, b) => match combine(a, b) {
            // `cx.number` would do the same, after moving it.
            Ok(Number::Int(n)) => Ok(cx.integer(n)),
            Ok(result) => Ok(cx.number(result)),
            Err(error) => Err(error.into()),
        },
        _ => fold_numbers(cx, first, &[second], check, &combine),
    }
}

/// Keeps partial results off the heap, which cannot be collected until the primitive returns.
#[inline(never)]
fn fold_numbers<'h>(
    cx: Cx<'h>,
    first: Value<'h>,
    rest: &[Value<'h>],
    check: Check<'h>,
    combine: &dyn Fn(&Number, &Number) -> number::Result,
) -> Outcome<'h> {
    let mut result = check(first)?;
    for &next in rest {
        cx.poll()?;
        result = Cow::Owned(binary(cx, &result, &*check(next)?, combine)?);
    }
    Ok(if rest.is_empty() { first } else { cx.number(result.into_owned()) })
}

#[inline(always)]
fn is_quick(a: &Number, b: &Number) -> bool {
    const QUICK_BYTES: usize = 16 << 10;
    a.owned_bytes() + b.owned_bytes() <= QUICK_BYTES
}

/// Applies `operation`, which can be interrupted if its operands are long enough for that to matter.
#[inline(always)]
fn binary<'h, T>(
    cx: Cx<'h>,
    a: &Number,
    b: &Number,
    operation: impl FnOnce(&Number, &Number) -> number::Result<T>,
) -> Outcome<'h, T> {
    if is_quick(a, b) {
        return Ok(operation(a, b)?);
    }
    cx.interruptibly(|| Ok(operation(a, b)?))
}

/// The same for one operand, with the result as a value.
#[inline(always)]
fn transform<'h>(cx: Cx<'h>, a: &Number, operation: impl FnOnce(&Number) -> number::Result) -> Outcome<'h> {
    if !is_quick(a, a) {
        return Ok(cx.number(cx.interruptibly(|| Ok(operation(a)?))?));
    }
    match operation(a) {
        // As in `combine_two`.
        Ok(Number::Int(n)) => Ok(cx.integer(n)),
        Ok(Number::Float(x)) => Ok(cx.float(x)),
        result => Ok(cx.number(result?)),
    }
}

/// The first of `values` and the others, or `identity` alone if there are none.
#[inline(always)]
fn first_or<'a, 'h>(identity: i32, values: &'a [Value<'h>]) -> (Value<'h>, &'a [Value<'h>]) {
    values.split_first().map_or((Value::small(identity), values), |(first, rest)| (*first, rest))
}
