//! Going into native code and coming back, and the functions by which native code asks the VM for help.
//!
//! Those that lead to a call or a return give a `Next`, and leave its frame at `Vm::fp`.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{Ordering, fence};

use super::continuation::{Continuation, MAX_COPIED_WORDS, control_frame};
use super::frames::resume_point;
use super::native::{Cause, SideExit};
use super::op::{Kind, special};
use super::segment::FrozenSegment;
use super::stack::ACTIVE_WORDS;
use super::{Control, Flow, Vm, Word};
use crate::front::bytecode::{CLOSURE, FIRST_ARGUMENT};
use crate::platform::{context, whereabouts};
use crate::runtime::heap::Value;
use crate::runtime::heap::layout::WORD;

/// How much machine stack native code uses before it starts afresh. It bounds the growth of the Scheme
/// stack too: a call takes at least 16 bytes of this, and at most `MAX_NATIVE_FRAME` words of that.
const MACHINE_STACK_BYTES: usize = 256 << 10;
/// What a primitive may need below that.
const MACHINE_STACK_MARGIN: usize = 192 << 10;
const SWITCH_FUEL: i32 = 6;
/// While the heap is under stress, one return to a native frame in this many rebuilds it.
const STRESSED_RETURNS: usize = 3;

/// What native code is to do: one of the constants, or call the code at this address.
pub type Next = usize;

/// Makes the call in the frame. It is also given a number that its stub knows.
pub type Helper = unsafe extern "C" fn(&mut Vm, usize) -> Next;

/// An odd one needs the machine stack thrown away first, since the callers on it are not the frame's.
pub mod next {
    /// Return what is in place of the closure, to the caller on the machine stack.
    pub const DONE: usize = 0;
    /// Added to the address of code.
    pub const AFRESH: usize = 1;
    /// Return what is in place of the closure.
    pub const RETURN: usize = 3;
    /// Leave for the VM, which has `Handover::pending` to do.
    pub const PENDING: usize = 5;
}

/// What the VM and native code pass to each other.
#[derive(Default)]
pub struct Handover {
    pub entry_points: usize,
    pub ops: usize,
    /// Where the machine stack starts, for `platform::context`.
    pub anchor: usize,
    /// Counted only while the heap is under stress.
    pub checks_made: usize,
    /// How far down the machine stack native code may go.
    machine_floor: usize,
    pending: Cell<Option<Flow>>,
}

/// Native code looks for a collection only where it allocates for itself.
fn after_allocating(vm: &Vm, value: Value<'_>) -> u64 {
    if vm.runtime.wants_collection() {
        vm.runtime.interrupt.leave_native();
    }
    value.bits()
}

pub extern "C" fn make_float(vm: &Vm, bits: u64) -> u64 {
    after_allocating(vm, vm.runtime.float(f64::from_bits(bits)))
}

pub extern "C" fn list_of_values<'h>(vm: &'h Vm, packed: Value<'h>) -> u64 {
    let values = packed.as_values().map_or(std::slice::from_ref(&packed), |values| values.as_slice());
    after_allocating(vm, vm.runtime.list(values.iter().copied()))
}

/// A result, and the top of the nursery. Passing that in registers spares both sides a wait for memory.
#[repr(C)]
pub struct Allocated(u64, usize);

/// The frames below `frame` as a chain, or `Value::ABSENT` if native code is to leave with `Cause::Deep`.
///
/// # Safety
/// It must be a frame in the buffer, above its base, and `top` must be the top of the nursery.
pub unsafe extern "C" fn frames_below(vm: &Vm, frame: *mut Word, top: usize) -> Allocated {
    // SAFETY: the caller vouches for both.
    unsafe {
        vm.runtime.set_top(top);
        if vm.stack.captured.get().is_null()
            && let Some(chain) =
                FrozenSegment::of_few_words(&vm.runtime, vm.stack.frozen.get(), [vm.stack.base, frame])
        {
            return Allocated(chain.bits(), vm.runtime.top());
        }
        frames_below_apart(vm, frame)
    }
}

/// # Safety
/// As for `frames_below`.
#[inline(never)]
unsafe extern "C" fn frames_below_apart(vm: &Vm, frame: *mut Word) -> Allocated {
    let (stack, words) = (&vm.stack, vm.stack.words_below(frame));
    // SAFETY: the caller vouches for the frame.
    unsafe {
        if stack.copied_words.get() == 0
            && stack.captured.get().is_null()
            && words <= MAX_COPIED_WORDS
            && let Some(chain) = vm.copy_each_frame(frame)
        {
            let top = vm.runtime.top();
            stack.copied_words.set(words);
            return Allocated(chain.bits(), top);
        }
        Allocated(frames_below_together(vm, frame), vm.runtime.top())
    }
}

/// # Safety
/// As for `frames_below`.
#[inline(never)]
unsafe extern "C" fn frames_below_together(vm: &Vm, frame: *mut Word) -> u64 {
    if vm.prefers_copy(frame) {
        return Value::ABSENT.bits();
    }
    // SAFETY: the caller vouches for the frame.
    after_allocating(vm, unsafe { vm.frames_below(frame) })
}

/// Makes a call of anything, as far as that can be done without the interpreter.
///
/// # Safety
/// The frame at `Vm::fp` must hold a procedure and `argc` arguments.
pub unsafe extern "C" fn call_generally(vm: &mut Vm, mut argc: usize) -> Next {
    let frame = vm.begin_helping();
    // SAFETY: the caller vouches for the frame, and each flow for the next.
    unsafe {
        loop {
            let code = vm.register(CLOSURE).as_closure().map(|closure| closure.code());
            let Some(code) = code.filter(|_| !vm.runtime.wants_collection()) else {
                return vm.leave_pending(Flow::Call(argc));
            };
            vm.note_general_call(code, argc);
            match vm.call(argc) {
                Flow::Call(count) if !vm.pacing.counts.get() => argc = count,
                flow => return vm.go_on(frame, flow),
            }
        }
    }
}

/// Starts a clause that has no native code: the one with this `ordinal` among those of the closure.
///
/// # Safety
/// The frame at `Vm::fp` must hold its parameters, and such a closure or its code's id.
pub unsafe extern "C" fn enter_clause(vm: &mut Vm, ordinal: usize) -> Next {
    // SAFETY: the caller vouches for the frame.
    let given = unsafe { vm.register(CLOSURE) };
    let clause = given.as_closure().and_then(|closure| vm.code.clauses(closure.code()).nth(ordinal));
    let id = clause.map(|clause| clause.id as usize).or(given.as_fixnum().map(|id| id as usize));
    vm.tier.has_unwound.set(true);
    vm.leave_pending(Flow::Enter(id.expect("native code names its callee")))
}

/// `call_generally` for the control primitive with the id `CONTROL`, which takes `ARGC` arguments.
///
/// # Safety
/// As for `call_generally`.
#[inline(never)]
pub unsafe extern "C" fn control<const CONTROL: usize, const ARGC: usize>(vm: &mut Vm, _argc: usize) -> Next {
    if vm.runtime.wants_collection() {
        return vm.leave_pending(Flow::Call(ARGC));
    }
    let frame = vm.begin_helping();
    // SAFETY: the caller vouches for the frame.
    unsafe { vm.go_on(frame, vm.control(const { Control::ALL[CONTROL] }, ARGC)) }
}

/// `control` for a call of a continuation with one value, in the cases that its stub leaves.
///
/// # Safety
/// As for `call_generally`.
pub unsafe extern "C" fn throw(vm: &mut Vm, argc: usize) -> Next {
    // SAFETY: the caller vouches for the frame.
    unsafe {
        let value = vm.register(FIRST_ARGUMENT);
        match Continuation::from_value(vm.register(CLOSURE)).filter(|_| !vm.is_watching_depth()) {
            Some(target) if vm.runtime.poll().is_ok() && vm.try_switch(target, value) => next::RETURN,
            _ => control::<{ Control::Continuation as usize }, 1>(vm, argc),
        }
    }
}

/// Returns what is in place of the closure of the frame at `Vm::fp`, and then from its control frame.
///
/// # Safety
/// That must be there.
pub unsafe extern "C" fn leave_control_frame(vm: &mut Vm, _argc: usize) -> Next {
    let frame = vm.begin_helping().wrapping_sub(control_frame::WORDS);
    // SAFETY: the caller vouches for the frames.
    unsafe { vm.go_on(frame, Flow::Return) }
}

/// Returns `value` from the frame at `Vm::fp`, which is not just above a native frame.
///
/// # Safety
/// That frame must have finished.
pub unsafe extern "C" fn return_slowly(vm: &mut Vm, value: Value<'_>) -> Next {
    // SAFETY: the caller vouches for the frame.
    unsafe { vm.follow(std::ptr::null_mut(), vm.give(value)) }
}

impl Vm {
    /// Returns the frame of the call that is being helped.
    #[inline(always)]
    fn begin_helping(&self) -> *mut Word {
        self.stack.was_replaced.set(false);
        self.fp.get()
    }

    #[inline(always)]
    fn leave_pending(&self, flow: Flow) -> Next {
        // It is `None` whenever native code runs, so there is nothing to drop.
        std::mem::forget(self.handover.pending.replace(Some(flow)));
        next::PENDING
    }

    /// What the call in `frame` has to do for `flow`.
    ///
    /// # Safety
    /// The machine must be ready for `flow`.
    #[inline(always)]
    unsafe fn go_on(&self, frame: *mut Word, flow: Flow) -> Next {
        if self.pacing.counts.get()
            || self.runtime.interrupt.frame_limit.load(Relaxed) < self.fp.get() as usize
        {
            return self.leave_pending(flow);
        }
        // SAFETY: the caller vouches for the machine.
        unsafe { self.follow(frame, flow) }
    }

    /// Goes on to the native code that `flow` leads to, or until the call in `frame` has returned.
    ///
    /// # Safety
    /// As for `go_on`.
    #[inline(always)]
    unsafe fn follow(&self, frame: *mut Word, mut flow: Flow) -> Next {
        let is_own = || self.fp.get() == frame && !self.stack.was_replaced.get();
        // SAFETY: the caller vouches for the first flow, and each for the next.
        let native = unsafe {
            loop {
                let fp = self.fp.get();
                match flow {
                    Flow::Return if is_own() => return next::DONE,
                    Flow::Return => match resume_point(*fp) {
                        special::UNDERFLOW => flow = self.underflow(self.register(CLOSURE)),
                        special::POP_CONTROL => {
                            let value = self.register(CLOSURE);
                            self.fp.set(fp.sub(control_frame::WORDS));
                            flow = self.leave_control_frame(value);
                        }
                        resume => match self.code.ops.get_unchecked(resume.index() + 1).get().kind {
                            _ if self.pacing.counts.get() => break 0,
                            Kind::ReturnToNative => return next::RETURN,
                            _ => match self.native_from(resume.offset(1)) {
                                0 => break 0,
                                native => {
                                    self.return_to(self.register(CLOSURE));
                                    return native + next::AFRESH;
                                }
                            },
                        },
                    },
                    Flow::Call(argc) => {
                        let callee = self.register(CLOSURE).as_closure();
                        break callee
                            .map_or(0, |callee| self.tier.entry_points.for_call(callee.code(), argc));
                    }
                    Flow::Enter(code) => {
                        let native = self.code.entries[code].native;
                        self.tier.has_unwound.set(native == 0);
                        break native;
                    }
                    _ => break 0,
                }
            }
        };
        match native {
            0 => self.leave_pending(flow),
            _ if is_own() => native,
            _ => native + next::AFRESH,
        }
    }

    /// False if native code should not be entered now.
    #[inline]
    pub(super) fn prepare_native(&mut self) -> bool {
        // Native code may have inlined the very calls that the stepper has to see.
        if self.code.diverts {
            return false;
        }
        let is_armed = (self.fp.get() as usize) < self.runtime.interrupt.frame_limit.load(Relaxed);
        is_armed && !self.pacing.counts.get() && !self.runtime.wants_collection() || self.arm()
    }

    /// Sets the limits that native code checks, and the addresses that it needs.
    #[cold]
    fn arm(&mut self) -> bool {
        let frame_limit = self.stack.base.wrapping_add(ACTIVE_WORDS.min(self.limits.stack_bytes / WORD));
        if self.pacing.counts.get() {
            return false;
        }
        let here = std::ptr::from_ref(&frame_limit) as usize;
        let spare = crate::platform::stack::remaining().saturating_sub(MACHINE_STACK_MARGIN);
        let interrupt = &self.runtime.interrupt;
        interrupt.frame_limit.store(frame_limit as usize, Relaxed);
        self.handover.machine_floor = here - spare.min(MACHINE_STACK_BYTES);
        interrupt.machine_limit.store(self.handover.machine_floor, Relaxed);
        self.handover.ops = self.code.ops.as_ptr() as usize;
        self.handover.entry_points = self.tier.entry_points.cover(self.code.entries.len());
        // An interrupt that those stores have just hidden is then seen below.
        fence(Ordering::SeqCst);
        let must_collect = self.runtime.wants_collection() && !self.runtime.is_stressed();
        let must_poll = must_collect || self.fp.get() >= frame_limit || interrupt.check().is_err();
        if must_poll {
            interrupt.leave_native();
            self.poll_soon();
        }
        !must_poll
    }

    /// # Safety
    /// The frame at `fp` must have finished, above a native frame whose machine code is still there.
    pub(super) unsafe fn return_to_native(&mut self) -> Flow {
        let is_forced = self.runtime.is_stressed() && {
            self.handover.checks_made += 1;
            self.handover.checks_made.is_multiple_of(STRESSED_RETURNS)
        };
        // SAFETY: the caller vouches for the frames.
        unsafe {
            if !is_forced && self.prepare_native() {
                self.run_native(next::RETURN)
            } else {
                self.rebuild_caller()
            }
        }
    }

    /// # Safety
    /// The machine must be ready for `next`, and `prepare_native` must have just allowed it.
    pub(super) unsafe fn run_native(&mut self, next: Next) -> Flow {
        // SAFETY: native code is freed only after it has returned here. Any reason but `PENDING` is a side
        // exit of code that is still installed.
        unsafe {
            // A switch between the tiers takes as long as a few calls, and samples should show that.
            self.fuel.update(|fuel| fuel - fuel.clamp(0, SWITCH_FUEL));
            // Native code knows the machine by its address, and changes it.
            let vm = std::hint::black_box(&raw mut *self);
            let enter = || context::enter(&raw mut (*vm).handover.anchor, (*vm).tier.runner, next);
            let reason = match (*vm).is_profiled() {
                true => whereabouts::within((*vm).handover.machine_floor..&raw const next as usize, enter),
                false => enter(),
            };
            if reason == next::PENDING {
                return self.handover.pending.take().expect("native code left a flow");
            }
            Rc::increment_strong_count(reason as *const SideExit);
            self.take_exit(&Rc::from_raw(reason as *const SideExit))
        }
    }

    /// # Safety
    /// Native code must have just left by `exit`.
    unsafe fn take_exit(&mut self, exit: &SideExit) -> Flow {
        // SAFETY: the caller vouches for the frame. A fault is that of the newest frame's primitive.
        let flow = unsafe {
            match (self.rebuild(&exit.state, exit.cause == Cause::Deep), self.runtime.take_fault()) {
                (Flow::Call(argc), Some(fault)) => return self.fail_call(fault, argc),
                (_, Some(fault)) => return self.fail(fault),
                (flow, None) => flow,
            }
        };
        // SAFETY: the frames have just been rebuilt for it.
        unsafe { self.sample_exit(&flow) };
        match exit.cause {
            Cause::Poll => {
                self.runtime.collect_if_nearly_full();
                self.runtime.interrupt.leave_native();
                self.poll_soon();
            }
            Cause::Busy => self.promote(exit.owner),
            Cause::Routine | Cause::Deep => {}
            Cause::OuterLoop => self.note_outer_loop(exit.site),
            Cause::Guess | Cause::Unreached | Cause::WideFloat => {
                exit.count.update(|count| count + 1);
                self.note_failed_guess(exit.owner);
            }
        }
        flow
    }
}
