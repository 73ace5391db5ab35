//! What the machine sees to every so often: interrupts, limits, a deep stack and the collector.

use std::cell::Cell;

use super::op::special;
use super::sample::Activity;
use super::segment::MAX_STACK_BYTES;
use super::stack::ACTIVE_WORDS;
use super::{Exit, Fault, FaultKind, Flow, Outcome, Parameter, Stop, Vm};
use crate::front::bytecode::Instr;
use crate::runtime::heap::Value;

/// The most calls, returns and loop jumps between polls. Prime, so that polls sample a loop evenly.
pub const PERIOD: i32 = 1009;

/// What a handler may use beyond the limit that it was called for.
const RESERVE_FRAMES: usize = 10_000;
const RESERVE_BYTES: usize = 32 << 20;

/// How far past the limit on depth bundled code may go, so that it can still deliver an exception.
const BUNDLED_FRAMES: usize = 8;

/// A collection freezes a stack of more words than this, so that the next ones need not scan it.
const RESCANNED_WORDS: usize = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The size of the stack, frozen frames included.
    pub stack_bytes: usize,
    /// How many more calls, returns and loop jumps may run.
    pub steps: Option<u64>,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { stack_bytes: 1 << 30, steps: None }
    }
}

#[derive(Default)]
pub struct Pacing {
    /// The fuel that was given out at the last poll.
    granted: Cell<i32>,
    /// Steps or frames are being counted, which only the interpreter does.
    pub counts: Cell<bool>,
    /// Some code has set `recursion-limit`, so a jump to a continuation may change it.
    pub watches_depth: Cell<bool>,
    /// A handler is running past the limit on the stack's size, or on its depth.
    bytes_reserve_open: bool,
    frames_reserve_open: bool,
    /// The number of the full collection that last found the heap past its limit.
    last_exhausted: Option<u64>,
}

/// How a measure stands against a limit that has a reserve.
enum Standing {
    /// With this much to spare.
    Within(usize),
    Exceeded,
    ReserveExhausted,
}

fn standing(used: usize, limit: usize, reserve: usize, reserve_open: &mut bool) -> Standing {
    *reserve_open &= used >= limit;
    match limit.saturating_add(if *reserve_open { reserve } else { 0 }).checked_sub(used) {
        Some(spare) => Standing::Within(spare),
        None if std::mem::replace(reserve_open, true) => Standing::ReserveExhausted,
        None => Standing::Exceeded,
    }
}

impl Vm {
    /// Makes the next call, return or loop jump poll.
    pub(super) fn poll_soon(&self) {
        self.pacing.granted.update(|granted| granted - self.fuel.take());
    }

    /// The host may have changed the limits while the machine was stopped.
    pub(super) fn start_run(&mut self) {
        // The code table and the machine stack may have moved, so native code needs arming afresh.
        self.runtime.interrupt.disarm();
        self.runtime.searches_for_streams.set(0);
        if self.limits.steps.is_some() {
            self.pacing.counts.set(true);
            self.poll_soon();
        }
        self.recheck_depth();
        if self.runtime.poll().is_err() {
            self.poll_soon();
        }
    }

    /// The parameter `recursion-limit`, called with or without a `new` value.
    pub(super) fn recursion_limit<'v>(&'v self, new: Option<Value<'v>>) -> Outcome<'v> {
        let runtime = &self.runtime;
        let Some(new) = new else {
            let default = || runtime.max_depth.map_or(Value::FALSE, |frames| runtime.integer(frames as i64));
            return Ok(runtime.parameter(Parameter::RecursionLimit).unwrap_or_else(default));
        };
        if !Parameter::is_limit(new) {
            return Err(Fault::wrong_type(Parameter::LIMIT, new).in_primitive("recursion-limit"));
        }
        runtime.set_parameter(Parameter::RecursionLimit, new);
        self.watch_depth();
        Ok(Value::UNSPECIFIED)
    }

    pub(super) fn watch_depth(&self) {
        self.pacing.watches_depth.set(true);
        self.recheck_depth();
    }

    #[inline(always)]
    pub(super) fn is_watching_depth(&self) -> bool {
        self.pacing.watches_depth.get() || self.runtime.max_depth.is_some()
    }

    #[inline]
    pub(super) fn recheck_depth(&self) {
        if self.is_watching_depth() {
            self.pacing.counts.set(true);
            self.poll_soon();
        }
    }

    /// `None` if the instruction at `pc` may now run.
    ///
    /// # Safety
    /// The frame must be ready for that instruction.
    pub(super) unsafe fn poll(&mut self) -> Option<Flow> {
        let spent = self.pacing.granted.take() - self.fuel.take().max(0);
        let is_call = matches!(self.code.instruction(self.pc.get()), Instr::Call { .. });
        // SAFETY: the frame waits under an empty one, and is then brought back.
        unsafe {
            self.suspend(special::RETRY);
            let fuel = match self.housekeep(spent, is_call) {
                Ok(fuel) => fuel,
                Err(flow) => return Some(flow),
            };
            self.fuel.set(fuel);
            self.pacing.granted.set(fuel);
            // Freezing may have taken the frame.
            if self.fp.get() == self.stack.base {
                self.underflow(Value::FALSE);
            }
            self.retry();
        }
        self.sample(spent);
        None
    }

    /// Returns the fuel to go on with.
    ///
    /// # Safety
    /// The frame at `fp` must hold nothing but its first word.
    #[allow(unsafe_op_in_unsafe_fn, reason = "that is all that each step needs")]
    unsafe fn housekeep(&mut self, spent: i32, is_call: bool) -> Result<i32, Flow> {
        let mut fuel = if self.runtime.is_stressed() { 1 } else { PERIOD as usize };
        self.runtime.poll().map_err(Exit::Stopped)?;
        if let Some(steps) = &mut self.limits.steps {
            *steps = steps.saturating_sub(spent as u64);
            if *steps == 0 {
                return Err(Exit::Stopped(Stop::StepLimit).into());
            }
            fuel = fuel.min(*steps as usize);
        }

        let collects = self.runtime.wants_collection();
        if self.active_words().len() > if collects { RESCANNED_WORDS } else { ACTIVE_WORDS } {
            self.freeze();
        }
        let bytes = self.stack_bytes();
        let limit = self.limits.stack_bytes.min(MAX_STACK_BYTES);
        let room = standing(bytes, limit, RESERVE_BYTES, &mut self.pacing.bytes_reserve_open);
        self.check_stack(room, || format!("the stack has outgrown its limit of {} MiB", limit >> 20))?;

        let limit =
            self.runtime.parameter(Parameter::RecursionLimit).map_or(self.runtime.max_depth, |limit| {
                limit.as_fixnum().map(|frames| frames.try_into().unwrap_or(usize::MAX))
            });
        self.pacing.counts.set(limit.is_some() || self.limits.steps.is_some());
        self.pacing.frames_reserve_open &= limit.is_some();
        if let Some(limit) = limit {
            // The running frame is among those counted, and it waits only if it is about to call.
            let depth = self.depth() - usize::from(!is_call);
            if let Some(peak) = self.runtime.peak_depth.get() {
                self.runtime.peak_depth.set(Some(peak.max(depth)));
                fuel = fuel.min(peak.saturating_sub(depth).max(1));
            }
            let is_excused = depth > limit
                && depth - limit <= BUNDLED_FRAMES
                && self.code.at(self.pc.get()).0.function.procedure.span.is_bundled();
            let room = match is_excused {
                true => Standing::Within(0),
                false => standing(depth, limit, RESERVE_FRAMES, &mut self.pacing.frames_reserve_open),
            };
            let spare = self.check_stack(room, || format!("more than {limit} calls are waiting"))?;
            fuel = fuel.min(spare.max(1));
        }

        if collects && self.busy_with(Activity::Collecting, |vm| vm.collect()).is_err() {
            return Err(self.out_of_memory());
        }
        Ok(fuel as i32)
    }

    /// # Safety
    /// As for `housekeep`.
    unsafe fn check_stack(&self, standing: Standing, reason: impl FnOnce() -> String) -> Result<usize, Flow> {
        let fault =
            |vm: &Self| FaultKind::TooDeep { procedure: vm.recursing_procedure(), reason: reason() }.into();
        match standing {
            Standing::Within(spare) => Ok(spare),
            // SAFETY: the caller vouches for the frame.
            Standing::Exceeded => Err(unsafe { self.raise_fault(fault(self)) }),
            Standing::ReserveExhausted => Err(self.abort(fault(self))),
        }
    }

    /// A handler gets one chance to let go of memory: failing twice in a row ends the run.
    ///
    /// # Safety
    /// As for `housekeep`.
    unsafe fn out_of_memory(&mut self) -> Flow {
        let fault = crate::runtime::heap::TooLarge.into();
        let full_collections = self.runtime.statistics().full_collections;
        match self.pacing.last_exhausted.replace(full_collections) {
            Some(last) if last + 1 == full_collections => self.abort(fault),
            // SAFETY: the caller vouches for the frame.
            _ => unsafe { self.raise_fault(fault) },
        }
    }
}
