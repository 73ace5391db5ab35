//! The first half of a full collection: finds all that is alive, depth first, and moves nothing.
//!
//! A minor collection has just run, so each object is in a chunk, among the survivors, or in a block.

use std::cell::Cell;
use std::ops::Range;

use super::super::layout::*;
use super::super::space::Block;
use super::super::{Heap, Segment, Value};
use super::bitmap::Bitmap;
use super::{Mutator, Pass, Tracer, is_pointer, object_of, prefetch, weak};

/// A large object is scanned this many words at a time, which keeps the stack short.
const SLICE_WORDS: usize = 512;

pub(super) struct Marker {
    pub bitmap: Bitmap,
    /// The slots outside the heap that point into it.
    pub roots: Vec<*mut u64>,
    pub live_symbols: Vec<bool>,
    pub live_types: Vec<bool>,
    pub weak_entries: Vec<*mut u64>,
    root_slots: *const Cell<u64>,
    /// Objects that were not marked when they were reached.
    stack: Vec<u64>,
    unscanned_slots: Vec<Range<*mut u64>>,
    unscanned_codes: Vec<u32>,
    seen_codes: Vec<bool>,
}

impl Marker {
    pub fn new(heap: &Heap, bitmap: Bitmap) -> Self {
        Marker {
            bitmap,
            roots: Vec::new(),
            live_symbols: vec![false; heap.symbols.borrow().names.capacity()],
            live_types: vec![false; heap.record_types.borrow().capacity()],
            weak_entries: Vec::new(),
            root_slots: heap.root_slots.get(),
            stack: Vec::new(),
            unscanned_slots: Vec::new(),
            unscanned_codes: Vec::new(),
            seen_codes: vec![false; heap.procedure_names.len()],
        }
    }

    /// # Safety
    /// As for `Tracer::visit`.
    #[inline]
    pub unsafe fn visit_root(&mut self, slot: *mut u64) {
        // SAFETY: the caller vouches for the slot.
        unsafe {
            if is_pointer(*slot) {
                self.roots.push(slot);
            }
            self.reach(*slot);
        }
    }

    /// # Safety
    /// `index` must be that of a live root, which has not been visited yet.
    pub unsafe fn visit_root_at(&mut self, index: u32) {
        // SAFETY: a live root's index is within the table, and its slot holds a value.
        unsafe { self.visit_root((*self.root_slots.add(index as usize)).as_ptr()) }
    }

    #[inline]
    pub fn visit_code(&mut self, code: u32) {
        if self.seen_codes.get_mut(code as usize).is_some_and(|seen| !std::mem::replace(seen, true)) {
            self.unscanned_codes.push(code);
        }
    }

    /// Keeps `value` alive.
    ///
    /// # Safety
    /// It must be a value of the heap being collected.
    #[inline(always)]
    pub unsafe fn reach(&mut self, value: u64) {
        if !is_pointer(value) {
            self.reach_immediate(value);
        } else if !self.bitmap.word_at(value as usize).is_some_and(|word| self.bitmap.is_marked(word)) {
            prefetch(value);
            self.stack.push(value);
        }
    }

    #[inline(always)]
    fn reach_immediate(&mut self, value: u64) {
        match value & IMMEDIATE_MASK {
            SYMBOL_TAG => self.live_symbols[(value >> IMMEDIATE_SHIFT) as usize] = true,
            RECORD_TYPE_TAG => self.live_types[(value >> IMMEDIATE_SHIFT) as usize] = true,
            _ => {}
        }
    }

    /// # Safety
    /// `pointer` must point at an object of the heap being collected.
    pub unsafe fn is_marked(&self, pointer: u64) -> bool {
        match self.bitmap.word_at(pointer as usize) {
            Some(word) => self.bitmap.is_marked(word),
            // SAFETY: an object in no chunk has a block.
            None => unsafe { Block::is_marked(object_of(pointer)) },
        }
    }

    /// Marks all that can be reached from what has been, other than through weak entries.
    pub fn drain(&mut self, mutator: &mut dyn Mutator) {
        // SAFETY: the queues hold only values and slots of the heap.
        unsafe {
            loop {
                while let Some(pointer) = self.stack.pop() {
                    self.mark(pointer, mutator);
                }
                if let Some(Range { start, end }) = self.unscanned_slots.pop() {
                    let middle = start.add(end.offset_from_unsigned(start).min(SLICE_WORDS));
                    if middle < end {
                        self.unscanned_slots.push(middle..end);
                    }
                    self.reach_all(start..middle);
                } else if let Some(code) = self.unscanned_codes.pop() {
                    mutator.trace_code(code, &mut Tracer(Pass::Mark(self)));
                } else {
                    return;
                }
            }
        }
    }

    /// # Safety
    /// As for `is_marked`.
    #[inline(always)]
    unsafe fn mark(&mut self, mut pointer: u64, mutator: &mut dyn Mutator) {
        // SAFETY: a pair is two values, and any other object has a header.
        unsafe {
            loop {
                let object = object_of(pointer);
                let Some(word) = self.bitmap.word_at(pointer as usize) else {
                    return self.mark_block(object, mutator);
                };
                if self.bitmap.is_marked(word) {
                    return;
                }
                if pointer & TAG_MASK != PAIR_TAG {
                    self.bitmap.mark(word, Header(*object).words());
                    let slots = self.strong_slots(object, mutator);
                    return self.reach_all(slots);
                }
                self.bitmap.mark(word, 2);
                let [car, cdr] = object.cast::<[u64; 2]>().read();
                // The car goes first, so a long list takes no room on the stack.
                if is_pointer(car) {
                    self.reach(cdr);
                    pointer = car;
                } else {
                    self.reach_immediate(car);
                    if !is_pointer(cdr) {
                        return self.reach_immediate(cdr);
                    }
                    pointer = cdr;
                }
            }
        }
    }

    /// # Safety
    /// `object` must be that of a block.
    #[inline(never)]
    unsafe fn mark_block(&mut self, object: *mut u64, mutator: &mut dyn Mutator) {
        // SAFETY: the caller vouches for the object.
        unsafe {
            if Block::mark(object) {
                let slots = self.strong_slots(object, mutator);
                self.unscanned_slots.push(slots);
            }
        }
    }

    /// Keeps alive what the header of `object` names, and returns the slots that are left to visit.
    ///
    /// # Safety
    /// `object` must point at a header, and be asked about only once.
    #[inline(always)]
    unsafe fn strong_slots(&mut self, object: *mut u64, mutator: &mut dyn Mutator) -> Range<*mut u64> {
        // SAFETY: the caller vouches for the object.
        unsafe {
            let header = Header(*object);
            match header.kind() {
                Kind::Closure => self.visit_code(header.id()),
                Kind::Record => self.live_types[header.id() as usize] = true,
                Kind::Vector if header.id() == weak::WEAK_ID => {
                    self.defer_entries(object, header);
                    return object..object;
                }
                Kind::Segment => {
                    let segment = Segment(Value::from_bits(object as u64 + OBJECT_TAG));
                    mutator.trace_segment(segment, &mut Tracer(Pass::Mark(self)));
                }
                _ if !header.holds_values() => return object..object,
                _ => {}
            }
            object.add(1)..object.add(header.words())
        }
    }

    /// Pushes the last first, so that objects are marked in about the order that they were copied.
    ///
    /// # Safety
    /// Each slot must hold a value.
    #[inline(always)]
    unsafe fn reach_all(&mut self, mut slots: Range<*mut u64>) {
        while slots.start < slots.end {
            // SAFETY: the caller vouches for the slots.
            unsafe {
                slots.end = slots.end.sub(1);
                self.reach(*slots.end);
            }
        }
    }
}
