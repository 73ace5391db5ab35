//! Memory that holds machine code.
//!
//! Invariant: no thread can both write it and run it, and the processor has seen the code before it runs.

#![allow(unsafe_code)]

use std::rc::Rc;

/// Whether native code has been made to work here. Windows would need stack probes and unwind tables.
pub const IS_SUPPORTED: bool = cfg!(all(unix, any(target_arch = "x86_64", target_arch = "aarch64")));

/// Functions are packed into mappings of this size, which is a multiple of any page.
const CHUNK_BYTES: usize = 64 << 10;
const CACHE_LINE: usize = 64;

/// Where the code of one machine goes. A mapping is freed with the last function in it.
#[derive(Default)]
pub struct Arena {
    /// The newest mapping, and how much of it is taken.
    open: Option<(Rc<Mapping>, usize)>,
}

/// One function in an arena.
pub struct Executable {
    mapping: Rc<Mapping>,
    offset: usize,
    length: usize,
}

impl Arena {
    /// `None` if the system refuses.
    pub fn add(&mut self, code: &[u8]) -> Option<Executable> {
        let (mapping, offset) = match self.open.take() {
            Some((mapping, taken)) if taken + code.len() <= mapping.length => (mapping, taken),
            _ => (Rc::new(Mapping::new(code.len().next_multiple_of(CHUNK_BYTES))?), 0),
        };
        // SAFETY: the code fits after all that is there, and this thread is not running any of that now.
        unsafe { mapping.write(offset, code)? };
        let length = code.len().next_multiple_of(CACHE_LINE);
        self.open = Some((mapping.clone(), offset + length));
        Some(Executable { mapping, offset, length })
    }
}

impl Executable {
    pub fn entry(&self) -> usize {
        self.mapping.start as usize + self.offset
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        self.length
    }
}

struct Mapping {
    start: *mut u8,
    length: usize,
}

#[cfg(unix)]
impl Mapping {
    fn new(length: usize) -> Option<Mapping> {
        use libc::{MAP_ANON, MAP_PRIVATE, PROT_EXEC, PROT_READ};

        // Under Apple's hardened runtime, a host that may not make code is refused `MAP_JIT`, and so falls
        // back on the VM. Pages that `mprotect` had made executable would get it killed.
        let (protection, flags) = cfg_select! {
            all(target_os = "macos", target_arch = "aarch64") => (libc::PROT_WRITE, libc::MAP_JIT),
            _ => (0, 0),
        };
        let (protection, flags) = (protection | PROT_READ | PROT_EXEC, flags | MAP_PRIVATE | MAP_ANON);
        // SAFETY: the pages are new.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), length, protection, flags, -1, 0) };
        (start != libc::MAP_FAILED).then(|| Mapping { start: start.cast(), length })
    }

    /// # Safety
    /// `code` must fit at `offset`, and nothing in the mapping may run meanwhile.
    #[cfg(not(all(target_os = "macos", target_arch = "aarch64")))]
    unsafe fn write(&self, offset: usize, code: &[u8]) -> Option<()> {
        // SAFETY: the caller vouches for all of it.
        unsafe {
            let protect =
                |other| libc::mprotect(self.start.cast(), self.length, libc::PROT_READ | other) == 0;
            protect(libc::PROT_WRITE).then_some(())?;
            self.start.add(offset).copy_from_nonoverlapping(code.as_ptr(), code.len());
            let is_executable = protect(libc::PROT_EXEC);
            assert!(is_executable || offset == 0, "the system has let this memory be run before");
            #[cfg(target_arch = "aarch64")]
            synchronize_caches(std::slice::from_raw_parts(self.start.add(offset), code.len()));
            is_executable.then_some(())
        }
    }

    /// # Safety
    /// As above.
    #[cfg(all(target_os = "macos", target_arch = "aarch64"))]
    unsafe fn write(&self, offset: usize, code: &[u8]) -> Option<()> {
        unsafe extern "C" {
            fn sys_icache_invalidate(start: *mut u8, length: usize);
        }
        // SAFETY: the caller vouches for all of it.
        unsafe {
            libc::pthread_jit_write_protect_np(0);
            self.start.add(offset).copy_from_nonoverlapping(code.as_ptr(), code.len());
            libc::pthread_jit_write_protect_np(1);
            sys_icache_invalidate(self.start.add(offset), code.len());
        }
        Some(())
    }
}

#[cfg(unix)]
impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this owns the pages.
        unsafe { libc::munmap(self.start.cast(), self.length) };
    }
}

/// `IS_SUPPORTED` is false here.
#[cfg(not(unix))]
impl Mapping {
    fn new(_length: usize) -> Option<Mapping> {
        None
    }

    unsafe fn write(&self, _offset: usize, _code: &[u8]) -> Option<()> {
        None
    }
}

/// Instructions are fetched through a cache that does not see stores. This is the sequence of the Arm
/// Architecture Reference Manual; an engine stays on its thread, so no other needs telling.
#[cfg(all(unix, target_arch = "aarch64", not(target_os = "macos")))]
fn synchronize_caches(code: &[u8]) {
    use std::arch::asm;

    let range = code.as_ptr_range();
    let lines = |log_words: usize| {
        let bytes = 4 << (log_words & 0xF);
        (range.start.addr() & !(bytes - 1)..range.end.addr()).step_by(bytes)
    };
    // SAFETY: these change no contents, the lines are mapped, and Unix lets a process use them.
    unsafe {
        let cache_type: usize;
        asm!("mrs {}, ctr_el0", out(reg) cache_type, options(nomem, nostack, preserves_flags));
        for line in lines(cache_type >> 16) {
            asm!("dc cvau, {}", in(reg) line, options(nostack, preserves_flags));
        }
        asm!("dsb ish", options(nostack, preserves_flags));
        for line in lines(cache_type) {
            asm!("ic ivau, {}", in(reg) line, options(nostack, preserves_flags));
        }
        asm!("dsb ish", "isb", options(nostack, preserves_flags));
    }
}
