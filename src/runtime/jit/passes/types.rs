//! Finds the type and the range of each value, and what each check adds to those for the code after it.
//! Then it drops the checks whose outcomes follow, with the code that they rule out.
//!
//! It is optimistic, as in Wegman and Zadeck's "Constant Propagation with Conditional Branches": a loop
//! is taken to keep what holds on the way in, until a jump back says otherwise.

use crate::runtime::heap::{FIXNUM_MAX, Value};
use crate::runtime::jit::ir::*;

/// What checks have added to the types of values, in the order of the values.
type Facts = Vec<(Id, Type)>;

struct Inference<'g> {
    graph: &'g mut Graph,
    flow: &'g Flow,
    /// Where each value is defined.
    types: Vec<Type>,
    facts: Facts,
    /// For a block that a branch leads to, those on the way in. `None` if it is not reached.
    entered: Vec<Option<Facts>>,
    /// For a block that jumps, those on the way out.
    left: Vec<Option<Facts>>,
    /// The types are final, so the graph may be changed.
    rewrites: bool,
}

pub fn infer_types(graph: &mut Graph) {
    let flow = Flow::of(graph);
    let heads = Vec::from_iter(flow.order.iter().copied().filter(|&block| flow.is_head(block)));
    let mut types = Vec::from_iter(graph.nodes.iter().map(|node| node.of));
    for parameter in heads.iter().flat_map(|&head| &graph[head].parameters) {
        types[parameter.index()] = Type::NONE;
    }
    let unreached = vec![None; graph.blocks.len()];
    let mut inference = Inference {
        graph,
        flow: &flow,
        types,
        facts: Facts::new(),
        entered: unreached.clone(),
        left: unreached,
        rewrites: false,
    };
    while !heads.is_empty() {
        inference.walk();
        if heads.iter().filter(|&&head| inference.widen(head)).count() == 0 {
            break;
        }
    }
    inference.rewrites = true;
    inference.walk();
    graph.settle(&flow.order);
}

fn look_up(facts: &Facts, id: Id) -> Option<Type> {
    facts.binary_search_by_key(&id, |fact| fact.0).ok().map(|index| facts[index].1)
}

impl Inference<'_> {
    fn type_in(&self, facts: &Facts, id: Id) -> Type {
        let id = self.graph.resolve(id);
        look_up(facts, id).or(self.types.get(id.index()).copied()).unwrap_or(self.graph[id].of)
    }

    fn of(&self, id: Id) -> Type {
        self.type_in(&self.facts, id)
    }

    /// What the parameter with this index gets on those of `ways` that are taken.
    fn incoming(&self, ways: &[BlockId], index: usize) -> Type {
        let of = |&from: &BlockId| {
            Some(self.type_in(self.left[from.index()].as_ref()?, self.graph[from].args[index]))
        };
        ways.iter().filter_map(of).fold(Type::NONE, Type::join)
    }

    /// Makes room in the parameters of a loop for what comes back. Returns whether there was need.
    fn widen(&mut self, head: BlockId) -> bool {
        let mut has_changed = false;
        for (index, &parameter) in self.graph[head].parameters.iter().enumerate() {
            let (old, back) =
                (self.types[parameter.index()], self.incoming(self.flow.ways_in(head).1, index));
            let new = widened(old, back).meet(self.graph[parameter].of);
            has_changed |= std::mem::replace(&mut self.types[parameter.index()], new) != new;
        }
        has_changed
    }

    fn walk(&mut self) {
        self.entered.fill(None);
        self.entered[0] = Some(Facts::new());
        for &block in &self.flow.order {
            let facts = self.entered[block.index()].take().or_else(|| self.merge(block));
            self.left[block.index()] = None;
            if let Some(facts) = facts {
                self.facts = facts;
                self.block(block);
            }
        }
    }

    /// Finds the types of the parameters, and returns what holds on all the ways in.
    fn merge(&mut self, block: BlockId) -> Option<Facts> {
        let (forward, back) = self.flow.ways_in(block);
        let is_natural = back.iter().all(|&from| self.flow.dominates(block, from));
        // Only a loop with another way in can be reached by a jump back alone.
        let ways = if is_natural { forward } else { self.flow.predecessors(block) };
        let mut taken = ways.iter().filter_map(|from| self.left[from.index()].as_ref());
        let mut facts = if is_natural { taken.next()?.clone() } else { Facts::new() };
        for other in taken {
            facts.retain_mut(|(id, of)| look_up(other, *id).map(|other| *of = of.join(other)).is_some());
        }
        for index in 0..self.graph[block].parameters.len() {
            let (parameter, incoming) = (self.graph[block].parameters[index], self.incoming(forward, index));
            let of = match () {
                () if self.graph[block].is_open => Type::ANY,
                () if back.is_empty() => incoming,
                () => widened(self.types[parameter.index()], incoming),
            };
            self.define(parameter, of);
        }
        Some(facts)
    }

    fn define(&mut self, id: Id, of: Type) {
        self.types[id.index()] = of.meet(self.graph[id].of);
        if self.rewrites {
            self.graph[id].of = self.types[id.index()];
        }
    }

    fn learn(&mut self, id: Id, of: Type) {
        let (old, id) = (self.of(id), self.graph.resolve(id));
        let new = old.meet(of);
        match self.facts.binary_search_by_key(&id, |fact| fact.0) {
            Ok(index) => self.facts[index].1 = new,
            Err(index) if new != old => self.facts.insert(index, (id, new)),
            Err(_) => {}
        }
    }

    fn assume(&mut self, test: Test, args: &[Id], holds: bool) {
        match (test, args, holds) {
            (Test::Is(class), &[a], true) => self.learn(a, class.into()),
            (Test::Is(class), &[a], false) => self.learn(a, self.of(a).without(class)),
            (Test::Same, &[a, b], true) => {
                self.learn(a, self.of(b));
                self.learn(b, self.of(a));
            }
            (Test::Same, &[a, b], false) if let Some(n) = self.graph.fixnum(b) => {
                let of = self.of(a);
                self.learn(
                    a,
                    Type { min: of.min + i64::from(of.min == n), max: of.max - i64::from(of.max == n), ..of },
                );
            }
            (Test::Less, &[a, b], _) if self.of(a).is(Kinds::FIXNUM) => {
                let (less, more) = if holds { (a, b) } else { (b, a) };
                self.learn(less, Type::range(FIXNUM_MIN, self.of(more).max - i64::from(holds)));
                self.learn(more, Type::range(self.of(less).min + i64::from(holds), FIXNUM_MAX));
            }
            (Test::Below, &[a, b], true) => self.learn(a, Type::range(0, self.of(b).max - 1)),
            (Test::IsNarrow, &[a], true) => self.learn(a, Kinds::STRING.into()),
            (Test::Extends { .. } | Test::HasRecordType, &[a, ..], true) => {
                self.learn(a, Kinds::RECORD.into())
            }
            _ => {}
        }
    }

    fn outcome(&self, test: Test, args: &[Id]) -> Option<bool> {
        self.graph.outcome(test, args, |id| self.of(id))
    }

    fn block(&mut self, block: BlockId) {
        let mut index = 0;
        while let Some(&id) = self.graph[block].nodes.get(index) {
            index += 1;
            if self.graph[id].state.is_some() && !matches!(self.graph[id].op, Op::Call(_)) {
                continue;
            }
            self.graph.resolve_args(id);
            let Op::Guard(test, holds, blame) = self.graph[id].op else {
                self.node(id);
                continue;
            };
            let args = self.graph[id].args.clone();
            match self.outcome(test, &args) {
                None if self.rewrites => {
                    self.graph[id].op = Op::Guard(self.cheaper_test(test, &args), holds, blame);
                    self.assume(test, &args, holds);
                }
                None => self.assume(test, &args, holds),
                Some(outcome) if outcome == holds && self.rewrites => {
                    index -= 1;
                    self.graph[block].nodes.remove(index);
                }
                Some(outcome) if outcome == holds => {}
                Some(_) => {
                    if self.rewrites {
                        self.graph[block].nodes.truncate(index - 1);
                        self.graph.end(block, End::Exit(blame), &[]);
                    }
                    return;
                }
            }
        }
        self.graph.resolve_end(block);
        self.end(block);
    }

    /// So that the program's own comparison of an index can stand for the check of it.
    fn cheaper_test(&self, test: Test, args: &[Id]) -> Test {
        if test == Test::Below && self.of(args[0]).min >= 0 { Test::Less } else { test }
    }

    fn node(&mut self, id: Id) {
        let node = &self.graph[id];
        let of = match node.op {
            Op::Truth(test) if let Some(outcome) = self.outcome(test, &node.args) => {
                Type::of(Value::bool(outcome))
            }
            _ => self.graph.result_type(&node.op, |index| self.of(node.args[index])),
        };
        self.define(id, of);
        if !self.rewrites {
            return;
        }
        if let Some(value) = self.graph[id].of.only_value().filter(|_| !self.graph[id].op.is_needed()) {
            let constant = self.graph.constant(value);
            return self.graph.replace(id, constant);
        }
        let operands = self.graph[id].operands();
        let Some((first, last)) =
            operands.first().zip(operands.last()).map(|(&a, &b)| (self.of(a), self.of(b)))
        else {
            return;
        };
        match &mut self.graph[id].op {
            Op::Store(_, has_barrier) => *has_barrier &= last.kinds.meets(Kinds::OBJECT),
            Op::UnboxFloat(is_wide) => *is_wide &= first.kinds.meets(Kinds::WIDE_FLOAT),
            Op::Call(call) if let (Callee::Unknown, Some(code)) = (&call.callee, first.code()) => {
                call.callee = Callee::Code(code);
            }
            &mut Op::Fixnum(op @ (FixnumOp::Quotient | FixnumOp::Remainder | FixnumOp::Modulo)) => {
                self.reduce_division(id, op, first.min >= 0);
            }
            _ => {}
        }
    }

    fn reduce_division(&mut self, id: Id, op: FixnumOp, is_natural: bool) {
        let power = self.graph.fixnum(self.graph[id].args[1]).filter(|&n| n > 0 && n.count_ones() == 1);
        let (op, operand) = match (op, power) {
            (FixnumOp::Quotient, Some(n)) if is_natural => (FixnumOp::ShiftRight, Some(n.ilog2().into())),
            (_, Some(n)) if op == FixnumOp::Modulo || is_natural => (FixnumOp::And, Some(n - 1)),
            (FixnumOp::Modulo, None) if is_natural => (FixnumOp::Remainder, None),
            _ => return,
        };
        self.graph[id].op = Op::Fixnum(op);
        if let Some(operand) = operand.and_then(Value::fixnum) {
            self.graph[id].args[1] = self.graph.constant(operand);
        }
    }

    fn end(&mut self, block: BlockId) {
        let args = self.graph[block].args.clone();
        let only = match self.graph[block].end {
            End::Jump(_) => {
                for (index, &arg) in args.iter().enumerate().filter(|_| self.rewrites) {
                    if let Some(value) = self.of(arg).only_value() {
                        self.graph[block].args[index] = self.graph.constant(value);
                    }
                }
                return self.left[block.index()] = Some(std::mem::take(&mut self.facts));
            }
            End::Branch(test, targets) if let Some(outcome) = self.outcome(test, &args) => {
                targets[usize::from(!outcome)]
            }
            End::Branch(test, [yes, no]) => {
                let before = self.facts.clone();
                self.assume(test, &args, true);
                self.entered[yes.index()] = Some(std::mem::replace(&mut self.facts, before));
                self.assume(test, &args, false);
                return self.entered[no.index()] = Some(std::mem::take(&mut self.facts));
            }
            End::Switch(ref cases, otherwise)
                if let Some(key) = self.graph.value(args[0]).or(self.of(args[0]).only_value()) =>
            {
                cases.iter().find(|case| case.0 == key.bits()).map_or(otherwise, |case| case.1)
            }
            _ => {
                for next in self.graph[block].successors() {
                    self.entered[next.index()] = Some(self.facts.clone());
                }
                return;
            }
        };
        self.entered[only.index()] = Some(std::mem::take(&mut self.facts));
        if self.rewrites {
            self.graph.end(block, End::Jump(only), &[]);
        }
    }
}

/// The join of both, with any bound that has moved given up, so that a loop is done in few steps.
fn widened(old: Type, new: Type) -> Type {
    let joined = old.join(new);
    if !old.kinds.meets(Kinds::FIXNUM) {
        return joined;
    }
    let min = if joined.min == old.min {
        old.min
    } else if joined.min >= 0 {
        0
    } else {
        FIXNUM_MIN
    };
    Type { min, max: if joined.max == old.max { old.max } else { FIXNUM_MAX }, ..joined }
}
