//! From an optimised graph to Cranelift's IR, a node at a time.
//!
//! Invariant: no value of Cranelift's is live across a call of Scheme code. `homes` keeps those that are
//! needed in the native frame, which is what lets a return go on without the machine stack.

mod branches;
mod calls;
mod capture;
mod exits;
mod homes;
mod memory;
mod numbers;
mod ports;
mod searches;

use std::cell::Cell;
use std::rc::Rc;

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block as Label, Function, InstBuilder, Value as Ssa};
use hashbrown::HashMap;

use super::clif::{Clif, native_signature, word};
use super::ir::*;
use super::{Entry, Jit, Job};
use crate::front::bytecode::CLOSURE;
use crate::runtime::heap::layout::IMMEDIATE_SHIFT;
use crate::runtime::heap::{self, Root};
use crate::runtime::vm::native::{
    self, InlinedFrame, MAX_NATIVE_FRAME, REGISTER_ARGUMENTS, ResumePoint, SideExit, control_frame, offsets,
};
use crate::runtime::vm::{Address, Vm};
use homes::{Home, Situation};

/// A block that runs less often than this, beside the one that branches to it, goes out of the way.
const COLD: f32 = 0.01;

pub struct Lowered {
    pub function: Function,
    pub first: Address,
    pub points: Vec<ResumePoint>,
    /// For each of those, the label of the call whose return address it has.
    pub labels: Vec<usize>,
    pub exits: Vec<Rc<SideExit>>,
    pub constants: Vec<Root>,
    /// The machine code writes to it.
    pub work_left: Option<Box<Cell<i64>>>,
    /// What each `Clif::stretch` stands for.
    pub stretches: Vec<Rc<InlinedFrame>>,
}

struct Lowering<'l> {
    jit: &'l mut Jit,
    vm: &'l mut Vm,
    job: Job<'l>,
    graph: &'l Graph,
    flow: &'l Flow,
    liveness: &'l Liveness,
    clif: Clif,
    /// By value. Only those of live values mean anything.
    homes: Vec<Home>,
    now: Situation,
    /// No word of the frame from here on has been used yet.
    free_word: u16,
    joins: homes::Joins,
    calls: calls::Calls,
    exits: exits::Exits,
    /// By their bits.
    constants: HashMap<u64, Root>,
    /// The objects among those, and the table of roots, that the current block has loaded since any call.
    loaded: Vec<(Option<Id>, Ssa)>,
    /// While objects are being made one after another: the top of the nursery, and the words taken since.
    run: Option<(Ssa, usize)>,
    stretches: Vec<Rc<InlinedFrame>>,
    /// Something stands in the way of compiling this at all.
    is_refused: bool,
}

/// `reserve` gives the first of a number of resume points.
pub fn lower(
    jit: &mut Jit,
    vm: &mut Vm,
    job: Job,
    graph: &Graph,
    reserve: impl FnOnce(&mut Vm, usize) -> Address,
) -> Option<Lowered> {
    let flow = Flow::of(graph);
    let liveness = Liveness::of(graph, &flow);
    let in_registers = match job.entry {
        Entry::Call(code) => 1 + code.function.arity.parameters().min(REGISTER_ARGUMENTS),
        Entry::Adapter(_, argc) => 1 + argc.min(REGISTER_ARGUMENTS),
        Entry::Instruction(..) => 0,
    };
    let (mut clif, mut parameters) = Clif::new(native_signature(1 + in_registers), jit.stubs.target);
    let start = clif.block();
    if flow.order.iter().any(|&block| graph[block].nodes.iter().any(|&id| calls::is_own(graph, id))) {
        clif.jump(start, &parameters);
        clif.switch_to(start);
        parameters.fill_with(|| clif.parameter(start, I64));
    }
    let calls = calls::Calls::new(graph, &flow, &mut clif, start, |count| {
        if job.is_adapter() { Address(0) } else { reserve(vm, count) }
    });
    let mut lowering = Lowering {
        jit,
        vm,
        job,
        graph,
        flow: &flow,
        liveness: &liveness,
        clif,
        homes: vec![Home::default(); graph.nodes.len()],
        now: Situation::new(parameters[0]),
        free_word: 1,
        joins: homes::Joins::default(),
        calls,
        exits: exits::Exits::default(),
        constants: HashMap::new(),
        loaded: Vec::new(),
        run: None,
        stretches: Vec::new(),
        is_refused: false,
    };
    for &id in &graph[BlockId::ENTRY].nodes {
        if let Op::Argument(reg) = graph[id].op {
            let register = parameters.get(usize::from(1 + reg - CLOSURE)).copied();
            lowering.homes[id.index()] = Home { register, word: register.is_none().then_some(reg) };
            lowering.free_word = lowering.free_word.max(if register.is_none() { reg + 1 } else { 0 });
        }
    }
    for &block in &flow.order {
        lowering.block(block);
    }
    lowering.finish_exits();
    let (first, points, labels) = lowering.finish_calls();
    let Lowering { clif, exits, constants, stretches, is_refused, free_word, .. } = lowering;
    let constants = constants.into_values().collect();
    (!is_refused && usize::from(free_word) <= MAX_NATIVE_FRAME).then(|| Lowered {
        function: clif.finish(),
        first,
        points,
        labels,
        exits: exits.all,
        work_left: exits.work_left,
        constants,
        stretches,
    })
}

impl Lowering<'_> {
    fn block(&mut self, id: BlockId) {
        let block = &self.graph[id];
        self.enter(id);
        let mut waiting = self.live_across_calls(id);
        for &id in &block.nodes {
            if !matches!(self.graph[id].op, Op::Allocate(_) | Op::Tie(_) | Op::Load(_) | Op::Fixnum(_)) {
                self.end_run();
            }
            if let Op::Call(call) = &self.graph[id].op {
                if !self.call(id, call, &waiting.pop().unwrap_or_default()) {
                    return;
                }
            } else if let (&Op::Capture(words_after), &End::Branch(_, targets)) =
                (&self.graph[id].op, &block.end)
            {
                return self.capture(id, words_after, targets);
            } else if let Some(value) = self.node(id) {
                self.define(id, value);
            }
        }
        self.end_run();
        match block.end {
            End::Open => unreachable!("every block has been ended"),
            End::Jump(target) => self.jump(id, target),
            End::Branch(test, targets) => {
                let labels = targets.map(|target| self.label_for(target, block.frequency));
                self.branch(test, &block.args, labels);
                targets.into_iter().zip(labels).for_each(|(target, label)| self.branch_to(target, label));
            }
            End::Switch(ref cases, otherwise) => {
                let labels = HashMap::<_, _>::from_iter(
                    block.successors().into_iter().map(|it| (it, self.label_for(it, block.frequency))),
                );
                let cases = Vec::from_iter(cases.iter().map(|&(bits, target)| (bits, labels[&target])));
                let differences = cases.iter().fold(0, |all, case| all | (case.0 ^ cases[0].0));
                let key = self.value(block.args[0]);
                self.clif.search(
                    key,
                    &cases,
                    differences.trailing_zeros().min(IMMEDIATE_SHIFT),
                    labels[&otherwise],
                );
                labels.into_iter().for_each(|(target, label)| self.branch_to(target, label));
            }
            End::Return => {
                let value = self.value(block.args[0]);
                self.return_value(value);
            }
            End::Throw => self.throw(&block.args),
            End::Exit(blame) => {
                let exit = self.exit(blame);
                self.clif.jump(exit, &[]);
            }
        }
    }

    fn label_for(&mut self, block: BlockId, beside: f32) -> Label {
        if self.graph[block].frequency < beside * COLD {
            self.clif.cold_block()
        } else {
            self.clif.next_block()
        }
    }

    /// For each call in `block`, last first, the values that are needed after it.
    fn live_across_calls(&self, block: BlockId) -> Vec<Vec<Id>> {
        let (nodes, mut lists) = (&self.graph[block].nodes, Vec::new());
        let Some(first) = nodes.iter().position(|&id| self.graph[id].op.is_call()) else { return lists };
        let mut live = self.liveness.after_nodes(self.graph, block);
        for &id in nodes[first..].iter().rev() {
            if self.graph[id].op.is_call() {
                lists.push(live.ones().map(|index| Id(index as u32)).filter(|&it| it != id).collect());
            }
            Liveness::step_back(self.graph, id, &mut live);
        }
        lists
    }

    /// Returns its value, if it has one.
    fn node(&mut self, id: Id) -> Option<Ssa> {
        let node = &self.graph[id];
        let args = node.operands();
        match node.op {
            Op::Argument(_) => {}
            Op::Stretch => self.start_stretch(node),
            Op::Checkpoint => {
                self.start_stretch(node);
                self.now.checkpoint = Some(self.checkpoint(id));
            }
            Op::Guard(test, holds, blame) => self.guard(test, args, holds, blame),
            Op::Poll => self.poll(),
            Op::PollMachineStack => self.poll_machine_stack(),
            Op::CountDown(work) => self.count_down(work),
            Op::Reserve(words) => self.reserve(words),
            Op::Tie(index) => self.tie(args[0], index, args[1]),
            Op::Store(place, has_barrier) => self.store(place, args, has_barrier),
            Op::Truth(test) => return Some(self.truth(test, args)),
            Op::Allocate(layout) => return Some(self.allocate(layout, args)),
            Op::SymbolText => return Some(self.symbol_text(args[0])),
            Op::Load(place) => return Some(self.load(place, args)),
            Op::Search(search) => return Some(self.search(search, args)),
            Op::Transfer { lane, advances } => return Some(self.transfer(lane, advances, args)),
            Op::FramesBelow => return Some(self.frames_below()),
            Op::SharedContinuation => return Some(self.control_word(control_frame::CONTINUATION)),
            Op::ValueCount => return Some(self.value_count(args[0])),
            Op::ListOfValues => {
                let packed = self.value(args[0]);
                return Some(self.clif.call_rust(native::list_of_values as *const (), 0, &[packed]));
            }
            Op::Primitive { id: primitive, .. } => return Some(self.call_primitive(id, primitive)),
            ref op => return Some(self.compute(op, args)),
        }
        None
    }

    /// Labels the instructions from here on, if the run is profiled.
    fn start_stretch(&mut self, node: &Node) {
        if let Some(state) = node.state.as_ref().filter(|_| self.vm.is_profiled()) {
            self.clif.stretch = Some(self.stretches.len());
            self.stretches.push(state.newest.clone());
        }
    }

    fn root_table(&mut self) -> Ssa {
        self.loaded_once(None, |this| this.clif.load_field(offsets::HEAP + heap::offsets::ROOT_SLOTS))
    }

    fn loaded_once(&mut self, key: Option<Id>, load: impl FnOnce(&mut Self) -> Ssa) -> Ssa {
        self.loaded.iter().find(|entry| entry.0 == key).map(|entry| entry.1).unwrap_or_else(|| {
            let value = load(self);
            self.loaded.push_mut((key, value)).1
        })
    }

    /// The index of the root that holds a constant object.
    fn root(&mut self, value: heap::Value<'_>) -> u32 {
        // SAFETY: `NativeFrames::trace` visits each once, and is freed with them if it is not called.
        self.constants
            .entry(value.bits())
            .or_insert_with(|| unsafe { self.vm.runtime.weak_root(value) })
            .index()
    }

    fn constant(&mut self, id: Id, value: heap::Value<'_>) -> Ssa {
        if !value.is_object() {
            return self.clif.constant(value.bits());
        }
        self.loaded_once(Some(id), |this| {
            let (table, root) = (this.root_table(), this.root(value));
            this.clif.load(table, word(root as usize))
        })
    }

    fn call_primitive(&mut self, id: Id, primitive: u16) -> Ssa {
        let Some(crate::runtime::vm::Body::Rust(function)) =
            self.vm.primitive(primitive.into()).map(|it| it.body)
        else {
            unreachable!("control primitives are called, never applied in line")
        };
        // It leaves the instruction to the VM if a collection has to come first, or if the primitive fails.
        self.now.checkpoint = Some(self.checkpoint(id));
        self.poll_collector();
        let (operands, first) = (self.graph[id].operands(), usize::from(self.free_word));
        for (index, &operand) in (first..).zip(operands) {
            let value = self.value(operand);
            self.store_word(value, index);
        }
        let arguments = [self.address_of_word(first), self.clif.constant(operands.len() as u64)];
        let result = self.clif.call_rust(function as *const (), offsets::RUNTIME, &arguments);
        let has_failed = self.clif.ins().icmp_imm_u(
            cranelift_codegen::ir::condcodes::IntCC::Equal,
            result,
            heap::Value::ABSENT.bits() as i64,
        );
        self.poll_if(has_failed);
        self.now.machine = None;
        self.loaded.clear();
        result
    }
}
