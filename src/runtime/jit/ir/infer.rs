//! What follows from the types of a node's operands: the type of its value, or the outcome of its test.

use super::{
    Captured, Class, FIXNUM_MIN, FixnumOp, Graph, Id, Ids, Kinds, Op, Place, Register, Search, Test, Type,
};
use crate::runtime::heap::layout::Layout;
use crate::runtime::heap::{FIXNUM_MAX, Lane, Value};
use crate::runtime::vm::Control;

/// A header has 32 bits for it.
const MAX_LENGTH: i64 = u32::MAX as i64;

/// The least and the greatest result, which may be beyond the fixnums.
fn bounds(op: FixnumOp, a: Type, b: Type) -> (i128, i128) {
    let [a_min, a_max, b_min, b_max] = [a.min, a.max, b.min, b.max].map(i128::from);
    let corners = |op: fn(i128, i128) -> i128, b_min, b_max| {
        let results = [op(a_min, b_min), op(a_min, b_max), op(a_max, b_min), op(a_max, b_max)];
        results.iter().fold((i128::MAX, i128::MIN), |(min, max), &it| (min.min(it), max.max(it)))
    };
    let (counts, divisors) = ((b_min.clamp(0, 60), b_max.clamp(0, 60)), (b_min.max(1), b_max.max(1)));
    let is_exact = a_min == a_max && b_min == b_max;
    let only = |n| (n, n);
    match op {
        FixnumOp::Add => (a_min + b_min, a_max + b_max),
        FixnumOp::Subtract => (a_min - b_max, a_max - b_min),
        FixnumOp::Multiply => corners(|a, b| a * b, b_min, b_max),
        FixnumOp::Quotient => corners(|a, b| a / b, divisors.0, divisors.1),
        FixnumOp::Remainder if is_exact => only(a_min % divisors.0),
        FixnumOp::Remainder => (a_min.clamp(1 - divisors.1, 0), a_max.clamp(0, divisors.1 - 1)),
        FixnumOp::Modulo if is_exact => only(a_min.rem_euclid(divisors.0)),
        FixnumOp::Modulo => (0, divisors.1 - 1),
        FixnumOp::Min => (a_min.min(b_min), a_max.min(b_max)),
        FixnumOp::Max => (a_min.max(b_min), a_max.max(b_max)),
        FixnumOp::ShiftLeft => corners(|a, b| a << b, counts.0, counts.1),
        FixnumOp::ShiftRight => corners(|a, b| a >> b, counts.0, counts.1),
        FixnumOp::And if a_min >= 0 || b_min >= 0 => (
            0,
            if a_min < 0 {
                b_max
            } else if b_min < 0 {
                a_max
            } else {
                a_max.min(b_max)
            },
        ),
        FixnumOp::Or | FixnumOp::Xor if a_min >= 0 && b_min >= 0 => {
            (0, (a_max.max(b_max) as u128 + 1).next_power_of_two() as i128 - 1)
        }
        FixnumOp::And | FixnumOp::Or | FixnumOp::Xor => (FIXNUM_MIN.into(), FIXNUM_MAX.into()),
    }
}

fn are_fixnums(a: Type, b: Type) -> bool {
    a.kinds.meets(Kinds::FIXNUM) && b.kinds.meets(Kinds::FIXNUM)
}

impl Graph {
    /// The type of what `op` gives for operands that have passed its checks.
    pub fn result_type(&self, op: &Op, operand: impl Fn(usize) -> Type) -> Type {
        match *op {
            Op::Truth(_) => Kinds::BOOLEAN.into(),
            Op::Allocate(layout) => Class::of_layout(layout).into(),
            Op::Load(Place::VectorLength | Place::Length) => Type::range(0, MAX_LENGTH),
            Op::Load(Place::Byte) => Type::range(0, u8::MAX.into()),
            Op::Load(Place::NarrowChar | Place::Char) | Op::IntegerToChar => Kinds::CHAR.into(),
            Op::Load(Place::Register(Register::Captures)) | Op::Wrapping(_) | Op::ToFixnum => {
                Kinds::FIXNUM.into()
            }
            Op::Search(Search::IsList) => (Kinds::BOOLEAN | Kinds::ABSENT).into(),
            Op::Search(Search::Length) => Type::range(0, MAX_LENGTH).join(Kinds::ABSENT.into()),
            Op::Search(Search::Member | Search::Association) => {
                (Kinds::PAIR | Kinds::FALSE | Kinds::ABSENT).into()
            }
            Op::Transfer { lane: Lane::TextIn, .. } => (Kinds::CHAR | Kinds::ABSENT).into(),
            Op::Transfer { lane: Lane::BytesIn, .. } => {
                Type::range(0, u8::MAX.into()).join(Kinds::ABSENT.into())
            }
            Op::Load(Place::Part(_)) => Kinds::FLONUM.into(),
            Op::SymbolText => (Kinds::STRING | Kinds::ABSENT).into(),
            Op::ValueCount => match operand(0) {
                of if !of.kinds.meets(Kinds::VALUES) => Type::range(1, 1),
                of if let Some(count) = of.id_of(Kinds::VALUES) => Type::range(count.into(), count.into()),
                _ => Type::range(0, MAX_LENGTH),
            },
            Op::SharedContinuation => Class::closure(Control::Continuation as u32).into(),
            Op::ListOfValues => (Kinds::PAIR | Kinds::NULL).into(),
            Op::Fixnum(op) if are_fixnums(operand(0), operand(1)) => {
                let (min, max) = bounds(op, operand(0), operand(1));
                let clamp = |n: i128| n.clamp(FIXNUM_MIN.into(), FIXNUM_MAX.into()) as i64;
                Type::range(clamp(min), clamp(max))
            }
            Op::Fixnum(_) => Kinds::FIXNUM.into(),
            Op::ProductRemainder(is_modulo) => {
                let most = operand(3).max.max(1) - 1;
                Type::range(if is_modulo { 0 } else { -most }, most)
            }
            Op::CharToInteger => Type::range(0, char::MAX as i64),
            Op::BoxFloat => self.boxed_float().into(),
            _ => Type::ANY,
        }
    }

    /// `None` if it is known only when running.
    pub fn outcome(&self, test: Test, args: &[Id], of: impl Fn(Id) -> Type) -> Option<bool> {
        let is_only = |kinds: Kinds| (!of(args[0]).kinds.meets(kinds)).then_some(false);
        match (test, args) {
            (Test::Is(class), &[a]) if of(a).is(class) => Some(true),
            (Test::Is(class), &[a]) => of(a).meet(class.into()).is_none().then_some(false),
            (Test::Same, &[a, b]) if a == b => Some(true),
            (Test::Same, &[a, b]) => {
                let is_distinct = |id: Id| matches!(self[id].op, Op::Constant(_) | Op::Allocate(_));
                (is_distinct(a) && is_distinct(b) || of(a).meet(of(b)).is_none()).then_some(false)
            }
            (Test::Less | Test::Below | Test::Overflows(_), &[a, b]) if !are_fixnums(of(a), of(b)) => None,
            // They may be characters, until a check has said otherwise.
            (Test::Less, &[a, b]) if of(a).kinds.meets(Kinds::CHAR) => (a == b).then_some(false),
            (Test::Less | Test::Below, &[a, b]) => match (of(a), of(b)) {
                (a, b) if a.max < b.min && (test == Test::Less || a.min >= 0) => Some(true),
                (a, b) => (a.min >= b.max).then_some(false),
            },
            (Test::Overflows(op), &[a, b]) => {
                let (min, max) = bounds(op, of(a), of(b));
                (min >= FIXNUM_MIN.into() && max <= FIXNUM_MAX.into()).then_some(false)
            }
            (Test::IsOdd, &[a]) => self.fixnum(a).map(|n| n % 2 != 0),
            (Test::IsNarrow, _) => is_only(Kinds::STRING),
            (Test::Extends { .. } | Test::HasRecordType | Test::HasSubtype, _) => is_only(Kinds::RECORD),
            (Test::SameCode, &[a, b]) => {
                of(a).code().zip(of(b).code()).map(|(a, b)| a == b).or(is_only(Kinds::CLOSURE))
            }
            (Test::MayBeLazy, _) => is_only(Kinds::OBJECT),
            _ => None,
        }
    }

    /// A test that does the same more plainly, and whether its outcome is the opposite. `earlier` are the
    /// nodes before it in its block.
    pub fn plainer_test(&self, earlier: &[Id], test: Test, args: &[Id]) -> (Test, Ids, bool) {
        let special =
            |id: Id| Kinds::SPECIALS.into_iter().find(|it| Some(it.1) == self.value(id)).map(|it| it.0);
        // Across a call, it would keep the operands alive for longer than the program does.
        let is_near =
            |id: Id| earlier.iter().rev().take_while(|&&it| !self[it].op.is_call()).any(|&it| it == id);
        match (test, args) {
            (Test::Same, &[a, b] | &[b, a]) if let Some(kinds) = special(b) => {
                self.plainer_test(earlier, Test::Is(kinds.into()), &[a])
            }
            (Test::Is(class), &[a])
                if let Op::Truth(inner) = self[a].op
                    && class.kinds.is_within(Kinds::BOOLEAN)
                    && class.kinds != Kinds::BOOLEAN
                    && is_near(a) =>
            {
                let operands = Ids::from_iter(self[a].args.iter().map(|&it| self.resolve(it)));
                let (test, args, is_opposite) = self.plainer_test(earlier, inner, &operands);
                (test, args, is_opposite != (class.kinds == Kinds::FALSE))
            }
            _ => (test, args.into(), false),
        }
    }
}

impl Graph {
    /// A value that there already is for `op`, whose result has the type `of`.
    pub fn known_result(&mut self, op: &Op, args: &[Id], of: Type) -> Option<Id> {
        if let Some(value) = of.only_value().filter(|_| !op.is_needed()) {
            return Some(self.constant(value));
        }
        let &first = args.first()?;
        let constant = match (op, &self[first].op) {
            (Op::UnboxFloat(_), Op::BoxFloat) => return Some(self.resolve(self[first].args[0])),
            (
                &Op::Load(place @ (Place::Captured { index, .. } | Place::Value(index) | Place::Part(index))),
                &Op::Allocate(layout),
            ) if place.field_of(layout, None) == Some(index) => {
                return match self.captured.get(&(first, index)) {
                    Some(&Captured::Value(patched)) => Some(self.resolve(patched)),
                    // A slot that has yet to be filled holds this.
                    _ => Some(self.resolve(*self[first].args.get(index)?))
                        .filter(|&it| self.value(it) != Some(Value::ABSENT)),
                };
            }
            (&Op::Load(Place::Captured { code, index }), Op::Constant(closure)) => {
                closure.as_closure().filter(|closure| closure.code() == code)?.get(index)?
            }
            (Op::Load(Place::VectorLength), Op::Constant(vector)) => {
                Value::fixnum(vector.as_vector()?.len() as i64)?
            }
            (Op::Load(Place::VectorLength), Op::Allocate(layout)) => {
                Value::fixnum(layout.header?.length() as i64)?
            }
            (Op::CharToInteger, Op::Constant(c)) => Value::small(c.as_char()? as i32),
            _ => return None,
        };
        Some(self.constant(constant))
    }

    /// What the function has been told of the result of `op`.
    pub fn assumed_type(&self, op: &Op, args: &[Id]) -> Type {
        match *op {
            Op::Load(Place::Captured { index, .. })
                if let Some(&Captured::ClosureOf(code)) = self.captured.get(&(args[0], index)) =>
            {
                Class::closure(code).into()
            }
            _ => Type::ANY,
        }
    }
}

impl Place {
    /// Which field it is of an object with `layout`, if that is known. An element needs its `index`.
    pub fn field_of(self, layout: Layout, index: Option<i64>) -> Option<usize> {
        let Class { kinds, id } = Class::of_layout(layout);
        let (wanted, field) = match self {
            Place::Car => (Kinds::PAIR, 0),
            Place::Cdr => (Kinds::PAIR, 1),
            Place::Box => (Kinds::BOX, 0),
            Place::Field { of, index } if of.is_none() || of == id => (Kinds::RECORD, index),
            Place::Captured { code, index } if Some(code) == id => (Kinds::CLOSURE, index),
            Place::Value(index) => (Kinds::VALUES, index),
            Place::Part(index) => (Kinds::COMPLEX, index),
            Place::Element => (Kinds::VECTOR, usize::try_from(index?).ok()?),
            _ => return None,
        };
        (kinds == wanted && layout.header.is_none_or(|header| field < header.length())).then_some(field)
    }
}
