//! A module has one linear memory, so regions come from the allocator. They are not cleared, which
//! would touch every page: linear memory always holds some bytes, and no user depends on which.

#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ptr::NonNull;

pub struct Region {
    start: NonNull<u8>,
    layout: Layout,
}

impl Region {
    /// `None` if the memory cannot grow that far.
    pub fn reserve(bytes: usize) -> Option<Self> {
        let layout = Layout::from_size_align(bytes.max(1), 16).ok()?;
        // SAFETY: the layout is not empty.
        let start = unsafe { alloc::alloc(layout) };
        // The optimiser must neither drop a trial reservation nor treat the bytes as undefined.
        Some(Region { start: NonNull::new(std::hint::black_box(start))?, layout })
    }

    #[inline]
    pub fn as_ptr(&self) -> *const u8 {
        self.start.as_ptr()
    }

    pub fn bytes(&self) -> usize {
        self.layout.size()
    }

    #[inline]
    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        self.start.as_ptr()
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: `reserve` allocated it with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}

pub fn expect_heavy_use(_start: *const u8, _bytes: usize) {}
