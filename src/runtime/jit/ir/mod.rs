//! The optimiser's intermediate representation: blocks of nodes in SSA form, with block parameters.
//!
//! Invariants, which `verify` checks:
//! - A definition dominates its uses.
//! - Only a jump passes arguments. A block that a branch leads to has no other way in.
//! - Every way to a check passes a checkpoint after its last effect.

mod flow;
mod infer;
mod listing;
mod ops;
mod types;
mod verify;

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::SmallVec;

pub use flow::{Flow, Liveness, Loop};
pub use ops::*;
pub use types::{Class, FIXNUM_MIN, Kinds, Type};

use crate::runtime::heap::Value;
use crate::runtime::heap::layout::Layout;
use crate::runtime::vm::Address;
use crate::runtime::vm::native::{InlinedFrame, Stage};

/// A node, and its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub u32);

impl Id {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl BlockId {
    pub const ENTRY: BlockId = BlockId(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub type Ids = SmallVec<[Id; 4]>;

#[derive(Clone)]
pub struct Node {
    pub op: Op,
    /// Its operands, and then the values of its state.
    pub args: Ids,
    pub state: Option<Box<State>>,
    pub of: Type,
    /// Its value is an `f64`.
    pub is_float: bool,
}

/// The interpreter's frames that a node stands for.
#[derive(Clone)]
pub struct State {
    pub newest: Rc<InlinedFrame>,
    /// Where its values start among the node's arguments. They are in the order of `FrameState::sources`.
    pub first: usize,
    pub objects: Vec<(Layout, usize)>,
}

/// Frames with their values, apart from any node. There are none below the outermost frame.
#[derive(Clone, Default)]
pub struct Frames {
    pub newest: Option<Rc<InlinedFrame>>,
    pub values: Vec<Id>,
}

impl Node {
    pub fn operands(&self) -> &[Id] {
        &self.args[..self.state.as_ref().map_or(self.args.len(), |state| state.first)]
    }

    pub fn state_values(&self) -> &[Id] {
        &self.args[self.operands().len()..]
    }

    pub fn frames(&self) -> Frames {
        Frames {
            newest: self.state.as_ref().map(|it| it.newest.clone()),
            values: self.state_values().to_vec(),
        }
    }

    pub fn set_inputs(&mut self, operands: &[Id], frames: &Frames) {
        self.args = operands.iter().chain(&frames.values).copied().collect();
        let state = |newest| Box::new(State { newest, first: operands.len(), objects: Vec::new() });
        self.state = frames.newest.clone().map(state);
    }
}

impl Frames {
    /// The values of each control frame, newest first: its marks, and any continuation.
    pub fn controls(&self) -> impl Iterator<Item = &[Id]> {
        let frames = self.newest.iter().flat_map(|newest| newest.chain());
        let controls = frames.filter(|frame| frame.stage == Stage::Control);
        controls.map(|frame| &self.values[frame.first_value()..][..frame.registers.len()])
    }

    /// With the newest frame at another stage.
    pub fn at_stage(&self, stage: Stage) -> Frames {
        let (below, values) = self.split();
        let Some(frame) = &self.newest else { return below };
        below.with(stage, frame.registers.iter().copied().zip(values.iter().copied()), frame.tail_call)
    }

    /// Without the newest frame, and that frame's values.
    pub fn split(&self) -> (Frames, &[Id]) {
        let Some(newest) = &self.newest else { return (Frames::default(), &[]) };
        let (below, own) = self.values.split_at(self.values.len() - newest.registers.len());
        (Frames { newest: newest.below.clone(), values: below.to_vec() }, own)
    }
}

#[derive(Clone)]
pub enum End {
    /// It is still being built.
    Open,
    Jump(BlockId),
    /// To the first block if the test holds.
    Branch(Test, [BlockId; 2]),
    /// Each case has the bits of an immediate value. The last block is for any other.
    Switch(Vec<(u64, BlockId)>, BlockId),
    Return,
    /// Takes a continuation and a value.
    Throw,
    Exit(Blame),
}

#[derive(Clone)]
pub struct Block {
    pub parameters: Vec<Id>,
    pub nodes: Vec<Id>,
    pub end: End,
    /// Those of its end.
    pub args: Ids,
    /// About how often it runs for each call of the function.
    pub frequency: f32,
    /// Inlining may yet add ways into it, so passes leave it and its parameters as they are.
    pub is_open: bool,
    /// The instruction that it starts at, if it is the head of a loop.
    pub head: Option<Address>,
}

impl Block {
    #[inline]
    pub fn successors(&self) -> SmallVec<[BlockId; 2]> {
        match &self.end {
            End::Jump(target) => SmallVec::from_buf_and_len([*target; 2], 1),
            End::Branch(_, targets) => SmallVec::from_buf(*targets),
            End::Switch(cases, otherwise) => {
                let mut targets = SmallVec::from_iter(cases.iter().map(|case| case.1).chain([*otherwise]));
                targets.sort_unstable();
                targets.dedup();
                targets
            }
            End::Open | End::Return | End::Throw | End::Exit(_) => SmallVec::new(),
        }
    }
}

#[derive(Clone, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    /// By their bits.
    constants: HashMap<u64, Id>,
    /// What the slots of a closure hold that were filled after it was made, or that it is given with.
    pub captured: HashMap<(Id, usize), Captured>,
    /// A float that is tagged may have to be allocated.
    pub has_wide_floats: bool,
    /// It has a coroutine's `call/cc`, which is returned to only through frozen frames.
    pub switches: bool,
}

#[derive(Clone, Copy)]
pub enum Captured {
    Value(Id),
    ClosureOf(u32),
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.index()]
    }
}

impl IndexMut<Id> for Graph {
    fn index_mut(&mut self, id: Id) -> &mut Node {
        &mut self.nodes[id.index()]
    }
}

impl Index<BlockId> for Graph {
    type Output = Block;

    fn index(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }
}

impl IndexMut<BlockId> for Graph {
    fn index_mut(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id.index()]
    }
}

impl Graph {
    /// A node that is in no block yet.
    pub fn node(&mut self, op: Op, args: &[Id], of: impl Into<Type>) -> Id {
        let is_float = op.is_float();
        self.nodes.push(Node { op, args: args.into(), state: None, of: of.into(), is_float });
        Id(self.nodes.len() as u32 - 1)
    }

    pub fn append(&mut self, block: BlockId, op: Op, args: &[Id], of: impl Into<Type>) -> Id {
        let id = self.node(op, args, of);
        self[block].nodes.push(id);
        id
    }

    pub fn block(&mut self, frequency: f32) -> BlockId {
        let (parameters, nodes, args) = Default::default();
        self.blocks.push(Block {
            parameters,
            nodes,
            end: End::Open,
            args,
            frequency,
            is_open: false,
            head: None,
        });
        BlockId(self.blocks.len() as u32 - 1)
    }

    pub fn parameter(&mut self, block: BlockId, of: impl Into<Type>) -> Id {
        let id = self.node(Op::Parameter, &[], of);
        self[block].parameters.push(id);
        id
    }

    pub fn end(&mut self, block: BlockId, end: End, args: &[Id]) {
        (self[block].end, self[block].args) = (end, args.into());
    }

    pub fn constant(&mut self, value: Value<'_>) -> Id {
        if let Some(&id) = self.constants.get(&value.bits()) {
            return id;
        }
        // SAFETY: nothing is collected while a graph exists.
        let id = self.node(Op::Constant(unsafe { Value::from_bits(value.bits()) }), &[], Type::of(value));
        self.constants.insert(value.bits(), id);
        id
    }

    pub fn value(&self, id: Id) -> Option<Value<'static>> {
        if let Op::Constant(value) = self[self.resolve(id)].op { Some(value) } else { None }
    }

    pub fn fixnum(&self, id: Id) -> Option<i64> {
        self.value(id)?.as_fixnum()
    }

    /// Whether it is defined in no block, and so everywhere.
    pub fn is_floating(&self, id: Id) -> bool {
        matches!(self[id].op, Op::Constant(_) | Op::Described(_))
    }

    /// Uses of `id` become uses of `by`, at the latest when the graph is settled.
    pub fn replace(&mut self, id: Id, by: Id) {
        let by = self.resolve(by);
        debug_assert_ne!(id, by);
        let node = &mut self[id];
        (node.op, node.args, node.state) = (Op::Alias, SmallVec::from_slice(&[by]), None);
    }

    pub fn resolve(&self, mut id: Id) -> Id {
        while let Node { op: Op::Alias, args, .. } = &self[id] {
            id = args[0];
        }
        id
    }

    pub fn resolve_args(&mut self, id: Id) {
        for index in 0..self[id].args.len() {
            self[id].args[index] = self.resolve(self[id].args[index]);
        }
    }

    pub fn resolve_end(&mut self, block: BlockId) {
        for index in 0..self[block].args.len() {
            self[block].args[index] = self.resolve(self[block].args[index]);
        }
    }

    /// Takes the nodes that have been replaced out of `blocks`, with all mention of them.
    pub fn settle(&mut self, blocks: &[BlockId]) {
        for &block in blocks {
            let mut nodes = std::mem::take(&mut self[block].nodes);
            nodes.retain(|&id| !matches!(self[id].op, Op::Alias));
            for &id in &nodes {
                self.resolve_args(id);
            }
            self[block].nodes = nodes;
            self.resolve_end(block);
        }
    }

    /// Drops the parameters of `block` that are not `wanted`, with the arguments for them.
    pub fn retain_parameters(
        &mut self,
        block: BlockId,
        ways_in: &[BlockId],
        wanted: impl Fn(&Graph, Id) -> bool,
    ) {
        let kept =
            SmallVec::<[bool; 16]>::from_iter(self[block].parameters.iter().map(|&id| wanted(self, id)));
        if kept.contains(&false) {
            let mut flags = kept.iter();
            self[block].parameters.retain(|_| flags.next() == Some(&true));
            for &from in ways_in {
                let mut flags = kept.iter();
                self[from].args.retain(|_| flags.next() == Some(&true));
            }
        }
    }

    /// Whether a checkpoint, rather than an effect, is the last of those in `block`. `None` if it has neither.
    pub fn has_checkpoint_last(&self, block: BlockId) -> Option<bool> {
        let mut ops = self[block].nodes.iter().rev().map(|&id| &self[id].op);
        ops.find(|op| op.has_effect() || matches!(op, Op::Checkpoint)).map(|op| !op.has_effect())
    }

    /// The type of a float once it is tagged.
    pub fn boxed_float(&self) -> Kinds {
        if self.has_wide_floats { Kinds::FLONUM } else { Kinds::FLOAT }
    }

    /// Whether a node may leave to the last checkpoint.
    pub fn may_leave(&self, id: Id) -> bool {
        match &self[id].op {
            Op::BoxFloat => !self.has_wide_floats,
            Op::PollMachineStack | Op::CountDown(_) | Op::FramesBelow | Op::Capture(_) => true,
            op => matches!(op, Op::Guard(..) | Op::Poll | Op::Reserve(_) | Op::Store(_, true) | Op::Call(_)),
        }
    }
}
