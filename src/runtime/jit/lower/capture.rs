//! Continuations that are given their frames at once, and switches to them.
//!
//! What waits for such a `call/cc` goes from registers straight into a segment, as a native frame. A switch
//! to that segment loads the registers from it again, so a coroutine's newest frame is never on the stack.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block as Label, InstBuilder, MemFlagsData, Value as Ssa};

use super::Lowering;
use super::homes::{Home, Situation};
use crate::runtime::heap::Value;
use crate::runtime::heap::layout::{Header, Kind, MAX_IDS, OBJECT_TAG};
use crate::runtime::jit::clif::{Clif, word};
use crate::runtime::jit::ir::*;
use crate::runtime::jit::switch::in_segment;
use crate::runtime::vm::Address;
use crate::runtime::vm::native::{self, Cause, offsets, segment_word, special};

impl Lowering<'_> {
    /// See `Op::FramesBelow`.
    pub(super) fn frames_below(&mut self) -> Ssa {
        self.count_capture();
        let vm = self.machine();
        let frozen = self.clif.load(vm, offsets::FROZEN as i32);
        if self.now.is_at_base {
            return frozen;
        }
        let (fp, base) = (self.address_of_word(0), self.clif.constant(self.clif.target().stack_base as u64));
        let (above_base, join) = (self.clif.cold_block(), self.clif.next_block());
        let is_oldest = self.clif.ins().icmp(IntCC::Equal, fp, base);
        self.clif.ins().brif(is_oldest, join, &[frozen.into()], above_base, &[]);
        self.clif.switch_to(above_base);
        let chain = self.clif.call_allocating(native::frames_below as *const (), fp);
        let is_refused = self.clif.compare(IntCC::Equal, chain, Value::ABSENT.bits());
        self.exit_if(is_refused, Cause::Deep);
        self.clif.jump(join, &[chain]);
        self.clif.switch_to(join);
        // It is cheaper to make again than to keep across the call.
        self.now.machine = None;
        self.clif.parameter(join, I64)
    }

    pub(super) fn count_capture(&mut self) {
        let vm = self.machine();
        let captures = self.clif.load(vm, offsets::CAPTURES as i32);
        let captures = self.clif.add(captures, Value::small(1).bits() as i64);
        self.clif.store(captures, vm, offsets::CAPTURES as i32);
    }

    /// Lowers an `Op::Capture` and the branch after it.
    pub(super) fn capture(&mut self, id: Id, words_after: usize, [resumed, onward]: [BlockId; 2]) {
        let node = &self.graph[id];
        let needed = self.liveness.on_entry(resumed).chain(node.state_values().iter().copied());
        let mut saved = Vec::from_iter(needed.filter(|&it| it != id && !self.graph.is_floating(it)));
        saved.sort_unstable();
        saved.dedup();
        let size = 1 + saved.iter().map(|&it| usize::from(self.width(it))).sum::<usize>();
        let length = segment_word::FRAMES + size + 1;
        let (older, start) = (self.value(node.args[0]), self.clif.top());
        let is_full = self.lacks_room(start, 1 + length + words_after);
        let (full, entrance) = (self.clif.cold_block(), self.clif.next_block());
        self.clif.divert(is_full, true, full);
        for &id in &saved {
            self.value(id);
        }
        let (now, homes) = (self.now, Vec::from_iter(saved.iter().map(|id| self.homes[id.index()])));
        let point = self.resume_point_of(id).expect("a capture waits");
        self.start_segment(start, older, self.resume_address(point), size, length);
        (self.now.fp, self.now.fp_offset) = (start, word(1 + segment_word::FRAMES));
        saved.iter().for_each(|id| self.homes[id.index()].word = None);
        self.wait(id, point, &saved, None);
        let (segment, made) = (self.clif.add(start, OBJECT_TAG as i64), self.clif.current());

        self.clif.switch_to(full);
        self.now = now;
        let results = self.leave_with_return_address(point, entrance);
        self.take_up_frame(id, results, &saved, resumed);

        self.clif.switch_to(made);
        self.now = Situation { has_allocated: true, ..now };
        saved.iter().zip(homes).for_each(|(id, home)| self.homes[id.index()] = home);
        self.define(id, segment);
        self.branch_to(onward, made);
    }

    /// Allocates at `start` a segment of `length` words for one frame of `size`, which returns to `older`.
    /// Fills it as far as that frame's first word.
    fn start_segment(&mut self, start: Ssa, older: Ssa, resume: Address, size: usize, length: usize) {
        const { assert!(special::UNDERFLOW.0 == 0) };
        let (first_word, clif) = (self.load_word(0), &mut self.clif);
        let (join, none) = (clif.next_block(), clif.cold_block());
        clif.need_segment(older, none);
        let bytes = clif.ins().uload32(MemFlagsData::trusted(), older, in_segment(segment_word::TOTALS));
        clif.jump(join, &[bytes]);
        clif.switch_to(none);
        let zero = clif.constant(0);
        clif.jump(join, &[zero]);
        clif.switch_to(join);
        let bytes = clif.parameter(join, I64);
        let id = if resume.index() < MAX_IDS { resume.index() as u32 } else { 0 };
        let words = [
            clif.constant(Header::new(Kind::Segment, id, length).0),
            older,
            clif.add(bytes, word(size).into()),
            clif.ins().band_imm_s(first_word, !i64::from(u32::MAX)),
        ];
        const { assert!(segment_word::NEXT == 0 && segment_word::TOTALS == 1 && segment_word::FRAMES == 2) };
        words.into_iter().enumerate().for_each(|(index, value)| clif.store(value, start, word(index)));
        let end = clif.add(start, word(1 + length).into());
        clif.ins().set_pinned_reg(end);
    }

    /// Ends the current block by leaving for a poll. Only a call gives a return address, so on a way that
    /// is never taken there is one, which starts `entrance`. Returns its results.
    fn leave_with_return_address(&mut self, point: usize, entrance: Label) -> [Ssa; 2] {
        let (top, poll) = (self.clif.top(), self.exit(Blame { site: self.job.owner, cause: Cause::Poll }));
        self.clif.branch(top, poll, entrance);
        self.clif.switch_to(entrance);
        self.clif.call_native(top, &[], Some(Self::label_of(point)))
    }

    /// Goes on to `resumed` from a return to the frame of `id`. That is the oldest in its segment, so it is
    /// thawed at the base. Or else `Stubs::switch` gives the segment, in place of the frame pointer.
    fn take_up_frame(&mut self, id: Id, [value, given]: [Ssa; 2], saved: &[Id], resumed: BlockId) {
        let (clif, offset) = (&mut self.clif, in_segment(segment_word::FRAMES));
        let base = clif.target().stack_base as u64;
        let (is_segment, thawed) = (clif.ins().band_imm_u(given, 1), clif.constant(base - offset as u64));
        let frame = clif.ins().select(is_segment, given, thawed);
        self.now = Situation { fp_offset: offset, ..Situation::new(frame) };
        for &id in saved {
            self.homes[id.index()].register = None;
            self.homes[id.index()] = Home { register: Some(self.value(id)), word: None };
        }
        self.now = Situation { is_at_base: true, ..Situation::new(self.clif.constant(base)) };
        self.define(id, value);
        self.branch_to(resumed, self.clif.current());
    }

    /// `Test::IsPlainSwitch`. Coroutines that allocate nothing may switch for ever, so it polls for those.
    pub(super) fn branch_on_switch(&mut self, continuation: Ssa, [yes, no]: [Label; 2]) {
        let vm = self.now.machine.unwrap_or_else(|| self.clif.machine());
        if !self.now.has_allocated {
            let is_due = self.is_poll_due();
            self.clif.divert(is_due, true, no);
        }
        self.clif.need_plain_switch(vm, continuation, no);
        self.clif.jump(yes, &[]);
    }

    /// See `End::Throw`.
    pub(super) fn throw(&mut self, args: &[Id]) {
        let (arguments, stub) = (self.values::<2>(args), self.jit.stubs.switch(&mut self.jit.backend));
        let stub = self.address_or_refuse(stub);
        self.clif.call_native(stub, &arguments, None);
        // Cranelift would put a block that ends in a trap out of the way.
        let never = self.clif.cold_block();
        self.clif.jump(never, &[]);
        self.clif.aside(never, Clif::unreachable);
    }
}
