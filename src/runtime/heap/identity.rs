//! Numbers that stand for objects and, unlike addresses, survive a collection. An object gets one
//! only when a program asks for its hash, and having one does not keep it alive.

use hashbrown::HashMap;

use super::layout::{LARGE_WORDS, PAIR_TAG, TAG_MASK};
use super::{Heap, Value};

/// The numbers given out, by the bits of the object.
#[derive(Default)]
pub(super) struct Identities {
    young: HashMap<u64, u64>,
    old: HashMap<u64, u64>,
    issued: u64,
}

impl Heap {
    /// After a minor collection. `forwarded` gives where a young object went, if it was alive.
    pub(super) fn follow_young_identities(&self, forwarded: impl Fn(u64) -> Option<u64>) {
        let Some(Identities { young, old, .. }) = &mut *self.identities.borrow_mut() else { return };
        for (bits, number) in std::mem::take(young) {
            if let Some(moved) = forwarded(bits) {
                if self.in_nursery(moved as usize) { &mut *young } else { &mut *old }.insert(moved, number);
            }
        }
    }

    pub(super) fn retain_identities(&mut self, is_alive: impl Fn(u64) -> bool) {
        let Some(Identities { young, old, .. }) = self.identities.get_mut() else { return };
        for numbers in [young, old] {
            numbers.retain(|&bits, _| is_alive(bits));
        }
    }

    /// After a compaction. `forward` gives where an old object went.
    pub(super) fn follow_old_identities(&mut self, forward: impl Fn(u64) -> u64) {
        let Some(Identities { old, .. }) = self.identities.get_mut() else { return };
        *old = old.iter().map(|(&bits, &number)| (forward(bits), number)).collect();
    }

    /// A number that is the same for as long as `value` lives, and that few other values have.
    pub fn identity(&self, value: Value<'_>) -> u64 {
        let bits = value.bits();
        if !value.is_object() {
            return bits;
        }
        if bits & TAG_MASK != PAIR_TAG {
            // A large object that stays young leaves no forwarding address to tell that it is alive.
            // SAFETY: every object but a pair has a header.
            let length = unsafe { super::object::header(value, bits & TAG_MASK) }.length();
            if length >= LARGE_WORDS {
                return length as u64;
            }
        }
        let mut identities = self.identities.borrow_mut();
        let Identities { young, old, issued } = identities.get_or_insert_default();
        *if self.is_young(value) { young } else { old }.entry(bits).or_insert_with(|| {
            *issued += 1;
            *issued
        })
    }
}
