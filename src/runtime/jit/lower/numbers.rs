//! Arithmetic and conversions. A fixnum stays tagged wherever that gives the same result.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, Value as Ssa};

use super::Lowering;
use crate::runtime::heap::FIXNUM_MAX;
use crate::runtime::heap::layout::*;
use crate::runtime::jit::clif::word;
use crate::runtime::jit::ir::*;
use crate::runtime::vm::native::{self, Cause};

const SHIFT: i64 = FIXNUM_SHIFT as i64;

/// The remainder of `a * b + c` by `m`.
extern "C" fn wide_remainder(a: i64, b: i64, c: i64, m: i64) -> i64 {
    ((i128::from(a) * i128::from(b) + i128::from(c)) % i128::from(m)) as i64
}

impl Lowering<'_> {
    pub(super) fn tag_fixnum(&mut self, n: Ssa) -> Ssa {
        self.clif.ins().ishl_imm_u(n, SHIFT)
    }

    pub(super) fn tag_char(&mut self, code: Ssa) -> Ssa {
        let shifted = self.clif.ins().ishl_imm_u(code, i64::from(IMMEDIATE_SHIFT));
        self.clif.add(shifted, CHAR_TAG as i64)
    }

    /// A fixnum as a plain number.
    fn integer(&mut self, id: Id) -> Ssa {
        if let Some(n) = self.graph.fixnum(id) {
            return self.clif.constant(n as u64);
        }
        let tagged = self.value(id);
        self.clif.ins().sshr_imm_u(tagged, SHIFT)
    }

    pub(super) fn compute(&mut self, op: &Op, args: &[Id]) -> Ssa {
        let constant = self.graph.value(args[0]);
        match *op {
            Op::Fixnum(op) | Op::Wrapping(op) => self.on_fixnums(op, [args[0], args[1]]),
            Op::ProductRemainder(is_modulo) => self.product_remainder(args, is_modulo),
            Op::Float(op) => self.on_floats(op, args),
            Op::ToFloat if let Some(n) = self.graph.fixnum(args[0]) => self.clif.ins().f64const(n as f64),
            Op::ToFloat => {
                let n = self.integer(args[0]);
                self.clif.ins().fcvt_from_sint(F64, n)
            }
            Op::UnboxFloat(_) if let Some(x) = constant.and_then(|it| it.as_float()) => {
                self.clif.ins().f64const(x)
            }
            ref op => {
                let value = self.value(args[0]);
                self.convert(op, value)
            }
        }
    }

    fn convert(&mut self, op: &Op, value: Ssa) -> Ssa {
        match *op {
            Op::ToFixnum => {
                let n = self.clif.ins().fcvt_to_sint_sat(I64, value);
                self.tag_fixnum(n)
            }
            Op::BoxFloat => self.box_float(value),
            Op::UnboxFloat(is_wide) => self.unbox_float(value, is_wide),
            Op::CharToInteger => {
                const { assert!(CHAR_TAG >> (IMMEDIATE_SHIFT - FIXNUM_SHIFT) == 0) };
                self.clif.ins().ushr_imm_u(value, i64::from(IMMEDIATE_SHIFT - FIXNUM_SHIFT))
            }
            Op::IntegerToChar => {
                let shifted = self.clif.ins().ishl_imm_u(value, i64::from(IMMEDIATE_SHIFT - FIXNUM_SHIFT));
                self.clif.add(shifted, CHAR_TAG as i64)
            }
            Op::Table(address) => {
                let table = self.clif.constant(address as u64);
                let entry = self.clif.ins().iadd(table, value);
                self.clif.load(entry, 0)
            }
            _ => unreachable!("the passes leave no other kind of node"),
        }
    }

    /// Whether the operation overflows. The node that does it then finds its result.
    pub(super) fn overflows(&mut self, op: FixnumOp, args: [Id; 2]) -> Ssa {
        let [a, b] = self.values(&args);
        let (result, overflows) = match (op, self.graph.fixnum(args[0]), self.graph.fixnum(args[1])) {
            // A comparison is shorter here than Cranelift's test of the overflow flag.
            (FixnumOp::Add | FixnumOp::Subtract, _, Some(k)) if k.abs() < FIXNUM_MAX => {
                self.add_constant(a, if op == FixnumOp::Add { k } else { -k })
            }
            (FixnumOp::Add, Some(k), _) => self.add_constant(b, k),
            (FixnumOp::Add, ..) => self.clif.ins().sadd_overflow(a, b),
            (FixnumOp::Subtract, ..) => self.clif.ins().ssub_overflow(a, b),
            (FixnumOp::Multiply, is_constant, _) => {
                let (tagged, factor) = if is_constant.is_some() {
                    (b, self.integer(args[0]))
                } else {
                    (a, self.integer(args[1]))
                };
                self.clif.ins().smul_overflow(tagged, factor)
            }
            _ => {
                let count = self.integer(args[1]);
                let raised = self.clif.ins().ishl(a, count);
                let restored = self.clif.ins().sshr(raised, count);
                (raised, self.clif.ins().icmp(IntCC::NotEqual, restored, a))
            }
        };
        self.now.computed = Some((op, args, result));
        overflows
    }

    fn add_constant(&mut self, a: Ssa, k: i64) -> (Ssa, Ssa) {
        let sum = self.clif.add(a, k << SHIFT);
        (
            sum,
            self.clif.ins().icmp(
                if k < 0 { IntCC::SignedGreaterThan } else { IntCC::SignedLessThan },
                sum,
                a,
            ),
        )
    }

    fn on_fixnums(&mut self, op: FixnumOp, args: [Id; 2]) -> Ssa {
        if let Some((.., result)) = self.now.computed.filter(|it| (it.0, it.1) == (op, args)) {
            return result;
        }
        let [a, b] = self.values(&args);
        match op {
            FixnumOp::Add => self.clif.ins().iadd(a, b),
            FixnumOp::Subtract => self.clif.ins().isub(a, b),
            FixnumOp::Min => self.clif.ins().smin(a, b),
            FixnumOp::Max => self.clif.ins().smax(a, b),
            FixnumOp::And => self.clif.ins().band(a, b),
            FixnumOp::Or => self.clif.ins().bor(a, b),
            FixnumOp::Xor => self.clif.ins().bxor(a, b),
            FixnumOp::Multiply => {
                let (tagged, factor) = if self.graph.fixnum(args[0]).is_some() {
                    (b, self.integer(args[0]))
                } else {
                    (a, self.integer(args[1]))
                };
                self.clif.ins().imul(tagged, factor)
            }
            FixnumOp::ShiftLeft => {
                let count = self.integer(args[1]);
                self.clif.ins().ishl(a, count)
            }
            FixnumOp::ShiftRight => {
                let count = self.integer(args[1]);
                let lowered = self.clif.ins().sshr(a, count);
                self.clif.ins().band_imm_s(lowered, -1_i64 << SHIFT)
            }
            FixnumOp::Quotient => {
                let quotient = self.constant_quotient(args).unwrap_or_else(|| self.clif.ins().sdiv(a, b));
                self.tag_fixnum(quotient)
            }
            FixnumOp::Remainder | FixnumOp::Modulo => {
                let remainder = match self.constant_quotient(args) {
                    Some(quotient) => {
                        let product = self.clif.ins().imul(quotient, b);
                        self.clif.ins().isub(a, product)
                    }
                    None => self.clif.ins().srem(a, b),
                };
                if op == FixnumOp::Modulo { self.made_positive(remainder, b) } else { remainder }
            }
        }
    }

    fn made_positive(&mut self, remainder: Ssa, divisor: Ssa) -> Ssa {
        let sign = self.clif.ins().sshr_imm_u(remainder, 63);
        let correction = self.clif.ins().band(sign, divisor);
        self.clif.ins().iadd(remainder, correction)
    }

    /// The plain quotient by a constant, as a product (Granlund and Montgomery). The tag's three spare bits
    /// make one word enough for the factor, if the divisor counts them too.
    fn constant_quotient(&mut self, [dividend, divisor]: [Id; 2]) -> Option<Ssa> {
        let divisor = self.graph.fixnum(divisor).filter(|&n| n > 0)? as u128 * 8;
        let shift = divisor.next_power_of_two().ilog2() - 2;
        let factor = self.clif.constant(((1 << (64 + shift)) / divisor + 1) as u64);
        let tagged = self.value(dividend);
        let high = self.clif.ins().smulhi(tagged, factor);
        let floor = self.clif.ins().sshr_imm_u(high, i64::from(shift));
        if self.graph[dividend].of.min >= 0 {
            return Some(floor);
        }
        let is_negative = self.clif.ins().ushr_imm_u(tagged, 63);
        Some(self.clif.ins().iadd(floor, is_negative))
    }

    fn product_remainder(&mut self, args: &[Id], is_modulo: bool) -> Ssa {
        let [a, b, c, m] = std::array::from_fn(|index| self.integer(args[index]));
        let (wide, join) = (self.clif.next_block(), self.clif.next_block());
        let (product, overflows) = self.clif.ins().smul_overflow(a, b);
        self.clif.divert(overflows, true, wide);
        let (sum, overflows) = self.clif.ins().sadd_overflow(product, c);
        self.clif.divert(overflows, true, wide);
        let remainder = self.clif.ins().srem(sum, m);
        self.clif.jump(join, &[remainder]);
        self.clif.switch_to(wide);
        let remainder = self.clif.call_c(wide_remainder as *const (), &[a, b, c, m]);
        self.clif.jump(join, &[remainder]);
        self.clif.switch_to(join);
        let remainder = self.clif.parameter(join, I64);
        let result = if is_modulo { self.made_positive(remainder, m) } else { remainder };
        self.tag_fixnum(result)
    }

    fn on_floats(&mut self, op: FloatOp, args: &[Id]) -> Ssa {
        let (a, b) = (self.value(args[0]), self.value(args[args.len() - 1]));
        match op {
            FloatOp::Add => self.clif.ins().fadd(a, b),
            FloatOp::Subtract => self.clif.ins().fsub(a, b),
            FloatOp::Multiply => self.clif.ins().fmul(a, b),
            FloatOp::Divide => self.clif.ins().fdiv(a, b),
            FloatOp::Min | FloatOp::Max => {
                let wins = self.clif.ins().fcmp(
                    if op == FloatOp::Min { FloatCC::LessThan } else { FloatCC::GreaterThan },
                    b,
                    a,
                );
                self.clif.ins().select(wins, b, a)
            }
            FloatOp::Negate => self.clif.ins().fneg(a),
            FloatOp::Abs => self.clif.ins().fabs(a),
            FloatOp::Sqrt => self.clif.ins().sqrt(a),
            FloatOp::Floor => self.clif.ins().floor(a),
            FloatOp::Ceiling => self.clif.ins().ceil(a),
            FloatOp::Truncate => self.clif.ins().trunc(a),
            FloatOp::Round => self.clif.ins().nearest(a),
        }
    }

    fn box_float(&mut self, float: Ssa) -> Ssa {
        let bits = self.clif.bits_of_float(float);
        let biased = self.clif.add(bits, FLOAT_BIAS as i64);
        let tagged = self.clif.ins().rotl_imm_u(biased, i64::from(FLOAT_ROTATION));
        let misfit = self.clif.tag_difference(tagged, FLOAT_MASK, FLOAT_TAG);
        if !self.graph.has_wide_floats {
            self.exit_if(misfit, Cause::WideFloat);
            return tagged;
        }
        let (allocate, join) = (self.clif.cold_block(), self.clif.next_block());
        self.clif.ins().brif(misfit, allocate, &[], join, &[tagged.into()]);
        self.clif.switch_to(allocate);
        let boxed = self.clif.call_rust(native::make_float as *const (), 0, &[bits]);
        self.clif.jump(join, &[boxed]);
        self.clif.switch_to(join);
        self.clif.parameter(join, I64)
    }

    fn unbox_float(&mut self, tagged: Ssa, is_wide: bool) -> Ssa {
        let biased = self.clif.ins().rotr_imm_u(tagged, i64::from(FLOAT_ROTATION));
        let mut bits = self.clif.add(biased, (FLOAT_BIAS as i64).wrapping_neg());
        if is_wide {
            let (allocated, join) = (self.clif.cold_block(), self.clif.next_block());
            let misfit = self.clif.tag_difference(tagged, FLOAT_MASK, FLOAT_TAG);
            self.clif.ins().brif(misfit, allocated, &[], join, &[bits.into()]);
            self.clif.switch_to(allocated);
            let stored = self.clif.load(tagged, word(1) - OBJECT_TAG as i32);
            self.clif.jump(join, &[stored]);
            self.clif.switch_to(join);
            bits = self.clif.parameter(join, I64);
        }
        self.clif.float_from_bits(bits)
    }
}
