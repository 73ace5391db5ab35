//! Calls and returns.
//!
//! A function's call of itself pushes a frame and jumps. A return that finds the resume point of such a call
//! jumps back, so deep recursion uses no machine stack and suffers no mispredicted returns.

use std::collections::BTreeSet;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{Block as Label, InstBuilder, Value as Ssa};

use super::Lowering;
use super::homes::Situation;
use crate::front::bytecode::{CLOSURE, FIRST_ARGUMENT};
use crate::runtime::heap::layout::WORD;
use crate::runtime::jit::Jit;
use crate::runtime::jit::clif::{Clif, word};
use crate::runtime::jit::ir::*;
use crate::runtime::vm::Address;
use crate::runtime::vm::native::{
    self, ENTRY_POINTS, NativeFrames, REGISTER_ARGUMENTS, ResumePoint, control_frame, offsets, special,
};

/// With more calls of itself than this, a function's returns share the code that finds where to go.
const MAX_UNSHARED_JUMPS: usize = 2;
/// That of the call whose return address all the jumps have.
const JUMPS_LABEL: usize = 0;

pub struct Calls {
    /// Takes what the function does.
    start: Label,
    first: Address,
    /// The calls that wait, in the order of their resume points, which starts with the jumps.
    waiting: Vec<(Id, Option<ResumePoint>)>,
    /// Where each jump goes on, given the value and the callee's frame pointer.
    continuations: Vec<Label>,
    /// Takes the same, and goes where the frame returns to.
    dispatch: Option<Label>,
    /// The same for a frame that returns to a frozen one, in a coroutine.
    underflow: Option<Label>,
}

pub fn is_own(graph: &Graph, id: Id) -> bool {
    matches!(&graph[id].op, Op::Call(call) if matches!(call.callee, Callee::Own))
}

impl Calls {
    pub fn new(
        graph: &Graph,
        flow: &Flow,
        clif: &mut Clif,
        start: Label,
        reserve: impl FnOnce(usize) -> Address,
    ) -> Calls {
        let nodes = flow.order.iter().flat_map(|&block| &graph[block].nodes);
        let mut waiting = Vec::from_iter(
            nodes.filter(|&&id| graph[id].op.is_call() && graph[id].state.is_some()).map(|&id| (id, None)),
        );
        waiting.sort_by_key(|call| !is_own(graph, call.0));
        let continuations =
            Vec::from_iter(waiting.iter().filter(|call| is_own(graph, call.0)).map(|_| clif.block_taking(2)));
        let dispatch = (!continuations.is_empty()).then(|| clif.block_taking(2));
        let underflow = dispatch.filter(|_| graph.switches).map(|_| clif.block_taking(2));
        Calls { start, first: reserve(waiting.len()), waiting, continuations, dispatch, underflow }
    }
}

impl Lowering<'_> {
    /// Returns whether anything follows. `live` are the values that are needed after it.
    pub(super) fn call(&mut self, id: Id, call: &Call, live: &[Id]) -> bool {
        let node = &self.graph[id];
        let (operands, for_control) =
            node.operands().split_at(node.operands().len() - usize::from(call.control.is_some()));
        let (is_own, is_tail) = (is_own(self.graph, id), node.state.is_none() && call.control.is_none());
        self.poll_before_call(is_own, is_tail);
        // All are loaded before any word of the frame is written.
        let mut arguments = Vec::from_iter(operands.iter().map(|&id| self.value(id)));
        let for_control = for_control.first().map(|&id| self.value(id));
        let saved = Vec::from_iter(
            live.iter().chain(node.state_values()).copied().filter(|&it| !self.graph.is_floating(it)),
        );
        let point = self.resume_point_of(id);
        let size = point.map_or(0, |point| {
            self.wait(id, point, &saved, call.tail_call.filter(|_| call.control.is_none()))
        });
        let frame = size + call.control.map_or(0, |_| control_frame::WORDS);
        if let Some((control, value)) = call.control.zip(for_control) {
            self.push_control_frame(control, size, value, call.tail_call);
        }
        let in_frame = arguments.split_off(arguments.len().min(1 + REGISTER_ARGUMENTS));
        for (index, value) in (frame + usize::from(FIRST_ARGUMENT) + REGISTER_ARGUMENTS..).zip(in_frame) {
            self.store_word(value, index);
        }
        arguments.insert(0, self.address_of_word(frame));
        let results = if is_own {
            self.clif.jump(self.calls.start, &arguments);
            let Some(point) = point else { return false };
            self.clif.switch_to(self.calls.continuations[point]);
            self.clif.parameters(self.calls.continuations[point])
        } else {
            let target = self.target(&call.callee, operands[0], arguments[1], operands.len() - 1);
            let label = point.map(Self::label_of);
            match call.control {
                None if is_tail => {
                    self.tail_call(target, &arguments, call.tail_call);
                    return false;
                }
                None => self.clif.call_native(target, &arguments, label),
                Some(control) => {
                    let results = self.clif.call_native(target, &arguments, None);
                    self.pop_control_frame(control, results, label)
                }
            }
        };
        self.now = Situation {
            fp_offset: -word(size),
            has_machine_stack: self.now.has_machine_stack,
            has_polled: self.now.has_polled,
            ..Situation::new(results[1])
        };
        self.loaded.clear();
        saved.iter().for_each(|id| self.homes[id.index()].register = None);
        self.define(id, results[0]);
        true
    }

    /// Each activation that goes on to another has to leave for an interrupt sooner or later, and to check the
    /// stack that it is about to use.
    fn poll_before_call(&mut self, is_own: bool, is_tail: bool) {
        let Situation { has_polled, has_machine_stack, has_allocated, .. } = self.now;
        let is_seen_to = has_polled || is_tail && (has_allocated || has_machine_stack);
        if !is_own && (!is_tail || self.calls.dispatch.is_some()) {
            self.poll_machine_stack();
        } else if !is_seen_to || !is_own && self.vm.is_profiled() {
            // The profiler has to see the callers of a function that it has found, before they are another's.
            self.poll();
        }
    }

    pub(super) fn resume_point_of(&self, id: Id) -> Option<usize> {
        self.calls.waiting.iter().position(|call| call.0 == id)
    }

    pub(super) fn resume_address(&self, point: usize) -> Address {
        NativeFrames::address(self.calls.first, point)
    }

    /// That of the call whose return address a resume point has, unless it is a jump's.
    pub(super) fn label_of(point: usize) -> usize {
        JUMPS_LABEL + 1 + point
    }

    /// Saves what waits for the call `id`, and starts a frame above that. Returns where.
    pub(super) fn wait(&mut self, id: Id, point: usize, saved: &[Id], tail_call: Option<Address>) -> usize {
        let words = self.save_all(saved);
        let (size, state) = (words.end(), self.frame_state(id, |_, _| unreachable!("all have been saved")));
        let dead = (0..size).filter(|&word| !words.is_taken(word)).collect();
        self.calls.waiting[point].1 = Some(ResumePoint { state, size, dead });
        self.start_frame(size.into(), self.resume_address(point), tail_call);
        size.into()
    }

    fn start_frame(&mut self, index: usize, resume: Address, tail_call: Option<Address>) {
        let first_word = self.clif.constant(native::first_word(resume, tail_call.unwrap_or(Address(0))));
        self.store_word(first_word, index);
    }

    /// The address to call.
    fn target(&mut self, callee: &Callee, closure_id: Id, closure: Ssa, argc: usize) -> Ssa {
        let Jit { stubs, backend, .. } = self.jit;
        let fixed = match callee {
            Callee::Copy(address) => Some(*address),
            Callee::Clause(clause) => {
                if !clause.has_stub() {
                    let stub = stubs.call_through(
                        backend,
                        native::enter_clause,
                        clause.earlier_clauses().count(),
                        REGISTER_ARGUMENTS,
                    );
                    self.is_refused |= stub.map(|stub| clause.set_stub(stub)).is_none();
                }
                let entry_point = self.clif.constant(clause.entry_point.as_ptr() as u64);
                return self.clif.load(entry_point, 0);
            }
            Callee::Unknown | Callee::Code(_) if argc < ENTRY_POINTS => {
                let code = if let Callee::Code(code) = *callee {
                    Some(code)
                } else {
                    self.graph[closure_id].of.code()
                };
                return self.clif.entry_point(code, closure, argc);
            }
            _ => stubs.general_call(backend, argc),
        };
        self.address_or_refuse(fixed)
    }

    /// Without the code that it calls, the function cannot be compiled.
    pub(super) fn address_or_refuse(&mut self, code: Option<usize>) -> Ssa {
        self.is_refused |= code.is_none();
        self.clif.constant(code.unwrap_or(0) as u64)
    }

    /// Another function would not know to jump back, so from a frame that a jump made this is a real call.
    /// It uses no more of the stack all the same, since the callee takes over the frame.
    fn tail_call(&mut self, target: Ssa, arguments: &[Ssa], site: Option<Address>) {
        if let Some(site) = site {
            let site = self.clif.ins().iconst(I32, i64::from(site.0));
            self.clif.store(site, arguments[0], (WORD / 2) as i32);
        }
        if let Some(dispatch) = self.calls.dispatch {
            let (resume, first, jumped) =
                (self.clif.load_resume_point(arguments[0]), self.calls.first, self.clif.next_block());
            let relative = self.clif.add(resume, -i64::from(first.0));
            let end = NativeFrames::address(first, self.calls.continuations.len());
            let is_jump = self.clif.compare(IntCC::UnsignedLessThan, relative, (end.0 - first.0).into());
            self.clif.divert(is_jump, true, jumped);
            self.clif.aside(jumped, |clif| {
                let results = clif.call_native(target, arguments, None);
                clif.jump(dispatch, &results);
            });
        }
        self.clif.tail_call_native(target, arguments);
    }

    /// Ends the current block.
    pub(super) fn return_value(&mut self, value: Ssa) {
        let results = [value, self.address_of_word(0)];
        match self.calls.dispatch {
            Some(dispatch) if self.calls.continuations.len() > MAX_UNSHARED_JUMPS => {
                self.clif.jump(dispatch, &results)
            }
            _ => self.dispatch(results),
        }
    }

    fn dispatch(&mut self, results: [Ssa; 2]) {
        if !self.calls.continuations.is_empty() {
            let (resume, really) = (self.clif.load_resume_point(results[1]), self.clif.next_block());
            let mut cases = Vec::new();
            for (index, &continuation) in self.calls.continuations.iter().enumerate() {
                let case = self.clif.next_block();
                self.clif.aside(case, |clif| clif.jump(continuation, &results));
                cases.push((NativeFrames::address(self.calls.first, index).0.into(), case));
            }
            self.clif.search(resume, &cases, NativeFrames::address(Address(0), 1).0.ilog2(), really);
            self.clif.switch_to(really);
            if let Some(underflow) = self.calls.underflow {
                let (other, results) = (self.clif.next_block(), results.map(Into::into));
                const { assert!(special::UNDERFLOW.0 == 0) };
                self.clif.ins().brif(resume, other, &[], underflow, &results);
                self.clif.switch_to(other);
            }
        }
        self.clif.ins().return_(&results);
    }

    /// Ends the current block with a call that does not return. A jump has no return address of its own, so
    /// the jumps borrow this one.
    pub(super) fn call_for_good(&mut self, target: Ssa, arguments: &[Ssa]) {
        let results = self.clif.call_native(target, arguments, Some(JUMPS_LABEL));
        match self.calls.dispatch {
            Some(dispatch) => self.clif.jump(dispatch, &results),
            None => self.clif.unreachable(),
        }
    }

    /// Returns the first resume point, all of them, and the label of the call that each returns from.
    pub(super) fn finish_calls(&mut self) -> (Address, Vec<ResumePoint>, Vec<usize>) {
        if let Some(dispatch) = self.calls.dispatch {
            self.clif.switch_to(dispatch);
            self.dispatch(self.clif.parameters(dispatch));
        }
        let jumps = self.calls.continuations.len();
        if let Some((underflow, dispatch)) = self.calls.underflow.zip(self.calls.dispatch) {
            let points = self.calls.waiting[..jumps].iter().filter_map(|call| call.1.as_ref());
            let sizes = BTreeSet::from_iter(points.map(|point| usize::from(point.size)));
            let ([value, fp], other) = (self.clif.parameters(underflow), self.clif.block());
            self.clif.switch_to(underflow);
            let frozen = self.clif.load_field(offsets::FROZEN);
            self.clif.need_segment(frozen, other);
            self.clif
                .thaw_sized(frozen, sizes.into_iter(), |clif, [fp, _]| clif.jump(dispatch, &[value, fp]));
            self.clif.jump(other, &[]);
            self.clif.switch_to(other);
            self.clif.ins().return_(&[value, fp]);
        }
        let labels = (0..self.calls.waiting.len())
            .map(|point| if point < jumps { JUMPS_LABEL } else { Self::label_of(point) })
            .collect();
        let points =
            self.calls.waiting.drain(..).map(|call| call.1.expect("every call has been lowered")).collect();
        (self.calls.first, points, labels)
    }

    /// Makes the frame at `index` a control frame, and starts one above it. `value` is as in `Call::control`.
    fn push_control_frame(
        &mut self,
        control: ControlFrame,
        index: usize,
        value: Ssa,
        tail_call: Option<Address>,
    ) {
        let marks = if control == ControlFrame::Marks { value } else { self.clif.load_field(offsets::MARKS) };
        self.store_word(marks, index + control_frame::MARKS);
        self.start_frame(index + control_frame::WORDS, special::POP_CONTROL, tail_call);
        if control == ControlFrame::Capture {
            self.count_capture();
        }
        if control != ControlFrame::Marks {
            let (older, frame) = (self.clif.load_field(offsets::CAPTURED), self.address_of_word(index));
            self.store_word(value, index + control_frame::CONTINUATION);
            self.store_word(older, index + control_frame::OLDER);
            self.clif.store_field(frame, offsets::CAPTURED);
        }
    }

    /// Goes on as if the control frame had returned. The VM sees to it if frames may have to be copied, and
    /// that call's return address serves when the machine stack has gone.
    fn pop_control_frame(
        &mut self,
        control: ControlFrame,
        [value, callee]: [Ssa; 2],
        label: Option<usize>,
    ) -> [Ssa; 2] {
        let (slowly, popped) = (self.clif.next_block(), self.clif.block_taking(2));
        let frame = self.clif.add(callee, (-word(control_frame::WORDS)).into());
        if control == ControlFrame::Marks {
            // A tail call may have given it a continuation.
            let newest = self.clif.load_field(offsets::CAPTURED);
            let has_continuation = self.clif.ins().icmp(IntCC::Equal, newest, frame);
            self.clif.divert(has_continuation, true, slowly);
        } else {
            let continuation = self.clif.load(frame, word(control_frame::CONTINUATION));
            let may_outlive = self.clif.may_outlive_frames(continuation, value);
            self.clif.divert(may_outlive, true, slowly);
            let older = self.clif.load(frame, word(control_frame::OLDER));
            self.clif.store_field(older, offsets::CAPTURED);
        }
        let marks = self.clif.load(frame, word(control_frame::MARKS));
        self.clif.store_field(marks, offsets::MARKS);
        self.clif.jump(popped, &[value, frame]);

        self.clif.switch_to(slowly);
        const { assert!(CLOSURE == 1) };
        let Jit { stubs, backend, .. } = self.jit;
        let stub = stubs.call_through(backend, native::leave_control_frame, 0, 0);
        let stub = self.address_or_refuse(stub);
        let results = self.clif.call_native(stub, &[callee, value], label);
        self.clif.jump(popped, &results);
        self.clif.switch_to(popped);
        self.clif.parameters(popped)
    }
}
