//! Slots outside the heap that keep values alive across collections: globals, constants, and
//! whatever Rust code holds on to.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::{Heap, Value};

/// Owns one slot. Dropping it lets the value go.
pub struct Root {
    index: u32,
    released: Rc<RefCell<Vec<u32>>>,
}

impl Root {
    /// The slot's place in the table, for compiled code.
    pub fn index(&self) -> u32 {
        self.index
    }
}

impl Drop for Root {
    #[inline]
    fn drop(&mut self) {
        self.released.borrow_mut().push(self.index);
    }
}

#[derive(Default)]
pub(super) struct RootTable {
    pub slots: RefCell<Vec<Cell<u64>>>,
    /// Whether each slot keeps its value alive by itself.
    pub strong: RefCell<Vec<bool>>,
    pub released: Rc<RefCell<Vec<u32>>>,
}

impl RootTable {
    /// Whether a strong root has been dropped since a full collection last began.
    pub fn has_released_strong(&self) -> bool {
        let strong = self.strong.borrow();
        self.released.borrow().iter().any(|&index| strong[index as usize])
    }
}

impl Heap {
    #[inline]
    pub fn root<'h>(&'h self, value: Value<'h>) -> Root {
        self.new_root(value, true)
    }

    /// A slot that a full collection visits only through `Tracer::visit_weak`.
    ///
    /// # Safety
    /// Each full collection must visit it exactly once, or it must never be read again.
    pub unsafe fn weak_root<'h>(&'h self, value: Value<'h>) -> Root {
        self.new_root(value, false)
    }

    #[inline]
    fn new_root<'h>(&'h self, value: Value<'h>, strong: bool) -> Root {
        let RootTable { slots, strong: strengths, released } = &self.roots;
        let index = released.borrow_mut().pop().unwrap_or_else(|| {
            let mut slots = slots.borrow_mut();
            slots.push(Cell::new(0));
            strengths.borrow_mut().push(false);
            self.root_slots.set(slots.as_ptr());
            slots.len() as u32 - 1
        });
        strengths.borrow_mut()[index as usize] = strong;
        let root = Root { index, released: released.clone() };
        self.set(&root, value);
        root
    }

    /// Whether `root` was made by this heap.
    #[inline]
    pub fn owns(&self, root: &Root) -> bool {
        Rc::ptr_eq(&root.released, &self.roots.released)
    }

    #[inline]
    pub fn get(&self, root: &Root) -> Value<'_> {
        assert!(self.owns(root));
        // SAFETY: the root is ours, and alive.
        unsafe { self.slot(root.index) }
    }

    #[inline]
    pub fn set<'h>(&'h self, root: &Root, value: Value<'h>) {
        assert!(self.owns(root));
        // SAFETY: the root is ours, and alive.
        unsafe { self.set_slot(root.index, value) }
    }

    /// # Safety
    /// `index` must be that of a live root of this heap.
    #[inline]
    pub unsafe fn slot(&self, index: u32) -> Value<'_> {
        // SAFETY: `root_slots` follows the table when it grows, and collections update its slots.
        unsafe { Value::from_bits((*self.root_slots.get().add(index as usize)).get()) }
    }

    /// # Safety
    /// `index` must be that of a live root of this heap.
    #[inline]
    pub unsafe fn set_slot<'h>(&'h self, index: u32, value: Value<'h>) {
        // SAFETY: as for `slot`.
        unsafe { (*self.root_slots.get().add(index as usize)).set(value.bits()) };
        if self.is_young(value) {
            self.top_at_store.set(self.top.get());
            self.log(Heap::log_entry_for_root(index));
        }
    }

    /// The table may move, so the store log names a root by its index, made odd.
    pub const fn log_entry_for_root(index: u32) -> usize {
        (index as usize) << 1 | 1
    }

    /// The index of the root that a log entry names, if it names one.
    #[inline]
    pub(super) fn logged_root(entry: usize) -> Option<usize> {
        (entry & 1 == 1).then_some(entry >> 1)
    }

    #[inline]
    pub(super) fn logged_slot(&self, entry: usize) -> *mut u64 {
        match Heap::logged_root(entry) {
            Some(index) => self.root_slots.get().wrapping_add(index).cast_mut().cast(),
            None => entry as *mut u64,
        }
    }
}
