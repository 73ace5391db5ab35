//! Chooses the op for each instruction. A function's ops are chosen when it is first called, and
//! again whenever a cell that they rely on changes or an operand turns out to have a new type.

use std::rc::Rc;

use super::Vm;
use super::cells::GlobalCell;
use super::code::Code;
use super::fuse::{LONGEST_RUN, fuse};
use super::op::{Address, Kind, Op, StoredOp};
use crate::base::binding::Global;
use crate::front::bytecode::{Application, Callee, ConstantId, Domain, Instr, Intrinsic, Operand, Reg};
use crate::runtime::heap::{Value, layout};

/// A call from a larger frame than this is left to `step`, which polls at once. So the stack can
/// grow only so much between polls.
pub const MAX_FAST_BASE: Reg = 1024;

/// The kinds of operand that `step` has met at an instruction. Empty if the fast path always held.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Seen {
    /// The first operand, and all the others.
    pub operands: [u8; 2],
}

impl Seen {
    pub const FIXNUM: u8 = 1;
    pub const FLOAT: u8 = 2;
    pub const OTHER: u8 = 4;
    pub const COMPLEX: u8 = 16;
    /// On the first operand: fixnums have given an exact number that is none.
    const OVERFLOW: u8 = 8;

    pub fn with(mut self, operands: &[Value<'_>], result: Value<'_>) -> Seen {
        if result.as_large_number().is_some() && operands.iter().all(|it| it.as_fixnum().is_some()) {
            self.operands[0] |= Self::OVERFLOW;
        }
        for (index, operand) in operands.iter().enumerate() {
            self.operands[index.min(1)] |= match (operand.as_fixnum(), operand.as_float()) {
                (Some(_), _) => Self::FIXNUM,
                (_, Some(_)) => Self::FLOAT,
                _ if operand.as_complex().is_some() => Self::COMPLEX,
                _ => Self::OTHER,
            };
        }
        self
    }

    pub fn all(self) -> u8 {
        (self.operands[0] | self.operands[1]) & !Self::OVERFLOW
    }

    pub fn has_overflowed(self) -> bool {
        self.operands[0] & Self::OVERFLOW != 0
    }
}

/// An application's operands, in the shapes that ops have.
#[derive(Clone, Copy)]
enum Shape<'h> {
    One(Reg),
    Two(Reg, Reg),
    WithConstant(Reg, Value<'h>),
    Other,
}

impl Vm {
    /// Chooses a function's ops, unless that has been done.
    pub fn link(&mut self, code: &Code) {
        if code.watched.get().is_some() {
            return;
        }
        let relied_on = code.function.instructions.iter().filter_map(|instr| match instr {
            Instr::SetGlobal { global, defines: false, .. }
            | Instr::Call { callee: Callee::Global(global), .. }
            | Instr::TailCall { callee: Callee::Global(global), .. } => Some(global),
            _ => instr.application()?.through.as_ref(),
        });
        let mut cells: Vec<Rc<GlobalCell>> = relied_on.map(|global| self.cell(global)).collect();
        cells.sort_unstable_by_key(Rc::as_ptr);
        cells.dedup_by_key(|cell| Rc::as_ptr(cell));
        // A top-level form runs once, and reselecting a long one for each definition in it would
        // take quadratic time. Its calls look their globals up instead.
        cells.retain(|cell| !code.runs_once() || self.holds_primitive(cell));
        cells.iter().for_each(|cell| cell.watchers.borrow_mut().push(code.id));
        code.watched.get_or_init(|| cells);
        self.code.entries[code.id as usize].pc = code.address(0);
        self.select_all(code.id);
    }

    /// The bits and the target of each case of a switch, in order.
    pub fn case_table(&self, code: &Code, cases: &[(ConstantId, u32)]) -> Vec<(u64, u32)> {
        let mut table = Vec::from_iter(
            cases.iter().map(|&(id, target)| (self.runtime.get(code.constant(id)).bits(), target)),
        );
        table.sort_by_key(|case| case.0);
        table.dedup_by_key(|case| case.0);
        table
    }

    fn holds_primitive(&self, cell: &GlobalCell) -> bool {
        self.runtime.get(&cell.root).as_closure().is_some_and(|closure| self.primitive_of(closure).is_some())
    }

    pub(super) fn select_all(&mut self, id: u32) {
        if let Some(code) = self.code.get(id).cloned() {
            self.select_range(&code, 0..code.function.instructions.len());
        }
    }

    /// Selects an instruction again, with those before it that may be fused to it.
    pub(super) fn reselect(&mut self, code: &Code, index: usize) {
        self.select_range(code, index.saturating_sub(LONGEST_RUN - 1)..index + 1);
    }

    fn select_range(&mut self, code: &Code, range: std::ops::Range<usize>) {
        let mut run = [Kind::Step; LONGEST_RUN];
        for index in (range.start..code.function.instructions.len().min(range.end + LONGEST_RUN - 1)).rev() {
            let mut op = StoredOp::new(self.select(code, index));
            run.rotate_right(1);
            run[0] = op.kind;
            op.kind = fuse(run);
            if range.contains(&index) {
                self.code.ops[code.address(index).index()].set(op);
            }
        }
    }

    /// The cell of a global, if `code` watches it and so may rely on what it holds.
    fn stable_cell(&mut self, code: &Code, global: &Global) -> Option<Rc<GlobalCell>> {
        let cell = self.cell(global);
        let watched = code.watched.get()?.binary_search_by_key(&Rc::as_ptr(&cell), Rc::as_ptr).is_ok();
        (watched && !cell.is_volatile()).then_some(cell)
    }

    /// The code to jump to, if the call needs no closure from a global and no shuffling of arguments.
    fn direct_target(&mut self, code: &Code, callee: &Callee, argc: u16) -> Option<(u32, Address)> {
        let clause = match callee {
            Callee::Known { function, .. } => self.code.get(code.sibling(*function)),
            Callee::Global(global) => {
                let cell = self.stable_cell(code, global)?;
                let closure = self.runtime.get(&cell.root).as_closure().filter(|it| it.iter().len() == 0)?;
                self.code.clause_for(closure.code(), argc.into()).filter(|it| it.function.arity.is_fixed())
            }
            Callee::Value => None,
        }?;
        Some((clause.id, clause.address(0)))
    }

    fn select(&mut self, code: &Code, index: usize) -> Op {
        let here = code.address(index);
        let address = |target: u32| code.address(target as usize);
        match code.function.instructions[index] {
            Instr::Move { dst, src: Operand::Reg(src) } => Op::Move { dst, src },
            Instr::Move { dst, src: Operand::Constant(id) } => match self.runtime.get(code.constant(id)) {
                value if value.is_object() => Op::Constant { dst, slot: code.constant(id).index() },
                value => Op::Immediate { dst, k: value.bits() },
            },
            Instr::Global { dst, ref global } => Op::Global { dst, slot: self.cell(global).root.index() },
            Instr::SetGlobal { ref global, src, .. } => match self.cell(global) {
                cell if cell.is_volatile() => Op::SetGlobal { src, slot: cell.root.index() },
                _ => Op::Step,
            },
            Instr::Captured { dst, index } => Op::Captured { dst, index },
            Instr::Closure { dst, function, ref captured }
                if let Some(captured) = registers(captured).filter(|it| it.len() <= 4) =>
            {
                let (count, code) = (captured.len() as u8, code.sibling(function));
                Op::SmallClosure { count, dst, code, captured: padded(captured.into_iter()) }
            }
            Instr::Closure { dst, function, ref captured } => match code.register_list(index, captured) {
                Some((count, captured)) => Op::Closure { count, dst, code: code.sibling(function), captured },
                None => Op::Step,
            },
            Instr::Box { dst, src } => Op::Box { dst, src },
            Instr::Unbox { dst, src, .. } => Op::Unbox { dst, src },
            Instr::SetBox { target, src } => Op::SetBox { target, src },
            Instr::Unpack { src, ref required, rest: None } if (2..=4).contains(&required.len()) => {
                Op::Unpack { count: required.len() as u8, src, required: padded(required.iter().copied()) }
            }
            Instr::Patch { .. } | Instr::Unpack { .. } => Op::Step,
            Instr::Apply { ref application, .. } | Instr::Test { ref application, .. }
                if !self.is_intact(code, application) =>
            {
                Op::Step
            }
            Instr::Apply { dst, ref application, .. } => {
                let (intrinsic, shape, seen) = self.describe(code, here, application);
                intrinsic
                    .and_then(|intrinsic| value_op(intrinsic, dst, shape, seen))
                    .or_else(|| self.three_operand_op(code, intrinsic?, dst, &application.operands))
                    .or_else(|| observe(intrinsic?, seen))
                    .unwrap_or_else(|| apply_op(code, index, dst, application, shape))
            }
            Instr::Test { ref application, when, target } => {
                let (intrinsic, shape, seen) = self.describe(code, here, application);
                intrinsic
                    .and_then(|intrinsic| branch_op(intrinsic, when, address(target), shape, seen))
                    .or_else(|| observe(intrinsic?, seen))
                    .unwrap_or_else(|| test_op(application.primitive.id, when, address(target), shape))
            }
            Instr::Branch { src, when, target } => Op::Branch { when, src, target: address(target) },
            Instr::Switch { src, ref cases } => {
                let table = || {
                    Vec::from_iter(
                        self.case_table(code, cases).into_iter().map(|(bits, to)| (bits, address(to))),
                    )
                };
                let cases = code.keep(index, table);
                Op::Switch { src, count: cases.len() as u32, cases: cases.cast() }
            }
            Instr::Jump { target } => match code.function.instructions[target as usize] {
                Instr::Return { src: Operand::Reg(src) } => Op::Return { src },
                _ => Op::Jump { target: address(target) },
            },
            Instr::Loop { target } if self.code.sites[address(target).index()].is_hot => {
                Op::HotLoop { target: address(target) }
            }
            Instr::Loop { target } => Op::Loop { target: address(target) },
            Instr::Call { base, dst, .. } if base > MAX_FAST_BASE => Op::CallSlowly { base, dst },
            Instr::Call { ref callee, base, argc, dst } => {
                match (self.direct_target(code, callee, argc), callee) {
                    (Some((code, first)), _) => {
                        self.record_call(code, base, dst).unwrap_or(Op::CallCode { base, dst, first, code })
                    }
                    (_, Callee::Global(global)) => {
                        Op::CallGlobal { base, dst, argc, here, slot: self.cell(global).root.index() }
                    }
                    _ => Op::Call { base, dst, argc, here },
                }
            }
            Instr::TailCall { ref callee, argc } => match (self.direct_target(code, callee, argc), callee) {
                (Some((code, first)), _) => Op::TailCallCode { here, first, code },
                (_, Callee::Global(global)) => {
                    Op::TailCallGlobal { argc, here, slot: self.cell(global).root.index() }
                }
                _ => Op::TailCall { argc, here },
            },
            Instr::Return { src: Operand::Reg(src) } => Op::Return { src },
            Instr::Return { src: Operand::Constant(id) } => match self.runtime.get(code.constant(id)) {
                value if value.is_object() => Op::ReturnConstant { slot: code.constant(id).index() },
                value => Op::ReturnImmediate { k: value.bits() },
            },
        }
    }

    /// An op that does the work of `callee`, if that is one of the procedures of a top-level record type.
    fn record_call(&mut self, callee: u32, base: Reg, dst: Reg) -> Option<Op> {
        let callee = self.code.get(callee).filter(|code| code.function.procedure.opaque)?.clone();
        let [Instr::Global { global, .. }, Instr::Apply { application, .. }, Instr::Return { .. }] =
            &callee.function.instructions[..]
        else {
            return None;
        };
        // The global that holds the type is hidden, and is stored to only along with these procedures.
        let cell = self.bound_cell(global).ok()?;
        let of = self.runtime.get(&cell.root).as_record_type()?.id();
        let field = || match application.operands.get(2)? {
            Operand::Constant(id) => u32::try_from(self.runtime.get(callee.constant(*id)).as_fixnum()?).ok(),
            Operand::Reg(_) => None,
        };
        match Intrinsic::named(application.primitive.name)? {
            Intrinsic::RecordRef => Some(Op::CallAccessor { base, dst, of, field: field()? }),
            Intrinsic::RecordSet => Some(Op::CallModifier { base, dst, of, field: field()? }),
            Intrinsic::IsRecord => Some(Op::CallPredicate { base, dst, of }),
            _ => None,
        }
    }

    /// Whether the primitive of an application has not been redefined.
    fn is_intact(&mut self, code: &Code, application: &Application) -> bool {
        application.through.as_ref().is_none_or(|global| {
            let closure =
                self.stable_cell(code, global).and_then(|cell| self.runtime.get(&cell.root).as_closure());
            closure.is_some_and(|it| it.code() == u32::from(application.primitive.id))
        })
    }

    /// What selection needs to know of an application.
    fn describe(
        &self,
        code: &Code,
        here: Address,
        application: &Application,
    ) -> (Option<Intrinsic>, Shape<'_>, u8) {
        let shape = match application.operands[..] {
            [Operand::Reg(a)] => Shape::One(a),
            [Operand::Reg(a), Operand::Reg(b)] => Shape::Two(a, b),
            [Operand::Reg(a), Operand::Constant(k)] => {
                Shape::WithConstant(a, self.runtime.get(code.constant(k)))
            }
            _ => Shape::Other,
        };
        let name = application.primitive.name;
        match Intrinsic::restricted(name) {
            Some((general, Domain::Fixnums)) => (Some(general), shape, Seen::FIXNUM),
            Some((general, Domain::Floats)) => (Some(general), shape, Seen::FLOAT),
            None => (Intrinsic::named(name), shape, self.code.sites[here.index()].seen.all()),
        }
    }

    fn three_operand_op(
        &self,
        code: &Code,
        intrinsic: Intrinsic,
        dst: Reg,
        operands: &[Operand],
    ) -> Option<Op> {
        use Operand::{Constant, Reg};
        let field = |id| u32::try_from(self.runtime.get(code.constant(id)).as_fixnum()?).ok();
        match (intrinsic, operands) {
            (Intrinsic::VectorSet, &[Reg(a), Reg(b), Reg(c)]) => Some(Op::VectorSet { dst, a, b, c }),
            (Intrinsic::RecordRef, &[Reg(a), Reg(of), Constant(k)]) => {
                Some(Op::RecordRef { dst, a, of, k: field(k)? })
            }
            (Intrinsic::RecordSet, &[Reg(a), Reg(of), Constant(k), Reg(c)]) => {
                Some(Op::RecordSet { dst, a, of, c, k: field(k)? })
            }
            _ => None,
        }
    }
}

impl Code {
    fn runs_once(&self) -> bool {
        self.function.procedure.source.is_none()
            && !self.function.instructions.iter().any(|instr| matches!(instr, Instr::Loop { .. }))
    }

    /// Builds a list for an instruction's op to point at, once, and keeps it as long as the code.
    fn keep<T: 'static>(&self, index: usize, build: impl FnOnce() -> Vec<T>) -> *const [T] {
        let mut lists = self.long_operands.borrow_mut();
        let list = lists.entry(index).or_insert_with(|| Box::new(build()));
        list.downcast_ref::<Vec<T>>().expect("an instruction has one kind of list").as_slice()
    }

    fn register_list(&self, index: usize, operands: &[Operand]) -> Option<(u8, *const Reg)> {
        let registers = registers(operands)?;
        Some((registers.len().try_into().ok()?, self.keep(index, || registers).cast()))
    }
}

fn registers(operands: &[Operand]) -> Option<Vec<Reg>> {
    operands.iter().map(|operand| if let Operand::Reg(reg) = operand { Some(*reg) } else { None }).collect()
}

fn padded<const N: usize>(mut registers: impl Iterator<Item = Reg>) -> [Reg; N] {
    std::array::from_fn(|_| registers.next().unwrap_or(0))
}

/// Arithmetic with no op of its own is left to `step` once, which notes the types for native code.
fn observe(intrinsic: Intrinsic, seen: u8) -> Option<Op> {
    (intrinsic.is_arithmetic() && seen == 0).then_some(Op::Step)
}

fn apply_op(code: &Code, index: usize, dst: Reg, application: &Application, shape: Shape) -> Op {
    let primitive = application.primitive.id;
    match (shape, registers(&application.operands)) {
        (Shape::WithConstant(a, k), _) => Op::ApplyK { dst, primitive, a, k: k.bits() },
        (_, Some(operands)) if operands.len() <= 4 => {
            Op::Apply { count: operands.len() as u8, dst, primitive, operands: padded(operands.into_iter()) }
        }
        _ => match code.register_list(index, &application.operands) {
            Some((count, operands)) => Op::ApplyMany { count, dst, primitive, operands },
            None => Op::Step,
        },
    }
}

fn test_op(primitive: u16, when: bool, target: Address, shape: Shape) -> Op {
    match shape {
        Shape::One(a) => Op::Test { when, primitive, count: 1, operands: [a, 0], target },
        Shape::Two(a, b) => Op::Test { when, primitive, count: 2, operands: [a, b], target },
        Shape::WithConstant(a, k) if let Ok(k) = i32::try_from(k.bits() as i64) => {
            Op::TestK { when, primitive, a, k, target }
        }
        _ => Op::Step,
    }
}

fn value_op(intrinsic: Intrinsic, dst: Reg, shape: Shape, seen: u8) -> Option<Op> {
    use Intrinsic::*;
    use Shape::*;
    let (fixnums, floats) = (seen & !Seen::FIXNUM == 0, seen == Seen::FLOAT);
    let tagged = |n: i64| n << layout::FIXNUM_SHIFT;
    Some(match (intrinsic, shape) {
        (Add, Two(a, b)) if fixnums => Op::Add { dst, a, b },
        (Subtract, Two(a, b)) if fixnums => Op::Subtract { dst, a, b },
        (Multiply, Two(a, b)) if fixnums => Op::Multiply { dst, a, b },
        (Quotient, Two(a, b)) if fixnums => Op::Quotient { dst, a, b },
        (Remainder, Two(a, b)) if fixnums => Op::Remainder { dst, a, b },
        (Modulo, Two(a, b)) if fixnums => Op::Modulo { dst, a, b },
        (Less, Two(a, b)) | (Greater, Two(b, a)) if fixnums => Op::Less { dst, a, b },
        (NumberEqual, Two(a, b)) if fixnums => Op::Equal { dst, a, b },
        (Add, WithConstant(a, k)) if fixnums => Op::AddK { dst, a, k: tagged(k.as_fixnum()?) },
        (Subtract, WithConstant(a, k)) if fixnums => Op::AddK { dst, a, k: tagged(-k.as_fixnum()?) },
        (Increment, One(a)) if fixnums => Op::AddK { dst, a, k: tagged(1) },
        (Decrement, One(a)) if fixnums => Op::AddK { dst, a, k: tagged(-1) },
        (Multiply, WithConstant(a, k)) if fixnums => Op::MultiplyK { dst, a, k: k.as_fixnum()? },
        (Quotient, WithConstant(a, k)) if fixnums => {
            Op::QuotientK { dst, a, k: k.as_fixnum().filter(|&k| k > 0)? }
        }
        (Remainder, WithConstant(a, k)) if fixnums => {
            Op::RemainderK { dst, a, k: k.as_fixnum().filter(|&k| k > 0)? }
        }
        (Modulo, WithConstant(a, k)) if fixnums => {
            Op::ModuloK { dst, a, k: k.as_fixnum().filter(|&k| k > 0)? }
        }
        (Add, Two(a, b)) if floats => Op::AddFloats { dst, a, b },
        (Subtract, Two(a, b)) if floats => Op::SubtractFloats { dst, a, b },
        (Multiply, Two(a, b)) if floats => Op::MultiplyFloats { dst, a, b },
        (Divide, Two(a, b)) if floats => Op::DivideFloats { dst, a, b },
        (Eq, Two(a, b)) => Op::Eq { dst, a, b },
        (Eq | Eqv | Equal, WithConstant(a, k)) => Op::EqK { dst, a, k: k.bits() },
        (Not, One(a)) => Op::EqK { dst, a, k: Value::FALSE.bits() },
        (IsNull, One(a)) => Op::EqK { dst, a, k: Value::NULL.bits() },
        (IsPair, One(a)) => Op::IsPair { dst, a },
        (Captures, _) => Op::Captures { dst },
        (Cons, Two(a, b)) => Op::Cons { dst, a, b },
        (Intrinsic::CAR, One(a)) => Op::Car { dst, a },
        (Intrinsic::CDR, One(a)) => Op::Cdr { dst, a },
        (Path(steps), One(a)) => Op::Path { steps, dst, a },
        (SetCar, Two(a, b)) => Op::SetCar { dst, a, b },
        (SetCdr, Two(a, b)) => Op::SetCdr { dst, a, b },
        (VectorLength, One(a)) => Op::VectorLength { dst, a },
        (VectorRef, Two(a, b)) => Op::VectorRef { dst, a, b },
        (VectorRef, WithConstant(a, k)) => Op::VectorRefK { dst, a, k: k.as_fixnum()?.try_into().ok()? },
        (StringLength, One(a)) => Op::StringLength { dst, a },
        (StringRef, Two(a, b)) => Op::StringRef { dst, a, b },
        _ => return None,
    })
}

fn branch_op(intrinsic: Intrinsic, when: bool, target: Address, shape: Shape, seen: u8) -> Option<Op> {
    use Intrinsic::*;
    use Shape::*;
    let (fixnums, floats) = (seen & !Seen::FIXNUM == 0, seen == Seen::FLOAT);
    let tagged = |n: i64| n << layout::FIXNUM_SHIFT;
    let below = |when, a, bound| Op::IfLessK { when, a, target, k: tagged(bound) };
    let has_tag = |a, mask, tag| Op::IfTag { when, a, mask: mask as u8, tag: tag as u8, target };
    Some(match (intrinsic, shape) {
        (Less, Two(a, b)) | (Greater, Two(b, a)) if fixnums => Op::IfLess { when, a, b, target },
        (AtLeast, Two(a, b)) | (AtMost, Two(b, a)) if fixnums => Op::IfLess { when: !when, a, b, target },
        (NumberEqual, Two(a, b)) if fixnums => Op::IfEqual { when, a, b, target },
        (Less, WithConstant(a, k)) if fixnums => below(when, a, k.as_fixnum()?),
        (AtMost, WithConstant(a, k)) if fixnums => below(when, a, k.as_fixnum()? + 1),
        (AtLeast, WithConstant(a, k)) if fixnums => below(!when, a, k.as_fixnum()?),
        (Greater, WithConstant(a, k)) if fixnums => below(!when, a, k.as_fixnum()? + 1),
        (IsNegative, One(a)) if fixnums => below(when, a, 0),
        (IsPositive, One(a)) if fixnums => below(!when, a, 1),
        (NumberEqual, WithConstant(a, k)) if fixnums => {
            Op::IfEqualK { when, a, target, k: tagged(k.as_fixnum()?) }
        }
        (IsZero, One(a)) if fixnums => Op::IfEqualK { when, a, target, k: 0 },
        (Less, Two(a, b)) | (Greater, Two(b, a)) if floats => Op::IfLessFloats { when, a, b, target },
        (AtMost, Two(a, b)) | (AtLeast, Two(b, a)) if floats => Op::IfAtMostFloats { when, a, b, target },
        (Eq, Two(a, b)) => Op::IfEq { when, a, b, target },
        (Eqv, Two(a, b)) if seen == 0 => Op::IfEqv { when, a, b, target },
        (Eq | Eqv | Equal, WithConstant(a, k)) => Op::IfEqK { when, a, target, k: k.bits() },
        (CharEqual, WithConstant(a, k)) if k.as_char().is_some() => {
            Op::IfCharEqualK { when, a, target, k: k.bits() }
        }
        (IsNull, One(a)) => Op::IfEqK { when, a, target, k: Value::NULL.bits() },
        (IsEof, One(a)) => Op::IfEqK { when, a, target, k: Value::EOF.bits() },
        (Not, One(src)) => Op::Branch { when: !when, src, target },
        (IsPair, One(a)) => has_tag(a, layout::TAG_MASK, layout::PAIR_TAG),
        (IsFixnum, One(a)) => has_tag(a, layout::TAG_MASK, 0),
        (IsVector, One(a)) => has_tag(a, layout::TAG_MASK, layout::VECTOR_TAG),
        (IsProcedure, One(a)) => has_tag(a, layout::TAG_MASK, layout::CLOSURE_TAG),
        (IsSymbol, One(a)) => has_tag(a, layout::IMMEDIATE_MASK, layout::SYMBOL_TAG),
        (IsChar, One(a)) => has_tag(a, layout::IMMEDIATE_MASK, layout::CHAR_TAG),
        (IsRecord, Two(a, of)) => Op::IfRecord { when, a, of, target },
        _ => return None,
    })
}
