//! Ports, and all else through which a program reaches the world outside its heap.
//!
//! Invariant: output is written or its loss is reported. A file port is flushed when it is closed,
//! when it is collected and by [`System::flush`], which also reports what failed in a collection.

mod encoding;
mod input;
mod output;
mod permissions;
mod system;
#[cfg(test)]
mod tests;
pub mod transcode;

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

pub use input::Input;
pub use output::{Buffering, Output, WriteError};
pub use permissions::{FileAccess, Permissions};
pub use system::System;

pub use crate::platform::console::Console;
pub use crate::platform::reason;
use crate::runtime::heap::{Heap, Root, Value, Windows};

/// What a port carries. The console carries both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Text,
    Bytes,
    Both,
}

/// An output is shared with the `System`, which flushes it, and so is the console's input.
#[derive(Clone)]
pub enum Stream {
    Input(Rc<RefCell<Input>>),
    Output(Rc<RefCell<Output>>),
    Both(Rc<RefCell<Input>>, Rc<RefCell<Output>>),
}

impl From<Input> for Stream {
    fn from(input: Input) -> Self {
        Stream::Input(Rc::new(RefCell::new(input)))
    }
}

impl From<Output> for Stream {
    fn from(output: Output) -> Self {
        Stream::Output(Rc::new(RefCell::new(output)))
    }
}

/// What is at the other end of a port.
#[derive(Clone)]
pub enum Medium {
    Memory,
    Console,
    File(String),
    /// The procedure that fills and drains its buffers: see `lib/cauda/driven-ports.sld`.
    Driven(Rc<Root>),
}

pub struct Port {
    pub content: Content,
    pub medium: Medium,
    pub stream: Stream,
}

/// What an open file's buffers count for.
const FILE_WEIGHT: usize = 64 << 10;

impl Port {
    #[inline]
    pub fn carries(&self, content: Content) -> bool {
        self.content == content || self.content == Content::Both
    }

    #[inline]
    pub fn input(&self) -> Option<&Rc<RefCell<Input>>> {
        if let Stream::Input(input) | Stream::Both(input, _) = &self.stream { Some(input) } else { None }
    }

    #[inline]
    pub fn output(&self) -> Option<&Rc<RefCell<Output>>> {
        if let Stream::Output(output) | Stream::Both(_, output) = &self.stream { Some(output) } else { None }
    }

    pub fn driver(&self) -> Option<&Root> {
        if let Medium::Driven(driver) = &self.medium { Some(driver) } else { None }
    }

    pub fn allocate(self, heap: &Heap) -> Value<'_> {
        let weight = match (&self.medium, &self.stream) {
            (Medium::File(_) | Medium::Driven(_), _) => FILE_WEIGHT,
            (_, Stream::Input(input)) => size_of::<Input>() + input.borrow().buffered_bytes(),
            _ => size_of::<Output>(),
        };
        let (mut windows, is_text) = (Windows::default(), self.carries(Content::Text));
        if let Some(input) = self.input() {
            Input::add_window(input, is_text, &mut windows);
        }
        if let Some(output) = self.output() {
            Output::add_window(output, is_text, &mut windows);
        }
        heap.foreign_with_windows(self, size_of::<Port>() + weight, windows)
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let content = if self.content == Content::Bytes { "binary-" } else { "" };
        let direction = match self.stream {
            Stream::Input(_) => "input",
            Stream::Output(_) => "output",
            Stream::Both(..) => "input/output",
        };
        match &self.medium {
            Medium::Memory | Medium::Driven(_) => write!(f, "#<{content}{direction}-port>"),
            Medium::Console => write!(f, "#<{content}{direction}-port console>"),
            Medium::File(path) => write!(f, "#<{content}{direction}-port {path}>"),
        }
    }
}
