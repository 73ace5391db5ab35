//! The steps of a full collection: mark, forget what is dead, and compact.
//!
//! The survivors of the minor collection before it are marked too, but stay young and in place.

use super::super::layout::WORD;
use super::super::space::{Block, CHUNK_BYTES, poison};
use super::super::{Heap, Owner};
use super::bitmap::Bitmap;
use super::compact::Compaction;
use super::mark::Marker;
use super::{Mutator, Pass, Tracer, is_pointer};

impl Heap {
    /// Eden must be empty, and no large object young.
    pub(super) fn collect_all(&mut self, mutator: &mut dyn Mutator) {
        let mut chunks = self.old.get_mut().used().to_vec();
        let old_chunks = chunks.len();
        chunks.extend(self.nursery.survivors.clone().step_by(CHUNK_BYTES));
        let mut marker = Marker::new(self, Bitmap::new(chunks));
        self.mark(&mut marker, mutator);
        // SAFETY: marking is complete, and nothing has moved since.
        unsafe {
            self.forget_unmarked(&marker);
            self.compact(&marker, old_chunks);
        }

        let symbols = self.symbols.get_mut();
        symbols.names.sweep(&marker.live_symbols, |name| {
            symbols.ids.remove(&name);
        });
        self.record_types.get_mut().sweep(&marker.live_types);
        self.policy.code_bytes = mutator.sweep();
        let outside = self.policy.code_bytes
            + symbols.bytes()
            + self.large.get_mut().iter().map(Block::bytes).sum::<usize>()
            + self.old_owners.iter().map(|owner| owner.weight).sum::<usize>();
        self.outside.set(outside);
    }

    fn mark(&self, marker: &mut Marker, mutator: &mut dyn Mutator) {
        let mut strong = self.roots.strong.borrow_mut();
        for &index in &*self.roots.released.borrow() {
            strong[index as usize] = false;
        }
        for index in (0..strong.len()).filter(|&index| strong[index]) {
            // SAFETY: a strong root always holds a live value.
            unsafe { marker.visit_root_at(index as u32) };
        }
        drop(strong);
        mutator.trace(&mut Tracer(Pass::Mark(marker)));
        marker.drain(mutator);
        marker.trace_weak_entries(mutator);
    }

    /// Drops the dead from every list of objects and slots, and frees their blocks.
    ///
    /// # Safety
    /// `marker` must have marked all that is alive.
    unsafe fn forget_unmarked(&mut self, marker: &Marker) {
        // SAFETY: these lists name objects of the heap, and no block is freed until they have been read.
        let is_marked = |pointer: u64| unsafe { marker.is_marked(pointer) };
        for owners in [&mut self.old_owners, self.young_owners.get_mut()] {
            for dead in owners.extract_if(.., |owner| !is_marked(owner.object)) {
                // SAFETY: it has left the list.
                unsafe { dead.drop_payload() };
            }
        }
        self.retain_identities(is_marked);

        let mut dead_blocks = Vec::from_iter(self.large.get_mut().extract_if(.., |block| !block.take_mark()));
        dead_blocks.sort_unstable_by_key(Block::object);
        self.scanned_blocks = self.large.get_mut().len();
        let is_dead_slot = |slot: usize| match marker.bitmap.word_at(slot) {
            Some(word) => !marker.bitmap.is_marked(word),
            None => {
                let block = dead_blocks.partition_point(|block| block.addresses().end <= slot);
                dead_blocks.get(block).is_some_and(|block| block.addresses().contains(&slot))
            }
        };
        let mut remembered = std::mem::take(&mut self.remembered);
        remembered.retain(|&entry| {
            let slot = self.logged_slot(entry);
            // SAFETY: the slot is still there. A dead root may hold a dead value, and a weak entry none.
            let value = unsafe { *slot };
            !is_dead_slot(slot as usize) && is_pointer(value) && is_marked(value)
        });
        self.remembered = remembered;
    }

    /// # Safety
    /// As for `forget_unmarked`, which must have run. The first `old_chunks` of the marker's chunks must be
    /// the old space, and the rest the survivors.
    unsafe fn compact(&mut self, marker: &Marker, old_chunks: usize) {
        let bitmap = &marker.bitmap;
        // SAFETY: the caller vouches for the marks, and each live word is in just one of these places.
        unsafe {
            let compaction = Compaction::plan(bitmap, old_chunks, self.is_stressed());
            if compaction.moves_anything() {
                let roots = marker.roots.iter().map(|&slot| slot as usize..slot as usize + WORD);
                let survivors = bitmap.runs(old_chunks..bitmap.chunks().len());
                let blocks = self.large.get_mut().iter().map(Block::addresses);
                for run in roots.chain(survivors).chain(blocks) {
                    compaction.update(run);
                }
                compaction.run();
                self.follow_old_objects(&compaction);
            }
            if self.is_stressed() {
                for &start in &compaction.emptied {
                    poison(start..start + CHUNK_BYTES);
                }
            }
            self.old.get_mut().release(compaction.emptied, compaction.live_bytes);
        }
    }

    fn follow_old_objects(&mut self, compaction: &Compaction) {
        let forward = |pointer: u64| compaction.forward(pointer as usize) as u64;
        for Owner { object, .. } in &mut self.old_owners {
            *object = forward(*object);
        }
        self.follow_old_identities(forward);
        for entry in self.remembered.iter_mut().filter(|entry| Heap::logged_root(**entry).is_none()) {
            *entry = compaction.forward(*entry);
        }
    }
}
