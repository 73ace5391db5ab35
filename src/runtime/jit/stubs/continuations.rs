//! Calls of continuations.

use std::ops::Range;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};

use super::returning::Returning;
use super::{Stubs, restart};
use crate::platform::context;
use crate::runtime::heap::layout::{CLOSURE_TAG, ID_SHIFT, OBJECT_TAG, TAG_MASK, VECTOR_TAG, WORD};
use crate::runtime::jit::backend::{Backend, MachineCode};
use crate::runtime::jit::clif::{Clif, native_signature, payload, word};
use crate::runtime::jit::switch::{continuation_slot, in_segment};
use crate::runtime::vm::Address;
use crate::runtime::vm::native::{MAX_SMALL_FRAME, control_frame, offsets, segment_word, slot};

/// Room for the machine frame of a stub that takes the runner's place.
const FRAME_BYTES: u32 = 128;

/// Resumes a frame in place of all machine frames, by a call, so that its return is predicted.
fn resume(clif: &mut Clif, [value, fp, address, machine_frame]: [Value; 4]) -> [Value; 2] {
    let anchor = clif.load_field(offsets::ANCHOR);
    let place = clif.add(anchor, -i64::from(FRAME_BYTES));
    let switch = clif.constant(context::switch as *const () as u64);
    clif.call_native(switch, &[value, fp, address, machine_frame, place], None)
}

/// Ends a stub that takes the runner's place from `returning` on.
fn finish(
    mut clif: Clif,
    returning: Returning,
    sizes: Range<usize>,
    backend: &mut Backend,
    stubs: &Stubs,
) -> Option<MachineCode> {
    let next = returning.fill(&mut clif, sizes, resume);
    restart(&mut clif, stubs.runner(), next);
    backend
        .assemble(clif.finish())
        .filter(|it| it.machine_frame <= FRAME_BYTES)
        .and_then(|it| backend.load(&it))
}

pub fn switch(backend: &mut Backend, stubs: &Stubs) -> Option<MachineCode> {
    let (mut clif, parameters) = Clif::new(native_signature(2), stubs.target);
    let (frozen, returning, vm) = (clif.cold_block(), Returning::new(&mut clif), clif.machine());
    let (continuation, value) = (parameters[0], parameters[1]);
    let [segment, marks] =
        [slot::FRAMES, slot::MARKS].map(|index| clif.load(continuation, continuation_slot(index)));
    let none = clif.constant(0);
    clif.store(none, vm, offsets::TAIL_CALLS_KEPT as i32);
    clif.store(none, vm, offsets::COPIED_WORDS as i32);
    clif.store(marks, vm, offsets::MARKS as i32);
    let header = clif.ins().uload32(MemFlagsData::trusted(), segment, -(OBJECT_TAG as i32));
    let id = clif.ins().ushr_imm_u(header, i64::from(ID_SHIFT));
    clif.divert(id, false, frozen);
    let point = clif.ins().ishl_imm_u(id, i64::from(Address::of(1).0.ilog2()));
    let [address, machine_frame] = clif.return_address(point, frozen);
    let [next, first_word] =
        [segment_word::NEXT, segment_word::FRAMES].map(|index| clif.load(segment, in_segment(index)));
    clif.store(next, vm, offsets::FROZEN as i32);
    let base = clif.constant(stubs.target.stack_base as u64);
    clif.store(first_word, base, 0);
    let results = resume(&mut clif, [value, segment, address, machine_frame]);
    clif.jump(returning.returned, &results);

    clif.switch_to(frozen);
    clif.jump(returning.thawing, &[value, segment]);
    finish(clif, returning, 1..MAX_SMALL_FRAME + 1, backend, stubs)
}

/// Does the commonest cases of `Vm::throw`: an escape to the newest continuation, and the call of the procedure
/// that does any winding. `general` does the rest.
pub fn throw(backend: &mut Backend, stubs: &Stubs, general: usize) -> Option<MachineCode> {
    let (mut clif, parameters) = Clif::new(native_signature(3), stubs.target);
    let (fp, continuation, value, vm) = (parameters[0], parameters[1], parameters[2], clif.machine());
    let ([slowly, winding, own], returning) =
        ([(); 3].map(|()| clif.cold_block()), Returning::new(&mut clif));
    let watches = clif.ins().uload8(I64, MemFlagsData::trusted(), vm, offsets::WATCHES_DEPTH as i32);
    clif.divert(watches, true, slowly);
    let mut need_same = |index, register, otherwise| {
        let both = [clif.load(continuation, continuation_slot(index)), clif.load(vm, register as i32)];
        let differ = clif.ins().icmp(IntCC::NotEqual, both[0], both[1]);
        clif.divert(differ, true, otherwise);
        both
    };
    let [prompts, _] = need_same(slot::PROMPTS, offsets::PROMPTS, slowly);
    let [winders, present_winders] = need_same(slot::WINDERS, offsets::WINDERS, winding);

    let frame = clif.load(vm, offsets::CAPTURED as i32);
    clif.divert(frame, false, slowly);
    let newest = clif.load(frame, word(control_frame::CONTINUATION));
    let is_other = clif.ins().icmp(IntCC::NotEqual, newest, continuation);
    clif.divert(is_other, true, slowly);
    let above = clif.add(frame, word(control_frame::WORDS).into());
    let is_own = clif.ins().icmp(IntCC::Equal, above, fp);
    clif.divert(is_own, true, own);
    let may_outlive = clif.may_outlive_frames(continuation, value);
    clif.divert(may_outlive, true, slowly);
    let older = clif.load(frame, word(control_frame::OLDER));
    let marks = clif.load(continuation, continuation_slot(slot::MARKS));
    clif.store(older, vm, offsets::CAPTURED as i32);
    clif.store(marks, vm, offsets::MARKS as i32);
    clif.jump(returning.returned, &[value, frame]);

    // In tail position of its own `call/cc`, the call is a return.
    clif.switch_to(own);
    clif.ins().return_(&[value, fp]);

    // The two differ, so one of them is a winder.
    clif.switch_to(winding);
    let has_winders = clif.ins().band_imm_u(winders, 1);
    let winder = clif.ins().select(has_winders, winders, present_winders);
    let misfit = clif.tag_difference(winder, TAG_MASK, VECTOR_TAG);
    clif.divert(misfit, true, slowly);
    let length = clif.load_32(winder, (WORD / 2) as i32 - VECTOR_TAG as i32);
    clif.divert(length, false, slowly);
    let travel = clif.load(winder, payload(VECTOR_TAG, 0));
    let misfit = clif.tag_difference(travel, TAG_MASK, CLOSURE_TAG);
    clif.divert(misfit, true, slowly);
    let arguments = [fp, travel, continuation, value, winders, prompts];
    let entry_point = clif.entry_point(None, travel, arguments.len() - 2);
    clif.tail_call_native(entry_point, &arguments);

    clif.switch_to(slowly);
    let general = clif.constant(general as u64);
    clif.tail_call_native(general, &parameters);
    finish(clif, returning, 0..0, backend, stubs)
}
