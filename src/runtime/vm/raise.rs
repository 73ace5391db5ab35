//! Turning a fault into an error object, and handing an exception to the current handler.

use super::op::special;
use super::{Exit, Fault, FaultKind, Flow, MarkKey, Vm};
use crate::base::source::{Diagnostic, Name};
use crate::runtime::heap::ConditionKind::{Assertion, Restriction, Undefined};
use crate::runtime::heap::{Condition, Value};

pub const NOT_A_PROCEDURE: &str = "not a procedure:";

/// What an error object carries for its report, beyond its message.
pub struct Details {
    /// Its labels and hints. The first label is where the error first arose.
    pub diagnostic: Diagnostic,
    /// The name that was unbound, for the engine to suggest a cure.
    pub unbound: Option<Name>,
}

impl Vm {
    /// Raises a fault of the instruction at `pc`.
    ///
    /// # Safety
    /// The frame must be ready for that instruction.
    #[cold]
    pub(super) unsafe fn fail<'h>(&'h self, fault: Fault<'h>) -> Flow {
        // SAFETY: the caller vouches for the frame, and the new one is empty.
        unsafe {
            if let FaultKind::Callback { procedure, request, then } = fault.0.kind {
                return self.call_back(procedure, request, then);
            }
            self.suspend(special::RETRY);
            self.raise_fault(fault)
        }
    }

    /// Raises a fault of the frame at `fp`.
    ///
    /// # Safety
    /// That frame must hold nothing that is still needed, but its first word.
    #[cold]
    pub(super) unsafe fn raise_fault(&self, fault: Fault<'_>) -> Flow {
        // SAFETY: the caller vouches for the frame.
        self.exception(fault).map_or_else(|exit| exit, |object| unsafe { self.raise(object) })
    }

    /// Ends the run with a fault that no handler may take.
    pub(super) fn abort(&self, fault: Fault<'_>) -> Flow {
        self.exception(fault)
            .map_or_else(|exit| exit, |object| Exit::Uncaught(self.runtime.root(object)).into())
    }

    /// The procedure that delivers the exception never returns, so nothing resumes this frame.
    ///
    /// # Safety
    /// As for `raise_fault`.
    pub(super) unsafe fn raise(&self, object: Value<'_>) -> Flow {
        // SAFETY: the caller vouches for the frame.
        unsafe { self.deliver(object, Value::FALSE, self.runtime.marks.get(), self.runtime.prompts.get()) }
    }

    /// Tail-calls the value of the first handler mark, which is also told the prompts that it is within.
    ///
    /// # Safety
    /// As for `call_with_marks`.
    pub(super) unsafe fn deliver<'h>(
        &'h self,
        object: Value<'h>,
        is_continuable: Value<'h>,
        marks: Value<'h>,
        prompts: Value<'h>,
    ) -> Flow {
        // A failed call of the handler would be raised to the same one, without end.
        let is_callable = |handler: Value| {
            handler.as_closure().is_some_and(|it| {
                self.primitive_of(it).is_none() && self.code.clause_for(it.code(), 3).is_some()
            })
        };
        match self.runtime.find_mark(MarkKey::Handler.value(), marks, prompts).filter(|it| is_callable(it.0))
        {
            // SAFETY: the caller vouches for the frame.
            Some((handler, prompts)) => unsafe { self.call_with(handler, [object, is_continuable, prompts]) },
            None => Exit::Uncaught(self.runtime.root(object)).into(),
        }
    }

    fn exception<'h>(&'h self, fault: Fault<'h>) -> Result<Value<'h>, Flow> {
        let cx = &self.runtime;
        let (mut hint, mut unbound) = (None, None);
        let text = |message: String| cx.text(&message).map_or(Value::FALSE, Value::from);
        let blame = |who: Option<String>, kind, message: &str, irritants: Vec<Value<'h>>| {
            let message = who.as_ref().map_or(message.into(), |who| format!("{who}: {message}"));
            let who = who.map_or(Value::FALSE, |who| cx.symbol(&who).into());
            Condition { who, ..Condition::new(kind, text(message), cx.list(irritants)) }
        };
        let culprit = || fault.0.procedure.and_then(|it| self.culprit(it));
        let condition = match fault.0.kind {
            FaultKind::Stop(stop) => return Err(Exit::Stopped(stop).into()),
            FaultKind::Raise(object) => return Ok(object),
            // A bundled procedure calls `error` about its arguments, as a primitive would fail.
            FaultKind::Signal(condition)
                if fault.0.procedure == Some("error")
                    && self.newest_activation().is_some_and(|newest| newest.span().is_bundled()) =>
            {
                Condition { kind: Assertion, ..condition }
            }
            FaultKind::Signal(condition) => condition,
            FaultKind::Custom { message, irritants } => {
                Condition::new(Assertion, message, cx.list(irritants))
            }
            FaultKind::WrongType { expected, value } => {
                blame(culprit(), Assertion, &format!("expected {expected}, got"), vec![value])
            }
            FaultKind::Error { kind, message, irritants } => blame(culprit(), kind, &message, irritants),
            FaultKind::Callback { .. } => {
                blame(culprit(), Assertion, "a custom port cannot be used here", Vec::new())
            }
            FaultKind::TooLarge => {
                hint = Some("the limit on the heap can be raised with `--max-heap`".into());
                blame(culprit(), Restriction, "out of memory", Vec::new())
            }
            FaultKind::NotAProcedure(value) => {
                let who = self.bundled_entry();
                let message = if who.is_some() { "expected a procedure, got" } else { NOT_A_PROCEDURE };
                blame(who, Assertion, message, vec![value])
            }
            FaultKind::Unbound(name) => {
                blame(None, Undefined, "unbound variable:", vec![cx.symbol(unbound.insert(name)).into()])
            }
            FaultKind::TooDeep { procedure, reason } => {
                hint = Some("check that it has a base case, and that each call comes closer to it".into());
                let within = procedure.map_or(String::new(), |name| format!(" in `{name}`"));
                blame(None, Restriction, &format!("recursion too deep{within}: {reason}"), Vec::new())
            }
        };
        let place = self.find_activation(64, |it| it.is_users()).map(|activation| activation.span().clone());
        let diagnostic = Diagnostic { hints: Vec::from_iter(hint), ..Diagnostic::error("") }
            .at(&place.unwrap_or_default());
        let defined = diagnostic.span().and(fault.0.definition.as_ref());
        let diagnostic =
            defined.into_iter().fold(diagnostic, |diagnostic, span| diagnostic.label(span, "defined here"));
        let details = cx.foreign(Details { diagnostic, unbound }, size_of::<Details>());
        Ok(Condition { details, ..condition }.allocate(cx))
    }
}
