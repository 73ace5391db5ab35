//! Vectors of weak entries, for hash tables. An entry is an ephemeron: a key, and words that are kept
//! alive only while something else keeps the key alive. A full collection fills the others with `#f`.
//!
//! Only a key that can be told from a copy of itself is weak, so numbers and symbols are not.

use super::super::layout::*;
use super::super::{Heap, TooLarge, Value, Vector};
use super::mark::Marker;
use super::{Mutator, is_pointer, object_of};

/// The id in such a vector's header. Any other vector has zero.
pub(super) const WEAK_ID: u32 = 1;

/// An entry's key may be reached through the value of another. After this many passes over those that
/// are left they are all kept, so that a long chain in no order cannot make a collection quadratic.
const MAX_PASSES: usize = 32;

impl Heap {
    /// A vector of `count` weak entries, filled with `#f`.
    pub fn weak_entries(&self, count: usize) -> Result<Vector<'_>, TooLarge> {
        self.vector_with_id(WEAK_ID, std::iter::repeat_n(Value::FALSE, count.saturating_mul(ENTRY_WORDS)))
    }
}

impl Marker {
    /// Puts off the entries of `vector` until all that is strongly held has been traced.
    ///
    /// # Safety
    /// `vector` must point at the header of a vector of weak entries.
    pub(super) unsafe fn defer_entries(&mut self, vector: *mut u64, header: Header) {
        // SAFETY: each entry is within the vector's length.
        self.weak_entries
            .extend((1..=header.length()).step_by(ENTRY_WORDS).map(|word| unsafe { vector.add(word) }));
    }

    /// Ends a full collection's tracing.
    pub(super) fn trace_weak_entries(&mut self, mutator: &mut dyn Mutator) {
        let mut pending = Vec::new();
        for pass in 0.. {
            pending.append(&mut self.weak_entries);
            let count = pending.len();
            // SAFETY: a deferred entry's words hold values, and it is dropped from the list once visited.
            pending.retain(|&entry| unsafe {
                if pass < MAX_PASSES && !self.is_alive(*entry) {
                    return true;
                }
                for word in 0..ENTRY_WORDS {
                    self.reach(*entry.add(word));
                }
                self.drain(mutator);
                false
            });
            if pending.len() == count {
                break;
            }
            // A chain that runs either way is then done in two passes.
            pending.reverse();
        }
        for entry in pending {
            // SAFETY: as above.
            unsafe { entry.cast::<[u64; ENTRY_WORDS]>().write([Value::FALSE.bits(); ENTRY_WORDS]) };
        }
    }

    /// # Safety
    /// `key` must be a value of the heap being collected.
    unsafe fn is_alive(&self, key: u64) -> bool {
        let is_number = |header: Header| matches!(header.kind(), Kind::Float | Kind::Complex | Kind::Number);
        // SAFETY: nothing has moved or been freed yet.
        unsafe {
            !is_pointer(key)
                || self.is_marked(key)
                || Header::from_word(*object_of(key)).is_some_and(is_number)
        }
    }
}
