//! How a face shares the console with the program that it runs, or stands in for it.
//!
//! Invariant: the face's own text goes through the program's buffers, so the two stay in order.

use std::{fmt, io};

use super::api::Value;
use super::{Console, Engine, Error, ErrorKind};
use crate::platform::console;
use crate::platform::stream::{self, Cancelled, Source};
use crate::runtime::heap::{self, Root};
use crate::runtime::port::{Buffering, Input, WriteError};
use crate::runtime::print::{self, Sink, Style};

impl Engine {
    /// From now on, sends what is written to `console` to `writer`, in large blocks.
    pub(crate) fn redirect(&self, console: Console, writer: Box<dyn io::Write>) {
        self.vm.runtime.system.redirect(console, writer);
    }

    /// Like `redirect`, a line at a time, as for a terminal.
    pub(crate) fn redirect_lines(&self, console: Console, writer: Box<dyn io::Write>) {
        self.vm.runtime.system.connect(console, writer, Buffering::Line);
    }

    /// Sends the program's output to standard error, and so leaves standard output to the face.
    pub(crate) fn output_to_error(&self) {
        self.redirect(Console::Output, self.writer(Console::Error));
    }

    /// The process's own stream, past the program's buffers. It stops waiting when the run has to stop.
    pub(crate) fn writer(&self, console: Console) -> Box<dyn io::Write> {
        console.writer(self.vm.runtime.system.cancellation.clone())
    }

    /// Makes `source` the program's standard input, whatever the permissions.
    pub(crate) fn supply_input(&self, source: Box<dyn Source>) {
        self.vm.runtime.system.input().replace(Input::from_source(source));
    }

    /// All of the process's standard input, as the text of a program.
    pub(crate) fn read_standard_input(&self) -> io::Result<Vec<u8>> {
        stream::read_to_end(&mut *console::input(), &self.vm.runtime.system.cancellation)
    }

    /// Whether the program has called `command-line`.
    pub(crate) fn is_command_line_read(&self) -> bool {
        self.vm.runtime.system.is_command_line_read.get()
    }

    pub(crate) fn is_mid_line(&self, console: Console) -> bool {
        self.vm.runtime.system.output(console).borrow().is_mid_line()
    }

    /// Writes `text` to standard output now, after what the program has written.
    pub(crate) fn say(&self, text: &str) -> Result<(), Error> {
        self.vm.runtime.system.print(Console::Output, text).map_err(|lost| self.lost(lost))
    }

    /// Like `say`, but `text` may wait in the buffer, as a program's output would.
    pub(crate) fn say_soon(&self, text: &str) -> Result<(), Error> {
        let mut output = self.vm.runtime.system.output(Console::Output).borrow_mut();
        output.add(text.bytes());
        let is_due = output.is_full() || output.is_due();
        drop(output);
        if is_due { self.say("") } else { Ok(()) }
    }

    /// Writes `text` to standard error, after what is waiting to go to standard output.
    pub(crate) fn remark(&self, text: &str) {
        let system = &self.vm.runtime.system;
        if let Err(lost) = system.print(Console::Output, "") {
            system.report_later(lost);
        }
        // There is nowhere left to report a failure to report.
        system.print(Console::Error, text).ok();
    }

    /// Writes out the console and every open file.
    pub(crate) fn flush(&self) -> Result<(), Error> {
        self.vm.runtime.system.flush().map_err(|lost| self.lost(lost))
    }

    /// Like `flush`, and closes the files that the program has left open, which can fail too.
    pub(crate) fn close_files(&self) -> Result<(), Error> {
        self.vm.runtime.system.close_files().map_err(|lost| self.lost(lost)).and(self.flush())
    }

    /// The error for a face's own write to standard output.
    pub(crate) fn unwritten(&self, cause: io::Error) -> Error {
        self.lost(WriteError::of_console(Console::Output, cause))
    }

    fn lost(&self, lost: WriteError) -> Error {
        lost.stop().map_or_else(|| Error::new(ErrorKind::File, lost.to_string()), |stop| self.stopped(stop))
    }

    /// The error for a failure to read the source at `path`.
    pub(crate) fn unread(&self, path: &std::path::Path, cause: io::Error) -> Error {
        match Cancelled::of(&cause) {
            Some(cancelled) => self.stopped(cancelled.into()),
            None => Error { kind: ErrorKind::File, ..super::unreadable(path)(cause).into() },
        }
    }

    /// The values in `result`, apart from unspecified ones.
    pub(crate) fn shown_values(&self, result: &Root) -> Vec<Root> {
        let runtime = &self.vm.runtime;
        let result = runtime.get(result);
        let values = result.as_values().map_or(std::slice::from_ref(&result), |values| values.as_slice());
        values.iter().filter(|&&it| it != heap::Value::UNSPECIFIED).map(|&it| runtime.root(it)).collect()
    }

    /// Writes each of the values in `result` on a line of its own.
    pub(crate) fn write_result(&self, result: &Value) -> Result<(), Error> {
        let runtime = &self.vm.runtime;
        for value in self.shown_values(result.root()) {
            let mut sink = Streamed { engine: self, outcome: Ok(()) };
            let print = || Ok(print::print(runtime, runtime.get(&value), Style::Write, &mut sink));
            if runtime.interruptibly(print).is_err() {
                self.check_interrupt()?;
            }
            sink.outcome?;
            self.say("\n")?;
        }
        Ok(())
    }
}

/// Passes text on as it comes, since a small value with shared parts can have no end of it.
struct Streamed<'e> {
    engine: &'e Engine,
    outcome: Result<(), Error>,
}

impl Streamed<'_> {
    fn note(&mut self, outcome: Result<(), Error>) -> fmt::Result {
        outcome.map_err(|error| {
            self.outcome = Err(error);
            fmt::Error
        })
    }
}

impl fmt::Write for Streamed<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.note(self.engine.say_soon(text)).and_then(|()| self.poll())
    }
}

impl Sink for Streamed<'_> {
    fn poll(&mut self) -> fmt::Result {
        self.note(self.engine.check_interrupt())
    }
}
