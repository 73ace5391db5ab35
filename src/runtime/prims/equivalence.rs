//! `eq?`, `eqv?` and `equal?`.

use std::cell::Cell;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::declare::primitives;
use crate::runtime::heap::{NumericVector, Value, Vector};
use crate::runtime::vm::{Cx, Outcome};

/// Whether `eqv?` is just `eq?` when `value` is one of its arguments.
#[inline]
pub fn eq_decides_eqv(value: Value<'_>) -> bool {
    value.as_float().is_none() && value.as_large_number().is_none() && value.as_complex().is_none()
}

#[inline]
pub fn eqv(a: Value<'_>, b: Value<'_>) -> bool {
    a.bits() == b.bits() || !eq_decides_eqv(a) && same_number(a, b)
}

fn same_number(a: Value<'_>, b: Value<'_>) -> bool {
    a.as_number() == b.as_number()
}

/// Whether two values that are not `eq?` may yet be `equal?`: as objects, or as NaNs.
#[inline(always)]
fn may_be_equal(a: Value<'_>, b: Value<'_>) -> bool {
    a.is_object() && b.is_object() || a.as_tagged_float().is_some_and(f64::is_nan)
}

#[inline(always)]
pub fn equal<'h>(cx: Cx<'h>, mut a: Value<'h>, mut b: Value<'h>) -> Outcome<'h, bool> {
    /// Most comparisons are settled within a short list of atoms, which needs no record of what remains.
    const SHORT: usize = 16;
    for _ in 0..SHORT {
        if a == b || !may_be_equal(a, b) {
            return Ok(a == b);
        }
        let (Some(x), Some(y)) = (a.as_pair(), b.as_pair()) else {
            return if a.as_vector().is_some() { equal_structures(cx, a, b) } else { Ok(equal_leaves(a, b)) };
        };
        if x.car() != y.car() {
            return if may_be_equal(x.car(), y.car()) { equal_structures(cx, a, b) } else { Ok(false) };
        }
        (a, b) = (x.cdr(), y.cdr());
    }
    equal_structures(cx, a, b)
}

#[inline]
fn equal_leaves(a: Value<'_>, b: Value<'_>) -> bool {
    if let (Some(a), Some(b)) = (a.as_text(), b.as_text()) {
        return a.equals(b);
    }
    match (NumericVector::from_value(a), NumericVector::from_value(b)) {
        (Some(a), Some(b)) => a.of == b.of && same_cells(a.bytes.cells(), b.bytes.cells()),
        _ => eqv(a, b),
    }
}

/// Has no early exit within a block, so that it compiles to vector instructions.
fn same_cells(a: &[Cell<u8>], b: &[Cell<u8>]) -> bool {
    const BLOCK: usize = 256;
    let same =
        |(a, b): (&[Cell<u8>], &[Cell<u8>])| a.iter().zip(b).fold(true, |same, (a, b)| same & (a == b));
    a.len() == b.len() && a.chunks(BLOCK).zip(b.chunks(BLOCK)).all(same)
}

/// What remains to compare.
enum Pending<'h> {
    Values(Value<'h>, Value<'h>),
    ElementsFrom(usize, Vector<'h>, Vector<'h>),
}

#[inline(never)]
fn equal_structures<'h>(cx: Cx<'h>, mut a: Value<'h>, mut b: Value<'h>) -> Outcome<'h, bool> {
    let mut pending = SmallVec::<[Pending; 16]>::new();
    let mut guard = CycleGuard::default();
    loop {
        if let (Some(x), Some(y)) = (a.as_pair(), b.as_pair()) {
            if guard.should_enter(cx, a, b, 1)? {
                (a, b) = (x.cdr(), y.cdr());
                if x.car() != y.car() {
                    if !may_be_equal(x.car(), y.car()) {
                        return Ok(false);
                    } else if a != b {
                        pending.push(Pending::Values(a, b));
                    }
                    (a, b) = (x.car(), y.car());
                }
                if a != b {
                    continue;
                }
            }
        } else if let (Some(x), Some(y)) = (a.as_vector(), b.as_vector()) {
            if x.len() != y.len() {
                return Ok(false);
            }
            if guard.should_enter(cx, a, b, 1 + x.len())? {
                pending.push(Pending::ElementsFrom(0, x, y));
            }
        } else if a != b && !(may_be_equal(a, b) && equal_leaves(a, b)) {
            return Ok(false);
        }
        (a, b) = loop {
            match pending.pop() {
                None => return Ok(true),
                Some(Pending::Values(a, b)) => break (a, b),
                Some(Pending::ElementsFrom(start, x, y)) => {
                    let rest = x.range(start..x.len()).zip(y.range(start..x.len()));
                    if let Some((offset, values)) = rest.enumerate().find(|(_, (a, b))| a != b) {
                        if start + offset + 1 < x.len() {
                            pending.push(Pending::ElementsFrom(start + offset + 1, x, y));
                        }
                        break values;
                    }
                }
            }
        };
    }
}

/// Ends the comparison of circular and heavily shared data (Adams and Dybvig, "Efficient
/// nondestructive equality checking for trees and graphs").
///
/// Long unchecked stretches alternate with short ones that merge the objects compared into classes,
/// and skip two objects of one class. A checked stretch ends only after a run of new merges, and
/// there can be no more merges than objects.
struct CycleGuard<'h> {
    unchecked_work: usize,
    merges_in_a_row: usize,
    /// A union-find forest, in which a root has no entry. Small data never makes it.
    parents: Option<HashMap<Value<'h>, Value<'h>>>,
}

impl Default for CycleGuard<'_> {
    #[inline]
    fn default() -> Self {
        CycleGuard { unchecked_work: 0, merges_in_a_row: 0, parents: None }
    }
}

impl<'h> CycleGuard<'h> {
    const UNCHECKED_WORK: usize = 1000;
    const MERGES: usize = 10;

    /// Whether the `size` parts of `a` and `b` still need comparing.
    #[inline]
    fn should_enter(&mut self, cx: Cx<'h>, a: Value<'h>, b: Value<'h>, size: usize) -> Outcome<'h, bool> {
        if self.unchecked_work < Self::UNCHECKED_WORK {
            self.unchecked_work += size;
            return Ok(true);
        }
        cx.poll()?;
        Ok(self.merge(a, b))
    }

    /// False if the two are in one class already.
    #[inline(never)]
    fn merge(&mut self, a: Value<'h>, b: Value<'h>) -> bool {
        let parents = self.parents.get_or_insert_default();
        let (a, b) = (Self::root(parents, a), Self::root(parents, b));
        if a == b {
            self.merges_in_a_row = 0;
            return false;
        }
        parents.insert(a, b);
        self.merges_in_a_row += 1;
        if self.merges_in_a_row == Self::MERGES {
            (self.unchecked_work, self.merges_in_a_row) = (0, 0);
        }
        true
    }

    /// Halves the path as it climbs.
    fn root(parents: &mut HashMap<Value<'h>, Value<'h>>, mut object: Value<'h>) -> Value<'h> {
        while let Some(&parent) = parents.get(&object) {
            let Some(&grandparent) = parents.get(&parent) else { return parent };
            parents.insert(object, grandparent);
            object = grandparent;
        }
        object
    }
}

primitives! {
    /// Returns whether `a` and `b` are the very same object. Use `eqv?` for numbers.
    ///
    /// `(eq? 'a 'a)` => `#t`
    /// `(eq? (list 1) (list 1))` => `#f`
    "eq?" fn is_eq<'h>(_cx: Cx<'h>, a: Value<'h>, b: Value<'h>) -> bool {
        a == b
    }

    /// Returns whether `a` and `b` are the same object, or numbers of the same value and exactness.
    ///
    /// `(eqv? 1.5 1.5)` => `#t`
    /// `(eqv? 2 2.0)` => `#f`
    "eqv?" fn is_eqv<'h>(_cx: Cx<'h>, a: Value<'h>, b: Value<'h>) -> bool {
        eqv(a, b)
    }

    /// Returns whether `a` and `b` have the same contents. It looks inside pairs, vectors, strings
    /// and bytevectors, circular ones too, and uses `eqv?` on all else.
    ///
    /// `(equal? (list 1 "two") (list 1 "two"))` => `#t`
    "equal?" fn is_equal<'h>(cx: Cx<'h>, a: Value<'h>, b: Value<'h>) -> Outcome<'h, bool> {
        equal(cx, a, b)
    }
}
