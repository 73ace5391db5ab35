//! Deoptimisation: turning a native frame into the interpreter's frames that it stands for.
//!
//! A native frame holds only what its code needs, for all the procedures that were inlined in it. A
//! *frame state* says where each of their registers is, and which objects were never allocated.

use std::rc::Rc;

use smallvec::SmallVec;

use super::continuation::{Continuation, control_frame};
use super::frames::{first_word, resume_point};
use super::op::{Address, special};
use super::{Flow, Runtime, Vm, Word};
use crate::front::bytecode::Reg;
use crate::runtime::heap::Value;
use crate::runtime::heap::layout::{FIXNUM_SHIFT, Layout, TAG_MASK};

/// One of the interpreter's frames.
#[derive(Clone)]
pub struct InlinedFrame {
    pub below: Option<Rc<InlinedFrame>>,
    pub stage: Stage,
    /// Those that have values.
    pub registers: SmallVec<[Reg; 12]>,
    /// The tail call that a backtrace should show in it.
    pub tail_call: Option<Address>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// It is about to do this instruction.
    Before(Address),
    /// It waits for this call.
    Call(Address),
    /// It waits for the result of this application of a primitive.
    Detour(Address),
    /// It is a control frame, with marks and perhaps a continuation.
    Control,
    /// It holds a procedure and its arguments.
    Calling,
    /// It holds its result.
    Returning,
}

impl InlinedFrame {
    /// Newest first.
    pub fn chain(&self) -> impl Iterator<Item = &InlinedFrame> {
        std::iter::successors(Some(self), |frame| frame.below.as_deref())
    }

    /// The instruction that it is at, if it is a procedure's.
    pub fn site(&self) -> Option<Address> {
        match self.stage {
            Stage::Before(site) | Stage::Call(site) | Stage::Detour(site) => Some(site),
            Stage::Control | Stage::Calling | Stage::Returning => None,
        }
    }

    /// How many values the frames below it have.
    pub fn first_value(&self) -> usize {
        self.chain().skip(1).map(|frame| frame.registers.len()).sum()
    }
}

/// Where a value is. A number is that of a word of the native frame.
#[derive(Clone, Copy)]
pub enum Source {
    Word(u16),
    /// The bits of an `f64`.
    Float(u16),
    /// The same in two words that look like fixnums: all but the lowest bits, and then those.
    SplitFloat(u16),
    Immediate(u64),
    /// The root with this index.
    Root(u32),
    /// The one of `FrameState::objects` with this index.
    Object(usize),
}

impl Source {
    /// `None` for an object that has not been allocated.
    ///
    /// # Safety
    /// `frame` must be a native frame that is in the state that this is part of.
    pub unsafe fn read(self, runtime: &Runtime, frame: *const Word) -> Option<Value<'_>> {
        // SAFETY: the compiler took these from live values and roots.
        unsafe {
            let word = |index: u16| *frame.add(index.into());
            Some(match self {
                Source::Word(index) => Value::from_bits(word(index)),
                Source::Float(index) => runtime.float(f64::from_bits(word(index))),
                Source::SplitFloat(index) => {
                    runtime.float(f64::from_bits(word(index) | word(index + 1) >> FIXNUM_SHIFT & TAG_MASK))
                }
                Source::Immediate(bits) => Value::from_bits(bits),
                Source::Root(index) => runtime.slot(index),
                Source::Object(_) => return None,
            })
        }
    }
}

pub struct FrameState {
    pub newest: Rc<InlinedFrame>,
    /// For the registers of the frames, oldest first, and then for the fields of the objects.
    pub sources: Vec<Source>,
    /// Each with its number of fields.
    pub objects: Vec<(Layout, usize)>,
}

impl FrameState {
    /// Where `reg` of one of its frames is.
    pub fn source(&self, frame: &InlinedFrame, reg: Reg) -> Option<Source> {
        Some(self.sources[frame.first_value() + frame.registers.iter().position(|&it| it == reg)?])
    }
}

impl Vm {
    /// Replaces the native frame at `fp`. If the newest frame waits, an empty one is put above it. If this
    /// `freezes`, the frames below leave the buffer.
    ///
    /// # Safety
    /// The native frame must be in `state`, with nothing above it that is still needed.
    pub(super) unsafe fn rebuild(&self, state: &FrameState, freezes: bool) -> Flow {
        let runtime = &self.runtime;
        // SAFETY: the caller vouches for the frame, which is read in full before it is written. Each
        // object is filled before anything looks at it.
        unsafe {
            let allocate = |&(layout, count): &(Layout, usize)| runtime.uninitialised(layout, count);
            let objects = SmallVec::<[_; 8]>::from_iter(state.objects.iter().map(allocate));
            let values =
                SmallVec::<[Word; 32]>::from_iter(state.sources.iter().map(|&source| match source {
                    Source::Object(index) => objects[index].0,
                    _ => source.read(runtime, self.fp.get()).unwrap_or_default().bits(),
                }));
            let mut first = state.newest.first_value() + state.newest.registers.len();
            for (&(_, count), &(_, fields)) in state.objects.iter().zip(&objects) {
                fields.copy_from_nonoverlapping(values[first..][..count].as_ptr(), count);
                first += count;
            }
            if freezes {
                self.freeze();
            }
            let (mut values, mut flow) = (values.into_iter(), Flow::Return);
            for frame in SmallVec::<[_; 8]>::from_iter(state.newest.chain()).into_iter().rev() {
                flow = self.push_inlined_frame(frame, &mut values);
            }
            flow
        }
    }

    /// Returns what comes next if this is the newest frame.
    ///
    /// # Safety
    /// The frame at `fp` must hold nothing but its first word, and `values` must start with `frame`'s.
    unsafe fn push_inlined_frame(&self, frame: &InlinedFrame, values: impl Iterator<Item = Word>) -> Flow {
        let fp = self.fp.get();
        // SAFETY: the stack has room for any frame above `fp`.
        unsafe {
            if let Some(site) = frame.tail_call {
                *fp = first_word(resume_point(*fp), site);
            }
            if let Stage::Detour(site) = frame.stage {
                // The operands count as live in a suspended frame, though nothing reads them again.
                for reg in 1..self.code.at(site).0.function.frame_size {
                    self.set_register(reg, Value::FALSE);
                }
            }
            for (&reg, value) in frame.registers.iter().zip(values) {
                *fp.add(reg.into()) = value;
            }
            match frame.stage {
                Stage::Before(site) => {
                    self.pc.set(site);
                    return Flow::Run;
                }
                Stage::Calling => return Flow::Call(frame.registers.len() - 1),
                Stage::Returning => {}
                Stage::Call(site) => self.push_frame(self.code.landing(site).base.into(), site),
                Stage::Detour(site) => {
                    self.pc.set(site);
                    self.suspend(special::DETOUR);
                }
                Stage::Control => {
                    self.push_frame(control_frame::WORDS, special::POP_CONTROL);
                    let has_continuation = frame.registers.len() > 1;
                    let value =
                        has_continuation.then(|| Value::from_bits(*fp.add(control_frame::CONTINUATION)));
                    if let Some(continuation) = value.and_then(Continuation::from_value) {
                        self.runtime.note_capture();
                        self.link_continuation(fp, continuation);
                        // Objects that were rebuilt with it may hold it, whatever their addresses say.
                        self.runtime.lose_horizon();
                    }
                }
            }
        }
        Flow::Return
    }
}
