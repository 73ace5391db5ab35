//! Going to frozen frames without the VM's help: the code that the stubs and `lower::capture` share.
//! `vm::segment` has their layout.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value};

use super::clif::{Clif, payload, word};
use crate::runtime::heap;
use crate::runtime::heap::layout::{CLOSURE_TAG, OBJECT_TAG, WORD};
use crate::runtime::vm::native::{ON_STACK, offsets, return_op, segment_word, slot};

/// A segment is thawed downwards, this many words at a time. What that copies too much comes from its head, and
/// goes to the scratch words under the stack's buffer.
const WORDS_PER_TURN: usize = 1 + segment_word::FRAMES + 1;

/// From a continuation to one of its slots.
pub fn continuation_slot(index: usize) -> i32 {
    payload(CLOSURE_TAG, index)
}

/// From a segment to one of its words.
pub fn in_segment(index: usize) -> i32 {
    payload(OBJECT_TAG, index)
}

impl Clif {
    /// Goes to `otherwise` unless a call of `continuation` has only to put its frames in place of the
    /// present ones: it has them, there is no winding to do, and no other continuation needs these.
    pub fn need_plain_switch(&mut self, vm: Value, continuation: Value, otherwise: Block) {
        let watches = self.ins().uload8(I64, MemFlagsData::trusted(), vm, offsets::WATCHES_DEPTH as i32);
        let captured = self.load(vm, offsets::CAPTURED as i32);
        let mut obstacles = self.ins().bor(watches, captured);
        for (index, register) in [(slot::WINDERS, offsets::WINDERS), (slot::PROMPTS, offsets::PROMPTS)] {
            let (then, now) =
                (self.load(continuation, continuation_slot(index)), self.load(vm, register as i32));
            let difference = self.ins().bxor(then, now);
            obstacles = self.ins().bor(obstacles, difference);
        }
        self.divert(obstacles, true, otherwise);
        let frames = self.load(continuation, continuation_slot(slot::FRAMES));
        self.need_segment(frames, otherwise);
    }

    /// Whether `continuation` may need its frames copied if `value` is passed out of it. This holds
    /// whenever `Continuation::outlives_frames` would.
    pub fn may_outlive_frames(&mut self, continuation: Value, value: Value) -> Value {
        let stored = self.load_field(offsets::HEAP + heap::offsets::TOP_AT_STORE);
        let was_stored = self.ins().icmp(IntCC::UnsignedGreaterThan, stored, continuation);
        let distance = self.ins().isub(value, continuation);
        let is_newer = self.compare(IntCC::UnsignedLessThan, distance, heap::NURSERY_MAX_BYTES as u64);
        let frames = self.load(continuation, continuation_slot(slot::FRAMES));
        let (is_reachable, lacks_frames) =
            (self.ins().bor(was_stored, is_newer), self.compare(IntCC::Equal, frames, ON_STACK.bits()));
        self.ins().band(is_reachable, lacks_frames)
    }

    /// Goes to `otherwise` at the end of a chain.
    pub fn need_segment(&mut self, chain: Value, otherwise: Block) {
        let is_object = self.ins().band_imm_u(chain, 1);
        self.divert(is_object, false, otherwise);
    }

    fn segment_length(&mut self, segment: Value) -> Value {
        self.ins().uload32(MemFlagsData::trusted(), segment, (WORD / 2) as i32 - OBJECT_TAG as i32)
    }

    fn unlink(&mut self, segment: Value) {
        let next = self.load(segment, in_segment(segment_word::NEXT));
        self.store_field(next, offsets::FROZEN);
    }

    /// `thaw`, if the frames have one of `sizes` in all, which are in order. Nothing then waits for the length
    /// but a branch. `go_on` takes what `thaw` returns, and ends the block.
    pub fn thaw_sized(
        &mut self,
        segment: Value,
        sizes: impl Iterator<Item = usize>,
        go_on: impl Fn(&mut Self, [Value; 2]),
    ) {
        let cases = Vec::from_iter(sizes.map(|size| (size, self.next_block())));
        let lengths = Vec::from_iter(cases.iter().map(|it| ((segment_word::FRAMES + it.0 + 1) as u64, it.1)));
        let (length, otherwise) = (self.segment_length(segment), self.next_block());
        self.search(length, &lengths, 0, otherwise);
        for (size, case) in cases {
            self.switch_to(case);
            self.unlink(segment);
            let (base, mut copied) = (self.constant(self.target().stack_base as u64), segment);
            for index in 0..=size {
                copied = self.load(segment, in_segment(segment_word::FRAMES + index));
                self.store(copied, base, word(index));
            }
            let fp = self.add(base, word(size).into());
            go_on(self, [fp, copied]);
        }
        self.switch_to(otherwise);
    }

    /// As `Vm::thaw`. Returns the frame pointer, and its resume point, which is all that the last word of
    /// a segment holds.
    pub fn thaw(&mut self, segment: Value) -> [Value; 2] {
        self.unlink(segment);
        let length = self.segment_length(segment);
        let bytes = self.ins().ishl_imm_u(length, i64::from(WORD.ilog2()));
        // An index from here counts from the newest resume point in the segment, and from `fp` in the buffer.
        let (end, last) = (self.ins().iadd(segment, bytes), in_segment(0) - word(1));
        let origin = self.constant((self.target().stack_base - (1 + segment_word::FRAMES) * WORD) as u64);
        let (fp, resume) = (self.ins().iadd(origin, bytes), self.load(end, last));
        self.store(resume, fp, 0);
        let (base, [turn, done]) =
            (self.constant(self.target().stack_base as u64), [(); 2].map(|()| self.next_block()));
        self.jump(turn, &[end, fp]);
        self.switch_to(turn);
        let [from, to] = [(); 2].map(|()| self.parameter(turn, I64));
        for index in 1..=WORDS_PER_TURN {
            let copied = self.load(from, last - word(index));
            self.store(copied, to, -word(index));
        }
        let [from, to] = [from, to].map(|it| self.add(it, (-word(WORDS_PER_TURN)).into()));
        let has_more = self.ins().icmp(IntCC::UnsignedGreaterThan, to, base);
        self.ins().brif(has_more, turn, &[from.into(), to.into()], done, &[]);
        self.switch_to(done);
        [fp, resume]
    }

    pub fn load_resume_point(&mut self, frame: Value) -> Value {
        self.ins().uload32(MemFlagsData::trusted(), frame, 0)
    }

    /// The return address and the machine frame of a resume point. Goes to `otherwise` if it has no machine code.
    pub fn return_address(&mut self, resume: Value, otherwise: Block) -> [Value; 2] {
        let (flags, ops) = (MemFlagsData::trusted(), self.load_field(offsets::OPS));
        let op = self.ins().iadd(ops, resume);
        let kind = self.ins().load(I8, flags, op, return_op::KIND_AT);
        let is_native = self.ins().icmp_imm_u(IntCC::Equal, kind, i64::from(return_op::KIND));
        self.divert(is_native, false, otherwise);
        [self.load(op, return_op::ADDRESS_AT), self.ins().uload32(flags, op, return_op::MACHINE_FRAME_AT)]
    }
}
