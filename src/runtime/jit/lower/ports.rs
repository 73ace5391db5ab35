//! Reading and writing one character or byte of a port, through its `heap::Window`.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value as Ssa};

use super::Lowering;
use crate::runtime::heap::layout::{FIXNUM_SHIFT, Header, Kind, OBJECT_TAG};
use crate::runtime::heap::{Lane, Value, Window};
use crate::runtime::jit::clif::payload;
use crate::runtime::jit::ir::Id;

impl Lowering<'_> {
    /// See `Op::Transfer`.
    pub(super) fn transfer(&mut self, lane: Lane, advances: bool, args: &[Id]) -> Ssa {
        let (port, written) = (self.value(args[0]), args.get(1).map(|&id| self.value(id)));
        let (done, given_up) = (self.clif.next_block(), self.clif.cold_block());
        self.need_tag(port, self.graph[args[0]].of, OBJECT_TAG, given_up);
        let is_foreign = self.clif.has_header(port, OBJECT_TAG, Header::new(Kind::Foreign, 0, 0));
        self.clif.divert(is_foreign, false, given_up);
        let window = self.clif.load(port, payload(OBJECT_TAG, lane as usize));
        let [start, position, end] =
            [offset_of!(Window, start), offset_of!(Window, position), offset_of!(Window, end)]
                .map(|offset| self.clif.load(window, offset as i32));
        let is_open = self.clif.ins().icmp(IntCC::UnsignedLessThan, position, end);
        self.clif.divert(is_open, false, given_up);
        let (flags, address) = (MemFlagsData::trusted(), self.clif.ins().iadd(start, position));
        let result = if let Some(written) = written {
            let byte = self.clif.ins().ushr_imm_u(written, i64::from(FIXNUM_SHIFT));
            self.clif.ins().istore8(flags, byte, address, 0);
            self.clif.constant(Value::UNSPECIFIED.bits())
        } else {
            let byte = self.clif.ins().uload8(I64, flags, address, 0);
            if lane == Lane::TextIn {
                let is_ascii = self.clif.compare(IntCC::UnsignedLessThan, byte, 0x80);
                self.clif.divert(is_ascii, false, given_up);
                self.tag_char(byte)
            } else {
                self.tag_fixnum(byte)
            }
        };
        if advances {
            let next = self.clif.add(position, 1);
            self.clif.store(next, window, offset_of!(Window, position) as i32);
        }
        self.clif.jump(done, &[result]);
        self.clif.switch_to(given_up);
        let absent = self.clif.constant(Value::ABSENT.bits());
        self.clif.jump(done, &[absent]);
        self.clif.switch_to(done);
        self.clif.parameter(done, I64)
    }
}
