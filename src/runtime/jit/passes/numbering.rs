//! Value numbering: nothing is computed, loaded or tested again while its answer is at hand. A load also
//! finds what was stored there, or what the object was made with.
//!
//! Nothing is kept across a call, since it would have to be saved, and might keep garbage alive.

use std::mem::{Discriminant, discriminant};

use smallvec::SmallVec;

use crate::runtime::heap::Value;
use crate::runtime::heap::layout::Layout;
use crate::runtime::jit::ir::*;

/// The oldest answers are forgotten beyond this many.
const MAX_KNOWN: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Question {
    Load(Place),
    Test(Test),
    Fixnum(FixnumOp),
    Float(FloatOp),
    Conversion(Discriminant<Op>),
    /// The object is in the nursery, and newer than any continuation.
    IsNew,
}

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Value(Id),
    Outcome(bool),
}

#[derive(Clone, Copy, PartialEq)]
struct Known {
    question: Question,
    args: [Option<Id>; 2],
    answer: Answer,
}

#[derive(Clone, Default)]
struct Table(Vec<Known>);

fn padded(args: &[Id]) -> [Option<Id>; 2] {
    [args.first().copied(), args.get(1).copied()]
}

impl Table {
    fn get(&self, question: Question, args: &[Id]) -> Option<Answer> {
        let args = padded(args);
        self.0.iter().rfind(|it| it.args == args && it.question == question).map(|it| it.answer)
    }

    fn add(&mut self, question: Question, args: &[Id], answer: Answer) {
        if self.0.len() == MAX_KNOWN {
            self.0.drain(..MAX_KNOWN / 4);
        }
        self.0.push(Known { question, args: padded(args), answer });
    }

    fn add_outcome(&mut self, test: Test, args: &[Id], outcome: bool) {
        // `types` sees to the first, and the others are of the stack.
        if !matches!(test, Test::Is(_)) && !args.is_empty() {
            self.add(Question::Test(test), args, Answer::Outcome(outcome));
        }
    }

    /// Forgets what the node `id` may change.
    fn forget(&mut self, graph: &Graph, id: Id) {
        match graph[id].op {
            ref op if op.is_call() => self.0.clear(),
            ref op if op.changes_anything() => self.0.retain(|known| match known.question {
                Question::Load(place) => !place.is_mutable(),
                question => question != Question::Test(Test::IsNarrow),
            }),
            Op::Store(place, _) => {
                let args = &graph[id].args;
                let is_elsewhere = |known: &Known| {
                    let mut pairs =
                        known.args.into_iter().flatten().zip(args.iter().map(|&it| graph.resolve(it)));
                    pairs.any(|(a, b)| graph.outcome(Test::Same, &[a, b], |id| graph[id].of) == Some(false))
                };
                self.0.retain(|it| {
                    !matches!(it.question, Question::Load(other) if place.overlaps(other)) || is_elsewhere(it)
                });
            }
            _ => {}
        }
    }
}

pub fn number_values(graph: &mut Graph) {
    let flow = Flow::of(graph);
    // On the way into a block that a branch leads to, and on the way out of one that jumps.
    let (mut entered, mut left) =
        (vec![None; graph.blocks.len()], vec![Table::default(); graph.blocks.len()]);
    for &block in &flow.order {
        let mut table =
            entered[block.index()].take().unwrap_or_else(|| merge(graph, &flow, block, &mut left));
        let mut kept = Vec::with_capacity(graph[block].nodes.len());
        for id in std::mem::take(&mut graph[block].nodes) {
            if visit(graph, &mut table, &kept, id) {
                kept.push(id);
            }
        }
        graph[block].nodes = kept;
        graph.resolve_end(block);
        if let End::Branch(test, mut targets) = graph[block].end {
            let (test, args, is_opposite) = graph.plainer_test(&graph[block].nodes, test, &graph[block].args);
            targets.rotate_left(is_opposite.into());
            graph.end(block, End::Branch(test, targets), &args);
            if let Some(Answer::Outcome(outcome)) = table.get(Question::Test(test), &args) {
                graph.end(block, End::Jump(targets[usize::from(!outcome)]), &[]);
            }
            for (target, outcome) in targets.into_iter().zip([true, false]) {
                entered[target.index()].insert(table.clone()).add_outcome(test, &args, outcome);
            }
        } else if let End::Switch(..) = graph[block].end {
            for target in graph[block].successors() {
                entered[target.index()] = Some(table.clone());
            }
        } else {
            left[block.index()] = table;
        }
    }
    graph.settle(&flow.order);
}

fn merge(graph: &Graph, flow: &Flow, block: BlockId, left: &mut [Table]) -> Table {
    let Some((first, others)) = flow.ways_in(block).0.split_first() else { return Table::default() };
    let mut table = std::mem::take(&mut left[first.index()]);
    table.0.retain(|known| others.iter().all(|other| left[other.index()].0.contains(known)));
    match flow.loop_at(block) {
        Some(repeated) if repeated.is_natural => repeated.nodes(graph).for_each(|id| table.forget(graph, id)),
        Some(_) => table.0.clear(),
        None => {}
    }
    table
}

/// Returns whether the node stays. `earlier` are those before it in its block.
fn visit(graph: &mut Graph, table: &mut Table, earlier: &[Id], id: Id) -> bool {
    if graph[id].state.is_some() || graph[id].op.is_call() {
        table.forget(graph, id);
        return true;
    }
    graph.resolve_args(id);
    let (op, args) = (graph[id].op.clone(), graph[id].args.clone());
    graph[id].of = graph[id].of.meet(graph.assumed_type(&op, &args));
    if let Some(known) = graph.known_result(&op, &args, graph[id].of) {
        graph.replace(id, known);
        return false;
    }
    let question = match op {
        Op::Guard(test, holds, blame) => {
            let (test, args, is_opposite) = graph.plainer_test(earlier, test, &args);
            let holds = holds != is_opposite;
            if table.get(Question::Test(test), &args) == Some(Answer::Outcome(holds)) {
                return false;
            }
            table.add_outcome(test, &args, holds);
            (graph[id].op, graph[id].args) = (Op::Guard(test, holds, blame), args);
            return true;
        }
        Op::Store(place, has_barrier) => {
            table.forget(graph, id);
            let (value, address) = (args[args.len() - 1], &args[..args.len() - 1]);
            graph[id].op = Op::Store(
                place,
                has_barrier && table.get(Question::IsNew, &address[..address.len().min(1)]).is_none(),
            );
            table.add(Question::Load(place), address, Answer::Value(value));
            return true;
        }
        Op::Allocate(layout) => {
            table.add(Question::IsNew, &[id], Answer::Outcome(true));
            // A field that has yet to be tied holds this.
            let is_filled = |value: Id| graph.value(value) != Some(Value::ABSENT);
            for (place, &value) in mutable_places(layout).into_iter().zip(&args).filter(|it| is_filled(*it.1))
            {
                table.add(Question::Load(place), &[id], Answer::Value(value));
            }
            return true;
        }
        Op::Load(place) => Question::Load(place),
        Op::Fixnum(op) => Question::Fixnum(op),
        Op::Float(op) => Question::Float(op),
        Op::ToFloat | Op::ToFixnum | Op::UnboxFloat(_) | Op::CharToInteger | Op::IntegerToChar => {
            Question::Conversion(discriminant(&op))
        }
        _ => return true,
    };
    if let Some(Answer::Value(known)) = table.get(question, &args) {
        graph.replace(id, known);
        return false;
    }
    table.add(question, &args, Answer::Value(id));
    true
}

fn mutable_places(layout: Layout) -> SmallVec<[Place; 4]> {
    match Class::of_layout(layout) {
        Class { kinds: Kinds::PAIR, .. } => SmallVec::from_slice(&[Place::Car, Place::Cdr]),
        Class { kinds: Kinds::BOX, .. } => SmallVec::from_slice(&[Place::Box]),
        Class { kinds: Kinds::RECORD, id: of } => (0..layout.header.map_or(0, |header| header.length()))
            .map(|index| Place::Field { of, index })
            .collect(),
        _ => SmallVec::new(),
    }
}
