//! Building one procedure's body, an instruction at a time.

use std::collections::BTreeMap;
use std::rc::Rc;

use hashbrown::HashMap;

use super::{Builder, Request, Way};
use crate::base::binding::Global;
use crate::front::bytecode::{self, Application, CLOSURE, FIRST_ARGUMENT, Instr, Operand, Reg};
use crate::runtime::heap::Value;
use crate::runtime::heap::layout::Kind;
use crate::runtime::jit::ir::*;
use crate::runtime::jit::passes::{self, Fact};
use crate::runtime::vm::native::{Cause, Stage};
use crate::runtime::vm::{Address, Code};

/// How often a loop is taken to go round, and the most that a frequency grows to.
const TURNS: f32 = 8.0;
const MAX_FREQUENCY: f32 = 64.0;

type Registers = Vec<Option<Id>>;

pub(super) struct Body {
    code: Rc<Code>,
    /// The code of its closures.
    closure_code: u32,
    below: Frames,
    /// See `Call::tail_call`.
    tail_call: Option<Address>,
    scope: Rc<Scope>,
    /// The instruction that it is entered at.
    start: usize,
    registers: Registers,
    /// The ways into instructions that have yet to be built.
    pending: BTreeMap<usize, Vec<(BlockId, Registers)>>,
    /// The instructions that are jumped back to, with their blocks once those have been made.
    heads: HashMap<usize, Option<BlockId>>,
    returns: Vec<Way>,
}

impl Body {
    pub fn new(code: &Rc<Code>, below: Frames, tail_call: Option<Address>, outer: Option<Rc<Scope>>) -> Body {
        Body {
            code: code.clone(),
            closure_code: match code.function.procedure.captures.is_empty() {
                true => code.id,
                false => code.earlier_clauses().last().unwrap_or(code.id),
            },
            below,
            tail_call,
            scope: Rc::new(Scope { code: code.id, outer }),
            start: 0,
            registers: vec![None; code.function.frame_size.into()],
            pending: BTreeMap::new(),
            heads: HashMap::new(),
            returns: Vec::new(),
        }
    }

    fn get(&self, reg: Reg) -> Id {
        self.registers[usize::from(reg)].expect("bytecode reads only live registers")
    }

    fn set(&mut self, reg: Reg, value: Id) {
        self.registers[usize::from(reg)] = Some(value);
    }

    /// Gives it its closure and its parameters.
    pub fn receive(&mut self, values: &[Id]) {
        for (register, &value) in self.registers.iter_mut().skip(CLOSURE.into()).zip(values) {
            *register = Some(value);
        }
    }

    fn live(&self, index: usize) -> impl Iterator<Item = Reg> {
        (CLOSURE..self.code.function.frame_size).filter(move |&reg| self.code.liveness().is_live(index, reg))
    }

    fn frames(&self, stage: Stage, registers: impl Iterator<Item = Reg>) -> Frames {
        self.below.with(stage, registers.map(|reg| (reg, self.get(reg))), self.tail_call)
    }

    fn before(&self, index: usize) -> Frames {
        self.frames(Stage::Before(self.code.address(index)), self.live(index))
    }
}

impl Builder<'_> {
    /// Builds the function for a call of `code`, or from its instruction `start`.
    pub fn build_root(&mut self, code: &Rc<Code>, start: Option<usize>) {
        let mut body = Body::new(code, Frames::default(), None, None);
        body.start = start.unwrap_or(0);
        for reg in Vec::from_iter(body.live(body.start)) {
            let argument = self.emit(Op::Argument(reg), &[]);
            let value = match self.job.assumptions.iter().find(|it| it.reg == reg).map(|it| &it.fact) {
                Some(&Fact::Constant(value)) => self.constant(value),
                Some(Fact::Closure { code, captured }) => {
                    self.graph[argument].of = Class::closure(*code).into();
                    let known =
                        captured.iter().map(|&(index, code)| ((argument, index), Captured::ClosureOf(code)));
                    self.graph.captured.extend(known);
                    argument
                }
                None if reg == CLOSURE && start.is_none() && !code.function.procedure.captures.is_empty() => {
                    self.graph[argument].of = Class::closure(body.closure_code).into();
                    argument
                }
                None => argument,
            };
            body.set(reg, value);
        }
        self.checkpoint(&body.before(body.start));
        let returns = self.build_body(body);
        self.return_from(&returns);
    }

    /// Returns the ways out of it.
    pub(super) fn build_body(&mut self, mut body: Body) -> Vec<Way> {
        let code = body.code.clone();
        // A side exit will need its ops.
        self.vm.link(&code);
        self.sources.codes.insert(code.id);
        let instructions = &code.function.instructions;
        let mut is_target = vec![false; instructions.len()];
        for (index, instr) in instructions.iter().enumerate() {
            for target in instr.targets().map(|target| target as usize) {
                is_target[target] = true;
                if target <= index {
                    body.heads.insert(target, None);
                }
            }
            if let Instr::TailCall { callee, argc } = instr
                && body.start == 0
                && self.is_own_clause(&code, callee, *argc)
            {
                body.heads.insert(0, None);
            }
        }
        body.pending.insert(body.start, vec![(self.block, std::mem::take(&mut body.registers))]);
        let mut is_first = true;
        while let Some((mut index, ways)) = body.pending.pop_first() {
            self.merge(&mut body, index, ways);
            if !std::mem::take(&mut is_first) || body.heads.contains_key(&index) {
                self.checkpoint(&body.before(index));
            }
            while self.instruction(&mut body, index) {
                index += 1;
                if is_target[index] {
                    self.go_to(&mut body, index);
                    break;
                }
            }
        }
        body.returns
    }

    fn is_own_clause(&mut self, code: &Code, callee: &bytecode::Callee, argc: u16) -> bool {
        match callee {
            bytecode::Callee::Known { function, .. } => code.sibling(*function) == code.id,
            bytecode::Callee::Global(global) => {
                let cell = self.vm.cell(global);
                let closure = self.vm.runtime.get(&cell.root).as_closure().filter(|_| !cell.is_volatile());
                closure
                    .and_then(|it| self.vm.clause(it.code(), argc.into()))
                    .is_some_and(|it| it.id == code.id)
            }
            bytecode::Callee::Value => false,
        }
    }

    /// Goes on at instruction `index`, from all the ways to it that there are so far.
    fn merge(&mut self, body: &mut Body, index: usize, mut ways: Vec<(BlockId, Registers)>) {
        let is_head = body.heads.contains_key(&index);
        if ways.len() == 1 && !is_head {
            let block;
            (block, body.registers) = ways.remove(0);
            return self.switch_to(block);
        }
        let frequency: f32 = ways.iter().map(|way| self.graph[way.0].frequency).sum();
        let block =
            self.graph.block(if is_head { (frequency * TURNS).min(MAX_FREQUENCY) } else { frequency });
        for way in &ways {
            self.graph.end(way.0, End::Jump(block), &[]);
        }
        body.registers = ways[0].1.clone();
        for reg in Vec::from_iter(body.live(index)) {
            let values =
                || ways.iter().map(|way| way.1[usize::from(reg)].expect("a live register has a value"));
            if is_head || values().any(|value| value != body.get(reg)) {
                let of = values().map(|value| self.of(value)).fold(Type::NONE, Type::join);
                body.set(reg, self.graph.parameter(block, if is_head { Type::ANY } else { of }));
                for (way, value) in ways.iter().zip(values()) {
                    self.graph[way.0].args.push(value);
                }
            }
        }
        if is_head {
            self.graph[block].head = Some(body.code.address(index));
            body.heads.insert(index, Some(block));
        }
        self.switch_to(block);
    }

    /// Ends the current block.
    fn go_to(&mut self, body: &mut Body, index: usize) {
        if !self.is_covered {
            self.checkpoint(&body.before(index));
        }
        if let Some(&Some(head)) = body.heads.get(&index) {
            let args = Vec::from_iter(body.live(index).map(|reg| body.get(reg)));
            self.graph.end(self.block, End::Jump(head), &args);
        } else if index < body.start && body.heads.contains_key(&body.start) {
            // That loop gets code of its own, in which this one is properly nested.
            self.site = body.code.address(index);
            self.exit(Cause::OuterLoop);
        } else {
            body.pending.entry(index).or_default().push((self.block, body.registers.clone()));
        }
    }

    /// Ends the current block with a branch to `target` if the truth of `value` is `when`.
    fn fork(&mut self, body: &mut Body, index: usize, value: Id, when: bool, target: usize) {
        let counts = self.vm.feedback(body.code.address(index)).branch;
        let [fell, jumped] = counts.map(|count| count as f32 + 1.0);
        let share = if when { fell } else { jumped } / (fell + jumped);
        let arms = self.branch(Test::Is(Kinds::FALSE.into()), &[value], share);
        self.site = body.code.address(index);
        for (arm, jumps) in arms.into_iter().zip([!when, when]) {
            let Some(arm) = arm else { continue };
            self.switch_to(arm);
            if !arms.contains(&None) && self.job.prunes && passes::is_untaken(counts, jumps) {
                self.exit(Cause::Unreached);
                continue;
            }
            // So that a boolean that is tested again need not be kept.
            let truth = jumps == when;
            let known =
                (!truth || self.of(value).is(Kinds::BOOLEAN)).then(|| self.constant(Value::bool(truth)));
            let learnt =
                body.registers.iter().map(|&it| if it == Some(value) { known.or(it) } else { it }).collect();
            let registers = std::mem::replace(&mut body.registers, learnt);
            self.go_to(body, if jumps { target } else { index + 1 });
            body.registers = registers;
        }
    }

    /// Returns whether control goes on to the next instruction in the current block.
    fn instruction(&mut self, body: &mut Body, index: usize) -> bool {
        self.stand_at(body.code.address(index));
        self.sources.instructions += 1;
        if !self.is_covered || self.vm.is_profiled() && body.code.starts_stretch(index) {
            self.checkpoint(&body.before(index));
        }
        self.try_instruction(body, index).unwrap_or_else(|cause| {
            self.exit(cause);
            false
        })
    }

    /// An `Err` leaves the instruction to the interpreter.
    fn try_instruction(&mut self, body: &mut Body, index: usize) -> Result<bool, Cause> {
        let code = body.code.clone();
        let instr = &code.function.instructions[index];
        match *instr {
            Instr::Move { dst, src } => body.set(dst, self.operand(body, src)),
            Instr::Global { dst, ref global } => body.set(dst, self.global(global)?),
            Instr::SetGlobal { ref global, src, .. } => {
                let cell =
                    Some(self.vm.cell(global)).filter(|cell| cell.is_volatile()).ok_or(Cause::Unreached)?;
                self.store(Place::Global(cell.root.index()), &[body.get(src)]);
            }
            Instr::Captured { dst, index } => {
                let place = Place::Captured { code: body.closure_code, index: index as usize };
                body.set(dst, self.emit(Op::Load(place), &[body.get(CLOSURE)]));
            }
            Instr::Closure { dst, function, ref captured } => {
                let fields = self.operands(body, captured);
                body.set(dst, self.object(Kind::Closure, code.sibling(function), &fields));
            }
            Instr::Patch { closure, index, src } => {
                self.patch(body.get(closure), index as usize, body.get(src))?
            }
            Instr::Box { dst, src } => body.set(dst, self.object(Kind::Box, 0, &[body.get(src)])),
            Instr::Unbox { dst, src, ref name } => {
                let value = self.emit(Op::Load(Place::Box), &[body.get(src)]);
                if name.is_some() {
                    self.guard(Test::Is(Kinds::ABSENT.into()), &[value], false, Cause::Routine);
                }
                body.set(dst, value);
            }
            Instr::SetBox { target, src } => _ = self.store(Place::Box, &[body.get(target), body.get(src)]),
            Instr::Unpack { src, ref required, rest } => {
                let values = self.unpack(body.get(src), required.len(), rest.is_some());
                for (&reg, value) in required.iter().chain(&rest).zip(values) {
                    body.set(reg, value);
                }
            }
            Instr::Apply { dst, ref application, tail } => {
                let Some(value) = self.application(body, index, application, tail)? else { return Ok(false) };
                body.set(dst, value);
            }
            Instr::Test { ref application, when, target } => {
                if let Some(value) = self.application(body, index, application, false)? {
                    self.fork(body, index, value, when, target as usize);
                }
                return Ok(false);
            }
            Instr::Branch { src, when, target } => {
                self.fork(body, index, body.get(src), when, target as usize);
                return Ok(false);
            }
            Instr::Switch { src, ref cases } => {
                self.switch(body, body.get(src), &self.vm.case_table(&code, cases), index + 1);
                return Ok(false);
            }
            Instr::Jump { target } | Instr::Loop { target } => self.go_to(body, target as usize),
            Instr::Call { ref callee, base, argc, dst } => {
                let live = body.live(index + 1).filter(|&reg| reg != dst && reg < base);
                let waiting = body.frames(Stage::Call(self.site), live);
                let request = self.request(body, callee, base, argc, Some(waiting.clone()))?;
                let ways = self.call(request);
                let Some(value) = self.join(&ways, &waiting) else { return Ok(false) };
                body.set(dst, value);
            }
            Instr::TailCall { ref callee, argc } => {
                let request = self.request(body, callee, 0, argc, None)?;
                if body.start == 0 && self.is_own_clause(&code, callee, argc) {
                    let are_fitted = matches!(request.call.callee, Callee::Clause(_));
                    body.receive(&if are_fitted {
                        request.operands
                    } else {
                        self.parameters(&code, &request.operands)
                    });
                    self.go_to(body, 0);
                } else {
                    body.returns.extend(self.call(request));
                }
            }
            Instr::Return { src } => {
                let value = self.operand(body, src);
                body.returns.push(Way { block: self.block, value });
            }
        }
        Ok(instr.falls_through())
    }

    fn operand(&mut self, body: &Body, operand: Operand) -> Id {
        match operand {
            Operand::Reg(reg) => body.get(reg),
            Operand::Constant(id) => self.graph.constant(self.vm.runtime.get(body.code.constant(id))),
        }
    }

    fn operands(&mut self, body: &Body, operands: &[Operand]) -> Vec<Id> {
        operands.iter().map(|&operand| self.operand(body, operand)).collect()
    }

    /// A stable global is a constant, on the understanding that a change to it drops this code.
    fn global(&mut self, global: &Global) -> Result<Id, Cause> {
        let cell = self.vm.cell(global);
        if cell.is_volatile() {
            return Ok(self.emit(Op::Load(Place::Global(cell.root.index())), &[]));
        }
        let value = Some(self.vm.runtime.get(&cell.root)).filter(|&it| it != Value::ABSENT);
        let value = self.graph.constant(value.ok_or(Cause::Unreached)?);
        self.sources.assumed.insert(cell.root.index(), cell);
        Ok(value)
    }

    fn switch(&mut self, body: &mut Body, key: Id, cases: &[(u64, u32)], otherwise: usize) {
        if let Some(key) = self.graph.value(key) {
            let case = cases.iter().find(|case| case.0 == key.bits());
            return self.go_to(body, case.map_or(otherwise, |case| case.1 as usize));
        }
        let (site, frequency) = (self.site, self.frequency());
        let shares = passes::arms(self.feedback.cases, cases, otherwise, self.job.prunes);
        // The arms that are left out share a block.
        let mut blocks = BTreeMap::new();
        let mut block_for = |target| {
            let share = shares.get(&target);
            *blocks
                .entry(share.and(Some(target)))
                .or_insert_with(|| self.graph.block(frequency * share.unwrap_or(&0.0)))
        };
        let default = block_for(otherwise);
        let cases =
            cases.iter().map(|case| (case.0, block_for(case.1 as usize))).filter(|case| case.1 != default);
        let end = End::Switch(cases.collect(), default);
        self.graph.end(self.block, end, &[key]);
        for (target, block) in blocks {
            self.switch_to(block);
            self.site = site;
            match target {
                Some(target) => self.go_to(body, target),
                None => self.exit(Cause::Unreached),
            }
        }
    }

    /// A call from `body` of whatever is first among `operands`. It is a tail call if nothing is `waiting`.
    fn request_for(&self, body: &Body, operands: Vec<Id>, waiting: Option<Frames>) -> Request {
        let is_tail = waiting.is_none();
        // Native code keeps no history of tail calls, but for the last one from the user's code.
        let blamed = if body.code.function.procedure.is_users() { Some(self.site) } else { body.tail_call };
        let call = Call { tail_call: blamed.filter(|_| is_tail), ..Call::new(self.site, body.scope.clone()) };
        Request { call, operands, waiting: waiting.unwrap_or_else(|| body.below.clone()) }
    }

    fn request(
        &mut self,
        body: &Body,
        callee: &bytecode::Callee,
        base: Reg,
        argc: u16,
        waiting: Option<Frames>,
    ) -> Result<Request, Cause> {
        let closure = match *callee {
            bytecode::Callee::Global(ref global) => self.global(global)?,
            bytecode::Callee::Known { has_closure: false, .. } => self.constant(Value::FALSE),
            _ => body.get(base + CLOSURE),
        };
        let arguments = (base + FIRST_ARGUMENT..).take(argc.into()).map(|reg| body.get(reg));
        let mut request = self.request_for(body, [closure].into_iter().chain(arguments).collect(), waiting);
        request.call.may_guess = true;
        if let bytecode::Callee::Known { function, .. } = *callee {
            request.call.callee =
                Callee::Clause(self.vm.code(body.code.sibling(function)).ok_or(Cause::Routine)?);
        }
        Ok(request)
    }

    /// Applies a primitive, or calls what its global has been redefined as. `None` if nothing follows.
    fn application(
        &mut self,
        body: &mut Body,
        index: usize,
        application: &Application,
        is_tail: bool,
    ) -> Result<Option<Id>, Cause> {
        let id = application.primitive.id;
        let procedure = application.through.as_ref().map(|global| self.global(global)).transpose()?;
        let (mut operands, before) = (self.operands(body, &application.operands), body.before(index));
        let Some(procedure) = procedure.filter(|&it| self.of(it).code() != Some(id.into())) else {
            let ways = self.apply(id, &operands, &before);
            return Ok(self.join_application(&ways, &before));
        };
        operands.insert(0, procedure);
        let request = self.request_for(body, operands, (!is_tail).then(|| self.waiting_after(&before)));
        let ways = self.call(request);
        if is_tail {
            body.returns.extend(ways);
            return Ok(None);
        }
        Ok(self.join_application(&ways, &before))
    }
}
