//! The buffers behind an input port. Only `receive` touches the system, so that the caller decides
//! how to wait.

use std::cell::RefCell;
use std::io::{self, SeekFrom};
use std::mem::offset_of;
use std::rc::Rc;
use std::time::Duration;

use super::encoding::{Encoding, Piece};
use crate::platform::stream::{self, CHUNK_BYTES, Source};
use crate::runtime::heap::{Lane, Windowed, Windows};

/// How much is decoded at once after text has had to go back to being bytes.
const CAUTIOUS_PIECE_BYTES: usize = 16;

/// Bytes are received, then decoded on demand, a piece at a time. A piece is all good, or is one U+FFFD
/// for bytes that are not text. The unread text is the end of the latest piece, whose bytes are kept,
/// since the console can be read both ways.
#[derive(Default)]
pub struct Input {
    closed: bool,
    /// Whether `read` folds names, as a `#!fold-case` on this port asked.
    pub fold_case: bool,
    source: Option<Box<dyn Source>>,
    /// Counts this among the open files of its `System`.
    _open_file: Option<Rc<()>>,
    /// The source has reported its end.
    ended: bool,
    /// The position of each buffer is how much of it has been taken.
    bytes: Windowed<Vec<u8>>,
    /// `None` while a byte-order mark may still come.
    encoding: Option<Encoding>,
    /// The most bytes that the next piece may take.
    piece_bytes: usize,
    /// How many bytes the latest piece stands for, if they were not text.
    malformed_bytes: Option<usize>,
    text: Windowed<String>,
    /// How many lines ended before byte `text_counted` of `text`, in discarded text too.
    lines_before: usize,
    text_counted: usize,
    /// It has no source, and is given its text or its bytes by the driver of its port.
    is_fed: bool,
    /// How many more characters or bytes it should be fed before the operation that ran out runs again.
    pub wanted: usize,
}

impl Input {
    pub fn from_text(text: String) -> Self {
        Input { text: Windowed::new(text), ended: true, ..Input::default() }
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Input { bytes: Windowed::new(bytes), ended: true, ..Input::default() }
    }

    pub fn from_source(source: Box<dyn Source>) -> Self {
        Input { source: Some(source), piece_bytes: CHUNK_BYTES, ..Input::default() }
    }

    pub(super) fn from_file(file: Box<dyn Source>, open_file: Rc<()>) -> Self {
        Input { _open_file: Some(open_file), ..Input::from_source(file) }
    }

    /// One that carries both has a window only for its text, since taking bytes may undo decoding.
    pub(super) fn add_window(this: &RefCell<Input>, is_text: bool, windows: &mut Windows) {
        let (lane, offset) = if is_text {
            (Lane::TextIn, offset_of!(Input, text))
        } else {
            (Lane::BytesIn, offset_of!(Input, bytes))
        };
        windows.set(lane, this.as_ptr().wrapping_byte_add(offset).cast());
    }

    pub fn is_open(&self) -> bool {
        !self.closed
    }

    pub fn close(&mut self) {
        *self = Input { closed: true, ended: true, ..Input::default() };
    }

    pub fn buffered_bytes(&self) -> usize {
        self.bytes.len() + self.text.len()
    }

    #[inline]
    pub fn has_text(&self) -> bool {
        self.text.position() < self.text.len()
    }

    /// The text at hand.
    #[inline]
    pub fn text(&self) -> &str {
        &self.text[self.text.position()..]
    }

    #[inline]
    pub fn take_text(&mut self, bytes: usize) {
        self.text.advance(bytes);
    }

    /// The next character, if it is at hand and is ASCII. Native code may then take those after it itself.
    #[inline]
    pub fn peek_ascii(&mut self) -> Option<char> {
        self.text.open_for_reading();
        self.text.as_bytes().get(self.text.position()).copied().filter(u8::is_ascii).map(char::from)
    }

    #[inline]
    pub fn take_ascii(&mut self) -> Option<char> {
        self.peek_ascii().inspect(|_| self.take_text(1))
    }

    /// The bytes at hand.
    #[inline]
    pub fn bytes(&mut self) -> &[u8] {
        if self.has_text() {
            self.undo_decoding();
        }
        self.bytes.open_for_reading();
        &self.bytes[self.bytes.position()..]
    }

    /// What was decoded ahead goes back, as the bytes that it came from.
    #[cold]
    fn undo_decoding(&mut self) {
        let taken = self.text.position();
        let unread = self.text.split_off(taken);
        match self.encoding {
            Some(encoding) => {
                let length = self.malformed_bytes.unwrap_or_else(|| encoding.length_of(&unread));
                self.bytes.move_to(self.bytes.position() - length);
            }
            // A host gave the console as text.
            None => (*self.bytes, self.encoding) = (unread.into_bytes(), Some(Encoding::Utf8)),
        }
        self.piece_bytes = CAUTIOUS_PIECE_BYTES;
    }

    #[inline]
    pub fn take_bytes(&mut self, count: usize) {
        self.bytes.advance(count);
    }

    /// Whether the latest piece of text is a U+FFFD that stands for bytes that were not UTF-8.
    pub fn is_lossy(&self) -> bool {
        self.malformed_bytes.is_some()
    }

    /// Whether nothing will come after what is at hand.
    pub fn has_ended(&self) -> bool {
        self.ended
    }

    /// The program has been given the end of file. On a terminal, more may be typed after it.
    pub fn pass_end(&mut self) {
        self.ended &= !self.is_interactive() && !self.is_fed;
    }

    /// Whether a person types it.
    pub fn is_interactive(&self) -> bool {
        self.source.as_ref().is_some_and(|source| source.is_interactive())
    }

    /// The line, counted from one, of the text that was taken `back` bytes ago.
    pub fn line(&self, back: usize) -> usize {
        self.lines_before + count_lines(&self.text[self.text_counted..self.text.position() - back]) + 1
    }

    /// The line of the next text. Later calls of `line` may not look back past it, and so count less.
    pub fn mark_line(&mut self) -> usize {
        (self.lines_before, self.text_counted) = (self.line(0) - 1, self.text.position());
        self.lines_before + 1
    }

    /// What has been taken of the current line and is still at hand, up to its last `most` bytes.
    pub fn line_so_far(&self, most: usize) -> &str {
        let start = self.text.ceil_char_boundary(self.text.position().saturating_sub(most));
        self.text[start..self.text.position()].rsplit('\n').next().unwrap_or_default()
    }

    /// Whether `receive` would return at once. Waits up to `patience` for that.
    pub fn is_ready(&self, patience: Duration) -> bool {
        self.ended || self.source.as_ref().is_none_or(|source| source.is_ready(patience))
    }

    /// Reads once from the source, unless there is text at hand.
    pub fn receive(&mut self) -> io::Result<()> {
        if self.has_text() {
            return Ok(());
        }
        self.settle_encoding_if_begun();
        self.drop_taken_bytes();
        self.ended = match &mut self.source {
            Some(source) => stream::receive(&mut **source, &mut self.bytes)?,
            None => true,
        };
        Ok(())
    }

    fn drop_taken_bytes(&mut self) {
        let taken = self.bytes.move_to(0);
        self.bytes.drain(..taken);
    }

    /// A byte-order mark counts only at the very start.
    fn settle_encoding_if_begun(&mut self) {
        if self.bytes.position() > 0 {
            self.encoding.get_or_insert(Encoding::Utf8);
        }
    }

    /// If no text is at hand, makes a piece of it from the bytes that are. Of the text already taken, the
    /// last `keep` bytes stay.
    pub fn decode(&mut self, keep: usize) {
        if self.has_text() || self.bytes.position() == self.bytes.len() {
            return;
        }
        // A binary port may share this, and has to undo the decoding before it goes on.
        self.bytes.shut();
        self.settle_encoding_if_begun();
        if self.encoding.is_none() {
            let (encoding, mark_bytes) = Encoding::at_start(&self.bytes, self.ended).unzip();
            self.encoding = encoding;
            self.bytes.move_to(mark_bytes.unwrap_or(0));
        }
        let Some(encoding) = self.encoding else { return };

        let discarded = self.text.position() - keep;
        self.lines_before += count_lines(&self.text[std::mem::take(&mut self.text_counted)..discarded]);
        self.text.drain(..discarded);
        self.text.move_to(keep);

        let waiting = &self.bytes[self.bytes.position()..];
        let offered = &waiting[..waiting.len().min(self.piece_bytes)];
        let (length, is_malformed) = match encoding.decode(offered, &mut self.text) {
            Piece::Text(length) => (length, false),
            Piece::Malformed(length) => (length, true),
            Piece::Incomplete => (if self.ended { waiting.len() } else { 0 }, true),
        };
        self.bytes.advance(length);
        self.piece_bytes = (self.piece_bytes * 2).min(CHUNK_BYTES);
        self.malformed_bytes = (is_malformed && length > 0).then_some(length);
        if self.is_lossy() {
            self.text.push(char::REPLACEMENT_CHARACTER);
        }
    }
}

/// Being fed, and moving about.
impl Input {
    pub fn fed() -> Self {
        Input { is_fed: true, ..Input::default() }
    }

    pub fn feed_text(&mut self, text: &str, characters: usize) {
        let taken = self.text.move_to(0);
        self.text.drain(..taken);
        self.text_counted = 0;
        self.text.push_str(text);
        self.wanted = self.wanted.saturating_sub(characters);
    }

    pub fn feed_bytes(&mut self, bytes: &[u8]) {
        self.drop_taken_bytes();
        self.bytes.extend_from_slice(bytes);
        self.wanted = self.wanted.saturating_sub(bytes.len());
    }

    pub fn feed_end(&mut self) {
        (self.ended, self.wanted) = (true, 0);
    }

    /// How many characters or bytes it has been fed and still has.
    pub fn unread(&self) -> usize {
        self.text().chars().count() + self.bytes.len() - self.bytes.position()
    }

    /// Where an input that is fed is in its buffer, which is either of text or of bytes.
    #[inline]
    pub fn taken(&self) -> usize {
        self.text.position() + self.bytes.position()
    }

    /// Gives back what an operation has taken since `start`, so that it can run again once this has been
    /// fed. It needs at `most` so many characters or bytes in all.
    pub fn starve(&mut self, start: usize, most: usize) {
        if self.bytes.is_empty() {
            self.text.move_to(start)
        } else {
            self.bytes.move_to(start)
        };
        // A long operation gets twice as much each time, so that running again takes linear time in all.
        let unread = self.unread();
        self.wanted = if unread < CHUNK_BYTES { 1 } else { unread.min(most.saturating_sub(unread)) };
    }

    /// The offset of the next byte. That of a string's next character is in its UTF-8.
    pub fn position(&mut self) -> Option<u64> {
        let Some(source) = &mut self.source else { return (!self.closed).then(|| self.taken() as u64) };
        let received = source.seek(SeekFrom::Current(0)).ok()?;
        let decoded = match (self.encoding, self.has_text()) {
            (Some(encoding), true) => self.malformed_bytes.unwrap_or_else(|| encoding.length_of(self.text())),
            _ => 0,
        };
        received.checked_sub((self.bytes.len() - self.bytes.position() + decoded) as u64)
    }

    pub fn seek(&mut self, to: u64) -> io::Result<()> {
        let index = usize::try_from(to).unwrap_or(usize::MAX);
        match &mut self.source {
            Some(source) => {
                source.seek(SeekFrom::Start(to))?;
                // A byte-order mark counts only at the very start.
                let encoding = (to > 0).then(|| self.encoding.unwrap_or(Encoding::Utf8));
                let (source, _open_file) = (self.source.take(), self._open_file.take());
                let (fold_case, piece_bytes) = (self.fold_case, CAUTIOUS_PIECE_BYTES);
                *self = Input { source, _open_file, encoding, fold_case, piece_bytes, ..Input::default() };
            }
            None if !self.bytes.is_empty() && index <= self.bytes.len() => _ = self.bytes.move_to(index),
            None if self.text.is_char_boundary(index) => {
                self.text.move_to(index);
                (self.text_counted, self.lines_before) = (0, 0);
            }
            None => return Err(io::ErrorKind::InvalidInput.into()),
        }
        Ok(())
    }
}

fn count_lines(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}
