//! Side exits. A checkpoint has one cold block, which puts in the frame whatever is only in registers. Each
//! check goes there with the address of a `SideExit`, and the VM does the rest from its frame state.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{Block as Label, InstBuilder, MemFlagsData, Value as Ssa};
use hashbrown::HashMap;

use super::Lowering;
use crate::runtime::heap;
use crate::runtime::jit::ir::*;
use crate::runtime::vm::Seen;
use crate::runtime::vm::native::{Cause, FrameState, SideExit, Source, offsets};

/// While the heap is under stress, one check in this many fails.
const STRESSED_CHECKS: i64 = 13;
/// In nodes. By then, what more inlining would have saved is about what it costs to compile.
const WORK_TO_PROMOTE: i64 = 60_000_000;

#[derive(Default)]
pub struct Exits {
    /// See `Op::CountDown`.
    pub work_left: Option<Box<Cell<i64>>>,
    pub all: Vec<Rc<SideExit>>,
    /// Each block takes the address of the exit.
    checkpoints: Vec<(Label, Rc<FrameState>)>,
    labels: HashMap<(usize, Blame), Label>,
    /// Takes that address and the frame pointer.
    leaving: Option<Label>,
}

impl Lowering<'_> {
    /// `place` is asked about each value that is no constant.
    pub(super) fn frame_state(
        &mut self,
        id: Id,
        mut place: impl FnMut(&mut Self, Id) -> Source,
    ) -> FrameState {
        let node = &self.graph[id];
        let state = node.state.as_ref().expect("the node has a state");
        let sources =
            node.state_values().iter().map(|&id| match (&self.graph[id].op, self.homes[id.index()].word) {
                (&Op::Constant(value), _) if value.is_object() => Source::Root(self.root(value)),
                (Op::Constant(value), _) => Source::Immediate(value.bits()),
                (&Op::Described(index), _) => Source::Object(index),
                (_, Some(word)) if self.graph[id].is_float => Source::SplitFloat(word),
                (_, Some(word)) => Source::Word(word),
                (_, None) => place(self, id),
            });
        FrameState {
            sources: sources.collect(),
            newest: state.newest.clone(),
            objects: state.objects.clone(),
        }
    }

    /// Makes the block for the state of the node `id`, and returns its number.
    pub(super) fn checkpoint(&mut self, id: Id) -> usize {
        let (label, resumed, mut stored) = (self.clif.cold_block(), self.clif.current(), Vec::new());
        let reason = self.clif.parameter(label, I64);
        self.clif.switch_to(label);
        let state = self.frame_state(id, |this, id| {
            let word = this.free_word + stored.iter().position(|&it| it == id).unwrap_or(stored.len()) as u16;
            if !stored.contains(&id) {
                let value = this.value(*stored.push_mut(id));
                this.store_word(value, word.into());
            }
            if this.graph[id].is_float { Source::Float(word) } else { Source::Word(word) }
        });
        let leaving = *self.exits.leaving.get_or_insert_with(|| self.clif.cold_block());
        let fp = self.address_of_word(0);
        self.clif.jump(leaving, &[reason, fp]);
        self.clif.switch_to(resumed);
        self.exits.checkpoints.push((label, Rc::new(state)));
        self.exits.checkpoints.len() - 1
    }

    pub(super) fn finish_exits(&mut self) {
        let Some(leaving) = self.exits.leaving else { return };
        let arguments = [(); 2].map(|()| self.clif.parameter(leaving, I64));
        self.clif.switch_to(leaving);
        let leave = self.clif.constant(self.jit.stubs.leave() as u64);
        self.call_for_good(leave, &arguments);
    }

    /// A block that leaves to the last checkpoint.
    pub(super) fn exit(&mut self, mut blame: Blame) -> Label {
        let has_site = blame.cause.needs_site() && !self.job.is_adapter();
        if !has_site {
            blame.site = self.job.owner;
        }
        let checkpoint = self.now.checkpoint.expect("every check has a checkpoint");
        *self.exits.labels.entry((checkpoint, blame)).or_insert_with(|| {
            let (label, (block, state)) =
                (self.clif.cold_block(), self.exits.checkpoints[checkpoint].clone());
            let seen = if has_site { self.vm.feedback(blame.site).seen } else { Seen::default() };
            let Blame { site, cause } = blame;
            let exit = self.exits.all.push_mut(Rc::new(SideExit {
                owner: self.job.owner,
                state,
                site,
                cause,
                seen,
                count: Cell::new(0),
            }));
            self.clif.aside(label, |clif| {
                let reason = clif.constant(Rc::as_ptr(exit) as u64);
                clif.jump(block, &[reason]);
            });
            label
        })
    }

    pub(super) fn exit_if(&mut self, condition: Ssa, cause: Cause) {
        let exit = self.exit(Blame { site: self.job.owner, cause });
        self.clif.divert(condition, true, exit);
    }

    pub(super) fn poll_if(&mut self, condition: Ssa) {
        self.exit_if(condition, Cause::Poll);
    }

    pub(super) fn guard(&mut self, test: Test, args: &[Id], holds: bool, blame: Blame) {
        if self.vm.runtime.is_stressed() {
            self.fail_now_and_then();
        }
        let (exit, rest) = (self.exit(blame), self.clif.next_block());
        self.branch(test, args, if holds { [rest, exit] } else { [exit, rest] });
        self.clif.switch_to(rest);
    }

    /// Tests what side exits rebuild.
    fn fail_now_and_then(&mut self) {
        let count = self.clif.load_field(offsets::CHECKS_MADE);
        let count = self.clif.add(count, 1);
        self.clif.store_field(count, offsets::CHECKS_MADE);
        let phase = self.clif.ins().urem_imm_u(count, STRESSED_CHECKS);
        let is_due = self.clif.compare(IntCC::Equal, phase, 0);
        self.exit_if(is_due, Cause::Routine);
    }

    pub(super) fn count_down(&mut self, work: u32) {
        let left = self.exits.work_left.get_or_insert_with(|| Box::new(Cell::new(WORK_TO_PROMOTE)));
        let address = self.clif.constant(left.as_ptr() as u64);
        let left = self.clif.load(address, 0);
        let left = self.clif.add(left, -i64::from(work));
        self.clif.store(left, address, 0);
        let is_spent = self.clif.compare(IntCC::SignedLessThan, left, 0);
        self.exit_if(is_spent, Cause::Busy);
    }

    /// A plain load will do, since Cranelift's optimiser is off.
    fn limit(&mut self, limit: *const AtomicUsize) -> Ssa {
        let address = self.clif.constant(limit as u64);
        self.clif.load(address, 0)
    }

    /// One comparison sees a deep stack and an interrupt.
    pub(super) fn is_poll_due(&mut self) -> Ssa {
        let (fp, limit) =
            (self.address_of_word(0), self.limit(Arc::as_ptr(&self.vm.runtime.interrupt.frame_limit)));
        self.clif.ins().icmp(IntCC::UnsignedGreaterThan, fp, limit)
    }

    pub(super) fn poll(&mut self) {
        let is_due = self.is_poll_due();
        self.poll_if(is_due);
        self.now.has_polled = true;
    }

    /// The same before a call that uses the machine stack, whose depth is the same for all the calls
    /// that one activation makes. Leaving empties it, and the way back in sees any interrupt.
    pub(super) fn poll_machine_stack(&mut self) {
        if !std::mem::replace(&mut self.now.has_machine_stack, true) {
            let top = self.clif.ins().get_frame_pointer(I64);
            let limit = self.limit(Arc::as_ptr(&self.vm.runtime.interrupt.machine_limit));
            let is_past = self.clif.ins().icmp(IntCC::UnsignedLessThan, top, limit);
            self.exit_if(is_past, Cause::Routine);
        }
    }

    pub(super) fn poll_collector(&mut self) {
        let flag = self.clif.field(offsets::HEAP + heap::offsets::WANTS_COLLECTION);
        let must_collect = self.clif.ins().load(I8, MemFlagsData::trusted(), flag, 0);
        self.poll_if(must_collect);
    }
}
