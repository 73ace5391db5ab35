//! Applying primitives: the common cases in line, and the rest by calling the Rust function.

use super::arithmetic::Guess;
use super::{Builder, Way};
use crate::front::bytecode::Instr;
use crate::front::bytecode::Intrinsic::{self, *};
use crate::runtime::heap::layout::Kind;
use crate::runtime::heap::{Lane, Value};
use crate::runtime::jit::ir::{Frames, Id, Kinds, Op, Place, Register, Search, Test};
use crate::runtime::vm::native::{Cause, MAX_NATIVE_FRAME, Stage};
use crate::runtime::vm::{Body, Definition, Seen};

/// Longer lists of operands are not worth the code.
const MAX_INLINE_OPERANDS: usize = 24;
const MAX_UNROLLED_PAIRS: i64 = 8;
const FIRST_BEYOND_ASCII: i32 = 0x80;
const FIRST_SURROGATE: i32 = 0xd800;

/// One way to do an intrinsic in line.
#[derive(Clone, Copy)]
enum Attempt {
    Numbers(Guess),
    /// They are tried in the order of these.
    Case(usize),
}

/// How many cases an intrinsic has in line, and whether any other is rare enough for a side exit.
fn cases(intrinsic: Intrinsic, has_known_type: bool) -> (usize, bool) {
    match intrinsic {
        Eqv | Equal => (3, false),
        IsRecord if !has_known_type => (2, false),
        Append => (2, false),
        IsInteger | IsList | ListTail | ListRef | SymbolToString | Memv | Member | Assv | Assoc | Mark => {
            (1, false)
        }
        ReadChar | PeekChar | WriteChar | ReadByte | PeekByte | WriteByte => (1, false),
        _ => (1, true),
    }
}

fn is_pure(intrinsic: Intrinsic) -> bool {
    !matches!(intrinsic, SetCar | SetCdr | VectorSet | StringSet | BytesSet | RecordSet | SetWinders)
}

impl Builder<'_> {
    /// What waits for the result of the application that the newest frame is about to make.
    pub fn waiting_after(&self, before: &Frames) -> Frames {
        let (below, values) = before.split();
        let Some((frame, Stage::Before(site))) = before.newest.as_ref().map(|it| (it, it.stage)) else {
            return below;
        };
        let (code, index) = self.vm.code_at(site);
        let instr = &code.function.instructions[index];
        let is_result = |reg| matches!(*instr, Instr::Apply { dst, .. } if dst == reg);
        let next = || instr.targets().map(|it| it as usize).chain([index + 1]);
        let registers = frame.registers.iter().copied().zip(values.iter().copied());
        let live = registers
            .filter(|&(reg, _)| !is_result(reg) && next().any(|index| code.liveness().is_live(index, reg)));
        below.with(Stage::Detour(site), live, frame.tail_call)
    }

    pub fn join_application(&mut self, ways: &[Way], before: &Frames) -> Option<Id> {
        if ways.len() > 1 { self.join(ways, &self.waiting_after(before)) } else { self.meet(ways) }
    }

    fn way_after(&mut self, value: Id, before: &Frames) -> Way {
        if self.is_covered {
            Way { block: self.block, value }
        } else {
            self.way(value, &self.waiting_after(before))
        }
    }

    /// The ways out of an application of the primitive `id`, in the state `before`.
    pub fn apply(&mut self, id: u16, operands: &[Id], before: &Frames) -> Vec<Way> {
        let definition = self.vm.primitive(id.into()).filter(|_| operands.len() <= MAX_NATIVE_FRAME);
        let Some(&Definition { name, body: Body::Rust(function), .. }) = definition else {
            self.exit(Cause::Routine);
            return Vec::new();
        };
        let (general, domain) = Intrinsic::restricted(name).unzip();
        let intrinsic = general.or_else(|| Intrinsic::named(name));
        let primitive = Op::Primitive { id, is_pure: intrinsic.is_some_and(is_pure) };
        if let ("raise", &[object], Some(Stage::Before(site))) =
            (name, operands, before.newest.as_ref().map(|it| it.stage))
        {
            self.raise(object, site, before);
            return Vec::new();
        } else if intrinsic == Some(Raise) {
            // It always fails, and so leaves.
            let value = self.emit_with_state(primitive, operands, before);
            self.return_from(&[Way { block: self.block, value }]);
            return Vec::new();
        }
        if let Some(value) = self.fold_numbers(name, intrinsic, function, operands) {
            return vec![self.way_after(value, before)];
        }
        let intrinsic = intrinsic.filter(|_| operands.len() <= MAX_INLINE_OPERANDS);
        let has_known_type = match (intrinsic, operands) {
            (Some(Record), &[of, ..]) | (Some(IsRecord | RecordRef | RecordSet), &[_, of, ..]) => {
                self.record_type(of).is_some()
            }
            _ => true,
        };
        if let Some(value) =
            intrinsic.filter(|_| domain.is_none()).and_then(|it| self.complex_arithmetic(it, operands))
        {
            return vec![self.way_after(value, before)];
        }
        let meets_large_numbers =
            self.feedback.seen.has_overflowed() || self.feedback.seen.all() & Seen::OTHER != 0;
        // `passes::words` looks for these.
        let may_stay_small = meets_large_numbers
            && matches!(
                intrinsic,
                Some(Add | Subtract | Multiply | Shift | Modulo | Remainder | BitAnd | BitOr | BitXor)
            );
        if !self.is_final && (!has_known_type || may_stay_small) {
            let value = self.emit_with_state(Op::Apply { id, site: self.site }, operands, before);
            return vec![self.way_after(value, before)];
        }
        let (attempts, is_complete) = match (intrinsic, domain) {
            (Some(_), Some(domain)) => {
                (Vec::from_iter(self.guess_within(domain, operands).map(Attempt::Numbers)), true)
            }
            (Some(intrinsic), None) if intrinsic.is_arithmetic() => {
                let (guesses, is_complete) = self.likely_guesses(operands);
                (guesses.into_iter().map(Attempt::Numbers).collect(), is_complete)
            }
            (Some(intrinsic), None) => {
                let (count, is_complete) = cases(intrinsic, has_known_type);
                ((0..count).map(Attempt::Case).collect(), is_complete)
            }
            (None, _) => (Vec::new(), false),
        };
        let is_complete = is_complete && !self.feedback.has_deoptimised;
        let mut ways = Vec::new();
        for (index, &attempt) in attempts.iter().enumerate() {
            let alternative = (!is_complete || index + 1 < attempts.len()).then(|| self.graph.block(0.0));
            self.alternative = alternative;
            let result = intrinsic.and_then(|intrinsic| match attempt {
                Attempt::Numbers(guess) => self.arithmetic(intrinsic, operands, guess),
                Attempt::Case(_) if intrinsic == OfChar => Some(self.of_char(id, operands[0])),
                Attempt::Case(case) => self.intrinsic(intrinsic, operands, case),
            });
            self.alternative = None;
            let Some(value) = result else { continue };
            ways.push(self.way_after(value, before));
            let Some(next) = alternative.filter(|&it| self.graph[it].frequency > 0.0) else { return ways };
            self.switch_to(next);
        }
        let value = self.emit_with_state(primitive, operands, before);
        ways.push(self.way_after(value, before));
        if self.vm.is_profiled() {
            // Later, nothing could tell that this call took the time or the memory.
            self.emit(Op::Poll, &[]);
            self.emit(Op::Reserve(0), &[]);
        }
        ways
    }

    /// Looks a Latin-1 character up in a table of what the primitive gives for each.
    fn of_char(&mut self, id: u16, c: Id) -> Id {
        let table = self.jit.char_table(self.vm, id);
        self.check_type(c, Kinds::CHAR);
        let code = self.emit(Op::CharToInteger, &[c]);
        self.check_below(code, 1 << u8::BITS);
        self.emit(Op::Table(table), &[code])
    }

    fn check_below(&mut self, n: Id, bound: i32) {
        let bound = self.small(bound);
        self.check(Test::Below, &[n, bound], true);
    }

    /// `None`, having added no code, if there is no inline form for these operands.
    fn intrinsic(&mut self, intrinsic: Intrinsic, operands: &[Id], case: usize) -> Option<Id> {
        if let (Some(kinds), &[a]) = (tested_kinds(intrinsic), operands) {
            return Some(self.truth(Test::Is(kinds.into()), &[a]));
        }
        Some(match (intrinsic, operands) {
            (Eq, &[_, _]) => self.truth(Test::Same, operands),
            (Eqv | Equal, &[_, _]) => self.equivalence(intrinsic == Equal, operands, case),
            (IsInteger, &[a]) => {
                self.check_type(a, Kinds::FIXNUM);
                self.constant(Value::TRUE)
            }
            (IsLazy, &[_]) => self.truth(Test::MayBeLazy, operands),
            (SameCode, &[_, procedure]) => {
                self.check_type(procedure, Kinds::CLOSURE);
                self.truth(Test::SameCode, operands)
            }
            (CharEqual | CharLess | CharGreater | CharAtMost | CharAtLeast, &[a, b]) => {
                let (a, b) = (self.check_type(a, Kinds::CHAR), self.check_type(b, Kinds::CHAR));
                let relation = match intrinsic {
                    CharEqual => NumberEqual,
                    CharLess => Less,
                    CharGreater => Greater,
                    CharAtMost => AtMost,
                    _ => AtLeast,
                };
                self.compare_words(relation, a, b)
            }
            (CharToInteger, &[a]) => {
                self.check_type(a, Kinds::CHAR);
                self.emit(Op::CharToInteger, operands)
            }
            (IntegerToChar, &[a]) => {
                self.check_type(a, Kinds::FIXNUM);
                self.check_below(a, FIRST_SURROGATE);
                self.emit(Op::IntegerToChar, operands)
            }
            (SymbolToString, &[a]) => {
                self.check_type(a, Kinds::SYMBOL);
                let text = self.emit(Op::SymbolText, operands);
                self.check(Test::Is(Kinds::ABSENT.into()), &[text], false);
                text
            }
            (CurrentMarks, []) => self.register(Register::Marks),
            (Winders, []) => self.register(Register::Winders),
            (Prompts, []) => self.register(Register::Prompts),
            (Captures, []) => self.register(Register::Captures),
            (SetWinders, &[_]) => self.store(Place::Register(Register::Winders), operands),
            (Mark, &[_, _]) => self.search(Search::Mark, operands),
            (ReadChar | PeekChar, &[_]) => self.transfer(Lane::TextIn, intrinsic == ReadChar, operands),
            (ReadByte | PeekByte, &[_]) => self.transfer(Lane::BytesIn, intrinsic == ReadByte, operands),
            (WriteChar, &[c, port]) => {
                self.check_type(c, Kinds::CHAR);
                let code = self.emit(Op::CharToInteger, &[c]);
                self.check_below(code, FIRST_BEYOND_ASCII);
                self.transfer(Lane::TextOut, true, &[port, code])
            }
            (WriteByte, &[byte, port]) => {
                self.check_type(byte, Kinds::FIXNUM);
                self.check_below(byte, 1 << u8::BITS);
                self.transfer(Lane::BytesOut, true, &[port, byte])
            }
            (Append, &[front, back]) => {
                let empty = self.constant(Value::NULL);
                let rest = if case == 0 { front } else { self.pair_field(front, Place::Cdr) };
                self.check(Test::Same, &[rest, empty], true);
                let elements = Vec::from_iter((0..case).map(|_| self.pair_field(front, Place::Car)));
                self.list(&elements, Some(back))
            }
            (Values, _) => self.values(operands),
            (ValueCount, &[_]) => self.emit(Op::ValueCount, operands),
            (Record | IsRecord | RecordRef | RecordSet, _) => self.on_record(intrinsic, operands, case)?,
            _ => self.on_list(intrinsic, operands).or_else(|| self.on_sequence(intrinsic, operands))?,
        })
    }

    pub(super) fn register(&mut self, register: Register) -> Id {
        self.emit(Op::Load(Place::Register(register)), &[])
    }

    fn equivalence(&mut self, looks_inside: bool, operands: &[Id], case: usize) -> Id {
        let compared = compared_kinds(looks_inside);
        if operands.iter().any(|&it| !self.of(it).kinds.meets(compared)) {
            return self.truth(Test::Same, operands);
        }
        match case {
            0 => {
                self.check(Test::Is(compared.into()), &operands[..1], false);
                self.truth(Test::Same, operands)
            }
            1 => {
                self.check(Test::Same, operands, true);
                self.constant(Value::TRUE)
            }
            _ => {
                self.check(Test::Is(compared.into()), &operands[1..], false);
                self.constant(Value::FALSE)
            }
        }
    }

    fn search(&mut self, search: Search, operands: &[Id]) -> Id {
        let found = self.emit(Op::Search(search), operands);
        self.check(Test::Is(Kinds::ABSENT.into()), &[found], false);
        found
    }

    fn transfer(&mut self, lane: Lane, advances: bool, operands: &[Id]) -> Id {
        let result = self.emit(Op::Transfer { lane, advances }, operands);
        self.check(Test::Is(Kinds::ABSENT.into()), &[result], false);
        self.is_covered = false;
        result
    }

    pub(super) fn pair_field(&mut self, pair: Id, place: Place) -> Id {
        self.check_type(pair, Kinds::PAIR);
        self.emit(Op::Load(place), &[pair])
    }

    fn on_list(&mut self, intrinsic: Intrinsic, operands: &[Id]) -> Option<Id> {
        Some(match (intrinsic, operands) {
            (Cons, &[a, b]) => self.list(&[a], Some(b)),
            (List, _) => self.list(operands, None),
            (Path(mut steps), &[mut a]) => {
                while steps > 1 {
                    (a, steps) = (
                        self.pair_field(a, if steps & 1 == 1 { Place::Cdr } else { Place::Car }),
                        steps >> 1,
                    );
                }
                a
            }
            (SetCar | SetCdr, &[a, _]) => {
                self.check_type(a, Kinds::PAIR);
                self.store(if intrinsic == SetCar { Place::Car } else { Place::Cdr }, operands)
            }
            (IsList, &[_]) => self.search(Search::IsList, operands),
            (Length, &[list]) => match self.made_length(list).filter(|_| !self.feedback.has_deoptimised) {
                Some(count) => {
                    self.all_elements(list, count);
                    self.small(count as i32)
                }
                None => self.search(Search::Length, operands),
            },
            (ListTail | ListRef, &[list, count]) => {
                let tail = match self.graph.fixnum(count) {
                    Some(count @ 0..=MAX_UNROLLED_PAIRS) => {
                        (0..count).fold(list, |list, _| self.pair_field(list, Place::Cdr))
                    }
                    _ => {
                        self.check_type(count, Kinds::FIXNUM);
                        self.search(Search::Tail, operands)
                    }
                };
                if intrinsic == ListRef { self.pair_field(tail, Place::Car) } else { tail }
            }
            (Memq | Memv | Member | Assq | Assv | Assoc, &[key, _]) => {
                if !matches!(intrinsic, Memq | Assq) {
                    let compared = compared_kinds(!matches!(intrinsic, Memv | Assv));
                    self.check(Test::Is(compared.into()), &[key], false);
                }
                let is_member = matches!(intrinsic, Memq | Memv | Member);
                self.search(if is_member { Search::Member } else { Search::Association }, operands)
            }
            _ => return None,
        })
    }

    fn on_sequence(&mut self, intrinsic: Intrinsic, operands: &[Id]) -> Option<Id> {
        // The first guess is that a string is Latin-1.
        let may_be_wide = self.feedback.has_deoptimised && intrinsic != StringSet;
        let (test, length, place) = match intrinsic {
            Vector => return Some(self.object(Kind::Vector, 0, operands)),
            VectorLength | VectorRef | VectorSet => {
                (Test::Is(Kinds::VECTOR.into()), Place::VectorLength, Place::Element)
            }
            BytesLength | BytesRef | BytesSet => (Test::Is(Kinds::BYTES.into()), Place::Length, Place::Byte),
            StringLength | StringRef if may_be_wide => {
                (Test::Is(Kinds::STRING.into()), Place::Length, Place::Char)
            }
            StringLength | StringRef | StringSet => (Test::IsNarrow, Place::Length, Place::NarrowChar),
            _ => return None,
        };
        self.check(test, &operands[..1], true);
        let &[object, index, ref stored @ ..] = operands else {
            return Some(self.emit(Op::Load(length), operands));
        };
        self.check_index(object, index, length);
        let &[value] = stored else { return Some(self.emit(Op::Load(place), operands)) };
        if place != Place::Element {
            let is_char = place == Place::NarrowChar;
            self.check_type(value, if is_char { Kinds::CHAR } else { Kinds::FIXNUM });
            let byte = if is_char { self.emit(Op::CharToInteger, &[value]) } else { value };
            self.check_below(byte, 1 << u8::BITS);
        }
        Some(self.store(place, operands))
    }

    fn on_record(&mut self, intrinsic: Intrinsic, operands: &[Id], case: usize) -> Option<Id> {
        Some(match (intrinsic, operands) {
            (Record, &[of, ref fields @ ..]) => {
                let id =
                    self.record_type(of).filter(|&id| self.vm.runtime.field_count(id) == fields.len())?;
                self.object(Kind::Record, id, fields)
            }
            (IsRecord, &[a, of]) if let Some(id) = self.record_type(of) => {
                self.truth(self.record_test(a, id)?, &[a])
            }
            (IsRecord, &[a, of]) => {
                self.check_type(of, Kinds::RECORD_TYPE);
                match case {
                    0 => self.check(Test::HasRecordType, operands, true),
                    _ => self.check(Test::HasSubtype, &[a], false),
                }
                self.constant(Value::bool(case == 0))
            }
            (RecordRef, &[a, of, field]) => {
                let place = self.record_field(a, of, field)?;
                self.emit(Op::Load(place), &[a])
            }
            (RecordSet, &[a, of, field, value]) => {
                let place = self.record_field(a, of, field)?;
                self.store(place, &[a, value])
            }
            _ => return None,
        })
    }
}

/// `eqv?`, or `equal?` if it `looks_inside`, is `eq?` unless both values are of these. All NaNs are alike.
fn compared_kinds(looks_inside: bool) -> Kinds {
    Kinds::FLOAT | if looks_inside { Kinds::OBJECT } else { Kinds::HEADED }
}

fn tested_kinds(predicate: Intrinsic) -> Option<Kinds> {
    Some(match predicate {
        Not => Kinds::FALSE,
        IsNull => Kinds::NULL,
        IsEof => Kinds::EOF,
        IsPair => Kinds::PAIR,
        IsFixnum => Kinds::FIXNUM,
        IsFlonum => Kinds::FLONUM,
        IsNumber => Kinds::NUMBER,
        IsVector => Kinds::VECTOR,
        IsChar => Kinds::CHAR,
        IsSymbol => Kinds::SYMBOL,
        IsString => Kinds::STRING,
        IsBoolean => Kinds::BOOLEAN,
        IsProcedure => Kinds::CLOSURE,
        _ => return None,
    })
}
