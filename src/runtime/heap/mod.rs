//! Scheme values and the generational, moving heap that holds them. Knows nothing of code or frames.
//!
//! Invariant: allocation never collects. A full eden spills into the old space and sets a flag,
//! and the VM collects between instructions. So Rust code needs no rooting: a `Value<'h>` borrows
//! the heap, and `collect` takes `&mut self`. Running the suites with `Heap::stress` checks this.

#![allow(unsafe_code)]

mod collect;
mod condition;
mod identity;
pub mod layout;
mod numeric_vector;
mod nursery;
mod object;
mod record_type;
mod roots;
mod space;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod value;
mod window;

use std::cell::{Cell, RefCell};
use std::mem::offset_of;

pub use collect::{Mutator, Statistics, Tracer};
pub use condition::{Condition, ConditionKind};
pub use numeric_vector::{ElementType, NumericVector};
pub use nursery::NURSERY_MAX_BYTES;
pub use object::{
    Boxed, Bytes, Closure, Pair, Record, Segment, Values, Vector, copy_cells, copy_words, find_bytes,
};
pub use record_type::{DISPLAY_DEPTH, NO_TYPE, RecordField, RecordShape, RecordType};
pub use roots::Root;
pub use space::reserve;
pub use table::ShortName;
pub use text::{Chars, Text, is_ascii};
pub use value::{FIXNUM_MAX, Symbol, Value, View};
pub use window::{Lane, Window, Windowed, Windows};

use crate::base::ledger::Ledger;
use crate::base::source::Name;

use layout::{LARGE_WORDS, WORD};
use nursery::{EDEN_MIN_BYTES, LARGE_MAX_BYTES, LargeSpace, Nursery};
use roots::RootTable;
use space::{Block, Chunks};
use table::Symbols;

pub const DEFAULT_MAX_BYTES: usize = 2 << 30;

/// An allocation would pass the heap limit, or the system has no memory for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge;

/// An object that owns memory or a resource outside the heap.
#[derive(Clone, Copy)]
struct Owner {
    object: u64,
    weight: usize,
}

pub struct Heap {
    top: Cell<usize>,
    limit: Cell<usize>,
    nursery_start: usize,
    /// The store log: old slots that were given a young value since the last collection.
    log_top: Cell<*mut usize>,
    log_end: *mut usize,
    root_slots: Cell<*const Cell<u64>>,
    wants_collection: Cell<bool>,
    /// Where `top` was when a young value was last stored anywhere: see `horizon`.
    top_at_store: Cell<usize>,

    nursery: Nursery,
    young_large: RefCell<LargeSpace>,
    log: Vec<usize>,
    log_overflow: RefCell<Vec<usize>>,
    /// Log entries for the slots that the last collection left holding young values.
    remembered: Vec<usize>,
    old: RefCell<Chunks>,
    large: RefCell<Vec<Block>>,
    /// How many of those were there at the last collection.
    scanned_blocks: usize,
    young_owners: RefCell<Vec<Owner>>,
    old_owners: Vec<Owner>,
    /// Bytes taken outside eden since the last collection.
    spilled: Cell<usize>,
    /// Where `top` is to seem past the limit, for the profiler. What is spilled brings it nearer.
    pretended_end: Cell<usize>,
    /// Bytes in large old objects, and owned by old objects, tables and code.
    outside: Cell<usize>,
    /// What the front end holds.
    ledger: Ledger,
    roots: RootTable,
    identities: RefCell<Option<identity::Identities>>,
    symbols: RefCell<Symbols>,
    record_types: RefCell<record_type::RecordTypes>,
    /// Where native code finds the displays of `record_types`.
    type_displays: Cell<*const [u32; DISPLAY_DEPTH]>,
    /// For native code, by the id of a symbol.
    short_names: Cell<*const ShortName>,
    /// By code: its name, and how many arguments its first clause requires.
    procedure_names: Vec<(Option<Name>, usize)>,
    policy: collect::Policy,
    statistics: Statistics,
}

/// Where native code finds the fields that allocation and the write barrier use.
pub mod offsets {
    use super::{Heap, offset_of};

    pub const TOP: usize = offset_of!(Heap, top);
    pub const LIMIT: usize = offset_of!(Heap, limit);
    pub const LOG_TOP: usize = offset_of!(Heap, log_top);
    pub const LOG_END: usize = offset_of!(Heap, log_end);
    pub const WANTS_COLLECTION: usize = offset_of!(Heap, wants_collection);
    pub const TOP_AT_STORE: usize = offset_of!(Heap, top_at_store);
    pub const ROOT_SLOTS: usize = offset_of!(Heap, root_slots);
    pub const SHORT_NAMES: usize = offset_of!(Heap, short_names);
    pub const TYPE_DISPLAYS: usize = offset_of!(Heap, type_displays);
}

impl Default for Heap {
    fn default() -> Self {
        let (nursery, policy) = (Nursery::default(), collect::Policy::default());
        let mut log = Vec::with_capacity(policy.log_entries());
        let log_start: *mut usize = log.as_mut_ptr();
        let mut record_types = record_type::RecordTypes::default();
        record_types.insert(Condition::shape());
        record_types.insert(NumericVector::shape());
        let ledger = Ledger::default();
        ledger.set_limit(DEFAULT_MAX_BYTES);
        Heap {
            top: Cell::new(nursery.eden),
            limit: Cell::new(nursery.eden_end()),
            nursery_start: nursery.start,
            log_top: Cell::new(log_start),
            log_end: log_start.wrapping_add(policy.log_entries()),
            root_slots: Cell::new(std::ptr::null()),
            wants_collection: Cell::new(false),
            top_at_store: Cell::new(0),
            young_large: RefCell::new(LargeSpace::new(&nursery)),
            nursery,
            log,
            log_overflow: RefCell::default(),
            remembered: Vec::new(),
            old: RefCell::default(),
            large: RefCell::default(),
            scanned_blocks: 0,
            young_owners: RefCell::default(),
            old_owners: Vec::new(),
            spilled: Cell::new(0),
            pretended_end: Cell::new(usize::MAX),
            outside: Cell::new(0),
            ledger,
            roots: RootTable::default(),
            identities: RefCell::default(),
            symbols: RefCell::default(),
            short_names: Cell::new(std::ptr::null()),
            type_displays: Cell::new(record_types.displays()),
            record_types: RefCell::new(record_types),
            procedure_names: Vec::new(),
            policy,
            statistics: Statistics::default(),
        }
    }
}

impl Heap {
    /// Uninitialised words, which the caller fills before the next collection.
    #[inline(always)]
    fn allocate(&self, words: usize) -> *mut u64 {
        let object = self.top.get();
        let end = object + words * WORD;
        if words > LARGE_WORDS || end > self.limit.get() {
            return self.spill(words);
        }
        self.top.set(end);
        object as *mut u64
    }

    /// Allocates what is large, or past the limit. The next collection scans whole any object that is
    /// born old, so filling one needs no barrier.
    #[cold]
    fn spill(&self, words: usize) -> *mut u64 {
        // Its address may not say that it is newer than what it holds.
        self.top_at_store.set(self.top.get());
        if words > LARGE_WORDS {
            return self.allocate_large(words);
        }
        self.wants_collection.set(true);
        if self.has_slack(words * WORD) {
            return self.top.replace(self.top.get() + words * WORD) as *mut u64;
        }
        self.spilled.set(self.spilled.get() + words * WORD);
        self.old.borrow_mut().allocate(words)
    }

    fn allocate_large(&self, words: usize) -> *mut u64 {
        // A third is for what is new, a third for the object that passes that, and a third for survivors.
        let (bytes, room) = (words * WORD, self.room_for_large());
        if bytes <= room / 3
            && let Some(object) = self.young_large.borrow_mut().allocate(words, room)
        {
            self.count_spilled(bytes);
            if self.spilled.get() + bytes > room / 3 {
                self.wants_collection.set(true);
            }
            return object;
        }
        self.allocate_block(words)
    }

    /// Allocates a large object that is old from the start.
    #[cold]
    fn allocate_block(&self, words: usize) -> *mut u64 {
        self.top_at_store.set(self.top.get());
        self.count_outside(words * WORD);
        self.large.borrow_mut().push_mut(Block::new(words)).object()
    }

    /// Where the next small object goes.
    #[inline(always)]
    pub fn top(&self) -> usize {
        self.top.get()
    }

    /// # Safety
    /// Eden must hold whole objects up to `top`, and none after it.
    #[inline(always)]
    pub unsafe fn set_top(&self, top: usize) {
        self.top.set(top);
    }

    /// Whether `bytes` more fit in eden.
    #[inline]
    pub fn has_room(&self, bytes: usize) -> bool {
        self.top.get() + bytes <= self.limit.get()
    }

    /// Lets `fill` make small objects from the address that it is given, to the one that it returns. `None`
    /// unless eden has room for `most` bytes.
    ///
    /// # Safety
    /// They must be whole objects, within that room.
    #[inline(always)]
    pub unsafe fn fill_eden<T>(
        &self,
        most: usize,
        fill: impl FnOnce(*mut u64) -> Option<(*mut u64, T)>,
    ) -> Option<T> {
        let (end, result) = self.has_room(most).then_some(self.top.get() as *mut u64).and_then(fill)?;
        self.top.set(end as usize);
        Some(result)
    }

    /// Call this before making `count` things of `size` bytes, where the program chose the count.
    #[inline]
    pub fn check_room(&self, count: usize, size: usize) -> Result<(), TooLarge> {
        let bytes = count.saturating_mul(size);
        // A header has 32 bits for the length.
        let fits = bytes <= EDEN_MIN_BYTES
            || u32::try_from(count).is_ok()
                && bytes <= self.policy.max_bytes
                && (bytes <= LARGE_MAX_BYTES || space::can_reserve(bytes));
        if fits { Ok(()) } else { Err(TooLarge) }
    }

    /// Counts memory that only a full collection can free, such as compiled code.
    pub fn count_outside(&self, bytes: usize) {
        self.outside.set(self.outside.get() + bytes);
        self.count_spilled(bytes);
        if self.is_full_collection_due() {
            self.wants_collection.set(true);
        }
    }

    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    fn count_spilled(&self, bytes: usize) {
        self.spilled.set(self.spilled.get() + bytes);
        self.pretended_end.update(|end| end.saturating_sub(bytes));
        self.limit.update(|limit| limit.min(self.pretended_end.get()));
        if self.spilled.get() > self.policy.eden_bytes || self.top.get() > self.limit.get() {
            self.wants_collection.set(true);
        }
    }

    fn drop_when_dead(&self, object: Value<'_>, weight: usize) {
        self.young_owners.borrow_mut().push(Owner { object: object.bits(), weight });
        self.count_spilled(weight);
    }

    /// Whether the VM should collect at its next safe point.
    #[inline]
    pub fn wants_collection(&self) -> bool {
        self.wants_collection.get()
    }

    /// Native code leaves when it lacks room for what it may allocate. The interpreter may then allocate nothing,
    /// and so never fill the rest.
    pub fn collect_if_nearly_full(&self) {
        const NEARLY_FULL_BYTES: usize = 16 << 10;
        self.wants_collection.update(|wants| wants || self.top.get() + NEARLY_FULL_BYTES > self.eden_end());
    }

    /// Whether the next collection may move `value`, even a minor one. A fixnum or float that
    /// looks like a nursery address gets a harmless yes.
    #[inline]
    pub fn is_young(&self, value: Value<'_>) -> bool {
        self.in_nursery(value.bits() as usize)
    }

    /// It never changes. Addresses from here on, for `NURSERY_MAX_BYTES`, are young.
    pub fn nursery_start(&self) -> usize {
        self.nursery_start
    }

    #[inline]
    fn in_nursery(&self, address: usize) -> bool {
        address.wrapping_sub(self.nursery_start) < NURSERY_MAX_BYTES
    }

    /// The write barrier. It logs the slot, not the object, so a huge vector is never rescanned.
    #[inline]
    fn store<'h>(&self, slot: &Cell<Value<'h>>, value: Value<'h>) {
        slot.set(value);
        if self.is_young(value) {
            self.top_at_store.set(self.top.get());
            if !self.in_nursery(slot.as_ptr() as usize) {
                self.log(slot.as_ptr() as usize);
            }
        }
    }

    /// An object in eden at or past this address cannot be reached from `value`, from a root, or from any
    /// older object, since an object is made of older ones and none has been stored since.
    #[inline(always)]
    pub fn horizon(&self, value: Value<'_>) -> usize {
        // Objects may have been made outside eden, where an address says nothing.
        if self.wants_collection() {
            return usize::MAX;
        }
        let is_young = value.is_object() && self.is_young(value);
        self.top_at_store.get().max(if is_young { value.bits() as usize + 1 } else { 0 })
    }

    /// Call this if objects may hold newer ones that the write barrier has not seen.
    pub fn lose_horizon(&self) {
        self.top_at_store.set(self.top.get());
    }

    #[inline]
    fn log(&self, entry: usize) {
        let top = self.log_top.get();
        if top == self.log_end {
            return self.log_when_full(entry);
        }
        // SAFETY: `top` is within the log's capacity.
        unsafe { top.write(entry) };
        self.log_top.set(top.wrapping_add(1));
    }

    #[cold]
    fn log_when_full(&self, entry: usize) {
        self.log_overflow.borrow_mut().push(entry);
        self.wants_collection.set(true);
    }

    /// Says what closures of `code` print as, and how many arguments they require.
    pub fn name_procedure(&mut self, code: u32, name: Option<Name>, required: usize) {
        let code = code as usize;
        if self.procedure_names.len() <= code {
            self.procedure_names.resize(code + 1, (None, 0));
        }
        self.procedure_names[code] = (name, required);
    }

    pub fn procedure_name(&self, closure: Closure<'_>) -> Option<&Name> {
        self.procedure_names.get(closure.code() as usize)?.0.as_ref()
    }

    /// Of a `case-lambda`, this tells only about the first clause.
    pub fn required_arguments(&self, closure: Closure<'_>) -> usize {
        self.procedure_names.get(closure.code() as usize).map_or(0, |(_, required)| *required)
    }
}
