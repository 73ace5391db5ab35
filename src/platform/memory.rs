//! Large regions of memory for the heap and the stack, straight from the system.

#![allow(unsafe_code)]

use memmap2::MmapMut;

/// Address space whose pages cost memory only once they are touched. It is aligned for words.
pub struct Region(MmapMut);

impl Region {
    /// `None` if the system refuses.
    pub fn reserve(bytes: usize) -> Option<Self> {
        MmapMut::map_anon(bytes).ok().map(Region)
    }

    #[inline]
    pub fn as_ptr(&self) -> *const u8 {
        self.0.as_ptr()
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        self.0.as_mut_ptr()
    }
}

/// Asks for huge pages, which make the first touch of a region several times cheaper.
#[cfg(target_os = "linux")]
pub fn expect_heavy_use(start: *const u8, bytes: usize) {
    use rustix::mm::{Advice, madvise};
    const HUGE_PAGE: usize = 2 << 20;

    if let Some(rest) = bytes.checked_sub(start.align_offset(HUGE_PAGE)).filter(|&rest| rest >= HUGE_PAGE) {
        let first = start.wrapping_add(bytes - rest).cast_mut().cast();
        // SAFETY: this advice changes no contents, and may be refused.
        unsafe { madvise(first, rest / HUGE_PAGE * HUGE_PAGE, Advice::LinuxHugepage).ok() };
    }
}

#[cfg(not(target_os = "linux"))]
pub fn expect_heavy_use(_start: *const u8, _bytes: usize) {}
