//! A compiled pattern, and searching a string with it.
//!
//! A string of a byte a character is searched where it lies, by an automaton made for Latin-1, which is
//! also far smaller. Any other is first copied as UTF-8.

use std::cell::{RefCell, RefMut};
use std::ops::Range;

use regex_automata::{Anchored, MatchKind};
use regex_syntax::hir::{Capture, Class, ClassBytes, ClassBytesRange, Hir, HirKind, Look, Repetition};
use smallvec::SmallVec;

use super::automaton::{Automaton, Slot};
use super::subject::{Encoding, Position, Subject};
use crate::runtime::heap::{Text, Value};
use crate::runtime::vm::{Cx, Fault, Outcome};

/// Which match a search gives.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// Of those that start first, the one that takes the earliest alternatives, as in Perl.
    Preferred,
    /// Of those that start first, the longest, as in POSIX.
    Longest,
    /// That of all the subject.
    Whole,
}

pub struct Found<'h> {
    pub bounds: Value<'h>,
    /// Where to look for the next match.
    pub next: Option<Position>,
}

pub struct Pattern {
    hir: Hir,
    /// With the whole match.
    submatches: usize,
    /// That of a search that need not match all the subject.
    pub extent: Extent,
    /// By encoding and extent, each made when it is first needed.
    automata: [[RefCell<Option<Box<Automaton>>>; 3]; 2],
}

impl Pattern {
    pub fn new(cx: Cx<'_>, hir: Hir, submatches: usize, extent: Extent) -> Outcome<'_, Self> {
        let pattern = Pattern { hir, submatches, extent, automata: Default::default() };
        // So that a pattern that is too large fails here.
        pattern.automaton(cx, Encoding::Latin1, Extent::Preferred)?;
        Ok(pattern)
    }

    fn automaton<'h>(
        &self,
        cx: Cx<'h>,
        encoding: Encoding,
        extent: Extent,
    ) -> Outcome<'h, RefMut<'_, Automaton>> {
        let mut automaton = self.automata[encoding as usize][extent as usize].borrow_mut();
        if automaton.is_none() {
            let mut hir = if encoding == Encoding::Latin1 { for_latin1(&self.hir) } else { self.hir.clone() };
            if extent == Extent::Whole {
                hir = Hir::concat(vec![Hir::look(Look::Start), hir, Hir::look(Look::End)]);
            }
            let kind = if extent == Extent::Longest { MatchKind::All } else { MatchKind::LeftmostFirst };
            *automaton = Some(Box::new(Automaton::new(cx, hir, encoding, kind, self.submatches)?));
        }
        Ok(RefMut::map(automaton, |automaton| automaton.as_deref_mut().expect("it has been made")))
    }

    /// See `Subject::new`.
    pub fn subject<'h>(&self, cx: Cx<'h>, string: Text<'h>, range: Range<usize>) -> Outcome<'h, Subject<'h>> {
        Subject::new(cx, string, range, self.hir.properties().look_set())
    }

    pub fn search<'h>(
        &self,
        cx: Cx<'h>,
        subject: &Subject<'_>,
        from: Position,
        extent: Extent,
    ) -> Outcome<'h, Option<Found<'h>>> {
        let find = |extent, input, slots: &mut [Slot]| {
            self.automaton(cx, subject.encoding, extent)?.find(cx, subject, input, slots)
        };
        let mut input = subject.input(from.byte);
        if extent == Extent::Longest {
            let mut preferred = [None; 2];
            let (true, [Some(start), _]) = (find(Extent::Preferred, input, &mut preferred)?, preferred)
            else {
                return Ok(None);
            };
            input = subject.input(start.get()).anchored(Anchored::Yes);
        }
        let mut slots: SmallVec<[Slot; 16]> = SmallVec::from_elem(None, 2 * self.submatches);
        let (true, &[Some(start), Some(end), ..]) = (find(extent, input, &mut slots)?, &slots[..]) else {
            return Ok(None);
        };
        let start = subject.advance(from, start.get());
        let index = |byte| cx.integer(subject.advance(start, byte).index as i64);
        let bounds =
            cx.vector(slots.iter().map(|slot| slot.map_or(Value::FALSE, |byte| index(byte.get()))))?;
        let next = if end.get() == start.byte {
            subject.after_character(start)
        } else {
            Some(subject.advance(start, end.get()))
        };
        Ok(Some(Found { bounds: bounds.into(), next }))
    }
}

pub fn too_large<'h>() -> Fault<'h> {
    Fault::error("the regular expression is too large", &[])
}

/// `hir` for text in Latin-1, and in ASCII if it looks for the edges of Unicode's words.
fn for_latin1(hir: &Hir) -> Hir {
    match hir.kind() {
        HirKind::Literal(literal) => {
            let bytes: Result<Vec<u8>, _> =
                String::from_utf8_lossy(&literal.0).chars().map(u8::try_from).collect();
            bytes.map_or_else(|_| Hir::fail(), Hir::literal)
        }
        HirKind::Class(Class::Unicode(class)) => {
            let ranges = class.iter().map_while(|range| {
                Some(ClassBytesRange::new(
                    range.start().try_into().ok()?,
                    range.end().try_into().unwrap_or(u8::MAX),
                ))
            });
            Hir::class(Class::Bytes(ClassBytes::new(ranges)))
        }
        HirKind::Look(Look::WordStartUnicode) => Hir::look(Look::WordStartAscii),
        HirKind::Look(Look::WordEndUnicode) => Hir::look(Look::WordEndAscii),
        HirKind::Look(Look::WordUnicodeNegate) => Hir::look(Look::WordAsciiNegate),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => hir.clone(),
        &HirKind::Repetition(Repetition { min, max, greedy, ref sub }) => {
            Hir::repetition(Repetition { min, max, greedy, sub: for_latin1(sub).into() })
        }
        HirKind::Capture(capture) => {
            Hir::capture(Capture { index: capture.index, name: None, sub: for_latin1(&capture.sub).into() })
        }
        HirKind::Concat(parts) => Hir::concat(parts.iter().map(for_latin1).collect()),
        HirKind::Alternation(choices) => Hir::alternation(choices.iter().map(for_latin1).collect()),
    }
}
