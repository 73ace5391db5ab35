//! The collector. Nothing in it recurses.
//!
//! Every collection starts as a minor one, which copies what is alive in the nursery (`scavenge`). A full
//! one goes on to mark the whole heap (`mark`), compacts the old space in place (`compact`), and frees
//! unused symbols, types and code. `policy` says when, and how large each space is.
//!
//! Invariant: between collections, each old slot or root that holds a young value is in the store log, in
//! `Heap::remembered`, or in an object made since the last collection.

mod bitmap;
mod compact;
mod full;
mod mark;
mod policy;
mod scavenge;
mod weak;

use std::time::Duration;

pub(super) use policy::Policy;

use super::layout::*;
use super::nursery::EDEN_SLACK_BYTES;
use super::{Heap, Owner, Root, Segment, TooLarge};
use crate::base::number::Number;
use crate::platform::clock::Instant;
use mark::Marker;
use scavenge::Scavenger;

/// The owner of the stack and the code, which only it can look inside.
///
/// # Safety
/// It must visit every value that is used after the collection and is in no object or root.
pub unsafe trait Mutator {
    /// Visits every value that it holds, and every code that is running. A full collection calls this
    /// more than once, each time with a new tracer.
    fn trace(&mut self, tracer: &mut Tracer);
    /// Visits the constants of a code, and the codes that it refers to. Full collections only.
    fn trace_code(&mut self, code: u32, tracer: &mut Tracer);
    /// Makes every word of a segment a value, before they are visited. In a full collection, it also
    /// visits the codes that the frames return to.
    ///
    /// # Safety
    /// Nothing else may refer into the segment.
    unsafe fn trace_segment(&mut self, segment: Segment<'_>, tracer: &mut Tracer);
    /// Frees the codes that were not traced, and returns the bytes that the rest take.
    fn sweep(&mut self) -> usize;
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub collections: u64,
    /// Those among them that may have moved old objects too.
    pub full_collections: u64,
    pub bytes_allocated: u64,
    pub time_collecting: Duration,
    pub longest_pause: Duration,
}

/// What the mutator shows its values to.
pub struct Tracer<'a>(Pass<'a>);

enum Pass<'a> {
    Scavenge(&'a mut Scavenger),
    Mark(&'a mut Marker),
}

impl Tracer<'_> {
    /// Whether this pass traces old objects and code too.
    #[inline]
    pub fn is_full(&self) -> bool {
        matches!(self.0, Pass::Mark(_))
    }

    /// Keeps the value in `slot` alive. If it moves, the slot is updated by the end of the collection.
    ///
    /// # Safety
    /// `slot` must be outside the heap, hold a value of it, and stay where it is until the collection
    /// ends. Each pass may visit it only once.
    #[inline]
    pub unsafe fn visit(&mut self, slot: *mut u64) {
        // SAFETY: the caller vouches for the slot.
        unsafe {
            match &mut self.0 {
                Pass::Scavenge(scavenger) => scavenger.visit(slot),
                Pass::Mark(marker) => marker.visit_root(slot),
            }
        }
    }

    /// # Safety
    /// `root` must be a weak root of the heap being collected, and each pass may visit it only once.
    pub unsafe fn visit_weak(&mut self, root: &Root) {
        // The store log tells a minor collection of every root that it needs.
        if let Pass::Mark(marker) = &mut self.0 {
            // SAFETY: the caller vouches for the root.
            unsafe { marker.visit_root_at(root.index()) }
        }
    }

    #[inline]
    pub fn visit_code(&mut self, code: u32) {
        if let Pass::Mark(marker) = &mut self.0 {
            marker.visit_code(code);
        }
    }
}

#[inline(always)]
fn is_pointer(word: u64) -> bool {
    word & 1 == 1
}

#[inline(always)]
fn object_of(pointer: u64) -> *mut u64 {
    (pointer & !TAG_MASK) as *mut u64
}

/// Asks for a line of memory, so that it is in the cache when its turn comes.
#[inline(always)]
fn prefetch(pointer: u64) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing, so any address will do.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(pointer as *const i8)
    };
    #[cfg(not(target_arch = "x86_64"))]
    let _ = pointer;
}

impl Owner {
    /// # Safety
    /// The object must be dead but still intact, and this must happen only once.
    unsafe fn drop_payload(&self) {
        let object = object_of(self.object);
        // SAFETY: only these two kinds own anything.
        unsafe {
            match Header(*object).kind() {
                Kind::Number => object.add(1).cast::<Number>().drop_in_place(),
                _ => object.add(1).cast::<Foreign>().drop_in_place(),
            }
        }
    }
}

impl Heap {
    pub fn statistics(&self) -> Statistics {
        let fresh = self.top.get() - self.nursery.eden + self.spilled.get();
        Statistics { bytes_allocated: self.statistics.bytes_allocated + fresh as u64, ..self.statistics }
    }

    /// The size of everything, garbage included.
    pub fn bytes_in_use(&self) -> usize {
        let young = self.top.get() - self.nursery.eden + self.nursery.survivors.len();
        self.old_bytes() + young + self.young_large.borrow().bytes()
    }

    /// The size of the old generation, garbage included.
    pub fn old_bytes(&self) -> usize {
        self.old.borrow().bytes() + self.outside.get() + self.ledger.bytes()
    }

    /// Fails, with the heap in good order, if what is alive is past the limit.
    pub fn collect(&mut self, mutator: &mut dyn Mutator) -> Result<(), TooLarge> {
        let started = Instant::now();
        self.statistics = self.statistics();
        self.statistics.collections += 1;
        let is_full = self.takes_full_collection();
        let survival = self.collect_nursery(mutator, is_full);
        self.adapt_nursery(survival);
        self.empty_eden();
        let mut outcome = Ok(());
        if is_full {
            self.statistics.full_collections += 1;
            self.collect_all(mutator);
            // Dead code from `eval` held roots to its constants, which have just been kept for
            // nothing. Counted as alive, they would put off each next collection further.
            if self.roots.has_released_strong() {
                self.collect_all(mutator);
            }
            outcome = self.plan_next_full_collection();
        }
        self.wants_collection.set(self.is_stressed());
        let pause = started.elapsed();
        self.statistics.time_collecting += pause;
        self.statistics.longest_pause = self.statistics.longest_pause.max(pause);
        outcome
    }

    fn empty_eden(&mut self) {
        self.nursery.resize_eden(self.policy.eden_bytes);
        self.top.set(self.nursery.eden);
        self.top_at_store.set(0);
        self.limit.set(self.eden_end());
        let entries = self.policy.log_entries();
        if self.log.capacity() < entries {
            // Growing it would copy, and so touch, pages that are seldom needed.
            self.log = Vec::with_capacity(entries);
        }
        self.log_top.set(self.log.as_mut_ptr());
        self.log_end = self.log.as_mut_ptr().wrapping_add(entries);
        self.spilled.set(0);
        self.pretended_end.set(usize::MAX);
    }

    /// Where eden is full. It never changes.
    pub fn eden_end(&self) -> usize {
        self.nursery.eden_end()
    }

    /// Whether eden can take `bytes` more, full or not.
    pub(super) fn has_slack(&self, bytes: usize) -> bool {
        self.top.get() + bytes <= self.eden_end() + EDEN_SLACK_BYTES
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        for owner in self.old_owners.iter().chain(&*self.young_owners.get_mut()) {
            // SAFETY: nothing can use the heap's objects now, and each has one owner.
            unsafe { owner.drop_payload() };
        }
    }
}
