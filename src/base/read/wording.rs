//! How each fault in text is worded.

use std::fmt;
use std::sync::Arc;

use super::error::{Problem, ReadError};
use super::parser::MAX_DEPTH;
use super::spelling::{is_curly_quote, named_char};
use crate::base::source::{Diagnostic, SourceFile, Span};

impl Problem {
    fn label(&self) -> &'static str {
        match self {
            Problem::Unclosed(_) | Problem::UnclosedQuote(_) | Problem::UnclosedComment => "opened here",
            Problem::EndBeforeDatum | Problem::MissingDatum => "a datum must follow this",
            Problem::SecondTail => "this is the second",
            _ => "",
        }
    }

    fn hint(&self) -> Option<String> {
        let hint = match self {
            Problem::StrayCloser(_) => "remove it, or look above for a form that ends too early",
            Problem::MisplacedDot => "a dot goes before the last item of a list, as in `(a . b)`",
            Problem::NotUtf8 => "save the file with the encoding UTF-8",
            Problem::StrayCharacter('\u{2018}'..='\u{201b}') => {
                "type a straight `'`; word processors curl them"
            }
            Problem::StrayCharacter(c) if is_curly_quote(*c) => {
                "type a straight `\"`; word processors curl them"
            }
            Problem::StrayCharacter('{' | '}') => "Scheme groups with `( )` or `[ ]`",
            Problem::BadEscape => {
                r#"write `\\` for a backslash; the others are \n \t \r \a \b \" \| and \x41;"#
            }
            Problem::BadHexEscape => {
                r"write a character's code in hexadecimal and then a semicolon, as in `\x3bb;`"
            }
            Problem::UnknownCharacter(name) if named_char(&name.to_lowercase()).is_some() => {
                return Some(format!(
                    "write `#\\{}`, or start the file with `#!fold-case`",
                    name.to_lowercase()
                ));
            }
            Problem::UnknownCharacter(_) => {
                r"characters are written like `#\a`, `#\space`, `#\newline` or `#\x3bb`"
            }
            Problem::UnknownSyntax(text) => match text.as_str() {
                "#vu8" | "#u8" => "a bytevector is written `#u8(1 2 3)`",
                "#s8" | "#u16" | "#s16" | "#u32" | "#s32" | "#u64" | "#s64" | "#f32" | "#f64" => {
                    "only bytevectors have literals; import `(srfi 4)`, and write `(f64vector 1.0)` or the like"
                }
                "#!eof" => "call `(eof-object)`",
                "#!optional" | "#!default" => "give a parameter a default with `(define (f x (y 1)) ...)`",
                "#reader" => {
                    "DrRacket saved this file with a header for a teaching language; delete the header"
                }
                "#:export" | "#:use-module" => "this is for Guile's `define-module`; write `define-library`",
                "#rx" | "#px" | "#hash" | "#hasheq" | "#s" => "this is Racket syntax",
                _ if text.starts_with("#%") => "this is Racket syntax; libraries are loaded with `import`",
                _ if text.starts_with("#:") => "R7RS has no keywords; use a quoted symbol",
                _ => return None,
            },
            Problem::OtherLanguage(_) => {
                "if it uses only Scheme, remove this line; `#lang sicp` and `#lang r7rs` are accepted"
            }
            _ => return None,
        };
        Some(hint.to_string())
    }
}

impl ReadError {
    pub(super) fn diagnose(&self, file: &Arc<SourceFile>) -> Diagnostic {
        let problem = self.problem();
        let mut diagnostic =
            Diagnostic::error(self.to_string()).label(&Span::new(file, self.place()), problem.label());
        if let &Problem::WrongCloser { bracket, opened, .. } = problem {
            let opener = Span::new(file, opened..opened + bracket.opener().len());
            diagnostic = diagnostic.label(&opener, format!("this needs a `{}`", bracket.closer()));
        }
        diagnostic.hints.extend(problem.hint());
        if matches!(problem, Problem::MissingDatum | Problem::EndBeforeDatum) && self.closes_quotation(file) {
            return diagnostic
                .hint("a string is written in double quotes; `'` only quotes the datum after it");
        }
        diagnostic
    }

    /// Whether it is at a `'` that has another before it on its line, as in `'some text'`.
    fn closes_quotation(&self, file: &SourceFile) -> bool {
        let (before, rest) = file.text.split_at(self.place().start);
        rest.starts_with('\'') && before.rsplit('\n').next().is_some_and(|line| line.contains('\''))
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.problem() {
            Problem::Unclosed(bracket) => write!(f, "this `{}` is never closed", bracket.opener()),
            Problem::UnclosedQuote('"') => write!(f, "this string is never closed"),
            Problem::UnclosedQuote(_) => write!(f, "this `|` starts a symbol that is never closed"),
            Problem::UnclosedComment => write!(f, "this `#|` comment is never closed"),
            Problem::EndBeforeDatum => write!(f, "the text ends where a datum should be"),
            Problem::StrayCloser(closer) => write!(f, "this `{closer}` has nothing to close"),
            Problem::WrongCloser { bracket, closer, .. } => {
                write!(f, "`{closer}` does not match `{}`", bracket.opener())
            }
            Problem::OutOfMemory => write!(f, "out of memory"),
            Problem::TooDeep => write!(f, "brackets are nested more than {MAX_DEPTH} deep"),
            Problem::MissingDatum => write!(f, "the list ends where a datum should be"),
            Problem::MisplacedDot => write!(f, "a dot cannot stand here"),
            Problem::SecondTail => write!(f, "only one datum may follow a dot"),
            Problem::NotAByte => write!(f, "a bytevector holds only exact integers from 0 to 255"),
            Problem::RepeatedLabel(label) => write!(f, "the label `#{label}=` is used twice in one datum"),
            Problem::UnknownLabel(label) => write!(f, "`#{label}#` has no `#{label}=` before it"),
            Problem::EmptyLabel(label) => write!(f, "the label `#{label}=` names nothing but itself"),
            Problem::NotUtf8 => write!(f, "the file is not UTF-8"),
            Problem::StrayCharacter(c) if is_curly_quote(*c) => write!(f, "`{c}` is a curly quote"),
            Problem::StrayCharacter(c) if c.is_ascii_graphic() => write!(f, "`{c}` has no meaning in Scheme"),
            Problem::StrayCharacter(c) => {
                write!(f, "the character U+{:04X} cannot stand here", u32::from(*c))
            }
            Problem::BadEscape => write!(f, "unknown escape after a backslash"),
            Problem::BadHexEscape => write!(f, "this `\\x` escape does not name a character"),
            Problem::BadNumber(text) => write!(f, "`{text:.60}` is not a valid number"),
            Problem::HugeNumber => write!(f, "this number is too large"),
            Problem::UnknownCharacter(name) => write!(f, "`#\\{name:.60}` is not a character"),
            Problem::UnknownSyntax(text) => write!(f, "`{text:.60}` is not R7RS syntax"),
            Problem::OtherLanguage(name) => write!(f, "this file is Racket (`#lang {name:.60}`), not Scheme"),
        }
    }
}
