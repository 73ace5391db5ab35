//! Partial escape analysis and scalar replacement (Stadler, Würthinger and Mössenböck).
//!
//! A new object starts *virtual*: it is not allocated, and its fields are values like any other. It is
//! *materialised* on each path where something first needs its address. A state only describes it.
//!
//! What waits for a call is materialised, since a continuation may return there twice and has to find the
//! same object. The exception is a continuation that is only jumped to, with the closures that hold it.

mod merge;

use hashbrown::HashSet;

use super::Escaping;
use crate::runtime::heap::Value;
use crate::runtime::heap::layout::Layout;
use crate::runtime::jit::build::Builder;
use crate::runtime::jit::ir::*;

/// The most in one object and those that it holds. Each is a value that every side exit has to store.
const MAX_VIRTUAL_FIELDS: usize = 32;

#[derive(Clone, PartialEq)]
enum Object {
    Virtual(Layout, Ids),
    Real(Id),
}

/// The objects that have been made on the way to some point, each by the value that names it.
#[derive(Clone, Default)]
struct Objects(Vec<(Id, Object)>);

impl Objects {
    fn get(&self, id: Id) -> Option<&Object> {
        self.0.iter().rfind(|entry| entry.0 == id).map(|entry| &entry.1)
    }

    fn virtual_object(&self, id: Id) -> Option<(Layout, &Ids)> {
        if let Object::Virtual(layout, fields) = self.get(id)? { Some((*layout, fields)) } else { None }
    }

    fn set(&mut self, id: Id, object: Object) {
        match self.0.iter_mut().rfind(|entry| entry.0 == id) {
            Some(entry) => entry.1 = object,
            None => self.0.push((id, object)),
        }
    }

    /// The virtual objects that `roots` lead to, each once for every reference to it.
    fn references(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        let is_virtual = |id: &Id| self.virtual_object(*id).is_some();
        let (mut found, mut next) = (Vec::from_iter(roots.into_iter().filter(is_virtual)), 0);
        while let Some(&id) = found.get(next) {
            if let Some((_, fields)) = self.virtual_object(id).filter(|_| !found[..next].contains(&id)) {
                found.extend(fields.iter().copied().filter(is_virtual));
            }
            next += 1;
        }
        found
    }
}

struct Analysis<'a> {
    graph: Graph,
    flow: &'a Flow,
    liveness: &'a Liveness,
    /// The continuations that must not be materialised, and those among them that have been.
    continuations: &'a [Id],
    escaped: Vec<Id>,
    /// At the end of each block.
    left: Vec<Objects>,
    heads: Vec<(BlockId, merge::Meeting)>,
    /// The objects that earlier tries have found a loop to need, by its head.
    needed: &'a mut HashSet<(BlockId, Id)>,
}

impl Builder<'_> {
    /// Returns whether there was anything to do.
    pub(super) fn remove_allocations(&mut self) -> Result<bool, Escaping> {
        let flow = Flow::of(&self.graph);
        let mut nodes = flow.order.iter().flat_map(|&block| &self.graph[block].nodes);
        if !nodes.any(|&id| matches!(self.graph[id].op, Op::Allocate(_))) {
            return Ok(false);
        }
        let (liveness, mut needed) = (Liveness::of(&self.graph, &flow), HashSet::new());
        let continuations = Vec::from_iter(self.extents.iter().map(|extent| extent.continuation));
        self.graph.captured.retain(|_, captured| matches!(captured, Captured::ClosureOf(_)));
        loop {
            let known = needed.len();
            let mut analysis = Analysis {
                graph: self.graph.clone(),
                flow: &flow,
                liveness: &liveness,
                continuations: &continuations,
                escaped: Vec::new(),
                left: vec![Objects::default(); self.graph.blocks.len()],
                heads: Vec::new(),
                needed: &mut needed,
            };
            flow.order.iter().for_each(|&block| analysis.block(block));
            let Analysis { graph, escaped, .. } = analysis;
            if !escaped.is_empty() {
                let extents = self.extents.iter().filter(|extent| escaped.contains(&extent.continuation));
                return Err(Escaping(extents.map(|extent| extent.site).collect()));
            }
            if needed.len() == known {
                self.graph = graph;
                self.graph.settle(&flow.order);
                return Ok(true);
            }
        }
    }
}

impl Analysis<'_> {
    fn block(&mut self, block: BlockId) {
        let mut objects = match self.flow.predecessors(block) {
            &[from] if !matches!(self.graph[from].end, End::Jump(_)) => self.left[from.index()].clone(),
            _ => self.meet(block),
        };
        for id in std::mem::take(&mut self.graph[block].nodes) {
            self.graph.resolve_args(id);
            if self.visit(&mut objects, block, id) {
                self.graph[block].nodes.push(id);
            }
        }
        self.graph.resolve_end(block);
        let mut args = self.graph[block].args.clone();
        match self.graph[block].end {
            End::Jump(_) => {}
            End::Branch(test, targets) => {
                self.graph[block].end = End::Branch(self.test(&mut objects, block, test, &mut args), targets);
            }
            _ => args.iter_mut().for_each(|arg| *arg = self.materialise(&mut objects, block, *arg)),
        }
        self.graph[block].args = args;
        self.left[block.index()] = objects;
        if let End::Jump(head) = self.graph[block].end
            && !self.flow.is_before(block, head)
        {
            self.jump_back(block, head);
        }
    }

    /// The address of `id` if it names an object, which is allocated at the end of `block` if need be.
    fn materialise(&mut self, objects: &mut Objects, block: BlockId, id: Id) -> Id {
        let mut cycles = Vec::new();
        let real = self.allocate(objects, block, id, &mut Vec::new(), &mut cycles);
        for (holder, index, held) in cycles {
            let args = [holder, held].map(|id| self.materialise(objects, block, id));
            self.graph.append(block, Op::Tie(index), &args, Type::ANY);
        }
        real
    }

    /// Fields that lead back to an object on the `path` are left to be filled, and noted in `cycles`.
    fn allocate(
        &mut self,
        objects: &mut Objects,
        block: BlockId,
        id: Id,
        path: &mut Vec<Id>,
        cycles: &mut Vec<(Id, usize, Id)>,
    ) -> Id {
        let (layout, mut fields) = match objects.get(id) {
            None => return id,
            Some(&Object::Real(real)) => return real,
            Some(Object::Virtual(layout, fields)) => (*layout, fields.clone()),
        };
        self.escaped.extend(self.continuations.iter().filter(|&&it| it == id));
        path.push(id);
        for (index, field) in fields.iter_mut().enumerate() {
            if path.contains(field) {
                cycles.push((id, index, std::mem::replace(field, self.graph.constant(Value::ABSENT))));
            } else {
                *field = self.allocate(objects, block, *field, path, cycles);
            }
        }
        path.pop();
        let real = self.graph.append(block, Op::Allocate(layout), &fields, Class::of_layout(layout));
        objects.set(id, Object::Real(real));
        real
    }

    /// A test that needs no virtual object to give the same outcome.
    fn test(&mut self, objects: &mut Objects, block: BlockId, test: Test, args: &mut Ids) -> Test {
        let class =
            |id: Id| objects.virtual_object(id).map(|(layout, _)| Type::from(Class::of_layout(layout)));
        let outcome = match (test, &args[..]) {
            _ if args.iter().all(|&it| class(it).is_none()) => None,
            (Test::Same, [a, b]) => Some(a == b),
            _ => self.graph.outcome(test, args, |id| class(id).unwrap_or(self.graph[id].of)),
        };
        if let Some(outcome) = outcome {
            *args = Ids::from_slice(&[self.graph.constant(Value::bool(outcome))]);
            return Test::Is(Kinds::TRUE.into());
        }
        args.iter_mut().for_each(|arg| *arg = self.materialise(objects, block, *arg));
        test
    }

    /// Returns whether the node stays.
    fn visit(&mut self, objects: &mut Objects, block: BlockId, id: Id) -> bool {
        let mut args = self.graph[id].args.clone();
        let object = args.first().and_then(|&first| objects.virtual_object(first));
        let field =
            |place: Place| place.field_of(object?.0, args.get(1).and_then(|&index| self.graph.fixnum(index)));
        match (self.graph[id].op.clone(), object) {
            (Op::Allocate(layout), _) => {
                objects.set(id, Object::Virtual(layout, args));
                let held = objects.references([id]).into_iter().filter_map(|it| objects.virtual_object(it));
                if held.map(|(_, fields)| fields.len()).sum::<usize>() > MAX_VIRTUAL_FIELDS {
                    self.materialise(objects, block, id);
                }
                return false;
            }
            (Op::Load(place), Some((_, fields))) if let Some(field) = field(place) => {
                self.graph.replace(id, fields[field]);
                return false;
            }
            (Op::Load(Place::VectorLength), Some((Layout { header: Some(header), .. }, _))) => {
                let length = self.graph.constant(Value::small(header.length() as i32));
                self.graph.replace(id, length);
                return false;
            }
            (Op::Store(place, _), Some((layout, fields))) if let Some(field) = field(place) => {
                let mut fields = fields.clone();
                fields[field] = args[args.len() - 1];
                objects.set(args[0], Object::Virtual(layout, fields));
                return false;
            }
            (Op::ValueCount, Some((layout, _))) => {
                let count = Type::from(Class::of_layout(layout)).id_of(Kinds::VALUES).unwrap_or(1);
                let count = self.graph.constant(Value::small(count as i32));
                self.graph.replace(id, count);
                return false;
            }
            (Op::Guard(test, holds, blame), _) => {
                self.graph[id].op = Op::Guard(self.test(objects, block, test, &mut args), holds, blame);
            }
            (Op::Truth(test), _) => self.graph[id].op = Op::Truth(self.test(objects, block, test, &mut args)),
            (op, _) => {
                let operands = self.graph[id].operands().len();
                for arg in &mut args[..operands] {
                    *arg = self.materialise(objects, block, *arg);
                }
                if op.is_call() {
                    self.materialise_waiting(objects, block, &args[operands..]);
                }
                self.note_outliving_continuations(objects, id);
                let described = self.describe(objects, &mut args, operands);
                self.graph[id].state.iter_mut().for_each(|state| state.objects.clone_from(&described));
            }
        }
        self.graph[id].args = args;
        true
    }

    fn materialise_waiting(&mut self, objects: &mut Objects, block: BlockId, values: &[Id]) {
        for id in objects.references(values.iter().copied()) {
            let is_closure =
                objects.virtual_object(id).is_some_and(|it| Class::of_layout(it.0).kinds == Kinds::CLOSURE);
            if !is_closure || !objects.references([id]).iter().any(|it| self.continuations.contains(it)) {
                self.materialise(objects, block, id);
            }
        }
    }

    /// A continuation is rebuilt from its control frame, so it escapes if a state holds it without that.
    fn note_outliving_continuations(&mut self, objects: &Objects, node: Id) {
        if self.continuations.is_empty() {
            return;
        }
        let frames = self.graph[node].frames();
        let waits = |id: &Id| frames.controls().any(|values| values.contains(id));
        let held = objects.references(frames.values.iter().copied());
        self.escaped.extend(held.into_iter().filter(|id| self.continuations.contains(id) && !waits(id)));
    }

    /// Makes the state whose values are `args[first..]` describe its virtual objects, and returns those.
    fn describe(&mut self, objects: &Objects, args: &mut Ids, first: usize) -> Vec<(Layout, usize)> {
        let (mut named, mut layouts, mut next) = (Vec::new(), Vec::new(), first);
        while let Some(&id) = args.get(next) {
            match objects.get(id) {
                None => {}
                Some(&Object::Real(real)) => args[next] = real,
                Some(Object::Virtual(layout, fields)) => {
                    let index = named.iter().position(|&it| it == id).unwrap_or_else(|| {
                        named.push(id);
                        layouts.push((*layout, fields.len()));
                        args.extend_from_slice(fields);
                        named.len() - 1
                    });
                    args[next] = self.graph.node(Op::Described(index), &[], Type::ANY);
                }
            }
            next += 1;
        }
        layouts
    }
}
