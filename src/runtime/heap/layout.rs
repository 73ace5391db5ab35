//! The bits of values and of object headers. The collector, the VM and native code all read these.
//!
//! ```text
//! ......000  fixnum, 61 bits             ......001  pair: two words, no header
//! .......10  float, tagged in place      ......011  closure
//! 0000_0100  #f, #t, (), ...             ......101  vector
//! 0001_0100  character                   ......111  any other object
//! 0010_0100  symbol, by number           ....1100   a header; never a value
//! 0011_0100  record type, by number
//! ```
//!
//! A header is `length:32 | id:24 | kind:4 | 1100`. The id is a closure's code or a record's type,
//! so one 32-bit comparison identifies either.

use std::any::{Any, TypeId};

use crate::base::number::Number;

pub const WORD: usize = 8;

pub const TAG_MASK: u64 = 0b111;
pub const FIXNUM_SHIFT: u32 = 3;
pub const PAIR_TAG: u64 = 0b001;
pub const CLOSURE_TAG: u64 = 0b011;
pub const VECTOR_TAG: u64 = 0b101;
pub const OBJECT_TAG: u64 = 0b111;

/// Float self-tagging (Melançon, Serrano and Feeley): add the bias and rotate left. Zero,
/// infinities, NaN and magnitudes from 1e-38 to 1e38 then end in the tag; the rest are allocated.
pub const FLOAT_BIAS: u64 = (1 << 59) + (FLOAT_TAG << 60);
pub const FLOAT_ROTATION: u32 = 4;
pub const FLOAT_MASK: u64 = 0b11;
pub const FLOAT_TAG: u64 = 0b10;

pub const IMMEDIATE_MASK: u64 = 0xff;
pub const IMMEDIATE_SHIFT: u32 = 8;
pub const SPECIAL_TAG: u64 = 0x04;
pub const CHAR_TAG: u64 = 0x14;
pub const SYMBOL_TAG: u64 = 0x24;
pub const RECORD_TYPE_TAG: u64 = 0x34;

const HEADER_MASK: u64 = 0xf;
const HEADER_TAG: u64 = 0xc;
pub const ID_SHIFT: u32 = 8;
pub const LENGTH_SHIFT: u32 = 32;

/// How many codes, or record types, can be alive at once.
pub const MAX_IDS: usize = 1 << 24;

/// The words of a hash table's entry, of which the first is the key.
pub const ENTRY_WORDS: usize = 3;

/// Objects of more words than this are allocated apart and never move.
pub const LARGE_WORDS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    // The payload is `length` values.
    Vector,
    Closure,
    Record,
    /// Holds an assigned variable.
    Box,
    /// What `values` returns for any count but one.
    Values,
    /// Frames of a captured or deep stack.
    Segment,
    /// An inexact complex number: two floats.
    Complex,
    /// A string that outgrew Latin-1: its one word is a `Utf32` string of the same length.
    Widened,
    // The payload holds no values.
    Latin1,
    Utf32,
    Bytes,
    Float,
    /// A `Number` that is no fixnum, float or `Complex`.
    Number,
    Foreign,
    /// Left by the collector in an object that it has moved; the next word is the new value.
    Forwarded,
    #[expect(dead_code, reason = "it makes any four bits a kind")]
    Spare = 15,
}

/// A Rust object. Its type is kept beside it, so that checking that takes no virtual call.
#[repr(C)]
pub(super) struct Foreign {
    /// Native code finds them first.
    pub windows: super::Windows,
    pub of: TypeId,
    pub object: Box<dyn Any>,
}

/// How an object whose payload is values starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Layout {
    /// A pair has none.
    pub header: Option<Header>,
    pub tag: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Header(pub u64);

impl Header {
    pub const FORWARDED: Header = Header::new(Kind::Forwarded, 0, 0);

    pub const fn new(kind: Kind, id: u32, length: usize) -> Self {
        Header((length as u64) << LENGTH_SHIFT | (id as u64) << ID_SHIFT | (kind as u64) << 4 | HEADER_TAG)
    }

    #[inline]
    pub fn from_word(word: u64) -> Option<Self> {
        (word & HEADER_MASK == HEADER_TAG).then_some(Header(word))
    }

    #[inline]
    pub fn kind(self) -> Kind {
        // SAFETY: these are four bits, and `Kind` has a variant for each value of those.
        unsafe { std::mem::transmute(self.0 as u8 >> 4) }
    }

    #[inline]
    pub fn id(self) -> u32 {
        self.0 as u32 >> ID_SHIFT
    }

    #[inline]
    pub fn length(self) -> usize {
        (self.0 >> LENGTH_SHIFT) as usize
    }

    #[inline]
    pub fn holds_values(self) -> bool {
        self.kind() as u8 <= Kind::Widened as u8
    }

    /// The object's size with its header: at least two words, to leave room for forwarding.
    #[inline]
    pub fn words(self) -> usize {
        let length = self.length();
        let payload = match self.kind() {
            kind if (kind as u8) < Kind::Widened as u8 => length,
            Kind::Latin1 | Kind::Bytes => length.div_ceil(WORD),
            Kind::Utf32 => length.div_ceil(2),
            Kind::Number => size_of::<Number>().div_ceil(WORD),
            Kind::Foreign => size_of::<Foreign>().div_ceil(WORD),
            _ => 1,
        };
        1 + payload.max(1)
    }
}
