//! Where old objects live: chunks that fill in order, and separate blocks for large objects.

use std::alloc::{self, Layout};
use std::ops::Range;

use super::layout::WORD;
use crate::platform::memory::{Region, expect_heavy_use};

/// A chunk is aligned to its size, so an address tells which chunk it is in.
pub const CHUNK_BYTES: usize = 256 << 10;
pub const CHUNK_WORDS: usize = CHUNK_BYTES / WORD;
/// Chunks come from the system, and go back to it, in slabs.
const SLAB_BYTES: usize = 4 << 20;
/// Too small for a huge page, which a program that keeps little would have cleared in vain.
const FIRST_SLAB_BYTES: usize = 3 * CHUNK_BYTES;

/// Reserves address space. Pages cost memory only once they are touched.
pub fn reserve(bytes: usize) -> Region {
    Region::reserve(bytes).unwrap_or_else(|| alloc::handle_alloc_error(words_layout(bytes / WORD)))
}

/// Whether the system would let us `reserve` this much more.
pub fn can_reserve(bytes: usize) -> bool {
    Region::reserve(bytes).is_some()
}

fn words_layout(words: usize) -> Layout {
    Layout::array::<u64>(words).expect("sizes are checked against the heap limit")
}

/// Fills memory that is free, so that a stale pointer reads nonsense at once instead of working by luck.
///
/// # Safety
/// The heap must own these addresses, and nothing there may be alive.
pub unsafe fn poison(addresses: Range<usize>) {
    // SAFETY: the caller vouches for the memory.
    unsafe { (addresses.start as *mut u8).write_bytes(0xdf, addresses.len()) }
}

/// The addresses of the whole chunks in a slab.
fn chunks_in(slab: &Region) -> Range<usize> {
    let start = slab.as_ptr() as usize;
    start.next_multiple_of(CHUNK_BYTES)..(start + slab.bytes()) / CHUNK_BYTES * CHUNK_BYTES
}

/// The small old objects. They are allocated in order.
#[derive(Default)]
pub struct Chunks {
    slabs: Vec<Region>,
    /// The addresses of the chunks in use, oldest first.
    used: Vec<usize>,
    /// Empty chunks. Using one again is much cheaper than getting fresh pages from the system.
    spare: Vec<usize>,
    top: usize,
    limit: usize,
    /// Bytes in objects, apart from those in the chunk that is being filled.
    earlier_bytes: usize,
    /// Where the objects that `take_new` has yet to give start, in the chunk that is being filled.
    new_start: usize,
    /// Such objects in other chunks.
    earlier_new: Vec<Range<usize>>,
}

impl Chunks {
    #[inline]
    pub fn allocate(&mut self, words: usize) -> *mut u64 {
        if self.top + words * WORD > self.limit {
            self.grow();
        }
        let object = self.top;
        self.top = object + words * WORD;
        object as *mut u64
    }

    #[cold]
    fn grow(&mut self) {
        if self.spare.is_empty() {
            let slab = reserve(if self.slabs.is_empty() { FIRST_SLAB_BYTES } else { SLAB_BYTES });
            expect_heavy_use(slab.as_ptr(), slab.bytes());
            self.spare.extend(chunks_in(&slab).step_by(CHUNK_BYTES));
            self.slabs.push(slab);
        }
        let chunk = self.spare.pop().expect("a slab holds several chunks");
        self.earlier_bytes = self.bytes();
        self.earlier_new.push(self.new_start..self.top);
        (self.new_start, self.top, self.limit) = (chunk, chunk, chunk + CHUNK_BYTES);
        self.used.push(chunk);
    }

    pub fn used(&self) -> &[usize] {
        &self.used
    }

    /// What the last full collection found alive, and all that has been allocated since.
    pub fn bytes(&self) -> usize {
        self.earlier_bytes + (self.top - self.limit.saturating_sub(CHUNK_BYTES))
    }

    /// The runs of objects that have been allocated since the last call.
    pub fn take_new(&mut self) -> Vec<Range<usize>> {
        let mut runs = std::mem::take(&mut self.earlier_new);
        runs.extend(Some(self.new_start..self.top).filter(|run| !run.is_empty()));
        self.new_start = self.top;
        runs
    }

    /// Ends a full collection, which has left `live_bytes` of objects and nothing in the chunks `emptied`.
    pub fn release(&mut self, mut emptied: Vec<usize>, live_bytes: usize) {
        emptied.sort_unstable();
        self.used.retain(|chunk| emptied.binary_search(chunk).is_err());
        self.spare.append(&mut emptied);
        // Always taking them in one order lets the slabs at the other end become empty.
        self.spare.sort_unstable();
        (self.new_start, self.top, self.limit, self.earlier_bytes) = (0, 0, 0, live_bytes);
    }

    pub fn spare_bytes(&self) -> usize {
        self.spare.len() * CHUNK_BYTES
    }

    /// Gives empty slabs back to the system until about `bytes` are spare. It must follow `release`.
    pub fn trim(&mut self, bytes: usize) {
        let spare = &mut self.spare;
        self.slabs.sort_unstable_by_key(Region::as_ptr);
        self.slabs.retain(|slab| {
            let chunks = chunks_in(slab);
            let [first, end] =
                [chunks.start, chunks.end].map(|bound| spare.partition_point(|&it| it < bound));
            let is_unwanted = (end - first) * CHUNK_BYTES == chunks.len()
                && spare.len() * CHUNK_BYTES >= bytes + chunks.len();
            if is_unwanted {
                spare.drain(first..end);
            }
            !is_unwanted
        });
    }

    /// What has been taken from the system.
    #[cfg(test)]
    pub fn reserved_bytes(&self) -> usize {
        self.slabs.iter().map(Region::bytes).sum()
    }
}

/// A large old object, after one word that a full collection uses as its mark. It never moves.
pub struct Block {
    mark: *mut u64,
    words: usize,
}

impl Block {
    pub fn new(words: usize) -> Self {
        let layout = words_layout(words + 1);
        // SAFETY: the layout is not empty, and the mark is written only if allocation succeeded.
        unsafe {
            let mark = alloc::alloc(layout).cast::<u64>();
            if mark.is_null() {
                alloc::handle_alloc_error(layout);
            }
            expect_heavy_use(mark.cast(), layout.size());
            mark.write(0);
            Block { mark, words }
        }
    }

    pub fn object(&self) -> *mut u64 {
        self.mark.wrapping_add(1)
    }

    pub fn bytes(&self) -> usize {
        self.words * WORD
    }

    pub fn addresses(&self) -> Range<usize> {
        self.object() as usize..self.object() as usize + self.bytes()
    }

    /// Marks the block that holds `object`, and says whether that is new.
    ///
    /// # Safety
    /// `object` must have come from `Block::object`.
    pub unsafe fn mark(object: *mut u64) -> bool {
        // SAFETY: the mark is the word before the object.
        unsafe { object.sub(1).replace(1) == 0 }
    }

    /// # Safety
    /// As for `mark`.
    pub unsafe fn is_marked(object: *mut u64) -> bool {
        // SAFETY: the mark is the word before the object.
        unsafe { *object.sub(1) == 1 }
    }

    /// Clears the mark, and says whether it was set.
    pub fn take_mark(&mut self) -> bool {
        // SAFETY: the block owns this word.
        unsafe { self.mark.replace(0) == 1 }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(self.mark.cast(), words_layout(self.words + 1)) }
    }
}
