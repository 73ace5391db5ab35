//! Moves out of a loop the checks of types, and the loads, that would give the same on every turn. A value
//! that goes round the loop is checked on the way in if each turn keeps its type.
//!
//! It is a guess that the loop would have made those checks, so a loop whose guesses fail is left alone.

use fixedbitset::FixedBitSet;

use crate::runtime::jit::build::Builder;
use crate::runtime::jit::ir::*;
use crate::runtime::vm::native::Cause;

/// The share of a loop's turns that a block has to be in.
const USUAL: f32 = 0.3;
/// Each takes a machine register throughout the loop.
const MAX_HOISTED_VALUES: usize = 3;
/// Values are hoisted only out of a loop that usually makes this many turns.
const MIN_TURNS: f32 = 4.0;

/// A loop over a list may well start with no pair, but these are what they are even if it makes no turn.
fn is_steady(class: Class) -> bool {
    let steady =
        Kinds::FIXNUM | Kinds::FLONUM | Kinds::VECTOR | Kinds::BYTES | Kinds::STRING | Kinds::CLOSURE;
    class.kinds.is_within(steady | Kinds::RECORD | Kinds::CHAR)
}

/// What the object has to be for a load from `place`, if that may be done ahead of the loop's own checks.
fn owner(place: Place) -> Option<Class> {
    Some(match place {
        Place::Captured { code, .. } => Class::closure(code),
        Place::Field { of: Some(id), .. } => Class::record(id),
        Place::VectorLength => Kinds::VECTOR.into(),
        Place::Box => Kinds::BOX.into(),
        Place::Global(_) => Kinds::ANY.into(),
        _ => return None,
    })
}

struct Hoister<'h> {
    graph: &'h mut Graph,
    /// The one way in, where hoisted nodes go.
    before: BlockId,
    blame: Blame,
    /// The values that are defined in the loop.
    varying: FixedBitSet,
    /// What has been checked before the loop.
    checked: Vec<(Id, Class)>,
    /// The nodes of the loop that have effects.
    effects: Vec<Id>,
    values: usize,
}

impl Builder<'_> {
    /// Returns whether anything has changed.
    pub(super) fn hoist_invariants(&mut self) -> bool {
        let (graph, mut has_changed) = (&mut self.graph, false);
        let flow = Flow::of(graph);
        // Inner loops first, so that what leaves one may leave the next.
        for &head in flow.order.iter().rev() {
            let site = graph[head].head.filter(|&site| !self.vm.feedback(site).has_deoptimised);
            let (Some(site), &[before]) = (site, flow.ways_in(head).0) else { continue };
            let Some(repeated) = flow.loop_at(head).filter(|it| it.is_natural) else { continue };
            let mut varying = FixedBitSet::with_capacity(graph.nodes.len());
            varying.extend(repeated.nodes(graph).map(Id::index));
            varying.extend(
                repeated.blocks.iter().flat_map(|&block| &graph[block].parameters).map(|id| id.index()),
            );
            let effects = repeated.nodes(graph).filter(|&id| graph[id].op.has_effect()).collect();
            let (blame, length) = (Blame { site, cause: Cause::Guess }, graph[before].nodes.len());
            let mut hoister =
                Hoister { graph, before, blame, varying, checked: Vec::new(), effects, values: 0 };
            let least = hoister.graph[head].frequency * USUAL;
            for &block in &repeated.blocks {
                if hoister.graph[block].frequency >= least {
                    let mut nodes = std::mem::take(&mut hoister.graph[block].nodes);
                    nodes.retain(|&id| !hoister.hoist(id, head, flow.ways_in(head).1));
                    hoister.graph[block].nodes = nodes;
                }
            }
            has_changed |= graph[before].nodes.len() > length;
        }
        has_changed
    }
}

impl Hoister<'_> {
    fn is(&self, id: Id, class: Class) -> bool {
        self.graph[id].of.is(class)
            || self.checked.iter().any(|&(checked, known)| checked == id && Type::from(known).is(class))
    }

    fn check(&mut self, id: Id, class: Class) {
        if !self.is(id, class) {
            self.graph.append(self.before, Op::Guard(Test::Is(class), true, self.blame), &[id], Type::ANY);
            self.checked.push((id, class));
        }
    }

    /// Returns whether the node has left the loop. A guard stays, for `types` to drop.
    fn hoist(&mut self, id: Id, head: BlockId, back: &[BlockId]) -> bool {
        let (op, args) = (self.graph[id].op.clone(), self.graph[id].args.clone());
        let is_invariant = args.iter().all(|arg| !self.varying.contains(arg.index()));
        let may_change = |place: Place| {
            self.effects.iter().any(|&effect| match self.graph[effect].op {
                Op::Store(other, _) => place.overlaps(other),
                ref op => op.is_call() || op.changes_anything() && place.is_mutable(),
            })
        };
        match op {
            Op::Guard(Test::Is(class), true, _) if is_steady(class) => {
                if let Some(index) = self.graph[head].parameters.iter().position(|&it| it == args[0]) {
                    let keeps = |&from: &BlockId| {
                        [self.graph[from].args[index]]
                            .iter()
                            .all(|&it| it == args[0] || self.graph[it].of.is(class))
                    };
                    if back.iter().all(keeps) {
                        self.check(self.graph[self.before].args[index], class);
                    }
                } else if is_invariant {
                    self.check(args[0], class);
                }
                return false;
            }
            _ if !is_invariant
                || self.values == MAX_HOISTED_VALUES
                || self.graph[head].frequency < self.graph[self.before].frequency * MIN_TURNS =>
            {
                return false;
            }
            Op::Load(place) if let Some(class) = owner(place).filter(|_| !may_change(place)) => {
                args.iter().for_each(|&object| self.check(object, class));
            }
            Op::UnboxFloat(false) if !may_change(Place::Length) => self.check(args[0], Kinds::FLOAT.into()),
            _ => return false,
        }
        self.values += usize::from(!self.graph[id].is_float);
        self.varying.remove(id.index());
        self.graph[self.before].nodes.push(id);
        true
    }
}
