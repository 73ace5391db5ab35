//! From an SRE to the tree that the regex crates compile. Its depth and size are limited, so the
//! recursion here and in those crates is too.

use regex_syntax::hir::{Capture, Class, ClassUnicode, Hir, Look, Repetition};

use super::classes::{self, Mode, of_ranges};
use super::pattern::too_large;
use crate::runtime::heap::Value;
use crate::runtime::prims::sequence::elements;
use crate::runtime::vm::{Cx, Fault, Outcome};

pub const MOST_DEPTH: usize = 200;
/// Counts forms, characters and ranges.
pub const MOST_PARTS: usize = 2_000_000;
/// Stands for `bog` and `eog`, which the regex crates lack. No SRE has its own meaning.
pub const GRAPHEME_EDGE: Look = Look::WordStartHalfAscii;

struct Translator<'h> {
    cx: Cx<'h>,
    char_set_type: u32,
    names: Vec<Value<'h>>,
    depth: usize,
    parts: usize,
}

/// The tree, and the name of each submatch or false, from the whole match on.
pub fn translate<'h>(cx: Cx<'h>, sre: Value<'h>, char_set_type: u32) -> Outcome<'h, (Hir, Vec<Value<'h>>)> {
    let mut translator = Translator { cx, char_set_type, names: vec![Value::FALSE], depth: 0, parts: 0 };
    Ok((translator.pattern(sre, Mode::default())?, translator.names))
}

fn malformed(sre: Value<'_>) -> Fault<'_> {
    Fault::wrong_type("an SRE", sre)
}

fn one_of(class: ClassUnicode) -> Hir {
    Hir::class(Class::Unicode(class))
}

/// The mode inside the form `head`, if it is one of those that choose one.
fn mode_inside(head: &str, mode: Mode) -> Option<Mode> {
    match head {
        "w/case" | "w/nocase" => Some(Mode { ignores_case: head == "w/nocase", ..mode }),
        "w/unicode" | "w/ascii" => Some(Mode { is_ascii: head == "w/ascii", ..mode }),
        "w/nocapture" => Some(Mode { ignores_submatches: true, ..mode }),
        _ => None,
    }
}

fn word_edges(mode: Mode) -> [Hir; 2] {
    let ascii = [Look::WordStartAscii, Look::WordEndAscii];
    if mode.is_ascii { ascii } else { [Look::WordStartUnicode, Look::WordEndUnicode] }.map(Hir::look)
}

fn word(inside: Hir, mode: Mode) -> Hir {
    let [start, end] = word_edges(mode);
    Hir::concat(vec![start, inside, end])
}

fn word_of(mut class: ClassUnicode, mode: Mode) -> Hir {
    let mut constituents = of_ranges([('_', '_')]);
    constituents.union(&mode.named("alnum").expect("it is a name"));
    class.intersect(&constituents);
    word(Hir::repetition(Repetition { min: 1, max: None, greedy: true, sub: one_of(class).into() }), mode)
}

impl<'h> Translator<'h> {
    fn spend(&mut self, parts: usize) -> Outcome<'h, ()> {
        self.parts += parts;
        if self.parts > MOST_PARTS { Err(too_large()) } else { Ok(self.cx.poll()?) }
    }

    /// Passes `translate` the name at the head of the list `sre`, and its operands.
    fn form<T>(
        &mut self,
        sre: Value<'h>,
        translate: impl FnOnce(&mut Self, &str, &[Value<'h>]) -> Outcome<'h, T>,
    ) -> Outcome<'h, T> {
        let head = sre.as_pair().ok_or_else(|| malformed(sre))?.car();
        let items = elements(self.cx, sre)?;
        self.spend(items.len())?;
        let items = Vec::from_iter(items);
        if self.depth == MOST_DEPTH {
            return Err(Fault::error(
                format!("the regular expression nests more than {MOST_DEPTH} deep"),
                &[],
            ));
        }
        self.depth += 1;
        let result = match head.as_symbol() {
            Some(name) => translate(self, &self.cx.symbol_name(name), &items[1..]),
            None => translate(self, "char-set", &items),
        };
        self.depth -= 1;
        result
    }

    fn pattern(&mut self, sre: Value<'h>, mode: Mode) -> Outcome<'h, Hir> {
        if let Some(text) = sre.as_text() {
            self.spend(text.len())?;
            return Ok(Hir::concat(text.chars().map(|c| one_of(mode.fold(of_ranges([(c, c)])))).collect()));
        } else if sre.as_pair().is_some() {
            return self.form(sre, |this, head, operands| this.compound(sre, head, operands, mode));
        }
        let Some(name) = sre.as_symbol() else { return self.class(sre, mode).map(one_of) };
        let [word_start, word_end] = word_edges(mode);
        Ok(match self.cx.symbol_name(name).as_str() {
            "bos" => Hir::look(Look::Start),
            "eos" => Hir::look(Look::End),
            "bol" => Hir::look(Look::StartCRLF),
            "eol" => Hir::look(Look::EndCRLF),
            "bow" => word_start,
            "eow" => word_end,
            "nwb" => Hir::look(if mode.is_ascii { Look::WordAsciiNegate } else { Look::WordUnicodeNegate }),
            "word" => self.spend(1000).map(|()| word_of(mode.any(), mode))?,
            "bog" | "eog" if mode.is_ascii => Hir::empty(),
            "bog" | "eog" => Hir::look(GRAPHEME_EDGE),
            "grapheme" if mode.is_ascii => one_of(mode.any()),
            "grapheme" => self.spend(2000).map(|()| classes::grapheme())?,
            _ => one_of(self.class(sre, mode)?),
        })
    }

    fn patterns(&mut self, sres: &[Value<'h>], mode: Mode) -> Outcome<'h, Vec<Hir>> {
        sres.iter().map(|&sre| self.pattern(sre, mode)).collect()
    }

    fn sequence(&mut self, sres: &[Value<'h>], mode: Mode) -> Outcome<'h, Hir> {
        self.patterns(sres, mode).map(Hir::concat)
    }

    fn compound(
        &mut self,
        sre: Value<'h>,
        head: &str,
        operands: &[Value<'h>],
        mode: Mode,
    ) -> Outcome<'h, Hir> {
        if let Some(mode) = mode_inside(head, mode) {
            return self.sequence(operands, mode);
        }
        let count =
            |n: Value<'h>| n.as_fixnum().and_then(|n| u32::try_from(n).ok()).ok_or_else(|| malformed(sre));
        let (min, max, body) = match (head, operands) {
            (":" | "seq", _) => return self.sequence(operands, mode),
            ("or" | "|", _) => return self.patterns(operands, mode).map(Hir::alternation),
            ("$" | "submatch", _) => return self.submatch(Value::FALSE, operands, mode),
            ("->" | "=>" | "submatch-named", [name, body @ ..]) if name.as_symbol().is_some() => {
                return self.submatch(*name, body, mode);
            }
            ("word", _) => return Ok(word(self.sequence(operands, mode)?, mode)),
            ("word+", _) => {
                self.spend(1000)?;
                return Ok(word_of(self.combine(sre, "or", operands, mode)?, mode));
            }
            ("look-ahead" | "look-behind" | "neg-look-ahead" | "neg-look-behind" | "backref", _) => {
                return Err(Fault::error("a search takes linear time, so it cannot have", &[sre]));
            }
            ("*" | "zero-or-more" | "*?" | "non-greedy-zero-or-more", _) => (0, None, operands),
            ("+" | "one-or-more", _) => (1, None, operands),
            ("?" | "optional" | "??" | "non-greedy-optional", _) => (0, Some(1), operands),
            ("=" | "exactly", [n, body @ ..]) => (count(*n)?, Some(count(*n)?), body),
            (">=" | "at-least", [n, body @ ..]) => (count(*n)?, None, body),
            ("**" | "repeated" | "**?" | "non-greedy-repeated", [from, to, body @ ..]) => {
                (count(*from)?, to.is_true().then(|| count(*to)).transpose()?, body)
            }
            _ => return self.combine(sre, head, operands, mode).map(one_of),
        };
        if max.is_some_and(|max| max < min) {
            return Err(malformed(sre));
        }
        let greedy = !matches!(head, "*?" | "??" | "**?") && !head.starts_with("non-greedy");
        Ok(Hir::repetition(Repetition { min, max, greedy, sub: self.sequence(body, mode)?.into() }))
    }

    fn submatch(&mut self, name: Value<'h>, body: &[Value<'h>], mode: Mode) -> Outcome<'h, Hir> {
        if mode.ignores_submatches {
            return self.sequence(body, mode);
        }
        let index = self.names.len() as u32;
        self.names.push(name);
        Ok(Hir::capture(Capture { index, name: None, sub: self.sequence(body, mode)?.into() }))
    }

    fn class(&mut self, sre: Value<'h>, mode: Mode) -> Outcome<'h, ClassUnicode> {
        let class = if sre.as_pair().is_some() {
            Some(self.form(sre, |this, head, operands| this.combine(sre, head, operands, mode))?)
        } else if let Some(name) = sre.as_symbol() {
            mode.named(&self.cx.symbol_name(name))
        } else if let Some(text) = sre.as_text() {
            text.get(0).filter(|_| text.len() == 1).map(|c| mode.fold(of_ranges([(c, c)])))
        } else {
            sre.as_char()
                .map(|c| of_ranges([(c, c)]))
                .or_else(|| self.char_set(sre))
                .map(|class| mode.fold(class))
        };
        let class = class.ok_or_else(|| malformed(sre))?;
        self.spend(class.ranges().len()).map(|()| class)
    }

    /// A set of SRFI 14, whose one field is the vector of where its runs start and stop.
    fn char_set(&self, sre: Value<'h>) -> Option<ClassUnicode> {
        let bounds =
            sre.as_record().filter(|record| record.type_id() == self.char_set_type)?.get(0)?.as_vector()?;
        let code = |index, less| char::from_u32(u32::try_from(bounds.get(index)?.as_fixnum()? - less).ok()?);
        let ranges = (0..bounds.len() / 2).map(|run| Some((code(2 * run, 0)?, code(2 * run + 1, 1)?)));
        ranges.collect::<Option<Vec<_>>>().map(of_ranges)
    }

    /// The characters of `operands`, which are strings and characters.
    fn characters(&mut self, operands: &[Value<'h>]) -> Outcome<'h, Vec<char>> {
        let mut characters = Vec::new();
        for &operand in operands {
            match operand.as_text() {
                Some(text) => self.spend(text.len()).map(|()| characters.extend(text.chars()))?,
                None => characters.push(operand.as_char().ok_or_else(|| malformed(operand))?),
            }
        }
        Ok(characters)
    }

    fn combine(
        &mut self,
        sre: Value<'h>,
        head: &str,
        operands: &[Value<'h>],
        mode: Mode,
    ) -> Outcome<'h, ClassUnicode> {
        if let (Some(mode), [inside]) = (mode_inside(head, mode), operands) {
            return self.class(*inside, mode);
        }
        let (mut class, others, operation): (_, _, fn(&mut ClassUnicode, &ClassUnicode)) =
            match (head, operands) {
                ("char-set", [string]) if string.as_text().is_some() => {
                    return Ok(mode.fold(of_ranges(self.characters(operands)?.into_iter().map(|c| (c, c)))));
                }
                ("/" | "char-range", _) => {
                    let ends = self.characters(operands)?;
                    let (ranges, odd) = ends.as_chunks();
                    if !odd.is_empty() || ranges.iter().any(|[first, last]| first > last) {
                        return Err(malformed(sre));
                    }
                    return Ok(mode.fold(of_ranges(ranges.iter().map(|&[first, last]| (first, last)))));
                }
                ("or" | "|", _) => (ClassUnicode::empty(), operands, ClassUnicode::union),
                ("and" | "&", []) => return Ok(mode.any()),
                ("and" | "&", [first, rest @ ..]) => {
                    (self.class(*first, mode)?, rest, ClassUnicode::intersect)
                }
                ("-" | "difference", [first, rest @ ..]) => {
                    (self.class(*first, mode)?, rest, ClassUnicode::difference)
                }
                ("~" | "complement", _) => (mode.any(), operands, ClassUnicode::difference),
                _ => return Err(malformed(sre)),
            };
        for &other in others {
            operation(&mut class, &self.class(other, mode)?);
        }
        Ok(class)
    }
}
