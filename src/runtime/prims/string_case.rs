//! Comparing strings, and changing their case.

use std::cell::Cell;
use std::cmp::Ordering;

use super::declare::primitives;
use super::sequence::all_adjacent;
use super::strings::string_copy;
use crate::base::unicode;
use crate::runtime::heap::{Text, Value};
use crate::runtime::vm::{Cx, Outcome};

fn compare(a: Text<'_>, b: Text<'_>) -> Ordering {
    let (Some(a), Some(b)) = (a.latin1(), b.latin1()) else { return a.chars().cmp(b.chars()) };
    // Equal blocks are skipped with no early exit, which compiles to vector instructions.
    let same = |(a, b): &(&[Cell<u8>; 32], &[Cell<u8>; 32])| {
        a.iter().zip(*b).fold(0, |bits, (a, b)| bits | (a.get() ^ b.get())) == 0
    };
    let skipped = 32 * a.as_chunks().0.iter().zip(b.as_chunks().0).take_while(same).count();
    a[skipped..].cmp(&b[skipped..])
}

fn compare_folded(a: Text<'_>, b: Text<'_>) -> Ordering {
    if let (Some(a), Some(b)) = (a.ascii(), b.ascii()) {
        let [a, b] = [a, b].map(|bytes| bytes.iter().map(|byte| byte.get().to_ascii_lowercase()));
        return a.cmp(b);
    }
    // Characters fold one by one, so the simple ones that both start with can be settled on their own.
    let simple = a
        .chars()
        .zip(b.chars())
        .take_while(|&(a, b)| unicode::has_simple_case(a) && unicode::has_simple_case(b));
    let mut settled = 0;
    for (a, b) in simple {
        match unicode::fold(a).cmp(&unicode::fold(b)) {
            Ordering::Equal => settled += 1,
            order => return order,
        }
    }
    let [a, b] = [a, b].map(|text| unicode::fold_fully(text.range(settled..text.len())));
    a.cmp(b)
}

/// SRFI 13 lets the case conversions take a range.
#[inline]
fn part<'h>(cx: Cx<'h>, string: Text<'h>, start: Option<usize>, end: Option<usize>) -> Outcome<'h, Text<'h>> {
    if start.is_some() { string_copy(cx, string, start, end) } else { Ok(string) }
}

#[inline]
fn convert_case<'h>(
    cx: Cx<'h>,
    string: Text<'h>,
    on_ascii: impl Fn(&u8) -> u8,
    simple: impl Fn(char) -> char + Clone,
    general: fn(&str) -> String,
) -> Outcome<'h, Text<'h>> {
    let Some(ascii) = string.ascii() else {
        if string.chars().all(unicode::has_simple_case) {
            return Ok(cx.text_from_chars(string.chars().map(simple))?);
        }
        return Ok(cx.text(&general(&string.chars().collect::<String>()))?);
    };
    let (result, bytes) = cx.latin1_text(ascii.len())?;
    bytes.iter().zip(ascii).for_each(|(to, from)| to.set(on_ascii(&from.get())));
    Ok(result)
}

primitives! {
    /// Returns whether the strings are all the same.
    ///
    /// `(string=? "ab" "ab")` => `#t`
    "string=?" fn string_equal<'h>(_cx: Cx<'h>, string: Text<'h>, strings: &[Value<'h>]) -> Outcome<'h, bool> {
        all_adjacent(string, strings, |a, b| Ok(a.equals(b)))
    }

    /// Returns whether the strings are strictly increasing, compared character by character.
    ///
    /// `(string<? "ab" "abc" "b")` => `#t`
    "string<?" fn string_less<'h>(_cx: Cx<'h>, string: Text<'h>, strings: &[Value<'h>]) -> Outcome<'h, bool> {
        all_adjacent(string, strings, |a, b| Ok(compare(a, b).is_lt()))
    }

    /// Returns whether the strings are strictly decreasing, compared character by character.
    ///
    /// `(string>? "b" "ab")` => `#t`
    "string>?" fn string_greater<'h>(_cx: Cx<'h>, string: Text<'h>, strings: &[Value<'h>]) -> Outcome<'h, bool> {
        all_adjacent(string, strings, |a, b| Ok(compare(a, b).is_gt()))
    }

    /// Returns whether the strings are in order, never decreasing, compared character by character.
    ///
    /// `(string<=? "ab" "ab" "b")` => `#t`
    "string<=?" fn string_at_most<'h>(_cx: Cx<'h>, string: Text<'h>, strings: &[Value<'h>]) -> Outcome<'h, bool> {
        all_adjacent(string, strings, |a, b| Ok(compare(a, b).is_le()))
    }

    /// Returns whether the strings are in order, never increasing, compared character by character.
    ///
    /// `(string>=? "b" "b" "ab")` => `#t`
    "string>=?" fn string_at_least<'h>(_cx: Cx<'h>, string: Text<'h>, strings: &[Value<'h>]) -> Outcome<'h, bool> {
        all_adjacent(string, strings, |a, b| Ok(compare(a, b).is_ge()))
    }

    /// As `string=?`, after `string-foldcase`.
    ///
    /// `(string-ci=? "Maß" "MASS")` => `#t`
    "string-ci=?" fn string_ci_equal<'h>(
        _cx: Cx<'h>,
        string: Text<'h>,
        strings: &[Value<'h>],
    ) -> Outcome<'h, bool> {
        all_adjacent(string, strings, |a, b| Ok(compare_folded(a, b).is_eq()))
    }

    /// As `string<?`, after `string-foldcase`.
    ///
    /// `(string-ci<? "a" "B")` => `#t`
    "string-ci<?" fn string_ci_less<'h>(_cx: Cx<'h>, string: Text<'h>, strings: &[Value<'h>]) -> Outcome<'h, bool> {
        all_adjacent(string, strings, |a, b| Ok(compare_folded(a, b).is_lt()))
    }

    /// As `string>?`, after `string-foldcase`.
    ///
    /// `(string-ci>? "B" "a")` => `#t`
    "string-ci>?" fn string_ci_greater<'h>(
        _cx: Cx<'h>,
        string: Text<'h>,
        strings: &[Value<'h>],
    ) -> Outcome<'h, bool> {
        all_adjacent(string, strings, |a, b| Ok(compare_folded(a, b).is_gt()))
    }

    /// As `string<=?`, after `string-foldcase`.
    ///
    /// `(string-ci<=? "a" "A")` => `#t`
    "string-ci<=?" fn string_ci_at_most<'h>(
        _cx: Cx<'h>,
        string: Text<'h>,
        strings: &[Value<'h>],
    ) -> Outcome<'h, bool> {
        all_adjacent(string, strings, |a, b| Ok(compare_folded(a, b).is_le()))
    }

    /// As `string>=?`, after `string-foldcase`.
    ///
    /// `(string-ci>=? "B" "a")` => `#t`
    "string-ci>=?" fn string_ci_at_least<'h>(
        _cx: Cx<'h>,
        string: Text<'h>,
        strings: &[Value<'h>],
    ) -> Outcome<'h, bool> {
        all_adjacent(string, strings, |a, b| Ok(compare_folded(a, b).is_ge()))
    }

    /// Returns a new string in upper case, by Unicode's full mapping. It may be longer than `string`.
    ///
    /// `(string-upcase "Maß")` => `"MASS"`
    "string-upcase" fn upcase<'h>(
        cx: Cx<'h>,
        string: Text<'h>,
        start: Option<usize>,
        end: Option<usize>,
    ) -> Outcome<'h, Text<'h>> {
        convert_case(cx, part(cx, string, start, end)?, u8::to_ascii_uppercase, unicode::upcase, str::to_uppercase)
    }

    /// Returns a new string in lower case, by Unicode's full mapping. A sigma that ends a word takes its
    /// final form.
    ///
    /// `(string-downcase "ΟΔΟΣ")` => `"οδος"`
    "string-downcase" fn downcase<'h>(
        cx: Cx<'h>,
        string: Text<'h>,
        start: Option<usize>,
        end: Option<usize>,
    ) -> Outcome<'h, Text<'h>> {
        convert_case(cx, part(cx, string, start, end)?, u8::to_ascii_lowercase, unicode::downcase, str::to_lowercase)
    }

    /// Returns a new string after Unicode's full case folding, for comparing without regard to case.
    ///
    /// `(string-foldcase "Maß")` => `"mass"`
    "string-foldcase" fn foldcase<'h>(cx: Cx<'h>, string: Text<'h>) -> Outcome<'h, Text<'h>> {
        convert_case(cx, string, u8::to_ascii_lowercase, unicode::fold, unicode::fold_text)
    }
}
