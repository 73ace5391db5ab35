//! Arithmetic on inexact complex numbers. One is an object of two floats, so the passes that spare
//! allocations and tags serve it too.

use super::Builder;
use crate::front::bytecode::Intrinsic::{self, *};
use crate::runtime::heap::layout::Kind;
use crate::runtime::jit::ir::{FloatOp, Id, Kinds, Op, Place};
use crate::runtime::vm::Seen;

/// As `f64`s. A real number has no imaginary part.
#[derive(Clone, Copy)]
struct Parts {
    re: Id,
    im: Option<Id>,
}

impl Builder<'_> {
    /// `None`, having added no code, unless the interpreter has met only operands that this has a form for.
    pub(super) fn complex_arithmetic(&mut self, intrinsic: Intrinsic, operands: &[Id]) -> Option<Id> {
        let seen = Some(self.feedback.seen.operands).filter(|_| !self.feedback.has_deoptimised)?;
        let [first, others] = seen.map(|seen| match seen {
            Seen::COMPLEX => Some(true),
            Seen::FLOAT => Some(false),
            _ => None,
        });
        let Parts { re, im } = match (intrinsic, operands, first?, others) {
            (RealPart, &[z], true, _) => return Some(self.part(z, 0)),
            (ImaginaryPart, &[z], true, _) => return Some(self.part(z, 1)),
            (MakeRectangular, &[re, im], false, Some(false)) => {
                Parts { re: self.float(re), im: Some(self.float(im)) }
            }
            (Add | Subtract | Multiply, &[z, ref rest @ ..], first, Some(others)) if first || others => {
                let start = self.parts(z, first);
                rest.iter().fold(start, |total, &next| {
                    let next = self.parts(next, others);
                    self.combine(intrinsic, total, next)
                })
            }
            _ => return None,
        };
        let fields = [re, im?].map(|part| self.emit(Op::BoxFloat, &[part]));
        Some(self.object(Kind::Complex, 0, &fields))
    }

    fn part(&mut self, z: Id, index: usize) -> Id {
        self.check_type(z, Kinds::COMPLEX);
        self.emit(Op::Load(Place::Part(index)), &[z])
    }

    fn parts(&mut self, z: Id, is_complex: bool) -> Parts {
        if !is_complex {
            return Parts { re: self.float(z), im: None };
        }
        let [re, im] = [0, 1].map(|index| self.part(z, index));
        Parts { re: self.float(re), im: Some(self.float(im)) }
    }

    /// The same operations in the same order as `Number` does, of which at most one operand is real.
    fn combine(&mut self, intrinsic: Intrinsic, a: Parts, b: Parts) -> Parts {
        let zero = self.small(0);
        let zero = self.emit(Op::ToFloat, &[zero]);
        let mut float = |op, x, y| self.emit(Op::Float(op), &[x, y]);
        let (re, im) = match (intrinsic, a.im, b.im) {
            (Multiply, Some(a_im), Some(b_im)) => {
                let [rr, ii, ri, ir] = [(a.re, b.re), (a_im, b_im), (a.re, b_im), (a_im, b.re)]
                    .map(|(x, y)| float(FloatOp::Multiply, x, y));
                (float(FloatOp::Subtract, rr, ii), float(FloatOp::Add, ri, ir))
            }
            (Multiply, ..) => {
                let (z, factor) = if a.im.is_some() { (a, b.re) } else { (b, a.re) };
                [z.re, z.im.unwrap_or(zero)].map(|part| float(FloatOp::Multiply, part, factor)).into()
            }
            _ => {
                let op = if intrinsic == Add { FloatOp::Add } else { FloatOp::Subtract };
                (float(op, a.re, b.re), float(op, a.im.unwrap_or(zero), b.im.unwrap_or(zero)))
            }
        };
        Parts { re, im: Some(im) }
    }
}
