//! What R6RS's ports have beyond R7RS's: positions, ways to open a file, transcoders, and ports that
//! Scheme code drives. `lib/cauda/driven-ports.sld` explains those.

use std::cell::{Cell, RefCell, RefMut};

use super::declare::{from_value, primitives};
use super::input::Reader;
use super::ports::{closed, with_file};
use crate::platform::files::WriteMode;
use crate::runtime::heap::{Bytes, Closure, ConditionKind, Symbol, Text, Value};
use crate::runtime::port::transcode::{self, Codec, Decoder, OnError};
use crate::runtime::port::{self, Buffering, Console, Content, Input, Medium, Output, Port, Stream};
use crate::runtime::vm::{Cx, Fault, Outcome};

const BUFFER_MODES: [(&str, Buffering); 3] =
    [("block", Buffering::Block), ("line", Buffering::Line), ("none", Buffering::None)];
const CODECS: [(&str, Codec); 3] =
    [("latin-1", Codec::Latin1), ("utf-8", Codec::Utf8), ("utf-16", Codec::Utf16)];
const ERROR_MODES: [(&str, OnError); 3] =
    [("ignore", OnError::Ignore), ("raise", OnError::Raise), ("replace", OnError::Replace)];

/// A decoder and its latest text, which can go to a port without becoming a string of the heap on the way.
struct Decoding {
    decoder: Decoder,
    text: String,
}

from_value! { <'h>
    &'h RefCell<Decoding>, "a decoder", |value| value.as_foreign();
}

fn choose<'h, T: Copy>(cx: Cx<'h>, choices: [(&str, T); 3], name: Symbol<'h>) -> Outcome<'h, T> {
    let [a, b, c] = choices.map(|choice| choice.0);
    let chosen = choices.into_iter().find(|choice| choice.0 == cx.symbol_name(name).as_str());
    Ok(chosen.ok_or_else(|| Fault::error(format!("expected {a}, {b} or {c}, got"), &[name.into()]))?.1)
}

fn input_of<'h>(port: Value<'h>) -> Outcome<'h, RefMut<'h, Input>> {
    let input = port.as_foreign().and_then(Port::input);
    Ok(input.ok_or_else(|| Fault::wrong_type("an input port", port))?.borrow_mut())
}

fn output_of<'h>(port: Value<'h>) -> Outcome<'h, RefMut<'h, Output>> {
    let output = port.as_foreign().and_then(Port::output);
    Ok(output.ok_or_else(|| Fault::wrong_type("an output port", port))?.borrow_mut())
}

fn content(is_textual: bool) -> Content {
    if is_textual { Content::Text } else { Content::Bytes }
}

primitives! {
    /// Opens the file `name` to write bytes, as R6RS's file options and buffer mode say.
    "%open-file-output" fn open_file_output<'h>(
        cx: Cx<'h>,
        name: Text<'h>,
        may_create: bool,
        may_exist: bool,
        truncates: bool,
        buffer_mode: Symbol<'h>,
    ) -> Outcome<'h> {
        let mode = WriteMode { may_create, may_exist, truncates, ..WriteMode::REPLACE };
        let buffering = choose(cx, BUFFER_MODES, buffer_mode)?;
        let port = with_file(name, |path| cx.system.open_output(cx, path, Content::Bytes, mode))?;
        output_of(port)?.set_buffering(buffering);
        Ok(port)
    }

    /// Returns when `port` delivers what is written to it: `block`, `line` or `none`.
    ///
    /// `(output-port-buffer-mode (open-output-string))` => `block`
    "output-port-buffer-mode" fn buffer_mode<'h>(cx: Cx<'h>, port: Value<'h>) -> Outcome<'h, Option<Symbol<'h>>> {
        let buffering = output_of(port)?.buffering();
        Ok(BUFFER_MODES.iter().find(|mode| mode.1 == buffering).map(|mode| cx.symbol(mode.0)))
    }

    /// Returns the port of standard input, output or error, by its descriptor, whatever port is current.
    "%console-port" fn console_port<'h>(cx: Cx<'h>, descriptor: usize) -> Value<'h> {
        match descriptor {
            0 => cx.system.input_port(cx),
            1 => cx.system.output_port(cx, Console::Output),
            _ => cx.system.output_port(cx, Console::Error),
        }
    }

    /// Returns a port that shares the buffer of `port`, and carries only text or only bytes.
    "%port-view" fn view<'h>(cx: Cx<'h>, port: &'h Port, is_textual: bool) -> Value<'h> {
        Port { content: content(is_textual), medium: port.medium.clone(), stream: port.stream.clone() }.allocate(cx)
    }

    /// Returns a port that reads and writes the buffers of two ports in memory, either of which may be
    /// `#f`, and calls `driver` to fill and to drain them.
    "%driven-port" fn driven_port<'h>(cx: Cx<'h>, driver: Closure<'h>, input: Value<'h>, output: Value<'h>, is_textual: bool) -> Outcome<'h> {
        let (reads, writes) = (input.as_foreign().and_then(Port::input), output.as_foreign().and_then(Port::output));
        let stream = match (reads.cloned(), writes.cloned()) {
            (Some(input), Some(output)) => Stream::Both(input, output),
            (Some(input), None) => Stream::Input(input),
            (None, Some(output)) => Stream::Output(output),
            (None, None) => return Err(Fault::wrong_type("a port", input)),
        };
        if let Some(input) = reads {
            input.replace(Input::fed());
        }
        if let Some(output) = writes {
            output.borrow_mut().set_buffering(Buffering::None);
        }
        let medium = Medium::Driven(cx.root(driver.into()).into());
        Ok(Port { content: content(is_textual), medium, stream }.allocate(cx))
    }

    /// Returns the procedure that drives `port`, or `#f`.
    "%port-driver" fn driver<'h>(cx: Cx<'h>, port: &'h Port) -> Option<Value<'h>> {
        port.driver().map(|driver| cx.get(driver))
    }

    /// Adds a string, a bytevector or a decoder's text to what a driven port can read, or else ends that.
    /// Returns whether the operation that is waiting wants more yet.
    "%feed!" fn feed<'h>(cx: Cx<'h>, port: Value<'h>, chunk: Value<'h>) -> Outcome<'h, bool> {
        let mut input = input_of(port)?;
        match (chunk.as_text(), chunk.as_bytes(), chunk.as_foreign().map(RefCell::<Decoding>::borrow)) {
            (Some(text), ..) => input.feed_text(&text.to_string(), text.len()),
            (_, Some(bytes), _) => input.feed_bytes(&bytes.to_vec()),
            (.., Some(decoding)) => input.feed_text(&decoding.text, decoding.text.chars().count()),
            _ => input.feed_end(),
        }
        cx.check_room(input.buffered_bytes(), 2)?;
        Ok(input.wanted > 0)
    }

    /// Returns how many characters or bytes a driven port has been fed and has not read.
    "%unread" fn unread<'h>(_cx: Cx<'h>, port: Value<'h>) -> Outcome<'h, usize> {
        Ok(input_of(port)?.unread())
    }

    /// Drops what a driven port has been fed and has not read.
    "%drop-unread!" fn drop_unread<'h>(_cx: Cx<'h>, port: Value<'h>) -> Outcome<'h, ()> {
        let mut input = input_of(port)?;
        if input.is_open() {
            *input = Input::fed();
        }
        Ok(())
    }

    /// Empties a port that gathers its output in memory.
    "%clear-output!" fn clear_output<'h>(_cx: Cx<'h>, port: Value<'h>) -> Outcome<'h, ()> {
        output_of(port)?.clear_gathered();
        Ok(())
    }

    /// Returns the offset in bytes of a port that is not driven, or `#f` if it has none.
    "%port-position" fn position<'h>(_cx: Cx<'h>, port: &'h Port) -> Option<i64> {
        let position = match (&port.medium, &port.stream) {
            (Medium::Console, _) | (_, Stream::Both(..)) => None,
            (_, Stream::Input(input)) => input.borrow_mut().position(),
            (_, Stream::Output(output)) => output.borrow_mut().position(),
        };
        position?.try_into().ok()
    }

    /// Moves a port that has a position to the offset `to`. Returns whether that is valid.
    "%set-port-position!" fn set_position<'h>(_cx: Cx<'h>, port: &'h Port, to: Value<'h>) -> Outcome<'h, bool> {
        let Some(to) = to.as_fixnum().and_then(|to| u64::try_from(to).ok()) else { return Ok(false) };
        let moved = match &port.stream {
            Stream::Input(input) if input.borrow().is_open() => input.borrow_mut().seek(to),
            Stream::Output(output) if output.borrow().is_open() => {
                output.borrow_mut().flush()?;
                output.borrow_mut().seek(to, port.content)
            }
            _ => return Err(closed()),
        };
        match moved {
            Err(error) if error.kind() == std::io::ErrorKind::InvalidInput => Ok(false),
            moved => moved.map(|()| true).map_err(|error| Fault::new(ConditionKind::File, port::reason(&error), &[])),
        }
    }

    /// Returns a decoder for a codec and a mode of handling errors.
    "%make-decoder" fn make_decoder<'h>(cx: Cx<'h>, codec: Symbol<'h>, joins_endings: bool, mode: Symbol<'h>) -> Outcome<'h> {
        let decoder = Decoder::new(choose(cx, CODECS, codec)?, joins_endings, choose(cx, ERROR_MODES, mode)?);
        Ok(cx.foreign(RefCell::new(Decoding { decoder, text: String::new() }), size_of::<Decoding>()))
    }

    /// Gives `decoder` a bytevector or the end of file, and returns how many bytes of text it then has. `#f` for
    /// a fault.
    "%decode!" fn decode<'h>(_cx: Cx<'h>, decoder: &'h RefCell<Decoding>, chunk: Value<'h>) -> Option<usize> {
        let Decoding { decoder, text } = &mut *decoder.borrow_mut();
        if let Some(bytes) = chunk.as_bytes().filter(|bytes| !bytes.cells().is_empty()) {
            decoder.receive(bytes.cells().iter().map(Cell::get));
        }
        *text = decoder.decode(chunk == Value::EOF).ok()?;
        Some(text.len())
    }

    /// Takes the text of `decoder`.
    "%take-decoded!" fn take_decoded<'h>(_cx: Cx<'h>, decoder: &'h RefCell<Decoding>) -> String {
        std::mem::take(&mut decoder.borrow_mut().text)
    }

    /// Returns the bytes of `string`, or a character of it that the codec lacks.
    "%encode" fn encode<'h>(cx: Cx<'h>, string: Text<'h>, codec: Symbol<'h>, ending: Text<'h>, mode: Symbol<'h>) -> Outcome<'h> {
        let (codec, mode) = (choose(cx, CODECS, codec)?, choose(cx, ERROR_MODES, mode)?);
        Ok(match transcode::encode(&string.to_string(), codec, &ending.to_string(), mode) {
            Ok(bytes) => cx.bytes_from(&bytes)?.into(),
            Err(lacking) => Value::char(lacking),
        })
    }

    /// Returns a bytevector of the bytes that can be had from `port` at once, waiting for at least one.
    ///
    /// `(get-bytevector-some (open-bytevector-input-port #vu8(1 2)))` => `#u8(1 2)`
    "get-bytevector-some" fn get_bytevector_some<'h>(cx: Cx<'h>, port: Value<'h>) -> Outcome<'h> {
        let mut reader = Reader::open(cx, Some(port), Content::Bytes)?;
        let bytes: Bytes = cx.bytes_from(reader.bytes()?)?;
        reader.input.take_bytes(bytes.cells().len());
        Ok(if bytes.cells().is_empty() { reader.end() } else { bytes.into() })
    }

    /// Returns a bytevector of all the bytes that are left in `port`, or the end-of-file object if none is.
    ///
    /// `(get-bytevector-all (open-bytevector-input-port #vu8(1 2)))` => `#u8(1 2)`
    "get-bytevector-all" fn get_bytevector_all<'h>(cx: Cx<'h>, port: Value<'h>) -> Outcome<'h> {
        super::input::read_bytevector(cx, usize::MAX, Some(port))
    }

    /// Returns a string of all the text that is left in `port`, or the end-of-file object if none is.
    ///
    /// `(get-string-all (open-string-input-port "a b"))` => `"a b"`
    "get-string-all" fn get_string_all<'h>(cx: Cx<'h>, port: Value<'h>) -> Outcome<'h> {
        let mut reader = Reader::open(cx, Some(port), Content::Text)?;
        reader.take_until(|_| None)?.unwrap_or_else(|| Ok(reader.end()))
    }

    /// Returns the text up to the next linefeed, and moves past that. A port with a transcoder has other
    /// endings as that says; a file from `open-input-file`, or the console, has those of `read-line`.
    ///
    /// `(get-line (open-string-input-port "one\ntwo"))` => `"one"`
    "get-line" fn get_line<'h>(cx: Cx<'h>, port: Value<'h>) -> Outcome<'h> {
        if port.as_foreign::<Port>().is_some_and(|port| matches!(port.medium, Medium::File(_) | Medium::Console)) {
            return super::input::read_line(cx, Some(port));
        }
        let mut reader = Reader::open(cx, Some(port), Content::Text)?;
        let Some(line) = reader.take_until(|text| memchr::memchr(b'\n', text.as_bytes()))? else { return Ok(reader.end()) };
        if reader.input.has_text() {
            reader.input.take_text(1);
        }
        line
    }
}
