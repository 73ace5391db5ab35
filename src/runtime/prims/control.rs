//! Multiple values, exceptions, and what `lib/cauda/control.sld` builds on.

use super::conditions::attributed;
use super::declare::{from_value, primitives};
use crate::runtime::heap::{Closure, Condition, ConditionKind, Value};
use crate::runtime::port::{Port, Stream};
use crate::runtime::vm::{Cx, Fault, FaultKind, MarkKey, Outcome, Parameter, Prompt, Stop};

fn kind_of(object: Value<'_>) -> Option<ConditionKind> {
    Condition::from_value(object).map(|condition| condition.kind)
}

from_value! { <'h>
    Prompt<'h>, "a prompt", |value| Prompt::from_value(value);
}

primitives! {
    /// Returns all its arguments to its continuation.
    ///
    /// `(call-with-values (lambda () (values 1 2)) list)` => `(1 2)`
    "values" fn values<'h>(cx: Cx<'h>, objects: &[Value<'h>]) -> Value<'h> {
        cx.values(objects)
    }

    /// Returns how many values `result` stands for.
    "%value-count" fn value_count<'h>(_cx: Cx<'h>, result: Value<'h>) -> usize {
        result.as_values().map_or(1, |values| values.as_slice().len())
    }

    /// Raises `object` as an exception. It is an error for the handler to return.
    ///
    /// `(guard (e (#t (list 'caught e))) (raise 'oops))` => `(caught oops)`
    "raise" fn raise<'h>(_cx: Cx<'h>, object: Value<'h>) -> Outcome<'h> {
        Err(FaultKind::Raise(object).into())
    }

    /// Raises an error object with `message` and `irritants`. A symbol or `#f` before the message
    /// names the procedure that failed.
    ///
    /// `(guard (e (#t (error-object-irritants e))) (error "too big:" 7))` => `(7)`
    /// `(guard (e (#t (error-object-message e))) (error 'halve "not even:" 7))` => `"halve: not even:"`
    "error" fn error<'h>(cx: Cx<'h>, message: Value<'h>, irritants: &[Value<'h>]) -> Outcome<'h> {
        let names_who = message.as_symbol().is_some() || !message.is_true();
        let (who, message, irritants) = match irritants {
            [text, rest @ ..] if names_who && text.as_text().is_some() => (message, *text, rest),
            _ => (Value::FALSE, message, irritants),
        };
        let irritants = cx.list(irritants.iter().copied());
        Err(FaultKind::Signal(attributed(cx, ConditionKind::Error, who, message, irritants)?).into())
    }

    /// Returns whether `object` was made by `error`, or raised by a built-in procedure.
    ///
    /// `(guard (e (#t (error-object? e))) (car 5))` => `#t`
    "error-object?" fn is_error_object<'h>(_cx: Cx<'h>, object: Value<'h>) -> bool {
        Condition::from_value(object).is_some()
    }

    /// Returns the message of an error object.
    ///
    /// `(guard (e (#t (error-object-message e))) (error "too big:" 7))` => `"too big:"`
    "error-object-message" fn error_object_message<'h>(_cx: Cx<'h>, error: Condition<'h>) -> Value<'h> {
        error.message
    }

    /// Returns the list of an error object's irritants.
    ///
    /// `(guard (e (#t (error-object-irritants e))) (car 5))` => `(5)`
    "error-object-irritants" fn error_object_irritants<'h>(_cx: Cx<'h>, error: Condition<'h>) -> Value<'h> {
        error.irritants
    }

    /// Returns whether `object` was raised because a file could not be opened, read or written.
    ///
    /// `(guard (e (#t (file-error? e))) (open-input-file "no/such/file"))` => `#t`
    "file-error?" fn is_file_error<'h>(_cx: Cx<'h>, object: Value<'h>) -> bool {
        kind_of(object).is_some_and(ConditionKind::is_about_file)
    }

    /// Returns whether `object` was raised by `read` for text that is not a datum.
    ///
    /// `(guard (e (#t (read-error? e))) (read (open-input-string "(1")))` => `#t`
    "read-error?" fn is_read_error<'h>(_cx: Cx<'h>, object: Value<'h>) -> bool {
        kind_of(object) == Some(ConditionKind::Read)
    }

    /// Raises the error for a subject that no clause of a `match` fits.
    "%match-failure" fn match_failure<'h>(cx: Cx<'h>, subject: Value<'h>) -> Outcome<'h> {
        Err(FaultKind::Custom { message: cx.text("match: no pattern fits")?.into(), irritants: vec![subject] }.into())
    }

    /// Returns `object`, if it is the box of a variable.
    "%checked-box" fn checked_box<'h>(_cx: Cx<'h>, object: Value<'h>) -> Outcome<'h> {
        object.as_boxed().map(Value::from).ok_or_else(|| Fault::wrong_type("a variable", object))
    }

    /// Returns the newest continuation mark for `key`, or else `default`.
    "%mark" fn mark<'h>(cx: Cx<'h>, key: Value<'h>, default: Value<'h>) -> Value<'h> {
        cx.mark(key).unwrap_or(default)
    }

    /// Returns the mark for `key` that `newer` others hide within the innermost prompt, or else `default`.
    "%inner-mark" fn inner_mark<'h>(cx: Cx<'h>, key: Value<'h>, newer: usize, default: Value<'h>) -> Value<'h> {
        cx.inner_mark(key, newer).unwrap_or(default)
    }

    /// Returns a pair of the newest mark for `key` outside `prompt` and the prompts that it is within, or `#f`.
    "%mark-outside" fn mark_outside<'h>(cx: Cx<'h>, key: Value<'h>, prompt: Prompt<'h>) -> Value<'h> {
        cx.mark_outside(prompt, key).map_or(Value::FALSE, |(mark, prompts)| cx.cons(mark, prompts))
    }

    /// Returns all the marks in force, for `%call-with-marks`.
    "%current-marks" fn current_marks<'h>(cx: Cx<'h>) -> Value<'h> {
        cx.current_marks()
    }

    /// Returns the key of the mark that delivers exceptions.
    "%handler-key" fn handler_key<'h>(_cx: Cx<'h>) -> Value<'h> {
        MarkKey::Handler.value()
    }

    /// A fixnum that changes whenever a continuation is captured.
    "%captures" fn captures<'h>(cx: Cx<'h>) -> Value<'h> {
        cx.captures()
    }

    /// Returns the innermost `dynamic-wind`'s record, or `#f`.
    "%winders" fn winders<'h>(cx: Cx<'h>) -> Value<'h> {
        cx.winders()
    }

    /// Makes `winders` the innermost `dynamic-wind`'s record.
    "%set-winders!" fn set_winders<'h>(cx: Cx<'h>, winders: Value<'h>) {
        cx.set_winders(winders);
    }

    /// Returns the innermost prompt, or `#f`.
    "%prompts" fn prompts<'h>(cx: Cx<'h>) -> Value<'h> {
        cx.prompts()
    }

    /// Makes `prompts` the innermost prompt.
    "%set-prompts!" fn set_prompts<'h>(cx: Cx<'h>, prompts: Value<'h>) -> Outcome<'h, ()> {
        cx.set_prompts(prompts)
    }

    /// Returns what `%call-with-prompt` was given to keep.
    "%prompt-data" fn prompt_data<'h>(_cx: Cx<'h>, prompt: Prompt<'h>) -> Value<'h> {
        prompt.data()
    }

    /// Returns the next prompt out, or `#f`.
    "%prompt-outer" fn prompt_outer<'h>(_cx: Cx<'h>, prompt: Prompt<'h>) -> Value<'h> {
        prompt.outer()
    }

    /// Returns the winders of the region outside `prompt`.
    "%prompt-winders" fn prompt_winders<'h>(_cx: Cx<'h>, prompt: Prompt<'h>) -> Value<'h> {
        prompt.winders()
    }

    /// Returns a number that is greater for a prompt than for any outside it, and is zero for `#f`.
    "%prompt-depth" fn prompt_depth<'h>(_cx: Cx<'h>, prompts: Value<'h>) -> usize {
        Prompt::from_value(prompts).map_or(0, Prompt::words)
    }

    /// Returns a copy of `prompt` that is within the prompts `outer`.
    "%move-prompt" fn move_prompt<'h>(cx: Cx<'h>, prompt: Prompt<'h>, outer: Value<'h>) -> Outcome<'h> {
        cx.move_prompt(prompt, outer)
    }

    /// Returns whether `object` is a closure of the same `lambda` as `procedure`.
    "%same-code?" fn same_code<'h>(_cx: Cx<'h>, object: Value<'h>, procedure: Closure<'h>) -> bool {
        object.as_closure().is_some_and(|closure| closure.code() == procedure.code())
    }

    /// Returns the mark key of a parameter that is a primitive, if `value` suits it.
    "%parameter-key" fn parameter_key<'h>(cx: Cx<'h>, parameter: Value<'h>, value: Value<'h>) -> Outcome<'h> {
        let refuse = |expected: &str, irritant| -> Outcome<'h> {
            let message = cx.text(&format!("parameterize: expected {expected}, got"))?.into();
            Err(FaultKind::Custom { message, irritants: vec![irritant] }.into())
        };
        let stream = value.as_foreign::<Port>().map(|port| &port.stream);
        match (parameter.as_closure().and_then(|it| Parameter::named(cx.procedure_name(it)?)), stream) {
            (None, _) => refuse("a parameter", parameter),
            (Some(Parameter::RecursionLimit), _) if !Parameter::is_limit(value) => refuse(Parameter::LIMIT, value),
            (Some(Parameter::CurrentInput), None | Some(Stream::Output(_))) => refuse("an input port", value),
            (Some(Parameter::CurrentOutput | Parameter::CurrentError), None | Some(Stream::Input(_))) => {
                refuse("an output port", value)
            }
            (Some(parameter), _) => Ok(MarkKey::Parameter(parameter).value()),
        }
    }

    /// Ends the program at once, without running the `after` thunks of `dynamic-wind`. The status
    /// is as for `exit`.
    ///
    /// `(procedure? emergency-exit)` => `#t`
    "emergency-exit" fn emergency_exit<'h>(cx: Cx<'h>, status: Option<Value<'h>>) -> Outcome<'h> {
        if !cx.system.permissions.exit {
            return Err(Fault::error("this program is not allowed to exit", &[]));
        }
        let status = match status.unwrap_or(Value::TRUE) {
            Value::TRUE => 0,
            // Only the low byte reaches the system, and a failure must not look like success.
            other => other.as_fixnum().filter(|&n| n == 0 || n as u8 != 0).map_or(1, |n| n as u8),
        };
        Err(Stop::Exit(if status == 0 { cx.exit_status.get() } else { status }).into())
    }

    /// Sets the status with which the program ends if it would otherwise succeed.
    "%set-exit-status!" fn set_exit_status<'h>(cx: Cx<'h>, status: u8) {
        cx.exit_status.set(status);
    }
}
