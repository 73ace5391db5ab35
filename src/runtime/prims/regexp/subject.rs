//! The text that is searched, as bytes, and the way from its offsets back to the indexes of a string.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;

use fixedbitset::FixedBitSet;
use regex_automata::Input;
use regex_syntax::hir::LookSet;
use unicode_segmentation::UnicodeSegmentation;

use super::sre::GRAPHEME_EDGE;
use crate::runtime::heap::Text;
use crate::runtime::vm::{Cx, Outcome};

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Latin1,
    Utf8,
}

/// A place as an offset in the subject, and as an index in the string that it is part of.
#[derive(Clone, Copy)]
pub struct Position {
    pub byte: usize,
    pub index: usize,
}

pub struct Subject<'t> {
    bytes: Cow<'t, [u8]>,
    pub encoding: Encoding,
    pub start: Position,
    /// No match goes past this offset.
    end: usize,
    /// By offset. Empty unless the pattern looks for them.
    pub grapheme_edges: FixedBitSet,
}

fn starts_character(byte: &u8) -> bool {
    byte & 0xC0 != 0x80
}

impl<'h> Subject<'h> {
    /// Part of `string`, for a pattern that has `looks`. The result must be dropped, or made to own its
    /// bytes, before anything writes to `string`.
    pub fn new(cx: Cx<'h>, string: Text<'h>, range: Range<usize>, looks: LookSet) -> Outcome<'h, Self> {
        let start = Position { byte: 0, index: range.start };
        let mut grapheme_edges = FixedBitSet::new();
        if let Some(cells) = string.latin1().filter(|_| !looks.contains(GRAPHEME_EDGE)) {
            let cells: &[Cell<u8>] = &cells[range.clone()];
            // SAFETY: a cell has the layout of what it holds, and no primitive here writes to a string.
            #[allow(unsafe_code)]
            let bytes = unsafe { &*(std::ptr::from_ref(cells) as *const [u8]) };
            // An automaton can tell Unicode's words only in UTF-8.
            if !looks.contains_word_unicode() || bytes.is_ascii() {
                let (end, encoding) = (bytes.len(), Encoding::Latin1);
                return Ok(Subject { bytes: bytes.into(), encoding, start, end, grapheme_edges });
            }
        }
        cx.check_room(range.len(), 4)?;
        let text = String::from_iter(string.range(range));
        let end = text.len();
        if looks.contains(GRAPHEME_EDGE) {
            grapheme_edges.grow_and_insert(end);
            for (offset, _) in text.grapheme_indices(true) {
                cx.poll()?;
                grapheme_edges.insert(offset);
            }
        }
        Ok(Subject { bytes: text.into_bytes().into(), encoding: Encoding::Utf8, start, end, grapheme_edges })
    }

    pub fn into_owned(self) -> Subject<'static> {
        Subject { bytes: self.bytes.into_owned().into(), ..self }
    }

    /// Makes its start no longer that of a string or of a line.
    pub fn continue_before(&mut self) {
        self.bytes.to_mut().insert(0, 0);
        self.start.byte += 1;
        self.end += 1;
    }

    /// The same for its end.
    pub fn continue_after(&mut self) {
        self.bytes.to_mut().push(0);
    }

    /// A search of all that follows the offset `from`.
    pub fn input(&self, from: usize) -> Input<'_> {
        Input::new(&*self.bytes).range(from..self.end)
    }

    pub fn advance(&self, from: Position, byte: usize) -> Position {
        let characters = match self.encoding {
            Encoding::Latin1 => byte - from.byte,
            Encoding::Utf8 => self.bytes[from.byte..byte].iter().copied().filter(starts_character).count(),
        };
        Position { byte, index: from.index + characters }
    }

    pub fn after_character(&self, from: Position) -> Option<Position> {
        let rest = self.bytes.get(from.byte + 1..self.end)?;
        let more = rest.iter().take_while(|byte| self.encoding == Encoding::Utf8 && !starts_character(byte));
        Some(Position { byte: from.byte + 1 + more.count(), index: from.index + 1 })
    }
}
