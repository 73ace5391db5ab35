//! The contract between the VM and native code. `handover` is the VM's side of running it.
//!
//! Native code keeps its frames on the VM's stack, with whatever is live across a call. So the machine
//! stack holds nothing that matters, and is thrown away to collect, to jump or to do anything unusual.
//! `native_frames` says how a return finds its way without it.
//!
//! A native function takes the frame pointer, its closure and its first arguments, and returns its value
//! and the frame pointer. One that has no use for its closure may be given its code's id, as a fixnum.

use std::any::Any;
use std::cell::Cell;
use std::mem::offset_of;
use std::rc::Rc;

use super::op::{Address, Kind};
use super::{Code, GlobalCell, Seen, Vm};
use crate::front::bytecode::Instr;

pub use super::continuation::{ESCAPE_ONLY, ON_STACK, control_frame, slot};
pub use super::counts::{Callees, Cases};
pub use super::entry_points::{ENTRY_POINTS, Row};
pub use super::frame_state::{FrameState, InlinedFrame, Source, Stage};
pub use super::frames::first_word;
pub use super::handover::{
    Helper, call_generally, control, enter_clause, frames_below, leave_control_frame, list_of_values,
    make_float, next, return_slowly, throw,
};
pub use super::marks::{
    CACHE as MARK_CACHE, CACHE_DISTANCE as MARK_CACHE_DISTANCE, KEY as MARK_KEY, NEXT as MARK_NEXT,
    VALUE as MARK_VALUE,
};
pub use super::native_frames::{NativeFrames, ResumePoint, ReturnAddress};
pub use super::op::special;
pub use super::segment::{MAX_SMALL_FRAME, segment_word};

/// Further arguments stay in the frame.
pub const REGISTER_ARGUMENTS: usize = 4;
/// The most words in a native frame, and the most arguments of a call that native code makes.
pub const MAX_NATIVE_FRAME: usize = 512;

/// `None` if this machine cannot run native code.
pub type CompilerFactory = fn(&Vm) -> Option<Box<dyn Compiler>>;

/// The stages of the native tier that can be listed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    Ssa,
    Machine,
}

pub trait Compiler {
    /// Compiles `code` from the instruction `start`, or from a call of it. `None` if it cannot.
    fn compile(&mut self, vm: &mut Vm, code: &Rc<Code>, start: Option<usize>) -> Option<Compiled>;
    /// The same, as far as needs the VM. Another thread may do the rest, while the program goes on.
    fn begin(&mut self, vm: &mut Vm, code: &Rc<Code>, start: Option<usize>) -> Option<Compiled>;
    /// Waits for what `begin` has left.
    fn finish(&mut self, vm: &mut Vm, compiled: Compiled) -> Option<Compiled>;
    /// What `compile` makes of a call, as text.
    fn disassemble(&mut self, vm: &mut Vm, code: &Rc<Code>, listing: Listing) -> Option<String>;
    /// A stand-in for calls with `argc` arguments of a code that cannot take them as they come.
    fn adapt(&mut self, vm: &mut Vm, id: u32, argc: usize) -> Option<Compiled>;
    fn general_calls(&self) -> Row;
    /// The address of a function that does a `Next`, and then runs native code for as long as there is
    /// some. It returns `next::PENDING`, or the address of a `SideExit`.
    fn runner(&self) -> usize;
}

#[derive(Default)]
pub struct Compiled {
    pub entry: usize,
    /// For `Compiler::finish`. Until then there is no machine code.
    pub unfinished: Option<Box<dyn Any>>,
    /// The size of the machine code.
    pub bytes: usize,
    /// How many instructions went into it, which is about what compiling it again would cost.
    pub instructions: usize,
    /// Frees the machine code, and what only that uses, when dropped.
    pub memory: Vec<Box<dyn Any>>,
    pub exits: Vec<Rc<SideExit>>,
    /// The cells whose values it assumes.
    pub assumed: Vec<Rc<GlobalCell>>,
    /// For each function in it.
    pub frames: Vec<Rc<NativeFrames>>,
}

/// How to carry on in the interpreter from one check in native code.
pub struct SideExit {
    /// Where the native code that has it starts.
    pub owner: Address,
    pub state: Rc<FrameState>,
    /// The instruction that the check was for. The state may be an earlier one.
    pub site: Address,
    pub cause: Cause,
    /// The types that had been seen at the site when it was compiled.
    pub seen: Seen,
    pub count: Cell<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    /// A guess about a type, a range or a callee was wrong.
    Guess,
    /// The way had not been taken when it was compiled.
    Unreached,
    /// A float does not fit in a word with its tag.
    WideFloat,
    /// It leads to the head of a loop around the one that this code is for.
    OuterLoop,
    /// The interpreter always does this, or native code cannot make a call just now.
    Routine,
    /// It is time to collect, to see to an interrupt, or to freeze a deep stack.
    Poll,
    /// It is lukewarm code, and has run for long.
    Busy,
    /// The frames below have been copied too often, or are too many, to stay in the buffer.
    Deep,
}

impl Cause {
    /// Whether the VM needs to know which instruction the check was for.
    pub fn needs_site(self) -> bool {
        matches!(self, Cause::Guess | Cause::Unreached | Cause::OuterLoop)
    }
}

/// Where native code finds things, from the start of the `Vm`.
pub mod offsets {
    use super::{Vm, offset_of};

    pub const RUNTIME: usize = offset_of!(Vm, runtime);
    pub const HEAP: usize = offset_of!(Vm, runtime.heap);
    pub const MARKS: usize = offset_of!(Vm, runtime.marks);
    pub const FRAME: usize = offset_of!(Vm, fp);
    pub const WINDERS: usize = offset_of!(Vm, runtime.winders);
    pub const PROMPTS: usize = offset_of!(Vm, runtime.prompts);
    pub const CAPTURED: usize = offset_of!(Vm, stack.captured);
    pub const FROZEN: usize = offset_of!(Vm, stack.frozen);
    pub const TAIL_CALLS_KEPT: usize = offset_of!(Vm, stack.history_count);
    pub const COPIED_WORDS: usize = offset_of!(Vm, stack.copied_words);
    pub const WATCHES_DEPTH: usize = offset_of!(Vm, pacing.watches_depth);
    pub const CAPTURES: usize = offset_of!(Vm, runtime.captures);
    pub const OPS: usize = offset_of!(Vm, handover.ops);
    pub const ANCHOR: usize = offset_of!(Vm, handover.anchor);
    pub const CHECKS_MADE: usize = offset_of!(Vm, handover.checks_made);
    pub const ENTRY_POINTS: usize = offset_of!(Vm, handover.entry_points);
}

/// The op after a resume point whose machine code is still there, from the start of that point.
pub mod return_op {
    pub const KIND: u8 = super::Kind::ReturnToNative as u8;
    pub const KIND_AT: i32 = super::Address::of(1).0 as i32;
    pub const MACHINE_FRAME_AT: i32 = KIND_AT + size_of::<u32>() as i32;
    pub const ADDRESS_AT: i32 = KIND_AT + size_of::<usize>() as i32;
}

/// What the interpreter has learnt of an instruction.
#[derive(Clone, Copy, Default)]
pub struct Feedback {
    pub seen: Seen,
    pub has_deoptimised: bool,
    /// How often a branch has gone on, and how often it has jumped.
    pub branch: [u32; 2],
    pub callees: Callees,
    /// In the order of `Vm::case_table`.
    pub cases: Cases,
}

/// What becomes of a continuation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// Its frames are never copied.
    Dropped,
    /// They are copied as its `call/cc` returns, perhaps only because something else has been stored.
    MayBeKept,
    /// They are copied before that, as a coroutine's are.
    Switched,
}

impl Vm {
    pub fn feedback(&self, site: Address) -> Feedback {
        let (known, counts) = (&self.code.sites[site.index()], &self.code.counts[site.index()]);
        let mut feedback =
            Feedback { seen: known.seen, has_deoptimised: known.has_deoptimised, ..Feedback::default() };
        match self.code.instruction(site) {
            Instr::Call { .. } | Instr::TailCall { .. } => {
                (feedback.callees, feedback.seen) = (counts.callees(), counts.seen())
            }
            Instr::Switch { .. } => feedback.cases = counts.cases(),
            _ => feedback.branch = counts.branch(),
        }
        feedback
    }

    /// The address of the oldest frame in the stack's buffer, which never moves.
    pub fn stack_base(&self) -> usize {
        self.stack.base as usize
    }

    /// The code that `site` is in, and the index of its instruction.
    pub fn code_at(&self, site: Address) -> (&Rc<Code>, usize) {
        self.code.at(site)
    }

    /// The id of the code that native code from `start` belongs to.
    pub fn code_at_start(&self, start: Address) -> u32 {
        self.code.sites[start.index()].code
    }

    /// The clause that a call of a closure of `code` runs.
    pub fn clause(&self, code: u32, argc: usize) -> Option<Rc<Code>> {
        self.code.clause_for(code, argc).cloned()
    }

    pub fn code(&self, id: u32) -> Option<Rc<Code>> {
        self.code.get(id).cloned()
    }

    /// The primitive whose closure has this code id.
    pub fn primitive(&self, code: u32) -> Option<&'static super::Definition> {
        self.code.primitives.get(code as usize).copied()
    }
}
