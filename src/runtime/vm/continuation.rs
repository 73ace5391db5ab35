//! Control frames, and the continuations that `call/cc` and `guard` make of them.
//!
//! Marking a frame or capturing its continuation puts one *control frame* under it, which any further
//! tail calls share. A new continuation only names that frame, so capturing and escaping copy nothing.
//! Its frames are copied to the heap when they are about to change, and only if it may still be reachable
//! then.
//!
//! That is cheap to tell. The frames below a continuation are older than it is, so it can outlive its
//! control frame only in the value that is passed there, or through a store into some object, and the
//! write barrier remembers how full the nursery was at the last store. A collection would upset those
//! addresses, so it freezes such frames first.
//!
//! Where the frames are usually copied before the next capture, as in a coroutine, native code gives a
//! continuation its frames at once and makes no control frame.
//!
//! Invariant: a continuation has its frames, or its control frame is on the list `Stack::captured`, or
//! nothing can reach it. Memory safety does not rest on the last: `jump` refuses one that has neither.

use smallvec::SmallVec;

use super::frames::resume_point;
use super::op::special;
use super::segment::FrozenSegment;
use super::stack::SHALLOW_WORDS;
use super::{Control, Fault, Flow, Vm, Word};
use crate::front::bytecode::CLOSURE;
use crate::runtime::heap::layout::WORD;
use crate::runtime::heap::{Closure, Value};

/// The words of a control frame, after its first.
pub mod control_frame {
    /// The marks to restore when the frame above returns.
    pub const MARKS: usize = 1;
    /// These two mean something only while the frame is on the list `Stack::captured`.
    pub const CONTINUATION: usize = 2;
    pub const OLDER: usize = 3;
    pub const WORDS: usize = 4;
}
use control_frame::{CONTINUATION, OLDER};

/// Frames that were copied stay in the buffer too, which spares native code its machine stack. They are
/// dropped once this many words have been copied from it, or a loop above them would copy them on each turn.
pub const MAX_COPIED_WORDS: usize = 512;
/// Unless there are no more than this many.
const ALWAYS_KEPT_WORDS: usize = 16;

/// A closure of `Control::Continuation`, with these slots.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Continuation<'h>(Closure<'h>);

pub mod slot {
    /// A chain of segments, or `ON_STACK` or `ESCAPE_ONLY`.
    pub const FRAMES: usize = 0;
    pub const MARKS: usize = 1;
    pub const WINDERS: usize = 2;
    pub const PROMPTS: usize = 3;
}

const SLOTS: usize = 4;

/// Its frames are those below its control frame.
pub const ON_STACK: Value<'static> = Value::TRUE;
/// The same, and it is used only while its control frame waits, here or in another continuation.
pub const ESCAPE_ONLY: Value<'static> = Value::NULL;

impl<'h> Continuation<'h> {
    #[inline(always)]
    pub fn from_value(value: Value<'h>) -> Option<Self> {
        value.as_closure().filter(|it| it.is(Control::Continuation as u32, SLOTS)).map(Continuation)
    }

    #[inline(always)]
    pub fn value(self) -> Value<'h> {
        self.0.into()
    }

    #[inline(always)]
    pub fn get(self, slot: usize) -> Value<'h> {
        // SAFETY: it was made with that many.
        unsafe { self.0.slots::<SLOTS>()[slot].get() }
    }

    /// `None` while they are only on the stack.
    #[inline(always)]
    pub fn frames(self) -> Option<Value<'h>> {
        Some(self.get(slot::FRAMES)).filter(|&frames| frames != ON_STACK && frames != ESCAPE_ONLY)
    }

    /// # Safety
    /// It must have been made since the last collection, since this skips the write barrier.
    #[inline(always)]
    unsafe fn set_frames(self, frames: Value<'h>) {
        // SAFETY: the caller vouches for its age.
        unsafe { self.0.slots::<SLOTS>()[slot::FRAMES].set(frames) };
    }

    /// Whether it needs its frames copied, if all that is newer than `horizon` is garbage.
    #[inline(always)]
    fn outlives_frames(self, horizon: usize) -> bool {
        self.get(slot::FRAMES) == ON_STACK && (self.value().bits() as usize) < horizon
    }
}

impl Vm {
    /// # Safety
    /// `frames` must be a chain, or the caller must put a control frame for it on the list.
    #[inline(always)]
    pub(super) unsafe fn continuation<'h>(
        &'h self,
        frames: Value<'h>,
        marks: Value<'h>,
        prompts: Value<'h>,
    ) -> Continuation<'h> {
        let slots = [frames, marks, self.runtime.winders.get(), prompts];
        // SAFETY: these are the slots that a continuation has.
        Continuation(unsafe { self.runtime.closure(Control::Continuation as u32, slots.into_iter()) })
    }

    /// # Safety
    /// `frame` must be on the list `Stack::captured`.
    #[inline(always)]
    unsafe fn captured_at(&self, frame: *mut Word) -> (Continuation<'_>, *mut Word) {
        // SAFETY: `capture` wrote both words, and nothing has been collected since.
        unsafe {
            let continuation = Value::from_bits(*frame.add(CONTINUATION)).as_closure().unwrap_unchecked();
            (Continuation(continuation), *frame.add(OLDER) as *mut Word)
        }
    }

    /// Returns the control frame that the frame at `fp` returns to, having put one there if need be.
    ///
    /// # Safety
    /// That frame must hold nothing but its first word.
    #[inline(always)]
    pub(super) unsafe fn open_control_frame(&self) -> *mut Word {
        // SAFETY: the caller vouches for the frame.
        unsafe {
            let resume = resume_point(*self.fp.get());
            if resume != special::POP_CONTROL && (resume != special::UNDERFLOW || !self.thaw_control_frame())
            {
                self.push_control_frame();
            }
        }
        self.fp.get().wrapping_sub(control_frame::WORDS)
    }

    /// Brings back the newest frozen frame if it is a control frame, or tail calls would pile them up.
    ///
    /// # Safety
    /// As for `thaw_under_running_frame`.
    #[inline(always)]
    unsafe fn thaw_control_frame(&self) -> bool {
        let is_control =
            |it: &FrozenSegment| it.words().last().map(|&it| resume_point(it)) == Some(special::POP_CONTROL);
        let segment = FrozenSegment::from_value(self.stack.frozen.get()).filter(is_control);
        // SAFETY: the caller vouches for the stack.
        segment.map(|segment| unsafe { self.thaw_under_running_frame(segment) }).is_some()
    }

    /// # Safety
    /// As for `open_control_frame`.
    #[inline(always)]
    pub(super) unsafe fn push_control_frame(&self) {
        // SAFETY: the frame becomes a control frame.
        unsafe {
            self.set_register(control_frame::MARKS, self.runtime.marks.get());
            self.push_frame(control_frame::WORDS, special::POP_CONTROL);
        }
    }

    /// Tail-calls `receiver` with the continuation of the frame at `fp`. `kind` is `ON_STACK` or
    /// `ESCAPE_ONLY`.
    ///
    /// # Safety
    /// As for `open_control_frame`.
    #[inline(always)]
    pub(super) unsafe fn capture(&self, receiver: Value<'_>, kind: Value<'static>) -> Flow {
        let runtime = &self.runtime;
        if kind == ON_STACK {
            runtime.note_capture();
        }
        // SAFETY: the caller vouches for the frame, and a control frame's marks are live.
        unsafe {
            let frame = self.open_control_frame();
            if frame != self.stack.captured.get() {
                let marks = Value::from_bits(*frame.add(control_frame::MARKS));
                self.link_continuation(frame, self.continuation(kind, marks, runtime.prompts.get()));
            } else if kind == ON_STACK && self.captured_at(frame).0.frames().is_none() {
                self.captured_at(frame).0.set_frames(ON_STACK);
            }
            let continuation = self.captured_at(frame).0.value();
            if kind == ON_STACK
                && let Some(receiver) = receiver.as_closure().filter(|_| self.tier.is_on())
            {
                self.stack.last_capture.set((continuation.bits(), receiver.code()));
                self.count_copies(receiver.code(), [-1, -1]);
            }
            self.call_with(receiver, [continuation])
        }
    }

    /// # Safety
    /// As for `Continuation::set_frames`.
    #[inline(always)]
    unsafe fn give_frames<'h>(&'h self, continuation: Continuation<'h>, frames: Value<'h>) {
        // SAFETY: the caller vouches for its age.
        unsafe { continuation.set_frames(frames) };
        if self.stack.last_capture.get().0 == continuation.value().bits() {
            self.count_copies(self.stack.last_capture.take().1, [2, 2]);
        }
    }

    #[cold]
    #[inline(never)]
    fn count_copies(&self, receiver: u32, changes: [i8; 2]) {
        if let Some(code) = self.code.get(receiver) {
            code.continuations_copied
                .update(|balances| [0, 1].map(|it| balances[it].saturating_add(changes[it])));
        }
    }

    /// Puts a control frame on the list of those that have a continuation.
    ///
    /// # Safety
    /// It must be newer than all that are on it, and `continuation` must be new.
    #[inline(always)]
    pub(super) unsafe fn link_continuation(&self, frame: *mut Word, continuation: Continuation<'_>) {
        // SAFETY: the caller vouches for the frame.
        unsafe {
            *frame.add(CONTINUATION) = continuation.value().bits();
            *frame.add(OLDER) = self.stack.captured.replace(frame) as Word;
            // Only in the nursery does an address say how old an object is.
            if !self.runtime.is_young(continuation.value()) {
                self.frames_below(frame);
            }
        }
    }

    /// All the frames below `top`, as a chain. Each continuation among them gets its frames on the way,
    /// and no frame is copied twice. The buffer stays as it is.
    ///
    /// # Safety
    /// `top` must be a frame in the buffer.
    #[inline(always)]
    pub(super) unsafe fn frames_below(&self, top: *mut Word) -> Value<'_> {
        // SAFETY: the list holds control frames, newest first. One that lacks its frames is new.
        unsafe {
            if self.stack.captured.get().is_null() {
                return self.copy_frames(self.stack.frozen.get(), self.stack.base, top);
            } else if top == self.stack.captured.get()
                && let (continuation, older) = self.captured_at(top)
                && older.is_null()
                && continuation.frames().is_none()
            {
                let frames = self.copy_frames(self.stack.frozen.get(), self.stack.base, top);
                self.give_frames(continuation, frames);
                return frames;
            }
            self.frames_below_many(top)
        }
    }

    /// # Safety
    /// As for `frames_below`.
    #[inline(never)]
    unsafe fn frames_below_many(&self, top: *mut Word) -> Value<'_> {
        let (mut chain, mut bottom) = (self.stack.frozen.get(), self.stack.base);
        let (mut lacking, mut frame) = (SmallVec::<[_; 8]>::new(), self.stack.captured.get());
        // SAFETY: as in `frames_below`.
        unsafe {
            while !frame.is_null() {
                let (continuation, older) = self.captured_at(frame);
                match continuation.frames() {
                    _ if frame > top => {}
                    Some(frames) => {
                        (chain, bottom) = (frames, frame);
                        break;
                    }
                    None => lacking.push(frame),
                }
                frame = older;
            }
            while let Some(frame) = lacking.pop() {
                (chain, bottom) = (self.copy_frames(chain, bottom, frame), frame);
                self.give_frames(self.captured_at(frame).0, chain);
            }
            self.copy_frames(chain, bottom, top)
        }
    }

    /// Whether to go on from the copy that has just been made of the frames below `frame`.
    #[inline(always)]
    pub(super) fn prefers_copy(&self, frame: *mut Word) -> bool {
        let words = self.stack.words_below(frame);
        self.stack.copied_words.update(|copied| copied.saturating_add(words));
        words > ALWAYS_KEPT_WORDS && self.stack.copied_words.get() > MAX_COPIED_WORDS
    }

    /// Returns `value` from the control frame at `fp`.
    ///
    /// # Safety
    /// There must be one there, with no frame above it that is still needed.
    #[inline(always)]
    pub(super) unsafe fn leave_control_frame(&self, value: Value<'_>) -> Flow {
        let frame = self.fp.get();
        // SAFETY: the caller vouches for the frame.
        unsafe {
            self.runtime.marks.set(self.register(control_frame::MARKS));
            if frame == self.stack.captured.get() {
                let (continuation, older) = self.captured_at(frame);
                if continuation.outlives_frames(self.runtime.horizon(value)) {
                    if let (newest, receiver) = self.stack.last_capture.get()
                        && newest == continuation.value().bits()
                    {
                        self.count_copies(receiver, [0, -2]);
                    }
                    let frames = self.frames_below(frame);
                    if self.prefers_copy(frame) {
                        self.start_above(frames);
                        return self.underflow(value);
                    }
                }
                self.stack.captured.set(older);
            }
            self.give(value)
        }
    }

    /// Passes `value` to `continuation`, within `prompts`. If there is winding to do first, that is up
    /// to the Scheme procedure that each winder and each prompt starts with.
    ///
    /// # Safety
    /// The frame at `fp` must hold nothing but its first word.
    #[inline(always)]
    pub(super) unsafe fn throw<'h>(
        &'h self,
        continuation: Continuation<'h>,
        value: Value<'h>,
        prompts: Value<'h>,
    ) -> Flow {
        let (runtime, winders) = (&self.runtime, continuation.get(slot::WINDERS));
        // SAFETY: the caller vouches for the frame.
        unsafe {
            if winders == runtime.winders.get() && prompts == runtime.prompts.get() {
                return self.jump(continuation, value);
            }
            let extents = [winders, runtime.winders.get(), prompts, runtime.prompts.get()];
            let first =
                |it: Value<'h>| it.as_vector().map_or_else(|| it.as_closure()?.get(0), |it| it.get(0));
            let travel = extents.into_iter().find_map(first).unwrap_or_default();
            self.call_with(travel, [continuation.value(), value, winders, prompts])
        }
    }

    /// Passes `value` to the frames and the marks of `continuation`.
    ///
    /// # Safety
    /// As for `throw`.
    #[inline(always)]
    pub(super) unsafe fn jump<'h>(&'h self, continuation: Continuation<'h>, value: Value<'h>) -> Flow {
        let horizon = self.runtime.horizon(value);
        let (mut frame, mut outliving) = (self.stack.captured.get(), None);
        // SAFETY: the list holds control frames. Those that are dropped have been seen to.
        unsafe {
            while !frame.is_null() {
                let (other, older) = self.captured_at(frame);
                if other == continuation {
                    break;
                }
                if outliving.is_none() && other.outlives_frames(horizon) {
                    outliving = Some(frame);
                }
                frame = older;
            }
            if let Some(newest) = outliving {
                self.frames_below(newest);
            }
            self.recheck_depth();
            if !frame.is_null() && (outliving.is_none() || !self.prefers_copy(frame)) {
                self.stack.captured.set(frame);
                self.fp.set(frame.add(control_frame::WORDS));
                self.set_register(CLOSURE, value);
                return Flow::Return;
            }
            let Some(frames) = continuation.frames() else { return self.refuse_jump() };
            self.start_above(frames);
            self.stack.forget_tail_calls();
            self.runtime.marks.set(continuation.get(slot::MARKS));
            self.underflow(value)
        }
    }

    /// `throw` for a switch between shallow coroutines, with no winding to do. It leaves `value` in the frame
    /// that is to return it. False, having done nothing, in any other case.
    ///
    /// # Safety
    /// As for `throw`.
    #[inline(always)]
    pub(super) unsafe fn try_switch<'h>(&'h self, target: Continuation<'h>, value: Value<'h>) -> bool {
        let (runtime, frame) = (&self.runtime, self.stack.captured.get());
        if target.get(slot::WINDERS) != runtime.winders.get()
            || target.get(slot::PROMPTS) != runtime.prompts.get()
        {
            return false;
        }
        // SAFETY: the list holds control frames, and a continuation's frames are a chain if they are an object.
        unsafe {
            let newest = (!frame.is_null()).then(|| self.captured_at(frame));
            let Some(segment) = FrozenSegment::from_chain(target.get(slot::FRAMES)) else { return false };
            if segment.words().len() > SHALLOW_WORDS
                || newest.is_some_and(|(own, older)| own == target || !older.is_null())
            {
                return false;
            }
            if let Some((own, _)) = newest.filter(|newest| newest.0.get(slot::FRAMES) == ON_STACK) {
                if self.stack.words_below(frame) >= SHALLOW_WORDS
                    || !runtime.has_room(2 * SHALLOW_WORDS * WORD)
                {
                    return false;
                }
                self.give_frames(own, self.copy_frames(self.stack.frozen.get(), self.stack.base, frame));
            }
            self.stack.captured.set(std::ptr::null_mut());
            self.stack.forget_tail_calls();
            self.stack.copied_words.set(0);
            self.thaw(segment);
            runtime.marks.set(target.get(slot::MARKS));
            self.set_register(CLOSURE, value);
        }
        true
    }

    #[cold]
    fn refuse_jump(&self) -> Flow {
        self.abort(Fault::error("this continuation has ended, and cannot be entered again", &[]))
    }
}
