//! Regular expressions, for SRFI 115 and `(ice-9 regex)`. A search takes time linear in the text.
//!
//! A match is a vector of the start and the end of each submatch, as indexes of characters, or `#f`s.

mod automaton;
mod classes;
mod pattern;
mod simulation;
mod sre;
mod subject;
mod syntax;

use std::cell::RefCell;

use super::declare::{from_value, primitives};
use super::sequence::select;
use crate::runtime::heap::{Record, Text, Value};
use crate::runtime::vm::{Cx, Outcome};
use pattern::{Extent, Pattern};
use subject::{Position, Subject};

/// Where a walk over all the matches in a string has got to. It has its own copy of the text.
struct Cursor {
    subject: Subject<'static>,
    next: Option<Position>,
}

from_value! { <'h>
    &'h Pattern, "a compiled pattern", |value| value.as_foreign();
    &'h RefCell<Cursor>, "a cursor over matches", |value| value.as_foreign();
}

primitives! {
    /// Returns a pair of the pattern for `sre` and the vector of the name of each submatch, or `#f`.
    /// The type of `char_set` is that of character sets. One that `is_posix` finds the longest match.
    "%regexp-compile" fn compile<'h>(cx: Cx<'h>, sre: Value<'h>, char_set: Record<'h>, is_posix: bool) -> Outcome<'h> {
        let (hir, names) = sre::translate(cx, sre, char_set.type_id())?;
        let pattern = Pattern::new(cx, hir, names.len(), if is_posix { Extent::Longest } else { Extent::Preferred })?;
        Ok(cx.cons(cx.foreign(pattern, size_of::<Pattern>()), cx.vector(names)?.into()))
    }

    /// Returns the first match in part of `string`, or the match of all that part.
    "%regexp-search" fn search<'h>(
        cx: Cx<'h>,
        pattern: &'h Pattern,
        string: Text<'h>,
        start: usize,
        end: usize,
        is_whole: bool,
    ) -> Outcome<'h, Option<Value<'h>>> {
        let subject = pattern.subject(cx, string, select(Some(start), Some(end), string.len())?)?;
        let extent = if is_whole { Extent::Whole } else { pattern.extent };
        Ok(pattern.search(cx, &subject, subject.start, extent)?.map(|found| found.bounds))
    }

    /// Returns a cursor for `%regexp-next`. Either end of the range may be said to be in the middle of a line.
    "%regexp-cursor" fn cursor<'h>(
        cx: Cx<'h>,
        pattern: &'h Pattern,
        string: Text<'h>,
        start: usize,
        end: usize,
        starts_mid_line: bool,
        ends_mid_line: bool,
    ) -> Outcome<'h> {
        let mut subject = pattern.subject(cx, string, select(Some(start), Some(end), string.len())?)?.into_owned();
        if starts_mid_line {
            subject.continue_before();
        }
        if ends_mid_line {
            subject.continue_after();
        }
        let cursor = Cursor { next: Some(subject.start), subject };
        Ok(cx.foreign(RefCell::new(cursor), size_of::<Cursor>() + (end - start)))
    }

    /// Returns the next match, and moves `cursor` past it.
    "%regexp-next" fn next<'h>(cx: Cx<'h>, pattern: &'h Pattern, cursor: &'h RefCell<Cursor>) -> Outcome<'h, Option<Value<'h>>> {
        let cursor = &mut *cursor.borrow_mut();
        let Some(from) = cursor.next else { return Ok(None) };
        let found = pattern.search(cx, &cursor.subject, from, pattern.extent)?;
        cursor.next = found.as_ref().and_then(|found| found.next);
        Ok(found.map(|found| found.bounds))
    }

    /// Returns the SRE for `pattern`, which is written in the syntax of Perl and its relatives.
    ///
    /// `(string->sre "(ab)+$")` => `(: (>= 1 ($ "ab")) eos)`
    "string->sre" fn string_to_sre<'h>(cx: Cx<'h>, pattern: Text<'h>) -> Outcome<'h> {
        syntax::parse(cx, pattern)
    }
}
