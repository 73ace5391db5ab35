//! Going to frozen frames without the VM's help: the code that the stubs and `lower::capture` share.
//! `vm::segment` has their layout.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value};

use super::clif::{Clif, payload, word};
use crate::runtime::heap::layout::{CLOSURE_TAG, OBJECT_TAG, WORD};
use crate::runtime::vm::native::{offsets, return_op, segment_word, slot};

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
    pub fn need_plain_switch(&mut self, continuation: Value, otherwise: Block) {
        let (vm, flags) = (self.machine(), MemFlagsData::trusted());
        let captured = self.load(vm, offsets::CAPTURED as i32);
        self.divert(captured, true, otherwise);
        let mut obstacles = self.ins().uload8(I64, flags, vm, offsets::WATCHES_DEPTH as i32);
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

    /// Goes to `otherwise` at the end of a chain.
    pub fn need_segment(&mut self, chain: Value, otherwise: Block) {
        let is_object = self.ins().band_imm_u(chain, 1);
        self.divert(is_object, false, otherwise);
    }

    /// The address of a segment's last word, less `in_segment(0) - WORD`.
    pub fn end_of_segment(&mut self, segment: Value) -> Value {
        let length =
            self.ins().uload32(MemFlagsData::trusted(), segment, (WORD / 2) as i32 - OBJECT_TAG as i32);
        let bytes = self.ins().ishl_imm_u(length, i64::from(WORD.ilog2()));
        self.ins().iadd(segment, bytes)
    }

    /// As `Vm::thaw`. Returns the frame pointer, and its resume point, which is all that the last word of
    /// a segment holds.
    pub fn thaw(&mut self, segment: Value) -> [Value; 2] {
        let next = self.load(segment, in_segment(segment_word::NEXT));
        self.store_field(next, offsets::FROZEN);
        let (end, base) = (self.end_of_segment(segment), self.constant(self.target().stack_base as u64));
        let (start, [turn, done]) =
            (self.add(segment, word(segment_word::FRAMES + 1).into()), [(); 2].map(|()| self.next_block()));
        let distance = self.ins().isub(base, start);
        self.jump(turn, &[start]);
        self.switch_to(turn);
        let from = self.parameter(turn, I64);
        let (copied, to) = (self.load(from, -(OBJECT_TAG as i32)), self.ins().iadd(from, distance));
        self.store(copied, to, 0);
        let (onward, has_more) =
            (self.add(from, WORD as i64), self.ins().icmp(IntCC::UnsignedLessThan, from, end));
        self.ins().brif(has_more, turn, &[onward.into()], done, &[]);
        self.switch_to(done);
        [self.ins().iadd(end, distance), copied]
    }

    pub fn load_resume_point(&mut self, frame: Value, offset: i32) -> Value {
        self.ins().uload32(MemFlagsData::trusted(), frame, offset)
    }

    /// The return address and the machine frame of a resume point. Goes to `otherwise` if it has no machine code.
    pub fn return_address(&mut self, resume: Value, otherwise: Block) -> [Value; 2] {
        let flags = MemFlagsData::trusted();
        let ops = self.load_field(offsets::OPS);
        let op = self.ins().iadd(ops, resume);
        let kind = self.ins().load(I8, flags, op, return_op::KIND_AT);
        let is_native = self.ins().icmp_imm_u(IntCC::Equal, kind, i64::from(return_op::KIND));
        self.divert(is_native, false, otherwise);
        [self.load(op, return_op::ADDRESS_AT), self.ins().uload32(flags, op, return_op::MACHINE_FRAME_AT)]
    }
}
