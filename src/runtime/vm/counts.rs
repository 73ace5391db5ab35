//! What the interpreter records of branches and calls, for the native tier to build on. It does so only
//! while that tier is on.

use std::cell::Cell;

use super::Seen;
use crate::runtime::heap::Value;

/// The most procedures that a call remembers.
const CALLEES: usize = 3;
/// A code's id takes the rest of the word.
const COUNT_BITS: u32 = 8;
const MAX_COUNT: u32 = (1 << COUNT_BITS) - 1;
const CASES: usize = size_of::<Counts>();
const CASES_PER_WORD: usize = size_of::<u32>();

/// There is one for each op, of the op's own size, so that one offset finds both.
///
/// For a branch, how often it has gone on and how often it has jumped. For a call, each code that it has
/// reached above a count, and last the count of all others. Those are halved when one is full. Above the last
/// are the kinds of number that the call has given to primitives. For a switch, a byte for each case in turn and
/// then for any other value, which are shared if there are too few, and halved in the same way.
#[derive(Clone, Default)]
pub struct Counts([Cell<u32>; CALLEES + 1]);

/// How often a switch has taken each way.
#[derive(Clone, Copy, Default)]
pub struct Cases([u8; CASES]);

impl Cases {
    pub fn total(self) -> u32 {
        self.0.into_iter().map(u32::from).sum()
    }

    /// The share of the way with this `index`, among so many `ways`. It is zero only if that was never taken.
    pub fn share(self, index: usize, ways: usize) -> f32 {
        let sharers = (ways - index % CASES).div_ceil(CASES);
        f32::from(self.0[index % CASES]) / (sharers as u32 * self.total().max(1)) as f32
    }
}

/// The procedures that a call has reached.
#[derive(Clone, Copy, Default)]
pub struct Callees {
    /// Each code with its share of the calls, most first.
    pub known: [Option<(u32, f32)>; CALLEES],
    pub has_others: bool,
}

impl Counts {
    #[inline(always)]
    pub fn note_branch(&self, jumped: bool) {
        self.0[usize::from(jumped)].update(|count| count.wrapping_add(1));
    }

    #[inline(always)]
    pub fn note_case(&self, index: usize) {
        let (word, shift) =
            (&self.0[index % CASES / CASES_PER_WORD], (index % CASES_PER_WORD) as u32 * u8::BITS);
        if (word.get() >> shift) as u8 == u8::MAX {
            self.halve_cases();
        }
        word.update(|counts| counts + (1 << shift));
    }

    #[cold]
    fn halve_cases(&self) {
        for word in &self.0 {
            word.update(|counts| u32::from_le_bytes(counts.to_le_bytes().map(|count| count.div_ceil(2))));
        }
    }

    #[inline(always)]
    pub fn note_callee(&self, code: u32) {
        let first = self.0[0].get();
        if first.wrapping_sub(code << COUNT_BITS) < MAX_COUNT {
            self.0[0].set(first + 1);
        } else {
            self.note_other_callee(code);
        }
    }

    #[inline(never)]
    fn note_other_callee(&self, code: u32) {
        let (known, others) = (&self.0[..CALLEES], &self.0[CALLEES]);
        let entry = known.iter().find(|entry| entry.get() == 0 || entry.get() >> COUNT_BITS == code);
        let entry = entry.inspect(|entry| entry.update(|it| it | code << COUNT_BITS)).unwrap_or(others);
        if entry.get() & MAX_COUNT == MAX_COUNT {
            for entry in &self.0 {
                entry.update(|it| it - (it & MAX_COUNT) / 2);
            }
        }
        entry.update(|it| it + 1);
    }

    /// The call has reached a primitive, which has given `result`.
    #[inline(never)]
    pub fn note_operands(&self, operands: &[Value<'_>], result: Value<'_>) {
        if operands.iter().all(|it| it.as_fixnum().is_some() || it.as_float().is_some()) {
            let seen = u16::from_le_bytes(Seen::default().with(operands, result).operands);
            self.0[CALLEES].update(|it| it | u32::from(seen) << COUNT_BITS);
        }
    }

    pub fn cases(&self) -> Cases {
        Cases(std::array::from_fn(|index| {
            self.0[index / CASES_PER_WORD].get().to_le_bytes()[index % CASES_PER_WORD]
        }))
    }

    pub fn seen(&self) -> Seen {
        Seen { operands: ((self.0[CALLEES].get() >> COUNT_BITS) as u16).to_le_bytes() }
    }

    pub fn branch(&self) -> [u32; 2] {
        [self.0[0].get(), self.0[1].get()]
    }

    pub fn callees(&self) -> Callees {
        let total: u32 = self.0.iter().map(|entry| entry.get() & MAX_COUNT).sum();
        let mut entries: [u32; CALLEES] = std::array::from_fn(|index| self.0[index].get());
        entries.sort_by_key(|entry| std::cmp::Reverse(entry & MAX_COUNT));
        let share = |entry: u32| (entry & MAX_COUNT) as f32 / total as f32;
        Callees {
            known: entries.map(|entry| (entry != 0).then(|| (entry >> COUNT_BITS, share(entry)))),
            has_others: self.0[CALLEES].get() & MAX_COUNT != 0,
        }
    }
}
