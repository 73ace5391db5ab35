//! The stack: its newest frames in one buffer, and the rest frozen into a chain of heap segments.
//!
//! Freezing serves continuations and deep recursion alike, and lets the collector treat old frames as
//! old objects. Segments grow from the top down, so returning into one copies little at first and
//! nothing that has returned is kept alive.

use std::cell::Cell;

use super::call::MAX_ARGUMENTS;
use super::frames::{resume_point, resume_word, returning_to};
use super::op::{Address, special};
use super::segment::{FrozenSegment, words_in_chain};
use super::{Flow, Register, Vm, Word};
use crate::front::bytecode::{CLOSURE, MAX_FRAME};
use crate::platform::memory::Region;
use crate::runtime::heap::layout::WORD;
use crate::runtime::heap::{Root, Value, copy_words, reserve};

/// A poll that finds more than this many words in the buffer freezes them.
pub const ACTIVE_WORDS: usize = if usize::BITS >= 64 { 8 << 20 } else { 1 << 20 };
/// Room for what the calls between two polls push, and for the largest frames on top of that.
const BUFFER_WORDS: usize = ACTIVE_WORDS
    + super::poll::PERIOD as usize * super::select::MAX_FAST_BASE as usize
    + 8 * MAX_FRAME
    + MAX_ARGUMENTS;
const SCRATCH_WORDS: usize = 256;
/// At most this many words are frozen in one piece, without looking at their frames.
pub const SHALLOW_WORDS: usize = 16;
const MIN_SEGMENT_WORDS: usize = 4;
const SEGMENT_GROWTH: usize = 8;
/// Segments grow only to this size when fewer than `MAX_FINE_WORDS` are frozen.
const FINE_SEGMENT_WORDS: usize = 256;
const MAX_FINE_WORDS: usize = 1 << 17;
/// Segments of this size are large objects, which collections do not copy.
const MAX_SEGMENT_WORDS: usize = 8192;

const HISTORY: usize = 64;

/// A tail call's address, with a flag in its spare bits. Zero if there was none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct TailCall(u32);

impl TailCall {
    /// Other tail calls came before it in the same frame.
    const HAS_EARLIER: u32 = 1;

    pub fn of(first_word: Word) -> TailCall {
        TailCall((first_word >> 32) as u32)
    }

    pub fn site(self) -> Address {
        Address(self.0 & !Self::HAS_EARLIER)
    }

    pub fn exists(self) -> bool {
        self.0 != 0
    }

    pub fn has_earlier(self) -> bool {
        self.0 & Self::HAS_EARLIER != 0
    }
}

pub struct Stack {
    pub base: *mut Word,
    /// Where `interpret` gathers the operands of a primitive.
    pub scratch: *mut Word,
    /// The newest segment, or false.
    pub frozen: Register,
    /// The newest control frame in the buffer that has a continuation, or null.
    pub captured: Cell<*mut Word>,
    /// Set when the buffer is filled afresh, after which no native caller is waiting for a return.
    pub was_replaced: Cell<bool>,
    /// How much has been copied for continuations since the buffer was emptied.
    pub copied_words: Cell<usize>,
    /// The bits of the last continuation that the VM made, and the code that was given it.
    pub last_capture: Cell<(u64, u32)>,
    /// The position at which this run's stack starts.
    origin: u32,
    /// A ring of the tail calls that later ones replaced, each with its frame's position.
    history: [Cell<(u32, TailCall)>; HISTORY],
    pub history_count: Cell<usize>,
    _buffer: Region,
}

impl Stack {
    pub fn new() -> Self {
        let mut buffer = reserve((SCRATCH_WORDS + BUFFER_WORDS) * WORD);
        let scratch = buffer.as_mut_ptr().cast::<Word>();
        Stack {
            base: scratch.wrapping_add(SCRATCH_WORDS),
            scratch,
            frozen: Register::default(),
            captured: Cell::new(std::ptr::null_mut()),
            was_replaced: Cell::new(false),
            copied_words: Cell::new(0),
            last_capture: Cell::default(),
            origin: 0,
            history: std::array::from_fn(|_| Cell::default()),
            history_count: Cell::new(0),
            _buffer: buffer,
        }
    }

    #[inline(always)]
    pub fn frozen_words(&self) -> usize {
        words_in_chain(self.frozen.get())
    }

    /// How many words of the buffer are below `frame`.
    #[inline(always)]
    pub fn words_below(&self, frame: *const Word) -> usize {
        (frame as usize - self.base as usize) / WORD
    }

    /// Identifies the frame with this many words below it. Freezing does not change that.
    pub fn position(&self, words: usize) -> u32 {
        self.origin.wrapping_add(words.wrapping_mul(WORD) as u32)
    }

    /// Records a tail call in its frame. A loop that repeats one call writes nothing.
    ///
    /// # Safety
    /// `fp` must be a frame.
    #[inline(always)]
    pub unsafe fn note_tail_call(&self, fp: *mut Word, site: Address) {
        const { assert!(cfg!(target_endian = "little")) };
        // SAFETY: this is the high half of the frame's first word.
        let latest = unsafe { &mut *fp.cast::<TailCall>().add(1) };
        if latest.0 == 0 {
            *latest = TailCall(site.0);
        } else if latest.0 & !TailCall::HAS_EARLIER != site.0 {
            let count = self.history_count.replace(self.history_count.get() + 1);
            let position = self.position(self.frozen_words() + self.words_below(fp));
            self.history[count % HISTORY].set((position, *latest));
            *latest = TailCall(site.0 | TailCall::HAS_EARLIER);
        }
    }

    /// Newest first. Those of frames that have returned are among them.
    pub fn earlier_tail_calls(&self) -> impl Iterator<Item = (u32, TailCall)> + Clone {
        let count = self.history_count.get();
        (count.saturating_sub(HISTORY)..count).rev().map(|index| self.history[index % HISTORY].get())
    }

    /// Positions mean nothing once other frames have taken the place of the present ones.
    #[inline(always)]
    pub fn forget_tail_calls(&self) {
        self.history_count.set(0);
    }
}

/// A stopped run, kept while the machine does another.
pub struct SetAside {
    /// Its frames, marks, winders and prompts.
    registers: [Root; 4],
    origin: u32,
}

impl Vm {
    /// The stack from its base up to and including the resume point of the frame at `fp`.
    pub(super) fn active_words(&self) -> &[Word] {
        // SAFETY: `fp` is within the buffer, and whatever writes to that rules out such a borrow.
        unsafe { std::slice::from_raw_parts(self.stack.base, self.stack.words_below(self.fp.get()) + 1) }
    }

    /// Copies the frames from `bottom` up to the one at `top` onto the chain `older`, and returns the
    /// new chain. The buffer stays as it is.
    ///
    /// # Safety
    /// Both must be frames in the buffer, and `older` must hold all that are below `bottom`.
    #[inline(always)]
    pub(super) unsafe fn copy_frames<'h>(
        &'h self,
        older: Value<'h>,
        bottom: *mut Word,
        top: *mut Word,
    ) -> Value<'h> {
        // SAFETY: the caller vouches for the frames.
        unsafe {
            let words = std::slice::from_raw_parts(bottom, top.offset_from_unsigned(bottom) + 1);
            match words.len() {
                1 => older,
                ..=SHALLOW_WORDS => self.segment(older, words).value(),
                _ => self.copy_in_pieces(older, words),
            }
        }
    }

    /// # Safety
    /// As for `segment`.
    #[inline(never)]
    unsafe fn copy_in_pieces<'h>(&'h self, mut chain: Value<'h>, words: &[Word]) -> Value<'h> {
        let mut ends = smallvec::SmallVec::<[usize; 8]>::new();
        let (mut above, mut wanted) = (words.len() - 1, MIN_SEGMENT_WORDS);
        // A coroutine splits each segment that it thaws, and soon drops them all.
        let largest = if words.len() < MAX_FINE_WORDS { FINE_SEGMENT_WORDS } else { MAX_SEGMENT_WORDS };
        // The frames of a recursion are alike, and then the size of the next need not be waited for.
        let (mut known, mut size) = (None, 0);
        while above > 0 {
            ends.push(above);
            let goal = above.saturating_sub(wanted);
            while goal > 0 && above > goal {
                let resume = resume_point(words[above]);
                if Some(resume) != known {
                    size = self.code.frame_below(words, above).map_or(above, |frame| frame.size);
                    known = (resume.0 >= special::END.0).then_some(resume);
                }
                above -= size;
            }
            above = above.min(goal);
            wanted = (wanted * SEGMENT_GROWTH).min(largest);
        }
        let mut start = 0;
        while let Some(end) = ends.pop() {
            // SAFETY: each piece starts and ends where a frame does.
            chain = unsafe { self.segment(chain, &words[start..=end]).value() };
            start = end;
        }
        chain
    }

    /// `copy_frames` for all that are below `top`, with a segment for each. A coroutine mostly switches again
    /// before it has returned through many, and then none is copied twice. `None` if eden lacks the room.
    ///
    /// # Safety
    /// `top` must be a frame in the buffer, above its base.
    #[inline(always)]
    pub(super) unsafe fn copy_each_frame(&self, top: *mut Word) -> Option<Value<'_>> {
        let (frozen, bottom) = (self.stack.frozen.get(), self.stack.base);
        // SAFETY: the caller vouches for the frames.
        unsafe { FrozenSegment::of_each_frame(&self.runtime, frozen, [bottom, top], &self.code) }
    }

    /// # Safety
    /// `words` must be frames that return to `older`, and then the first word of the frame above them.
    #[inline(always)]
    unsafe fn segment<'h>(&'h self, older: Value<'h>, words: &[Word]) -> FrozenSegment<'h> {
        let oldest = returning_to(special::UNDERFLOW, words[0]);
        let newest = resume_word(resume_point(words[words.len() - 1]));
        // SAFETY: the caller vouches for the frames.
        unsafe { FrozenSegment::new(&self.runtime, older, words, oldest, newest) }
    }

    /// Moves every frame below the one at `fp` to the heap, and that one's first word to the base.
    ///
    /// # Safety
    /// The frame at `fp` must hold nothing else.
    pub(super) unsafe fn freeze(&self) {
        // SAFETY: `fp` is a frame, and so is the base.
        unsafe {
            let first_word = *self.fp.get();
            self.start_above(self.frames_below(self.fp.get()));
            *self.stack.base = returning_to(special::UNDERFLOW, first_word);
        }
    }

    /// Empties the buffer, but for one frame that returns to `frozen`.
    ///
    /// # Safety
    /// `frozen` must be a chain, and no continuation may still need the frames in the buffer.
    #[inline(always)]
    pub(super) unsafe fn start_above(&self, frozen: Value<'_>) {
        self.stack.frozen.set(frozen);
        self.stack.captured.set(std::ptr::null_mut());
        self.stack.copied_words.set(0);
        self.stack.was_replaced.set(true);
        self.fp.set(self.stack.base);
        // SAFETY: the buffer is not empty.
        unsafe { *self.stack.base = resume_word(special::UNDERFLOW) };
    }

    /// Brings `segment` back into the buffer, under a frame that has only its resume point.
    ///
    /// # Safety
    /// It must be the newest frozen one, and the frame at `fp` must be the only one in the buffer.
    #[inline(always)]
    pub(super) unsafe fn thaw(&self, segment: FrozenSegment<'_>) {
        let words = segment.words();
        // SAFETY: these frames came from the buffer, so they fit in it.
        unsafe { copy_words(words, self.stack.base) };
        self.fp.set(self.stack.base.wrapping_add(words.len() - 1));
        self.stack.frozen.set(segment.next());
        self.stack.was_replaced.set(true);
    }

    /// Like `thaw`, for a frame that goes on running and so keeps its tail call.
    ///
    /// # Safety
    /// As for `thaw`. The frame's registers are lost.
    pub(super) unsafe fn thaw_under_running_frame(&self, segment: FrozenSegment<'_>) {
        // SAFETY: the caller vouches for the stack.
        unsafe {
            let running = *self.fp.get();
            self.thaw(segment);
            *self.fp.get() = returning_to(resume_point(*self.fp.get()), running);
        }
    }

    /// Returns `value` to the newest frozen frame.
    ///
    /// # Safety
    /// The frame at `fp` must be the only one in the buffer.
    #[inline(always)]
    pub(super) unsafe fn underflow(&self, value: Value<'_>) -> Flow {
        // SAFETY: the caller vouches for the stack.
        unsafe {
            let flow = match FrozenSegment::from_value(self.stack.frozen.get()) {
                Some(segment) => {
                    self.thaw(segment);
                    Flow::Return
                }
                None if self.pop_prompt() => Flow::Return,
                None => Flow::Finish,
            };
            self.set_register(CLOSURE, value);
            flow
        }
    }

    /// How many frames wait for the one at `fp`.
    ///
    /// # Safety
    /// That frame must hold nothing but its first word.
    pub(super) unsafe fn depth(&self) -> usize {
        // Frozen frames are counted only once, so asking often stays cheap at any depth.
        if self.active_words().len() > 256 {
            // SAFETY: the caller vouches for the frame.
            unsafe { self.freeze() };
        }
        self.calls_beyond(self.runtime.prompts.get())
            + self.code.calls_waiting_in_chain(self.stack.frozen.get())
            + self.code.calls_waiting(self.active_words())
    }

    /// The size of the whole stack.
    pub(super) fn stack_bytes(&self) -> usize {
        (self.runtime.words_beyond_prompt() + self.stack.frozen_words() + self.active_words().len()) * WORD
    }

    /// Native code may have pushed more than the interpreter would have before a poll.
    pub(super) fn room_for_arguments(&self) -> usize {
        MAX_ARGUMENTS.min(BUFFER_WORDS.saturating_sub(self.active_words().len() + 4 * MAX_FRAME))
    }

    /// Abandons whatever run has stopped.
    pub fn reset(&mut self) {
        // SAFETY: a stopped machine's frame holds only its first word, and the continuations that are
        // on the stack get their frames first.
        unsafe {
            if !self.stack.captured.get().is_null() {
                self.frames_below(self.stack.captured.get());
            }
            self.start_above(Value::FALSE);
        }
        self.stack.forget_tail_calls();
        self.runtime.marks.set(Value::FALSE);
        self.runtime.winders.set(Value::FALSE);
        self.runtime.prompts.set(Value::FALSE);
    }

    /// The values of the machine that are in no frame.
    pub(super) fn registers(&self) -> [&Register; 4] {
        [&self.stack.frozen, &self.runtime.marks, &self.runtime.winders, &self.runtime.prompts]
    }

    /// Puts the stopped run away, so that the next starts with no frames, handlers or parameters.
    pub fn set_aside(&mut self) -> SetAside {
        // SAFETY: a stopped machine's frame holds only its first word.
        unsafe { self.freeze() };
        let origin = self.stack.position(self.stack.frozen_words() + 1);
        let registers = self.registers().map(|register| self.runtime.root(register.take()));
        // SAFETY: nothing is left in the buffer.
        unsafe { self.start_above(Value::FALSE) };
        SetAside { registers, origin: std::mem::replace(&mut self.stack.origin, origin) }
    }

    pub fn take_up(&mut self, run: SetAside) {
        // SAFETY: as in `set_aside`.
        unsafe {
            self.freeze();
            self.start_above(Value::FALSE);
        }
        self.stack.origin = run.origin;
        for (register, saved) in self.registers().into_iter().zip(&run.registers) {
            register.set(self.runtime.get(saved));
        }
    }
}
