//! What a primitive can see.

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::rc::Rc;

use super::{Fault, Interrupt, Outcome, Register, Stop};
use crate::runtime::heap::{Heap, Root, Value};
use crate::runtime::port::System;

/// A primitive's first parameter. It derefs to the heap.
pub type Cx<'h> = &'h Runtime;

#[derive(Default)]
pub struct Runtime {
    pub heap: Heap,
    pub interrupt: Interrupt,
    pub system: System,
    /// The status with which the program ends if it does not call `exit`.
    pub exit_status: Cell<u8>,
    /// The value of `recursion-limit` where nothing has parameterized it.
    pub max_depth: Option<usize>,
    /// The greatest depth so far, while that is being measured. Only a depth limit makes it grow.
    pub peak_depth: Cell<Option<usize>>,
    /// What `%count!` adds to, for code that has been instrumented.
    pub counters: Vec<Cell<u64>>,
    /// How often `%lazy?` has been asked in this run.
    pub searches_for_streams: Cell<u32>,
    /// What each `Parameter` has been set to where nothing had parameterized it.
    pub(super) assigned: [RefCell<Option<Root>>; 4],
    /// The continuation marks of the innermost region, or false.
    pub(super) marks: Register,
    /// The innermost `dynamic-wind`'s record, or false.
    pub(super) winders: Register,
    /// The innermost prompt, or false.
    pub(super) prompts: Register,
    /// How many continuations have been captured, as the bits of a fixnum.
    pub(super) captures: Cell<u64>,
    /// On its way from a primitive to its caller.
    pub(super) fault: Cell<Option<Fault<'static>>>,
}

impl Runtime {
    /// Fails if the run should stop. It is one load: call it in any loop that may be long.
    #[inline]
    pub fn poll(&self) -> Result<(), Stop> {
        self.interrupt.check()
    }

    /// Does `work`, whose arithmetic may be on long integers, unless the run has to stop meanwhile.
    pub fn interruptibly<'h, T>(&self, work: impl FnOnce() -> Outcome<'h, T>) -> Outcome<'h, T> {
        crate::platform::unwind::unless_signalled(&self.interrupt.reason, work)
            .unwrap_or_else(|| Err(self.poll().err().unwrap_or(Stop::Interrupted).into()))
    }

    pub fn current_marks(&self) -> Value<'_> {
        self.marks.get()
    }

    pub fn captures(&self) -> Value<'_> {
        // SAFETY: it only ever goes up by a fixnum.
        unsafe { Value::from_bits(self.captures.get()) }
    }

    #[inline(always)]
    pub(super) fn note_capture(&self) {
        self.captures.update(|count| count.wrapping_add(Value::small(1).bits()));
    }

    pub fn winders(&self) -> Value<'_> {
        self.winders.get()
    }

    pub fn set_winders<'h>(&'h self, winders: Value<'h>) {
        self.winders.set(winders);
    }
}

impl Deref for Runtime {
    type Target = Heap;

    fn deref(&self) -> &Heap {
        &self.heap
    }
}

/// Where a run is among `dynamic-wind`s and prompts.
#[derive(Clone)]
pub struct Extent {
    winders: Rc<Root>,
    prompts: Rc<Root>,
}

impl Runtime {
    /// `None` outside them all.
    pub fn extent(&self) -> Option<Extent> {
        let (winders, prompts) = (self.winders.get(), self.prompts.get());
        (winders.is_true() || prompts.is_true())
            .then(|| Extent { winders: self.root(winders).into(), prompts: self.root(prompts).into() })
    }

    /// The next run has to leave it by a jump, and not by returning.
    pub fn set_extent(&self, extent: Option<&Extent>) {
        self.winders.set(extent.map_or(Value::FALSE, |it| self.get(&it.winders)));
        self.prompts.set(extent.map_or(Value::FALSE, |it| self.get(&it.prompts)));
    }
}
