//! Powers, roots, logarithms, trigonometry and the parts of complex numbers.

use super::{float_or_fixnum, natural, number, real, transform};
use crate::base::number::Number;
use crate::runtime::heap::Value;
use crate::runtime::prims::declare::primitives;
use crate::runtime::vm::{Cx, Outcome};

/// Applies `on_float` to a float that is `in_domain`, and `general` to any other number.
#[inline(always)]
fn unary<'h>(
    cx: Cx<'h>,
    z: Value<'h>,
    in_domain: impl Fn(f64) -> bool,
    on_float: impl Fn(f64) -> f64,
    general: impl Fn(&Number) -> crate::base::number::Result,
) -> Outcome<'h> {
    match z.as_float() {
        Some(x) if in_domain(x) => Ok(cx.float(on_float(x))),
        _ => transform(cx, &*number(z)?, general),
    }
}

primitives! {
    /// Returns e to the power `z`.
    ///
    /// `(exp 1)` => `2.718281828459045`
    "exp" fn exp<'h>(cx: Cx<'h>, z: Value<'h>) -> Outcome<'h> {
        unary(cx, z, |_| true, f64::exp, |z| Ok(z.exp()))
    }

    /// Returns the logarithm of `z` to `base`, or its natural logarithm.
    ///
    /// `(log 1000 10)` => `3.0`
    /// `(log -1)` => `0.0+3.141592653589793i`
    "log" fn log<'h>(cx: Cx<'h>, z: Value<'h>, base: Option<Value<'h>>) -> Outcome<'h> {
        match base {
            None => unary(cx, z, |x| x > 0.0, f64::ln, Number::ln),
            Some(base) => Ok(cx.number(number(z)?.log(&*number(base)?)?)),
        }
    }

    /// Returns the sine of `z`, an angle in radians.
    ///
    /// `(sin 1.5707963267948966)` => `1.0`
    "sin" fn sin<'h>(cx: Cx<'h>, z: Value<'h>) -> Outcome<'h> {
        unary(cx, z, |_| true, f64::sin, |z| Ok(z.sin()))
    }

    /// Returns the cosine of `z`, an angle in radians.
    ///
    /// `(cos 3.141592653589793)` => `-1.0`
    "cos" fn cos<'h>(cx: Cx<'h>, z: Value<'h>) -> Outcome<'h> {
        unary(cx, z, |_| true, f64::cos, |z| Ok(z.cos()))
    }

    /// Returns the tangent of `z`, an angle in radians.
    ///
    /// `(tan 0)` => `0`
    "tan" fn tan<'h>(cx: Cx<'h>, z: Value<'h>) -> Outcome<'h> {
        unary(cx, z, |_| true, f64::tan, |z| Ok(z.tan()))
    }

    /// Returns the arcsine of `z`, in radians.
    ///
    /// `(asin 1)` => `1.5707963267948966`
    "asin" fn asin<'h>(cx: Cx<'h>, z: Value<'h>) -> Outcome<'h> {
        unary(cx, z, |x| x.abs() <= 1.0, f64::asin, |z| Ok(z.asin()))
    }

    /// Returns the arccosine of `z`, in radians.
    ///
    /// `(acos -1)` => `3.141592653589793`
    "acos" fn acos<'h>(cx: Cx<'h>, z: Value<'h>) -> Outcome<'h> {
        unary(cx, z, |x| x.abs() <= 1.0, f64::acos, |z| Ok(z.acos()))
    }

    /// Returns the arctangent of `y`, in radians. With `x`, returns the angle of the point (`x`, `y`), from
    /// -pi to pi.
    ///
    /// `(atan 1)` => `0.7853981633974483`
    /// `(atan 0.0 -1)` => `3.141592653589793`
    "atan" fn atan<'h>(cx: Cx<'h>, y: Value<'h>, x: Option<Value<'h>>) -> Outcome<'h> {
        let Some(x) = x else { return unary(cx, y, |_| true, f64::atan, Number::atan) };
        Ok(match (y.as_float(), x.as_float()) {
            (Some(y), Some(x)) => cx.float(y.atan2(x)),
            _ => cx.number(real(y)?.atan2(&*real(x)?)?),
        })
    }

    /// Returns the principal square root of `z`, which is exact if `z` is the square of an exact number.
    ///
    /// `(sqrt 9/4)` => `3/2`
    /// `(sqrt 2)` => `1.4142135623730951`
    /// `(sqrt -4)` => `+2i`
    "sqrt" fn sqrt<'h>(cx: Cx<'h>, z: Value<'h>) -> Outcome<'h> {
        if let Some(n) = z.as_fixnum().filter(|n| (0..1 << f64::MANTISSA_DIGITS).contains(n)) {
            let root = (n as f64).sqrt();
            return Ok(if (root as i64).pow(2) == n { cx.integer(root as i64) } else { cx.float(root) });
        }
        unary(cx, z, |x| x >= 0.0, f64::sqrt, Number::sqrt)
    }

    /// Returns two values: the greatest integer whose square is at most `k`, and what is left over.
    ///
    /// `(call-with-values (lambda () (exact-integer-sqrt 17)) list)` => `(4 1)`
    "exact-integer-sqrt" fn exact_integer_sqrt<'h>(cx: Cx<'h>, k: Value<'h>) -> Outcome<'h> {
        if let Some(n @ 0..) = k.as_fixnum() {
            let root = n.isqrt();
            return Ok(cx.values(&[cx.integer(root), cx.integer(n - root * root)]));
        }
        let (root, rest) = cx.interruptibly(|| Ok(natural(k)?.exact_integer_sqrt()?))?;
        Ok(cx.values(&[cx.number(root), cx.number(rest)]))
    }

    /// Returns `base` to the power `exponent`.
    ///
    /// `(expt 2 70)` => `1180591620717411303424`
    /// `(expt 8 -1/3)` => `1/2`
    /// `(expt 2.0 3)` => `8.0`
    "expt" fn expt<'h>(cx: Cx<'h>, base: Value<'h>, exponent: Value<'h>) -> Outcome<'h> {
        if let Some(power) = super::fixnums(base, exponent).and_then(|(n, k)| n.checked_pow(k.try_into().ok()?)) {
            return Ok(cx.integer(power));
        }
        Ok(match (base.as_float(), float_or_fixnum(exponent)) {
            (Some(x), _) if exponent == Value::small(2) => cx.float(x * x),
            (Some(x), Some(y)) if x > 0.0 || exponent.as_fixnum().is_some_and(|k| i32::try_from(k).is_ok()) => cx.float(x.powf(y)),
            _ => cx.number(cx.interruptibly(|| Ok(number(base)?.expt(&*number(exponent)?)?))?),
        })
    }

    /// Returns the complex number with the real part `re` and the imaginary part `im`.
    ///
    /// `(make-rectangular 1 2)` => `1+2i`
    /// `(make-rectangular 1.5 2)` => `1.5+2.0i`
    "make-rectangular" fn make_rectangular<'h>(_cx: Cx<'h>, re: Value<'h>, im: Value<'h>) -> Outcome<'h, Number> {
        Ok(match (re.as_float(), im.as_float()) {
            (Some(re), Some(im)) => Number::Complex(re, im),
            _ => Number::rectangular(real(re)?.into_owned(), real(im)?.into_owned()),
        })
    }

    /// Returns the complex number with the given `magnitude`, and `angle` in radians.
    ///
    /// `(make-polar 2 0.0)` => `2.0+0.0i`
    "make-polar" fn make_polar<'h>(_cx: Cx<'h>, magnitude: Value<'h>, angle: Value<'h>) -> Outcome<'h, Number> {
        Ok(Number::polar(&*real(magnitude)?, &*real(angle)?))
    }

    /// Returns the real part of `z`.
    ///
    /// `(real-part 1+2i)` => `1`
    "real-part" fn real_part<'h>(cx: Cx<'h>, z: Value<'h>) -> Outcome<'h> {
        Ok(match z.as_complex() {
            Some(z) => cx.float(z.re),
            _ => cx.number(number(z)?.real_part()),
        })
    }

    /// Returns the imaginary part of `z`.
    ///
    /// `(imag-part 1+2i)` => `2`
    "imag-part" fn imaginary_part<'h>(cx: Cx<'h>, z: Value<'h>) -> Outcome<'h> {
        Ok(match z.as_complex() {
            Some(z) => cx.float(z.im),
            _ => cx.number(number(z)?.imaginary_part()),
        })
    }

    /// Returns the distance of `z` from zero.
    ///
    /// `(magnitude 3+4i)` => `5`
    "magnitude" fn magnitude<'h>(cx: Cx<'h>, z: Value<'h>) -> Outcome<'h> {
        unary(cx, z, |_| true, f64::abs, Number::magnitude)
    }

    /// Returns the angle of `z` from the positive real axis, from -pi to pi.
    ///
    /// `(angle +i)` => `1.5707963267948966`
    "angle" fn angle<'h>(_cx: Cx<'h>, z: Value<'h>) -> Outcome<'h, Number> {
        Ok(number(z)?.angle()?)
    }
}
