//! The buffer behind an output port.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::io::{self, SeekFrom, Write};
use std::rc::Rc;
use std::{fmt, mem};

use crate::platform::stream::{Cancelled, Destination};
use crate::runtime::heap::{Lane, Windowed, Windows};

/// Output that could not be delivered.
#[derive(Debug)]
pub struct WriteError {
    destination: String,
    is_console: bool,
    cause: io::Error,
}

impl WriteError {
    pub fn of_console(console: super::Console, cause: io::Error) -> Self {
        WriteError { destination: console.name().into(), is_console: true, cause }
    }

    /// Why the write gave up waiting for its reader, if it did.
    pub fn cancelled(&self) -> Option<&Cancelled> {
        Cancelled::of(&self.cause)
    }

    /// Whether the reader of the console has gone, which should end the program quietly.
    pub fn is_closed_pipe(&self) -> bool {
        self.is_console && self.cause.kind() == io::ErrorKind::BrokenPipe
    }
}

impl fmt::Display for WriteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot write to {}: {}", self.destination, super::reason(&self.cause))
    }
}

impl std::error::Error for WriteError {}

/// Where the failure of a port that is being dropped waits to be reported.
pub(super) type LateError = Rc<Cell<Option<WriteError>>>;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Buffering {
    #[default]
    Block,
    Line,
    /// Flushed after each operation.
    None,
}

pub(super) struct Sink {
    pub writer: Box<dyn Destination>,
    pub name: String,
    /// Counts this among the open files of its `System`. The console has none.
    pub open_file: Option<Rc<()>>,
    pub late_error: LateError,
}

const BLOCK_BYTES: usize = 32 << 10;

/// Writers `add` to the buffer and then `flush` or `grow` it if it `is_full`. The default has no sink, and
/// so gathers everything in memory.
#[derive(Default)]
pub struct Output {
    buffer: Windowed<Vec<u8>>,
    /// The length at which the buffer is full.
    limit: usize,
    closed: bool,
    buffering: Buffering,
    sink: Option<Sink>,
    /// Whether what has left the buffer ends in the middle of a line.
    mid_line: bool,
    /// What was gathered in memory before a seek back. The buffer is written over the start of it.
    overwritten: Vec<u8>,
}

impl Output {
    pub(super) fn new(sink: Sink, buffering: Buffering) -> Self {
        let sink = Some(sink);
        Output {
            buffer: Windowed::default(),
            limit: BLOCK_BYTES,
            closed: false,
            buffering,
            sink,
            mid_line: false,
            overwritten: Vec::new(),
        }
    }

    pub(super) fn add_window(this: &RefCell<Output>, is_text: bool, windows: &mut Windows) {
        let lane = if is_text { Lane::TextOut } else { Lane::BytesOut };
        windows.set(lane, this.as_ptr().wrapping_byte_add(mem::offset_of!(Output, buffer)).cast());
    }

    /// What has yet to be flushed.
    #[inline]
    pub fn pending(&self) -> &[u8] {
        self.buffer.written()
    }

    #[inline]
    pub fn add(&mut self, bytes: impl ExactSizeIterator<Item = u8>) {
        self.buffer.write(bytes);
    }

    /// The quick way to `add` text, in the room that `prepare` has made. False if it has added nothing.
    #[inline(always)]
    pub fn try_add_ascii(&mut self, bytes: &[Cell<u8>]) -> bool {
        self.buffer.write_ascii(bytes)
    }

    #[inline]
    pub fn add_byte(&mut self, byte: u8) {
        self.add([byte].into_iter());
        self.prepare();
    }

    /// Native code may then add more itself, for as long as none would be due.
    #[inline]
    pub fn prepare(&mut self) {
        if self.buffering == Buffering::Block {
            self.buffer.open_for_writing(self.limit);
        }
    }

    pub fn buffering(&self) -> Buffering {
        self.buffering
    }

    pub fn set_buffering(&mut self, buffering: Buffering) {
        self.buffering = buffering;
        self.buffer.shut();
    }

    pub fn is_open(&self) -> bool {
        !self.closed
    }

    pub fn is_in_memory(&self) -> bool {
        self.sink.is_none()
    }

    pub fn is_mid_line(&self) -> bool {
        self.pending().last().map_or(self.mid_line, |&byte| byte != b'\n')
    }

    /// A line of input has been typed. If this is a terminal, the echo has ended its line too.
    pub fn note_typed_line(&mut self) {
        self.mid_line &= self.buffering != Buffering::Line;
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.buffer.position() > self.limit
    }

    /// Lets a buffer in memory reach `limit` bytes before it is full again.
    pub fn grow(&mut self, limit: usize) -> Result<(), std::collections::TryReserveError> {
        // The slack takes the write that passes the limit, which would otherwise double the buffer.
        let more = (limit + limit.min(BLOCK_BYTES)).saturating_sub(self.buffer.len());
        self.buffer.try_reserve_exact(more)?;
        self.limit = limit;
        Ok(())
    }

    /// Whether someone may be watching, so that what an operation has just written must go out now.
    #[inline]
    pub fn is_due(&self) -> bool {
        match self.buffering {
            Buffering::Block => false,
            Buffering::Line => memchr::memrchr(b'\n', self.pending()).is_some(),
            Buffering::None => true,
        }
    }

    /// Hands the buffer to the sink, if there is one. What fails is dropped, and so reported once.
    pub fn flush(&mut self) -> Result<(), WriteError> {
        self.mid_line = self.is_mid_line();
        let Some(sink) = self.sink.as_mut().filter(|_| self.buffer.position() > 0) else { return Ok(()) };
        let result = sink.writer.write_all(self.buffer.written()).and_then(|()| sink.writer.flush());
        self.buffer.move_to(0);
        result.map_err(|cause| WriteError {
            destination: sink.name.clone(),
            is_console: sink.open_file.is_none(),
            cause,
        })
    }

    /// What was gathered in memory can still be had afterwards, and the host keeps its console.
    pub fn close(&mut self) -> Result<(), WriteError> {
        self.closed = true;
        self.buffer.shut();
        let flushed = self.flush();
        let Some(Sink { writer, name, .. }) = self.sink.take_if(|sink| sink.open_file.is_some()) else {
            return flushed;
        };
        flushed.and(writer.close().map_err(|cause| WriteError {
            destination: name,
            is_console: false,
            cause,
        }))
    }

    /// All that has been gathered in memory, wherever the position is.
    pub fn gathered(&self) -> Cow<'_, [u8]> {
        match self.overwritten.get(self.buffer.position()..) {
            Some(rest) if !rest.is_empty() => [self.pending(), rest].concat().into(),
            _ => Cow::Borrowed(self.pending()),
        }
    }

    pub fn clear_gathered(&mut self) {
        if self.is_in_memory() {
            self.mid_line = self.is_mid_line();
            self.buffer.move_to(0);
            self.overwritten.clear();
        }
    }

    /// The offset of the next byte.
    pub fn position(&mut self) -> Option<u64> {
        let delivered = self.sink.as_mut().map_or(Ok(0), |sink| sink.writer.seek(SeekFrom::Current(0)));
        Some(delivered.ok().filter(|_| !self.closed)? + self.buffer.position() as u64)
    }

    /// It must have been flushed. In memory, `to` must be within what has been gathered.
    pub fn seek(&mut self, to: u64, content: super::Content) -> io::Result<()> {
        if let Some(sink) = &mut self.sink {
            return sink.writer.seek(SeekFrom::Start(to)).map(drop);
        }
        let all = self.gathered().into_owned();
        let before = usize::try_from(to).ok().and_then(|to| all.get(..to));
        let before = before.filter(|bytes| content == super::Content::Bytes || str::from_utf8(bytes).is_ok());
        *self.buffer = before.ok_or(io::ErrorKind::InvalidInput)?.to_vec();
        self.buffer.move_to(self.buffer.len());
        self.overwritten = all;
        Ok(())
    }

    /// Empties a buffer in memory.
    pub(super) fn take_gathered(&mut self) -> Vec<u8> {
        if !self.is_in_memory() {
            return Vec::new();
        }
        self.limit = 0;
        let length = self.buffer.move_to(0);
        self.buffer.truncate(length);
        mem::take(&mut *self.buffer)
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        if let Some(late_error) = self.sink.as_ref().map(|sink| sink.late_error.clone())
            && let Err(error) = self.close()
        {
            late_error.set(Some(error));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Destination for io::Sink {
        fn close(self: Box<Self>) -> io::Result<()> {
            Err(io::Error::other("over quota"))
        }
    }

    #[test]
    fn a_failed_close_is_reported_once_even_if_the_port_is_dropped() {
        let late_error = LateError::default();
        let open = || {
            let (writer, late_error) = (Box::new(io::sink()), late_error.clone());
            Output::new(
                Sink { writer, name: "log".into(), open_file: Some(Rc::new(())), late_error },
                Buffering::Block,
            )
        };
        assert_eq!(open().close().unwrap_err().to_string(), "cannot write to log: over quota");
        assert!(late_error.take().is_none());
        drop(open());
        assert!(late_error.take().is_some());
    }
}
