//! The only code that names the system. Another target changes this folder alone.
//!
//! Invariant: nothing here knows Scheme. `tests/cauda/layers.rs` checks that the layers above reach
//! memory, clocks, threads, files, the console and signals through it.

#[cfg_attr(target_family = "wasm", path = "wasm/clock.rs")]
pub mod clock;
#[cfg(feature = "system")]
pub mod command;
pub mod console;
pub mod context;
pub mod environment;
#[cfg(feature = "jit")]
pub mod executable;
pub mod files;
#[cfg_attr(target_family = "wasm", path = "wasm/memory.rs")]
pub mod memory;
#[cfg(feature = "system")]
pub mod posix;
pub mod signals;
#[cfg_attr(target_family = "wasm", path = "wasm/stack.rs")]
pub mod stack;
pub mod stream;
#[cfg_attr(target_family = "wasm", path = "wasm/text.rs")]
pub mod text;
#[cfg_attr(target_family = "wasm", path = "wasm/timer.rs")]
pub mod timer;
pub mod unwind;
pub mod whereabouts;
#[cfg(feature = "jit")]
pub mod worker;
#[cfg(feature = "dates")]
pub mod zone;

/// What a WebAssembly module imports in place of an operating system.
#[cfg(target_family = "wasm")]
#[path = "wasm/host.rs"]
mod host;

/// The system's words for `error` without its number, to go inside a sentence.
pub fn reason(error: &std::io::Error) -> String {
    let text = error.to_string();
    let mut words = text.split(" (os error").next().unwrap_or_default().trim_end_matches('.').to_string();
    if let Some(first) = words.get_mut(..1) {
        first.make_ascii_lowercase();
    }
    words
}
