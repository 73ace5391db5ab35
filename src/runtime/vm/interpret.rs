//! The dispatch loop. `ops` has what each op does, in terms of the macros here.

use std::hint::{cold_path, unreachable_unchecked};

use super::continuation::control_frame;
use super::op::{Address, Kind, Landing, Op, StoredOp};
use super::ops::with_ops;
use super::threading::threaded_loop;
use super::{Flow, Vm};
use crate::front::bytecode::{CLOSURE, FIRST_ARGUMENT};
use crate::runtime::heap::layout::{FIXNUM_SHIFT, FLOAT_TAG, OBJECT_TAG, TAG_MASK, WORD};
use crate::runtime::heap::{Record, Value};

#[inline(always)]
fn tagged_fixnum(value: Value<'_>) -> Option<i64> {
    (value.bits() & TAG_MASK == 0).then_some(value.bits() as i64)
}

#[inline(always)]
fn tagged_fixnums(a: Value<'_>, b: Value<'_>) -> Option<(i64, i64)> {
    ((a.bits() | b.bits()) & TAG_MASK == 0).then_some((a.bits() as i64, b.bits() as i64))
}

#[inline(always)]
fn instance<'h>(object: Value<'h>, of: Value<'h>) -> Option<Record<'h>> {
    object.as_record().filter(|record| of.as_record_type().is_some_and(|of| of.id() == record.type_id()))
}

/// Defines `dispatch!`, which runs op after op from `pc`, each with those that are fused to it.
macro_rules! define_dispatch {
    (
        [$($(#[$doc:meta])* $op:ident $({ $($field:ident: $type:ty),* })? => $body:tt)*]
        $($fused:ident = $($part:ident)+,)*
    ) => {
        macro_rules! run {
            $(($op) => {{
                #[allow(unused_variables, reason = "the `dst` of a call is read through `Landing`")]
                let Op::$op $({ $($field),* })? = current!().op(Kind::$op) else { unreachable_unchecked() };
                $body
            }};)*
        }
        macro_rules! dispatch {
            () => {
                threaded_loop! {
                    match current!().kind;
                    $(Kind::$op => run!($op),)*
                    $(Kind::$fused => { $(run!($part);)+ },)*
                }
            };
        }
    };
}

impl Vm {
    /// # Safety
    /// The frame at `fp` must be ready for the op at `pc`.
    #[inline(always)]
    pub(super) unsafe fn interpret(&self) -> Flow {
        // SAFETY: the caller vouches for the frame.
        unsafe {
            if self.is_profiled() || self.tier.is_on() {
                self.sample_behind();
                return self.dispatch::<true>();
            }
            self.dispatch::<false>()
        }
    }

    /// One that `RECORDS` keeps counts for the native tier, and looks for the profiler's samples.
    ///
    /// # Safety
    /// As for `interpret`.
    #[inline(never)]
    unsafe fn dispatch<'h, const RECORDS: bool>(&'h self) -> Flow {
        let vm = self;
        let ops = self.code.ops.as_ptr().cast::<StoredOp>().cast_mut();
        const { assert!(size_of::<super::counts::Counts>() == size_of::<StoredOp>()) };
        let counts = self.code.counts.as_ptr();
        let mut fp = self.fp.get();
        let mut fuel = self.fuel.get();

        // SAFETY: the bytecode verifier has seen that each register is within the frame and is written
        // before it is read, and the stack has room for a whole frame above any `fp`. `select` takes
        // addresses, slots and code ids from live code, whose tables grow only while the machine is
        // stopped. A fused op is always followed by the ops that it names.
        unsafe {
            let mut pc = ops.byte_add(self.pc.get().0 as usize);

            macro_rules! r {
                ($reg:expr) => {
                    *fp.cast::<Value<'h>>().add(usize::from($reg))
                };
            }
            macro_rules! current {
                () => {
                    *pc
                };
            }
            macro_rules! here {
                () => {
                    Address(pc.byte_offset_from_unsigned(ops) as u32)
                };
            }
            macro_rules! next {
                () => {
                    pc = pc.add(1)
                };
            }
            macro_rules! leave {
                ($flow:expr) => {{
                    cold_path();
                    self.pc.set(here!());
                    self.fp.set(fp);
                    self.fuel.set(fuel);
                    return $flow;
                }};
            }
            // Unwraps the outcome of a fast path.
            macro_rules! fast {
                ($attempt:expr) => {
                    match $attempt {
                        Some(outcome) => outcome,
                        None => leave!(Flow::Step),
                    }
                };
            }
            macro_rules! set {
                ($dst:expr, $value:expr) => {{
                    let value = $value;
                    r!($dst) = value;
                    pc = pc.add(1);
                }};
            }
            macro_rules! set_fixnum {
                ($dst:expr, $tagged:expr) => {{
                    let tagged: i64 = fast!($tagged);
                    set!($dst, Value::from_bits(tagged as u64))
                }};
            }
            macro_rules! fixnums {
                ($a:expr, $b:expr) => {
                    fast!(tagged_fixnums(r!($a), r!($b)))
                };
            }
            macro_rules! floats {
                ($a:expr, $b:expr) => {
                    (fast!(r!($a).as_tagged_float()), fast!(r!($b).as_tagged_float()))
                };
            }
            macro_rules! float_op {
                ($dst:expr, $a:ident $operator:tt $b:ident) => {{
                    let (a, b) = floats!($a, $b);
                    set!($dst, fast!(Value::tagged_float(a $operator b)))
                }};
            }
            macro_rules! need_words {
                ($count:expr) => {
                    fast!(self.runtime.has_room($count * WORD).then_some(()))
                };
            }
            macro_rules! go {
                ($address:expr) => {
                    pc = ops.byte_add($address.0 as usize)
                };
            }
            macro_rules! record {
                ($method:ident($($argument:expr),+)) => {
                    if RECORDS {
                        (*counts.byte_add(here!().0 as usize)).$method($($argument),+);
                    }
                };
            }
            macro_rules! branch {
                ($outcome:expr, $when:expr, $target:expr) => {
                    if ($outcome) == $when {
                        // Keeps this a branch: as a conditional move, it would make the next op
                        // wait for the operands.
                        #[cfg(not(target_family = "wasm"))]
                        std::arch::asm!("", options(nomem, nostack, preserves_flags));
                        record!(note_branch(true));
                        go!($target);
                        break;
                    } else {
                        record!(note_branch(false));
                        pc = pc.add(1)
                    }
                };
            }
            macro_rules! sample {
                () => {
                    if RECORDS && self.may_need_sample() {
                        self.sample_at(fp, here!(), false);
                    }
                };
            }
            macro_rules! spend_fuel {
                () => {
                    sample!();
                    fuel -= 1;
                    if fuel < 0 {
                        leave!(Flow::Poll);
                    }
                };
            }
            macro_rules! push_frame {
                ($base:expr, $here:expr) => {
                    fp = fp.add($base.into());
                    fp.write($here.0.into());
                };
            }
            macro_rules! entry {
                ($code:expr) => {
                    self.code.entries.get_unchecked($code as usize)
                };
            }
            // The same as going to the entry's `pc`, but the next op need not wait for that load.
            macro_rules! enter_code {
                ($code:expr, $first:expr) => {{
                    if entry!($code).pc != $first {
                        leave!(Flow::Enter($code as usize));
                    }
                    go!($first)
                }};
            }
            macro_rules! enter_closure {
                ($closure:expr, $argc:expr) => {{
                    let Some(closure) = $closure.as_closure() else { leave!(Flow::Call($argc.into())) };
                    let code = closure.code();
                    record!(note_callee(code));
                    let entry = entry!(code);
                    if entry.argc == u32::from($argc) {
                        go!(entry.pc)
                    } else if entry.is_primitive_that_takes($argc.into()) && !self.runtime.wants_collection()
                    {
                        let arguments =
                            std::slice::from_raw_parts(&raw const r!(FIRST_ARGUMENT), $argc.into());
                        match self.runtime.apply(*self.code.functions.get_unchecked(code as usize), arguments)
                        {
                            Ok(value) => {
                                record!(note_operands(arguments, value));
                                land!(value)
                            }
                            Err(fault) => leave!(self.fail_call(fault, $argc.into())),
                        }
                    } else {
                        leave!(Flow::Call($argc.into()))
                    }
                }};
            }
            macro_rules! land {
                ($value:expr) => {{
                    let value = $value;
                    go!(*fp.cast::<Address>());
                    let Landing { base, dst, .. } = *pc.cast::<Landing>();
                    fp = fp.sub(base.into());
                    set!(dst, value)
                }};
            }
            macro_rules! ret {
                ($value:expr) => {{
                    spend_fuel!();
                    land!($value)
                }};
            }
            macro_rules! global {
                ($slot:expr) => {
                    fast!(Some(self.runtime.slot($slot)).filter(|&value| value != Value::ABSENT))
                };
            }
            macro_rules! primitive {
                ($id:expr, $arguments:expr) => {
                    match self.runtime.apply(*self.code.functions.get_unchecked(usize::from($id)), $arguments)
                    {
                        Ok(value) => {
                            sample!();
                            value
                        }
                        Err(fault) => leave!(self.fail(fault)),
                    }
                };
            }
            macro_rules! apply {
                ($dst:expr, $id:expr, $arguments:expr) => {{
                    set!($dst, primitive!($id, $arguments));
                    if self.runtime.wants_collection() {
                        leave!(Flow::Run);
                    }
                }};
            }
            macro_rules! test {
                ($id:expr, $arguments:expr, $when:expr, $target:expr) => {{
                    let outcome = primitive!($id, $arguments).is_true();
                    if self.runtime.wants_collection() {
                        if outcome == $when {
                            go!($target)
                        } else {
                            pc = pc.add(1)
                        }
                        leave!(Flow::Run);
                    }
                    branch!(outcome, $when, $target)
                }};
            }
            macro_rules! record_argument {
                ($base:expr, $of:expr) => {
                    self.runtime.instance(r!($base + FIRST_ARGUMENT), $of)
                };
            }
            macro_rules! index {
                ($reg:expr) => {
                    fast!(usize::try_from(fast!(r!($reg).as_fixnum()) as u64).ok())
                };
            }

            with_ops!(define_dispatch, vm, fp);

            dispatch!()
        }
    }
}
