//! The full meaning of each instruction, for whatever a fast path in either tier did not cover.

use std::rc::Rc;

use smallvec::SmallVec;

use super::cells::Missing;
use super::code::Code;
use super::op::special;
use super::{Exit, Fault, FaultKind, Flow, GlobalCell, Vm};
use crate::base::binding::{Arity, Global, Seed};
use crate::front::bytecode::{Application, CLOSURE, Callee, Instr, Operand, Reg};
use crate::runtime::heap::Value;

// Each function here is `unsafe` for one reason: the frame must be ready for the instruction at `pc`. The
// verifier has then seen that the registers which the instruction reads are live.
#[allow(unsafe_op_in_unsafe_fn)]
impl Vm {
    pub(super) unsafe fn step(&mut self) -> Flow {
        let (code, index) = self.code.at(self.pc.get());
        let code = code.clone();
        self.try_step(&code, index).unwrap_or_else(|flow| flow)
    }

    /// An `Err` is the flow that an error, or a global that has yet to load, leads to.
    unsafe fn try_step(&mut self, code: &Code, index: usize) -> Result<Flow, Flow> {
        let runtime = &self.runtime;
        match code.function.instructions[index] {
            Instr::Move { dst, src } => self.set_register(dst, self.operand(code, src)),
            Instr::Global { dst, ref global } => {
                let cell = self.bound(global)?;
                self.set_register(dst, self.runtime.get(&cell.root));
            }
            Instr::SetGlobal { ref global, src, defines } => {
                if !defines && matches!(global.seed(), Seed::Unbound) {
                    self.bound(global)?;
                }
                let cell = self.cell(global);
                self.runtime.set(&cell.root, self.register(src));
                self.note_store(&cell, defines);
            }
            Instr::Closure { dst, function, ref captured } => {
                let captured = captured.iter().map(|&operand| self.operand(code, operand));
                self.set_register(dst, runtime.closure(code.sibling(function), captured).into());
            }
            Instr::Patch { closure, index, src } => {
                if let Some(closure) = self.register(closure).as_closure() {
                    closure.set(runtime, index as usize, self.register(src));
                }
            }
            Instr::Box { dst, src } => self.set_register(dst, runtime.boxed(self.register(src)).into()),
            Instr::Unbox { src, name: Some(ref name), .. }
                if self.register(src).as_boxed().is_some_and(|it| it.get() == Value::ABSENT) =>
            {
                return Err(self.fail(Fault::error(format!("`{name}` is used before it is defined"), &[])));
            }
            Instr::Unpack { src, ref required, rest } => self.unpack(self.register(src), required, rest)?,
            Instr::Apply { ref application, .. } | Instr::Test { ref application, .. } => {
                return self.apply(code, index, application);
            }
            Instr::Call { ref callee, base, argc, .. } => {
                self.load_callee(callee, base)?;
                self.push_frame(base.into(), self.pc.get());
                if base > super::select::MAX_FAST_BASE {
                    self.poll_soon();
                }
                return Ok(start(code, callee, argc));
            }
            Instr::TailCall { ref callee, argc } => {
                self.load_callee(callee, 0)?;
                self.stack.note_tail_call(self.fp.get(), self.pc.get());
                return Ok(start(code, callee, argc));
            }
            // The ops of the rest cannot fail.
            _ => return Ok(Flow::Run),
        }
        self.pc.update(|pc| pc.offset(1));
        Ok(Flow::Run)
    }

    pub(super) unsafe fn operand(&self, code: &Code, operand: Operand) -> Value<'_> {
        match operand {
            Operand::Reg(reg) => self.register(reg),
            Operand::Constant(id) => self.runtime.get(code.constant(id)),
        }
    }

    unsafe fn bound(&mut self, global: &Global) -> Result<Rc<GlobalCell>, Flow> {
        self.bound_cell(global).map_err(|missing| {
            self.suspend(special::RETRY);
            match missing {
                Missing::NotYetLoaded(form) => Exit::Force(form).into(),
                Missing::Unbound => self.raise_fault(FaultKind::Unbound(global.name().clone()).into()),
            }
        })
    }

    unsafe fn load_callee(&mut self, callee: &Callee, base: Reg) -> Result<(), Flow> {
        if let Callee::Global(global) = callee {
            let cell = self.bound(global)?;
            self.set_register(base + CLOSURE, self.runtime.get(&cell.root));
        }
        Ok(())
    }

    unsafe fn unpack(&self, packed: Value<'_>, required: &[Reg], rest: Option<Reg>) -> Result<(), Flow> {
        let values = packed.as_values().map_or(std::slice::from_ref(&packed), |values| values.as_slice());
        let arity = Arity { required: required.len(), optional: 0, rest: rest.is_some() };
        if !arity.accepts(values.len()) {
            let expected = arity.to_string().replace("argument", "value");
            return Err(self.fail(Fault::error(format!("expected {expected}, got {}", values.len()), &[])));
        }
        for (&dst, &value) in required.iter().zip(values) {
            self.set_register(dst, value);
        }
        if let Some(dst) = rest {
            self.set_register(dst, self.runtime.list(values[required.len()..].iter().copied()));
        }
        Ok(())
    }

    unsafe fn apply(&mut self, code: &Code, index: usize, application: &Application) -> Result<Flow, Flow> {
        let cell = application.through.as_ref().map(|global| self.bound(global)).transpose()?;
        let arguments: SmallVec<[Value; 8]> =
            application.operands.iter().map(|&it| self.operand(code, it)).collect();
        let is_intact =
            |it: &Value| it.as_closure().is_some_and(|it| it.code() == u32::from(application.primitive.id));
        if let Some(procedure) = cell.map(|cell| self.runtime.get(&cell.root)).filter(|it| !is_intact(it)) {
            match code.function.instructions[index] {
                Instr::Apply { tail: true, .. } => self.stack.note_tail_call(self.fp.get(), self.pc.get()),
                _ => self.suspend(special::DETOUR),
            }
            return Ok(self.call_with(procedure, arguments));
        }
        let function = self.code.functions[usize::from(application.primitive.id)];
        let value = self.runtime.apply(function, &arguments).map_err(|fault| self.fail(fault))?;
        let site = self.pc.get().index();
        let seen = self.code.sites[site].seen.with(&arguments, value);
        let flow = self.finish_application(value);
        drop(arguments);
        if std::mem::replace(&mut self.code.sites[site].seen, seen) != seen {
            self.reselect(code, index);
        }
        Ok(flow)
    }

    /// Continues after a call that stood in for a redefined primitive. Here the frame at `fp` is that
    /// call's.
    pub(super) unsafe fn finish_detour(&self, value: Value<'_>) -> Flow {
        self.retry();
        self.finish_application(value)
    }

    unsafe fn finish_application(&self, value: Value<'_>) -> Flow {
        let (code, index) = self.code.at(self.pc.get());
        if let Instr::Test { when, .. } = code.function.instructions[index] {
            self.code.counts[self.pc.get().index()].note_branch(value.is_true() == when);
        }
        let next = match code.function.instructions[index] {
            Instr::Test { when, target, .. } if value.is_true() == when => target as usize,
            Instr::Apply { dst, .. } => {
                self.set_register(dst, value);
                index + 1
            }
            _ => index + 1,
        };
        self.pc.set(code.address(next));
        Flow::Run
    }
}

fn start(code: &Code, callee: &Callee, argc: u16) -> Flow {
    match callee {
        Callee::Known { function, .. } => Flow::Enter(code.sibling(*function) as usize),
        Callee::Value | Callee::Global(_) => Flow::Call(argc.into()),
    }
}
