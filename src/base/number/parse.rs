//! Text to numbers: the syntax of R7RS 7.1.1, in any radix from 2 to 36. Beyond the report, a point
//! may appear in any radix, and `s`, `f`, `d` and `l` mark an exponent as `e` does.

use num_bigint::BigInt;
use num_traits::Zero;

use super::Number::{self, Float, Int};
use super::convert::ratio_to_f64;
use super::{NumberError, Result, big, check_size};

impl Number {
    /// The number that `text` spells, in `radix` unless it has a radix prefix. `None` if it spells
    /// no number, or one past the size limit; `try_parse` tells the two apart.
    pub fn parse(text: &str, radix: u32) -> Option<Number> {
        Self::try_parse(text, radix).ok().flatten()
    }

    /// Most words are no number, and this tells that of them quickly.
    #[inline]
    pub fn may_start_with(first: char, radix: u32) -> bool {
        matches!(first, '+' | '-' | '.' | '#') || first.is_digit(radix)
    }

    /// As `parse`, but a well-formed number past the size limit is an error.
    pub fn try_parse(text: &str, radix: u32) -> Result<Option<Number>> {
        if !(2..=36).contains(&radix) {
            return Ok(None);
        }
        if let Ok(n) = i64::from_str_radix(text, radix) {
            return Ok(Some(Int(n)));
        }
        let Some((style, body)) = prefixes(text, radix) else { return Ok(None) };
        match style.shape(body).map(|shape| style.value(shape)) {
            Some(Err(NumberError::TooLarge)) => Err(NumberError::TooLarge),
            // `1/0` and `#e+inf.0` are well formed, but name no number.
            value => Ok(value.and_then(Result::ok)),
        }
    }
}

/// What the prefixes say.
#[derive(Clone, Copy)]
struct Style {
    radix: u32,
    exact: Option<bool>,
}

enum Shape<'t> {
    Real(Real<'t>),
    Rectangular(Real<'t>, Real<'t>),
    Polar(Real<'t>, Real<'t>),
}

struct Real<'t> {
    negative: bool,
    magnitude: Magnitude<'t>,
}

enum Magnitude<'t> {
    Integer(&'t str),
    Fraction(&'t str, &'t str),
    /// Has a point, an exponent or both.
    Positional {
        whole: &'t str,
        fraction: &'t str,
        exponent: i64,
    },
    NotFinite(f64),
}

fn prefixes(mut text: &str, default_radix: u32) -> Option<(Style, &str)> {
    let (mut radix, mut exact) = (None, None);
    while let [b'#', letter, ..] = text.as_bytes() {
        let repeated = match letter.to_ascii_lowercase() {
            b'b' => radix.replace(2).is_some(),
            b'o' => radix.replace(8).is_some(),
            b'd' => radix.replace(10).is_some(),
            b'x' => radix.replace(16).is_some(),
            b'e' => exact.replace(true).is_some(),
            b'i' => exact.replace(false).is_some(),
            _ => return None,
        };
        if repeated {
            return None;
        }
        text = &text[2..];
    }
    Some((Style { radix: radix.unwrap_or(default_radix), exact }, text))
}

/// Splits off a sign, and says whether it is a minus.
fn sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

/// Splits `text` after its leading digits.
fn digits(text: &str, radix: u32) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| !char::from(byte).is_digit(radix)).unwrap_or(text.len()))
}

impl Style {
    fn shape(self, text: &str) -> Option<Shape<'_>> {
        match self.real(text) {
            Some((real, "")) => return Some(Shape::Real(real)),
            Some((real, rest)) => {
                if let Some((angle, "")) = rest.strip_prefix('@').and_then(|angle| self.real(angle)) {
                    return Some(Shape::Polar(real, angle));
                }
                if let Some(imaginary) = self.imaginary(rest) {
                    return Some(Shape::Rectangular(real, imaginary));
                }
            }
            None => {}
        }
        let zero = Real { negative: false, magnitude: Magnitude::Integer("0") };
        Some(Shape::Rectangular(zero, self.imaginary(text)?))
    }

    /// All of `text` as a signed imaginary part.
    fn imaginary(self, text: &str) -> Option<Real<'_>> {
        match text.strip_suffix(['i', 'I']).filter(|text| text.starts_with(['+', '-']))? {
            sign @ ("+" | "-") => Some(Real { negative: sign == "-", magnitude: Magnitude::Integer("1") }),
            text => self.real(text).and_then(|(real, rest)| rest.is_empty().then_some(real)),
        }
    }

    /// The real number at the start of `text`, and what follows it.
    fn real(self, text: &str) -> Option<(Real<'_>, &str)> {
        let (negative, unsigned) = sign(text);
        let signed = unsigned.len() < text.len();
        let (magnitude, rest) = match unsigned.split_at_checked(5) {
            Some((name, rest)) if signed && name.eq_ignore_ascii_case("inf.0") => {
                (Magnitude::NotFinite(f64::INFINITY), rest)
            }
            Some((name, rest)) if signed && name.eq_ignore_ascii_case("nan.0") => {
                (Magnitude::NotFinite(f64::NAN), rest)
            }
            _ => self.magnitude(unsigned)?,
        };
        Some((Real { negative, magnitude }, rest))
    }

    fn magnitude(self, text: &str) -> Option<(Magnitude<'_>, &str)> {
        let (whole, after_whole) = digits(text, self.radix);
        if let Some(rest) = after_whole.strip_prefix('/') {
            let (below, rest) = digits(rest, self.radix);
            return (!whole.is_empty() && !below.is_empty())
                .then_some((Magnitude::Fraction(whole, below), rest));
        }
        let (fraction, rest) =
            after_whole.strip_prefix('.').map_or(("", after_whole), |rest| digits(rest, self.radix));
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let (exponent, rest) = self.exponent(rest).unwrap_or((0, rest));
        // R6RS's mantissa width, as in `1.5|53`. It makes the number inexact, and every float has 53.
        let width =
            rest.strip_prefix('|').map(|width| digits(width, 10)).filter(|(width, _)| !width.is_empty());
        let rest = width.map_or(rest, |(_, rest)| rest);
        Some(match rest.len() == after_whole.len() {
            true => (Magnitude::Integer(whole), rest),
            false => (Magnitude::Positional { whole, fraction, exponent }, rest),
        })
    }

    fn exponent(self, text: &str) -> Option<(i64, &str)> {
        let marker = |c: char| self.radix == 10 && "esfdl".contains(c.to_ascii_lowercase());
        let (negative, text) = sign(text.strip_prefix(marker)?);
        let (digits, rest) = digits(text, 10);
        // Any exponent past this one has the same effect.
        let size = i64::from(digits.parse().unwrap_or(u32::MAX));
        (!digits.is_empty()).then_some((if negative { -size } else { size }, rest))
    }

    fn value(self, shape: Shape) -> Result {
        Ok(match shape {
            Shape::Real(x) => self.real_value(x)?,
            Shape::Rectangular(re, im) => Number::rectangular(self.real_value(re)?, self.real_value(im)?),
            Shape::Polar(magnitude, angle) => {
                let z = Number::polar(&self.real_value(magnitude)?, &self.real_value(angle)?);
                if self.exact == Some(true) { z.to_exact()? } else { z }
            }
        })
    }

    fn real_value(self, Real { negative, magnitude }: Real) -> Result {
        let exact =
            self.exact.unwrap_or(matches!(magnitude, Magnitude::Integer(_) | Magnitude::Fraction(..)));
        let float = |x: f64| Float(if negative { -x } else { x });
        let (n, d) = match magnitude {
            Magnitude::NotFinite(x) if exact => return Float(x).to_exact(),
            Magnitude::NotFinite(x) => return Ok(float(x)),
            Magnitude::Integer(digits) => (self.integer(digits)?, 1.into()),
            Magnitude::Fraction(n, d) => (self.integer(n)?, self.integer(d)?),
            Magnitude::Positional { whole, fraction, exponent } => {
                if !exact
                    && self.radix == 10
                    && let Ok(x) = format!("{whole}.{fraction}e{exponent}").parse()
                {
                    return Ok(float(x));
                }
                let n = self.integer(&[whole, fraction].concat())?;
                match if n.is_zero() { 0 } else { exponent - fraction.len() as i64 } {
                    scale @ 0.. => (n * self.power(scale)?, 1.into()),
                    scale => (n, self.power(-scale)?),
                }
            }
        };
        match exact {
            true => Number::fraction(&if negative { -n } else { n }, &d),
            false if d.is_zero() => Ok(float(if n.is_zero() { f64::NAN } else { f64::INFINITY })),
            false => Ok(float(ratio_to_f64(&n, &d))),
        }
    }

    fn check_digits(self, count: u64) -> Result<()> {
        check_size((count as f64 * f64::from(self.radix).log2()) as u64)
    }

    fn power(self, exponent: i64) -> Result<BigInt> {
        self.check_digits(exponent as u64)?;
        Ok(big::pow(&self.radix.into(), exponent as u64))
    }

    fn integer(self, digits: &str) -> Result<BigInt> {
        let digits = digits.trim_start_matches('0');
        self.check_digits((digits.len() as u64).saturating_sub(1))?;
        Ok(big::from_digits(digits, self.radix))
    }
}
