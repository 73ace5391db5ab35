//! Finding where a thread is in its machine code, from another thread, at no cost to it meanwhile.
//!
//! A signal's handler notes the instruction that it interrupts, and follows the frame pointers from there.
//! A process watches one thread at a time. Where there is no native code, nothing is ever found.

#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

const MAX_ADDRESSES: usize = 24;

static ADDRESSES: [AtomicUsize; MAX_ADDRESSES] = [const { AtomicUsize::new(0) }; _];
/// While this is not zero, the handler leaves those alone.
static COUNT: AtomicUsize = AtomicUsize::new(0);
static FLOOR: AtomicUsize = AtomicUsize::new(0);
static CEILING: AtomicUsize = AtomicUsize::new(0);

pub use machine::Watched;

type Action = dyn Fn() + Send + Sync;

/// Does `work`, during which the thread is found whenever its stack pointer is within `stack`.
///
/// # Safety
/// All of `stack` must be part of the running thread's stack.
#[inline]
pub unsafe fn within<T>(stack: Range<usize>, work: impl FnOnce() -> T) -> T {
    FLOOR.store(stack.start, Relaxed);
    CEILING.store(stack.end, Relaxed);
    let result = work();
    CEILING.store(0, Relaxed);
    result
}

/// The instruction at which the thread was first found since the last call, and then the last byte of each
/// call that led there. Any of those may be nonsense once one is in code that has no frame pointer.
pub fn take() -> Vec<usize> {
    let addresses = ADDRESSES[..COUNT.load(Acquire)].iter().map(|address| address.load(Relaxed)).collect();
    COUNT.store(0, Relaxed);
    addresses
}

#[cfg(all(
    any(target_os = "linux", target_os = "macos"),
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod machine {
    use std::sync::atomic::AtomicPtr;
    use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

    use super::{ADDRESSES, Action, CEILING, COUNT, FLOOR};

    /// What the latest `Watched` was given. It is never freed, since a signal may still be on its way.
    static WHEN_FOUND: AtomicPtr<&'static Action> = AtomicPtr::new(std::ptr::null_mut());

    /// It must not outlive its thread.
    pub struct Watched(usize, &'static Action);

    impl Watched {
        /// `when_found` may be run by a signal's handler, so it may only store to atomics.
        pub fn this_thread(when_found: Box<Action>) -> std::io::Result<Watched> {
            let when_found = &*Box::leak(when_found);
            WHEN_FOUND.store(Box::into_raw(Box::new(when_found)), Release);
            // SAFETY: zeros are an action with no flags and an empty mask, and the handler has this signature.
            unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                action.sa_sigaction = note as *const () as usize;
                action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
                match libc::sigaction(libc::SIGPROF, &raw const action, std::ptr::null_mut()) {
                    0 => Ok(Watched(libc::pthread_self() as usize, when_found)),
                    _ => Err(std::io::Error::last_os_error()),
                }
            }
        }

        /// Finds where it is, for `take`, and then has `when_found` run.
        pub fn find(&self) {
            // SAFETY: the thread is in `within`, or has only just left it.
            if CEILING.load(Relaxed) == 0
                || unsafe { libc::pthread_kill(self.0 as libc::pthread_t, libc::SIGPROF) } != 0
            {
                self.1();
            }
        }
    }

    extern "C" fn note(_signal: libc::c_int, _info: *mut libc::siginfo_t, context: *mut libc::ucontext_t) {
        // SAFETY: the system gives the handler the interrupted context.
        let registers = unsafe {
            let context = &(*context).uc_mcontext;
            cfg_select! {
                all(target_os = "linux", target_arch = "x86_64") => {
                    [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP].map(|index| context.gregs[index as usize])
                }
                target_os = "linux" => [context.pc, context.sp, context.regs[29]],
                target_arch = "x86_64" => [(**context).__ss.__rip, (**context).__ss.__rsp, (**context).__ss.__rbp],
                _ => [(**context).__ss.__pc, (**context).__ss.__sp, (**context).__ss.__fp],
            }
        };
        follow_frames(registers.map(|register| register as usize));
        // SAFETY: it was set before this handler was.
        unsafe { (*WHEN_FOUND.load(Acquire))() };
    }

    fn follow_frames([instruction, mut lowest, mut frame]: [usize; 3]) {
        let ceiling = CEILING.load(Relaxed);
        if COUNT.load(Relaxed) != 0 || !(FLOOR.load(Relaxed)..ceiling).contains(&lowest) {
            return;
        }
        ADDRESSES[0].store(instruction, Relaxed);
        let (mut count, size) = (1, size_of::<[usize; 2]>());
        while count < ADDRESSES.len() && (lowest..ceiling - size).contains(&frame) {
            // SAFETY: it is in the part of the stack that is in use.
            let [caller, return_address] = unsafe { (frame as *const [usize; 2]).read_unaligned() };
            ADDRESSES[count].store(return_address.wrapping_sub(1), Relaxed);
            (count, lowest, frame) = (count + 1, frame + size, caller);
        }
        COUNT.store(count, Release);
    }
}

#[cfg(not(all(
    any(target_os = "linux", target_os = "macos"),
    any(target_arch = "x86_64", target_arch = "aarch64")
)))]
mod machine {
    pub struct Watched(Box<super::Action>);

    impl Watched {
        pub fn this_thread(when_found: Box<super::Action>) -> std::io::Result<Watched> {
            Ok(Watched(when_found))
        }

        pub fn find(&self) {
            self.0();
        }
    }
}
