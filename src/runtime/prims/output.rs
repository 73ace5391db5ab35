//! Writing to ports.

use std::cell::{Cell, RefCell, RefMut};
use std::fmt;

use super::bytevectors::part;
use super::declare::primitives;
use super::ports::{ask_driver, closed};
use super::sequence::select;
use crate::runtime::heap::{Bytes, Chars, Text, TooLarge, Value, is_ascii};
use crate::runtime::port::{Console, Content, Medium, Output, Port, Stream};
use crate::runtime::print::{self, Sink, Style};
use crate::runtime::vm::{Cx, Fault, Outcome, Parameter, Then};

/// A long string or bytevector goes out in pieces of this length, with a poll between them.
const PIECE: usize = 4096;

/// One operation on an open output port.
struct Writer<'h> {
    cx: Cx<'h>,
    output: RefMut<'h, Output>,
    /// Why the printer was stopped, since `fmt::Error` cannot say.
    fault: Option<Fault<'h>>,
}

/// The output of `port`, or of the current output port, if it is open and carries `content`.
#[inline(always)]
fn open<'h>(
    cx: Cx<'h>,
    port: Option<Value<'h>>,
    content: Option<Content>,
) -> Outcome<'h, RefMut<'h, Output>> {
    let output = match port.or_else(|| cx.parameter(Parameter::CurrentOutput)) {
        None => cx.system.output(Console::Output),
        Some(value) => match value.as_foreign() {
            Some(port @ Port { stream: Stream::Output(output) | Stream::Both(_, output), .. })
                if content.is_none_or(|c| port.carries(c)) =>
            {
                if matches!(port.medium, Medium::Console) {
                    keep_console_in_order(cx, output)?;
                }
                output
            }
            _ => {
                let expected = match content {
                    Some(Content::Text) => "a textual output port",
                    Some(Content::Bytes) => "a binary output port",
                    _ => "an output port",
                };
                return Err(Fault::wrong_type(expected, value));
            }
        },
    };
    Some(output.borrow_mut()).filter(|output| output.is_open()).ok_or_else(closed)
}

/// Standard error is not buffered, so standard output must catch up before it is written to.
#[inline(never)]
fn keep_console_in_order<'h>(cx: Cx<'h>, target: &RefCell<Output>) -> Outcome<'h, ()> {
    let standard = cx.system.output(Console::Output);
    if !std::ptr::eq(&**standard, target) {
        standard.borrow_mut().flush()?;
    }
    Ok(())
}

/// Runs `action`, which writes to `port`, and then flushes if someone is watching.
#[inline(always)]
fn writing<'h>(
    cx: Cx<'h>,
    port: Option<Value<'h>>,
    content: Content,
    action: impl FnOnce(&mut Writer<'h>) -> fmt::Result,
) -> Outcome<'h, ()> {
    let mut writer = Writer { cx, output: open(cx, port, Some(content))?, fault: None };
    if action(&mut writer).is_err() {
        return writer.fault.map_or(Ok(()), Err);
    } else if writer.output.is_due() {
        return deliver(cx, port, &mut writer.output, "drain");
    }
    Ok(())
}

/// Flushes `output`, which is that of `port`. If the port has a driver, that is asked to.
#[inline(never)]
fn deliver<'h>(cx: Cx<'h>, port: Option<Value<'h>>, output: &mut Output, request: &str) -> Outcome<'h, ()> {
    let port = port.or_else(|| cx.parameter(Parameter::CurrentOutput));
    match port.and_then(Value::as_foreign).and_then(Port::driver) {
        Some(driver) => Err(ask_driver(cx, driver, request, Then::Finish)),
        None => Ok(output.flush()?),
    }
}

impl<'h> Writer<'h> {
    #[inline]
    fn wrote(&mut self) -> fmt::Result {
        if self.output.is_full() { self.make_room().map_err(|fault| self.fail(fault)) } else { Ok(()) }
    }

    #[cold]
    fn fail(&mut self, fault: Fault<'h>) -> fmt::Error {
        self.fault = Some(fault);
        fmt::Error
    }

    #[cold]
    fn make_room(&mut self) -> Outcome<'h, ()> {
        if self.output.is_in_memory() {
            let length = self.output.pending().len();
            let extra = (length / 2).max(64);
            self.cx.check_room(length + extra, 1)?;
            self.output.grow(length + extra).map_err(|_| TooLarge)?;
            self.cx.count_outside(extra);
        } else {
            self.output.flush()?;
        }
        Ok(self.cx.poll()?)
    }

    fn bytes(&mut self, bytes: &[Cell<u8>]) -> fmt::Result {
        bytes.chunks(PIECE).try_for_each(|piece| {
            self.output.add(piece.iter().map(Cell::get));
            self.wrote()
        })
    }

    #[inline(always)]
    fn text(&mut self, text: Text<'h>, range: std::ops::Range<usize>) -> fmt::Result {
        if text.latin1().is_some_and(|bytes| self.output.try_add_ascii(&bytes[range.clone()])) {
            return self.wrote();
        }
        self.any_text(text, range)?;
        self.output.prepare();
        Ok(())
    }

    #[inline(never)]
    fn any_text(&mut self, text: Text<'h>, range: std::ops::Range<usize>) -> fmt::Result {
        match text.storage() {
            Chars::Latin1(bytes) if is_ascii(&bytes[range.clone()]) => self.bytes(&bytes[range]),
            _ => text.range(range).try_for_each(|c| fmt::Write::write_char(self, c)),
        }
    }
}

impl fmt::Write for Writer<'_> {
    #[inline]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.output.add(text.bytes());
        self.wrote()
    }

    #[inline(always)]
    fn write_char(&mut self, c: char) -> fmt::Result {
        if !c.is_ascii() {
            return self.write_str(c.encode_utf8(&mut [0; 4]));
        }
        self.output.add([c as u8].into_iter());
        self.wrote()
    }
}

impl Sink for Writer<'_> {
    fn note_out_of_memory(&mut self) {
        self.fault = Some(TooLarge.into());
    }

    #[inline]
    fn poll(&mut self) -> fmt::Result {
        self.cx.poll().map_err(|stop| self.fail(stop.into()))
    }
}

/// Writes `text`, which is UTF-8, to a textual port.
#[cfg(feature = "json")]
pub(super) fn write_utf8<'h>(cx: Cx<'h>, text: &mut [u8], port: Value<'h>) -> Outcome<'h, ()> {
    writing(cx, Some(port), Content::Text, |writer| writer.bytes(Cell::from_mut(text).as_slice_of_cells()))
}

fn print<'h>(cx: Cx<'h>, object: Value<'h>, port: Option<Value<'h>>, style: Style) -> Outcome<'h, ()> {
    let print = || {
        writing(cx, port, Content::Text, |writer| match object.as_text() {
            Some(text) if style == Style::Display => writer.text(text, 0..text.len()),
            _ => print::print(cx, object, style, writer),
        })
    };
    if !object.is_object() || object.as_text().is_some() { print() } else { cx.interruptibly(print) }
}

primitives! {
    /// Writes `object` for people to read: strings and characters appear without quotes or escapes.
    ///
    /// `(with-output-to-string (lambda () (display '("a" #\b))))` => `"(a b)"`
    "display" fn display<'h>(cx: Cx<'h>, object: Value<'h>, port: Option<Value<'h>>) -> Outcome<'h, ()> {
        print(cx, object, port, Style::Display)
    }

    /// Writes `object` so that `read` can read it back, with datum labels only for cycles.
    ///
    /// `(with-output-to-string (lambda () (write '("a" #\b))))` => `"(\"a\" #\\b)"`
    "write" fn write<'h>(cx: Cx<'h>, object: Value<'h>, port: Option<Value<'h>>) -> Outcome<'h, ()> {
        print(cx, object, port, Style::Write)
    }

    /// Like `write`, with a datum label for every pair or vector that appears more than once.
    ///
    /// `(let ((x (list 1))) (with-output-to-string (lambda () (write-shared (list x x)))))` => `"(#0=(1) #0#)"`
    "write-shared" fn write_shared<'h>(cx: Cx<'h>, object: Value<'h>, port: Option<Value<'h>>) -> Outcome<'h, ()> {
        print(cx, object, port, Style::Shared)
    }

    /// Like `write`, with no datum labels. It never ends if `object` has a cycle.
    ///
    /// `(let ((x (list 1))) (with-output-to-string (lambda () (write-simple (list x x)))))` => `"((1) (1))"`
    "write-simple" fn write_simple<'h>(cx: Cx<'h>, object: Value<'h>, port: Option<Value<'h>>) -> Outcome<'h, ()> {
        print(cx, object, port, Style::Simple)
    }

    /// Like `write`, but indents `object` over lines of `width` columns, 79 by default, and ends the last.
    ///
    /// `(call-with-output-string (lambda (p) (pp '(when a (b c)) p 10)))` => `"(when a\n  (b c))\n"`
    "pp" fn pp<'h>(cx: Cx<'h>, object: Value<'h>, port: Option<Value<'h>>, width: Option<usize>) -> Outcome<'h, ()> {
        writing(cx, port, Content::Text, |writer| {
            print::pretty::print(cx, object, width.unwrap_or(79), writer)?;
            fmt::Write::write_char(writer, '\n')
        })
    }

    /// Ends the line.
    ///
    /// `(with-output-to-string newline)` => `"\n"`
    "newline" fn newline<'h>(cx: Cx<'h>, port: Option<Value<'h>>) -> Outcome<'h, ()> {
        write_char(cx, '\n', port)
    }

    /// Ends the line, unless nothing has been written on it.
    ///
    /// `(with-output-to-string (lambda () (write 1) (fresh-line) (fresh-line)))` => `"1\n"`
    "fresh-line" fn fresh_line<'h>(cx: Cx<'h>, port: Option<Value<'h>>) -> Outcome<'h, ()> {
        let is_mid_line = open(cx, port, Some(Content::Text))?.is_mid_line();
        if is_mid_line { newline(cx, port) } else { Ok(()) }
    }

    /// Writes the character itself.
    ///
    /// `(with-output-to-string (lambda () (write-char #\a)))` => `"a"`
    "write-char" fn write_char<'h>(cx: Cx<'h>, char: char, port: Option<Value<'h>>) -> Outcome<'h, ()> {
        writing(cx, port, Content::Text, |writer| {
            if !char.is_ascii() {
                return fmt::Write::write_char(writer, char);
            }
            writer.output.add_byte(char as u8);
            writer.wrote()
        })
    }

    /// Writes the characters of `string` from `start` up to `end`.
    ///
    /// `(call-with-output-string (lambda (p) (write-string "hello" p 1 3)))` => `"el"`
    "write-string" fn write_string<'h>(
        cx: Cx<'h>,
        string: Text<'h>,
        port: Option<Value<'h>>,
        start: Option<usize>,
        end: Option<usize>,
    ) -> Outcome<'h, ()> {
        let range = select(start, end, string.len())?;
        writing(cx, port, Content::Text, |writer| writer.text(string, range))
    }

    /// Writes one byte.
    ///
    /// `(let ((p (open-output-bytevector))) (write-u8 255 p) (get-output-bytevector p))` => `#u8(255)`
    "write-u8" fn write_u8<'h>(cx: Cx<'h>, byte: u8, port: Option<Value<'h>>) -> Outcome<'h, ()> {
        writing(cx, port, Content::Bytes, |writer| {
            writer.output.add_byte(byte);
            writer.wrote()
        })
    }

    /// Writes the bytes of `bytevector` from `start` up to `end`.
    ///
    /// `(let ((p (open-output-bytevector))) (write-bytevector #u8(1 2 3) p 1) (get-output-bytevector p))` => `#u8(2 3)`
    "write-bytevector" fn write_bytevector<'h>(
        cx: Cx<'h>,
        bytevector: Bytes<'h>,
        port: Option<Value<'h>>,
        start: Option<usize>,
        end: Option<usize>,
    ) -> Outcome<'h, ()> {
        let bytes = part(bytevector, start, end)?;
        writing(cx, port, Content::Bytes, |writer| writer.bytes(bytes))
    }

    /// Delivers what has been written to `port` and is still waiting in its buffer.
    ///
    /// `(with-output-to-string (lambda () (display "name? ") (flush-output-port)))` => `"name? "`
    "flush-output-port" fn flush_output_port<'h>(cx: Cx<'h>, port: Option<Value<'h>>) -> Outcome<'h, ()> {
        deliver(cx, port, &mut *open(cx, port, None)?, "flush")
    }
}
