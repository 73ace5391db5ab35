//! Where young objects live. It is one range of addresses, so the write barrier needs one comparison:
//!
//! ```text
//! | large objects | survivors | survivors | eden |
//! ```
//!
//! Eden grows downwards, so that native code can take its end for a constant.
//!
//! Invariant: an object that has been through two collections is not here. Eden comes last, so that
//! whatever has survived has a lower address than whatever is new, as `Heap::horizon` needs.

use std::ops::Range;

use super::layout::WORD;
use super::space::{CHUNK_BYTES, poison, reserve};
use crate::platform::memory::{Region, expect_heavy_use};

pub const LARGE_MAX_BYTES: usize = 32 << 20;
/// Eden starts at a size that fits a core's cache, and grows if much of it survives.
pub const EDEN_MIN_BYTES: usize = 512 << 10;
/// A larger eden would leave the cache, which costs the copying more than the longer wait saves.
pub const EDEN_MAX_BYTES: usize = 8 << 20;
const SURVIVOR_MAX_BYTES: usize = EDEN_MAX_BYTES / 2;
/// A full eden takes this much more, so that the objects made just before a collection are not born old.
pub const EDEN_SLACK_BYTES: usize = 128 << 10;

const EDEN_END_OFFSET: usize = LARGE_MAX_BYTES + 2 * SURVIVOR_MAX_BYTES + 2 * EDEN_MIN_BYTES + EDEN_MAX_BYTES;
pub const NURSERY_MAX_BYTES: usize = EDEN_END_OFFSET + EDEN_SLACK_BYTES;

const HUGE_PAGE_BYTES: usize = 2 << 20;

pub struct Nursery {
    _memory: Region,
    /// Aligned like a chunk, since a full collection marks the survivors as it does chunks.
    pub start: usize,
    /// Where eden starts.
    pub eden: usize,
    /// The objects that the last collection copied out of eden and left young.
    pub survivors: Range<usize>,
    has_huge_pages: bool,
}

impl Default for Nursery {
    fn default() -> Self {
        const { assert!(EDEN_MIN_BYTES.is_multiple_of(CHUNK_BYTES)) };
        let memory = reserve(NURSERY_MAX_BYTES + HUGE_PAGE_BYTES);
        // The least eden starts with a huge page, and as much of each survivor space ends with one. A short
        // run then takes only small pages, and a space that grows has not yet split the next huge one.
        let start =
            (memory.as_ptr() as usize + EDEN_MIN_BYTES).next_multiple_of(HUGE_PAGE_BYTES) - EDEN_MIN_BYTES;
        Nursery {
            _memory: memory,
            start,
            eden: start + EDEN_END_OFFSET - EDEN_MIN_BYTES,
            survivors: start + LARGE_MAX_BYTES..start + LARGE_MAX_BYTES,
            has_huge_pages: false,
        }
    }
}

impl Nursery {
    /// Where eden is full.
    #[inline]
    pub fn eden_end(&self) -> usize {
        self.start + EDEN_END_OFFSET
    }

    /// The start of the survivor space that is empty.
    pub fn next_survivors(&self) -> usize {
        let first = self.start + LARGE_MAX_BYTES;
        if self.survivors.start == first { first + SURVIVOR_MAX_BYTES } else { first }
    }

    /// It must be empty.
    pub fn resize_eden(&mut self, bytes: usize) {
        if bytes > EDEN_MIN_BYTES && !std::mem::replace(&mut self.has_huge_pages, true) {
            let survivors = self.start + LARGE_MAX_BYTES;
            expect_heavy_use(survivors as *const u8, self.eden_end() - survivors);
        }
        self.eden = self.eden_end() - bytes;
    }
}

/// The word before a large young object.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u64)]
pub enum Age {
    New,
    /// The collection under way has reached it, and leaves it where it is.
    Kept,
    /// The next collection that reaches it moves it to a block.
    Survivor,
}

impl Age {
    pub fn of(object: *mut u64) -> *mut Age {
        object.wrapping_sub(1).cast()
    }
}

/// The large young objects. They are not copied while young: the one whose allocation brings on a
/// collection is nearly always alive in it, and dead in the next.
pub struct LargeSpace {
    start: usize,
    /// Each is an `Age` and an object. They are in order of address.
    extents: Vec<Range<usize>>,
    /// The search for room resumes at the gap before this extent.
    next: usize,
    has_huge_pages: bool,
}

impl LargeSpace {
    pub fn new(nursery: &Nursery) -> Self {
        LargeSpace { start: nursery.start, extents: Vec::new(), next: 0, has_huge_pages: false }
    }

    /// Uninitialised words among the first `room` bytes of the space, if there is a gap for them.
    pub fn allocate(&mut self, words: usize, room: usize) -> Option<*mut u64> {
        let bytes = (words + 1) * WORD;
        let (index, start) = (self.next..=self.extents.len()).find_map(|index| {
            let start = index.checked_sub(1).map_or(self.start, |before| self.extents[before].end);
            let end = self.extents.get(index).map_or(self.start + room.min(LARGE_MAX_BYTES), |it| it.start);
            (start + bytes <= end).then_some((index, start))
        })?;
        self.extents.insert(index, start..start + bytes);
        self.next = index + 1;
        if !self.has_huge_pages && start + bytes > self.start + HUGE_PAGE_BYTES {
            self.has_huge_pages = true;
            expect_heavy_use(self.start as *const u8, LARGE_MAX_BYTES);
        }
        let object = (start + WORD) as *mut u64;
        // SAFETY: the extent is within the nursery, and overlaps no other.
        unsafe { Age::of(object).write(Age::New) };
        Some(object)
    }

    /// Ends a minor collection: frees all but the objects that it kept.
    pub fn sweep(&mut self, poisons: bool) {
        self.next = 0;
        self.extents.retain(|extent| {
            // SAFETY: each extent starts with an age, and the collection has no more use for the rest.
            unsafe {
                let was_kept = (extent.start as *mut Age).replace(Age::Survivor) == Age::Kept;
                if poisons && !was_kept {
                    poison(extent.clone());
                }
                was_kept
            }
        });
    }

    pub fn bytes(&self) -> usize {
        self.extents.iter().map(Range::len).sum()
    }
}
