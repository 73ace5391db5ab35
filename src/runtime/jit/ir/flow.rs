//! Analyses of control flow: order, dominators, loops and liveness. Each is out of date once the graph changes.

use std::cell::OnceCell;

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::{BlockId, End, Graph, Id};

const UNREACHED: u32 = u32::MAX;

pub struct Flow {
    /// The blocks that can be reached, in reverse postorder.
    pub order: Vec<BlockId>,
    position: Vec<u32>,
    /// In that order.
    predecessors: Vec<SmallVec<[BlockId; 2]>>,
    /// Few passes need them.
    dominators: OnceCell<Vec<BlockId>>,
}

pub struct Loop {
    /// In reverse postorder, with the head first if it is natural.
    pub blocks: Vec<BlockId>,
    /// Every way in is through its head. Otherwise `blocks` has all that lead to it, too.
    pub is_natural: bool,
}

impl Flow {
    pub fn of(graph: &Graph) -> Flow {
        let count = graph.blocks.len();
        let (mut order, mut position) = (Vec::with_capacity(count), vec![UNREACHED; count]);
        let mut path = SmallVec::<[_; 32]>::from_iter([(BlockId::ENTRY, graph[BlockId::ENTRY].successors())]);
        position[0] = 0;
        while let Some((block, successors)) = path.last_mut() {
            match successors.pop() {
                Some(next) if position[next.index()] == UNREACHED => {
                    position[next.index()] = 0;
                    path.push((next, graph[next].successors()));
                }
                Some(_) => {}
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        let mut predecessors = vec![SmallVec::new(); count];
        for (index, &block) in order.iter().enumerate() {
            position[block.index()] = index as u32;
            for next in graph[block].successors() {
                predecessors[next.index()].push(block);
            }
        }
        Flow { order, position, predecessors, dominators: OnceCell::new() }
    }

    /// Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
    fn find_dominators(&self) -> Vec<BlockId> {
        let mut dominators = vec![BlockId(UNREACHED); self.position.len()];
        dominators[0] = BlockId::ENTRY;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                let known =
                    self.predecessors(block).iter().filter(|it| dominators[it.index()].0 != UNREACHED);
                let dominator = known.copied().reduce(|a, b| self.common_dominator(&dominators, a, b));
                let dominator = dominator.unwrap_or(BlockId::ENTRY);
                changed |= std::mem::replace(&mut dominators[block.index()], dominator) != dominator;
            }
            // One sweep is enough unless there is a loop with two ways in.
            let is_natural = |&block: &BlockId| {
                self.ways_in(block)
                    .1
                    .iter()
                    .all(|&from| self.common_dominator(&dominators, block, from) == block)
            };
            changed &= !self.order.iter().all(is_natural);
        }
        dominators
    }

    fn common_dominator(&self, dominators: &[BlockId], mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            let later = if self.is_before(a, b) { &mut b } else { &mut a };
            *later = dominators[later.index()];
        }
        a
    }

    pub fn is_before(&self, a: BlockId, b: BlockId) -> bool {
        self.position[a.index()] < self.position[b.index()]
    }

    pub fn dominates(&self, a: BlockId, mut b: BlockId) -> bool {
        let dominators = self.dominators.get_or_init(|| self.find_dominators());
        while self.is_before(a, b) {
            b = dominators[b.index()];
        }
        a == b
    }

    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block.index()]
    }

    /// The predecessors that come before `block`, and those that jump back to it.
    pub fn ways_in(&self, block: BlockId) -> (&[BlockId], &[BlockId]) {
        let all = self.predecessors(block);
        all.split_at(all.partition_point(|&from| self.is_before(from, block)))
    }

    pub fn is_head(&self, block: BlockId) -> bool {
        !self.ways_in(block).1.is_empty()
    }

    /// `None` unless something jumps back to `head`.
    pub fn loop_at(&self, head: BlockId) -> Option<Loop> {
        let mut pending = self.ways_in(head).1.to_vec();
        if pending.is_empty() {
            return None;
        }
        let mut members = FixedBitSet::with_capacity(self.order.len());
        members.insert(self.position[head.index()] as usize);
        while let Some(block) = pending.pop() {
            if !members.put(self.position[block.index()] as usize) {
                pending.extend(self.predecessors(block));
            }
        }
        Some(Loop {
            blocks: members.ones().map(|index| self.order[index]).collect(),
            is_natural: !members[0],
        })
    }
}

impl Loop {
    pub fn nodes<'g>(&'g self, graph: &'g Graph) -> impl Iterator<Item = Id> + 'g {
        self.blocks.iter().flat_map(|&block| graph[block].nodes.iter().copied())
    }
}

/// The values that are live on the way into each block, apart from its parameters and constants.
pub struct Liveness(Vec<FixedBitSet>);

impl Liveness {
    pub fn of(graph: &Graph, flow: &Flow) -> Liveness {
        let mut liveness = Liveness(vec![FixedBitSet::new(); graph.blocks.len()]);
        let has_loop = flow.order.iter().any(|&block| flow.is_head(block));
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in flow.order.iter().rev() {
                let mut live = liveness.after_nodes(graph, block);
                for &id in graph[block].nodes.iter().rev() {
                    Liveness::step_back(graph, id, &mut live);
                }
                for parameter in &graph[block].parameters {
                    live.remove(parameter.index());
                }
                changed |= has_loop && flow.is_head(block) && live != liveness.0[block.index()];
                liveness.0[block.index()] = live;
            }
        }
        liveness
    }

    /// What is live just before the end of `block`.
    pub fn after_nodes(&self, graph: &Graph, block: BlockId) -> FixedBitSet {
        let mut live = FixedBitSet::with_capacity(graph.nodes.len());
        for next in graph[block].successors() {
            live.union_with(&self.0[next.index()]);
        }
        if !matches!(graph[block].end, End::Exit(_)) {
            live.extend(graph[block].args.iter().filter(|&&id| !graph.is_floating(id)).map(|id| id.index()));
        }
        live
    }

    /// From what is live after a node to what is live before it.
    pub fn step_back(graph: &Graph, id: Id, live: &mut FixedBitSet) {
        live.remove(id.index());
        for &arg in graph[id].args.iter().filter(|&&arg| !graph.is_floating(arg)) {
            live.insert(arg.index());
        }
    }

    pub fn on_entry(&self, block: BlockId) -> impl Iterator<Item = Id> {
        self.0[block.index()].ones().map(|index| Id(index as u32))
    }
}
