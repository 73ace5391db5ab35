//! Throwing the machine stack away, and going on in the middle of a function without it. Native code
//! needs both, and Cranelift can express neither.
//!
//! Invariant: no Rust frame is ever skipped, since only native code calls `restart`, `resume` and `switch`.

#![allow(unsafe_code)]

pub use machine::enter;
#[cfg(feature = "jit")]
pub use machine::{restart, resume, switch};

/// Declares the routines, given the instructions that they are made of.
#[cfg(all(unix, any(target_arch = "x86_64", target_arch = "aarch64")))]
macro_rules! routines {
    (
        anchor: $anchor:literal,
        rewind: $rewind:literal,
        call: $call:literal,
        leave: $leave:literal,
        resume: $resume:literal,
        switch: $switch:literal
    ) => {
        /// Calls the C function at `function` with `argument`, having noted the stack's top in `anchor`.
        /// That function need preserve no register.
        ///
        /// # Safety
        /// There must be such a function there.
        #[unsafe(naked)]
        pub unsafe extern "C" fn enter(anchor: *mut usize, function: usize, argument: usize) -> usize {
            std::arch::naked_asm!($anchor, $call, $leave)
        }

        /// Drops all that `enter` has called, and calls `function` in its place.
        ///
        /// # Safety
        /// `anchor` must be what the newest running `enter` noted.
        #[cfg(feature = "jit")]
        #[unsafe(naked)]
        pub unsafe extern "C" fn restart(anchor: usize, function: usize, argument: usize) -> ! {
            std::arch::naked_asm!($rewind, $call, $leave)
        }

        /// In Cranelift's `tail` convention, takes two results, a return address and the size of the frame
        /// of the function that it is in. Makes that frame, and returns the results to that address.
        ///
        /// # Safety
        /// The function must keep nothing in its frame or its registers across that call. It restores
        /// nonsense to the registers that it preserves.
        #[cfg(feature = "jit")]
        #[unsafe(naked)]
        pub unsafe extern "C" fn resume() {
            std::arch::naked_asm!($resume)
        }

        /// Takes what `resume` does, and then a place on the machine stack. Moves its caller's frame there,
        /// which drops all that is between, and resumes.
        ///
        /// # Safety
        /// As for `resume`. The place must be below the anchor by at least that frame, whose function must
        /// keep nothing in it across the call, and must never return.
        #[cfg(feature = "jit")]
        #[unsafe(naked)]
        pub unsafe extern "C" fn switch() {
            std::arch::naked_asm!($switch, $resume)
        }
    };
}

#[cfg(all(unix, target_arch = "x86_64"))]
mod machine {
    routines! {
        anchor: "push rbp; mov rbp, rsp; push rbx; push r12; push r13; push r14; push r15; push rax
                 mov [rdi], rsp",
        rewind: "mov rsp, rdi; lea rbp, [rsp + 48]",
        call: "mov rdi, rdx; call rsi",
        leave: "pop rcx; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp; ret",
        // An epilogue goes by `rbp`, so a frame may be too large, and then no spill waits for its size.
        resume: "push rbp; mov rbp, rsp; mov rax, rdi; cmp ecx, 128; ja 2f
                 add rsp, -128; mov rcx, rsi; jmp rdx
                 2: sub rsp, rcx; mov rcx, rsi; jmp rdx",
        switch: "pop rax; mov rsp, r8; push rax"
    }
}

#[cfg(all(unix, target_arch = "aarch64"))]
mod machine {
    routines! {
        anchor: "stp x29, x30, [sp, #-160]!
                 mov x29, sp
                 stp x19, x20, [sp, #16]
                 stp x21, x22, [sp, #32]
                 stp x23, x24, [sp, #48]
                 stp x25, x26, [sp, #64]
                 stp x27, x28, [sp, #80]
                 stp d8, d9, [sp, #96]
                 stp d10, d11, [sp, #112]
                 stp d12, d13, [sp, #128]
                 stp d14, d15, [sp, #144]
                 str x29, [x0]",
        rewind: "mov sp, x0
                 mov x29, x0",
        call: "mov x0, x2
               blr x1",
        leave: "ldp x19, x20, [sp, #16]
                ldp x21, x22, [sp, #32]
                ldp x23, x24, [sp, #48]
                ldp x25, x26, [sp, #64]
                ldp x27, x28, [sp, #80]
                ldp d8, d9, [sp, #96]
                ldp d10, d11, [sp, #112]
                ldp d12, d13, [sp, #128]
                ldp d14, d15, [sp, #144]
                ldp x29, x30, [sp], #160
                ret",
        resume: "stp x29, x30, [sp, #-16]!
                 mov x29, sp
                 sub sp, sp, x5
                 br x4",
        switch: "mov sp, x6"
    }
}

/// Where `executable::IS_SUPPORTED` is false, so that no native code is made.
#[cfg(not(all(unix, any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod machine {
    /// # Safety
    /// It must not be called.
    pub unsafe extern "C" fn enter(_anchor: *mut usize, _function: usize, _argument: usize) -> usize {
        unreachable!("there is no native code on this machine")
    }

    #[cfg(feature = "jit")]
    pub use {enter as restart, enter as resume, enter as switch};
}
