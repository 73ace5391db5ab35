//! Native frames that wait for a call.
//!
//! Each call in native code has a resume point of its own, which is two ops that belong to no function.
//! A return to it goes on in the machine code, whether or not the machine stack is still there. Once that
//! code has been dropped, the return rebuilds the interpreter's frames instead.
//!
//! Invariant: a resume point, and all that its frame state names, lasts while a frame waits at it.

use std::cell::Cell;
use std::rc::Rc;

use super::code::{CodeTable, Site};
use super::frame_state::FrameState;
use super::frames::resume_point;
use super::op::{Address, Landing, Op, StoredOp};
use super::{Flow, Vm};
use crate::front::bytecode::CLOSURE;
use crate::runtime::heap::{Root, Tracer};

const OPS_PER_POINT: usize = 2;

pub struct ResumePoint {
    pub state: FrameState,
    /// How many words the frame has.
    pub size: u16,
    /// Those of them that hold nothing.
    pub dead: Vec<u16>,
}

/// Where machine code goes on after a call.
#[derive(Clone, Copy)]
pub struct ReturnAddress {
    pub address: usize,
    /// The bytes that its function takes below its frame pointer on the machine stack.
    pub machine_frame: u32,
}

/// What the frames of one native function need.
pub struct NativeFrames {
    /// The first resume point. The others follow.
    pub first: Address,
    pub points: Vec<ResumePoint>,
    /// Weak roots for the objects that the function and its frame states name.
    pub constants: Vec<Root>,
    /// The codes that it was made from, or names.
    pub codes: Vec<u32>,
    pub traced: Cell<bool>,
}

impl NativeFrames {
    pub fn address(first: Address, index: usize) -> Address {
        first.offset(index * OPS_PER_POINT)
    }

    pub fn point(&self, resume: Address) -> &ResumePoint {
        &self.points[(resume.index() - self.first.index()) / OPS_PER_POINT]
    }

    /// For a full collection.
    pub(super) fn trace(&self, tracer: &mut Tracer) {
        if !self.traced.replace(true) {
            for constant in &self.constants {
                // SAFETY: `traced` lets this happen once, and those that are not traced are freed.
                unsafe { tracer.visit_weak(constant) };
            }
            for &code in &self.codes {
                tracer.visit_code(code);
            }
        }
    }
}

impl CodeTable {
    /// `resume` must be that of a native frame.
    pub fn native_frames(&self, resume: Address) -> &Rc<NativeFrames> {
        let index = self.sites[resume.index()].native_frames as usize;
        self.native_frames[index].as_ref().expect("frames keep their resume points alive")
    }

    /// Makes returns to `frames` rebuild the interpreter's frames.
    pub(super) fn retire(&self, frames: &NativeFrames) {
        for index in 0..frames.points.len() {
            self.ops[NativeFrames::address(frames.first, index).index() + 1].set(StoredOp::new(Op::Rebuild));
        }
    }

    pub(super) fn sweep_native_frames(&mut self) {
        for index in 0..self.native_frames.len() {
            if let Some(frames) = self.native_frames[index].take_if(|frames| !frames.traced.take()) {
                self.release_ops(frames.first, frames.points.len() * OPS_PER_POINT);
            }
        }
    }
}

impl Vm {
    /// Returns the first of so many resume points, for `add_native_frames`.
    pub fn reserve_resume_points(&mut self, count: usize) -> Address {
        let first = self.code.reserve_ops(count * OPS_PER_POINT);
        self.handover.ops = self.code.ops.as_ptr() as usize;
        first
    }

    pub fn add_native_frames(&mut self, frames: NativeFrames) -> Rc<NativeFrames> {
        let table = &mut self.code;
        let slot = table.native_frames.iter().rposition(Option::is_none).unwrap_or(table.native_frames.len());
        for (index, point) in frames.points.iter().enumerate() {
            let resume = NativeFrames::address(frames.first, index).index();
            table.ops[resume].set(StoredOp::new(Op::CallSlowly { base: 0, dst: CLOSURE }));
            table.sites[resume] = Site {
                landing: Landing::new(0, CLOSURE),
                native_size: point.size,
                native_frames: slot as u32,
                ..Site::default()
            };
        }
        table.retire(&frames);
        table.native_frames.resize(table.native_frames.len().max(slot + 1), None);
        table.native_frames[slot].insert(Rc::new(frames)).clone()
    }

    /// `returns` has an address for each point.
    pub fn set_return_addresses(&mut self, frames: &NativeFrames, returns: &[ReturnAddress]) {
        for (index, &ReturnAddress { address, machine_frame }) in returns.iter().enumerate() {
            let op = StoredOp::new(Op::ReturnToNative { machine_frame, address });
            self.code.ops[NativeFrames::address(frames.first, index).index() + 1].set(op);
        }
    }

    /// Returns the value in place of the closure to the interpreter's frames, in place of the native one.
    ///
    /// # Safety
    /// The frame at `fp` must have finished, above a native frame.
    pub(super) unsafe fn rebuild_caller(&self) -> Flow {
        // SAFETY: the resume point says where the native frame starts, and what state it is in.
        unsafe {
            let (resume, value) = (resume_point(*self.fp.get()), self.register(CLOSURE));
            let point = self.code.native_frames(resume).point(resume);
            self.fp.update(|fp| fp.sub(point.size.into()));
            self.rebuild(&point.state, false);
            self.give(value)
        }
    }
}
