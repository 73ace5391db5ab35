//! The fixed pieces of native code: the loop that runs it, the way out, and the calls that need the VM's help.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use hashbrown::HashMap;

use super::backend::{Backend, MachineCode};
use super::clif::{Clif, Target, native_signature, signature, word};
use super::switch::{continuation_slot, in_segment};
use crate::front::bytecode::CLOSURE;
use crate::platform::context;
use crate::runtime::heap::layout::{Header, Kind, OBJECT_TAG};
use crate::runtime::vm::native::{
    self, ENTRY_POINTS, Helper, REGISTER_ARGUMENTS, Row, next, offsets, segment_word, slot, special,
};

pub struct Stubs {
    pub target: Target,
    runner: MachineCode,
    leave: MachineCode,
    /// With the runner that it goes on in.
    switch: Option<[MachineCode; 2]>,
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
        let (runner, leave) = (runner(backend, target, Start::Next)?, leave(backend, target)?);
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
            let after = runner(backend, self.target, Start::Results)?;
            self.switch = Some([switch(backend, self, after.entry())?, after]);
        }
        self.switch.as_ref().map(|stubs| stubs[0].entry())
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

/// What a runner is given.
#[derive(PartialEq)]
enum Start {
    Next,
    /// Those of a native function.
    Results,
}

/// It keeps nothing in a register across a call, since resumed code restores nonsense to them.
fn runner(backend: &mut Backend, target: Target, start: Start) -> Option<MachineCode> {
    let count = if start == Start::Next { 1 } else { 2 };
    let (mut clif, parameters) = Clif::new(signature(target.host_convention, count, 1), target);
    let [follow, given, returned, found, underflow, slowly, pending] = std::array::from_fn(|_| clif.block());
    let next = clif.parameter(follow, I64);
    let [value, fp] = std::array::from_fn(|_| clif.parameter(returned, I64));
    if start == Start::Next {
        clif.restore_top();
    }
    clif.jump(if start == Start::Next { follow } else { returned }, &parameters);

    clif.switch_to(follow);
    for (constant, block) in [(next::RETURN, given), (next::PENDING, pending)] {
        let matches = clif.compare(IntCC::Equal, next, constant as u64);
        clif.divert(matches, true, block);
    }
    let (arguments, code) = (handed_over(&mut clif), clif.add(next, -(next::AFRESH as i64)));
    let results = clif.call_native(code, &arguments, None);
    clif.jump(returned, &results);

    clif.switch_to(given);
    let frame = clif.load_field(offsets::FRAME);
    let result = clif.load(frame, word(CLOSURE.into()));
    clif.jump(returned, &[result, frame]);

    clif.switch_to(returned);
    let resume = clif.load_resume_point(fp, 0);
    const { assert!(special::UNDERFLOW.0 == 0) };
    clif.ins().brif(resume, found, &[fp.into(), resume.into()], underflow, &[]);

    clif.switch_to(underflow);
    let (frozen, ended) = (clif.load_field(offsets::FROZEN), clif.block());
    clif.aside(ended, |clif| clif.jump(found, &[fp, resume]));
    clif.need_segment(frozen, ended);
    let thawed = clif.thaw(frozen);
    clif.jump(found, &thawed);

    clif.switch_to(found);
    let [fp, resume] = std::array::from_fn(|_| clif.parameter(found, I64));
    let [address, machine_frame] = clif.return_address(resume, slowly);
    let resume = clif.constant(context::resume as *const () as u64);
    let results = clif.call_native(resume, &[value, fp, address, machine_frame], None);
    clif.jump(returned, &results);

    clif.switch_to(slowly);
    clif.store_field(fp, offsets::FRAME);
    let next = clif.call_rust(native::return_slowly as *const (), 0, &[value]);
    clif.jump(follow, &[next]);

    clif.switch_to(pending);
    let reason = clif.constant(next::PENDING as u64);
    clif.ins().return_(&[reason]);
    backend.stub(clif.finish())
}

/// `after` is a runner that starts with results.
fn switch(backend: &mut Backend, stubs: &Stubs, after: usize) -> Option<MachineCode> {
    let (mut clif, parameters) = Clif::new(native_signature(2), stubs.target);
    let ([several, slowly], vm) = (std::array::from_fn(|_| clif.block()), clif.machine());
    let (value, [segment, marks]) = (
        parameters[1],
        [slot::FRAMES, slot::MARKS].map(|index| clif.load(parameters[0], continuation_slot(index))),
    );
    let go = |clif: &mut Clif, frame, [address, machine_frame]: [Value; 2]| {
        let (anchor, after) = (clif.load(vm, offsets::ANCHOR as i32), clif.constant(after as u64));
        let switch = clif.constant(context::switch as *const () as u64);
        clif.call_native(switch, &[value, frame, address, machine_frame, anchor, after], None);
        clif.unreachable();
    };
    let none = clif.constant(0);
    clif.store(none, vm, offsets::TAIL_CALLS_KEPT as i32);
    clif.store(none, vm, offsets::COPIED_WORDS as i32);
    clif.store(marks, vm, offsets::MARKS as i32);
    let is_one = clif.has_header(segment, OBJECT_TAG, Header::new(Kind::Segment, segment_word::ONE_FRAME, 0));
    clif.divert(is_one, false, several);
    let end = clif.end_of_segment(segment);
    let resume = clif.load_resume_point(end, in_segment(0) - word(1));
    let to = clif.return_address(resume, several);
    go(&mut clif, segment, to);

    clif.switch_to(several);
    let [fp, resume] = clif.thaw(segment);
    let to = clif.return_address(resume, slowly);
    go(&mut clif, fp, to);

    clif.switch_to(slowly);
    clif.store(value, fp, word(CLOSURE.into()));
    clif.store_field(fp, offsets::FRAME);
    clif.save_top();
    let next = clif.constant(next::RETURN as u64);
    restart(&mut clif, stubs.runner(), next);
    backend.stub(clif.finish())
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
