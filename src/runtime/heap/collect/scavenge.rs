//! The minor collection: copies what is alive out of the nursery. It goes depth first, which is close to the
//! order in which programs make data, and leaves it in the order in which they and the marker walk it.
//!
//! What is alive in eden goes to the empty survivor space while that has room. Everything else that is
//! alive is promoted, but for new large objects, which stay where they are.

use std::ops::Range;

use super::super::layout::*;
use super::super::nursery::{Age, NURSERY_MAX_BYTES};
use super::super::space::{Block, Chunks, poison};
use super::super::{Heap, Segment, Value, copy_words};
use super::policy::Survival;
use super::{Mutator, Pass, Tracer, is_pointer, object_of, prefetch};

/// How far ahead objects, and slots in the store log, are asked for.
const LOOKAHEAD_BYTES: u64 = 512;
const LOOKAHEAD_ENTRIES: usize = 24;

pub(super) struct Scavenger {
    nursery_start: usize,
    eden: usize,
    /// The survivor space that is being filled.
    start: usize,
    top: usize,
    limit: usize,
    /// Slots of copied objects that point at objects which may not have been copied.
    stack: Vec<*mut u64>,
    /// Segments that have been copied, and large objects that have been reached.
    unscanned: Vec<*mut u64>,
    old: Chunks,
    blocks: Vec<Block>,
    promotes_large: bool,
    /// Log entries for the old slots and roots that are left holding young values.
    remembered: Vec<usize>,
    aged_alive_words: usize,
    kept_words: usize,
}

impl Scavenger {
    #[inline(always)]
    fn is_young(&self, word: u64) -> bool {
        (word as usize).wrapping_sub(self.nursery_start) < NURSERY_MAX_BYTES
    }

    #[inline(always)]
    fn points_to_young(&self, word: u64) -> bool {
        is_pointer(word) && self.is_young(word)
    }

    /// # Safety
    /// `slot` must hold a value that this collection has not yet updated.
    #[inline]
    pub unsafe fn visit(&mut self, slot: *mut u64) {
        // SAFETY: the caller vouches for the slot.
        unsafe {
            if self.points_to_young(*slot) {
                *slot = self.evacuate(*slot);
            }
        }
    }

    /// Updates a slot of an object, and then all the slots on the stack.
    ///
    /// # Safety
    /// It must point at a young object, and this collection must not have updated it yet.
    #[inline(never)]
    unsafe fn update_from(&mut self, mut slot: *mut u64) {
        loop {
            // SAFETY: only such slots are pushed.
            let moved = unsafe {
                *slot = self.evacuate(*slot);
                *slot
            };
            if self.is_young(moved) && !self.is_young(slot as u64) {
                self.remembered.push(slot as usize);
            }
            let Some(next) = self.stack.pop() else { return };
            slot = next;
        }
    }

    /// Copies one object, and leaves what it holds for `drain`.
    ///
    /// # Safety
    /// `value` must point at an object that was in the nursery when the collection began.
    #[inline(always)]
    unsafe fn evacuate(&mut self, value: u64) -> u64 {
        let (tag, from) = (value & TAG_MASK, object_of(value));
        // SAFETY: every object has at least two words, and its header gives its size.
        unsafe {
            let [first, second] = from.cast::<[u64; 2]>().read();
            if first == Header::FORWARDED.0 {
                return second;
            }
            // What is copied next was mostly made a little before this, or a little after.
            prefetch(value.wrapping_sub(LOOKAHEAD_BYTES));
            prefetch(value.wrapping_add(LOOKAHEAD_BYTES));
            let to;
            if tag == PAIR_TAG {
                to = self.allocate(from, 2);
                self.fill(to.add(1), second);
                self.fill(to, first);
            } else {
                let (header, words) = (Header(first), Header(first).words());
                if words > LARGE_WORDS {
                    return self.evacuate_large(value, words);
                }
                to = self.allocate(from, words);
                *to = first;
                if header.holds_values() && header.kind() != Kind::Segment {
                    for index in (1..words).rev() {
                        self.fill(to.add(index), *from.add(index));
                    }
                } else {
                    copy_words(std::slice::from_raw_parts(from.add(1), words - 1), to.add(1));
                    if header.kind() == Kind::Segment {
                        self.unscanned.push(to);
                    }
                }
            }
            from.cast::<[u64; 2]>().write([Header::FORWARDED.0, to as u64 + tag]);
            to as u64 + tag
        }
    }

    /// # Safety
    /// `slot` must be in a new copy, and `value` what the original holds there.
    #[inline(always)]
    unsafe fn fill(&mut self, slot: *mut u64, value: u64) {
        // SAFETY: the caller vouches for the slot.
        unsafe { *slot = value };
        if self.points_to_young(value) {
            prefetch(value);
            self.stack.push(slot);
        }
    }

    /// The new place of the small object at `from`.
    #[inline(always)]
    fn allocate(&mut self, from: *mut u64, words: usize) -> *mut u64 {
        if (from as usize) < self.eden {
            self.aged_alive_words += words;
        } else if self.top + words * WORD <= self.limit {
            let to = self.top;
            self.top = to + words * WORD;
            return to as *mut u64;
        }
        self.old.allocate(words)
    }

    /// # Safety
    /// As for `evacuate`. The object must be large, and not yet forwarded.
    #[cold]
    unsafe fn evacuate_large(&mut self, value: u64, words: usize) -> u64 {
        let from = object_of(value);
        // SAFETY: a large young object follows its age, and a new block has room for it.
        unsafe {
            match *Age::of(from) {
                Age::Kept => value,
                Age::New if !self.promotes_large => {
                    *Age::of(from) = Age::Kept;
                    self.unscanned.push(from);
                    self.kept_words += if Header(*from).holds_values() { words } else { 0 };
                    value
                }
                Age::New | Age::Survivor => {
                    let to = self.blocks.push_mut(Block::new(words)).object();
                    to.copy_from_nonoverlapping(from, words);
                    self.unscanned.push(to);
                    let moved = to as u64 + (value & TAG_MASK);
                    from.cast::<[u64; 2]>().write([Header::FORWARDED.0, moved]);
                    moved
                }
            }
        }
    }

    /// Updates every value in a run of whole objects.
    ///
    /// # Safety
    /// The run must be initialised, and not yet scanned in this collection.
    unsafe fn scan(&mut self, run: Range<usize>, mutator: &mut dyn Mutator) {
        let (mut at, end) = (run.start as *mut u64, run.end as *mut u64);
        // SAFETY: a header never looks like a value, so each word is one or the other, apart from
        // raw payloads, which are skipped.
        unsafe {
            while at < end {
                if self.points_to_young(*at) {
                    self.update_from(at);
                } else if let Some(header) = Header::from_word(*at) {
                    if !header.holds_values() {
                        at = at.add(header.words() - 1);
                    } else if header.kind() == Kind::Segment {
                        let segment = Segment(Value::from_bits(at as u64 + OBJECT_TAG));
                        // Walking frames is slow, and can wait for a full collection if no word looks young.
                        if (*segment.payload()).iter().any(|&word| self.points_to_young(word)) {
                            mutator.trace_segment(segment, &mut Tracer(Pass::Scavenge(self)));
                        } else {
                            at = at.add(header.length());
                        }
                    }
                }
                at = at.add(1);
            }
        }
    }

    /// Copies all that can be reached from what has been.
    #[inline]
    fn drain(&mut self, mutator: &mut dyn Mutator) {
        // SAFETY: each slot and each object is queued once.
        unsafe {
            if let Some(slot) = self.stack.pop() {
                self.update_from(slot);
            }
            while let Some(object) = self.unscanned.pop() {
                self.scan(object as usize..object.add(Header(*object).words()) as usize, mutator);
            }
        }
    }
}

/// Where a small object went, if it was alive.
///
/// # Safety
/// It must be in a part of the nursery that has just been emptied.
unsafe fn forwarded(value: u64) -> Option<u64> {
    // SAFETY: every object has two words, and the nursery is not yet in use again.
    let [first, second] = unsafe { object_of(value).cast::<[u64; 2]>().read() };
    (first == Header::FORWARDED.0).then_some(second)
}

impl Heap {
    /// Leaves no large object young if `promotes_large`.
    pub(super) fn collect_nursery(&mut self, mutator: &mut dyn Mutator, promotes_large: bool) -> Survival {
        let to = self.nursery.next_survivors();
        let (old_before, blocks_before) = (self.old.get_mut().bytes(), self.large.get_mut().len());
        let mut born_old = self.old.get_mut().take_new();
        born_old.extend(self.large.get_mut()[self.scanned_blocks..].iter().map(Block::addresses));
        let mut scavenger = Scavenger {
            nursery_start: self.nursery_start,
            eden: self.nursery.eden,
            start: to,
            top: to,
            limit: to + self.policy.survivor_bytes(),
            stack: Vec::new(),
            unscanned: Vec::new(),
            old: self.old.take(),
            blocks: self.large.take(),
            promotes_large,
            remembered: Vec::new(),
            aged_alive_words: 0,
            kept_words: 0,
        };
        mutator.trace(&mut Tracer(Pass::Scavenge(&mut scavenger)));
        scavenger.drain(mutator);
        // The log may name slots in these, so they come first.
        for run in born_old {
            // SAFETY: their makers have filled them, and nothing else queues an old object.
            unsafe { scavenger.scan(run, mutator) };
        }
        scavenger.drain(mutator);
        self.visit_logged_slots(&mut scavenger, mutator);
        // What has been promoted has been scanned.
        scavenger.old.take_new();

        let emptied = std::mem::replace(&mut self.nursery.survivors, to..scavenger.top);
        let survival = Survival {
            copied: self.nursery.survivors.len() + scavenger.old.bytes() - old_before,
            kept: scavenger.kept_words * WORD,
            aged: emptied.len(),
            aged_alive: scavenger.aged_alive_words * WORD,
        };
        *self.outside.get_mut() += scavenger.blocks[blocks_before..].iter().map(Block::bytes).sum::<usize>();
        self.scanned_blocks = scavenger.blocks.len();
        self.old.replace(scavenger.old);
        self.large.replace(scavenger.blocks);
        self.remembered = scavenger.remembered;
        // SAFETY: eden and the other survivor space have just been emptied.
        unsafe {
            self.follow_young_identities(|value| forwarded(value));
            self.follow_young_owners();
            if self.is_stressed() {
                poison(emptied);
                poison(self.nursery.eden..self.top.get());
            }
        }
        self.young_large.borrow_mut().sweep(self.is_stressed());
        survival
    }

    fn visit_logged_slots(&mut self, scavenger: &mut Scavenger, mutator: &mut dyn Mutator) {
        // SAFETY: the log is filled up to `log_top`.
        let log = unsafe {
            std::slice::from_raw_parts(
                self.log.as_ptr(),
                self.log_top.get().offset_from_unsigned(self.log.as_ptr()),
            )
        };
        // A large object that is kept has the same address afterwards, so a slot's repeats all come through.
        let mut holding_large = Vec::new();
        for entries in [&self.remembered, log, &self.log_overflow.take()] {
            for (index, &entry) in entries.iter().enumerate() {
                if let Some(&ahead) = entries.get(index + LOOKAHEAD_ENTRIES) {
                    prefetch(self.logged_slot(ahead) as u64);
                }
                let slot = self.logged_slot(entry);
                // SAFETY: an entry names an old slot or a root. If it has been updated already, its value is
                // old, a large object that was kept, or a new survivor, and only the last must not be visited.
                unsafe {
                    let is_updated = (scavenger.start..scavenger.top).contains(&(*slot as usize));
                    if is_updated || !scavenger.points_to_young(*slot) {
                        continue;
                    }
                    *slot = scavenger.evacuate(*slot);
                    if (scavenger.start..scavenger.top).contains(&(*slot as usize)) {
                        scavenger.remembered.push(entry);
                    } else if scavenger.is_young(*slot) {
                        holding_large.push(entry);
                    }
                    scavenger.drain(mutator);
                }
            }
        }
        holding_large.sort_unstable();
        holding_large.dedup();
        scavenger.remembered.append(&mut holding_large);
    }

    /// Drops what the dead owners in the nursery own.
    ///
    /// # Safety
    /// The nursery must have just been emptied.
    unsafe fn follow_young_owners(&mut self) {
        let mut owners = self.young_owners.take();
        owners.retain_mut(|owner| {
            if self.in_nursery(owner.object as usize) {
                // SAFETY: owners are small, and one that has not moved is dead.
                let Some(moved) = (unsafe { forwarded(owner.object) }) else {
                    // SAFETY: it is leaving the list.
                    unsafe { owner.drop_payload() };
                    return false;
                };
                owner.object = moved;
            }
            let is_young = self.in_nursery(owner.object as usize);
            if !is_young {
                *self.outside.get_mut() += owner.weight;
                self.old_owners.push(*owner);
            }
            is_young
        });
        self.young_owners.replace(owners);
    }
}
