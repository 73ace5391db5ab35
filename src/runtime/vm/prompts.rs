//! Prompts, which cut the continuation into *regions*. `lib/cauda/delimited.sld` has the operators.
//!
//! The stack, the marks and the winders are those of the innermost region alone. Each prompt holds
//! the same three of the region outside it, and the next prompt (Flatt and Dybvig, "Compiler and Runtime
//! Support for Continuation Marks").
//!
//! Invariant: nothing in a region refers to what is outside it, so it can be put under another prompt
//! in constant time.

use super::continuation::{Continuation, slot};
use super::marks::{CACHE, NEXT};
use super::segment::words_in_chain;
use super::{Control, Fault, Flow, Outcome, Runtime, Vm};
use crate::runtime::heap::{Closure, Value};

/// What a prompt counts for in the size of the stack.
const PROMPT_WORDS: usize = 16;

/// A closure of `Control::Prompt`. It starts as a winder does, and links up as a mark does.
#[derive(Clone, Copy)]
pub struct Prompt<'h>(pub(super) Closure<'h>);

const TRAVEL: usize = 0;
/// Whatever Scheme code keeps here: the tag and the handler.
const DATA: usize = 1;
const OUTSIDE: usize = 4;
/// Of all that is outside it.
const WORDS: usize = 5;
/// The same, or false until someone has asked.
const CALLS: usize = 6;
const SLOTS: usize = 7;

impl<'h> Prompt<'h> {
    pub fn from_value(value: Value<'h>) -> Option<Self> {
        value.as_closure().filter(|it| it.is(Control::Prompt as u32, SLOTS)).map(Prompt)
    }

    fn get(self, slot: usize) -> Value<'h> {
        // SAFETY: it was made with that many.
        unsafe { self.0.slots::<SLOTS>()[slot].get() }
    }

    pub fn value(self) -> Value<'h> {
        self.0.into()
    }

    pub fn data(self) -> Value<'h> {
        self.get(DATA)
    }

    /// The next prompt out, or false.
    pub fn outer(self) -> Value<'h> {
        self.get(NEXT)
    }

    /// It is more than that of any prompt further out.
    pub fn words(self) -> usize {
        self.get(WORDS).as_fixnum().unwrap_or(0) as usize
    }

    pub fn winders(self) -> Value<'h> {
        self.outside(slot::WINDERS)
    }

    /// A part of the region outside it.
    pub(super) fn outside(self, slot: usize) -> Value<'h> {
        Continuation::from_value(self.get(OUTSIDE)).map_or(Value::FALSE, |region| region.get(slot))
    }
}

/// Innermost first.
pub fn chain(prompts: Value<'_>) -> impl Iterator<Item = Prompt<'_>> {
    std::iter::successors(Prompt::from_value(prompts), |prompt| Prompt::from_value(prompt.outer()))
}

fn checked(prompts: Value<'_>) -> Outcome<'_> {
    match Prompt::from_value(prompts) {
        None if prompts.is_true() => Err(Fault::wrong_type("a prompt", prompts)),
        _ => Ok(prompts),
    }
}

impl Runtime {
    /// The innermost prompt, or false.
    pub fn prompts(&self) -> Value<'_> {
        self.prompts.get()
    }

    pub fn set_prompts<'h>(&'h self, prompts: Value<'h>) -> Outcome<'h, ()> {
        checked(prompts).map(|prompts| self.prompts.set(prompts))
    }

    pub(super) fn words_beyond_prompt(&self) -> usize {
        Prompt::from_value(self.prompts.get()).map_or(0, Prompt::words)
    }

    /// A copy of `prompt`, with the same region outside it, within `outer`.
    pub fn move_prompt<'h>(&'h self, prompt: Prompt<'h>, outer: Value<'h>) -> Outcome<'h> {
        let outside = Continuation::from_value(prompt.get(OUTSIDE)).expect("`prompt` put it there");
        Ok(self.prompt(prompt.get(TRAVEL), prompt.data(), outside, checked(outer)?))
    }

    fn prompt<'h>(
        &'h self,
        travel: Value<'h>,
        data: Value<'h>,
        outside: Continuation<'h>,
        outer: Value<'h>,
    ) -> Value<'h> {
        let beyond = Prompt::from_value(outer).map_or(0, Prompt::words);
        let words = beyond + words_in_chain(outside.get(slot::FRAMES)) + PROMPT_WORDS;
        let mut slots = [Value::FALSE; SLOTS];
        (slots[TRAVEL], slots[DATA], slots[NEXT], slots[CACHE]) = (travel, data, outer, Value::NULL);
        (slots[OUTSIDE], slots[WORDS]) = (outside.value(), self.integer(words as i64));
        // SAFETY: these are the slots that a prompt has.
        unsafe { self.closure(Control::Prompt as u32, slots.into_iter()).into() }
    }
}

impl Vm {
    /// The innermost region, as a continuation with no prompts.
    ///
    /// # Safety
    /// `fp` must be a frame.
    unsafe fn region(&self) -> Continuation<'_> {
        self.stack.forget_tail_calls();
        // SAFETY: the caller vouches for the frame.
        unsafe { self.continuation(self.frames_below(self.fp.get()), self.runtime.marks.get(), Value::FALSE) }
    }

    /// Starts a new region, with nothing in it.
    ///
    /// # Safety
    /// The frame at `fp` must hold nothing but its first word.
    pub(super) unsafe fn push_prompt<'h>(&'h self, travel: Value<'h>, data: Value<'h>) {
        let runtime = &self.runtime;
        // SAFETY: the caller vouches for the frame, and `region` has copied all the others.
        unsafe {
            runtime.prompts.set(runtime.prompt(travel, data, self.region(), runtime.prompts.get()));
            self.start_above(Value::FALSE);
        }
        runtime.marks.set(Value::FALSE);
        runtime.winders.set(Value::FALSE);
    }

    /// Drops the innermost region for the one outside it. False if there is none.
    ///
    /// # Safety
    /// As for `start_above`.
    #[inline(never)]
    pub(super) unsafe fn pop_prompt(&self) -> bool {
        let (runtime, prompt) = (&self.runtime, Prompt::from_value(self.runtime.prompts.get()));
        // SAFETY: the region of a prompt has its frames.
        unsafe { self.start_above(prompt.map_or(Value::FALSE, |it| it.outside(slot::FRAMES))) };
        let Some(prompt) = prompt else { return false };
        runtime.marks.set(prompt.outside(slot::MARKS));
        runtime.winders.set(prompt.winders());
        runtime.prompts.set(prompt.outer());
        self.stack.forget_tail_calls();
        self.recheck_depth();
        true
    }

    /// Tail-calls `receiver` from outside the innermost prompt, with the region that was inside it.
    ///
    /// # Safety
    /// As for `push_prompt`.
    pub(super) unsafe fn leave_prompt(&self, receiver: Value<'_>) -> Flow {
        self.runtime.note_capture();
        // SAFETY: the caller vouches for the frame, and `region` has copied all the others.
        unsafe {
            let region = self.region();
            self.pop_prompt();
            self.call_with(receiver, [region.value()])
        }
    }

    /// Passes `value` to `region`, which then returns to the frame at `fp`. That takes a prompt with no
    /// tag between the two, unless there is nothing to return to before the next.
    ///
    /// # Safety
    /// As for `push_prompt`.
    pub(super) unsafe fn compose<'h>(
        &'h self,
        travel: Value<'h>,
        region: Continuation<'h>,
        value: Value<'h>,
    ) -> Flow {
        // SAFETY: the caller vouches for the frame.
        unsafe {
            if self.fp.get() != self.stack.base || self.stack.frozen.get().is_true() {
                self.push_prompt(travel, Value::FALSE);
            }
            self.jump(region, value)
        }
    }

    /// How many calls wait outside `prompts`. A prompt counts as one.
    pub(super) fn calls_beyond(&self, prompts: Value<'_>) -> usize {
        let counted = |prompt: Prompt| prompt.get(CALLS).as_fixnum().map(|calls| calls as usize);
        let uncounted: Vec<_> = chain(prompts).take_while(|&it| counted(it).is_none()).collect();
        let mut calls = chain(prompts).find_map(counted).unwrap_or(0);
        for prompt in uncounted.into_iter().rev() {
            calls += 1 + self.code.calls_waiting_in_chain(prompt.outside(slot::FRAMES));
            // SAFETY: no code runs with this closure, and the slot may hold any count.
            unsafe { prompt.0.set(&self.runtime, CALLS, self.runtime.integer(calls as i64)) };
        }
        calls
    }
}
