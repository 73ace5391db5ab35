//! Where each value is: in a value of Cranelift's, in a word of the native frame, or in both. One is saved
//! when a call first needs that, and loaded when it is next used.

use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{Block as Label, InstBuilder, Value as Ssa};
use fixedbitset::FixedBitSet;
use hashbrown::HashMap;

use super::Lowering;
use crate::runtime::heap::layout::{FIXNUM_SHIFT, TAG_MASK};
use crate::runtime::jit::clif::word;
use crate::runtime::jit::ir::*;

/// A way into a join, or a call in a loop, counts if it has this share of the runs.
const USUAL: f32 = 0.2;
/// If a loop has more live values than this, those that it does not use wait in the frame.
const MAX_IDLE_REGISTERS: usize = 6;

#[derive(Clone, Copy, Default)]
pub struct Home {
    pub register: Option<Ssa>,
    /// A float takes the next word too: see `Source::SplitFloat`.
    pub word: Option<u16>,
}

/// What holds at one point, apart from the homes.
#[derive(Clone, Copy)]
pub struct Situation {
    /// The frame starts `fp_offset` bytes from here.
    pub fp: Ssa,
    pub fp_offset: i32,
    /// See `exits`.
    pub checkpoint: Option<usize>,
    /// There is known to be room on the machine stack for a call.
    pub has_machine_stack: bool,
    /// This activation has looked for an interrupt and a deep stack.
    pub has_polled: bool,
    /// It has allocated, so a loop through here leaves for the VM whenever the nursery fills.
    pub has_allocated: bool,
    /// The frame is known to be the oldest in the buffer.
    pub is_at_base: bool,
    /// See `Lowering::machine`.
    pub machine: Option<Ssa>,
    /// The result of the operation whose overflow has just been tested.
    pub computed: Option<(FixnumOp, [Id; 2], Ssa)>,
}

impl Situation {
    pub fn new(fp: Ssa) -> Situation {
        Situation {
            fp,
            fp_offset: 0,
            checkpoint: None,
            has_machine_stack: false,
            has_polled: false,
            has_allocated: false,
            is_at_base: false,
            machine: None,
            computed: None,
        }
    }
}

/// A block of Cranelift's that has yet to be added to, and where things are at its end.
struct Pause {
    label: Label,
    stretch: Option<usize>,
    now: Situation,
    homes: Vec<(Id, Home)>,
}

/// What every way into a block has to provide.
#[derive(Clone)]
struct Entrance {
    label: Label,
    passes_fp: bool,
    /// For the values that are live there, each with whether its register is a parameter of the label.
    homes: Vec<(Id, Home, bool)>,
}

#[derive(Default)]
pub struct Joins {
    /// By the block that a branch leads to, or else by the block that jumps.
    entered: HashMap<BlockId, Pause>,
    left: HashMap<BlockId, Pause>,
    heads: HashMap<BlockId, Entrance>,
}

/// The words of a frame that are taken.
pub struct Words(FixedBitSet);

impl Words {
    pub fn new() -> Words {
        Words(FixedBitSet::from_iter([0]))
    }

    pub fn is_taken(&self, word: u16) -> bool {
        self.0.contains(word.into())
    }

    fn are_free(&self, first: u16, count: u16) -> bool {
        !(first..first + count).any(|word| self.is_taken(word))
    }

    fn take(&mut self, first: u16, count: u16) -> u16 {
        self.0.extend((first..first + count).map(usize::from));
        first
    }

    fn take_any(&mut self, count: u16) -> u16 {
        let first = (1..).find(|&first| self.are_free(first, count)).unwrap_or_default();
        self.take(first, count)
    }

    pub fn end(&self) -> u16 {
        self.0.maximum().map_or(0, |last| last as u16 + 1)
    }
}

impl Lowering<'_> {
    pub(super) fn define(&mut self, id: Id, value: Ssa) {
        self.homes[id.index()] = Home { register: Some(value), word: None };
    }

    /// The address of the `Vm`, which stays in a register until the next call. As for `value`.
    pub(super) fn machine(&mut self) -> Ssa {
        *self.now.machine.get_or_insert_with(|| self.clif.machine())
    }

    pub(super) fn address_of_word(&mut self, index: usize) -> Ssa {
        self.clif.add(self.now.fp, (self.now.fp_offset + word(index)).into())
    }

    pub(super) fn load_word(&mut self, index: usize) -> Ssa {
        self.clif.load(self.now.fp, self.now.fp_offset + word(index))
    }

    pub(super) fn store_word(&mut self, value: Ssa, index: usize) {
        self.clif.store(value, self.now.fp, self.now.fp_offset + word(index));
    }

    /// It may load the value, so call it only where all the code that follows passes.
    pub(super) fn value(&mut self, id: Id) -> Ssa {
        if let Op::Constant(value) = self.graph[id].op {
            return self.constant(id, value);
        }
        let home = self.homes[id.index()];
        home.register.unwrap_or_else(|| {
            let index = home.word.expect("a live value is somewhere").into();
            let mut value = self.load_word(index);
            if self.graph[id].is_float {
                let low = self.load_word(index + 1);
                let low = self.clif.ins().ushr_imm_u(low, i64::from(FIXNUM_SHIFT));
                let bits = self.clif.ins().bor(value, low);
                value = self.clif.float_from_bits(bits);
            }
            *self.homes[id.index()].register.insert(value)
        })
    }

    pub(super) fn values<const N: usize>(&mut self, ids: &[Id]) -> [Ssa; N] {
        std::array::from_fn(|index| self.value(ids[index]))
    }

    pub(super) fn width(&self, id: Id) -> u16 {
        1 + u16::from(self.graph[id].is_float)
    }

    fn save_at(&mut self, id: Id, index: u16) {
        let mut value = self.value(id);
        if self.graph[id].is_float {
            let bits = self.clif.bits_of_float(value);
            let low = self.clif.ins().band_imm_u(bits, TAG_MASK as i64);
            value = self.clif.ins().bxor(bits, low);
            let low = self.clif.ins().ishl_imm_u(low, i64::from(FIXNUM_SHIFT));
            self.store_word(low, usize::from(index) + 1);
        }
        self.store_word(value, index.into());
        self.homes[id.index()].word = Some(index);
        self.free_word = self.free_word.max(index + self.width(id));
    }

    /// Sees to it that each of `ids` is in the frame, and returns the words that they take.
    pub(super) fn save_all(&mut self, ids: &[Id]) -> Words {
        let mut words = Words::new();
        for &id in ids {
            self.homes[id.index()].word.map(|word| words.take(word, self.width(id)));
        }
        for &id in ids {
            if self.homes[id.index()].word.is_none() {
                self.save_at(id, words.take_any(self.width(id)));
            }
        }
        words
    }

    fn pause(&self, label: Label, live: impl Iterator<Item = Id>) -> Pause {
        Pause {
            label,
            stretch: self.clif.stretch,
            now: self.now,
            homes: live.map(|id| (id, self.homes[id.index()])).collect(),
        }
    }

    fn take_up(&mut self, pause: &Pause) {
        self.clif.switch_to(pause.label);
        (self.now, self.clif.stretch) = (pause.now, pause.stretch);
        self.loaded.clear();
        pause.homes.iter().for_each(|&(id, home)| self.homes[id.index()] = home);
    }

    pub(super) fn branch_to(&mut self, target: BlockId, label: Label) {
        self.joins.entered.insert(target, self.pause(label, self.liveness.on_entry(target)));
    }

    pub(super) fn jump(&mut self, from: BlockId, target: BlockId) {
        if let Some(entrance) = self.joins.heads.get(&target).cloned() {
            return self.pass_through(from, &entrance);
        }
        let live = self.liveness.on_entry(target).chain(self.graph[from].args.iter().copied());
        self.joins.left.insert(from, self.pause(self.clif.current(), live));
    }

    /// Starts on a block, having joined the ways in that come before it.
    pub(super) fn enter(&mut self, block: BlockId) {
        if let Some(pause) = self.joins.entered.remove(&block) {
            return self.take_up(&pause);
        }
        let ways = self.flow.ways_in(block).0;
        let pauses = Vec::from_iter(ways.iter().filter_map(|from| self.joins.left.remove(from)));
        let Some(first) = pauses.first() else { return };
        let repeated = self.flow.loop_at(block);
        let is_plain = repeated
            .as_ref()
            .is_none_or(|it| it.is_natural && !it.nodes(self.graph).any(|id| self.graph[id].op.is_call()));
        let label = if pauses.iter().all(|it| self.clif.is_cold(it.label)) {
            self.clif.cold_block()
        } else {
            self.clif.block()
        };
        let passes_fp = !is_plain
            || pauses.iter().any(|it| (it.now.fp, it.now.fp_offset) != (first.now.fp, first.now.fp_offset));
        let mut now = if passes_fp {
            Situation::new(self.clif.parameter(label, I64))
        } else {
            Situation { computed: None, ..first.now }
        };
        now.checkpoint = first
            .now
            .checkpoint
            .filter(|&own| repeated.is_none() && pauses.iter().all(|it| it.now.checkpoint == Some(own)));
        now.machine = first
            .now
            .machine
            .filter(|&own| repeated.is_none() && pauses.iter().all(|it| it.now.machine == Some(own)));
        let is_inherited = repeated.as_ref().is_none_or(|it| it.is_natural);
        now.has_machine_stack = is_inherited && pauses.iter().all(|it| it.now.has_machine_stack);
        now.is_at_base = repeated.is_none() && pauses.iter().all(|it| it.now.is_at_base);
        now.has_polled = is_inherited && pauses.iter().all(|it| it.now.has_polled);
        now.has_allocated = is_inherited && pauses.iter().all(|it| it.now.has_allocated);

        let mut homes = Vec::new();
        for (index, (id, is_in_register, word)) in
            self.plan_homes(block, &pauses, repeated.as_ref()).into_iter().enumerate()
        {
            let common = first.homes[index]
                .1
                .register
                .filter(|&own| is_plain && pauses.iter().all(|it| it.homes[index].1.register == Some(own)));
            let register = is_in_register.then(|| common.unwrap_or_else(|| self.parameter(label, id)));
            homes.push((id, Home { register, word }, is_in_register && common.is_none()));
        }
        let entrance = Entrance { label, passes_fp, homes };
        let parameters =
            Vec::from_iter(self.graph[block].parameters.iter().map(|&id| (id, self.parameter(label, id))));
        for (&from, pause) in ways.iter().zip(&pauses) {
            self.take_up(pause);
            self.pass_through(from, &entrance);
        }
        self.take_up(&Pause {
            label,
            stretch: first.stretch,
            now,
            homes: entrance.homes.iter().map(|it| (it.0, it.1)).collect(),
        });
        parameters.into_iter().for_each(|(id, parameter)| self.define(id, parameter));
        if repeated.is_some() {
            self.joins.heads.insert(block, entrance);
        }
    }

    fn parameter(&mut self, label: Label, id: Id) -> Ssa {
        self.clif.parameter(label, if self.graph[id].is_float { F64 } else { I64 })
    }

    /// For each value that is live into `block`, whether it is to be in a register, and its word.
    fn plan_homes(
        &self,
        block: BlockId,
        pauses: &[Pause],
        repeated: Option<&Loop>,
    ) -> Vec<(Id, bool, Option<u16>)> {
        let graph = self.graph;
        let frequencies =
            Vec::from_iter(self.flow.ways_in(block).0.iter().map(|&from| graph[from].frequency));
        let total: f32 = frequencies.iter().sum();
        let (mut words, mut plan) = (Words::new(), Vec::new());
        for (index, id) in self.liveness.on_entry(block).enumerate() {
            let homes = || pauses.iter().map(|pause| pause.homes[index].1).zip(frequencies.iter().copied());
            let share = |word| homes().filter(|it| it.0.word == Some(word)).map(|it| it.1).sum::<f32>();
            let usual = homes()
                .filter_map(|it| it.0.word)
                .find(|&word| share(word) >= total / 2.0 && words.are_free(word, self.width(id)));
            let word = usual.map(|word| words.take(word, self.width(id)));
            plan.push((
                id,
                word.is_none()
                    || homes().all(|(home, frequency)| home.register.is_some() || frequency < total * USUAL),
                word,
            ));
        }
        let Some(repeated) = repeated else { return plan };
        let (mut used, mut often_calls) = (FixedBitSet::with_capacity(graph.nodes.len()), false);
        for &member in
            repeated.blocks.iter().filter(|&&it| graph[it].frequency >= graph[block].frequency * USUAL)
        {
            let nodes = graph[member].nodes.iter().map(|&id| &graph[id]);
            often_calls |= nodes.clone().any(|node| matches!(node.op, Op::Call(_)));
            used.extend(nodes.flat_map(Node::operands).chain(&graph[member].args).map(|id| id.index()));
        }
        let is_crowded = plan.len() + graph[block].parameters.len() > MAX_IDLE_REGISTERS;
        for (id, is_in_register, word) in &mut plan {
            *is_in_register = !often_calls && (used[id.index()] || word.is_none() && !is_crowded);
            if !*is_in_register && word.is_none() {
                *word = Some(words.take_any(self.width(*id)));
            }
        }
        plan
    }

    /// Ends the current block, which is the end of `from`, by jumping to `entrance`.
    fn pass_through(&mut self, from: BlockId, entrance: &Entrance) {
        let mut arguments = Vec::from_iter(entrance.passes_fp.then(|| self.address_of_word(0)));
        let passed = entrance
            .homes
            .iter()
            .filter(|it| it.2)
            .map(|it| it.0)
            .chain(self.graph[from].args.iter().copied());
        arguments.extend(passed.map(|id| self.value(id)));
        let moves = entrance.homes.iter().filter(|(id, home, _)| home.word != self.homes[id.index()].word);
        let moves = Vec::from_iter(moves.filter_map(|&(id, home, _)| Some((id, home.word?))));
        // One may be on its way to the word that another is in.
        for &(id, _) in &moves {
            self.value(id);
        }
        moves.into_iter().for_each(|(id, word)| self.save_at(id, word));
        self.clif.jump(entrance.label, &arguments);
    }
}
