//! Calls and returns in full: clauses, optional and rest parameters, and primitives as values.

use super::frames::resume_point;
use super::op::Kind;
use super::{Body, Fault, FaultKind, Flow, Vm};
use crate::base::binding::Arity;
use crate::front::bytecode::{CLOSURE, FIRST_ARGUMENT};
use crate::runtime::heap::{Closure, Value};

/// The most arguments in one call.
pub const MAX_ARGUMENTS: usize = 10_000_000;

pub fn too_many_arguments() -> Fault<'static> {
    Fault::error(format!("a call may have at most {MAX_ARGUMENTS} arguments"), &[])
}

impl Vm {
    /// Makes the frame a call of `procedure`.
    ///
    /// # Safety
    /// It must hold nothing that is still needed, but its first word.
    #[inline(always)]
    pub(super) unsafe fn call_with<'h>(
        &'h self,
        procedure: Value<'h>,
        arguments: impl IntoIterator<Item = Value<'h>>,
    ) -> Flow {
        // SAFETY: the caller vouches for the frame, and the stack has room for that many arguments.
        unsafe {
            self.set_register(CLOSURE, procedure);
            let mut argc = 0;
            for argument in arguments {
                if argc == MAX_ARGUMENTS {
                    return self.raise_fault(too_many_arguments());
                }
                self.set_register(usize::from(FIRST_ARGUMENT) + argc, argument);
                argc += 1;
            }
            Flow::Call(argc)
        }
    }

    /// Makes the frame return `value`.
    ///
    /// # Safety
    /// As for `call_with`.
    #[inline(always)]
    pub(super) unsafe fn give(&self, value: Value<'_>) -> Flow {
        // SAFETY: the caller vouches for the frame.
        unsafe { self.set_register(CLOSURE, value) };
        Flow::Return
    }

    /// # Safety
    /// The frame must hold a procedure and `argc` arguments.
    pub(super) unsafe fn call(&self, argc: usize) -> Flow {
        // SAFETY: the caller vouches for the frame.
        unsafe {
            if self.code.diverts
                && let Some(request) = self.diverted(argc)
            {
                return request;
            }
            let callee = self.register(CLOSURE);
            let Some(closure) = callee.as_closure() else {
                return self.raise_fault(FaultKind::NotAProcedure(callee).into());
            };
            if self.code.entries[closure.code() as usize].argc as usize == argc {
                return Flow::Enter(closure.code() as usize);
            }
            let Some(primitive) = self.primitive_of(closure) else { return self.call_clause(closure, argc) };
            match primitive.body {
                _ if !primitive.arity.accepts(argc) => self.raise_fault(self.wrong_count(closure, argc)),
                Body::Rust(function) => match self.runtime.apply(function, self.arguments(argc)) {
                    Ok(value) => self.give(value),
                    Err(fault) => self.fail_call(fault, argc),
                },
                Body::Control(control) => self.control(control, argc),
            }
        }
    }

    /// # Safety
    /// As for `call`.
    unsafe fn call_clause(&self, closure: Closure<'_>, argc: usize) -> Flow {
        // SAFETY: the caller vouches for the arguments, and the verifier for room for the parameters.
        unsafe {
            let Some(clause) = self.code.clause_for(closure.code(), argc) else {
                return self.raise_fault(self.wrong_count(closure, argc));
            };
            let arity = clause.function.arity;
            let (first, named) = (usize::from(FIRST_ARGUMENT), arity.required + arity.optional);
            if arity.rest {
                let rest = self.runtime.list(self.arguments(argc).iter().skip(named).copied());
                self.set_register(first + named, rest);
            }
            for index in argc..named {
                self.set_register(first + index, Value::ABSENT);
            }
            Flow::Enter(clause.id as usize)
        }
    }

    #[cold]
    fn wrong_count(&self, closure: Closure<'_>, argc: usize) -> Fault<'static> {
        let primitive = self.primitive_of(closure).map(|primitive| primitive.arity);
        let clauses = self.code.clauses(closure.code()).map(|code| code.function.arity);
        let reachable = |arity: &Arity| arity.required <= MAX_ARGUMENTS;
        let takes = Arity::describe_all(clauses.chain(primitive).filter(reachable));
        let name = self.runtime.procedure_name(closure).filter(|name| !name.starts_with('%'));
        let name = name.map_or("this procedure".into(), |name| format!("`{name}`"));
        let message = match &takes[..] {
            "" => format!("{name} has no clauses, so it cannot be called"),
            takes => format!("{name} takes {takes}, but was given {argc}"),
        };
        let mut fault = Fault::error(message, &[]);
        fault.0.definition = self.code.get(closure.code()).map(|code| code.function.procedure.span.clone());
        fault
    }

    /// Passes `value` to the frame's resume point.
    ///
    /// # Safety
    /// The frame must have finished.
    #[inline(always)]
    pub(super) unsafe fn return_to(&self, value: Value<'_>) -> Flow {
        // SAFETY: a resume point says where the frame below starts, and which register waits.
        unsafe {
            let resume = resume_point(*self.fp.get());
            if self.code.sites[resume.index()].native_size != 0 {
                self.give(value);
                let has_code = self.code.ops[resume.index() + 1].get().kind == Kind::ReturnToNative;
                return if has_code { Flow::ReturnToNative } else { self.rebuild_caller() };
            }
            let landing = self.code.landing(resume);
            self.fp.update(|fp| fp.sub(landing.base.into()));
            self.set_register(landing.dst, value);
            self.pc.set(resume.offset(1));
        }
        Flow::Resume
    }
}
