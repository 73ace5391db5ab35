//! Typed views of heap objects, and their constructors. Every store goes through the write barrier.

use std::any::Any;
use std::cell::Cell;

use super::layout::*;
use super::{Heap, Symbol, Text, TooLarge, Value, Windows};
use crate::base::number::{Number, Point};

macro_rules! objects {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name<'h>(pub(super) Value<'h>);

        impl<'h> From<$name<'h>> for Value<'h> {
            #[inline]
            fn from(object: $name<'h>) -> Self {
                object.0
            }
        }
    )*};
}

objects! {
    Pair,
    Vector,
    /// A bytevector.
    Bytes,
    /// A code number and the values that the code captured.
    Closure,
    Record,
    /// The home of an assigned variable.
    Boxed,
    /// Zero, or two or more, values on their way to a continuation.
    Values,
    /// Stack frames, moved to the heap.
    Segment,
}

impl<'h> From<Symbol<'h>> for Value<'h> {
    fn from(symbol: Symbol<'h>) -> Self {
        symbol.0
    }
}

impl<'h> From<Text<'h>> for Value<'h> {
    fn from(text: Text<'h>) -> Self {
        text.0
    }
}

/// # Safety
/// `object` must have `tag`, and a header.
#[inline]
pub(super) unsafe fn header(object: Value<'_>, tag: u64) -> Header {
    // SAFETY: the caller vouches for the object.
    unsafe { Header(*object.word(tag, 0)) }
}

/// # Safety
/// `object` must have `tag`, and a payload of values.
#[inline]
unsafe fn slots<'h>(object: Value<'h>, tag: u64) -> &'h [Cell<Value<'h>>] {
    // SAFETY: allocation filled `length` slots, `'h` keeps them in place, and `Cell` allows sharing.
    unsafe { std::slice::from_raw_parts(object.word(tag, 1).cast(), header(object, tag).length()) }
}

/// Indexed access for the objects whose payload is values.
macro_rules! indexed {
    ($($(#[$doc:meta])* $name:ident $tag:ident $($unsafe:ident)?,)*) => {$(
        impl<'h> $name<'h> {
            #[inline]
            pub fn get(self, index: usize) -> Option<Value<'h>> {
                self.cells().get(index).map(Cell::get)
            }

            $(#[$doc])*
            #[inline]
            pub $($unsafe)? fn set(self, heap: &'h Heap, index: usize, value: Value<'h>) -> Option<()> {
                self.cells().get(index).map(|slot| heap.store(slot, value))
            }

            #[inline]
            fn cells(self) -> &'h [Cell<Value<'h>>] {
                // SAFETY: this view was made by checking the tag and the kind.
                unsafe { slots(self.0, $tag) }
            }

            #[inline]
            pub fn iter(self) -> impl DoubleEndedIterator<Item = Value<'h>> + ExactSizeIterator + Clone {
                self.cells().iter().map(Cell::get)
            }
        }
    )*};
}
indexed! {
    /// `None` if `index` is out of range.
    Vector VECTOR_TAG,
    /// `None` if `index` is out of range.
    Record OBJECT_TAG,
    /// # Safety
    /// The value must be what the closure's code takes that slot to hold.
    Closure CLOSURE_TAG unsafe,
}

impl<'h> Pair<'h> {
    #[inline]
    fn fields(self) -> &'h [Cell<Value<'h>>; 2] {
        // SAFETY: a pair is two values, and `'h` keeps it in place.
        unsafe { &*self.0.word(PAIR_TAG, 0).cast() }
    }

    #[inline]
    pub fn car(self) -> Value<'h> {
        self.fields()[0].get()
    }

    #[inline]
    pub fn cdr(self) -> Value<'h> {
        self.fields()[1].get()
    }

    #[inline]
    pub fn set_car(self, heap: &'h Heap, value: Value<'h>) {
        heap.store(&self.fields()[0], value);
    }

    #[inline]
    pub fn set_cdr(self, heap: &'h Heap, value: Value<'h>) {
        heap.store(&self.fields()[1], value);
    }
}

impl<'h> Vector<'h> {
    #[inline]
    pub fn len(self) -> usize {
        self.cells().len()
    }

    /// The elements in `range`, which must be within the vector.
    pub fn range(
        self,
        range: std::ops::Range<usize>,
    ) -> impl DoubleEndedIterator<Item = Value<'h>> + ExactSizeIterator + Clone {
        self.cells()[range].iter().map(Cell::get)
    }
}

impl<'h> Bytes<'h> {
    #[inline]
    pub fn cells(self) -> &'h [Cell<u8>] {
        // SAFETY: allocation filled `length` bytes, and `'h` keeps them in place.
        unsafe {
            std::slice::from_raw_parts(self.0.word(OBJECT_TAG, 1).cast(), header(self.0, OBJECT_TAG).length())
        }
    }

    pub fn to_vec(self) -> Vec<u8> {
        self.cells().iter().map(Cell::get).collect()
    }
}

/// `memmove` for the contents of strings and bytevectors. The lengths must be equal.
pub fn copy_cells<T: Copy>(to: &[Cell<T>], from: &[Cell<T>]) {
    assert_eq!(to.len(), from.len());
    // SAFETY: both slices are valid for that length, cells may be written, and `copy` allows overlap.
    unsafe { std::ptr::copy(from.as_ptr().cast::<T>(), to.as_ptr().cast::<T>().cast_mut(), to.len()) }
}

/// Where `pattern` first starts in `bytes`, in linear time.
pub fn find_bytes(bytes: &[Cell<u8>], pattern: &[Cell<u8>]) -> Option<usize> {
    // SAFETY: a cell has the layout of what it holds, and nothing writes to these during the search.
    let [bytes, pattern] =
        [bytes, pattern].map(|cells| unsafe { &*(std::ptr::from_ref(cells) as *const [u8]) });
    memchr::memmem::find(bytes, pattern)
}

/// Copies a few words faster than a call of `memcpy` would.
///
/// # Safety
/// `to` must have room for them, apart from `from`.
#[inline(always)]
pub unsafe fn copy_words(from: &[u64], to: *mut u64) {
    // SAFETY: the caller vouches for `to`.
    unsafe {
        match from.len() {
            2..=4 => copy_both_ends::<2>(from, to),
            5..=8 => copy_both_ends::<4>(from, to),
            9..=16 => copy_both_ends::<8>(from, to),
            count => to.copy_from_nonoverlapping(from.as_ptr(), count),
        }
    }
}

/// Two runs that may overlap take fewer branches than a loop does. The size is a constant so that they
/// are unrolled.
///
/// # Safety
/// As for `copy_words`, and `from` must have at least `SIZE` words.
#[inline(always)]
unsafe fn copy_both_ends<const SIZE: usize>(from: &[u64], to: *mut u64) {
    for first in 0..SIZE {
        let last = from.len() - SIZE + first;
        // SAFETY: the caller vouches for both.
        unsafe {
            // Word by word: a wider load of words that were just stored would have to wait for them.
            to.add(first).write(from.as_ptr().add(first).read_volatile());
            to.add(last).write(from.as_ptr().add(last).read_volatile());
        }
    }
}

impl<'h> Closure<'h> {
    #[inline]
    fn header(self) -> Header {
        // SAFETY: this view was made by checking the tag.
        unsafe { header(self.0, CLOSURE_TAG) }
    }

    #[inline]
    pub fn code(self) -> u32 {
        self.header().id()
    }

    /// Whether it is a closure of `code` with that many slots.
    #[inline]
    pub fn is(self, code: u32, slots: usize) -> bool {
        self.header() == Header::new(Kind::Closure, code, slots)
    }

    /// Its first `N` slots.
    ///
    /// # Safety
    /// It must have them. A store through these skips the write barrier.
    #[inline(always)]
    pub unsafe fn slots<const N: usize>(self) -> &'h [Cell<Value<'h>>; N] {
        // SAFETY: the caller vouches for the length.
        unsafe { &*self.0.word(CLOSURE_TAG, 1).cast() }
    }
}

impl Record<'_> {
    #[inline]
    pub fn type_id(self) -> u32 {
        // SAFETY: this view was made by checking the tag.
        unsafe { header(self.0, OBJECT_TAG) }.id()
    }
}

impl<'h> Boxed<'h> {
    #[inline]
    fn cell(self) -> &'h Cell<Value<'h>> {
        // SAFETY: a box holds one value.
        unsafe { &*self.0.word(OBJECT_TAG, 1).cast() }
    }

    #[inline]
    pub fn get(self) -> Value<'h> {
        self.cell().get()
    }

    #[inline]
    pub fn set(self, heap: &'h Heap, value: Value<'h>) {
        heap.store(self.cell(), value);
    }
}

impl<'h> Values<'h> {
    #[inline]
    pub fn as_slice(self) -> &'h [Value<'h>] {
        // SAFETY: its payload is values, `Cell` is transparent, and nothing stores into this kind of object.
        unsafe { &*(std::ptr::from_ref(slots(self.0, OBJECT_TAG)) as *const [Value]) }
    }
}

impl<'h> Segment<'h> {
    /// Not all of these words need be values: see `Mutator::trace_segment`.
    #[inline(always)]
    pub fn payload(self) -> *mut [u64] {
        // SAFETY: this view was made by checking the tag.
        let length = unsafe { header(self.0, OBJECT_TAG) }.length();
        std::ptr::slice_from_raw_parts_mut(self.0.word(OBJECT_TAG, 1), length)
    }

    #[inline]
    pub fn from_value(value: Value<'h>) -> Option<Self> {
        (value.kind()? == Kind::Segment).then_some(Segment(value))
    }
}

/// Makes a list from its first element on.
pub struct ListBuilder<'h> {
    heap: &'h Heap,
    ends: Option<(Pair<'h>, Pair<'h>)>,
}

impl<'h> ListBuilder<'h> {
    #[inline(always)]
    pub fn push(&mut self, item: Value<'h>) {
        let pair = self.heap.pair(item, Value::NULL);
        let first = self.link(pair.0).unwrap_or(pair);
        self.ends = Some((first, pair));
    }

    #[inline(always)]
    pub fn finish(self, tail: Value<'h>) -> Value<'h> {
        self.link(tail).map_or(tail, Value::from)
    }

    /// Returns the first pair. The last is as fresh as `rest`, so the store needs no barrier.
    #[inline(always)]
    fn link(&self, rest: Value<'h>) -> Option<Pair<'h>> {
        let (first, last) = self.ends?;
        last.fields()[1].set(rest);
        Some(first)
    }
}

impl Heap {
    pub fn list_builder(&self) -> ListBuilder<'_> {
        ListBuilder { heap: self, ends: None }
    }

    #[inline]
    pub fn pair<'h>(&'h self, car: Value<'h>, cdr: Value<'h>) -> Pair<'h> {
        let words = self.allocate(2);
        // SAFETY: two fresh words, both filled before the value exists.
        unsafe {
            words.cast::<[Value; 2]>().write([car, cdr]);
            Pair(Value::from_bits(words as u64 + PAIR_TAG))
        }
    }

    #[inline]
    pub fn cons<'h>(&'h self, car: Value<'h>, cdr: Value<'h>) -> Value<'h> {
        self.pair(car, cdr).0
    }

    #[inline]
    pub fn list<'h>(
        &'h self,
        items: impl IntoIterator<Item = Value<'h>, IntoIter: DoubleEndedIterator>,
    ) -> Value<'h> {
        items.into_iter().rfold(Value::NULL, |rest, item| self.cons(item, rest))
    }

    /// Makes an object whose payload is the first `header.length()` of `items`, padded with zeros.
    ///
    /// # Safety
    /// `tag` must be that of the header's kind, and these must be values that such an object may hold.
    #[inline(always)]
    unsafe fn with_values<'h>(
        &'h self,
        header: Header,
        tag: u64,
        items: impl IntoIterator<Item = Value<'h>>,
    ) -> Value<'h> {
        let words = self.allocate(1 + header.length().max(1));
        // SAFETY: every write is within the fresh words, and all of them are filled. `items` may
        // allocate, but nothing looks at this object before the next collection.
        unsafe {
            words.write(header.0);
            words.add(1).write(0);
            let mut filled = 0;
            for (index, item) in (0..header.length()).zip(items) {
                words.add(1 + index).write(item.bits());
                filled += 1;
            }
            if filled < header.length() {
                words.add(1 + filled).write_bytes(0, header.length() - filled);
            }
            Value::from_bits(words as u64 + tag)
        }
    }

    /// The bits of a new object of `fields` words, and where those are.
    ///
    /// # Safety
    /// That must be its size, and the caller must fill them before anything looks at it.
    pub unsafe fn uninitialised(&self, layout: Layout, fields: usize) -> (u64, *mut u64) {
        let header = usize::from(layout.header.is_some());
        let words = self.allocate(header + fields);
        // SAFETY: every object has at least two words.
        unsafe { words.write(layout.header.map_or(0, |header| header.0)) };
        (words as u64 + layout.tag, words.wrapping_add(header))
    }

    /// Makes an object with no values in it.
    ///
    /// # Safety
    /// The caller must fill the payload, before anything looks at it.
    #[inline(always)]
    pub(super) unsafe fn raw(&self, header: Header) -> Value<'_> {
        let count = header.words();
        let words = self.allocate(count);
        // SAFETY: the header and the last word, which may be only partly used, are within the object.
        unsafe {
            words.add(count - 1).write(0);
            words.write(header.0);
            Value::from_bits(words as u64 + OBJECT_TAG)
        }
    }

    /// The payload is made in place: a copy would wait for the stores that made it.
    ///
    /// # Safety
    /// `kind`'s payload must be a `T`.
    #[inline(always)]
    unsafe fn with_payload<T>(&self, kind: Kind, payload: impl FnOnce() -> T) -> Value<'_> {
        // SAFETY: the caller vouches for the kind, and the payload is filled below.
        let object = unsafe { self.raw(Header::new(kind, 0, 0)) };
        // SAFETY: `Header::words` left room for a `T`, whose alignment is at most a word's.
        unsafe { object.word(OBJECT_TAG, 1).cast::<T>().write(payload()) };
        object
    }

    #[inline]
    pub fn vector<'h>(
        &'h self,
        items: impl IntoIterator<Item = Value<'h>, IntoIter: ExactSizeIterator>,
    ) -> Result<Vector<'h>, TooLarge> {
        self.vector_with_id(0, items.into_iter())
    }

    #[inline]
    pub(super) fn vector_with_id<'h>(
        &'h self,
        id: u32,
        items: impl ExactSizeIterator<Item = Value<'h>>,
    ) -> Result<Vector<'h>, TooLarge> {
        self.check_room(items.len(), WORD)?;
        // SAFETY: objects of this kind have this tag, and hold values.
        Ok(Vector(unsafe { self.with_values(Header::new(Kind::Vector, id, items.len()), VECTOR_TAG, items) }))
    }

    /// A bytevector of `length` copies of `fill`.
    pub fn bytes(&self, length: usize, fill: u8) -> Result<Bytes<'_>, TooLarge> {
        self.check_room(length, 1)?;
        // SAFETY: the payload is filled below.
        let object = unsafe { self.raw(Header::new(Kind::Bytes, 0, length)) };
        // SAFETY: the payload has room for `length` bytes.
        unsafe { object.word(OBJECT_TAG, 1).cast::<u8>().write_bytes(fill, length) };
        Ok(Bytes(object))
    }

    pub fn bytes_from(&self, content: &[u8]) -> Result<Bytes<'_>, TooLarge> {
        let bytes = self.bytes(content.len(), 0)?;
        bytes.cells().iter().zip(content).for_each(|(cell, &byte)| cell.set(byte));
        Ok(bytes)
    }

    /// # Safety
    /// `code` must be loaded, and these must be the slots that it takes its closures to have.
    #[inline(always)]
    pub unsafe fn closure<'h>(
        &'h self,
        code: u32,
        captured: impl ExactSizeIterator<Item = Value<'h>>,
    ) -> Closure<'h> {
        // SAFETY: the caller vouches for the code.
        Closure(unsafe {
            self.with_values(Header::new(Kind::Closure, code, captured.len()), CLOSURE_TAG, captured)
        })
    }

    /// A closure of the first `count` of `captured`. Writing them all takes no loop.
    ///
    /// # Safety
    /// As for `closure`.
    #[inline(always)]
    pub unsafe fn small_closure<'h>(
        &'h self,
        code: u32,
        count: usize,
        captured: [Value<'h>; 4],
    ) -> Closure<'h> {
        if !self.has_room((1 + captured.len()) * WORD) {
            // SAFETY: the caller vouches for the code.
            return unsafe { self.closure(code, captured[..count].iter().copied()) };
        }
        let words = self.top.get() as *mut u64;
        self.top.update(|top| top + (1 + count.clamp(1, captured.len())) * WORD);
        // SAFETY: the nursery has room for all of them, and what is past `top` is never read.
        unsafe {
            words.write(Header::new(Kind::Closure, code, count.min(captured.len())).0);
            words.add(1).cast::<[Value; 4]>().write(captured);
            Closure(Value::from_bits(words as u64 + CLOSURE_TAG))
        }
    }

    /// `None` unless there is a value for each field.
    #[inline]
    pub fn record<'h>(
        &'h self,
        type_id: u32,
        fields: impl ExactSizeIterator<Item = Value<'h>>,
    ) -> Option<Record<'h>> {
        let header = Header::new(Kind::Record, type_id, fields.len());
        // SAFETY: objects of this kind have this tag, and hold values.
        (fields.len() == self.field_count(type_id))
            .then(|| Record(unsafe { self.with_values(header, OBJECT_TAG, fields) }))
    }

    #[inline]
    pub fn boxed<'h>(&'h self, content: Value<'h>) -> Boxed<'h> {
        // SAFETY: objects of this kind have this tag, and hold values.
        Boxed(unsafe { self.with_values(Header::new(Kind::Box, 0, 1), OBJECT_TAG, [content]) })
    }

    /// What a procedure returns to return all of `items`.
    #[inline]
    pub fn values<'h>(&'h self, items: &[Value<'h>]) -> Value<'h> {
        match items {
            [only] => *only,
            _ => {
                // SAFETY: objects of this kind have this tag, and hold values.
                unsafe {
                    self.with_values(
                        Header::new(Kind::Values, 0, items.len()),
                        OBJECT_TAG,
                        items.iter().copied(),
                    )
                }
            }
        }
    }

    /// A segment that holds `link` and then `frames`.
    ///
    /// # Safety
    /// `Mutator::trace_segment` must be able to make values of all those words.
    #[inline(always)]
    pub unsafe fn segment(&self, link: [u64; 2], frames: &[u64]) -> Segment<'_> {
        let length = link.len() + frames.len();
        // A deep stack mostly outlasts the nursery, and its frames are slow to trace twice.
        let words =
            if length < LARGE_WORDS { self.allocate(1 + length) } else { self.allocate_block(1 + length) };
        // SAFETY: the three writes fill exactly the fresh words.
        unsafe {
            words.write(Header::new(Kind::Segment, 0, length).0);
            words.add(1).cast::<[u64; 2]>().write(link);
            copy_words(frames, words.add(3));
            Segment(Value::from_bits(words as u64 + OBJECT_TAG))
        }
    }

    #[inline]
    pub fn float(&self, x: f64) -> Value<'_> {
        // SAFETY: that is the payload of this kind.
        Value::tagged_float(x).unwrap_or_else(|| unsafe { self.with_payload(Kind::Float, || x) })
    }

    #[inline]
    pub fn complex(&self, Point { re, im }: Point) -> Value<'_> {
        let parts = [self.float(re), self.float(im)];
        // SAFETY: objects of this kind have this tag, and hold values.
        unsafe { self.with_values(Header::new(Kind::Complex, 0, parts.len()), OBJECT_TAG, parts) }
    }

    #[inline]
    pub fn integer(&self, n: i64) -> Value<'_> {
        // SAFETY: that is the payload of this kind.
        Value::fixnum(n).unwrap_or_else(|| unsafe { self.with_payload(Kind::Number, || Number::Int(n)) })
    }

    #[inline(always)]
    pub fn number(&self, number: Number) -> Value<'_> {
        match number {
            Number::Int(n) => self.integer(n),
            Number::Float(x) => self.float(x),
            Number::Complex(re, im) => self.complex(Point { re, im }),
            // SAFETY: that is the payload of this kind.
            Number::Ratio(n, d) => unsafe { self.with_payload(Kind::Number, || Number::Ratio(n, d)) },
            _ => {
                let owned = number.owned_bytes();
                // SAFETY: that is the payload of this kind.
                let object = unsafe { self.with_payload(Kind::Number, || number) };
                if owned > 0 {
                    self.drop_when_dead(object, owned);
                }
                object
            }
        }
    }

    /// Wraps a Rust object, which is dropped once nothing reaches it. `weight` is roughly how many
    /// bytes it owns, or stands for: the more, the sooner dead ones are collected.
    pub fn foreign(&self, object: impl Any, weight: usize) -> Value<'_> {
        self.foreign_with_windows(object, weight, Windows::default())
    }

    /// The same for an object that keeps `windows` alive.
    pub fn foreign_with_windows(&self, object: impl Any, weight: usize, windows: Windows) -> Value<'_> {
        // SAFETY: that is the payload of this kind.
        let object = unsafe {
            self.with_payload(Kind::Foreign, || Foreign {
                windows,
                of: object.type_id(),
                object: Box::new(object),
            })
        };
        self.drop_when_dead(object, weight);
        object
    }
}
