//! Characters to tokens: R7RS section 7.1.1, and what R6RS adds. Looks at most one character ahead.
//!
//! `build/sexp.rs` compiles this file too, with `error` and `spelling`, so these use little else.

use std::ops::Range;

use super::error::{Problem, ReadError};
use super::spelling::{self, is_constituent, is_delimiter, is_space};
use crate::base::number::Number;

/// Text that may arrive a piece at a time.
pub trait Input {
    /// Some of the unread text; empty only at the end. Waits only if there is none at hand.
    fn fill(&mut self) -> &str;

    /// Takes `bytes` bytes from the front of what `fill` gave.
    fn consume(&mut self, bytes: usize);

    /// Whether a U+FFFD in the text stands for bytes that were not UTF-8.
    fn is_lossy(&self) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracket {
    Round,
    Square,
    Vector,
    Bytes,
}

impl Bracket {
    pub fn opener(self) -> &'static str {
        match self {
            Bracket::Round => "(",
            Bracket::Square => "[",
            Bracket::Vector => "#(",
            Bracket::Bytes => "#u8(",
        }
    }

    pub fn closer(self) -> char {
        if self == Bracket::Square { ']' } else { ')' }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abbreviation {
    Quote,
    Quasiquote,
    Unquote,
    UnquoteSplicing,
    Syntax,
    Quasisyntax,
    Unsyntax,
    UnsyntaxSplicing,
}

impl Abbreviation {
    pub fn keyword(self) -> &'static str {
        match self {
            Abbreviation::Quote => "quote",
            Abbreviation::Quasiquote => "quasiquote",
            Abbreviation::Unquote => "unquote",
            Abbreviation::UnquoteSplicing => "unquote-splicing",
            Abbreviation::Syntax => "syntax",
            Abbreviation::Quasisyntax => "quasisyntax",
            Abbreviation::Unsyntax => "unsyntax",
            Abbreviation::UnsyntaxSplicing => "unsyntax-splicing",
        }
    }
}

/// A token that gives structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Open(Bracket),
    Close(char),
    Dot,
    Abbreviation(Abbreviation),
    DatumComment,
    Label(u64),
    Reference(u64),
}

/// A datum with no data inside it.
pub enum Atom<'t> {
    Bool(bool),
    Number(Number),
    Char(char),
    String(&'t str),
    Symbol(&'t str),
    Bytes(Vec<u8>),
}

pub enum Lexeme<'t> {
    Atom(Atom<'t>),
    Mark(Mark),
    /// Also a directive such as `#!fold-case`.
    Comment,
    End,
}

/// A lexeme whose text, if it has one, is in `Lexer::text`.
enum Scanned {
    String,
    Symbol,
    Other(Lexeme<'static>),
}

impl From<Mark> for Scanned {
    fn from(mark: Mark) -> Self {
        Scanned::Other(Lexeme::Mark(mark))
    }
}

impl From<Atom<'static>> for Scanned {
    fn from(atom: Atom<'static>) -> Self {
        Scanned::Other(Lexeme::Atom(atom))
    }
}

/// The keywords of Guile's `use-modules`, which are read as symbols. There are no others.
const MODULE_OPTIONS: [&str; 5] = ["#:select", "#:hide", "#:prefix", "#:renamer", "#:version"];

const COMMENT: Scanned = Scanned::Other(Lexeme::Comment);

pub struct Lexer<I> {
    input: I,
    /// Whether names are folded to lower case. `#!fold-case` and `#!no-fold-case` change it.
    pub fold_case: bool,
    /// Where the current token starts, and how far the input has been read.
    start: usize,
    offset: usize,
    text: String,
}

impl<I: Input> Lexer<I> {
    /// Places are counted from `offset`.
    pub fn new(input: I, offset: usize, fold_case: bool) -> Self {
        Lexer { input, fold_case, start: offset, offset, text: String::new() }
    }

    /// The place of the latest token, as far as it was read.
    pub(super) fn place(&self) -> Range<usize> {
        self.start..self.offset
    }

    #[inline]
    pub(super) fn next_lexeme(&mut self) -> Result<(Lexeme<'_>, Range<usize>), ReadError> {
        let lexeme = match self.scan()? {
            Scanned::String => Lexeme::Atom(Atom::String(&self.text)),
            Scanned::Symbol => Lexeme::Atom(Atom::Symbol(&self.text)),
            Scanned::Other(lexeme) => lexeme,
        };
        Ok((lexeme, self.place()))
    }

    #[inline]
    fn scan(&mut self) -> Result<Scanned, ReadError> {
        let next = self.advance_while::<false>(is_space);
        self.start = self.offset;
        self.text.clear();
        let Some(first) = next else { return Ok(Scanned::Other(Lexeme::End)) };
        if first != '#' && is_constituent(first) {
            return self.word();
        }
        self.skip(first);
        Ok(match first {
            '(' => Mark::Open(Bracket::Round).into(),
            '[' => Mark::Open(Bracket::Square).into(),
            ')' | ']' => Mark::Close(first).into(),
            '\'' => Mark::Abbreviation(Abbreviation::Quote).into(),
            '`' => Mark::Abbreviation(Abbreviation::Quasiquote).into(),
            ',' if self.eat('@') => Mark::Abbreviation(Abbreviation::UnquoteSplicing).into(),
            ',' => Mark::Abbreviation(Abbreviation::Unquote).into(),
            '"' => self.quoted('"').map(|()| Scanned::String)?,
            '|' => self.quoted('|').map(|()| Scanned::Symbol)?,
            ';' => self.rest_of_line(),
            '#' => self.after_hash()?,
            _ => {
                self.check_decoded(first)?;
                return Err(Problem::StrayCharacter(first).at(self.place()));
            }
        })
    }

    fn peek(&mut self) -> Option<char> {
        self.input.fill().chars().next()
    }

    fn skip(&mut self, c: char) {
        self.input.consume(c.len_utf8());
        self.offset += c.len_utf8();
    }

    fn take(&mut self) -> Option<char> {
        self.peek().inspect(|&c| self.skip(c))
    }

    fn eat(&mut self, c: char) -> bool {
        self.peek().filter(|&next| next == c).inspect(|_| self.skip(c)).is_some()
    }

    /// Passes the characters that `wanted` accepts, adding them to `text` if `KEEP`. Peeks at the next.
    #[inline]
    fn advance_while<const KEEP: bool>(&mut self, wanted: impl Fn(char) -> bool) -> Option<char> {
        loop {
            let piece = self.input.fill();
            let stop = piece.char_indices().find(|&(_, c)| !wanted(c));
            let length = stop.map_or(piece.len(), |(at, _)| at);
            if KEEP {
                self.text.push_str(&piece[..length]);
            }
            self.input.consume(length);
            self.offset += length;
            if stop.is_some() || length == 0 {
                return stop.map(|(_, c)| c);
            }
        }
    }

    /// Refuses `c`, which was just taken, if it stands for bytes that were not UTF-8.
    fn check_decoded(&self, c: char) -> Result<(), ReadError> {
        if c == char::REPLACEMENT_CHARACTER && self.input.is_lossy() {
            return Err(Problem::NotUtf8.at(self.offset - c.len_utf8()..self.offset));
        }
        Ok(())
    }

    fn rest_of_line(&mut self) -> Scanned {
        self.advance_while::<false>(|c| c != '\n' && c != '\r');
        COMMENT
    }

    /// Adds everything up to the next delimiter to `text`.
    #[inline]
    fn rest_of_word(&mut self) -> Result<(), ReadError> {
        match self.advance_while::<true>(is_constituent) {
            Some(c) if !is_delimiter(c) => {
                self.skip(c);
                self.check_decoded(c)?;
                Err(Problem::StrayCharacter(c).at(self.offset - c.len_utf8()..self.offset))
            }
            _ => Ok(()),
        }
    }

    fn number(&self) -> Result<Option<Number>, ReadError> {
        Number::try_parse(&self.text, 10).map_err(|_| Problem::HugeNumber.at(self.place()))
    }

    /// A number, a symbol or a dot. Whatever is no number is a symbol, so `1+` is one.
    #[inline]
    fn word(&mut self) -> Result<Scanned, ReadError> {
        self.rest_of_word()?;
        if self.peek() == Some(';') && spelling::ends_in_hex_escape(&self.text) {
            return self.escaped_symbol();
        }
        if spelling::starts_like_number(&self.text) {
            if self.peek() == Some('|') && self.number()?.is_some() {
                self.skip('|');
                self.text.push('|');
                self.rest_of_word()?;
                let number =
                    self.number()?.ok_or_else(|| Problem::BadNumber(self.text.clone()).at(self.place()))?;
                return Ok(Atom::Number(number).into());
            }
            if let Some(number) = self.number()? {
                return Ok(Atom::Number(number).into());
            } else if self.text == "." {
                return Ok(Mark::Dot.into());
            } else if spelling::is_fraction(&self.text) {
                return Err(Problem::BadNumber(self.text.clone()).at(self.place()));
            }
        }
        if self.fold_case {
            self.text = crate::base::unicode::fold_text(&self.text);
        }
        Ok(Scanned::Symbol)
    }

    /// The rest of a symbol with escapes like `\x41;`, the first of which is read up to its `;`.
    #[cold]
    fn escaped_symbol(&mut self) -> Result<Scanned, ReadError> {
        let mut name = String::new();
        while spelling::ends_in_hex_escape(&self.text) && self.eat(';') {
            let (before, digits) = self.text.rsplit_once("\\x").unwrap_or_default();
            let escape = self.offset - digits.len() - "\\x;".len()..self.offset;
            name.push_str(before);
            name.push(spelling::char_from_hex(digits).ok_or_else(|| Problem::BadHexEscape.at(escape))?);
            self.text.clear();
            self.rest_of_word()?;
        }
        self.text.insert_str(0, &name);
        Ok(Scanned::Symbol)
    }

    /// Reads a string or a `|symbol|` into `text`. Every line ending in it becomes one newline.
    /// A fault inside it is reported at its end, so that whoever reads on is not inside the quotes.
    fn quoted(&mut self, quote: char) -> Result<(), ReadError> {
        let unclosed = |start| Problem::UnclosedQuote(quote).at(start..start + 1);
        let mut outcome = Ok(());
        loop {
            self.advance_while::<true>(|c| {
                c != quote && !matches!(c, '\\' | '\r' | char::REPLACEMENT_CHARACTER)
            });
            let Some(next) = self.take() else { return outcome.and(Err(unclosed(self.start))) };
            match next {
                c if c == quote => return outcome,
                '\r' => {
                    self.eat('\n');
                    self.text.push('\n');
                }
                '\\' => match self.escape() {
                    Err(_) if self.peek().is_none() => {}
                    result => outcome = outcome.and(result),
                },
                c => {
                    outcome = outcome.and(self.check_decoded(c));
                    self.text.push(c);
                }
            }
        }
    }

    /// What follows a backslash between quotes.
    fn escape(&mut self) -> Result<(), ReadError> {
        let is_blank = |c| c == ' ' || c == '\t';
        let start = self.offset - 1;
        let c = match self.peek() {
            Some(c @ ('x' | 'X')) => {
                self.skip(c);
                let before = self.text.len();
                self.advance_while::<true>(|c| c.is_ascii_hexdigit());
                let c = spelling::char_from_hex(&self.text[before..]);
                self.text.truncate(before);
                let ended = self.eat(';');
                c.filter(|_| ended).ok_or_else(|| Problem::BadHexEscape.at(start..self.offset))?
            }
            Some(' ' | '\t' | '\r' | '\n') => {
                self.advance_while::<false>(is_blank);
                let carriage_return = self.eat('\r');
                if !self.eat('\n') && !carriage_return {
                    return Err(Problem::BadEscape.at(start..start + 2));
                }
                self.advance_while::<false>(is_blank);
                return Ok(());
            }
            _ => self
                .take()
                .and_then(spelling::unescape)
                .ok_or_else(|| Problem::BadEscape.at(start..self.offset))?,
        };
        self.text.push(c);
        Ok(())
    }

    fn after_hash(&mut self) -> Result<Scanned, ReadError> {
        let Some(c) = self.peek().filter(|c| "(;'`,|\\!".contains(*c)) else { return self.hash_word() };
        self.skip(c);
        Ok(match c {
            '(' => Mark::Open(Bracket::Vector).into(),
            ';' => Mark::DatumComment.into(),
            '\'' => Mark::Abbreviation(Abbreviation::Syntax).into(),
            '`' => Mark::Abbreviation(Abbreviation::Quasisyntax).into(),
            ',' if self.eat('@') => Mark::Abbreviation(Abbreviation::UnsyntaxSplicing).into(),
            ',' => Mark::Abbreviation(Abbreviation::Unsyntax).into(),
            '|' => self.block_comment()?,
            '\\' => Atom::Char(self.character()?).into(),
            _ => self.directive()?,
        })
    }

    /// A boolean, a number with a prefix, a datum label, `#u8(`, `#lang` or an option of `use-modules`.
    fn hash_word(&mut self) -> Result<Scanned, ReadError> {
        self.text.push('#');
        self.advance_while::<true>(|c| c.is_ascii_digit());
        if let Ok(label) = self.text[1..].parse() {
            if self.eat('=') {
                return Ok(Mark::Label(label).into());
            } else if self.eat('#') {
                return Ok(Mark::Reference(label).into());
            }
        }
        self.rest_of_word()?;
        let is = |name: &str| self.text.eq_ignore_ascii_case(name);
        if is("#t") || is("#true") {
            Ok(Atom::Bool(true).into())
        } else if is("#f") || is("#false") {
            Ok(Atom::Bool(false).into())
        } else if is("#lang") {
            self.language()
        } else if (is("#u8") || is("#vu8")) && self.eat('(') {
            Ok(Mark::Open(Bracket::Bytes).into())
        } else if MODULE_OPTIONS.contains(&self.text.as_str()) {
            Ok(Scanned::Symbol)
        } else if let Some(number) = self.number()? {
            Ok(Atom::Number(number).into())
        } else if self.text[1..].starts_with(|c: char| "bodxei".contains(c.to_ascii_lowercase())) {
            Err(Problem::BadNumber(self.text.clone()).at(self.place()))
        } else {
            Err(Problem::UnknownSyntax(self.text.clone()).at(self.place()))
        }
    }

    fn block_comment(&mut self) -> Result<Scanned, ReadError> {
        let mut depth = 1_usize;
        while depth > 0 {
            self.advance_while::<false>(|c| c != '|' && c != '#');
            match self.take() {
                Some('|') if self.eat('#') => depth -= 1,
                Some('#') if self.eat('|') => depth += 1,
                Some(_) => {}
                None => return Err(Problem::UnclosedComment.at(self.start..self.start + 2)),
            }
        }
        Ok(COMMENT)
    }

    fn character(&mut self) -> Result<char, ReadError> {
        let first = self.take().ok_or_else(|| Problem::UnknownCharacter(String::new()).at(self.place()))?;
        self.check_decoded(first)?;
        if first == '\r' && self.eat('\n') {
            return Ok('\n');
        } else if is_delimiter(first) {
            return Ok(first);
        }
        self.text.push(first);
        self.rest_of_word()?;
        if self.text.len() == first.len_utf8() {
            return Ok(first);
        } else if self.fold_case {
            self.text.make_ascii_lowercase();
        }
        spelling::named_char(&self.text)
            .ok_or_else(|| Problem::UnknownCharacter(self.text.clone()).at(self.place()))
    }

    /// What follows `#!`.
    fn directive(&mut self) -> Result<Scanned, ReadError> {
        if self.start == 0 && matches!(self.peek(), Some('/' | ' ')) {
            return Ok(self.rest_of_line());
        }
        self.rest_of_word()?;
        match self.text.to_ascii_lowercase().as_str() {
            "fold-case" => self.fold_case = true,
            "no-fold-case" => self.fold_case = false,
            "r7rs" | "r6rs" | "chezscheme" => {}
            _ => return Err(Problem::UnknownSyntax(format!("#!{}", self.text)).at(self.place())),
        }
        Ok(COMMENT)
    }

    /// What follows `#lang`, which DrRacket puts at the top of the Scheme files that it saves.
    fn language(&mut self) -> Result<Scanned, ReadError> {
        self.text.clear();
        self.advance_while::<true>(|c| !matches!(c, '\n' | '\r' | ';'));
        match self.text.trim() {
            "r5rs" => self.fold_case = true,
            "sicp" | "planet neil/sicp" | "r6rs" | "r7rs" => {}
            other => return Err(Problem::OtherLanguage(other.to_string()).at(self.place())),
        }
        Ok(COMMENT)
    }
}
