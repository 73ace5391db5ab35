//! The native tier. `vm::native` has the contract, and `vm::tiering` decides what is hot.
//!
//! ```text
//! bytecode + profile ─ build ─▶ ir ─ passes ─▶ ir ─ lower ─▶ Cranelift's IR ─ backend ─▶ machine code
//! ```

#![allow(unsafe_code)]

mod backend;
mod build;
mod clif;
mod ir;
mod lower;
mod passes;
mod stubs;
mod switch;

use std::cell::Cell;
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};

use crate::runtime::heap::Value;
use crate::runtime::vm::native::{
    self, Compiled, Compiler, Helper, Listing, MAX_NATIVE_FRAME, NativeFrames, Row,
};
use crate::runtime::vm::{Address, Body, Code, Control, Vm};
use backend::Backend;
use build::{Builder, Sources};
use clif::Target;
use ir::Graph;
use passes::{Assumption, Escaping};
use stubs::Stubs;

/// Longer functions stay in the interpreter, since compiling grows faster than linearly.
const MAX_INSTRUCTIONS: usize = 4000;

/// The `Vm` must stay where it is.
pub fn new_compiler(vm: &Vm) -> Option<Box<dyn Compiler>> {
    let mut backend = Backend::for_this_machine()?;
    let target = Target {
        host_convention: backend.host_convention(),
        vm: std::ptr::from_ref(vm) as usize,
        stack_base: vm.stack_base(),
    };
    let stubs = Stubs::new(&mut backend, target)?;
    Some(Box::new(Jit { backend, stubs, char_tables: HashMap::new() }))
}

pub struct Jit {
    backend: Backend,
    stubs: Stubs,
    /// By primitive: what it gives for each Latin-1 character.
    char_tables: HashMap<u16, Box<[u64]>>,
}

/// Where a native function starts.
#[derive(Clone, Copy)]
pub enum Entry<'j> {
    Call(&'j Rc<Code>),
    /// At the head of a loop or after a call, in a frame of the interpreter's.
    Instruction(&'j Rc<Code>, usize),
    /// At a call of a closure of this code, with so many arguments.
    Adapter(u32, usize),
}

/// One function to compile.
#[derive(Clone, Copy)]
pub struct Job<'j> {
    pub entry: Entry<'j>,
    /// Where the native code starts that this is, or is part of.
    pub owner: Address,
    /// Whether branches that have never been taken are left out.
    pub prunes: bool,
    /// See `Vm::is_lukewarm`.
    pub is_lukewarm: bool,
    pub assumptions: &'j [Assumption],
    /// How many specialised copies lead to this one.
    pub depth: usize,
}

impl<'j> Job<'j> {
    fn new(vm: &Vm, entry: Entry<'j>) -> Self {
        let owner = match entry {
            Entry::Call(code) => code.header,
            Entry::Instruction(code, index) => code.address(index),
            Entry::Adapter(..) => Address(0),
        };
        Job {
            entry,
            owner,
            prunes: vm.may_prune(owner),
            is_lukewarm: vm.is_lukewarm(owner),
            assumptions: &[],
            depth: 0,
        }
    }

    pub fn is_adapter(&self) -> bool {
        matches!(self.entry, Entry::Adapter(..))
    }

    pub fn is_call_of(&self, clause: &Code) -> bool {
        matches!(self.entry, Entry::Call(code) if code.id == clause.id)
    }
}

impl Jit {
    /// The optimised graph. The specialised copies that it calls are added to `compiled`.
    fn optimise(&mut self, vm: &mut Vm, job: Job, compiled: &mut Compiled) -> Option<(Graph, Sources)> {
        if let Entry::Call(code) | Entry::Instruction(code, _) = job.entry
            && (code.function.instructions.len() > MAX_INSTRUCTIONS
                || usize::from(code.function.frame_size) > MAX_NATIVE_FRAME)
        {
            return None;
        }
        let mut escaping = HashSet::new();
        loop {
            let mut builder = Builder::new(self, vm, job, &escaping);
            match job.entry {
                Entry::Call(code) => builder.build_root(code, None),
                Entry::Instruction(code, index) => builder.build_root(code, Some(index)),
                Entry::Adapter(code, argc) => builder.build_adapter(code, argc),
            }
            match builder.optimise(compiled) {
                Ok(()) => return Some((builder.graph, builder.sources)),
                Err(Escaping(sites)) => escaping.extend(sites),
            }
        }
    }

    /// Adds a function to `compiled`, and returns its address.
    fn compile_function(&mut self, vm: &mut Vm, job: Job, compiled: &mut Compiled) -> Option<usize> {
        let (graph, mut sources) = self.optimise(vm, job, compiled)?;
        let lowered = lower::lower(self, vm, job, &graph, Vm::reserve_resume_points)?;
        let assembled = self.backend.assemble(lowered.function)?;
        let returns = lowered.labels.iter().map(|label| assembled.returns.get(label).copied());
        let returns = returns.collect::<Option<Vec<_>>>()?;
        if job.is_adapter() {
            // Nothing would trace these.
            (lowered.points.is_empty() && lowered.constants.is_empty()).then_some(())?;
        } else {
            sources.codes.insert(vm.code_at_start(job.owner));
            let (first, points, constants) = (lowered.first, lowered.points, lowered.constants);
            let codes = sources.codes.into_iter().collect();
            let frames = NativeFrames { first, points, constants, codes, traced: Cell::new(false) };
            compiled.frames.push(vm.add_native_frames(frames, &returns));
        }
        compiled.instructions += sources.instructions;
        compiled.assumed.extend(sources.assumed.into_values());
        compiled.exits.extend(lowered.exits);
        compiled.bytes += assembled.code.bytes();
        let entry = assembled.code.entry();
        compiled.memory.push(Box::new(assembled.code));
        Some(entry)
    }

    fn compile_entry(&mut self, vm: &mut Vm, entry: Entry) -> Option<Compiled> {
        let mut compiled = Compiled::default();
        compiled.entry = self.compile_function(vm, Job::new(vm, entry), &mut compiled)?;
        Some(compiled)
    }

    /// The address of the table for the primitive `id`, which takes any character.
    fn char_table(&mut self, vm: &Vm, id: u16) -> usize {
        let table = self.char_tables.entry(id).or_insert_with(|| {
            let result = |byte| match vm.primitive(id.into())?.body {
                Body::Rust(function) => vm.runtime.apply(function, &[Value::char(char::from(byte))]).ok(),
                Body::Control(_) => None,
            };
            (0..=u8::MAX).map(|byte| result(byte).expect("it takes any character").bits()).collect()
        });
        table.as_ptr() as usize
    }
}

/// The function that does a call of `control` with `argc` arguments, if it has one of its own.
fn helper_for(control: Control, argc: usize) -> Option<Helper> {
    macro_rules! helpers {
        ($($control:ident $($argc:literal)+,)*) => {
            match (control, argc) {
                (Control::Continuation, 1) => Some(native::throw as Helper),
                $($((Control::$control, $argc) => Some(native::control::<{ Control::$control as usize }, $argc> as Helper),)+)*
                _ => None,
            }
        };
    }
    helpers! {
        CallWithContinuation 1, CallWithEscape 1, Continuation 0, Throw 3,
        CallWithMark 3, CallWithMarks 2, CallWithBindings 2 3 4, Deliver 4,
        CallWithPrompt 3, LeavePrompt 1, Compose 3,
    }
}

impl Compiler for Jit {
    fn compile(&mut self, vm: &mut Vm, code: &Rc<Code>, start: Option<usize>) -> Option<Compiled> {
        self.compile_entry(vm, start.map_or(Entry::Call(code), |index| Entry::Instruction(code, index)))
    }

    fn disassemble(&mut self, vm: &mut Vm, code: &Rc<Code>, listing: Listing) -> Option<String> {
        let job = Job::new(vm, Entry::Call(code));
        let (graph, _) = self.optimise(vm, job, &mut Compiled::default())?;
        if listing == Listing::Ssa {
            return Some(graph.listing(vm, true));
        }
        let lowered = lower::lower(self, vm, job, &graph, |_, _| code.header)?;
        self.backend.listing(lowered.function)
    }

    fn adapt(&mut self, vm: &mut Vm, id: u32, argc: usize) -> Option<Compiled> {
        match vm.primitive(id).map(|primitive| (primitive.body, primitive.arity.accepts(argc))) {
            Some((Body::Control(control), true)) if control != Control::Apply => {
                let entry =
                    self.stubs.call_through(&mut self.backend, helper_for(control, argc)?, argc, argc)?;
                Some(Compiled { entry, ..Compiled::default() })
            }
            Some((_, false)) => None,
            None if vm.clause(id, argc).is_none() => None,
            _ => self.compile_entry(vm, Entry::Adapter(id, argc)),
        }
    }

    fn general_calls(&self) -> Row {
        self.stubs.general_calls()
    }

    fn runner(&self) -> usize {
        self.stubs.runner()
    }
}
