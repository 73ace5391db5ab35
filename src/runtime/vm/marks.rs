//! Continuation marks: values attached to frames, on which parameters and handlers are built.
//!
//! The marks of a region are one immutable chain, newest first. A control frame restores the earlier
//! chain when a marked frame returns. A search goes on through the regions outside.
//!
//! Invariant: a mark is a closure that only this module can make or look into, so native code follows
//! the chain without checks.

use super::continuation::{control_frame, slot};
use super::frames::resume_point;
use super::op::special;
use super::prompts::{self, Prompt};
use super::segment::FrozenSegment;
use super::{Control, Fault, Flow, Outcome, Runtime, Vm};
use crate::runtime::heap::{Closure, Value};

/// The parameter objects that Rust code consults. Each is an ordinary primitive of no arguments,
/// which `parameterize` knows by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    CurrentInput,
    CurrentOutput,
    CurrentError,
    RecursionLimit,
}

impl Parameter {
    /// What `recursion-limit` takes.
    pub const LIMIT: &str = "a positive number of frames or #f";

    pub fn is_limit(value: Value<'_>) -> bool {
        !value.is_true() || value.as_fixnum().is_some_and(|frames| frames > 0)
    }

    pub fn named(name: &str) -> Option<Parameter> {
        match name {
            "current-input-port" => Some(Parameter::CurrentInput),
            "current-output-port" => Some(Parameter::CurrentOutput),
            "current-error-port" => Some(Parameter::CurrentError),
            "recursion-limit" => Some(Parameter::RecursionLimit),
            _ => None,
        }
    }
}

/// The keys that Rust code knows. Scheme code may use any other object.
#[derive(Clone, Copy)]
pub enum MarkKey {
    /// Its value is the procedure that delivers an exception: see `Vm::deliver`.
    Handler,
    /// Its value is a pair, with the parameter's value in the car.
    Parameter(Parameter),
    /// Its value is the library call that the stepper is waiting for.
    Trace,
}

impl MarkKey {
    pub const fn value(self) -> Value<'static> {
        match self {
            MarkKey::Handler => Value::small(-1),
            MarkKey::Trace => Value::small(i32::MIN),
            MarkKey::Parameter(parameter) => Value::small(-2 - parameter as i32),
        }
    }
}

// The slots of a mark. A prompt has the last two as well.
pub const KEY: usize = 0;
pub const VALUE: usize = 1;
pub const NEXT: usize = 2;
/// An association list of what searches that passed here went on to find.
pub const CACHE: usize = 3;
const SLOTS: usize = 4;

/// A search that goes further than this leaves its result where it began, here, and at each doubling.
pub const CACHE_DISTANCE: usize = 8;

#[inline(always)]
fn field(link: Closure<'_>, index: usize) -> Value<'_> {
    // SAFETY: this module passes only marks and prompts.
    unsafe { link.slots::<SLOTS>()[index].get() }
}

#[inline(always)]
fn chain(newest: Value<'_>) -> impl Iterator<Item = Closure<'_>> {
    std::iter::successors(newest.as_closure(), |&link| field(link, NEXT).as_closure())
}

/// A chain of marks, or the end of one.
pub fn checked(marks: Value<'_>) -> Outcome<'_> {
    match marks.as_closure() {
        Some(mark) if mark.is(Control::Mark as u32, SLOTS) => Ok(marks),
        _ if !marks.is_true() => Ok(marks),
        _ => Err(Fault::wrong_type("continuation marks", marks)),
    }
}

impl Runtime {
    /// The first answer that `ask` has about `key`, in a chain of marks or of prompts. Takes amortised
    /// constant time however long the chain is.
    #[inline(always)]
    fn search<'h>(
        &'h self,
        newest: Value<'h>,
        key: Value<'h>,
        ask: impl Fn(Closure<'h>) -> Option<Value<'h>>,
    ) -> Option<Value<'h>> {
        let mut distance = 0;
        let found = chain(newest).find_map(|link| {
            distance += 1;
            ask(link).or_else(|| {
                let entries = std::iter::successors(field(link, CACHE).as_pair(), |it| it.cdr().as_pair());
                entries.filter_map(|it| it.car().as_pair()).find(|it| it.car() == key).map(|it| it.cdr())
            })
        });
        let found = found.unwrap_or(Value::ABSENT);
        if distance > CACHE_DISTANCE {
            self.remember(newest, distance, self.cons(key, found));
        }
        (found != Value::ABSENT).then_some(found)
    }

    #[cold]
    fn remember<'h>(&'h self, newest: Value<'h>, distance: usize, entry: Value<'h>) {
        for (steps, link) in chain(newest).enumerate().take(distance - 1) {
            if steps == 0 || steps >= CACHE_DISTANCE && steps.is_power_of_two() {
                // SAFETY: no code runs with this closure, and a cache may hold any list.
                unsafe { link.set(self, CACHE, self.cons(entry, field(link, CACHE))) };
            }
        }
    }

    #[inline(always)]
    fn mark_in_region<'h>(&'h self, marks: Value<'h>, key: Value<'h>) -> Option<Value<'h>> {
        self.search(marks, key, |mark| (field(mark, KEY) == key).then(|| field(mark, VALUE)))
    }

    /// The newest mark for `key` among `marks` or outside `prompts`, and the prompts that it is within.
    #[inline]
    pub(super) fn find_mark<'h>(
        &'h self,
        key: Value<'h>,
        marks: Value<'h>,
        prompts: Value<'h>,
    ) -> Option<(Value<'h>, Value<'h>)> {
        match self.mark_in_region(marks, key) {
            Some(value) => Some((value, prompts)),
            None => self.mark_outside(Prompt::from_value(prompts)?, key),
        }
    }

    /// `find_mark` for the regions outside `prompt`.
    #[inline(never)]
    pub fn mark_outside<'h>(&'h self, prompt: Prompt<'h>, key: Value<'h>) -> Option<(Value<'h>, Value<'h>)> {
        let outside = |prompt: Prompt<'h>| self.mark_in_region(prompt.outside(slot::MARKS), key);
        let holder = self.search(prompt.value(), key, |it| outside(Prompt(it)).map(|_| it.into()))?;
        let holder = Prompt::from_value(holder)?;
        Some((outside(holder)?, holder.outer()))
    }

    /// The newest mark for `key`.
    pub fn mark<'h>(&'h self, key: Value<'h>) -> Option<Value<'h>> {
        self.find_mark(key, self.marks.get(), self.prompts.get()).map(|(value, _)| value)
    }

    /// The mark for `key` in the innermost region that has so many `newer` ones.
    pub fn inner_mark<'h>(&'h self, key: Value<'h>, newer: usize) -> Option<Value<'h>> {
        let mut marks = self.marks.get();
        for _ in 0..newer {
            marks = field(chain(marks).find(|&mark| field(mark, KEY) == key)?, NEXT);
        }
        self.mark_in_region(marks, key)
    }

    /// Every mark for `key`, newest first.
    pub fn marks<'h>(&'h self, key: Value<'h>) -> impl Iterator<Item = Value<'h>> {
        let outside = prompts::chain(self.prompts.get()).map(|prompt| prompt.outside(slot::MARKS));
        let marks = std::iter::once(self.marks.get()).chain(outside).flat_map(chain);
        marks.filter(move |&mark| field(mark, KEY) == key).map(|mark| field(mark, VALUE))
    }

    /// What the innermost `parameterize` or an assignment gave `parameter`, if there was one.
    #[inline]
    pub fn parameter(&self, parameter: Parameter) -> Option<Value<'_>> {
        let has_marks = self.marks.get().is_true() || self.prompts.get().is_true();
        match has_marks.then(|| self.mark(MarkKey::Parameter(parameter).value())?.as_pair()).flatten() {
            Some(binding) => Some(binding.car()),
            None => Some(self.heap.get(self.assigned[parameter as usize].borrow().as_ref()?)),
        }
    }

    /// Changes the innermost binding of `parameter`, as SRFI 39 has a call with an argument do.
    pub fn set_parameter<'h>(&'h self, parameter: Parameter, value: Value<'h>) {
        match self.mark(MarkKey::Parameter(parameter).value()).and_then(Value::as_pair) {
            Some(binding) => binding.set_car(self, value),
            None => drop(self.assigned[parameter as usize].replace(Some(self.heap.root(value)))),
        }
    }

    #[inline(always)]
    fn new_mark<'h>(&'h self, key: Value<'h>, value: Value<'h>, next: Value<'h>) -> Value<'h> {
        // SAFETY: these are the slots that a mark has.
        unsafe { self.closure(Control::Mark as u32, [key, value, next, Value::NULL].into_iter()).into() }
    }

    /// The present marks without that for `key`, if it is among those that are newer than `earlier`.
    #[inline(always)]
    fn without_own_mark<'h>(&'h self, key: Value<'h>, earlier: Value<'h>) -> Value<'h> {
        let own = || chain(self.marks.get()).take_while(move |&mark| earlier != mark.into());
        if own().all(|mark| field(mark, KEY) != key) {
            return self.marks.get();
        }
        // A frame's keys all differ, so their order does not matter.
        let others = own().filter(|&mark| field(mark, KEY) != key);
        others.fold(earlier, |marks, mark| self.new_mark(field(mark, KEY), field(mark, VALUE), marks))
    }
}

impl Vm {
    /// Puts a mark on the frame at `fp`, in place of any that it has for `key`.
    ///
    /// # Safety
    /// That frame must hold nothing but its first word.
    #[inline(always)]
    pub(super) unsafe fn set_mark<'h>(&'h self, key: Value<'h>, value: Value<'h>) {
        let runtime = &self.runtime;
        // SAFETY: the caller vouches for the frame, and a control frame's marks are live.
        let earlier = unsafe { Value::from_bits(*self.open_control_frame().add(control_frame::MARKS)) };
        runtime.marks.set(runtime.new_mark(key, value, runtime.without_own_mark(key, earlier)));
        if key == MarkKey::Parameter(Parameter::RecursionLimit).value() {
            self.watch_depth();
        }
    }

    /// Calls `thunk` with `marks` in place of all the present ones of this region.
    ///
    /// # Safety
    /// As for `set_mark`, and `marks` must have been `checked`.
    #[inline]
    pub(super) unsafe fn call_with_marks(&self, marks: Value<'_>, thunk: Value<'_>) -> Flow {
        // SAFETY: the caller vouches for the frame.
        unsafe {
            self.push_control_frame();
            self.runtime.marks.set(marks);
            // A second frame, so that a mark set by `thunk` finds its chain's earlier end below it.
            self.push_control_frame();
            self.call_with(thunk, [])
        }
    }

    /// Whether the newest mark is on this very frame, and is for `key`.
    pub(super) fn was_last_marked(&self, key: Value<'_>) -> bool {
        let words = match (self.active_words(), FrozenSegment::from_value(self.stack.frozen.get())) {
            ([_], Some(segment)) => segment.words(),
            (active, _) => active,
        };
        let marks = self.runtime.marks.get();
        resume_point(words[words.len() - 1]) == special::POP_CONTROL
            && words[words.len() - 1 - control_frame::WORDS + control_frame::MARKS] != marks.bits()
            && chain(marks).next().is_some_and(|mark| field(mark, KEY) == key)
    }
}
