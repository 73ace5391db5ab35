//! Lists. Whatever walks a whole list refuses one that is improper or circular.

use std::borrow::Cow;

use super::declare::{FromValue, primitives};
use super::equivalence::{eq_decides_eqv, equal, eqv};
use super::sequence::{PAIR_BYTES, Pairs, circular, copy_onto, proper_length};
use crate::base::number::Number;
use crate::runtime::heap::{Pair, Value};
use crate::runtime::vm::{Cx, Fault, Outcome};

/// The first pair of `list` for which `wanted` holds.
#[inline]
fn find_pair<'h>(
    cx: Cx<'h>,
    list: Value<'h>,
    wanted: impl Fn(Value<'h>) -> Outcome<'h, bool>,
) -> Outcome<'h, Option<Pair<'h>>> {
    let mut pairs = Pairs::new(cx, list);
    for pair in &mut pairs {
        if wanted(pair.car())? {
            return Ok(Some(pair));
        }
    }
    pairs.finish().map(|_| None)
}

/// The first entry of `alist` for whose key `wanted` holds.
#[inline]
fn find_entry<'h>(
    cx: Cx<'h>,
    alist: Value<'h>,
    wanted: impl Fn(Value<'h>) -> Outcome<'h, bool>,
) -> Outcome<'h, Option<Value<'h>>> {
    let found = find_pair(cx, alist, |entry| match entry.as_pair() {
        Some(entry) => wanted(entry.car()),
        None => Err(Fault::wrong_type("a list of pairs", alist)),
    })?;
    Ok(found.map(Pair::car))
}

/// What is left of `list` after `k` pairs, if it has that many. It may be circular.
#[inline]
fn skip<'h>(cx: Cx<'h>, list: Value<'h>, k: usize) -> Outcome<'h, Option<Value<'h>>> {
    let mut rest = list;
    for _ in 0..k {
        cx.poll()?;
        let Some(pair) = rest.as_pair() else { return Ok(None) };
        rest = pair.cdr();
    }
    Ok(Some(rest))
}

#[inline]
fn pair_at<'h>(cx: Cx<'h>, list: Value<'h>, k: usize) -> Outcome<'h, Pair<'h>> {
    skip(cx, list, k)?.and_then(Value::as_pair).ok_or_else(|| too_short(cx, list, k))
}

#[cold]
fn too_short<'h>(cx: Cx<'h>, list: Value<'h>, k: usize) -> Fault<'h> {
    proper_length(cx, list).map_or_else(|fault| fault, |length| Fault::out_of_range(k, length))
}

/// The list of `element(0)` to `element(count - 1)`.
#[inline]
fn tabulate<'h>(cx: Cx<'h>, count: usize, element: impl Fn(usize) -> Outcome<'h>) -> Outcome<'h> {
    cx.check_room(count, PAIR_BYTES)?;
    (0..count).try_rfold(Value::NULL, |rest, index| {
        cx.poll()?;
        Ok(cx.cons(element(index)?, rest))
    })
}

primitives! {
    /// Returns whether `object` is the empty list.
    ///
    /// `(null? '())` => `#t`
    "null?" fn is_null<'h>(_cx: Cx<'h>, object: Value<'h>) -> bool {
        object.is_null()
    }

    /// Returns whether `object` is a chain of pairs that ends in the empty list.
    ///
    /// `(list? '(a b))` => `#t`
    /// `(list? '(a . b))` => `#f`
    "list?" fn is_list<'h>(cx: Cx<'h>, object: Value<'h>) -> Outcome<'h, bool> {
        let mut pairs = Pairs::new(cx, object);
        while pairs.next().is_some() {}
        Ok(pairs.end()? == Some(Value::NULL))
    }

    /// Returns how many pairs `object` is a chain of, or `#f` if the chain is circular.
    "%pair-count" fn pair_count<'h>(cx: Cx<'h>, object: Value<'h>) -> Outcome<'h> {
        let mut pairs = Pairs::new(cx, object);
        let count = pairs.by_ref().count();
        Ok(pairs.end()?.map_or(Value::FALSE, |_| cx.integer(count as i64)))
    }

    /// Returns a new list of its arguments.
    ///
    /// `(list 'a (+ 3 4))` => `(a 7)`
    "list" fn list<'h>(cx: Cx<'h>, objects: &[Value<'h>]) -> Value<'h> {
        cx.list(objects.iter().copied())
    }

    /// Returns a new list of `k` elements, each of them `fill`.
    ///
    /// `(make-list 3 'a)` => `(a a a)`
    "make-list" fn make_list<'h>(cx: Cx<'h>, k: usize, fill: Option<Value<'h>>) -> Outcome<'h> {
        tabulate(cx, k, |_| Ok(fill.unwrap_or(Value::UNSPECIFIED)))
    }

    /// Returns a list of `count` numbers that go from `start` (0 by default) in steps of `step` (1 by default).
    ///
    /// `(iota 4)` => `(0 1 2 3)`
    /// `(iota 3 10 -2)` => `(10 8 6)`
    "iota" fn iota<'h>(cx: Cx<'h>, count: usize, start: Option<Value<'h>>, step: Option<Value<'h>>) -> Outcome<'h> {
        let start = Cow::<Number>::convert(start.unwrap_or(Value::small(0)))?;
        let step = Cow::<Number>::convert(step.unwrap_or(Value::small(1)))?;
        if let (&Number::Int(start), &Number::Int(step)) = (&*start, &*step)
            && step.checked_mul(count as i64).and_then(|span| span.checked_add(start)).is_some()
        {
            return tabulate(cx, count, |index| Ok(cx.integer(start + step * index as i64)));
        }
        // Multiplying, unlike repeated adding, lets no rounding error build up.
        tabulate(cx, count, |index| Ok(cx.number(start.add(&step.mul(&Number::Int(index as i64))?)?)))
    }

    /// Returns the number of elements in `list`.
    ///
    /// `(length '(a (b c) d))` => `3`
    "length" fn length<'h>(cx: Cx<'h>, list: Value<'h>) -> Outcome<'h, usize> {
        proper_length(cx, list)
    }

    /// Returns the elements of all the `lists` in one list. The last is shared, not copied, and may be any object.
    ///
    /// `(append '(a) '(b c) '(d))` => `(a b c d)`
    /// `(append '(a) 'b)` => `(a . b)`
    "append" fn append<'h>(cx: Cx<'h>, lists: &[Value<'h>]) -> Outcome<'h> {
        let Some((&last, copied)) = lists.split_last() else { return Ok(Value::NULL) };
        // A few lists cannot be much more than the heap holds already, but one list many times can.
        if copied.len() > 2 {
            let total = copied.iter().map(|&list| proper_length(cx, list)).sum::<Outcome<usize>>()?;
            cx.check_room(total, PAIR_BYTES)?;
        }
        copied.iter().try_rfold(last, |tail, &list| {
            copy_onto(Pairs::new(cx, list), |pairs| pairs.finish().map(|_| tail))
        })
    }

    /// Returns a new list of the elements of `list`, last first.
    ///
    /// `(reverse '(a (b c) d))` => `(d (b c) a)`
    "reverse" fn reverse<'h>(cx: Cx<'h>, list: Value<'h>) -> Outcome<'h> {
        let mut pairs = Pairs::new(cx, list);
        let mut reversed = Value::NULL;
        for pair in &mut pairs {
            reversed = cx.cons(pair.car(), reversed);
        }
        pairs.finish().map(|_| reversed)
    }

    /// Returns `list` without its first `k` elements.
    ///
    /// `(list-tail '(a b c d) 2)` => `(c d)`
    "list-tail" fn list_tail<'h>(cx: Cx<'h>, list: Value<'h>, k: usize) -> Outcome<'h> {
        skip(cx, list, k)?.ok_or_else(|| too_short(cx, list, k))
    }

    /// Returns element `k` of `list`, counting from zero.
    ///
    /// `(list-ref '(a b c d) 2)` => `c`
    "list-ref" fn list_ref<'h>(cx: Cx<'h>, list: Value<'h>, k: usize) -> Outcome<'h> {
        pair_at(cx, list, k).map(Pair::car)
    }

    /// Stores `object` as element `k` of `list`.
    ///
    /// `(let ((xs (list 1 2 3))) (list-set! xs 1 'b) xs)` => `(1 b 3)`
    "list-set!" fn list_set<'h>(cx: Cx<'h>, list: Value<'h>, k: usize, object: Value<'h>) -> Outcome<'h, ()> {
        pair_at(cx, list, k).map(|pair| pair.set_car(cx, object))
    }

    /// Returns a copy of the pairs of `list`, with the same elements and the same end.
    ///
    /// `(list-copy '(1 2 . 3))` => `(1 2 . 3)`
    "list-copy" fn list_copy<'h>(cx: Cx<'h>, list: Value<'h>) -> Outcome<'h> {
        copy_onto(Pairs::new(cx, list), |pairs| pairs.end()?.ok_or_else(|| circular(list)))
    }

    /// Returns the first tail of `list` that starts with something `eq?` to `object`, or `#f`.
    ///
    /// `(memq 'b '(a b c))` => `(b c)`
    "memq" fn memq<'h>(cx: Cx<'h>, object: Value<'h>, list: Value<'h>) -> Outcome<'h, Option<Pair<'h>>> {
        find_pair(cx, list, |element| Ok(element == object))
    }

    /// Returns the first tail of `list` that starts with something `eqv?` to `object`, or `#f`.
    ///
    /// `(memv 2.5 '(1.5 2.5 3.5))` => `(2.5 3.5)`
    "memv" fn memv<'h>(cx: Cx<'h>, object: Value<'h>, list: Value<'h>) -> Outcome<'h, Option<Pair<'h>>> {
        if eq_decides_eqv(object) {
            return memq(cx, object, list);
        }
        find_pair(cx, list, |element| Ok(eqv(object, element)))
    }

    /// `member` with two arguments.
    "%member" fn member<'h>(cx: Cx<'h>, object: Value<'h>, list: Value<'h>) -> Outcome<'h, Option<Pair<'h>>> {
        if !object.is_object() {
            return memv(cx, object, list);
        } else if let Some(text) = object.as_text() {
            return find_pair(cx, list, |element| Ok(element.as_text().is_some_and(|it| it.equals(text))));
        }
        find_pair(cx, list, |element| equal(cx, object, element))
    }

    /// Returns the first pair in `alist` whose car is `eq?` to `key`, or `#f`.
    ///
    /// `(assq 'b '((a 1) (b 2)))` => `(b 2)`
    "assq" fn assq<'h>(cx: Cx<'h>, key: Value<'h>, alist: Value<'h>) -> Outcome<'h, Option<Value<'h>>> {
        find_entry(cx, alist, |other| Ok(other == key))
    }

    /// Returns the first pair in `alist` whose car is `eqv?` to `key`, or `#f`.
    ///
    /// `(assv 5 '((2 3) (5 7)))` => `(5 7)`
    "assv" fn assv<'h>(cx: Cx<'h>, key: Value<'h>, alist: Value<'h>) -> Outcome<'h, Option<Value<'h>>> {
        if eq_decides_eqv(key) {
            return assq(cx, key, alist);
        }
        find_entry(cx, alist, |other| Ok(eqv(key, other)))
    }

    /// `assoc` with two arguments.
    "%assoc" fn assoc<'h>(cx: Cx<'h>, key: Value<'h>, alist: Value<'h>) -> Outcome<'h, Option<Value<'h>>> {
        if !key.is_object() {
            return assv(cx, key, alist);
        } else if let Some(text) = key.as_text() {
            return find_entry(cx, alist, |other| Ok(other.as_text().is_some_and(|it| it.equals(text))));
        }
        find_entry(cx, alist, |other| equal(cx, key, other))
    }
}
