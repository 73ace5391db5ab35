//! Which name a fault is reported under. Users never see the name of an internal procedure.

use super::{Activation, Vm};
use crate::base::binding::Seed;
use crate::front::bytecode::{Callee, Instr};

fn callee<'v>(activation: &Activation<'v>) -> Option<&'v Callee> {
    match &activation.code.function.instructions[activation.instruction] {
        Instr::Call { callee, .. } | Instr::TailCall { callee, .. } => Some(callee),
        _ => None,
    }
}

fn public_name(activation: &Activation) -> Option<String> {
    let name = activation.code.function.procedure.name.as_ref()?;
    (!name.starts_with('%')).then(|| name.to_string())
}

impl Vm {
    /// The name to blame for a fault of `primitive`. An internal one stands for the procedure that
    /// applied it, such as a record's accessor.
    pub(super) fn culprit(&self, primitive: &str) -> Option<String> {
        let newest = self.newest_activation();
        // The `car` in `(map car xs)` is the user's own choice.
        let is_passed = newest.as_ref().and_then(callee).is_some_and(|it| matches!(it, Callee::Value));
        let bundled = if is_passed { None } else { self.bundled_entry() };
        bundled.or_else(|| {
            if primitive.starts_with('%') { public_name(&newest?) } else { Some(primitive.into()) }
        })
    }

    /// If bundled code is running, the procedure or macro by which the user's code entered it.
    pub(super) fn bundled_entry(&self) -> Option<String> {
        let mut called = self.newest_activation().filter(|newest| newest.span().is_bundled())?;
        for caller in self.backtrace().skip(1) {
            let is_bundled = caller.span().is_bundled();
            match callee(&caller) {
                Some(Callee::Global(global)) if !is_bundled => {
                    let is_standard = !global.is_written() && !matches!(global.seed(), Seed::Unbound);
                    return match global.name() {
                        name if name.starts_with('%') => Some(caller.span().first_word().into()),
                        name if is_standard && global.primitive().is_none() => Some(name.to_string()),
                        _ => public_name(&called),
                    }
                    .filter(|name| !name.is_empty());
                }
                _ if !is_bundled => break,
                Some(Callee::Value) if public_name(&called).is_some() => break,
                _ => called = caller,
            }
        }
        public_name(&called)
    }
}
