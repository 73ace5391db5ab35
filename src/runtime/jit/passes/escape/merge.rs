//! Where ways meet. An object stays virtual if it is so on all of them, with a parameter for each field
//! that differs. So do different objects of one layout that nothing else refers to.
//!
//! A loop is taken to keep what its ways in have. If a jump back does not, the analysis starts again.

use super::{Analysis, Object, Objects};
use crate::runtime::heap::layout::Layout;
use crate::runtime::jit::ir::*;

/// What every way into a block has to bring in one place.
#[derive(Clone)]
enum Shape {
    /// Any value, for this parameter.
    Value(Id),
    /// This very one.
    Same(Id),
    /// A virtual object that nothing else refers to, which is then named by this value.
    Merged(Id, Layout, Vec<Shape>),
}

#[derive(Clone, Default)]
pub struct Meeting {
    /// For the parameters that the block had.
    parameters: Vec<(Id, Shape)>,
    /// The fields of the objects that are virtual on all the ways.
    kept: Vec<(Id, Layout, Vec<Shape>)>,
    /// The addresses of those that are real.
    real: Vec<(Id, Shape)>,
}

/// What a way lacks: it has to materialise this object.
struct Unmet(BlockId, Id);

struct Planner<'p> {
    graph: &'p mut Graph,
    left: &'p [Objects],
    ways: &'p [BlockId],
    /// These keep their names, which is how it is seen that they escape.
    continuations: &'p [Id],
    /// For each way, `Objects::references` of all that is live.
    references: Vec<Vec<Id>>,
    is_loop: bool,
    /// Whether objects may stay virtual here at all.
    is_natural: bool,
    meeting: Meeting,
    visited: Vec<Id>,
}

impl Planner<'_> {
    fn objects(&self, way: usize) -> &Objects {
        &self.left[self.ways[way].index()]
    }

    fn all_real(&self, values: &[Id]) -> Result<(), Unmet> {
        let virtual_way =
            (0..values.len()).find(|&way| self.objects(way).virtual_object(values[way]).is_some());
        virtual_way.map_or(Ok(()), |way| Err(Unmet(self.ways[way], values[way])))
    }

    /// The layout of `values`, if they are all virtual and alike.
    fn common_layout(&self, values: &[Id]) -> Option<Layout> {
        let layout = |way: usize| self.objects(way).virtual_object(values[way]).map(|it| it.0);
        layout(0).filter(|&first| self.is_natural && (1..values.len()).all(|way| layout(way) == Some(first)))
    }

    /// Plans for an object that has one name on all the ways.
    fn keep(&mut self, id: Id) -> Result<(), Unmet> {
        if self.objects(0).get(id).is_none() || self.visited.contains(&id) {
            return Ok(());
        }
        self.visited.push(id);
        let values = vec![id; self.ways.len()];
        if let Some(layout) = self.common_layout(&values) {
            // Only a closure is sure to keep its fields.
            let may_change = self.is_loop && Class::of_layout(layout).kinds != Kinds::CLOSURE;
            let fields = self.fields(&values, may_change)?;
            self.meeting.kept.push((id, layout, fields));
            return Ok(());
        }
        self.all_real(&values)?;
        let shape = match self.objects(0).get(id) {
            Some(&Object::Real(real))
                if self.is_natural
                    && (1..values.len())
                        .all(|way| self.objects(way).get(id) == Some(&Object::Real(real))) =>
            {
                Shape::Same(real)
            }
            _ => Shape::Value(self.graph.node(Op::Parameter, &[], self.graph[id].of)),
        };
        self.meeting.real.push((id, shape));
        Ok(())
    }

    fn fields(&mut self, values: &[Id], may_change: bool) -> Result<Vec<Shape>, Unmet> {
        let of_way =
            |way: usize| self.objects(way).virtual_object(values[way]).map_or(Ids::new(), |it| it.1.clone());
        let fields = Vec::from_iter((0..values.len()).map(of_way));
        let column = |index: usize| Vec::from_iter(fields.iter().map(|fields| fields[index]));
        (0..fields[0].len()).map(|index| self.shape(&column(index), None, may_change)).collect()
    }

    /// Plans for a place that has one of `values` on each way. A `parameter` is for the place already.
    fn shape(&mut self, values: &[Id], parameter: Option<Id>, may_change: bool) -> Result<Shape, Unmet> {
        let is_virtual = self.objects(0).virtual_object(values[0]).is_some();
        if parameter.is_none() && (!may_change || is_virtual) && values.iter().all(|&it| it == values[0]) {
            self.keep(values[0])?;
            return Ok(Shape::Same(values[0]));
        }
        let name = parameter.unwrap_or_else(|| self.graph.node(Op::Parameter, &[], Type::ANY));
        let is_alone = |way: usize| self.references[way].iter().filter(|&&it| it == values[way]).count() == 1;
        let may_rename = |way: usize| is_alone(way) && !self.continuations.contains(&values[way]);
        match self.common_layout(values).filter(|_| (0..values.len()).all(may_rename)) {
            Some(layout) => {
                self.graph[name].of = Class::of_layout(layout).into();
                Ok(Shape::Merged(name, layout, self.fields(values, self.is_loop)?))
            }
            None => self.all_real(values).map(|()| Shape::Value(name)),
        }
    }
}

impl Shape {
    /// Adds its parameters to the block and its objects to `objects`, and returns what it is known by there.
    fn install(&self, parameters: &mut Vec<Id>, objects: &mut Objects) -> Id {
        match *self {
            Shape::Value(id) => *parameters.push_mut(id),
            Shape::Same(id) => id,
            Shape::Merged(id, layout, ref fields) => {
                let fields = fields.iter().map(|field| field.install(parameters, objects)).collect();
                objects.set(id, Object::Virtual(layout, fields));
                id
            }
        }
    }
}

impl Analysis<'_> {
    fn live_values(&self, block: BlockId) -> impl Iterator<Item = Id> {
        self.liveness.on_entry(block).map(|id| self.graph.resolve(id))
    }

    fn references(&self, from: BlockId, block: BlockId) -> Vec<Id> {
        self.left[from.index()]
            .references(self.live_values(block).chain(self.graph[from].args.iter().copied()))
    }

    fn materialise_at_end(&mut self, block: BlockId, id: Id) -> Id {
        let mut objects = std::mem::take(&mut self.left[block.index()]);
        let real = self.materialise(&mut objects, block, id);
        self.left[block.index()] = objects;
        real
    }

    fn plan(&mut self, block: BlockId) -> Result<Meeting, Unmet> {
        let (ways, back) = self.flow.ways_in(block);
        let live = Vec::from_iter(self.live_values(block));
        let mut planner = Planner {
            references: ways.iter().map(|&from| self.references(from, block)).collect(),
            graph: &mut self.graph,
            left: &self.left,
            ways,
            continuations: self.continuations,
            is_loop: !back.is_empty(),
            is_natural: back.iter().all(|&from| self.flow.dominates(block, from)),
            meeting: Meeting::default(),
            visited: Vec::new(),
        };
        let parameters = planner.graph[block].parameters.clone();
        let column =
            |graph: &Graph, index: usize| Vec::from_iter(ways.iter().map(|&from| graph[from].args[index]));
        for &(_, id) in self.needed.iter().filter(|it| it.0 == block) {
            let index = parameters.iter().position(|&it| it == id);
            planner.all_real(&index.map_or(vec![id; ways.len()], |index| column(planner.graph, index)))?;
        }
        for id in live {
            planner.keep(id)?;
        }
        for (index, parameter) in parameters.into_iter().enumerate() {
            let shape = planner.shape(&column(planner.graph, index), Some(parameter), planner.is_loop)?;
            planner.meeting.parameters.push((parameter, shape));
        }
        Ok(planner.meeting)
    }

    /// Joins the jumps to `block` that come before it, and returns the objects there.
    pub(super) fn meet(&mut self, block: BlockId) -> Objects {
        let ways = self.flow.ways_in(block).0;
        if ways.is_empty() {
            return Objects::default();
        }
        let types = Vec::from_iter(self.graph[block].parameters.iter().map(|&it| (it, self.graph[it].of)));
        let meeting = loop {
            match self.plan(block) {
                Ok(meeting) => break meeting,
                Err(Unmet(from, id)) => _ = self.materialise_at_end(from, id),
            }
            types.iter().for_each(|&(parameter, of)| self.graph[parameter].of = of);
        };
        for &from in ways {
            let unmet = self.bring(from, block, &meeting);
            debug_assert!(unmet.is_empty(), "the plan was made for these ways");
        }
        let (mut parameters, mut objects) = (Vec::new(), Objects::default());
        for (_, shape) in &meeting.parameters {
            shape.install(&mut parameters, &mut objects);
        }
        for (id, layout, fields) in &meeting.kept {
            Shape::Merged(*id, *layout, fields.clone()).install(&mut parameters, &mut objects);
        }
        for (id, shape) in &meeting.real {
            let real = shape.install(&mut parameters, &mut objects);
            objects.set(*id, Object::Real(real));
        }
        self.graph[block].parameters = parameters;
        if self.flow.is_head(block) {
            self.heads.push((block, meeting));
        }
        objects
    }

    pub(super) fn jump_back(&mut self, from: BlockId, head: BlockId) {
        let meeting = self.heads.iter().find(|it| it.0 == head).expect("a loop's head comes first").1.clone();
        for id in self.bring(from, head, &meeting) {
            self.needed.insert((head, id));
        }
    }

    /// Gives the jump at the end of `from` the arguments that `meeting` wants. Returns the parameters and
    /// the objects that are not in the shape that it wants.
    fn bring(&mut self, from: BlockId, block: BlockId, meeting: &Meeting) -> Vec<Id> {
        let given = self.graph[from].args.clone();
        let mut places = Vec::from_iter(
            meeting.parameters.iter().zip(given).map(|((id, shape), value)| (*id, shape.clone(), value)),
        );
        places.extend(
            meeting
                .kept
                .iter()
                .map(|(id, layout, fields)| (*id, Shape::Merged(*id, *layout, fields.clone()), *id)),
        );
        places.extend(
            meeting
                .real
                .iter()
                .filter(|it| matches!(it.1, Shape::Value(_)))
                .map(|(id, shape)| (*id, shape.clone(), *id)),
        );
        // Materialising one argument may undo another's shape, so shapes are checked only afterwards.
        let mut args = Ids::new();
        for (_, shape, value) in &places {
            self.gather(from, shape, *value, &mut args);
        }
        let (objects, references) = (&self.left[from.index()], self.references(from, block));
        let is_kept = |id: Id| meeting.kept.iter().any(|it| it.0 == id);
        let unmet = places
            .iter()
            .filter(|(id, shape, value)| !has_shape(objects, &references, shape, *value, is_kept(*id)));
        let unmet = unmet.map(|place| place.0).collect();
        self.graph[from].args = args;
        unmet
    }

    fn gather(&mut self, from: BlockId, shape: &Shape, value: Id, args: &mut Ids) {
        match shape {
            Shape::Value(_) => args.push(self.materialise_at_end(from, value)),
            Shape::Same(_) => {}
            Shape::Merged(_, _, shapes) => {
                let fields =
                    self.left[from.index()].virtual_object(value).map_or(Ids::new(), |it| it.1.clone());
                for (shape, field) in shapes.iter().zip(fields) {
                    self.gather(from, shape, field, args);
                }
            }
        }
    }
}

fn has_shape(objects: &Objects, references: &[Id], shape: &Shape, value: Id, may_be_shared: bool) -> bool {
    match shape {
        Shape::Value(_) => true,
        Shape::Same(id) => *id == value,
        Shape::Merged(_, wanted, shapes) => objects.virtual_object(value).is_some_and(|(layout, fields)| {
            layout == *wanted
                && (may_be_shared || references.iter().filter(|&&it| it == value).count() == 1)
                && shapes
                    .iter()
                    .zip(fields)
                    .all(|(shape, &field)| has_shape(objects, references, shape, field, false))
        }),
    }
}
