//! Copies of a higher-order procedure that cannot be inlined, each for the procedures that one caller
//! gives it. A copy belongs to that caller's native code, and goes with it.

use std::rc::Rc;

use super::inline::calls_itself;
use crate::front::bytecode::{CLOSURE, Instr, Reg};
use crate::runtime::heap::Value;
use crate::runtime::jit::build::Builder;
use crate::runtime::jit::ir::*;
use crate::runtime::jit::{Entry, Job};
use crate::runtime::vm::Code;
use crate::runtime::vm::native::Compiled;

const MAX_INSTRUCTIONS: usize = 150;
/// For all the copies that one piece of native code has.
const BUDGET: usize = 600;
const MIN_FREQUENCY: f32 = 0.1;
/// How deep copies may call further copies.
const MAX_DEPTH: usize = 2;

/// With more calls of itself than this, a function makes real calls, whose returns are predicted better.
const MAX_JUMPS: usize = 4;

/// What a copy knows of one of its registers.
#[derive(Clone, PartialEq)]
pub struct Assumption {
    pub reg: Reg,
    pub fact: Fact,
}

#[derive(Clone, PartialEq)]
pub enum Fact {
    /// It is this very closure.
    Constant(Value<'static>),
    /// It is a closure of `code`, and the slots in `captured` have closures of those codes.
    Closure { code: u32, captured: Vec<(usize, u32)> },
}

impl Builder<'_> {
    fn fact_about(&self, operand: Id) -> Option<Fact> {
        let node = &self.graph[operand];
        let mut captured: Vec<_> = match node.op {
            Op::Constant(value) if value.as_closure()?.iter().len() > 0 => {
                return Some(Fact::Constant(value));
            }
            Op::Allocate(_) => node
                .args
                .iter()
                .enumerate()
                .filter_map(|(index, &it)| Some((index, self.graph[it].of.code()?)))
                .collect(),
            _ => Vec::from_iter(self.graph.captured.iter().filter_map(|(&(closure, index), captured)| {
                match *captured {
                    Captured::ClosureOf(code) if closure == operand => Some((index, code)),
                    _ => None,
                }
            })),
        };
        captured.sort_unstable();
        Some(Fact::Closure { code: node.of.code()?, captured })
    }

    /// Those that a copy of `clause` could make use of.
    fn assumptions(&self, clause: &Code, operands: &[Id]) -> Vec<Assumption> {
        let live = (CLOSURE..).zip(operands).filter(|&(reg, _)| clause.liveness().is_live(0, reg));
        let all =
            live.filter_map(|(reg, &operand)| Some(Assumption { reg, fact: self.fact_about(operand)? }));
        let is_news = |it: &Assumption| {
            it.reg != CLOSURE || !matches!(&it.fact, Fact::Closure { captured, .. } if captured.is_empty())
        };
        all.filter(is_news).collect()
    }

    /// Also finds the calls that the function makes of itself.
    pub(super) fn specialise_calls(&mut self, compiled: &mut Compiled) {
        let mut calls = Vec::new();
        for block in Flow::of(&self.graph).order {
            let nodes = self.graph[block].nodes.iter().filter(|&&id| self.graph[id].op.is_call());
            calls.extend(nodes.map(|&id| (id, self.graph[block].frequency)));
        }
        let is_own = |this: &Self, id: Id| matches!(&this.graph[id].op, Op::Call(call) if matches!(&call.callee, Callee::Clause(it) if this.job.is_call_of(it)));
        let waiting =
            calls.iter().filter(|call| is_own(self, call.0) && self.graph[call.0].state.is_some()).count();
        let may_jump = waiting <= MAX_JUMPS || !self.job.assumptions.is_empty();
        calls.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut copies = Vec::<(u32, Vec<Assumption>, Option<usize>)>::new();
        for (id, frequency) in calls {
            let Op::Call(call) = &self.graph[id].op else { continue };
            let Callee::Clause(clause) = call.callee.clone() else { continue };
            let assumptions =
                self.assumptions(&clause, &self.graph[id].operands()[..=clause.function.arity.parameters()]);
            let made =
                copies.iter().find(|copy| copy.0 == clause.id && copy.1 == assumptions).map(|copy| copy.2);
            let is_own = self.job.is_call_of(&clause)
                && self.job.assumptions.iter().all(|it| assumptions.contains(it));
            let callee = if is_own && call.control.is_none() && (may_jump || self.graph[id].state.is_none()) {
                Some(Callee::Own)
            } else if made.is_none() && frequency >= MIN_FREQUENCY && !assumptions.is_empty() {
                let entry = self.compile_copy(&clause, &assumptions, compiled);
                copies.push((clause.id, assumptions, entry));
                entry.map(Callee::Copy)
            } else {
                made.flatten().map(Callee::Copy)
            };
            if let (Some(callee), Op::Call(call)) = (callee, &mut self.graph[id].op) {
                call.callee = callee;
            }
        }
    }

    /// Whether it goes round, with a call that has reached several procedures. Otherwise its own native code
    /// does as well as a copy would.
    fn has_shared_call(&self, clause: &Code) -> bool {
        let instructions = &clause.function.instructions;
        let is_shared = |(index, instr): (usize, &Instr)| {
            matches!(instr, Instr::Call { .. })
                && self.vm.feedback(clause.address(index)).callees.known[1].is_some()
        };
        let goes_round =
            |instr: &Instr| matches!(instr, Instr::Loop { .. }) || calls_itself(clause, instr).is_some();
        instructions.iter().enumerate().any(is_shared) && instructions.iter().any(goes_round)
    }

    fn compile_copy(
        &mut self,
        clause: &Rc<Code>,
        assumptions: &[Assumption],
        compiled: &mut Compiled,
    ) -> Option<usize> {
        let size = self.size_of(clause);
        let is_worthwhile = self.has_shared_call(clause) && size <= MAX_INSTRUCTIONS;
        self.is_stinted |= is_worthwhile && self.is_lukewarm;
        if !is_worthwhile
            || self.job.is_adapter()
            || self.is_lukewarm
            || self.job.depth >= MAX_DEPTH
            || compiled.instructions + size > BUDGET
        {
            return None;
        }
        let job = Job { entry: Entry::Call(clause), assumptions, depth: self.job.depth + 1, ..self.job };
        self.jit.compile_function(self.vm, job, compiled)
    }
}
