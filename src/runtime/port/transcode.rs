//! R6RS's transcoders: a codec, a way to end lines, and what to do about what the codec cannot take.

use super::encoding::{Encoding, Piece};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Codec {
    Latin1,
    Utf8,
    /// Written with the most significant byte first, and read so unless a byte-order mark says otherwise.
    Utf16,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnError {
    Ignore,
    Raise,
    Replace,
}

/// Turns bytes into text as they arrive.
pub struct Decoder {
    codec: Codec,
    on_error: OnError,
    /// Every kind of line ending becomes a linefeed.
    joins_endings: bool,
    /// `None` while a byte-order mark may still come.
    encoding: Option<Encoding>,
    /// What has arrived, and how much of that has been decoded.
    bytes: Vec<u8>,
    taken: usize,
    is_after_return: bool,
}

/// Bytes that are no character, which have now been passed.
pub struct Malformed;

impl Decoder {
    pub fn new(codec: Codec, joins_endings: bool, on_error: OnError) -> Self {
        let (encoding, bytes) = (None, Vec::new());
        Decoder { codec, on_error, joins_endings, encoding, bytes, taken: 0, is_after_return: false }
    }

    pub fn receive(&mut self, bytes: impl Iterator<Item = u8>) {
        self.bytes.drain(..std::mem::take(&mut self.taken));
        self.bytes.extend(bytes);
    }

    /// The text that has arrived whole, up to the next fault that must be raised.
    pub fn decode(&mut self, has_ended: bool) -> Result<String, Malformed> {
        let mut text = String::new();
        if self.codec == Codec::Latin1 {
            text.extend(self.bytes.drain(..).map(char::from));
        } else if let Some(encoding) = self.settle_encoding(has_ended) {
            while self.taken < self.bytes.len() {
                let length = match encoding.decode(&self.bytes[self.taken..], &mut text) {
                    Piece::Text(length) => {
                        self.taken += length;
                        continue;
                    }
                    Piece::Malformed(length) => length,
                    Piece::Incomplete if has_ended => self.bytes.len() - self.taken,
                    Piece::Incomplete => break,
                };
                if self.on_error == OnError::Raise && !text.is_empty() {
                    break;
                }
                self.taken += length;
                match self.on_error {
                    OnError::Ignore => {}
                    OnError::Raise => return Err(Malformed),
                    OnError::Replace => text.push(char::REPLACEMENT_CHARACTER),
                }
            }
        }
        Ok(if self.joins_endings { self.with_linefeeds(text) } else { text })
    }

    fn settle_encoding(&mut self, has_ended: bool) -> Option<Encoding> {
        if self.encoding.is_none() && !self.bytes.is_empty() {
            let (marked, mark_bytes) = Encoding::at_start(&self.bytes, has_ended)?;
            (self.encoding, self.taken) = match (self.codec, marked) {
                (Codec::Utf8, Encoding::Utf8) | (Codec::Utf16, Encoding::Utf16 { .. }) => {
                    (Some(marked), mark_bytes)
                }
                (Codec::Utf16, _) => (Some(Encoding::Utf16 { is_big_endian: true }), 0),
                _ => (Some(Encoding::Utf8), 0),
            };
        }
        self.encoding
    }

    fn with_linefeeds(&mut self, text: String) -> String {
        // These are the last bytes of the three other endings.
        if !self.is_after_return && memchr::memchr3(b'\r', 0x85, 0xa8, text.as_bytes()).is_none() {
            return text;
        }
        let joined =
            text.chars().filter_map(|c| match (std::mem::replace(&mut self.is_after_return, c == '\r'), c) {
                (true, '\n' | '\u{85}') => None,
                (_, '\r' | '\u{85}' | '\u{2028}') => Some('\n'),
                _ => Some(c),
            });
        joined.collect()
    }
}

/// The bytes of `text`, with `ending` for each linefeed. Fails with a character that the codec lacks.
pub fn encode(text: &str, codec: Codec, ending: &str, on_error: OnError) -> Result<Vec<u8>, char> {
    let text = text.replace('\n', ending);
    match codec {
        Codec::Utf8 => Ok(text.into_bytes()),
        Codec::Utf16 => Ok(text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        Codec::Latin1 => (text.chars())
            .filter_map(|c| match (u8::try_from(c), on_error) {
                (Ok(byte), _) => Some(Ok(byte)),
                (_, OnError::Ignore) => None,
                (_, OnError::Raise) => Some(Err(c)),
                (_, OnError::Replace) => Some(Ok(b'?')),
            })
            .collect(),
    }
}
