//! The system's end of a port: where bytes come from and go to, and how to wait for them.
//!
//! Invariant: on Unix no wait outlasts its [`Cancellation`] by more than a moment.
//! `tests/cauda/process.rs` checks that with full pipes and with FIFOs that have no other end.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "blocking.rs")]
mod system;
#[cfg(windows)]
mod windows;

use std::io::{self, Read, SeekFrom, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

pub use system::spare_descriptors;
pub(super) use system::{Outlet, create, is_readable, open};

/// How long to wait before looking again for Ctrl-C or a time limit.
pub const PATIENCE: Duration = Duration::from_millis(50);

/// How much to ask of a source at once. It is no smaller than the buffer inside `io::Stdin`, so that
/// nothing waits unseen in there.
pub const CHUNK_BYTES: usize = 32 << 10;

/// Where an input port gets its bytes.
pub trait Source: Read {
    /// Whether `read` would return at once. Waits up to `patience` for that.
    fn is_ready(&self, _patience: Duration) -> bool {
        true
    }

    /// Whether a person types it. They see all output before a read, and may type more after the end.
    fn is_interactive(&self) -> bool {
        false
    }

    fn seek(&mut self, _to: SeekFrom) -> io::Result<u64> {
        Err(io::ErrorKind::NotSeekable.into())
    }
}

/// Where an output port sends its bytes.
pub trait Destination: Write {
    fn close(self: Box<Self>) -> io::Result<()> {
        Ok(())
    }

    fn seek(&mut self, _to: SeekFrom) -> io::Result<u64> {
        Err(io::ErrorKind::NotSeekable.into())
    }
}

impl Destination for Box<dyn Write> {}

/// Ends a wait once it holds a reason, which is any number but zero. The default never does.
#[derive(Clone, Default)]
pub struct Cancellation(Arc<AtomicUsize>);

/// The cause of an `io::Error` that ended a wait.
#[derive(Debug)]
pub struct Cancelled {
    pub reason: usize,
}

impl Cancellation {
    pub fn watching(reason: Arc<AtomicUsize>) -> Self {
        Cancellation(reason)
    }

    fn check(&self) -> io::Result<()> {
        match self.0.load(Relaxed) {
            0 => Ok(()),
            reason => Err(io::Error::other(Cancelled { reason })),
        }
    }
}

impl Cancelled {
    pub fn of(error: &io::Error) -> Option<&Self> {
        error.get_ref()?.downcast_ref()
    }
}

impl std::fmt::Display for Cancelled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("stopped while waiting")
    }
}

impl std::error::Error for Cancelled {}

/// Reads once from `source` onto the end of `bytes`. Returns whether the source has ended.
pub fn receive(source: &mut dyn Source, bytes: &mut Vec<u8>) -> io::Result<bool> {
    receive_at_most(source, bytes, CHUNK_BYTES)
}

fn receive_at_most(source: &mut dyn Source, bytes: &mut Vec<u8>, most: usize) -> io::Result<bool> {
    let kept = bytes.len();
    bytes.try_reserve(most)?;
    bytes.resize(kept + most, 0);
    let result = source.read(&mut bytes[kept..]);
    bytes.truncate(kept + result.as_ref().map_or(0, |&count| count));
    match result {
        Ok(count) => Ok(count == 0),
        Err(error) if matches!(error.kind(), io::ErrorKind::Interrupted | io::ErrorKind::WouldBlock) => {
            Ok(false)
        }
        Err(error) => Err(error),
    }
}

/// All that is left of `source`.
pub fn read_to_end(source: &mut dyn Source, cancellation: &Cancellation) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        // Most sources are short, and fresh pages are slow.
        let most = bytes.len().clamp(CHUNK_BYTES / 16, CHUNK_BYTES);
        if source.is_ready(PATIENCE) && receive_at_most(source, &mut bytes, most)? {
            return Ok(bytes);
        }
        cancellation.check()?;
    }
}
