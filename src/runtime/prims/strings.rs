//! Making, indexing, copying and converting strings. Latin-1 text is moved a block at a time.

use std::cell::Cell;
use std::ops::Range;

use super::declare::{FromValue, primitives};
use super::sequence::{PAIR_BYTES, destination, elements, select};
use crate::runtime::heap::{Bytes, Chars, Text, Value, Vector, copy_cells, is_ascii};
use crate::runtime::vm::{Cx, Fault, Outcome};

/// A new string of `values`, which must all be characters.
#[inline]
fn from_values<'h>(cx: Cx<'h>, values: impl ExactSizeIterator<Item = Value<'h>>) -> Outcome<'h, Text<'h>> {
    let (text, bytes) = cx.latin1_text(values.len())?;
    let mut values = values.enumerate();
    while let Some((index, value)) = values.next() {
        let c = char::convert(value)?;
        let Ok(byte) = u8::try_from(c) else {
            let chars = text.widen(cx)?;
            chars[index].set(c);
            values.try_for_each(|(index, value)| char::convert(value).map(|c| chars[index].set(c)))?;
            break;
        };
        bytes[index].set(byte);
    }
    Ok(text)
}

fn fill_range<'h>(cx: Cx<'h>, string: Text<'h>, range: Range<usize>, c: char) -> Outcome<'h, ()> {
    match (string.storage(), u8::try_from(c)) {
        (Chars::Latin1(bytes), Ok(byte)) => bytes[range].iter().for_each(|cell| cell.set(byte)),
        _ => string.widen(cx)?[range].iter().for_each(|cell| cell.set(c)),
    }
    Ok(())
}

/// Copies `source` of `from` to `place` of `to`, a range as long. The two may overlap.
#[inline]
fn copy<'h>(
    cx: Cx<'h>,
    to: Text<'h>,
    place: Range<usize>,
    from: Text<'h>,
    source: Range<usize>,
) -> Outcome<'h, ()> {
    match (to.storage(), from.storage()) {
        (Chars::Latin1(to), Chars::Latin1(from)) => copy_cells(&to[place], &from[source]),
        (Chars::Utf32(to), Chars::Utf32(from)) => copy_cells(&to[place], &from[source]),
        (Chars::Utf32(to), Chars::Latin1(from)) => {
            to[place].iter().zip(&from[source]).for_each(|(to, from)| to.set(from.get().into()));
        }
        (Chars::Latin1(_), Chars::Utf32(_)) => {
            place.zip(from.range(source)).try_for_each(|(index, c)| to.set(cx, index, c))?;
        }
    }
    Ok(())
}

primitives! {
    /// Returns whether `object` is a string.
    ///
    /// `(string? "tail")` => `#t`
    "string?" fn is_string<'h>(_cx: Cx<'h>, object: Value<'h>) -> bool {
        object.as_text().is_some()
    }

    /// Returns a new string of `k` characters, each of them `fill`, or a space.
    ///
    /// `(make-string 3 #\z)` => `"zzz"`
    "make-string" fn make_string<'h>(cx: Cx<'h>, k: usize, fill: Option<char>) -> Outcome<'h, Text<'h>> {
        let fill = fill.unwrap_or(' ');
        let string = if u8::try_from(fill).is_ok() { cx.latin1_text(k)?.0 } else { cx.utf32_text(k)?.0 };
        fill_range(cx, string, 0..k, fill)?;
        Ok(string)
    }

    /// Returns a new string of its arguments, which are characters.
    ///
    /// `(string #\h #\i)` => `"hi"`
    "string" fn string<'h>(cx: Cx<'h>, chars: &[Value<'h>]) -> Outcome<'h, Text<'h>> {
        from_values(cx, chars.iter().copied())
    }

    /// Returns the number of characters in `string`.
    ///
    /// `(string-length "naïve")` => `5`
    "string-length" fn string_length<'h>(_cx: Cx<'h>, string: Text<'h>) -> usize {
        string.len()
    }

    /// Returns character `k` of `string`, counting from zero, in constant time.
    ///
    /// `(string-ref "tail" 1)` => `#\a`
    "string-ref" fn string_ref<'h>(_cx: Cx<'h>, string: Text<'h>, k: usize) -> Outcome<'h, char> {
        string.get(k).ok_or_else(|| Fault::out_of_range(k, string.len()))
    }

    /// Stores `c` as character `k` of `string`.
    ///
    /// `(let ((s (string-copy "tail"))) (string-set! s 0 #\s) s)` => `"sail"`
    "string-set!" fn string_set<'h>(cx: Cx<'h>, string: Text<'h>, k: usize, c: char) -> Outcome<'h, ()> {
        if k >= string.len() {
            return Err(Fault::out_of_range(k, string.len()));
        }
        Ok(string.set(cx, k, c)?)
    }

    /// Returns a new string of the characters of `string`, from `start` up to `end`, or to its end.
    ///
    /// `(substring "recursion" 2 5)` => `"cur"`
    "substring" fn substring<'h>(
        cx: Cx<'h>,
        string: Text<'h>,
        start: usize,
        end: Option<usize>,
    ) -> Outcome<'h, Text<'h>> {
        string_copy(cx, string, Some(start), end)
    }

    /// Returns a new string of the characters of `string`, from `start` up to `end`.
    ///
    /// `(string-copy "recursion" 2)` => `"cursion"`
    "string-copy" pub(super) fn string_copy<'h>(
        cx: Cx<'h>,
        string: Text<'h>,
        start: Option<usize>,
        end: Option<usize>,
    ) -> Outcome<'h, Text<'h>> {
        let range = select(start, end, string.len())?;
        Ok(match string.storage() {
            Chars::Latin1(bytes) => cx.latin1_text_from(range.len(), [&bytes[range]])?,
            Chars::Utf32(chars) => cx.text_from_chars(chars[range].iter().map(Cell::get))?,
        })
    }

    /// Returns a new string of the characters of all the `strings`.
    ///
    /// `(string-append "tail" " " "call")` => `"tail call"`
    "string-append" fn string_append<'h>(cx: Cx<'h>, strings: &[Value<'h>]) -> Outcome<'h, Text<'h>> {
        let (mut length, mut narrow) = (0, true);
        for &string in strings {
            let string = Text::convert(string)?;
            length += string.len();
            narrow &= string.latin1().is_some();
        }
        let parts = strings.iter().filter_map(|string| string.as_text());
        if narrow {
            return Ok(cx.latin1_text_from(length, parts.filter_map(Text::latin1))?);
        }
        let (result, mut at) = (cx.utf32_text(length)?.0, 0);
        for part in parts {
            copy(cx, result, at..at + part.len(), part, 0..part.len())?;
            at += part.len();
        }
        Ok(result)
    }

    /// Copies the characters of `from`, from `start` up to `end`, into `to` at index `at`. The two may
    /// overlap.
    ///
    /// `(let ((s (string-copy "abcd"))) (string-copy! s 1 "XY") s)` => `"aXYd"`
    "string-copy!" fn string_copy_into<'h>(
        cx: Cx<'h>,
        to: Text<'h>,
        at: usize,
        from: Text<'h>,
        start: Option<usize>,
        end: Option<usize>,
    ) -> Outcome<'h, ()> {
        let source = select(start, end, from.len())?;
        copy(cx, to, destination(at, source.len(), to.len())?, from, source)
    }

    /// Stores `fill` in `string`, from `start` up to `end`.
    ///
    /// `(let ((s (string-copy "abcd"))) (string-fill! s #\- 1 3) s)` => `"a--d"`
    "string-fill!" fn string_fill<'h>(
        cx: Cx<'h>,
        string: Text<'h>,
        fill: char,
        start: Option<usize>,
        end: Option<usize>,
    ) -> Outcome<'h, ()> {
        fill_range(cx, string, select(start, end, string.len())?, fill)
    }

    /// Returns a new list of the characters of `string`, from `start` up to `end`.
    ///
    /// `(string->list "abc" 1)` => `(#\b #\c)`
    "string->list" fn string_to_list<'h>(
        cx: Cx<'h>,
        string: Text<'h>,
        start: Option<usize>,
        end: Option<usize>,
    ) -> Outcome<'h> {
        let range = select(start, end, string.len())?;
        cx.check_room(range.len(), PAIR_BYTES)?;
        Ok(cx.list(string.range(range).map(Value::char)))
    }

    /// Returns a new string of the characters in `list`.
    ///
    /// `(list->string '(#\a #\b))` => `"ab"`
    "list->string" fn list_to_string<'h>(cx: Cx<'h>, list: Value<'h>) -> Outcome<'h, Text<'h>> {
        from_values(cx, elements(cx, list)?)
    }

    /// Returns a new vector of the characters of `string`, from `start` up to `end`.
    ///
    /// `(string->vector "abc" 1)` => `#(#\b #\c)`
    "string->vector" fn string_to_vector<'h>(
        cx: Cx<'h>,
        string: Text<'h>,
        start: Option<usize>,
        end: Option<usize>,
    ) -> Outcome<'h, Vector<'h>> {
        Ok(cx.vector(string.range(select(start, end, string.len())?).map(Value::char))?)
    }

    /// Returns a new string of the characters in `vector`, from `start` up to `end`.
    ///
    /// `(vector->string #(#\a #\b #\c) 0 2)` => `"ab"`
    "vector->string" fn vector_to_string<'h>(
        cx: Cx<'h>,
        vector: Vector<'h>,
        start: Option<usize>,
        end: Option<usize>,
    ) -> Outcome<'h, Text<'h>> {
        from_values(cx, vector.range(select(start, end, vector.len())?))
    }

    /// Returns a new bytevector of the characters of `string`, from `start` up to `end`, in UTF-8.
    ///
    /// `(string->utf8 "aλ")` => `#u8(97 206 187)`
    "string->utf8" fn string_to_utf8<'h>(
        cx: Cx<'h>,
        string: Text<'h>,
        start: Option<usize>,
        end: Option<usize>,
    ) -> Outcome<'h, Bytes<'h>> {
        let range = select(start, end, string.len())?;
        let Some(ascii) = string.latin1().map(|bytes| &bytes[range.clone()]).filter(|bytes| is_ascii(bytes)) else {
            return Ok(cx.bytes_from(string.range(range).collect::<String>().as_bytes())?);
        };
        let bytes = cx.bytes(ascii.len(), 0)?;
        copy_cells(bytes.cells(), ascii);
        Ok(bytes)
    }

    /// Returns the string that the bytes of `bytevector`, from `start` up to `end`, spell in UTF-8. Bytes
    /// that are not UTF-8 are an error.
    ///
    /// `(utf8->string #u8(97 206 187))` => `"aλ"`
    "utf8->string" fn utf8_to_string<'h>(
        cx: Cx<'h>,
        bytevector: Bytes<'h>,
        start: Option<usize>,
        end: Option<usize>,
    ) -> Outcome<'h, Text<'h>> {
        let bytes = &bytevector.cells()[select(start, end, bytevector.cells().len())?];
        if is_ascii(bytes) {
            return Ok(cx.latin1_text_from(bytes.len(), [bytes])?);
        }
        let text = String::from_utf8(bytes.iter().map(Cell::get).collect()).map_err(|error| {
            let index = start.unwrap_or(0) + error.utf8_error().valid_up_to();
            Fault::error(format!("the bytes at index {index} are not UTF-8"), &[])
        })?;
        Ok(cx.text(&text)?)
    }
}
