//! Strings: a byte a character while all are Latin-1, otherwise four. Indexing takes constant time.

use std::cell::Cell;
use std::fmt::{self, Write};

use super::layout::*;
use super::object::header;
use super::{Heap, TooLarge, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Text<'h>(pub(super) Value<'h>);

/// A string's storage. A `Latin1` slice goes stale if the string is widened.
#[derive(Clone, Copy)]
pub enum Chars<'h> {
    Latin1(&'h [Cell<u8>]),
    Utf32(&'h [Cell<char>]),
}

impl<'h> Text<'h> {
    #[inline]
    pub fn len(self) -> usize {
        // SAFETY: this view was made by checking the tag.
        unsafe { header(self.0, OBJECT_TAG) }.length()
    }

    #[inline]
    pub fn storage(self) -> Chars<'h> {
        let payload = self.0.word(OBJECT_TAG, 1);
        // SAFETY: the kind says what the payload is, allocation filled it, and `'h` keeps it in place.
        unsafe {
            match header(self.0, OBJECT_TAG).kind() {
                Kind::Latin1 => Chars::Latin1(std::slice::from_raw_parts(payload.cast(), self.len())),
                kind => {
                    let wide = if kind == Kind::Widened { Value::from_bits(*payload) } else { self.0 };
                    Chars::Utf32(std::slice::from_raw_parts(wide.word(OBJECT_TAG, 1).cast(), self.len()))
                }
            }
        }
    }

    /// The storage, if it is a byte a character.
    #[inline]
    pub fn latin1(self) -> Option<&'h [Cell<u8>]> {
        match self.storage() {
            Chars::Latin1(bytes) => Some(bytes),
            Chars::Utf32(_) => None,
        }
    }

    /// The same, if it is UTF-8 too.
    #[inline]
    pub fn ascii(self) -> Option<&'h [Cell<u8>]> {
        self.latin1().filter(|bytes| is_ascii(bytes))
    }

    /// Whether the two have the same characters.
    #[inline(always)]
    pub fn equals(self, other: Text<'_>) -> bool {
        self.len() == other.len()
            && match (self.latin1(), other.latin1()) {
                // SAFETY: both have that length.
                (Some(a), Some(b)) => unsafe { same_bytes(a.as_ptr().cast(), b.as_ptr().cast(), a.len()) },
                _ => self.equals_widely(other),
            }
    }

    #[inline(never)]
    fn equals_widely(self, other: Text<'_>) -> bool {
        match (self.storage(), other.storage()) {
            // SAFETY: the caller has seen that both have that length.
            (Chars::Utf32(a), Chars::Utf32(b)) => unsafe {
                same_bytes(a.as_ptr().cast(), b.as_ptr().cast(), size_of_val(a))
            },
            _ => self.chars().eq(other.chars()),
        }
    }

    #[inline]
    pub fn get(self, index: usize) -> Option<char> {
        match self.storage() {
            Chars::Latin1(bytes) => bytes.get(index).map(|byte| char::from(byte.get())),
            Chars::Utf32(chars) => chars.get(index).map(Cell::get),
        }
    }

    /// Stores `c`, widening the string if need be. `index` must be in range.
    #[inline]
    pub fn set(self, heap: &'h Heap, index: usize, c: char) -> Result<(), TooLarge> {
        match (self.storage(), u8::try_from(c)) {
            (Chars::Latin1(bytes), Ok(byte)) => bytes[index].set(byte),
            _ => self.widen(heap)?[index].set(c),
        }
        Ok(())
    }

    /// Makes the string able to hold any character, and returns its storage.
    pub fn widen(self, heap: &'h Heap) -> Result<&'h [Cell<char>], TooLarge> {
        let bytes = match self.storage() {
            Chars::Latin1(bytes) => bytes,
            Chars::Utf32(chars) => return Ok(chars),
        };
        let (wide, chars) = heap.utf32_text(bytes.len())?;
        chars.iter().zip(bytes).for_each(|(to, from)| to.set(char::from(from.get())));
        let payload = self.0.word(OBJECT_TAG, 1);
        // SAFETY: all writes are within the old object. It shrinks to two words, and the rest is
        // zeroed so that a scan that walks over it sees only fixnums.
        unsafe {
            payload.write_bytes(0, header(self.0, OBJECT_TAG).words() - 1);
            payload.sub(1).write(Header::new(Kind::Widened, 0, chars.len()).0);
            heap.store(&*payload.cast(), wide.0);
        }
        Ok(chars)
    }

    pub fn chars(self) -> impl DoubleEndedIterator<Item = char> + ExactSizeIterator + Clone + 'h {
        self.range(0..self.len())
    }

    /// The characters in `range`, which must be within the string.
    pub fn range(
        self,
        range: std::ops::Range<usize>,
    ) -> impl DoubleEndedIterator<Item = char> + ExactSizeIterator + Clone + 'h {
        let storage = self.storage();
        range.map(move |index| match storage {
            Chars::Latin1(bytes) => char::from(bytes[index].get()),
            Chars::Utf32(chars) => chars[index].get(),
        })
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.chars().try_for_each(|c| f.write_char(c))
    }
}

/// Most strings are short, and two copies that may overlap are quicker for those than a call.
///
/// # Safety
/// As for `copy_nonoverlapping`.
#[inline(always)]
unsafe fn copy_bytes(from: *const u8, to: *mut u8, count: usize) {
    // SAFETY: each copy is within the first `count` bytes.
    unsafe {
        let both_ends = |size: usize| {
            to.copy_from_nonoverlapping(from, size);
            to.add(count - size).copy_from_nonoverlapping(from.add(count - size), size);
        };
        match count {
            1 => *to = *from,
            2..4 => both_ends(2),
            4..8 => both_ends(4),
            8..=16 => both_ends(8),
            _ => to.copy_from_nonoverlapping(from, count),
        }
    }
}

/// Fills `to`, which is as long, and returns whether it was all ASCII. It goes about that as `copy_bytes` does.
#[inline(always)]
pub(super) fn copy_ascii(from: &[Cell<u8>], to: &mut [u8]) -> bool {
    #[inline(always)]
    fn both_ends<const SIZE: usize>(from: &[Cell<u8>], to: &mut [u8]) -> bool {
        let mut copy = |start: usize| {
            let mut word = [0; WORD];
            word.iter_mut().zip(&from[start..start + SIZE]).for_each(|(to, from)| *to = from.get());
            to[start..start + SIZE].copy_from_slice(&word[..SIZE]);
            u64::from_ne_bytes(word)
        };
        (copy(0) | copy(from.len() - SIZE)) & u64::from_ne_bytes([0x80; WORD]) == 0
    }
    match from.len() {
        1 => both_ends::<1>(from, to),
        2..4 => both_ends::<2>(from, to),
        4..8 => both_ends::<4>(from, to),
        8..=16 => both_ends::<8>(from, to),
        _ => {
            to.iter_mut().zip(from).for_each(|(to, from)| *to = from.get());
            to.is_ascii()
        }
    }
}

/// As `copy_bytes`, for a comparison.
///
/// # Safety
/// There must be `count` bytes at both places.
#[inline(always)]
unsafe fn same_bytes(a: *const u8, b: *const u8, count: usize) -> bool {
    // SAFETY: each part is within the first `count` bytes.
    unsafe {
        let same = |start, size| {
            std::slice::from_raw_parts(a.add(start), size) == std::slice::from_raw_parts(b.add(start), size)
        };
        let both_ends = |size: usize| same(0, size) & same(count - size, size);
        match count {
            1 => *a == *b,
            2..4 => both_ends(2),
            4..8 => both_ends(4),
            8..=16 => both_ends(8),
            _ => same(0, count),
        }
    }
}

/// Has no early exit, so that it compiles to vector instructions.
#[inline]
pub fn is_ascii(bytes: &[Cell<u8>]) -> bool {
    bytes.iter().fold(0, |bits, byte| bits | byte.get()).is_ascii()
}

impl Heap {
    /// A string of `length` NULs, and its storage.
    #[inline]
    pub fn latin1_text(&self, length: usize) -> Result<(Text<'_>, &[Cell<u8>]), TooLarge> {
        // SAFETY: that is the unit of this kind.
        unsafe { self.blank_text(Kind::Latin1, length) }
    }

    /// A string of `parts`, whose lengths add up to `length`. Each byte is written only once.
    #[inline]
    pub fn latin1_text_from<'p>(
        &self,
        length: usize,
        parts: impl IntoIterator<Item = &'p [Cell<u8>]>,
    ) -> Result<Text<'_>, TooLarge> {
        self.check_room(length, 1)?;
        // SAFETY: the payload is filled below.
        let object = unsafe { self.raw(Header::new(Kind::Latin1, 0, length)) };
        let (bytes, mut filled) = (object.word(OBJECT_TAG, 1).cast::<u8>(), 0);
        for part in parts {
            assert!(part.len() <= length - filled);
            // SAFETY: the part fits in what is left of the fresh payload.
            unsafe { copy_bytes(part.as_ptr().cast(), bytes.add(filled), part.len()) };
            filled += part.len();
        }
        assert_eq!(filled, length);
        Ok(Text(object))
    }

    /// A string of `length` NULs that can hold any character, and its storage.
    #[inline]
    pub fn utf32_text(&self, length: usize) -> Result<(Text<'_>, &[Cell<char>]), TooLarge> {
        // SAFETY: that is the unit of this kind.
        unsafe { self.blank_text(Kind::Utf32, length) }
    }

    /// # Safety
    /// `Unit` must be that of `kind`.
    #[inline]
    unsafe fn blank_text<Unit>(
        &self,
        kind: Kind,
        length: usize,
    ) -> Result<(Text<'_>, &[Cell<Unit>]), TooLarge> {
        self.check_room(length, size_of::<Unit>())?;
        // SAFETY: the caller vouches for the kind, and the payload is filled below.
        let object = unsafe { self.raw(Header::new(kind, 0, length)) };
        let units = object.word(OBJECT_TAG, 1).cast::<Unit>();
        // SAFETY: zero is a valid value of either unit.
        unsafe {
            units.write_bytes(0, length);
            Ok((Text(object), std::slice::from_raw_parts(units.cast(), length)))
        }
    }

    #[inline]
    pub fn text(&self, content: &str) -> Result<Text<'_>, TooLarge> {
        if !content.is_ascii() {
            return self.text_from_chars(content.chars());
        }
        self.check_room(content.len(), 1)?;
        // SAFETY: the payload is filled below.
        let object = unsafe { self.raw(Header::new(Kind::Latin1, 0, content.len())) };
        // SAFETY: the fresh payload has room for that many bytes.
        unsafe { copy_bytes(content.as_ptr(), object.word(OBJECT_TAG, 1).cast(), content.len()) };
        Ok(Text(object))
    }

    /// Goes over `content` twice, to find its length and width and then to copy it.
    pub fn text_from_chars(&self, content: impl Iterator<Item = char> + Clone) -> Result<Text<'_>, TooLarge> {
        let (length, all_bits) =
            content.clone().fold((0, 0), |(length, bits), c| (length + 1, bits | c as u32));
        if all_bits <= 0xff {
            let (text, bytes) = self.latin1_text(length)?;
            bytes.iter().zip(content).for_each(|(cell, c)| cell.set(c as u8));
            Ok(text)
        } else {
            let (text, chars) = self.utf32_text(length)?;
            chars.iter().zip(content).for_each(|(cell, c)| cell.set(c));
            Ok(text)
        }
    }
}
