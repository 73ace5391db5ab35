//! Booleans and symbols, and the test for procedures.

use super::declare::{FromValue, primitives};
use crate::runtime::heap::{Symbol, Text, Value};
use crate::runtime::vm::{Cx, Outcome};

/// Checks the type of all of `more`, even after a difference.
fn all_same<'h, T: FromValue<'h> + PartialEq>(a: T, b: T, more: &[Value<'h>]) -> Outcome<'h, bool> {
    more.iter().try_fold(a == b, |same, &other| Ok(same & (T::convert(other)? == a)))
}

primitives! {
    /// Returns `#t` if `object` is false, and `#f` for anything else.
    ///
    /// `(not #f)` => `#t`
    /// `(not '())` => `#f`
    "not" fn not<'h>(_cx: Cx<'h>, object: Value<'h>) -> bool {
        !object.is_true()
    }

    /// Returns whether `object` is `#t` or `#f`.
    ///
    /// `(boolean? #f)` => `#t`
    "boolean?" fn is_boolean<'h>(_cx: Cx<'h>, object: Value<'h>) -> bool {
        object.as_bool().is_some()
    }

    /// Returns whether the booleans are all true or all false.
    ///
    /// `(boolean=? #f #f #f)` => `#t`
    "boolean=?" fn same_booleans<'h>(_cx: Cx<'h>, a: bool, b: bool, more: &[Value<'h>]) -> Outcome<'h, bool> {
        all_same(a, b, more)
    }

    /// Returns whether `object` is a symbol.
    ///
    /// `(symbol? 'pear)` => `#t`
    "symbol?" fn is_symbol<'h>(_cx: Cx<'h>, object: Value<'h>) -> bool {
        object.as_symbol().is_some()
    }

    /// Returns whether the symbols are all the same.
    ///
    /// `(symbol=? 'a 'a 'b)` => `#f`
    "symbol=?" fn same_symbols<'h>(_cx: Cx<'h>, a: Symbol<'h>, b: Symbol<'h>, more: &[Value<'h>]) -> Outcome<'h, bool> {
        all_same(a, b, more)
    }

    /// Returns the name of `symbol` as a new string.
    ///
    /// `(symbol->string 'pear)` => `"pear"`
    "symbol->string" fn symbol_to_string<'h>(cx: Cx<'h>, symbol: Symbol<'h>) -> Outcome<'h, Text<'h>> {
        Ok(cx.symbol_text(symbol)?)
    }

    /// Returns the symbol whose name is `string`.
    ///
    /// `(string->symbol "pear")` => `pear`
    "string->symbol" fn string_to_symbol<'h>(cx: Cx<'h>, string: Text<'h>) -> Symbol<'h> {
        cx.symbol_of(string)
    }

    /// Returns whether `object` can be called.
    ///
    /// `(procedure? car)` => `#t`
    /// `(procedure? 'car)` => `#f`
    "procedure?" fn is_procedure<'h>(_cx: Cx<'h>, object: Value<'h>) -> bool {
        object.as_closure().is_some()
    }
}
