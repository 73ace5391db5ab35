//! The commonest walks over lists and marks, as loops in line. Most are short, so a call would cost more.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block as Label, InstBuilder, Value as Ssa};

use super::Lowering;
use crate::runtime::heap::Value;
use crate::runtime::heap::layout::{CLOSURE_TAG, PAIR_TAG};
use crate::runtime::jit::clif::{payload, word};
use crate::runtime::jit::ir::{Id, Search, Type};
use crate::runtime::vm::native::{self, MARK_CACHE, MARK_KEY, MARK_NEXT, MARK_VALUE, offsets};

/// A longer list is left to the primitive, which sees a cycle and an interrupt.
const MAX_PAIRS: u64 = 512;
/// The primitive fills a cache for marks that are further off.
const MAX_MARKS: u64 = native::MARK_CACHE_DISTANCE as u64;

/// Where a search ends: with its answer, or by giving up.
#[derive(Clone, Copy)]
struct Ends {
    found: Label,
    given_up: Label,
}

impl Lowering<'_> {
    pub(super) fn search(&mut self, search: Search, args: &[Id]) -> Ssa {
        let (first, last) = (self.value(args[0]), self.value(args[args.len() - 1]));
        let ends = Ends { found: self.clif.next_block(), given_up: self.clif.cold_block() };
        match search {
            Search::IsList => {
                let (improper, [yes, no]) = (
                    self.clif.next_block(),
                    [Value::TRUE, Value::FALSE].map(|it| self.clif.constant(it.bits())),
                );
                self.walk_pairs(first, ends.given_up, improper, |_, _| {});
                self.clif.jump(ends.found, &[yes]);
                self.clif.aside(improper, |clif| clif.jump(ends.found, &[no]));
            }
            Search::Length => {
                let count = self.walk_pairs(first, ends.given_up, ends.given_up, |_, _| {});
                self.clif.jump(ends.found, &[count]);
            }
            Search::Tail => self.tail(first, last, ends),
            Search::Member | Search::Association => {
                self.find(first, last, search == Search::Association, ends)
            }
            Search::Mark => self.near_mark(first, last, ends),
        }
        self.clif.switch_to(ends.given_up);
        let absent = self.clif.constant(Value::ABSENT.bits());
        self.clif.jump(ends.found, &[absent]);
        self.clif.switch_to(ends.found);
        self.clif.parameter(ends.found, I64)
    }

    fn tail(&mut self, list: Ssa, count: Ssa, ends: Ends) {
        let (one, head) = (Value::small(1).bits(), self.clif.next_block());
        let is_short = self.clif.compare(IntCC::UnsignedLessThan, count, MAX_PAIRS * one);
        self.clif.divert(is_short, false, ends.given_up);
        self.clif.ins().brif(count, head, &[list.into(), count.into()], ends.found, &[list.into()]);
        self.clif.switch_to(head);
        let [pair, count] = std::array::from_fn(|_| self.clif.parameter(head, I64));
        self.need_tag(pair, Type::ANY, PAIR_TAG, ends.given_up);
        let (rest, left) =
            (self.clif.load(pair, word(1) - PAIR_TAG as i32), self.clif.add(count, -(one as i64)));
        self.clif.ins().brif(left, head, &[rest.into(), left.into()], ends.found, &[rest.into()]);
    }

    fn find(&mut self, key: Ssa, list: Ssa, is_association: bool, ends: Ends) {
        self.walk_pairs(list, ends.given_up, ends.given_up, |this, mut pair| {
            if is_association {
                pair = this.clif.load(pair, -(PAIR_TAG as i32));
                this.need_tag(pair, Type::ANY, PAIR_TAG, ends.given_up);
            }
            let (other, next) = (this.clif.load(pair, -(PAIR_TAG as i32)), this.clif.next_block());
            let is_found = this.clif.ins().icmp(IntCC::Equal, key, other);
            this.clif.ins().brif(is_found, ends.found, &[pair.into()], next, &[]);
            this.clif.switch_to(next);
        });
        let nothing = self.clif.constant(Value::FALSE.bits());
        self.clif.jump(ends.found, &[nothing]);
    }

    /// Carries on after the last pair. Returns how many have been passed, as a fixnum.
    fn walk_pairs(
        &mut self,
        list: Ssa,
        too_long: Label,
        improper: Label,
        visit: impl FnOnce(&mut Self, Ssa),
    ) -> Ssa {
        let (zero, [head, end]) = (self.clif.constant(0), [(); 2].map(|()| self.clif.next_block()));
        self.clif.jump(head, &[list, zero]);
        self.clif.switch_to(head);
        let [pair, count] = std::array::from_fn(|_| self.clif.parameter(head, I64));
        self.need_tag(pair, Type::ANY, PAIR_TAG, end);
        visit(self, pair);
        let one = Value::small(1).bits();
        let (rest, more) =
            (self.clif.load(pair, word(1) - PAIR_TAG as i32), self.clif.add(count, one as i64));
        let is_short = self.clif.compare(IntCC::UnsignedLessThan, more, MAX_PAIRS * one);
        self.clif.ins().brif(is_short, head, &[rest.into(), more.into()], too_long, &[]);
        self.clif.switch_to(end);
        let is_proper = self.clif.compare(IntCC::Equal, pair, Value::NULL.bits());
        self.clif.divert(is_proper, false, improper);
        count
    }

    /// `%mark`, where the answer is among the newest marks.
    fn near_mark(&mut self, key: Ssa, default: Ssa, Ends { found, given_up }: Ends) {
        let clif = &mut self.clif;
        let (newest, zero) = (clif.load_field(offsets::MARKS), clif.constant(0));
        let [head, marked, other, cached, onward, outermost] = std::array::from_fn(|_| clif.next_block());
        clif.jump(head, &[newest, zero]);
        clif.switch_to(head);
        let [mark, count] = std::array::from_fn(|_| clif.parameter(head, I64));
        let is_mark = clif.compare(IntCC::NotEqual, mark, Value::FALSE.bits());
        clif.branch(is_mark, marked, outermost);

        clif.switch_to(outermost);
        let prompts = clif.load_field(offsets::PROMPTS);
        let is_outermost = clif.compare(IntCC::Equal, prompts, Value::FALSE.bits());
        clif.ins().brif(is_outermost, found, &[default.into()], given_up, &[]);

        clif.switch_to(marked);
        let slot = |index: usize| payload(CLOSURE_TAG, index);
        let (own_key, value) = (clif.load(mark, slot(MARK_KEY)), clif.load(mark, slot(MARK_VALUE)));
        let is_wanted = clif.ins().icmp(IntCC::Equal, own_key, key);
        clif.ins().brif(is_wanted, found, &[value.into()], other, &[]);

        clif.switch_to(other);
        let cache = clif.load(mark, slot(MARK_CACHE));
        clif.jump(cached, &[cache]);

        clif.switch_to(cached);
        let (entries, missed) = (clif.parameter(cached, I64), clif.next_block());
        let is_empty = clif.compare(IntCC::Equal, entries, Value::NULL.bits());
        clif.divert(is_empty, true, onward);
        let half = |index: usize| word(index) - PAIR_TAG as i32;
        let entry = clif.load(entries, half(0));
        let [cached_key, answer] = [0, 1].map(|index| clif.load(entry, half(index)));
        let is_hit = clif.ins().icmp(IntCC::Equal, cached_key, key);
        clif.divert(is_hit, false, missed);
        let is_missing = clif.compare(IntCC::Equal, answer, Value::ABSENT.bits());
        clif.ins().brif(is_missing, outermost, &[], found, &[answer.into()]);

        clif.switch_to(missed);
        let others = clif.load(entries, half(1));
        clif.jump(cached, &[others]);

        clif.switch_to(onward);
        let (next, more) = (clif.load(mark, slot(MARK_NEXT)), clif.add(count, 1));
        let is_near = clif.compare(IntCC::UnsignedLessThan, more, MAX_MARKS);
        clif.ins().brif(is_near, head, &[next.into(), more.into()], given_up, &[]);
    }
}
