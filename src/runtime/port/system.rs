//! One engine's view of the world: its console, its open files, its arguments and its permissions.
//! Nothing is opened or asked of the operating system until a program uses it.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::rc::{Rc, Weak};
use std::time::Duration;

use super::output::{Buffering, LateError, Sink};
use super::{Console, Content, Input, Medium, Output, Permissions, Port, Stream, WriteError};
use crate::platform::clock::Instant;
use crate::platform::files::{Opened, WriteMode};
use crate::platform::stream::{Cancellation, Destination, Source};
use crate::platform::{console, environment, files};
use crate::runtime::heap::{Heap, Root, Value};

#[derive(Default)]
pub struct System {
    /// Set this before the program first reads standard input.
    pub permissions: Permissions,
    /// What `command-line` returns: the program's name, then its arguments.
    pub command_line: Vec<String>,
    /// Whether the program has asked for them.
    pub is_command_line_read: Cell<bool>,
    /// The environment variables that the program has set or taken away. Those of the process stay as they
    /// are, since other threads may be reading them.
    pub changed_variables: RefCell<BTreeMap<OsString, Option<OsString>>>,
    /// Ends a wait for the other end of a pipe. Set this before the program first writes.
    pub cancellation: Cancellation,
    input: OnceCell<Rc<RefCell<Input>>>,
    outputs: [OnceCell<Rc<RefCell<Output>>>; 2],
    input_port: OnceCell<Root>,
    output_ports: [OnceCell<Root>; 2],
    files: RefCell<Vec<Weak<RefCell<Output>>>>,
    /// Each open file holds a clone.
    open_files: Rc<()>,
    /// The fewest files that have been open since a collection was asked to close the forgotten ones.
    surviving_files: Cell<usize>,
    late_error: LateError,
    epoch: OnceCell<Instant>,
}

impl System {
    /// Whether `flush` may have anything to do.
    #[inline]
    pub fn needs_flush(&self) -> bool {
        let mut consoles = self.outputs.iter().filter_map(OnceCell::get);
        !self.files.borrow().is_empty() || consoles.any(|console| !console.borrow().pending().is_empty())
    }

    /// Writes out the console and every open file. Call this whenever a run ends, however it ends.
    pub fn flush(&self) -> Result<(), WriteError> {
        let files = self.files.borrow();
        let consoles = self.outputs.iter().filter_map(OnceCell::get).cloned();
        let mut result = self.late_error.take().map_or(Ok(()), Err);
        for output in files.iter().filter_map(Weak::upgrade).chain(consoles) {
            result = result.and(output.borrow_mut().flush());
        }
        result
    }

    /// Keeps a failure that cannot be reported now, for the next `flush`.
    pub fn report_later(&self, lost: WriteError) {
        self.late_error.set(Some(lost));
    }

    /// Closes the files that the program has left open for writing.
    pub fn close_files(&self) -> Result<(), WriteError> {
        let mut result = Ok(());
        for file in self.files.take().iter().filter_map(Weak::upgrade) {
            result = result.and(file.borrow_mut().close());
        }
        result
    }

    /// Writes the host's own `text`, such as a result at the REPL, in order with the program's output.
    pub fn print(&self, console: Console, text: &str) -> Result<(), WriteError> {
        let mut output = self.output(console).borrow_mut();
        output.add(text.bytes());
        output.flush()
    }

    /// From now on, keeps what is written to `console` for `take_captured`.
    pub fn capture(&self, console: Console) {
        self.output(console).replace(Output::default());
    }

    pub fn take_captured(&self, console: Console) -> String {
        String::from_utf8_lossy(&self.output(console).borrow_mut().take_gathered()).into_owned()
    }

    /// From now on, sends what is written to `console` to `writer`.
    pub fn redirect(&self, console: Console, writer: Box<dyn Write>) {
        self.connect(console, writer, Buffering::Block);
    }

    /// Like `redirect`, for a reader who may be watching.
    pub fn connect(&self, console: Console, writer: Box<dyn Write>, buffering: Buffering) {
        self.output(console).replace(self.console_output(console, writer, buffering));
    }

    /// Makes `text` all of standard input, whatever the permissions.
    pub fn set_input(&self, text: String) {
        self.input().replace(Input::from_text(text));
    }

    pub fn input(&self) -> &Rc<RefCell<Input>> {
        self.input.get_or_init(|| {
            let allowed = self.permissions.standard_input;
            Rc::new(RefCell::new(if allowed {
                Input::from_source(console::input())
            } else {
                Input::from_text(String::new())
            }))
        })
    }

    #[inline]
    pub fn output(&self, console: Console) -> &Rc<RefCell<Output>> {
        self.outputs[console as usize].get_or_init(|| {
            let buffering = match console {
                Console::Output if console.is_terminal() => Buffering::Line,
                Console::Output => Buffering::Block,
                Console::Error => Buffering::None,
            };
            let writer = console.writer(self.cancellation.clone());
            Rc::new(RefCell::new(self.console_output(console, writer, buffering)))
        })
    }

    fn console_output(&self, console: Console, writer: Box<dyn Write>, buffering: Buffering) -> Output {
        let (writer, late_error) = (Box::new(writer), self.late_error.clone());
        Output::new(Sink { writer, name: console.name().into(), open_file: None, late_error }, buffering)
    }

    pub fn input_port<'h>(&self, heap: &'h Heap) -> Value<'h> {
        console_port(heap, &self.input_port, || Stream::Input(self.input().clone()))
    }

    pub fn output_port<'h>(&self, heap: &'h Heap, console: Console) -> Value<'h> {
        console_port(heap, &self.output_ports[console as usize], || {
            Stream::Output(self.output(console).clone())
        })
    }

    pub fn open_input<'h>(&self, heap: &'h Heap, path: &Path, content: Content) -> io::Result<Value<'h>> {
        self.permissions.check_read(path)?;
        Ok(self.file_input(heap, files::open(path)?, environment::to_text(path.as_os_str()), content))
    }

    pub fn file_input<'h>(
        &self,
        heap: &'h Heap,
        file: Opened<dyn Source>,
        name: String,
        content: Content,
    ) -> Value<'h> {
        let input = Input::from_file(file.stream, self.count_open_file(heap, file.spare_descriptors));
        Port { content, medium: Medium::File(name), stream: input.into() }.allocate(heap)
    }

    pub fn open_output<'h>(
        &self,
        heap: &'h Heap,
        path: &Path,
        content: Content,
        mode: WriteMode,
    ) -> io::Result<Value<'h>> {
        self.permissions.check_write()?;
        let file = files::create(path, mode, &self.cancellation)?;
        Ok(self.file_output(heap, file, environment::to_text(path.as_os_str()), content))
    }

    pub fn file_output<'h>(
        &self,
        heap: &'h Heap,
        file: Opened<dyn Destination>,
        name: String,
        content: Content,
    ) -> Value<'h> {
        let open_file = Some(self.count_open_file(heap, file.spare_descriptors));
        let sink =
            Sink { writer: file.stream, name: name.clone(), open_file, late_error: self.late_error.clone() };
        let output = Rc::new(RefCell::new(Output::new(sink, Buffering::Block)));
        let mut files = self.files.borrow_mut();
        if files.len() == files.capacity() {
            files.retain(|file| file.upgrade().is_some_and(|file| file.borrow().is_open()));
        }
        files.push(Rc::downgrade(&output));
        Port { content, medium: Medium::File(name), stream: Stream::Output(output) }.allocate(heap)
    }

    /// Only a full collection closes every forgotten file, so this asks for one when the files that may
    /// have been forgotten outnumber the descriptors that are left.
    fn count_open_file(&self, heap: &Heap, spare_descriptors: usize) -> Rc<()> {
        let open = Rc::strong_count(&self.open_files);
        self.surviving_files.update(|surviving| surviving.min(open));
        if open - self.surviving_files.get() >= spare_descriptors {
            heap.request_full_collection();
            self.surviving_files.set(usize::MAX);
        }
        self.open_files.clone()
    }

    pub fn variable(&self, name: OsString) -> Option<OsString> {
        let changed = self.changed_variables.borrow().get(&name).cloned();
        self.permissions.environment.then(|| changed.unwrap_or_else(|| environment::variable(name)))?
    }

    pub fn variables(&self) -> Vec<(OsString, OsString)> {
        if !self.permissions.environment {
            return Vec::new();
        }
        let (mut variables, changed) = (environment::variables(), self.changed_variables.borrow());
        variables.retain(|(name, _)| !changed.contains_key(name));
        variables.extend(changed.iter().filter_map(|(name, value)| Some((name.clone(), value.clone()?))));
        variables
    }

    /// The time since this was first called, by a clock that never goes back.
    pub fn elapsed(&self) -> Duration {
        self.epoch.get_or_init(Instant::now).elapsed()
    }
}

fn console_port<'h>(heap: &'h Heap, root: &OnceCell<Root>, stream: impl FnOnce() -> Stream) -> Value<'h> {
    let port = || Port { content: Content::Both, medium: Medium::Console, stream: stream() };
    heap.get(root.get_or_init(|| heap.root(port().allocate(heap))))
}
