//! The register machine that runs bytecode over an explicit stack of continuation frames.
//!
//! `interpret` carries out the common case of each instruction. Anything else comes back to the
//! loop in `Vm::run` as a `Flow`, so each slow path is written once, for both tiers.
//!
//! Invariant: the heap is collected only in `collect`, when every value that the machine needs is in
//! a live register, a frozen frame or a root. Whatever holds a value borrows the machine, and `collect`
//! takes `&mut self`. The suites check this with `--collect-always`.
//!
//! A frame's dead registers hold stale words, so a function that reads or moves frames is `unsafe`, and
//! says what it needs of them. A `Flow` says what holds next, which is how `run` meets those needs.

#![allow(unsafe_code)]

mod backtrace;
mod blame;
mod call;
mod callback;
mod cells;
mod code;
mod continuation;
mod control;
mod counts;
mod divert;
mod entry_points;
mod fault;
mod frame_state;
mod frames;
mod fuse;
mod handover;
mod interpret;
mod interrupt;
mod marks;
pub mod native;
mod native_frames;
mod op;
mod ops;
mod places;
mod poll;
mod primitive;
mod profile;
mod prompts;
mod raise;
mod roots;
mod runtime;
mod sample;
mod segment;
mod select;
mod stack;
mod step;
mod threading;
mod tiering;

pub use backtrace::{Activation, Link};
pub use callback::Then;
pub use cells::GlobalCell;
pub use code::Code;
pub use control::{CONTROLS, Control, Request};
pub use fault::{Fault, FaultKind, Outcome};
pub use interrupt::{Interrupt, Stop};
pub use marks::{MarkKey, Parameter};
pub use op::Address;
pub use poll::Limits;
pub use primitive::{Arguments, Body, Definition, PrimitiveFn};
pub use profile::{Caller, Cost, Profile};
pub use prompts::Prompt;
pub use raise::{Details, NOT_A_PROCEDURE};
pub use runtime::{Cx, Extent, Runtime};
pub use select::Seen;
pub use tiering::Eagerness;

use std::cell::{Cell, RefCell};

use smallvec::SmallVec;

use crate::front::bytecode::{CLOSURE, FIRST_ARGUMENT};
use crate::runtime::heap::{Root, Value};
use code::CodeTable;
use stack::Stack;

/// A word of a frame: a value if its register is live, and otherwise anything.
pub type Word = u64;

/// A value of the machine's that is in no frame. `Vm::collect` updates each of these.
#[repr(transparent)]
struct Register(Cell<Word>);

impl Default for Register {
    fn default() -> Self {
        Register(Cell::new(Value::FALSE.bits()))
    }
}

impl Register {
    #[inline(always)]
    fn get(&self) -> Value<'_> {
        // SAFETY: it was set to a value, and collections need `&mut` of its owner.
        unsafe { Value::from_bits(self.0.get()) }
    }

    #[inline(always)]
    fn set(&self, value: Value<'_>) {
        self.0.set(value.bits());
    }

    fn take(&self) -> Value<'_> {
        let value = self.get();
        self.set(Value::FALSE);
        value
    }
}

pub struct Vm {
    pub runtime: Runtime,
    /// The running frame. While the machine is stopped, a frame whose resume point is the
    /// continuation of the whole run.
    fp: Cell<*mut Word>,
    pc: Cell<Address>,
    /// How many more calls, returns and loop jumps may run before the next poll.
    fuel: Cell<i32>,
    stack: Stack,
    code: CodeTable,
    pacing: poll::Pacing,
    handover: handover::Handover,
    tier: tiering::Tier,
    sampler: Option<Box<RefCell<sample::Sampler>>>,
    pub limits: Limits,
}

/// How to start or continue a run.
pub enum Action<'a> {
    Call {
        procedure: &'a Root,
        arguments: &'a [Root],
    },
    Return(&'a Root),
    /// Raises an exception where the run stopped.
    Raise(&'a Root),
}

/// Why the machine stopped. Unless it finished, the stack is as it was then.
pub enum Exit {
    Finished(Root),
    /// The request was called with these arguments, and waits for a result.
    Request(Request, Vec<Root>),
    /// The bundled form of this number has to run first. Any value continues the run.
    Force(usize),
    /// This was raised, and no handler can take it.
    Uncaught(Root),
    Stopped(Stop),
}

/// What the machine does next. Each payload is one word, so that it is returned in registers.
enum Flow {
    /// Interpret from `pc`.
    Run,
    /// Carry out the instruction at `pc` in full.
    Step,
    /// See to limits, interrupts and the collector, before the instruction at `pc`.
    Poll,
    /// Start the code with this id, whose arguments are in place.
    Enter(usize),
    /// Go on at `pc`, in native code if there is some for it.
    Resume,
    /// Call the closure in the frame with this many arguments, whatever it is.
    Call(usize),
    /// Pass the value that is in place of the frame's closure to its resume point.
    Return,
    /// The same, where that is in a native frame whose machine code is still there.
    ReturnToNative,
    /// The same, once all native code has been dropped.
    ReturnWithoutNativeCode,
    /// That value is the run's.
    Finish,
    Exit(Box<Exit>),
}

impl From<Exit> for Flow {
    fn from(exit: Exit) -> Self {
        Flow::Exit(Box::new(exit))
    }
}

impl Vm {
    /// A primitive's id is its place in `primitives`.
    pub fn new(primitives: Vec<&'static Definition>, compiler: Option<native::CompilerFactory>) -> Box<Self> {
        let stack = Stack::new();
        let mut vm = Box::new(Vm {
            runtime: Runtime::default(),
            fp: Cell::new(stack.base),
            pc: Cell::new(Address(0)),
            fuel: Cell::new(0),
            stack,
            code: CodeTable::new(primitives),
            pacing: poll::Pacing::default(),
            handover: handover::Handover::default(),
            tier: tiering::Tier::new(compiler),
            sampler: None,
            limits: Limits::default(),
        });
        vm.reset();
        vm
    }

    pub fn run(&mut self, action: Action<'_>) -> Exit {
        let runtime = &self.runtime;
        // SAFETY: a stopped machine's frame holds only its first word.
        unsafe {
            let flow = match action {
                Action::Call { procedure, arguments } => {
                    self.call_with(runtime.get(procedure), arguments.iter().map(|it| runtime.get(it)))
                }
                Action::Return(value) => self.give(runtime.get(value)),
                Action::Raise(object) => self.raise(runtime.get(object)),
            };
            self.run_from(flow)
        }
    }

    /// Calls `procedure` on an empty stack. The values that `arguments` gathers need no roots.
    #[inline]
    pub fn call_afresh<E>(
        &mut self,
        procedure: &Root,
        arguments: impl for<'h> FnOnce(Cx<'h>, &mut SmallVec<[Value<'h>; 8]>) -> Result<(), E>,
    ) -> Result<Exit, E> {
        self.reset();
        let mut values = SmallVec::new();
        arguments(&self.runtime, &mut values)?;
        // SAFETY: the one frame is empty.
        unsafe {
            let flow = self.call_with(self.runtime.get(procedure), values);
            Ok(self.run_from(flow))
        }
    }

    /// # Safety
    /// The machine must be ready for `flow`.
    #[inline]
    unsafe fn run_from(&mut self, flow: Flow) -> Exit {
        // SAFETY: the caller vouches for it.
        self.busy_with(sample::Activity::Running, |vm| unsafe { vm.run_until_exit(flow) })
    }

    /// # Safety
    /// As for `run_from`.
    unsafe fn run_until_exit(&mut self, mut flow: Flow) -> Exit {
        self.start_run();
        loop {
            // SAFETY: whatever gives a flow has made the machine ready for it.
            flow = unsafe {
                match flow {
                    Flow::Run => {
                        if self.runtime.wants_collection() {
                            self.poll_soon();
                        }
                        self.interpret()
                    }
                    Flow::Step => self.step(),
                    Flow::Poll => self.poll().unwrap_or_else(|| self.interpret()),
                    Flow::Enter(code) => self.enter(code as u32),
                    Flow::Resume => self.resume(),
                    Flow::Call(argc) => self.call(argc),
                    Flow::Return => self.return_to(self.register(CLOSURE)),
                    Flow::ReturnToNative => self.return_to_native(),
                    Flow::ReturnWithoutNativeCode => {
                        self.discard_all_native();
                        Flow::Return
                    }
                    Flow::Finish => return Exit::Finished(self.runtime.root(self.register(CLOSURE))),
                    Flow::Exit(exit) => return *exit,
                }
            };
        }
    }

    /// # Safety
    /// The register must be live.
    #[inline(always)]
    unsafe fn register(&self, index: impl Into<usize>) -> Value<'_> {
        // SAFETY: a live register holds a value.
        unsafe { Value::from_bits(*self.fp.get().add(index.into())) }
    }

    /// # Safety
    /// It must be a register of the frame, which nothing borrows.
    #[inline(always)]
    unsafe fn set_register(&self, index: impl Into<usize>, value: Value<'_>) {
        // SAFETY: the stack has room for any frame above `fp`.
        unsafe { *self.fp.get().add(index.into()) = value.bits() }
    }

    /// # Safety
    /// The frame must hold that many, and must not be written while they are borrowed.
    #[inline(always)]
    unsafe fn arguments(&self, argc: usize) -> &[Value<'_>] {
        // SAFETY: the caller vouches for them.
        unsafe { std::slice::from_raw_parts(self.fp.get().add(FIRST_ARGUMENT.into()).cast(), argc) }
    }
}
