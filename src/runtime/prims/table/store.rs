//! How a hash table is laid out, in the record that `lib/cauda/table.sld` defines.
//!
//! Entries sit in one vector in the order they were added, so nothing that a program sees depends
//! on an address. Each takes three slots: key, value, and a link that holds the key's hash and the
//! next entry of its bucket. An entry whose link is `#f` is vacant, and its value may be a position up
//! to which all are. Entries change place only by moving to a new vector, which is how Scheme code
//! tells that a position it holds is out of date.
//!
//! A full collection may vacate the entries of a weak table, which leaves its chains and its size wrong
//! until `catch_up` has run.
//!
//! Invariant: a hash that rests on an address was right at the collection that the table last
//! noted. An object is old once it has been through two collections, so a minor one can have moved only
//! the keys that were added shortly before it.

use std::cell::Cell;

use super::hash::{Code, SEED};
use crate::runtime::heap::{Heap, Record, TooLarge, Value, Vector, layout};
use crate::runtime::prims::declare::{FromValue, from_value};
use crate::runtime::prims::equivalence::{equal, eqv};
use crate::runtime::vm::{Cx, Outcome};

/// The first fields of the record, in order.
#[derive(Clone, Copy)]
enum Field {
    Entries,
    /// A bytevector with the first entry of each bucket.
    Buckets,
    /// `EQ`, `EQV`, or another number for `equal?`. It is `#f` if Scheme code compares the keys.
    Kind,
    Size,
    /// The position after the last entry.
    End,
    /// The position before which no key is in the nursery.
    Settled,
    /// The position before which every key has been through a collection.
    Aged,
    Collections,
    FullCollections,
    IsWeak,
}

const EQ: Value = Value::small(0);
const EQV: Value = Value::small(1);

const STRIDE: usize = layout::ENTRY_WORDS;
const VALUE: usize = 1;
const LINK: usize = 2;
const MIN_ENTRIES: usize = 8;
/// A link is a non-negative fixnum, so this is the room that the hash leaves.
const NEXT_BITS: u32 = 60 - Code::BITS;

/// An entry's number plus one, or zero at the end of a chain.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Next(u32);

impl Next {
    fn to(position: usize) -> Self {
        Next((position / STRIDE) as u32 + 1)
    }

    #[inline]
    fn position(self) -> Option<usize> {
        (self.0 as usize).checked_sub(1).map(|number| number * STRIDE)
    }
}

#[derive(Clone, Copy)]
pub struct Table<'h> {
    record: Record<'h>,
    entries: Vector<'h>,
    buckets: &'h [[Cell<u8>; 4]],
    kind: Value<'h>,
}

from_value! { <'h>
    Table<'h>, "a hash table", |value| Table::open(value.as_record()?);
}

impl<'h> Table<'h> {
    #[inline]
    fn open(record: Record<'h>) -> Option<Self> {
        record.get(Field::IsWeak as usize)?;
        let entries = record.get(Field::Entries as usize)?.as_vector()?;
        let buckets = record.get(Field::Buckets as usize)?.as_bytes()?.cells().as_chunks().0;
        let kind = record.get(Field::Kind as usize)?;
        (!buckets.is_empty()).then_some(Table { record, entries, buckets, kind })
    }

    #[inline]
    fn number(self, field: Field) -> usize {
        self.record.get(field as usize).map_or(0, |number| (number.bits() >> 3) as usize)
    }

    #[inline]
    fn set_number(self, heap: &'h Heap, field: Field, number: usize) {
        self.record.set(heap, field as usize, heap.integer(number as i64));
    }

    #[inline]
    fn key(self, position: usize) -> Value<'h> {
        self.entries.get(position).unwrap_or_default()
    }

    #[inline]
    pub fn value(self, position: usize) -> Value<'h> {
        self.entries.get(position + VALUE).unwrap_or_default()
    }

    #[inline]
    pub fn set_value(self, heap: &'h Heap, position: usize, value: Value<'h>) {
        self.entries.set(heap, position + VALUE, value);
    }

    /// `None` if the entry is vacant.
    #[inline]
    fn link(self, position: usize) -> Option<(Code, Next)> {
        let link = self.entries.get(position + LINK)?.as_fixnum()?;
        Some((Code((link >> NEXT_BITS) as u32), Next(link as u32 & ((1 << NEXT_BITS) - 1))))
    }

    #[inline]
    fn set_link(self, heap: &'h Heap, position: usize, code: Code, next: Next) {
        let link = i64::from(code.0) << NEXT_BITS | i64::from(next.0);
        self.entries.set(heap, position + LINK, heap.integer(link));
    }

    #[inline]
    fn bucket(self, code: Code) -> Bucket<'h> {
        Bucket(&self.buckets[(code.0 % self.buckets.len() as u32) as usize])
    }

    /// The first entry with this hash in its bucket, or the first after the entry at `after`.
    #[inline]
    pub fn candidate(self, code: Code, after: Option<usize>) -> Option<usize> {
        let mut next = match after {
            None => self.bucket(code).get(),
            Some(position) => self.link(position)?.1,
        };
        loop {
            let position = next.position()?;
            let (found, following) = self.link(position)?;
            if found == code {
                return Some(position);
            }
            next = following;
        }
    }

    #[inline]
    fn hash(self, key: Value<'h>) -> Code {
        if !key.is_object() || self.kind == EQ || self.kind == EQV {
            Code::eqv(key)
        } else {
            Code::equal(key)
        }
    }

    /// The hash of `key`, and the position of its entry.
    #[inline(always)]
    pub fn find(self, cx: Cx<'h>, key: Value<'h>) -> Outcome<'h, (Code, Option<usize>)> {
        let code = self.hash(key);
        if code.moves() || self.is_weak() {
            self.catch_up(cx);
        }
        let mut candidate = self.candidate(code, None);
        while let Some(position) = candidate {
            let other = self.key(position);
            if other == key || self.same(cx, key, other)? {
                break;
            }
            candidate = self.candidate(code, candidate);
        }
        Ok((code, candidate))
    }

    #[inline(never)]
    fn same(self, cx: Cx<'h>, a: Value<'h>, b: Value<'h>) -> Outcome<'h, bool> {
        Ok(self.kind != EQ && if self.kind == EQV { eqv(a, b) } else { equal(cx, a, b)? })
    }

    #[inline]
    fn is_weak(self) -> bool {
        self.record.get(Field::IsWeak as usize).is_some_and(Value::is_true)
    }

    /// Takes account of the collections since the table last did.
    #[inline]
    pub fn catch_up(self, heap: &'h Heap) {
        if heap.statistics().collections as usize != self.number(Field::Collections) {
            self.follow_moved_keys(heap);
        }
    }

    #[cold]
    fn follow_moved_keys(self, heap: &'h Heap) {
        let statistics = heap.statistics();
        let all_moved = statistics.full_collections as usize != self.number(Field::FullCollections);
        let (start, end) = (if all_moved { 0 } else { self.number(Field::Settled) }, self.number(Field::End));
        if start == 0 {
            for byte in self.buckets.as_flattened() {
                byte.set(0);
            }
        }
        let mut count = 0;
        for position in (start..end).step_by(STRIDE) {
            let Some((stale, _)) = self.link(position) else { continue };
            count += 1;
            let code = if stale.moves() { self.hash(self.key(position)) } else { stale };
            if start == 0 {
                self.chain(heap, position, code);
            } else if code != stale {
                self.unchain(heap, position);
                self.chain(heap, position, code);
            }
        }
        let is_next = statistics.collections as usize == self.number(Field::Collections) + 1;
        self.set_number(heap, Field::Settled, if is_next { self.number(Field::Aged) } else { end });
        self.set_number(heap, Field::Aged, end);
        if start == 0 {
            self.shrink_to(heap, count);
        }
        self.set_number(heap, Field::Collections, statistics.collections as usize);
        self.set_number(heap, Field::FullCollections, statistics.full_collections as usize);
    }

    #[inline]
    fn chain(self, heap: &'h Heap, position: usize, code: Code) {
        let bucket = self.bucket(code);
        self.set_link(heap, position, code, bucket.get());
        bucket.set(Next::to(position));
    }

    /// `None` if the entry is vacant.
    #[inline]
    fn unchain(self, heap: &'h Heap, position: usize) -> Option<()> {
        let (code, following) = self.link(position)?;
        let bucket = self.bucket(code);
        let mut earlier = bucket.get().position()?;
        if earlier == position {
            bucket.set(following);
            return Some(());
        }
        loop {
            let (its_code, next) = self.link(earlier)?;
            if next.position()? == position {
                self.set_link(heap, earlier, its_code, following);
                return Some(());
            }
            earlier = next.position()?;
        }
    }

    #[inline]
    fn fill(self, heap: &'h Heap, position: usize, key: Value<'h>, value: Value<'h>, code: Code) {
        self.entries.set(heap, position, key);
        self.set_value(heap, position, value);
        self.chain(heap, position, code);
    }

    /// Adds an entry for a key that has none.
    #[inline]
    pub fn add(self, heap: &'h Heap, key: Value<'h>, value: Value<'h>, code: Code) -> Result<(), TooLarge> {
        let table = if self.number(Field::End) == self.entries.len() { self.resized(heap)? } else { self };
        let end = table.number(Field::End);
        table.fill(heap, end, key, value, code);
        table.set_number(heap, Field::End, end + STRIDE);
        table.set_number(heap, Field::Size, table.number(Field::Size) + 1);
        Ok(())
    }

    /// Afterwards the last entry, if there is any, is not vacant.
    pub fn remove(self, heap: &'h Heap, position: usize) -> Result<(), TooLarge> {
        if self.is_weak() {
            self.catch_up(heap);
        }
        if self.unchain(heap, position).is_none() {
            return Ok(());
        }
        for slot in position..position + STRIDE {
            self.entries.set(heap, slot, Value::FALSE);
        }
        let size = self.number(Field::Size).saturating_sub(1);
        self.shrink_to(heap, size);
        if self.entries.len() > 16 * STRIDE * size.max(MIN_ENTRIES) {
            self.resized(heap)?;
        }
        Ok(())
    }

    /// Notes that `size` entries are left, and gives up the vacant ones at the end.
    fn shrink_to(self, heap: &'h Heap, size: usize) {
        let mut end = self.number(Field::End).min(self.entries.len());
        while end >= STRIDE && self.link(end - STRIDE).is_none() {
            end -= STRIDE;
        }
        self.set_number(heap, Field::Size, size);
        self.set_number(heap, Field::End, end);
        for field in [Field::Settled, Field::Aged] {
            self.set_number(heap, field, self.number(field).min(end));
        }
    }

    /// Moves the entries, without the gaps, to a vector with room for as many again.
    #[cold]
    fn resized(self, heap: &'h Heap) -> Result<Self, TooLarge> {
        let capacity = (2 * self.number(Field::Size)).max(MIN_ENTRIES);
        if capacity >= 1 << NEXT_BITS {
            return Err(TooLarge);
        }
        let entries = if self.is_weak() {
            heap.weak_entries(capacity)?
        } else {
            heap.vector(std::iter::repeat_n(Value::FALSE, capacity * STRIDE))?
        };
        let buckets = heap.bytes(4 * prime_from(capacity), 0)?;
        let table = Table { entries, buckets: buckets.cells().as_chunks().0, ..self };
        let (was_settled, was_aged) = (self.number(Field::Settled), self.number(Field::Aged));
        let (mut settled, mut aged, mut end) = (0, 0, 0);
        for position in (0..self.number(Field::End)).step_by(STRIDE) {
            let Some((code, _)) = self.link(position) else { continue };
            table.fill(heap, end, self.key(position), self.value(position), code);
            end += STRIDE;
            if position < was_settled {
                settled = end;
            }
            if position < was_aged {
                aged = end;
            }
        }
        self.record.set(heap, Field::Entries as usize, entries.into());
        self.record.set(heap, Field::Buckets as usize, buckets.into());
        self.set_number(heap, Field::End, end);
        self.set_number(heap, Field::Settled, settled);
        self.set_number(heap, Field::Aged, aged);
        Ok(table)
    }
}

struct Bucket<'h>(&'h [Cell<u8>; 4]);

impl Bucket<'_> {
    #[inline]
    fn get(&self) -> Next {
        let [a, b, c, d] = self.0;
        Next(u32::from_le_bytes([a.get(), b.get(), c.get(), d.get()]))
    }

    #[inline]
    fn set(&self, next: Next) {
        for (cell, byte) in self.0.iter().zip(next.0.to_le_bytes()) {
            cell.set(byte);
        }
    }
}

/// A prime some way above `least`. One next to a power of two would send keys that are packed
/// from bit fields to the same few buckets. Which it is depends on the run, so that nobody can choose
/// integers that are all multiples of it.
fn prime_from(least: usize) -> usize {
    let is_prime = |n: usize| (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor));
    let start = least + least / 6 + ((*SEED >> 32) % (least as u64 / 4)) as usize;
    (start..).find(|&n| is_prime(n)).expect("there is no greatest prime")
}

/// The first position after the vacant entry at `vacant` that has an entry, or else one at or past
/// `end`. The vacant entry remembers it, so that walk after walk does not cross the same gap.
pub fn next_occupied<'h>(heap: &'h Heap, entries: Vector<'h>, vacant: usize, end: usize) -> usize {
    let mut position = vacant;
    while position < end && entries.get(position.saturating_add(LINK)) == Some(Value::FALSE) {
        let known = entries.get(position + VALUE).and_then(usize::from_value);
        position = known.unwrap_or(0).max(position + STRIDE);
    }
    if position != vacant {
        entries.set(heap, vacant + VALUE, heap.integer(position as i64));
    }
    position
}
