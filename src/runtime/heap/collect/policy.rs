//! When to collect, and how large each space may be. Nothing here affects what a program computes.

use std::cell::Cell;

use super::super::nursery::{EDEN_MAX_BYTES, EDEN_MIN_BYTES, LARGE_MAX_BYTES};
use super::super::space::{self, Block};
use super::super::{DEFAULT_MAX_BYTES, Heap, TooLarge};

/// The store log has an entry for this many bytes of eden.
const BYTES_PER_LOG_ENTRY: usize = 32;
/// The old space may grow by at least this much between full collections.
const MIN_GROWTH_BYTES: usize = 12 << 20;
/// Address space to leave for what is not in the heap, and for what passes a limit before it is noticed.
const HEADROOM_BYTES: usize = 128 << 20;
/// While ageing does not pay, only one part of eden in this many stays young. It is what is nearest to the stack,
/// such as the end of a queue or a stream, which once old would keep alive all that is added after it.
const FEW_SURVIVORS: usize = 32;
/// How many collections pass before ageing is tried again.
const AGEING_PAUSE: u32 = 16;
/// However little is promoted, a full collection comes once this many times the old generation has been
/// allocated. It then costs next to nothing, and dead ports and weak entries do not linger for ever.
const MAX_TURNOVER: u64 = 256;
/// Under stress, one collection in this many is a full one.
const STRESS_FULL_PERIOD: u64 = 257;

pub struct Policy {
    pub max_bytes: usize,
    pub eden_bytes: usize,
    /// The size of the old generation at which the next collection is a full one.
    full_at: usize,
    /// So it is once this much has been allocated in all.
    full_after_allocating: u64,
    is_full_requested: Cell<bool>,
    /// What code took at the last full collection.
    pub(super) code_bytes: usize,
    collections_until_ageing: u32,
    stress: bool,
}

impl Default for Policy {
    fn default() -> Self {
        Policy {
            max_bytes: DEFAULT_MAX_BYTES,
            eden_bytes: EDEN_MIN_BYTES,
            full_at: MIN_GROWTH_BYTES,
            full_after_allocating: MAX_TURNOVER * MIN_GROWTH_BYTES as u64,
            is_full_requested: false.into(),
            code_bytes: 0,
            collections_until_ageing: 0,
            stress: false,
        }
    }
}

impl Policy {
    pub fn log_entries(&self) -> usize {
        self.eden_bytes / BYTES_PER_LOG_ENTRY
    }

    /// How much of eden may stay young in the next collection. The rest of what is alive is promoted.
    pub(super) fn survivor_bytes(&self) -> usize {
        self.eden_bytes / if self.collections_until_ageing > 0 { FEW_SURVIVORS } else { 2 }
    }
}

/// What a minor collection found, in bytes.
pub(super) struct Survival {
    /// Small objects that it copied.
    pub copied: usize,
    /// Large objects that it kept in place.
    pub kept: usize,
    /// Small objects that had survived the collection before.
    pub aged: usize,
    /// Those among them that were still alive.
    pub aged_alive: usize,
}

impl Heap {
    /// Collects at every safe point from now on, to expose a value that is held unrooted.
    pub fn stress(&mut self) {
        self.policy.stress = true;
        self.wants_collection.set(true);
    }

    pub fn is_stressed(&self) -> bool {
        self.policy.stress
    }

    /// For the profiler: wants a collection after at most `bytes` more, and no longer wants one only
    /// because of an earlier pretence.
    pub fn pretend_full_after(&self, bytes: usize) {
        self.pretended_end.set(self.top.get() + bytes);
        self.limit.set(self.pretended_end.get().min(self.eden_end()));
        let is_full = self.top.get() > self.eden_end()
            || self.spilled.get() > self.policy.eden_bytes
            || !self.log_overflow.borrow().is_empty();
        self.wants_collection.set(is_full || self.policy.stress);
    }

    pub fn max_bytes(&self) -> usize {
        self.policy.max_bytes
    }

    pub fn set_max_bytes(&mut self, bytes: usize) {
        self.ledger.set_limit(bytes);
        self.policy.max_bytes = bytes;
        self.policy.full_at = self.policy.full_at.min(bytes);
    }

    /// For a resource that is scarcer than memory.
    pub fn request_full_collection(&self) {
        self.policy.is_full_requested.set(true);
        self.wants_collection.set(true);
    }

    pub(in super::super) fn is_full_collection_due(&self) -> bool {
        self.old_bytes() >= self.policy.full_at
    }

    /// Whether the collection that is starting is to be a full one.
    pub(super) fn takes_full_collection(&mut self) -> bool {
        self.policy.is_full_requested.take()
            || self.is_full_collection_due()
            || self.statistics.bytes_allocated >= self.policy.full_after_allocating
            || self.policy.stress && self.statistics.collections.is_multiple_of(STRESS_FULL_PERIOD)
    }

    /// How much of the nursery large objects may take. Beside a small old generation, the full
    /// collections that free the others are cheap.
    pub(in super::super) fn room_for_large(&self) -> usize {
        self.old_bytes().clamp(MIN_GROWTH_BYTES, LARGE_MAX_BYTES).min(self.policy.max_bytes / 4)
    }

    /// Lets the heap double, or grow less near the limit. The system is asked for the room now, while
    /// refusal can still be reported as an error.
    pub(super) fn plan_next_full_collection(&mut self) -> Result<(), TooLarge> {
        let live = self.old_bytes();
        let least = (live / 8).max(EDEN_MIN_BYTES);
        // Large objects make a collection less costly than small ones do, and code much less.
        let large: usize = self.large.get_mut().iter().map(Block::bytes).sum();
        let work = live - large / 3 - self.policy.code_bytes / 6 * 5;
        // Memory that is already held costs nothing more, and fresh pages are slow, so it is let go by degrees.
        let held = self.old.get_mut().spare_bytes() / 3 * 2;
        let wanted = work.max(held).max(MIN_GROWTH_BYTES);
        let mut growth = wanted.min(self.policy.max_bytes.saturating_sub(live)).max(least);
        self.old.get_mut().trim(growth);
        let spare = self.old.get_mut().spare_bytes();
        let affordable = |growth: usize| {
            // An eighth covers the collector's own tables.
            let tables = (live + growth) / 8;
            space::can_reserve(
                growth.saturating_sub(spare) + tables + self.policy.eden_bytes + HEADROOM_BYTES,
            )
        };
        while growth >= least && live > MIN_GROWTH_BYTES && !affordable(growth) {
            growth /= 2;
        }
        self.policy.full_at = live + growth;
        self.policy.full_after_allocating =
            self.statistics.bytes_allocated + MAX_TURNOVER * live.max(MIN_GROWTH_BYTES) as u64;
        if live > self.policy.max_bytes || growth < least { Err(TooLarge) } else { Ok(()) }
    }

    /// A larger eden gives objects longer to die; a smaller one stays in the cache. Ageing copies twice
    /// what lives on, so it pays only while most survivors do not.
    pub(super) fn adapt_nursery(&mut self, survival: Survival) {
        let policy = &mut self.policy;
        // Scanning a large object costs a fraction of copying as much in small ones.
        let work = survival.copied + survival.kept / 8;
        let is_wasted =
            survival.aged > policy.eden_bytes / FEW_SURVIVORS && survival.aged_alive > survival.aged / 2;
        if work > policy.eden_bytes / 128 {
            let most = (policy.max_bytes / 4).clamp(EDEN_MIN_BYTES, EDEN_MAX_BYTES);
            policy.eden_bytes = (policy.eden_bytes * 2).min(most);
        } else if work < policy.eden_bytes / 1024 {
            policy.eden_bytes = (policy.eden_bytes / 2).max(EDEN_MIN_BYTES);
        }
        policy.collections_until_ageing =
            if is_wasted { AGEING_PAUSE } else { policy.collections_until_ageing.saturating_sub(1) };
    }
}
