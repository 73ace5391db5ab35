//! Frozen frames: `[next segment][totals][frames...][resume point into the newest of them]`. The oldest
//! frame's own resume point is in the next segment, and `UNDERFLOW` stands in its place.
//!
//! Most segments are soon garbage, so making one only copies. Its dead registers hold anything until a
//! collection meets it, and its frames are counted when someone asks.
//!
//! Native code can go on from a segment that it has made of one frame, without thawing that. The id in the header
//! of such a segment is the index of its resume point, and that of any other is zero.

use std::cell::Cell;

use super::Word;
use super::code::CodeTable;
use super::frames::{resume_point, resume_word, returning_to};
use super::op::{Address, special};
use crate::runtime::heap::layout::{Header, Kind, OBJECT_TAG, WORD};
use crate::runtime::heap::{Heap, Segment, Value};

/// The totals of a chain have to fit in one word.
pub const MAX_STACK_BYTES: usize = 3 << 30;

pub mod segment_word {
    pub const NEXT: usize = 0;
    /// The low half is the bytes in the segment and in all after it. The high half is one more than the
    /// frames in them, or zero until that is known. So it looks like a fixnum.
    pub const TOTALS: usize = 1;
    pub const FRAMES: usize = 2;
}
use segment_word::{FRAMES, NEXT, TOTALS};

/// Frames of up to this many words are frozen and thawed by code for their size.
pub const MAX_SMALL_FRAME: usize = 10;
const FEW_WORDS: usize = 10;

#[derive(Clone, Copy)]
pub struct FrozenSegment<'h>(Segment<'h>);

impl<'h> FrozenSegment<'h> {
    /// What a segment takes for a frame of one word.
    const MAX_BYTES_PER_WORD: usize = (1 + FRAMES + 2) * WORD;

    /// Copies `words`, with `oldest` and `newest` in place of the first and the last.
    ///
    /// # Safety
    /// They must then be whole frames and a resume point, which return to the chain `next`.
    #[inline(always)]
    pub unsafe fn new(heap: &'h Heap, next: Value<'h>, words: &[Word], oldest: Word, newest: Word) -> Self {
        // SAFETY: `Mutator::trace_segment` makes values of the frames' words before they are traced.
        unsafe {
            let bytes = Self::from_chain(next).map_or(0, Self::bytes_in_chain) + (words.len() - 1) * WORD;
            let segment = heap.segment([next.bits(), bytes as u64], words);
            let frames = segment.payload().cast::<Word>().add(FRAMES);
            frames.write(oldest);
            frames.add(words.len() - 1).write(newest);
            FrozenSegment(segment)
        }
    }

    /// Makes one segment of the frames between `bottom` and `top`. `None` unless they have at most `FEW_WORDS`,
    /// and eden has the room. It copies that many whatever they have, which takes no branch.
    ///
    /// # Safety
    /// They must be frames in the stack's buffer, which return to the chain `next`.
    #[inline(always)]
    pub unsafe fn of_few_words(
        heap: &'h Heap,
        next: Value<'h>,
        [bottom, top]: [*const Word; 2],
    ) -> Option<Value<'h>> {
        // SAFETY: as in `of_each_frame`. The buffer has more than `FEW_WORDS`.
        unsafe {
            let size = Some(top.offset_from_unsigned(bottom)).filter(|&size| size <= FEW_WORDS)?;
            heap.fill_eden((1 + FRAMES + FEW_WORDS + 1) * WORD, |start| {
                let (head, to) = (start.add(1), start.add(1 + FRAMES));
                start.write(Header::new(Kind::Segment, 0, FRAMES + size + 1).0);
                head.add(NEXT).write(next.bits());
                head.add(TOTALS)
                    .write((Self::from_chain(next).map_or(0, Self::bytes_in_chain) + size * WORD) as u64);
                copy_frames(bottom, to, FEW_WORDS);
                to.add(size).write(resume_word(resume_point(*top)));
                Some((to.add(size + 1), Value::from_bits(start as u64 + OBJECT_TAG)))
            })
        }
    }

    /// Makes a segment of each frame between `bottom` and `top`, and returns the newest. `None` if eden lacks
    /// the room.
    ///
    /// # Safety
    /// They must be frames, which return to the chain `next`.
    #[inline(always)]
    pub unsafe fn of_each_frame(
        heap: &'h Heap,
        next: Value<'h>,
        [bottom, mut top]: [*const Word; 2],
        table: &CodeTable,
    ) -> Option<Value<'h>> {
        // SAFETY: the frames fit in the room. `Mutator::trace_segment` makes values of their words before they
        // are traced.
        unsafe {
            let older_bytes = Self::from_chain(next).map_or(0, Self::bytes_in_chain);
            let most = top.offset_from_unsigned(bottom) * Self::MAX_BYTES_PER_WORD;
            heap.fill_eden(most, |mut start| {
                let newest = Value::from_bits(start as u64 + OBJECT_TAG);
                loop {
                    let (head, resume) = (start.add(1), resume_point(*top));
                    let words = std::slice::from_raw_parts(bottom, top.offset_from_unsigned(bottom) + 1);
                    head.add(TOTALS).write((older_bytes + top.byte_offset_from_unsigned(bottom)) as u64);
                    // With a case for each size, where the next segment goes is predicted and not waited for.
                    (top, start) = match table.frame_below(words, words.len() - 1)?.size {
                        1 => freeze_frame(top, resume, start, 1),
                        2 => freeze_frame(top, resume, start, 2),
                        3 => freeze_frame(top, resume, start, 3),
                        4 => freeze_frame(top, resume, start, 4),
                        5 => freeze_frame(top, resume, start, 5),
                        6 => freeze_frame(top, resume, start, 6),
                        7 => freeze_frame(top, resume, start, 7),
                        8 => freeze_frame(top, resume, start, 8),
                        9 => freeze_frame(top, resume, start, 9),
                        MAX_SMALL_FRAME => freeze_frame(top, resume, start, MAX_SMALL_FRAME),
                        size => freeze_frame(top, resume, start, size),
                    };
                    if top == bottom {
                        head.add(NEXT).write(next.bits());
                        return Some((start, newest));
                    }
                    head.add(NEXT).write(start as u64 + OBJECT_TAG);
                }
            })
        }
    }

    /// `None` at the end of a chain.
    #[inline(always)]
    pub fn from_value(value: Value<'h>) -> Option<Self> {
        Segment::from_value(value).map(FrozenSegment)
    }

    /// The same, more quickly.
    ///
    /// # Safety
    /// `chain` must be a segment if it is an object.
    #[inline(always)]
    pub unsafe fn from_chain(chain: Value<'h>) -> Option<Self> {
        // SAFETY: the caller vouches for it.
        chain.is_object().then(|| unsafe { Self::from_value(chain).unwrap_unchecked() })
    }

    pub fn value(self) -> Value<'h> {
        self.0.into()
    }

    #[inline(always)]
    fn head(self) -> &'h [Cell<Word>; FRAMES] {
        // SAFETY: `new` makes every segment, with at least these.
        unsafe { &*self.0.payload().cast() }
    }

    #[inline(always)]
    pub fn next(self) -> Value<'h> {
        // SAFETY: `new` put a value there, and collections update it.
        unsafe { Value::from_bits(self.head()[NEXT].get()) }
    }

    #[inline(always)]
    pub fn words(self) -> &'h [Word] {
        // SAFETY: the frames change only in a collection, which `'h` rules out.
        unsafe { &*frames_of(self.0) }
    }

    #[inline(always)]
    fn bytes_in_chain(self) -> usize {
        self.head()[TOTALS].get() as u32 as usize
    }

    fn counted_frames(self) -> Option<usize> {
        ((self.head()[TOTALS].get() >> 32) as usize).checked_sub(1)
    }
}

/// Fills in a segment at `start`, all but its head, for the frame that ends at `top`. Returns where the frame
/// starts and where the segment ends.
///
/// # Safety
/// The frame must have `size` words, and there must be room.
#[inline(always)]
unsafe fn freeze_frame(
    top: *const Word,
    resume: Address,
    start: *mut Word,
    size: usize,
) -> (*const Word, *mut Word) {
    // SAFETY: the caller vouches for both.
    unsafe {
        let (from, to) = (top.sub(size), start.add(1 + FRAMES));
        start.write(Header::new(Kind::Segment, 0, FRAMES + size + 1).0);
        copy_frames(from, to, size);
        to.add(size).write(resume_word(resume));
        (from, to.add(size + 1))
    }
}

/// Copies `size` words that start with the oldest frame of a segment.
///
/// # Safety
/// There must be that many at both places.
#[inline(always)]
unsafe fn copy_frames(from: *const Word, to: *mut Word, size: usize) {
    // SAFETY: the caller vouches for both.
    unsafe {
        to.write(returning_to(special::UNDERFLOW, *from));
        // Word by word: a wider load of words that were just stored would have to wait for them.
        (1..size).for_each(|index| to.add(index).write(from.add(index).read_volatile()));
    }
}

#[inline(always)]
pub fn frames_of(segment: Segment<'_>) -> *mut [Word] {
    let payload = segment.payload();
    std::ptr::slice_from_raw_parts_mut(payload.cast::<Word>().wrapping_add(FRAMES), payload.len() - FRAMES)
}

pub fn chain(newest: Value<'_>) -> impl Iterator<Item = FrozenSegment<'_>> {
    std::iter::successors(FrozenSegment::from_value(newest), |it| FrozenSegment::from_value(it.next()))
}

#[inline(always)]
pub fn words_in_chain(newest: Value<'_>) -> usize {
    FrozenSegment::from_value(newest).map_or(0, |segment| segment.bytes_in_chain() / WORD)
}

impl CodeTable {
    /// How many calls wait in the frames in `words`.
    pub fn calls_waiting(&self, words: &[Word]) -> usize {
        self.frames(words).map(|frame| frame.state.calls(self)).sum()
    }

    /// The same for a whole chain. Each segment is counted only once.
    pub fn calls_waiting_in_chain(&self, newest: Value<'_>) -> usize {
        let uncounted: Vec<_> = chain(newest).take_while(|it| it.counted_frames().is_none()).collect();
        let mut frames = chain(newest).find_map(FrozenSegment::counted_frames).unwrap_or(0);
        for segment in uncounted.into_iter().rev() {
            frames += self.calls_waiting(segment.words());
            segment.head()[TOTALS].update(|totals| totals | (frames as u64 + 1) << 32);
        }
        frames
    }
}
