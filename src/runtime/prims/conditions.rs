//! Error objects as `lib/cauda/conditions.sld` needs them.

use super::declare::primitives;
use crate::runtime::heap::{Condition, ConditionKind, Symbol, Value};
use crate::runtime::print::{self, Style};
use crate::runtime::vm::{Cx, Fault, FaultKind, Outcome};

/// About how much of a `who` that is no name a message shows.
const WHO_BYTES: usize = 200;

/// A condition whose message starts with `who`, unless that is false.
pub(super) fn attributed<'h>(
    cx: Cx<'h>,
    kind: ConditionKind,
    who: Value<'h>,
    message: Value<'h>,
    irritants: Value<'h>,
) -> Outcome<'h, Condition<'h>> {
    let mut condition = Condition { who, ..Condition::new(kind, message, irritants) };
    if let Some(text) = message.as_text().filter(|_| who.is_true()) {
        let prefixed = |name: &str| {
            cx.text_from_chars(name.trim_end_matches(':').chars().chain(": ".chars()).chain(text.chars()))
        };
        condition.message = match who.as_symbol() {
            Some(name) => prefixed(&cx.symbol_name(name)),
            None => prefixed(&print::abbreviate(cx, who, Style::Display, WHO_BYTES)),
        }?
        .into();
    }
    Ok(condition)
}

primitives! {
    /// Makes an error object of a kind, with a list of simple conditions or `#f`.
    "%condition" fn make_condition<'h>(
        cx: Cx<'h>,
        kind: Symbol<'h>,
        who: Value<'h>,
        message: Value<'h>,
        irritants: Value<'h>,
        components: Value<'h>,
    ) -> Outcome<'h> {
        let named = ConditionKind::named(&cx.symbol_name(kind));
        let kind = named.ok_or_else(|| Fault::wrong_type("a kind of condition", kind))?;
        Ok(Condition { components, ..attributed(cx, kind, who, message, irritants)? }.allocate(cx))
    }

    /// Raises an error object, with the place of the raise added for its report.
    "%signal" fn signal<'h>(_cx: Cx<'h>, error: Condition<'h>) -> Outcome<'h> {
        Err(FaultKind::Signal(error).into())
    }

    /// Returns the kind of an error object, as a symbol.
    "%condition-kind" fn condition_kind<'h>(cx: Cx<'h>, error: Condition<'h>) -> Symbol<'h> {
        cx.symbol(error.kind.name())
    }

    /// Returns the name of the procedure that an error object blames, or `#f`.
    "%condition-who" fn condition_who<'h>(_cx: Cx<'h>, error: Condition<'h>) -> Value<'h> {
        error.who
    }

    /// Returns the simple conditions that an error object was made of, or `#f`.
    "%condition-components" fn condition_components<'h>(_cx: Cx<'h>, error: Condition<'h>) -> Value<'h> {
        error.components
    }
}
