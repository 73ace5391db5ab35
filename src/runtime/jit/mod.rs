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

use std::any::Any;
use std::cell::Cell;
use std::rc::Rc;

use cranelift_codegen::ir::Function;
use hashbrown::{HashMap, HashSet};

use crate::platform::worker::Promise;
use crate::runtime::heap::Value;
use crate::runtime::vm::native::{
    self, Compiled, Compiler, Helper, InlinedFrame, Listing, MAX_NATIVE_FRAME, NativeFrames, ReturnAddress,
    Row,
};
use crate::runtime::vm::{Address, Body, Code, Control, Vm};
use backend::{Assembled, Backend};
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

/// What has to be told the addresses in a function's machine code.
struct Links {
    /// An adapter has none.
    frames: Option<Rc<NativeFrames>>,
    /// These two are as in `Lowered`.
    labels: Vec<usize>,
    stretches: Vec<Rc<InlinedFrame>>,
}

/// See `Compiled::unfinished`.
struct Unfinished(Promise<Option<Assembled>>, Links);

impl<'j> Entry<'j> {
    fn new(code: &'j Rc<Code>, start: Option<usize>) -> Self {
        start.map_or(Entry::Call(code), |index| Entry::Instruction(code, index))
    }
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

    /// Adds a function to `compiled`, all but its machine code.
    fn prepare(&mut self, vm: &mut Vm, job: Job, compiled: &mut Compiled) -> Option<(Function, Links)> {
        let (graph, mut sources) = self.optimise(vm, job, compiled)?;
        let lowered = lower::lower(self, vm, job, &graph, Vm::reserve_resume_points)?;
        let frames = if job.is_adapter() {
            // Nothing would trace these.
            (lowered.points.is_empty() && lowered.constants.is_empty()).then_some(None)?
        } else {
            sources.codes.insert(vm.code_at_start(job.owner));
            let (first, points, constants) = (lowered.first, lowered.points, lowered.constants);
            let codes = sources.codes.into_iter().collect();
            Some(vm.add_native_frames(NativeFrames {
                first,
                points,
                constants,
                codes,
                traced: Cell::new(false),
            }))
        };
        compiled.frames.extend(frames.clone());
        compiled.instructions += sources.instructions;
        compiled.assumed.extend(sources.assumed.into_values());
        compiled.exits.extend(lowered.exits);
        compiled.memory.extend(lowered.work_left.map(|cell| cell as Box<dyn Any>));
        Some((lowered.function, Links { frames, labels: lowered.labels, stretches: lowered.stretches }))
    }

    /// Adds the machine code of a function that has been prepared, and returns its address.
    fn link(
        &mut self,
        vm: &mut Vm,
        assembled: &Assembled,
        links: &Links,
        compiled: &mut Compiled,
    ) -> Option<usize> {
        let code = self.backend.load(assembled)?;
        let (entry, machine_frame) = (code.entry(), assembled.machine_frame);
        if let Some(frames) = &links.frames {
            let to =
                |label| Some(ReturnAddress { address: entry + assembled.returns.get(label)?, machine_frame });
            vm.set_return_addresses(frames, &links.labels.iter().map(to).collect::<Option<Vec<_>>>()?);
            // The prologue counts as part of the first.
            let starts = [(0, 0)].iter().chain(&assembled.stretches);
            let stretches =
                starts.filter_map(|&(at, index)| Some((entry + at, links.stretches.get(index)?.clone())));
            vm.note_stretches(&Vec::from_iter(stretches), entry + code.bytes());
        }
        compiled.bytes += code.bytes();
        compiled.memory.push(Box::new(code));
        Some(entry)
    }

    /// Adds a function to `compiled`, and returns its address.
    fn compile_function(&mut self, vm: &mut Vm, job: Job, compiled: &mut Compiled) -> Option<usize> {
        let (function, links) = self.prepare(vm, job, compiled)?;
        let assembled = self.backend.assemble(function)?;
        self.link(vm, &assembled, &links, compiled)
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
        self.compile_entry(vm, Entry::new(code, start))
    }

    fn begin(&mut self, vm: &mut Vm, code: &Rc<Code>, start: Option<usize>) -> Option<Compiled> {
        let mut compiled = Compiled::default();
        let (function, links) = self.prepare(vm, Job::new(vm, Entry::new(code, start)), &mut compiled)?;
        compiled.unfinished = Some(Box::new(Unfinished(self.backend.assemble_aside(function), links)));
        Some(compiled)
    }

    fn finish(&mut self, vm: &mut Vm, mut compiled: Compiled) -> Option<Compiled> {
        let Unfinished(promise, links) = *compiled.unfinished.take()?.downcast().ok()?;
        compiled.entry = self.link(vm, &promise.wait()??, &links, &mut compiled)?;
        Some(compiled)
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
                let entry = match (control, argc) {
                    (Control::Continuation, 1) => self.stubs.throw(&mut self.backend)?,
                    _ => {
                        self.stubs.call_through(&mut self.backend, helper_for(control, argc)?, argc, argc)?
                    }
                };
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
