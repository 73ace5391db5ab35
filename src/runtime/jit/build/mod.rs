//! From bytecode, and what the interpreter has seen, to a graph. The same builder then adds to that graph
//! whatever `passes::inline` decides to inline.
//!
//! It folds only what is plain from the operands, so that it need not build what a constant rules out.

mod adapters;
mod arithmetic;
mod bytecode;
mod calls;
mod complex;
mod control;
mod objects;
mod primitives;

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};

pub use calls::Request;
pub use control::Extent;

use super::ir::*;
use super::{Jit, Job};
use crate::front::bytecode::{CLOSURE, Reg};
use crate::runtime::heap::Value;
use crate::runtime::vm::native::{Cause, Feedback, InlinedFrame, Stage};
use crate::runtime::vm::{Address, GlobalCell, Vm};

/// A block that has yet to go anywhere, and the value that has been computed in it.
#[derive(Clone, Copy)]
pub struct Way {
    pub block: BlockId,
    pub value: Id,
}

/// What a graph rests on.
#[derive(Default)]
pub struct Sources {
    /// How many instructions went into it.
    pub instructions: usize,
    /// The cells whose values it assumes, by root.
    pub assumed: HashMap<u32, Rc<GlobalCell>>,
    pub codes: HashSet<u32>,
}

pub struct Builder<'b> {
    pub jit: &'b mut Jit,
    pub vm: &'b mut Vm,
    pub job: Job<'b>,
    pub graph: Graph,
    pub sources: Sources,
    /// Where nodes are being added.
    pub block: BlockId,
    /// Whether the last checkpoint still holds there.
    is_covered: bool,
    /// The instruction that is being built.
    site: Address,
    feedback: Feedback,
    /// Where a failed guess goes instead of leaving, while there is another way to try.
    alternative: Option<BlockId>,
    /// Nothing more will be learnt of operands, so no choice is put off.
    pub is_final: bool,
    /// Being lukewarm has kept something from being inlined or specialised.
    pub is_stinted: bool,
    /// As in `Job`, until it turns out to switch between coroutines: each call then costs a copy of its frame.
    pub is_lukewarm: bool,
    pub extents: Vec<Extent>,
    /// The calls of `call/cc` whose continuations have turned out to be needed as objects.
    escaping: &'b HashSet<Address>,
    /// By code: see `passes::inline`.
    pub sizes: HashMap<u32, usize>,
}

impl Frames {
    /// With a frame above them.
    pub fn with(
        &self,
        stage: Stage,
        registers: impl IntoIterator<Item = (Reg, Id)>,
        tail_call: Option<Address>,
    ) -> Frames {
        let mut values = self.values.clone();
        let registers =
            registers.into_iter().inspect(|register| values.push(register.1)).map(|it| it.0).collect();
        let newest = InlinedFrame { below: self.newest.clone(), stage, registers, tail_call };
        Frames { newest: Some(Rc::new(newest)), values }
    }

    pub fn returning(&self, value: Id) -> Frames {
        self.with(Stage::Returning, [(CLOSURE, value)], None)
    }
}

impl<'b> Builder<'b> {
    pub fn new(jit: &'b mut Jit, vm: &'b mut Vm, job: Job<'b>, escaping: &'b HashSet<Address>) -> Self {
        let mut graph = Graph::default();
        graph.has_wide_floats = job.is_adapter() || vm.has_wide_floats(job.owner);
        let block = graph.block(1.0);
        Builder {
            jit,
            vm,
            job,
            graph,
            sources: Sources::default(),
            block,
            is_covered: false,
            site: job.owner,
            feedback: Feedback::default(),
            alternative: None,
            is_final: job.is_adapter(),
            is_stinted: false,
            is_lukewarm: job.is_lukewarm,
            extents: Vec::new(),
            escaping,
            sizes: HashMap::new(),
        }
    }

    pub fn frequency(&self) -> f32 {
        self.graph[self.block].frequency
    }

    /// Goes on in a block where a checkpoint holds.
    pub fn switch_to(&mut self, block: BlockId) {
        (self.block, self.is_covered) = (block, true);
    }

    pub fn stand_at(&mut self, site: Address) {
        self.site = site;
        if !self.job.is_adapter() {
            self.feedback = self.vm.feedback(site);
        }
    }

    fn of(&self, id: Id) -> Type {
        self.graph[self.graph.resolve(id)].of
    }

    pub fn constant(&mut self, value: Value<'_>) -> Id {
        self.graph.constant(value)
    }

    pub fn small(&mut self, n: i32) -> Id {
        self.constant(Value::small(n))
    }

    /// Adds a node that has no state, unless its value is known without it.
    pub fn emit(&mut self, op: Op, args: &[Id]) -> Id {
        let args = Ids::from_iter(args.iter().map(|&id| self.graph.resolve(id)));
        let of = self.graph.result_type(&op, |index| self.graph[args[index]].of);
        if let Some(known) = self.graph.known_result(&op, &args, of) {
            return known;
        }
        self.is_covered &= !op.has_effect();
        let of = of.meet(self.graph.assumed_type(&op, &args));
        self.graph.append(self.block, op, &args, of)
    }

    pub fn emit_with_state(&mut self, op: Op, operands: &[Id], frames: &Frames) -> Id {
        self.is_covered = matches!(op, Op::Checkpoint) || self.is_covered && !op.has_effect();
        let id = self.graph.append(self.block, op, &[], Type::ANY);
        self.graph[id].set_inputs(operands, frames);
        id
    }

    fn checkpoint(&mut self, frames: &Frames) {
        self.emit_with_state(Op::Checkpoint, &[], frames);
    }

    /// Leaves the current block open, with `value` for what is `waiting`.
    fn way(&mut self, value: Id, waiting: &Frames) -> Way {
        if !self.is_covered {
            self.checkpoint(&waiting.returning(value));
        }
        Way { block: self.block, value }
    }

    /// Goes on from all of `ways`, and returns their value. `None` if there are none.
    fn meet(&mut self, ways: &[Way]) -> Option<Id> {
        if let &[Way { block, value }] = ways {
            self.switch_to(block);
            return Some(value);
        }
        let of = ways.iter().map(|way| self.of(way.value)).reduce(Type::join)?;
        let block = self.graph.block(ways.iter().map(|way| self.graph[way.block].frequency).sum());
        for way in ways {
            self.graph.end(way.block, End::Jump(block), &[way.value]);
        }
        self.switch_to(block);
        Some(self.graph.parameter(block, of))
    }

    /// The same for ways that may have had effects.
    pub fn join(&mut self, ways: &[Way], waiting: &Frames) -> Option<Id> {
        let value = self.meet(ways)?;
        if ways.len() > 1 {
            self.checkpoint(&waiting.returning(value));
        }
        Some(value)
    }

    /// The test in its plainest form and whether that is the opposite, unless its outcome is known.
    fn prepare(&self, test: Test, args: &[Id]) -> Result<(Test, Ids, bool), bool> {
        let args = Ids::from_iter(args.iter().map(|&id| self.graph.resolve(id)));
        let (test, args, is_opposite) = self.graph.plainer_test(&self.graph[self.block].nodes, test, &args);
        match self.graph.outcome(test, &args, |id| self.graph[id].of) {
            Some(outcome) => Err(outcome != is_opposite),
            None => Ok((test, args, is_opposite)),
        }
    }

    fn truth(&mut self, test: Test, args: &[Id]) -> Id {
        match self.prepare(test, args) {
            Err(outcome) => self.constant(Value::bool(outcome)),
            Ok(_) => self.emit(Op::Truth(test), args),
        }
    }

    fn not(&mut self, value: Id) -> Id {
        self.truth(Test::Is(Kinds::FALSE.into()), &[value])
    }

    /// Ends the current block. Returns where it goes if the test holds, which is `share` of the time, and
    /// where otherwise.
    pub fn branch(&mut self, test: Test, args: &[Id], share: f32) -> [Option<BlockId>; 2] {
        let (test, args, is_opposite) = match self.prepare(test, args) {
            Err(outcome) => return [outcome, !outcome].map(|is_taken| is_taken.then_some(self.block)),
            Ok(prepared) => prepared,
        };
        let frequency = self.frequency();
        let [yes, no] = [share, 1.0 - share].map(|share| self.graph.block(frequency * share));
        self.graph.end(self.block, End::Branch(test, if is_opposite { [no, yes] } else { [yes, no] }), &args);
        [Some(yes), Some(no)]
    }

    /// What `build` gives for the outcome of a test. It must have no effects.
    fn choose(&mut self, test: Test, args: &[Id], mut build: impl FnMut(&mut Self, bool) -> Id) -> Id {
        let mut ways = Vec::new();
        for (block, outcome) in self.branch(test, args, 0.5).into_iter().zip([true, false]) {
            if let Some(block) = block {
                self.switch_to(block);
                let value = build(self, outcome);
                ways.push(Way { block: self.block, value });
            }
        }
        self.meet(&ways).expect("a test has some outcome")
    }

    fn guard(&mut self, test: Test, args: &[Id], holds: bool, cause: Cause) {
        if self.prepare(test, args).err() != Some(holds) {
            self.emit(Op::Guard(test, holds, Blame { site: self.site, cause }), args);
        }
    }

    /// Goes on only if the test's outcome is `holds`, and otherwise takes the alternative or leaves.
    fn check(&mut self, test: Test, args: &[Id], holds: bool) {
        /// How often the alternative is taken to be needed.
        const SHARE: f32 = 0.15;
        let Some(alternative) = self.alternative else { return self.guard(test, args, holds, Cause::Guess) };
        let [yes, no] = self.branch(test, args, if holds { 1.0 - SHARE } else { SHARE });
        let (passed, failed) = if holds { (yes, no) } else { (no, yes) };
        if let Some(failed) = failed {
            self.graph[alternative].frequency += self.graph[failed].frequency.max(f32::MIN_POSITIVE);
            self.graph.end(failed, End::Jump(alternative), &[]);
        }
        let passed = passed.unwrap_or_else(|| self.graph.block(0.0));
        self.switch_to(passed);
    }

    fn check_type(&mut self, value: Id, class: impl Into<Class>) -> Id {
        self.check(Test::Is(class.into()), &[value], true);
        value
    }

    /// Ends the current block.
    pub fn exit(&mut self, cause: Cause) {
        self.graph.end(self.block, End::Exit(Blame { site: self.site, cause }), &[]);
    }

    /// Ends each of `ways` by returning from the function.
    pub fn return_from(&mut self, ways: &[Way]) {
        for way in ways {
            self.graph.end(way.block, End::Return, &[way.value]);
        }
    }
}
