//! The fixed pieces of native code: the loop that runs it, the way out, and the calls that need the VM's help.

use std::ops::Range;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value};
use hashbrown::HashMap;

use super::backend::{Backend, MachineCode};
use super::clif::{Clif, Target, native_signature, signature, word};
use super::switch::{continuation_slot, in_segment};
use crate::front::bytecode::CLOSURE;
use crate::platform::context;
use crate::runtime::heap::layout::{ID_SHIFT, OBJECT_TAG};
use crate::runtime::vm::Address;
use crate::runtime::vm::native::{
    self, ENTRY_POINTS, Helper, MAX_SINGLE_FRAME, REGISTER_ARGUMENTS, Row, next, offsets, segment_word, slot,
    special,
};

pub struct Stubs {
    pub target: Target,
    runner: MachineCode,
    leave: MachineCode,
    switch: Option<MachineCode>,
    /// By their helper and the number that they give it.
    calls: HashMap<(usize, usize), MachineCode>,
}

/// The frame that the VM has set up, with its closure and its first arguments.
fn handed_over(clif: &mut Clif) -> Vec<Value> {
    let fp = clif.load_field(offsets::FRAME);
    let registers = (CLOSURE.into()..).take(1 + REGISTER_ARGUMENTS).map(|index| clif.load(fp, word(index)));
    std::iter::once(fp).chain(registers).collect()
}

/// Ends the current block by calling `function` with `argument`, in place of all that native code is doing.
fn restart(clif: &mut Clif, function: usize, argument: Value) {
    let arguments = [clif.load_field(offsets::ANCHOR), clif.constant(function as u64), argument];
    clif.call_c(context::restart as *const (), &arguments);
    clif.unreachable();
}

impl Stubs {
    pub fn new(backend: &mut Backend, target: Target) -> Option<Self> {
        let (runner, leave) = (runner(backend, target)?, leave(backend, target)?);
        let mut stubs = Stubs { target, runner, leave, switch: None, calls: HashMap::new() };
        (0..ENTRY_POINTS).try_for_each(|argc| stubs.general_call(backend, argc).map(drop))?;
        Some(stubs)
    }

    /// See `Compiler::runner`.
    pub fn runner(&self) -> usize {
        self.runner.entry()
    }

    /// Takes the address of a `SideExit` and the frame pointer, and does not return.
    pub fn leave(&self) -> usize {
        self.leave.entry()
    }

    /// Takes a continuation that has passed `Clif::need_plain_switch` and a value, and does not return.
    pub fn switch(&mut self, backend: &mut Backend) -> Option<usize> {
        if self.switch.is_none() {
            self.switch = switch(backend, self);
        }
        self.switch.as_ref().map(MachineCode::entry)
    }

    pub fn general_calls(&self) -> Row {
        std::array::from_fn(|argc| self.calls[&(native::call_generally as Helper as usize, argc)].entry())
    }

    /// Stands in for any callee that cannot be entered directly with `argc` arguments: a primitive,
    /// a procedure with optional parameters or with no native code, or something that is no procedure.
    pub fn general_call(&mut self, backend: &mut Backend, argc: usize) -> Option<usize> {
        self.call_through(backend, native::call_generally, argc, argc)
    }

    /// A call with `argc` arguments that `helper` makes, given `number`.
    pub fn call_through(
        &mut self,
        backend: &mut Backend,
        helper: Helper,
        number: usize,
        argc: usize,
    ) -> Option<usize> {
        if let Some(stub) = self.calls.get(&(helper as usize, number)) {
            return Some(stub.entry());
        }
        let (mut clif, parameters) =
            Clif::new(native_signature(argc.min(REGISTER_ARGUMENTS) + 2), self.target);
        for (home, &value) in (CLOSURE.into()..).zip(&parameters[1..]) {
            clif.store(value, parameters[0], word(home));
        }
        clif.store_field(parameters[0], offsets::FRAME);
        let number_given = clif.constant(number as u64);
        let next = clif.call_rust(helper as *const (), 0, &[number_given]);
        let [afresh, done] = std::array::from_fn(|_| clif.block());
        let is_afresh = clif.ins().band_imm_u(next, next::AFRESH as i64);
        clif.divert(is_afresh, true, afresh);
        const { assert!(next::DONE == 0) };
        clif.divert(next, false, done);
        let arguments = handed_over(&mut clif);
        clif.tail_call_native(next, &arguments);

        clif.switch_to(afresh);
        restart(&mut clif, self.runner(), next);

        clif.switch_to(done);
        let fp = clif.load_field(offsets::FRAME);
        let value = clif.load(fp, word(CLOSURE.into()));
        clif.ins().return_(&[value, fp]);
        let stub = backend.stub(clif.finish())?;
        Some(self.calls.entry((helper as usize, number)).or_insert(stub).entry())
    }
}

/// The loop that passes the results of native functions to the frames below, for as long as those are native.
/// It keeps nothing in a register across a call, since resumed code restores nonsense to them.
struct Returning {
    /// Takes the results.
    returned: Block,
    /// Takes the value, and the newest frozen segment.
    thawing: Block,
}

impl Returning {
    fn new(clif: &mut Clif) -> Self {
        Returning { returned: clif.block_taking(2), thawing: clif.block_taking(2) }
    }

    /// `resume` is given the arguments of `context::resume`, and returns the results.
    /// Frames of `sizes` are thawed most quickly.
    /// Ends where the VM has been asked for help, and returns its `Next`.
    fn fill(
        self,
        clif: &mut Clif,
        sizes: Range<usize>,
        resume: impl Fn(&mut Clif, [Value; 4]) -> [Value; 2],
    ) -> Value {
        let (found, underflow, [ended, slowly]) =
            (clif.block_taking(3), clif.block(), [(); 2].map(|()| clif.cold_block()));
        let [value, fp] = clif.parameters(self.returned);
        clif.switch_to(self.returned);
        let point = clif.load_resume_point(fp);
        const { assert!(special::UNDERFLOW.0 == 0) };
        clif.ins().brif(point, found, &[value, fp, point].map(Into::into), underflow, &[]);

        clif.switch_to(underflow);
        clif.aside(ended, |clif| clif.jump(found, &[value, fp, point]));
        let frozen = clif.load_field(offsets::FROZEN);
        clif.need_segment(frozen, ended);
        clif.jump(self.thawing, &[value, frozen]);

        let [value, segment] = clif.parameters(self.thawing);
        let go_on = |clif: &mut Clif, [fp, point]: [Value; 2]| clif.jump(found, &[value, fp, point]);
        clif.switch_to(self.thawing);
        clif.thaw_sized(segment, sizes, go_on);
        let thawed = clif.thaw(segment);
        go_on(clif, thawed);

        let [value, fp, point] = clif.parameters(found);
        clif.switch_to(found);
        let [address, machine_frame] = clif.return_address(point, slowly);
        let results = resume(clif, [value, fp, address, machine_frame]);
        clif.jump(self.returned, &results);

        clif.switch_to(slowly);
        clif.store_field(fp, offsets::FRAME);
        clif.call_rust(native::return_slowly as *const (), 0, &[value])
    }
}

fn runner(backend: &mut Backend, target: Target) -> Option<MachineCode> {
    let (mut clif, parameters) = Clif::new(signature(target.host_convention, 1, 1), target);
    let ([follow, given, pending], returning) =
        (std::array::from_fn(|_| clif.block()), Returning::new(&mut clif));
    let next = clif.parameter(follow, I64);
    clif.restore_top();
    clif.jump(follow, &parameters);

    clif.switch_to(follow);
    for (constant, block) in [(next::RETURN, given), (next::PENDING, pending)] {
        let matches = clif.compare(IntCC::Equal, next, constant as u64);
        clif.divert(matches, true, block);
    }
    let (arguments, code) = (handed_over(&mut clif), clif.add(next, -(next::AFRESH as i64)));
    let results = clif.call_native(code, &arguments, None);
    clif.jump(returning.returned, &results);

    clif.switch_to(given);
    let frame = clif.load_field(offsets::FRAME);
    let result = clif.load(frame, word(CLOSURE.into()));
    clif.jump(returning.returned, &[result, frame]);

    let next = returning.fill(&mut clif, 0..0, |clif, arguments| {
        let resume = clif.constant(context::resume as *const () as u64);
        clif.call_native(resume, &arguments, None)
    });
    clif.jump(follow, &[next]);

    clif.switch_to(pending);
    let reason = clif.constant(next::PENDING as u64);
    clif.ins().return_(&[reason]);
    backend.stub(clif.finish())
}

/// It takes the runner's place on the machine stack, so that the return of the resumed function is predicted.
fn switch(backend: &mut Backend, stubs: &Stubs) -> Option<MachineCode> {
    /// Room for its own machine frame.
    const FRAME_BYTES: u32 = 128;

    let (mut clif, parameters) = Clif::new(native_signature(2), stubs.target);
    let (frozen, returning, vm) = (clif.block(), Returning::new(&mut clif), clif.machine());
    let (value, [segment, marks]) = (
        parameters[1],
        [slot::FRAMES, slot::MARKS].map(|index| clif.load(parameters[0], continuation_slot(index))),
    );
    let resume = |clif: &mut Clif, [value, fp, address, machine_frame]: [Value; 4]| {
        let anchor = clif.load_field(offsets::ANCHOR);
        let place = clif.add(anchor, -i64::from(FRAME_BYTES));
        let switch = clif.constant(context::switch as *const () as u64);
        clif.call_native(switch, &[value, fp, address, machine_frame, place], None)
    };
    let none = clif.constant(0);
    clif.store(none, vm, offsets::TAIL_CALLS_KEPT as i32);
    clif.store(none, vm, offsets::COPIED_WORDS as i32);
    clif.store(marks, vm, offsets::MARKS as i32);
    let header = clif.ins().uload32(MemFlagsData::trusted(), segment, -(OBJECT_TAG as i32));
    let id = clif.ins().ushr_imm_u(header, i64::from(ID_SHIFT));
    clif.divert(id, false, frozen);
    let point = clif.ins().ishl_imm_u(id, i64::from(Address::of(1).0.ilog2()));
    let dropped = clif.cold_block();
    clif.aside(dropped, |clif| clif.jump(frozen, &[]));
    let [address, machine_frame] = clif.return_address(point, dropped);
    let [next, first_word] =
        [segment_word::NEXT, segment_word::FRAMES].map(|index| clif.load(segment, in_segment(index)));
    clif.store(next, vm, offsets::FROZEN as i32);
    let base = clif.constant(stubs.target.stack_base as u64);
    clif.store(first_word, base, 0);
    let results = resume(&mut clif, [value, segment, address, machine_frame]);
    clif.jump(returning.returned, &results);

    clif.switch_to(frozen);
    clif.jump(returning.thawing, &[value, segment]);
    let next = returning.fill(&mut clif, 1..MAX_SINGLE_FRAME + 1, resume);
    restart(&mut clif, stubs.runner(), next);
    backend
        .assemble(clif.finish())
        .filter(|it| it.machine_frame <= FRAME_BYTES)
        .and_then(|it| backend.load(&it))
}

fn leave(backend: &mut Backend, target: Target) -> Option<MachineCode> {
    extern "C" fn give_back(reason: usize) -> usize {
        reason
    }
    let (mut clif, parameters) = Clif::new(native_signature(2), target);
    clif.store_field(parameters[1], offsets::FRAME);
    clif.save_top();
    restart(&mut clif, give_back as *const () as usize, parameters[0]);
    backend.stub(clif.finish())
}
