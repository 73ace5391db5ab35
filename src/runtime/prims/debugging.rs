//! What the compiler calls so that a debugger has something to show.

use smallvec::SmallVec;

use super::declare::primitives;
use crate::runtime::data::Promise;
use crate::runtime::heap::{Heap, Value};
use crate::runtime::vm::Cx;

/// How many objects `%lazy?` looks at.
const SEARCHED: usize = 16;
const SEARCHES_IN_A_RUN: u32 = 200_000;

/// Whether `value` is or soon leads to a promise, or to a pair that has a procedure for its rest.
/// Holding such a thing may hold a stream that has no end.
fn is_lazy<'h>(heap: &'h Heap, value: Value<'h>) -> bool {
    let mut found = SmallVec::<[Value<'h>; 2 * SEARCHED]>::from_elem(value, 1);
    for index in 0..SEARCHED {
        let Some(&value) = found.get(index) else { break };
        let room = SEARCHED.saturating_sub(found.len());
        if let Some(pair) = value.as_pair() {
            if pair.cdr().as_closure().is_some() {
                return true;
            }
            found.extend([pair.cdr(), pair.car()]);
        } else if let Some(record) = value.as_record() {
            if Promise::of(heap, value).is_some() {
                return true;
            }
            found.extend((0..room).map_while(|field| record.get(field)));
        } else if let Some(closure) = value.as_closure() {
            found.extend(closure.iter().take(room));
        } else if let Some(boxed) = value.as_boxed() {
            found.push(boxed.get());
        } else if let Some(vector) = value.as_vector() {
            found.extend(vector.get(0));
        }
    }
    false
}

primitives! {
    /// Returns whether `object` may be a stream, or may hold one. Native code makes a rougher guess, and so
    /// does this once it has been asked often enough to slow a run.
    "%lazy?" fn lazy<'h>(cx: Cx<'h>, object: Value<'h>) -> bool {
        if !object.is_object() {
            false
        } else if cx.searches_for_streams.replace(cx.searches_for_streams.get().saturating_add(1)) < SEARCHES_IN_A_RUN {
            is_lazy(cx, object)
        } else {
            let rest = object.as_pair().map_or(object, |pair| pair.cdr());
            rest.is_object() && rest.as_pair().is_none() && rest.as_vector().is_none()
        }
    }

    /// Does nothing, but its operands are alive until it runs.
    "%keep" fn keep<'h>(_cx: Cx<'h>, _boxes: &[Value<'h>]) {}
}
