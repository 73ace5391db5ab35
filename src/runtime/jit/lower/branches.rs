//! Tests, as branches.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I8, I32, I64};
use cranelift_codegen::ir::{Block as Label, InstBuilder, MemFlagsData, Value as Ssa};

use super::Lowering;
use crate::runtime::heap::layout::*;
use crate::runtime::heap::{self, DISPLAY_DEPTH, FIXNUM_MAX, NO_TYPE, Value};
use crate::runtime::jit::clif::word;
use crate::runtime::jit::ir::*;
use crate::runtime::jit::switch::continuation_slot;
use crate::runtime::vm::native::{ESCAPE_ONLY, control_frame, offsets, slot, special};

/// The kinds that a mask and a tag tell. Each comes before any that is part of it.
const TAGS: [(Kinds, u64, u64); 10] = [
    (Kinds::OBJECT, 1, 1),
    (Kinds::HEADED, TAG_MASK, OBJECT_TAG),
    (Kinds::FIXNUM, TAG_MASK, 0),
    (Kinds::FLOAT, FLOAT_MASK, FLOAT_TAG),
    (Kinds::PAIR, TAG_MASK, PAIR_TAG),
    (Kinds::VECTOR, TAG_MASK, VECTOR_TAG),
    (Kinds::CLOSURE, TAG_MASK, CLOSURE_TAG),
    (Kinds::CHAR, IMMEDIATE_MASK, CHAR_TAG),
    (Kinds::SYMBOL, IMMEDIATE_MASK, SYMBOL_TAG),
    (Kinds::RECORD_TYPE, IMMEDIATE_MASK, RECORD_TYPE_TAG),
];

/// Those that the first byte of a header tells, each with its first and last kind of object.
const HEADERS: [(Kinds, Kind, Kind); 8] = [
    (Kinds::RECORD, Kind::Record, Kind::Record),
    (Kinds::BOX, Kind::Box, Kind::Box),
    (Kinds::VALUES, Kind::Values, Kind::Values),
    (Kinds::STRING, Kind::Widened, Kind::Utf32),
    (Kinds::BYTES, Kind::Bytes, Kind::Bytes),
    (Kinds::WIDE_FLOAT, Kind::Float, Kind::Float),
    (Kinds::COMPLEX, Kind::Complex, Kind::Complex),
    (Kinds::LARGE_NUMBER, Kind::Number, Kind::Number),
];

fn first_byte(kind: Kind) -> i64 {
    Header::new(kind, 0, 0).0 as i64
}

impl Lowering<'_> {
    pub(super) fn truth(&mut self, test: Test, args: &[Id]) -> Ssa {
        let (arms, join) = ([(); 2].map(|()| self.clif.next_block()), self.clif.next_block());
        self.branch(test, args, arms);
        for (arm, truth) in arms.into_iter().zip([Value::TRUE, Value::FALSE]) {
            self.clif.switch_to(arm);
            let truth = self.clif.constant(truth.bits());
            self.clif.jump(join, &[truth]);
        }
        self.clif.switch_to(join);
        self.clif.parameter(join, I64)
    }

    /// Ends the current block.
    pub(super) fn branch(&mut self, test: Test, args: &[Id], [yes, no]: [Label; 2]) {
        let values = smallvec::SmallVec::<[Ssa; 2]>::from_iter(args.iter().map(|&id| self.value(id)));
        let holds = match (test, &values[..]) {
            (Test::Is(class), &[value]) => {
                return self.branch_on_class(value, self.graph[args[0]].of, class, [yes, no]);
            }
            (Test::HasId(class), &[value]) => {
                return self.branch_on_class(value, class.kinds.into(), class, [yes, no]);
            }
            (Test::IsPlainSwitch, &[continuation]) => return self.branch_on_switch(continuation, [yes, no]),
            (Test::Same, &[a, b]) => self.clif.ins().icmp(IntCC::Equal, a, b),
            (Test::Less, &[a, b]) => self.clif.ins().icmp(IntCC::SignedLessThan, a, b),
            (Test::Below, &[a, b]) => self.clif.ins().icmp(IntCC::UnsignedLessThan, a, b),
            (Test::IsOdd, &[n]) => self.clif.ins().band_imm_u(n, 1_i64 << FIXNUM_SHIFT),
            (Test::Overflows(op), _) => self.overflows(op, [args[0], args[1]]),
            (Test::FloatEqual, &[a, b]) => self.clif.ins().fcmp(FloatCC::Equal, a, b),
            (Test::FloatLess, &[a, b]) => self.clif.ins().fcmp(FloatCC::LessThan, a, b),
            (Test::FloatAtMost, &[a, b]) => self.clif.ins().fcmp(FloatCC::LessThanOrEqual, a, b),
            (Test::IsWhole, &[x]) => {
                let n = self.clif.ins().fcvt_to_sint_sat(I64, x);
                let back = self.clif.ins().fcvt_from_sint(F64, n);
                let is_whole = self.clif.ins().fcmp(FloatCC::Equal, back, x);
                self.clif.divert(is_whole, false, no);
                let shifted = self.clif.add(n, FIXNUM_MAX);
                self.clif.compare(IntCC::UnsignedLessThanOrEqual, shifted, 2 * FIXNUM_MAX as u64)
            }
            (Test::IsNarrow, &[value]) => {
                self.need_tag(value, self.graph[args[0]].of, OBJECT_TAG, no);
                self.clif.has_header(value, OBJECT_TAG, Header::new(Kind::Latin1, 0, 0))
            }
            (Test::Extends { id, depth }, &[value]) => {
                let ancestor = self.ancestor(value, self.graph[args[0]].of, depth, no);
                self.clif.ins().icmp_imm_u(IntCC::Equal, ancestor, i64::from(id))
            }
            (Test::HasSubtype, &[value]) => {
                let second = self.ancestor(value, self.graph[args[0]].of, 1, no);
                self.clif.ins().icmp_imm_u(IntCC::NotEqual, second, i64::from(NO_TYPE))
            }
            (Test::HasRecordType, &[value, of]) => {
                const { assert!(IMMEDIATE_SHIFT == ID_SHIFT) };
                self.need_tag(value, self.graph[args[0]].of, OBJECT_TAG, no);
                let wanted = self.clif.add(of, first_byte(Kind::Record) - RECORD_TYPE_TAG as i64);
                let (wanted, header) =
                    (self.clif.ins().ireduce(I32, wanted), self.clif.load_32(value, -(OBJECT_TAG as i32)));
                self.clif.ins().icmp(IntCC::Equal, header, wanted)
            }
            (Test::SameCode, &[value, procedure]) => {
                self.need_tag(value, self.graph[args[0]].of, CLOSURE_TAG, no);
                let [own, wanted] = [value, procedure].map(|it| self.clif.load_32(it, -(CLOSURE_TAG as i32)));
                self.clif.ins().icmp(IntCC::Equal, own, wanted)
            }
            (Test::MayBeLazy, &[value]) => {
                let shared_bits = CLOSURE_TAG & OBJECT_TAG;
                let misfit = self.clif.tag_difference(value, shared_bits, shared_bits);
                self.clif.divert(misfit, false, yes);
                self.need_tag(value, Type::ANY, PAIR_TAG, no);
                let rest = self.clif.load(value, word(1) - PAIR_TAG as i32);
                let misfit = self.clif.tag_difference(rest, shared_bits, shared_bits);
                return self.clif.branch(misfit, no, yes);
            }
            (Test::MayShareControl, _) => {
                let resume = self.clif.load_32(self.now.fp, self.now.fp_offset);
                self.clif.ins().icmp_imm_u(IntCC::UnsignedLessThan, resume, i64::from(special::END.0))
            }
            (Test::SharesUnmarkedControl, _) => {
                let resume = self.clif.load_32(self.now.fp, self.now.fp_offset);
                let shares =
                    self.clif.ins().icmp_imm_u(IntCC::Equal, resume, i64::from(special::POP_CONTROL.0));
                self.clif.divert(shares, false, no);
                let earlier = self.control_word(control_frame::MARKS);
                let marks = self.clif.load_field(offsets::MARKS);
                self.clif.ins().icmp(IntCC::Equal, earlier, marks)
            }
            (Test::SharesContinuation, _) => {
                let (frame, newest) = (self.address_of_word(0), self.clif.load_field(offsets::CAPTURED));
                let below = self.clif.add(frame, (-word(control_frame::WORDS)).into());
                let shares = self.clif.ins().icmp(IntCC::Equal, below, newest);
                self.clif.divert(shares, false, no);
                let continuation = self.control_word(control_frame::CONTINUATION);
                let frames = self.clif.load(continuation, continuation_slot(slot::FRAMES));
                self.clif.compare(IntCC::NotEqual, frames, ESCAPE_ONLY.bits())
            }
            _ => unreachable!("{test:?} has other operands, or has gone by now"),
        };
        self.clif.branch(holds, yes, no);
    }

    /// A word of the control frame that is under the function's frame.
    pub(super) fn control_word(&mut self, index: usize) -> Ssa {
        self.clif.load(self.now.fp, self.now.fp_offset + word(index) - word(control_frame::WORDS))
    }

    /// Goes to `otherwise` unless the value has the tag of some kind of object.
    pub(super) fn need_tag(&mut self, value: Ssa, known: Type, tag: u64, otherwise: Label) {
        if !TAGS.iter().any(|&(kinds, mask, own)| (mask, own) == (TAG_MASK, tag) && known.is(kinds)) {
            let misfit = self.clif.tag_difference(value, TAG_MASK, tag);
            self.clif.divert(misfit, true, otherwise);
        }
    }

    pub(super) fn branch_on_class(&mut self, value: Ssa, known: Type, class: Class, [yes, no]: [Label; 2]) {
        if let Some(id) = class.id {
            let tag = if class.kinds == Kinds::CLOSURE { CLOSURE_TAG } else { OBJECT_TAG };
            self.need_tag(value, known, tag, no);
            let holds = match class.kinds {
                Kinds::CLOSURE => self.clif.has_header(value, tag, Header::new(Kind::Closure, id, 0)),
                Kinds::RECORD => self.clif.has_header(value, tag, Header::new(Kind::Record, id, 0)),
                _ => {
                    let header = self.clif.load(value, -(tag as i32));
                    self.clif.compare(IntCC::Equal, header, Header::new(Kind::Values, 0, id as usize).0)
                }
            };
            return self.clif.branch(holds, yes, no);
        }
        if class.kinds == Kinds::OBJECT | Kinds::FLOAT {
            let low_bits = self.clif.tag_difference(value, FLOAT_MASK, 0);
            return self.clif.branch(low_bits, yes, no);
        }
        let mut left = class.kinds;
        // Each way to be of the class but the last goes on to the next if it fails.
        let mut settle = |this: &mut Self, kinds: Kinds, condition: Ssa, when: bool| {
            left = left - kinds;
            match (left == Kinds::NONE, when) {
                (true, true) => this.clif.branch(condition, yes, no),
                (true, false) => this.clif.branch(condition, no, yes),
                (false, _) => this.clif.divert(condition, when, yes),
            }
            left
        };
        let mut wanted = class.kinds;
        for (kinds, mask, tag) in TAGS {
            if kinds.is_within(wanted) {
                let misfit = self.clif.tag_difference(value, mask, tag);
                wanted = settle(self, kinds, misfit, false);
            }
        }
        for (kinds, special) in Kinds::SPECIALS {
            if kinds.is_within(wanted) {
                let matches = self.clif.compare(IntCC::Equal, value, special.bits());
                wanted = settle(self, kinds, matches, true);
            }
        }
        if wanted != Kinds::NONE {
            self.need_tag(value, known, OBJECT_TAG, no);
            let byte = self.clif.ins().load(I8, MemFlagsData::trusted(), value, -(OBJECT_TAG as i32));
            for (kinds, first, last) in HEADERS.into_iter().filter(|it| it.0.is_within(wanted)) {
                let relative = self.clif.ins().iadd_imm_s(byte, -first_byte(first));
                let matches = self.clif.ins().icmp_imm_u(
                    IntCC::UnsignedLessThanOrEqual,
                    relative,
                    first_byte(last) - first_byte(first),
                );
                settle(self, kinds, matches, true);
            }
        }
    }

    /// The type at `depth` in the display of a record's type. Any other value goes to `otherwise`.
    fn ancestor(&mut self, value: Ssa, known: Type, depth: usize, otherwise: Label) -> Ssa {
        let record = self.clif.next_block();
        self.branch_on_class(value, known, Kinds::RECORD.into(), [record, otherwise]);
        self.clif.switch_to(record);
        let header = self.clif.ins().uload32(MemFlagsData::trusted(), value, -(OBJECT_TAG as i32));
        let id = self.clif.ins().ushr_imm_u(header, i64::from(ID_SHIFT));
        let offset = self.clif.ins().ishl_imm_u(id, i64::from(size_of::<[u32; DISPLAY_DEPTH]>().ilog2()));
        let displays = self.clif.load_field(offsets::HEAP + heap::offsets::TYPE_DISPLAYS);
        let display = self.clif.ins().iadd(displays, offset);
        self.clif.load_32(display, (depth * size_of::<u32>()) as i32)
    }
}
