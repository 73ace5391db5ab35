//! Numbers to and from text, and between exact and inexact.

use super::{float_or_fixnum, number};
use crate::base::number::Number;
use crate::runtime::heap::{Text, Value};
use crate::runtime::prims::declare::from_value;
use crate::runtime::prims::declare::primitives;
use crate::runtime::vm::{Cx, Outcome};

struct Radix(u32);

from_value! { <'h>
    Radix, "a radix from 2 to 36", |value| value.as_fixnum().filter(|n| (2..=36).contains(n)).map(|n| Radix(n as u32));
}

/// Writes digits straight into a new string.
fn fixnum_text(cx: Cx<'_>, n: i64) -> Outcome<'_, Text<'_>> {
    let mut rest = n.unsigned_abs();
    let sign = usize::from(n < 0);
    let (text, bytes) = cx.latin1_text(sign + 1 + rest.checked_ilog10().unwrap_or(0) as usize)?;
    bytes[0].set(b'-');
    for digit in bytes[sign..].iter().rev() {
        digit.set(b'0' + (rest % 10) as u8);
        rest /= 10;
    }
    Ok(text)
}

primitives! {
    /// Returns the exact number that has the value of `z`. An infinity or a NaN is an error.
    ///
    /// `(exact 2.0)` => `2`
    /// `(exact 0.125)` => `1/8`
    "exact" fn exact<'h>(cx: Cx<'h>, z: Value<'h>) -> Outcome<'h> {
        Ok(match z.as_float() {
            Some(x) if x.abs() < 1e18 && (x as i64) as f64 == x => cx.integer(x as i64),
            None if number(z)?.is_exact() => z,
            _ => cx.number(number(z)?.to_exact()?),
        })
    }

    /// Returns the inexact number nearest to `z`.
    ///
    /// `(inexact 1/8)` => `0.125`
    "inexact" fn inexact<'h>(cx: Cx<'h>, z: Value<'h>) -> Outcome<'h> {
        Ok(match float_or_fixnum(z) {
            Some(x) => cx.float(x),
            None => cx.number(number(z)?.to_inexact()),
        })
    }

    /// The R5RS name of `exact`.
    ///
    /// `(inexact->exact 0.5)` => `1/2`
    "inexact->exact" fn inexact_to_exact<'h>(cx: Cx<'h>, z: Value<'h>) -> Outcome<'h> {
        exact(cx, z)
    }

    /// The R5RS name of `inexact`.
    ///
    /// `(exact->inexact 1/2)` => `0.5`
    "exact->inexact" fn exact_to_inexact<'h>(cx: Cx<'h>, z: Value<'h>) -> Outcome<'h> {
        inexact(cx, z)
    }

    /// Returns `z` written in `radix`, or in decimal, with the fewest digits that read back as `z`.
    ///
    /// `(number->string 0.1)` => `"0.1"`
    /// `(number->string 255 16)` => `"ff"`
    "number->string" fn number_to_string<'h>(
        cx: Cx<'h>,
        z: Value<'h>,
        radix: Option<Radix>,
    ) -> Outcome<'h, Text<'h>> {
        match (z.as_fixnum(), radix.map_or(10, |radix| radix.0)) {
            (Some(n), 10) => fixnum_text(cx, n),
            (_, radix) => cx.interruptibly(|| Ok(cx.text(&number(z)?.in_radix(radix).to_string())?)),
        }
    }

    /// Returns the number that `string` spells, or `#f`. It is read in `radix`, or in decimal, unless it
    /// has a radix prefix.
    ///
    /// `(string->number "1e2")` => `100.0`
    /// `(string->number "ff" 16)` => `255`
    /// `(string->number "seven")` => `#f`
    "string->number" fn string_to_number<'h>(
        cx: Cx<'h>,
        string: Text<'h>,
        radix: Option<Radix>,
    ) -> Outcome<'h> {
        const SHORT: usize = 32;
        let radix = radix.map_or(10, |radix| radix.0);
        if !string.get(0).is_some_and(|first| Number::may_start_with(first, radix)) {
            return Ok(Value::FALSE);
        }
        let mut buffer = [0; SHORT];
        if let Some((bytes, copy)) = string.latin1().zip(buffer.get_mut(..string.len())) {
            copy.iter_mut().zip(bytes).for_each(|(to, from)| *to = from.get());
            if let Some(n) = str::from_utf8(copy).ok().and_then(|text| i64::from_str_radix(text, radix).ok()) {
                return Ok(cx.integer(n));
            }
        }
        let text: String = string.chars().collect();
        Ok(cx.interruptibly(|| Ok(Number::try_parse(&text, radix)?))?.map_or(Value::FALSE, |it| cx.number(it)))
    }
}
