//! Making objects and taking them apart.

use super::Builder;
use crate::runtime::heap::layout::{
    CLOSURE_TAG, Header, Kind, LARGE_WORDS, Layout, OBJECT_TAG, PAIR_TAG, VECTOR_TAG,
};
use crate::runtime::heap::{DISPLAY_DEPTH, Value};
use crate::runtime::jit::ir::*;
use crate::runtime::vm::native::Cause;

const PAIR: Layout = Layout { header: None, tag: PAIR_TAG };
/// A longer list is not taken apart in line.
const MAX_KNOWN_LENGTH: usize = 16;

impl Builder<'_> {
    pub(super) fn object(&mut self, kind: Kind, id: u32, fields: &[Id]) -> Id {
        let tag = match kind {
            Kind::Closure => CLOSURE_TAG,
            Kind::Vector => VECTOR_TAG,
            _ => OBJECT_TAG,
        };
        // Every object has two words.
        let padding = [self.small(0)];
        let layout = Layout { header: Some(Header::new(kind, id, fields.len())), tag };
        self.emit(Op::Allocate(layout), if fields.is_empty() { &padding } else { fields })
    }

    /// A list of `items` that ends in `tail`, or is proper.
    pub fn list(&mut self, items: &[Id], tail: Option<Id>) -> Id {
        let tail = tail.unwrap_or_else(|| self.constant(Value::NULL));
        items.iter().rev().fold(tail, |rest, &item| self.emit(Op::Allocate(PAIR), &[item, rest]))
    }

    pub(super) fn values(&mut self, values: &[Id]) -> Id {
        if let &[only] = values { only } else { self.object(Kind::Values, 0, values) }
    }

    /// The value is last among `args`. Returns what such a primitive does.
    pub(super) fn store(&mut self, place: Place, args: &[Id]) -> Id {
        let has_barrier = !matches!(place, Place::Register(_) | Place::Byte | Place::NarrowChar);
        self.emit(Op::Store(place, has_barrier), args);
        self.constant(Value::UNSPECIFIED)
    }

    /// Fills a slot of a closure that has just been made.
    pub(super) fn patch(&mut self, closure: Id, index: usize, value: Id) -> Result<(), Cause> {
        let code = self.of(closure).code().filter(|_| matches!(self.graph[closure].op, Op::Allocate(_)));
        let place = Place::Captured { code: code.ok_or(Cause::Routine)?, index };
        self.graph[closure].args[index] = self.constant(Value::ABSENT);
        self.graph.captured.insert((closure, index), Captured::Value(value));
        self.store(place, &[closure, value]);
        Ok(())
    }

    /// How many pairs were made for `list`, if they all were here. A store may have changed it since.
    pub(super) fn made_length(&self, list: Id) -> Option<usize> {
        let rest = |&pair: &Id| match self.graph[pair].op {
            Op::Allocate(PAIR) => Some(self.graph.resolve(self.graph[pair].args[1])),
            _ => None,
        };
        let mut tails = std::iter::successors(Some(self.graph.resolve(list)), rest).take(MAX_KNOWN_LENGTH);
        tails.position(|tail| self.graph.value(tail) == Some(Value::NULL))
    }

    /// The elements of a list that is guessed to have just so many.
    pub(super) fn all_elements(&mut self, mut list: Id, count: usize) -> Vec<Id> {
        let mut elements = Vec::new();
        for _ in 0..count {
            self.guard(Test::Is(Kinds::PAIR.into()), &[list], true, Cause::Guess);
            elements.push(self.emit(Op::Load(Place::Car), &[list]));
            list = self.emit(Op::Load(Place::Cdr), &[list]);
        }
        self.guard(Test::Is(Kinds::NULL.into()), &[list], true, Cause::Guess);
        elements
    }

    /// So many multiple values, and then a list of the others if it `has_rest`.
    pub(super) fn unpack(&mut self, packed: Id, required: usize, has_rest: bool) -> Vec<Id> {
        let are_several = Test::Is(Kinds::VALUES.into());
        if has_rest {
            let (count, wanted) = (self.emit(Op::ValueCount, &[packed]), self.small(required as i32));
            self.guard(Test::Less, &[count, wanted], false, Cause::Routine);
            // Each is found for itself, so that a list that nothing uses is not made.
            let value =
                |this: &mut Self, index: usize, are_several: bool| match (are_several, index < required) {
                    (true, true) => this.emit(Op::Load(Place::Value(index)), &[packed]),
                    (true, false) => {
                        let all = this.emit(Op::ListOfValues, &[packed]);
                        (0..required).fold(all, |list, _| this.emit(Op::Load(Place::Cdr), &[list]))
                    }
                    (false, true) => packed,
                    (false, false) => this.list(&[packed][required.min(1)..], None),
                };
            let each = |index| {
                self.choose(are_several, &[packed], |this, are_several| value(this, index, are_several))
            };
            return (0..=required).map(each).collect();
        }
        if required == 1 {
            self.guard(are_several, &[packed], false, Cause::Routine);
            return vec![packed];
        }
        self.guard(Test::Is(Class::values(required)), &[packed], true, Cause::Routine);
        self.spread_values(packed, required)
    }

    pub fn spread_values(&mut self, packed: Id, count: usize) -> Vec<Id> {
        (0..count).map(|index| self.emit(Op::Load(Place::Value(index)), &[packed])).collect()
    }

    /// Checks an index of a vector, a string or a bytevector.
    pub(super) fn check_index(&mut self, object: Id, index: Id, length: Place) {
        self.check_type(index, Kinds::FIXNUM);
        let length = self.emit(Op::Load(length), &[object]);
        self.check(Test::Below, &[index, length], true);
    }

    pub(super) fn record_type(&self, of: Id) -> Option<u32> {
        Some(self.graph.value(of)?.as_record_type()?.id())
    }

    /// The test for records of a known type, or its outcome. `None` if the type is too deep in its lineage.
    /// One that nothing extends takes one comparison, and this code is dropped if that changes.
    pub(super) fn record_test(&self, record: Id, id: u32) -> Option<Test> {
        let heap = &self.vm.runtime.heap;
        if let Some(exact) = self.of(record).id_of(Kinds::RECORD).filter(|&exact| heap.is_subtype(exact, id))
        {
            return Some(Test::Is(Class::record(exact)));
        }
        if heap.assume_leaf_type(id) {
            return Some(Test::Is(Class::record(id)));
        }
        let depth = heap.record_shape(id).ancestors.len();
        (depth < DISPLAY_DEPTH).then_some(Test::Extends { id, depth })
    }

    /// Checks the type of a record, and returns the place of a field.
    pub(super) fn record_field(&mut self, record: Id, of: Id, field: Id) -> Option<Place> {
        let index = usize::try_from(self.graph.fixnum(field)?).ok().filter(|&index| index < LARGE_WORDS)?;
        let Some(id) = self.record_type(of) else {
            self.check_type(of, Kinds::RECORD_TYPE);
            self.check(Test::HasRecordType, &[record, of], true);
            self.check_index(record, field, Place::Length);
            return Some(Place::Field { of: None, index });
        };
        let test = self.record_test(record, id).filter(|_| index < self.vm.runtime.field_count(id))?;
        self.check(test, &[record], true);
        Some(Place::Field { of: if let Test::Is(class) = test { class.id } else { None }, index })
    }
}
