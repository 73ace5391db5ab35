//! Decides which calls to inline. Each round takes those with the most benefit for their size, and the
//! passes between rounds find out more callees.

use std::rc::Rc;

use super::pruning::{built_size, mean_runs};
use crate::front::bytecode::{self, Instr, Operand};
use crate::runtime::jit::build::{Builder, Request, Way};
use crate::runtime::jit::ir::*;
use crate::runtime::vm::Code;
use crate::runtime::vm::native::Fate;

/// A procedure of at most this many instructions, of those that are built, is inlined even where it is rare
/// if it calls nothing.
const TINY: usize = 10;
/// One of this many is inlined at a frequent call.
const SMALL: usize = 32;
/// The same where that shows which procedures it calls, or may spare an allocation.
const LARGE: usize = 100;
/// No more are inlined once the whole has this many instructions. Those have a few times that.
const BUDGET: usize = 400;
const LUKEWARM_BUDGET: usize = 60;
/// A recursion that branches is unrolled for as long as one level of it has at most this many instructions.
const UNROLLED_LEVEL: usize = 64;
const MAX_DEPTH: usize = 16;
/// How often one procedure may be inlined within itself, for other closures or as a shallow recursion.
const MAX_COPIES: usize = 3;
/// A recursion is shallow if an activation makes fewer calls of itself than this, on average.
const SHALLOW: f32 = 0.6;
/// Calls that are made less often than this, for each call of the function, are rare or infrequent.
const RARE: f32 = 0.02;
const FREQUENT: f32 = 0.2;
/// How many times its plain benefit a call has that is given what its callee can make use of.
const GAIN: f32 = 4.0;
/// A callee is guessed among many others if it has this share of the calls.
const DOMINANT: f32 = 0.3;

enum Step {
    /// Build it again, with what is known now.
    Rebuild,
    Inline(Rc<Code>),
    Guess(Vec<(u32, f32)>, bool),
    /// Take apart multiple values of this number.
    Spread(usize),
}

impl Builder<'_> {
    fn budget(&self) -> usize {
        if self.is_lukewarm { LUKEWARM_BUDGET } else { BUDGET }
    }

    /// How many of its instructions would be built.
    pub fn size_of(&mut self, code: &Code) -> usize {
        *self.sizes.entry(code.id).or_insert_with(|| built_size(self.vm, code, self.job.prunes))
    }

    /// Whether the callee could make use of knowing this operand.
    fn is_telling(&self, operand: Id, is_closure: bool) -> bool {
        let node = &self.graph[self.graph.resolve(operand)];
        match node.op {
            Op::Allocate(_) | Op::BoxFloat => true,
            Op::Constant(value) if is_closure => value.as_closure().is_some_and(|it| it.iter().len() > 0),
            Op::Constant(value) if value.as_symbol().is_some() => true,
            _ => !is_closure && node.of.code().is_some(),
        }
    }

    /// Whether it is the receiver of a coroutine's `call/cc`, or makes one. If it is called, its caller's frame
    /// has to be copied.
    fn switches(&self, clause: &Code) -> bool {
        let made = clause.function.instructions.iter().filter_map(|instr| match *instr {
            Instr::Closure { function, .. } => Some(clause.sibling(function)),
            Instr::Move { src: Operand::Constant(id), .. } => {
                self.vm.runtime.get(clause.constant(id)).as_closure().map(|closure| closure.code())
            }
            _ => None,
        });
        made.chain([clause.id]).any(|code| self.vm.fate_of_continuations(code) == Fate::Switched)
    }

    /// Whether its first few levels are most of a recursion, so that inlining those spares most of its calls.
    fn is_shallow(&self, clause: &Code) -> bool {
        mean_runs(self.vm, clause, |instr| calls_itself(clause, instr).is_some()) < SHALLOW
    }

    /// The benefit for each instruction of inlining `clause`, or why not to.
    fn worth(&mut self, clause: &Code, request: &Request, frequency: f32) -> Result<f32, &'static str> {
        let size = self.size_of(clause);
        let switches = self.switches(clause);
        let gains = switches
            || request.operands.iter().enumerate().any(|(index, &it)| self.is_telling(it, index == 0));
        let copies = request.call.scope.codes().filter(|&code| code == clause.id).count();
        let (is_root, instructions) = (self.job.is_call_of(clause), &clause.function.instructions);
        let is_leaf = size <= TINY
            && !instructions.iter().any(|it| matches!(it, Instr::Call { .. } | Instr::TailCall { .. }));
        let most = match frequency {
            _ if is_leaf => TINY,
            ..RARE => 0,
            _ if gains && !is_root => LARGE,
            ..FREQUENT => 2 * TINY,
            _ => SMALL,
        };
        let own_calls = instructions.iter().filter(|instr| calls_itself(clause, instr) == Some(true)).count();
        let has_loop = instructions.iter().any(|instr| matches!(instr, Instr::Loop { .. }));
        Err(match () {
            () if self.job.is_adapter() => "this is an adapter",
            () if size > TINY && !clause.has_run() => "it has never run",
            () if size > LARGE || usize::from(clause.function.frame_size) > LARGE => "it is too large",
            () if size > most => "it is too large for how often it is called",
            () if request.call.scope.codes().count() >= MAX_DEPTH => "it is too deep",
            () if is_root && !may_unroll(request, size, own_calls) => "it is recursive",
            () if !is_root && copies >= if gains { MAX_COPIES } else { 1 } => "it is recursive",
            () if !is_root && own_calls > 0 && (!gains || has_loop || !self.is_shallow(clause)) => {
                "it is recursive"
            }
            () if has_loop && !gains && size > SMALL / 2 => "it has a loop of its own",
            () if self.sources.instructions + size
                > if is_leaf {
                    4 * BUDGET
                } else if switches {
                    BUDGET
                } else {
                    self.budget()
                } =>
            {
                self.is_stinted |= self.is_lukewarm && frequency >= FREQUENT;
                "too much has been inlined"
            }
            () => return Ok(frequency * if gains { GAIN } else { 1.0 } / size as f32),
        })
    }

    /// Some calls need not wait their turn: those that are no larger than a call, and those of a closure that
    /// has just been made.
    pub fn inlines_at_once(&mut self, clause: &Code, request: &Request) -> bool {
        let is_fresh = matches!(self.graph[self.graph.resolve(request.operands[0])].op, Op::Allocate(_));
        request.call.verdict.is_none()
            && !self.job.is_call_of(clause)
            && (is_fresh || self.size_of(clause) <= TINY)
            && self.worth(clause, request, self.frequency()).is_ok()
    }

    fn request_at(&self, id: Id) -> Option<Request> {
        let node = &self.graph[id];
        let Op::Call(call) = &node.op else { return None };
        Some(Request { call: (**call).clone(), operands: node.operands().to_vec(), waiting: node.frames() })
    }

    fn give_verdict(&mut self, id: Id, verdict: &'static str) {
        if let Op::Call(call) = &mut self.graph[id].op {
            call.verdict = Some(verdict);
        }
    }

    /// Which of the callees that the interpreter has seen are worth a test.
    fn guesses(&mut self, request: &Request, frequency: f32) -> Result<Step, &'static str> {
        let feedback = self.vm.feedback(request.call.site);
        let seen =
            Vec::from_iter(feedback.callees.known.into_iter().flatten().filter(|_| request.call.may_guess));
        let are_others = feedback.callees.has_others || feedback.has_deoptimised;
        let mut guesses = seen.clone();
        guesses.retain(|&(code, share)| {
            let clause = self.vm.clause(code, request.operands.len() - 1);
            let gains = match &clause {
                Some(clause) => seen.len() == 1 || self.worth(clause, request, frequency * share).is_ok(),
                None => self.vm.primitive(code).is_some(),
            };
            gains && (share >= DOMINANT || !feedback.callees.has_others)
        });
        let are_others = are_others || guesses.len() < seen.len() || !self.job.prunes;
        match (guesses.is_empty(), seen.is_empty()) {
            (true, true) => Err("the callee is not known"),
            (true, false) => Err("it has too many callees"),
            (false, _) => Ok(Step::Guess(guesses, are_others)),
        }
    }

    /// What to do about a node, and how much that is worth.
    fn consider(&mut self, id: Id, frequency: f32) -> Option<(Step, f32)> {
        let node = &self.graph[id];
        let has_known_type = || {
            node.operands()
                .iter()
                .any(|&it| self.graph.value(it).is_some_and(|it| it.as_record_type().is_some()))
        };
        let step = match &node.op {
            Op::Apply { .. } if self.is_final || has_known_type() => Ok(Step::Rebuild),
            Op::ListOfValues => Ok(Step::Spread(self.graph[node.args[0]].of.id_of(Kinds::VALUES)? as usize)),
            Op::Call(call) if call.verdict.is_none() && call.control.is_none() => {
                let request = self.request_at(id)?;
                match request.call.callee.clone() {
                    Callee::Code(_) if self.is_final || self.is_ready(&request) => Ok(Step::Rebuild),
                    Callee::Unknown | Callee::Clause(_) if self.is_final => Err("too much has been inlined"),
                    Callee::Unknown => self.guesses(&request, frequency),
                    Callee::Clause(clause) => match self.worth(&clause, &request, frequency) {
                        Ok(worth) => return Some((Step::Inline(clause), worth)),
                        Err(why) => Err(why),
                    },
                    _ => return None,
                }
            }
            _ => return None,
        };
        step.map_err(|why| self.give_verdict(id, why)).ok().map(|step| (step, f32::INFINITY))
    }

    /// One round. Returns whether anything has changed.
    pub(super) fn inline_calls(&mut self) -> bool {
        let mut steps = Vec::new();
        for block in Flow::of(&self.graph).order {
            for index in 0..self.graph[block].nodes.len() {
                let step = self.consider(self.graph[block].nodes[index], self.graph[block].frequency);
                steps.extend(step.map(|(step, worth)| (block, index, step, worth)));
            }
        }
        steps.sort_by(|a, b| b.3.total_cmp(&a.3));
        // Some is kept for the calls within those that are inlined now. The others wait for the next round.
        let mut room = self.budget().saturating_sub(self.sources.instructions) / 2;
        let mut is_first = true;
        steps.retain(|(_, _, step, _)| {
            let Step::Inline(clause) = step else { return true };
            let size = self.size_of(clause);
            let fits = std::mem::take(&mut is_first) || size <= room.max(TINY) || self.switches(clause);
            room = room.saturating_sub(size);
            fits
        });
        // Splitting a block moves only the nodes after the split.
        steps.sort_by_key(|&(block, index, ..)| std::cmp::Reverse((block, index)));
        if steps.is_empty() {
            return false;
        }
        for (block, index, step, _) in steps {
            self.take_step(block, index, step);
        }
        self.graph.settle(&Flow::of(&self.graph).order);
        true
    }

    fn take_step(&mut self, block: BlockId, index: usize, step: Step) {
        let id = self.graph[block].nodes[index];
        let rest = self.graph.block(self.graph[block].frequency);
        self.graph[rest].nodes = self.graph[block].nodes.split_off(index + 1);
        self.graph[block].nodes.pop();
        self.graph[rest].end = std::mem::replace(&mut self.graph[block].end, End::Open);
        self.graph[rest].args = std::mem::take(&mut self.graph[block].args);
        self.switch_to(block);
        let (operands, frames) = (self.graph[id].operands().to_vec(), self.graph[id].frames());
        let value = match (self.request_at(id), step, &self.graph[id].op) {
            (Some(request), step, _) => {
                self.stand_at(request.call.site);
                let ways: Vec<Way> = match step {
                    Step::Inline(clause) => self.inline(&clause, request),
                    Step::Guess(codes, are_others) => self.call_by_guess(request, &codes, are_others),
                    _ => self.call(request),
                };
                if frames.newest.is_none() {
                    return self.return_from(&ways);
                }
                self.join(&ways, &frames)
            }
            (None, Step::Spread(count), _) => {
                let values = self.spread_values(operands[0], count);
                Some(self.list(&values, None))
            }
            (None, _, &Op::Apply { id, site }) => {
                self.stand_at(site);
                let was_final = std::mem::replace(&mut self.is_final, true);
                let ways = self.apply(id, &operands, &frames);
                self.is_final = was_final;
                self.join_application(&ways, &frames)
            }
            _ => unreachable!("`consider` chose the step for this node"),
        };
        if let Some(value) = value {
            self.graph.replace(id, value);
            self.graph.end(self.block, End::Jump(rest), &[]);
        }
    }
}

/// Whether to inline a call that the procedure that is being compiled makes of itself. That spares the calls
/// at the leaves, which are most of them where it branches.
fn may_unroll(request: &Request, size: usize, own_calls: usize) -> bool {
    let scope = &request.call.scope;
    let depth = scope.codes().count() as u32;
    request.waiting.newest.is_some()
        && scope.codes().all(|code| code == scope.code)
        && (depth == 1 || own_calls > 1 && size * own_calls.saturating_pow(depth) <= UNROLLED_LEVEL)
}

/// If `instr` is a call of `clause` from itself, whether that waits.
pub(super) fn calls_itself(clause: &Code, instr: &Instr) -> Option<bool> {
    let (Instr::Call { callee, .. } | Instr::TailCall { callee, .. }) = instr else { return None };
    let is_own = match callee {
        bytecode::Callee::Known { function, .. } => clause.sibling(*function) == clause.id,
        bytecode::Callee::Global(global) => clause.function.procedure.name.as_ref() == Some(global.name()),
        bytecode::Callee::Value => false,
    };
    is_own.then_some(matches!(instr, Instr::Call { .. }))
}
