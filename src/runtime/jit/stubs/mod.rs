//! The fixed pieces of native code: the loop that runs it, the way out, and the calls that need the VM's help.

mod continuations;
mod returning;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use hashbrown::HashMap;

use super::backend::{Backend, MachineCode};
use super::clif::{Clif, Target, native_signature, signature, word};
use crate::front::bytecode::CLOSURE;
use crate::platform::context;
use crate::runtime::vm::native::{self, ENTRY_POINTS, Helper, REGISTER_ARGUMENTS, Row, next, offsets};
use returning::Returning;

pub struct Stubs {
    pub target: Target,
    runner: MachineCode,
    leave: MachineCode,
    switch: Option<MachineCode>,
    throw: Option<MachineCode>,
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
        let mut stubs = Stubs { target, runner, leave, switch: None, throw: None, calls: HashMap::new() };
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
            self.switch = continuations::switch(backend, self);
        }
        self.switch.as_ref().map(MachineCode::entry)
    }

    /// A call of a continuation with one value.
    pub fn throw(&mut self, backend: &mut Backend) -> Option<usize> {
        if self.throw.is_none() {
            let general = self.call_through(backend, native::throw, 1, 1)?;
            self.throw = continuations::throw(backend, self, general);
        }
        self.throw.as_ref().map(MachineCode::entry)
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
