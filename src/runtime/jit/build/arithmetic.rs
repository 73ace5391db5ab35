//! Arithmetic on fixnums and floats.

use super::Builder;
use crate::front::bytecode::Domain;
use crate::front::bytecode::Intrinsic::{self, *};
use crate::runtime::heap::Value;
use crate::runtime::jit::ir::{FixnumOp, FloatOp, Id, Kinds, Op, Test};
use crate::runtime::vm::{PrimitiveFn, Seen};

/// Every integer of at most this magnitude is exactly a float.
const EXACT_IN_FLOAT: i64 = 1 << f64::MANTISSA_DIGITS;
const MAX_SHIFT: i32 = 60;
const MAX_FOLDED_BYTES: usize = 32;
const MAX_FOLDED_EXPONENT: i64 = 256;

/// Whether the first operand, and whether the others, are floats rather than fixnums.
#[derive(Clone, Copy)]
pub struct Guess([bool; 2]);

#[derive(Clone, Copy)]
struct Number {
    value: Id,
    is_float: bool,
}

impl Builder<'_> {
    /// Whether the value is known to be a float, or known to be a fixnum.
    fn is_known_float(&self, value: Id) -> Option<bool> {
        let of = self.of(value);
        if of.is(Kinds::FIXNUM) { Some(false) } else { of.is(Kinds::FLONUM).then_some(true) }
    }

    /// The value of a numeric primitive whose operands are constants, unless it fails or might take long.
    pub(super) fn fold_numbers(
        &mut self,
        name: &str,
        intrinsic: Option<Intrinsic>,
        function: PrimitiveFn,
        operands: &[Id],
    ) -> Option<Id> {
        let is_elementary =
            matches!(name, "expt" | "exp" | "log" | "sin" | "cos" | "tan" | "asin" | "acos" | "atan");
        if !is_elementary && !intrinsic.is_some_and(Intrinsic::is_arithmetic) {
            return None;
        }
        let is_small = |it: &Value| it.as_number().is_some_and(|it| it.owned_bytes() <= MAX_FOLDED_BYTES);
        let values =
            operands.iter().map(|&it| self.graph.value(it).filter(is_small)).collect::<Option<Vec<_>>>()?;
        let is_modest = |it: &Value| {
            it.as_float().is_some() || it.as_fixnum().is_some_and(|it| it.abs() <= MAX_FOLDED_EXPONENT)
        };
        if (name == "expt" || intrinsic == Some(Shift)) && !values.last().is_some_and(is_modest) {
            return None;
        }
        Some(self.graph.constant(self.vm.runtime.apply(function, &values).ok()?))
    }

    /// The guesses worth trying, and whether they cover all that has been seen.
    pub(super) fn likely_guesses(&self, operands: &[Id]) -> (Vec<Guess>, bool) {
        let (first, others) = operands.split_at(operands.len().min(1));
        let mut is_complete = !self.feedback.seen.has_overflowed();
        let [first, others] = [(first, 0), (others, 1)].map(|(group, index)| {
            let seen = self.feedback.seen.operands[index];
            if group.iter().all(|&value| self.is_known_float(value).is_some()) {
                return vec![false];
            }
            is_complete &= seen & (Seen::COMPLEX | Seen::OTHER) == 0;
            // Fixnums that the interpreter's fast path took were never noted.
            let floats = seen & Seen::FLOAT != 0 || seen == 0 && self.feedback.has_deoptimised;
            let fixnums =
                seen & Seen::FLOAT == 0 || seen & Seen::FIXNUM != 0 || self.feedback.has_deoptimised;
            [(fixnums, false), (floats, true)].iter().filter(|it| it.0).map(|it| it.1).collect()
        });
        let mut guesses =
            Vec::from_iter(first.iter().flat_map(|&a| others.iter().map(move |&b| Guess([a, b]))));
        guesses.sort_by_key(|Guess([a, b])| a != b);
        (guesses, is_complete)
    }

    /// The one guess for an operation that takes only `domain`, unless an operand is known to be outside it.
    pub(super) fn guess_within(&self, domain: Domain, operands: &[Id]) -> Option<Guess> {
        let is_float = domain == Domain::Floats;
        operands.iter().all(|&it| self.is_known_float(it) != Some(!is_float)).then_some(Guess([is_float; 2]))
    }

    /// `None`, having added no code, if there is no inline form for these operands.
    pub(super) fn arithmetic(
        &mut self,
        intrinsic: Intrinsic,
        operands: &[Id],
        Guess(guess): Guess,
    ) -> Option<Id> {
        let mut numbers = Vec::from_iter(operands.iter().enumerate().map(|(index, &value)| Number {
            value,
            is_float: self.is_known_float(value).unwrap_or(guess[index.min(1)]),
        }));
        let [zero, one] = [0, 1].map(|n| Number { value: self.small(n), is_float: false });
        let intrinsic = match (intrinsic, &numbers[..]) {
            (Increment | Decrement | IsZero | IsPositive | IsNegative | Square, &[only]) => {
                let (general, second) = match intrinsic {
                    Increment => (Add, one),
                    Decrement => (Subtract, one),
                    IsZero => (NumberEqual, zero),
                    IsPositive => (Greater, zero),
                    IsNegative => (Less, zero),
                    _ => (Multiply, only),
                };
                numbers.push(second);
                general
            }
            (Subtract, &[Number { is_float: false, .. }]) => {
                numbers.insert(0, zero);
                intrinsic
            }
            _ => intrinsic,
        };
        let floats = numbers.iter().filter(|number| number.is_float).count();
        match (intrinsic, &numbers[..]) {
            (NumberEqual | Less | Greater | AtMost | AtLeast, &[_, _, ..]) => {
                for number in &numbers {
                    self.check_type(
                        number.value,
                        if number.is_float { self.float_kinds(number.value) } else { Kinds::FIXNUM },
                    );
                }
                Some(self.comparison(intrinsic, &numbers))
            }
            // Dividing two fixnums gives a ratio too often.
            (Divide, &[a, b, ..]) if !a.is_float && !b.is_float => None,
            (Add | Subtract | Multiply | Divide, &[first, ref rest @ ..]) if !rest.is_empty() => {
                let total = rest.iter().fold(first, |total, &next| match total.is_float || next.is_float {
                    true => Number { value: self.on_floats(intrinsic, total, next), is_float: true },
                    false => {
                        Number { value: self.on_fixnums(intrinsic, total.value, next.value), is_float: false }
                    }
                });
                Some(total.value)
            }
            (_, &[Number { value, is_float: true }]) => self.on_float(intrinsic, value),
            (_, &[Number { value, is_float: false }]) => self.on_fixnum(intrinsic, value),
            (
                Quotient | Remainder | Modulo | Min | Max | BitAnd | BitOr | BitXor | Shift,
                &[first, ref rest @ ..],
            ) if floats == 0 => Some(
                rest.iter().fold(first.value, |total, next| self.on_fixnums(intrinsic, total, next.value)),
            ),
            (Min | Max, &[a, b]) if floats == 2 => {
                let args = [self.float(a.value), self.float(b.value)];
                for x in args {
                    self.check(Test::FloatEqual, &[x, x], true);
                }
                Some(self.boxed(if intrinsic == Min { FloatOp::Min } else { FloatOp::Max }, &args))
            }
            _ => None,
        }
    }

    fn float_kinds(&self, value: Id) -> Kinds {
        let is_wide = self.feedback.has_deoptimised
            || self.graph.has_wide_floats
            || self.of(value).is(Kinds::WIDE_FLOAT);
        if is_wide { Kinds::FLONUM } else { Kinds::FLOAT }
    }

    /// The value as an `f64`, guessing that it is a float.
    pub(super) fn float(&mut self, value: Id) -> Id {
        let kinds = self.float_kinds(value);
        self.check_type(value, kinds);
        self.emit(Op::UnboxFloat(kinds == Kinds::FLONUM), &[value])
    }

    fn as_float(&mut self, Number { value, is_float }: Number) -> Id {
        if is_float {
            return self.float(value);
        }
        self.check_type(value, Kinds::FIXNUM);
        self.emit(Op::ToFloat, &[value])
    }

    fn boxed(&mut self, op: FloatOp, args: &[Id]) -> Id {
        let result = self.emit(Op::Float(op), args);
        self.emit(Op::BoxFloat, &[result])
    }

    /// Of two fixnums or two characters.
    pub(super) fn compare_words(&mut self, relation: Intrinsic, a: Id, b: Id) -> Id {
        let args = if matches!(relation, Greater | AtMost) { [b, a] } else { [a, b] };
        let truth = self.truth(if relation == NumberEqual { Test::Same } else { Test::Less }, &args);
        if matches!(relation, AtMost | AtLeast) { self.not(truth) } else { truth }
    }

    /// Of at least two numbers, whose types have been checked.
    fn comparison(&mut self, relation: Intrinsic, numbers: &[Number]) -> Id {
        let (a, b) = (numbers[0], numbers[1]);
        let holds = if a.is_float || b.is_float {
            // Comparing has to be exact, so a fixnum must lose nothing as a float.
            for number in [a, b].into_iter().filter(|number| !number.is_float) {
                let [least, most] = [-EXACT_IN_FLOAT, EXACT_IN_FLOAT]
                    .map(|n| self.constant(Value::fixnum(n).unwrap_or_default()));
                self.check(Test::Less, &[least, number.value], true);
                self.check(Test::Less, &[number.value, most], true);
            }
            let (a, b) = (self.as_float(a), self.as_float(b));
            let test = match relation {
                NumberEqual => Test::FloatEqual,
                Less | Greater => Test::FloatLess,
                _ => Test::FloatAtMost,
            };
            self.truth(test, &if matches!(relation, Greater | AtLeast) { [b, a] } else { [a, b] })
        } else {
            self.compare_words(relation, a.value, b.value)
        };
        if numbers.len() == 2 {
            return holds;
        }
        self.choose(Test::Is(Kinds::FALSE.into()), &[holds], |this, has_failed| match has_failed {
            true => this.constant(Value::FALSE),
            false => this.comparison(relation, &numbers[1..]),
        })
    }

    fn on_floats(&mut self, intrinsic: Intrinsic, a: Number, b: Number) -> Id {
        if intrinsic == Divide && !b.is_float {
            // Dividing by an exact zero is an error.
            let zero = self.small(0);
            self.check(Test::Same, &[b.value, zero], false);
        }
        let args = [self.as_float(a), self.as_float(b)];
        let op = match intrinsic {
            Add => FloatOp::Add,
            Subtract => FloatOp::Subtract,
            Multiply => FloatOp::Multiply,
            _ => FloatOp::Divide,
        };
        self.boxed(op, &args)
    }

    fn unless_overflow(&mut self, op: FixnumOp, a: Id, b: Id) -> Id {
        self.check(Test::Overflows(op), &[a, b], false);
        self.emit(Op::Fixnum(op), &[a, b])
    }

    fn on_fixnums(&mut self, intrinsic: Intrinsic, a: Id, b: Id) -> Id {
        let (a, b, zero) =
            (self.check_type(a, Kinds::FIXNUM), self.check_type(b, Kinds::FIXNUM), self.small(0));
        if matches!(intrinsic, Quotient | Remainder | Modulo) {
            self.check(Test::Less, &[zero, b], true);
        }
        let op = match intrinsic {
            Add => return self.unless_overflow(FixnumOp::Add, a, b),
            Subtract => return self.unless_overflow(FixnumOp::Subtract, a, b),
            Multiply => return self.unless_overflow(FixnumOp::Multiply, a, b),
            Shift => return self.shift(a, b),
            Quotient => FixnumOp::Quotient,
            Remainder => FixnumOp::Remainder,
            Modulo => FixnumOp::Modulo,
            Min => FixnumOp::Min,
            Max => FixnumOp::Max,
            BitAnd => FixnumOp::And,
            BitOr => FixnumOp::Or,
            _ => FixnumOp::Xor,
        };
        self.emit(Op::Fixnum(op), &[a, b])
    }

    fn shift(&mut self, a: Id, count: Id) -> Id {
        let [zero, least, most] = [0, -MAX_SHIFT, MAX_SHIFT].map(|n| self.small(n));
        self.choose(Test::Less, &[count, zero], |this, is_right| {
            if !is_right {
                this.check(Test::Less, &[most, count], false);
                return this.unless_overflow(FixnumOp::ShiftLeft, a, count);
            }
            let count = this.emit(Op::Fixnum(FixnumOp::Max), &[count, least]);
            let count = this.emit(Op::Fixnum(FixnumOp::Subtract), &[zero, count]);
            this.emit(Op::Fixnum(FixnumOp::ShiftRight), &[a, count])
        })
    }

    fn on_fixnum(&mut self, intrinsic: Intrinsic, n: Id) -> Option<Id> {
        if !matches!(
            intrinsic,
            Exact | Floor | Ceiling | Truncate | Round | Inexact | IsEven | IsOdd | Abs | Add | Multiply
        ) {
            return None;
        }
        self.check_type(n, Kinds::FIXNUM);
        Some(match intrinsic {
            Inexact => {
                let float = self.emit(Op::ToFloat, &[n]);
                self.emit(Op::BoxFloat, &[float])
            }
            IsOdd => self.truth(Test::IsOdd, &[n]),
            IsEven => {
                let is_odd = self.truth(Test::IsOdd, &[n]);
                self.not(is_odd)
            }
            Abs => {
                let zero = self.small(0);
                let negated = self.unless_overflow(FixnumOp::Subtract, zero, n);
                self.emit(Op::Fixnum(FixnumOp::Max), &[n, negated])
            }
            _ => n,
        })
    }

    fn on_float(&mut self, intrinsic: Intrinsic, value: Id) -> Option<Id> {
        let op = match intrinsic {
            Subtract => FloatOp::Negate,
            Abs => FloatOp::Abs,
            Sqrt => FloatOp::Sqrt,
            Floor => FloatOp::Floor,
            Ceiling => FloatOp::Ceiling,
            Truncate => FloatOp::Truncate,
            Round => FloatOp::Round,
            Inexact | Add | Multiply => return Some(self.check_type(value, self.float_kinds(value))),
            Exact => {
                let x = self.float(value);
                self.check(Test::IsWhole, &[x], true);
                return Some(self.emit(Op::ToFixnum, &[x]));
            }
            _ => return None,
        };
        let x = self.float(value);
        if op == FloatOp::Sqrt {
            let zero = self.small(0);
            let zero = self.emit(Op::ToFloat, &[zero]);
            self.check(Test::FloatAtMost, &[zero, x], true);
        }
        Some(self.boxed(op, &[x]))
    }
}
