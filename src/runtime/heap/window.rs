//! Buffers outside the heap that native code reads or writes a byte at a time, through a foreign object.
//!
//! Invariant: the first `end` bytes from a window's `start` are its buffer's. Anything that may move or
//! shorten the buffer shuts the window, and it stays shut until its owner opens it again.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};

use super::text::copy_ascii;

/// Native code may pass the byte at `position` if that is before `end`.
#[derive(Default)]
#[repr(C)]
pub struct Window {
    pub start: usize,
    pub position: usize,
    pub end: usize,
}

/// Which of a foreign object's windows an operation uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    TextIn,
    BytesIn,
    TextOut,
    BytesOut,
}

/// The address of the window for each `Lane`. Each must last as long as the object that has them.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Windows([*const Window; 4]);

impl Default for Windows {
    fn default() -> Self {
        static SHUT: Window = Window { start: 0, position: 0, end: 0 };
        Windows([&raw const SHUT; _])
    }
}

impl Windows {
    /// A `Windowed` starts with its window.
    pub fn set(&mut self, lane: Lane, window: *mut Window) {
        self.0[lane as usize] = window;
    }
}

/// A buffer and a position in it.
#[derive(Default)]
#[repr(C)]
pub struct Windowed<T> {
    window: Window,
    contents: T,
}

impl<T: AsRef<[u8]>> Windowed<T> {
    pub fn new(contents: T) -> Self {
        Windowed { window: Window::default(), contents }
    }

    #[inline]
    pub fn position(&self) -> usize {
        self.window.position
    }

    /// Returns where it was.
    #[inline]
    pub fn move_to(&mut self, position: usize) -> usize {
        std::mem::replace(&mut self.window.position, position)
    }

    #[inline]
    pub fn advance(&mut self, count: usize) {
        self.window.position += count;
    }

    #[inline]
    pub fn open_for_reading(&mut self) {
        let bytes = self.contents.as_ref();
        (self.window.start, self.window.end) = (bytes.as_ptr() as usize, bytes.len());
    }

    pub fn shut(&mut self) {
        self.window.end = 0;
    }
}

/// For writing. What has been written ends at the position, and the rest is room for more.
impl Windowed<Vec<u8>> {
    /// The most room that is made at once. All of it has to be filled.
    const ROOM: usize = 4096;

    #[inline]
    pub fn written(&self) -> &[u8] {
        &self.contents[..self.position()]
    }

    #[inline]
    pub fn write(&mut self, bytes: impl ExactSizeIterator<Item = u8>) {
        let (start, end) = (self.position(), self.position() + bytes.len());
        if let Some(room) = self.contents.get_mut(start..end) {
            room.iter_mut().zip(bytes).for_each(|(to, byte)| *to = byte);
        } else {
            self.truncate(start);
            self.extend(bytes);
        }
        self.move_to(end);
    }

    /// Writes `bytes` if they are ASCII and there is room for them already. Returns whether it has.
    #[inline(always)]
    pub fn write_ascii(&mut self, bytes: &[Cell<u8>]) -> bool {
        let (start, end) = (self.position(), self.position() + bytes.len());
        let is_written = self.contents.get_mut(start..end).is_some_and(|room| copy_ascii(bytes, room));
        self.move_to(if is_written { end } else { start });
        is_written
    }

    /// Lets native code write up to the position `limit`.
    #[inline]
    pub fn open_for_writing(&mut self, limit: usize) {
        if self.contents.len() == self.position() {
            self.contents.resize(limit.clamp(self.position(), self.position() + Self::ROOM), 0);
        }
        (self.window.start, self.window.end) = (self.contents.as_mut_ptr() as usize, self.len().min(limit));
    }
}

impl<T> Deref for Windowed<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.contents
    }
}

impl<T> DerefMut for Windowed<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.window.end = 0;
        &mut self.contents
    }
}
