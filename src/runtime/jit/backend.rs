//! From Cranelift's IR to executable memory.
//!
//! Our code calls only through pointers, so it needs no linking.

use std::cell::OnceCell;

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use hashbrown::HashMap;

use super::clif::FIRST_STRETCH;
pub use crate::platform::executable::Executable as MachineCode;
use crate::platform::executable::{self, Arena};
use crate::platform::worker::{Promise, Worker};

/// Cranelift recurses a little.
const WORKER_STACK_BYTES: usize = 4 << 20;

/// Machine code that is in no arena yet. Its places are offsets.
pub struct Assembled {
    pub bytes: Vec<u8>,
    /// The bytes that it takes below its frame pointer on the machine stack.
    pub machine_frame: u32,
    /// Where the calls that have labels return to.
    pub returns: HashMap<usize, usize>,
    /// Where each run of instructions with one `Clif::stretch` starts, in order.
    pub stretches: Vec<(usize, usize)>,
}

struct Assembler {
    isa: OwnedTargetIsa,
    context: Context,
    registers: regalloc2::Ctx,
}

pub struct Backend {
    assembler: Assembler,
    /// Started when it is first wanted.
    worker: OnceCell<Option<Worker<Function, Option<Assembled>>>>,
    arena: Arena,
}

impl Backend {
    pub fn for_this_machine() -> Option<Self> {
        if !executable::IS_SUPPORTED {
            return None;
        }
        let mut flags = settings::builder();
        let verify = if cfg!(debug_assertions) { "true" } else { "false" };
        for (name, value) in [
            // Its optimiser would keep values across calls, which `platform::context::resume` cannot restore.
            ("opt_level", "none"),
            ("enable_verifier", verify),
            ("enable_pinned_reg", "true"),
            ("preserve_frame_pointers", "true"),
            ("unwind_info", "false"),
        ] {
            flags.set(name, value).ok()?;
        }
        let mut machine = cranelift_native::builder().ok()?;
        if cfg!(target_arch = "aarch64") {
            // `resume` makes frames, and does not sign them.
            machine.set("sign_return_address", "false").ok()?;
        }
        let isa = machine.finish(settings::Flags::new(flags)).ok()?;
        Some(Backend { assembler: Assembler::new(isa), worker: OnceCell::new(), arena: Arena::default() })
    }

    /// The convention of `extern "C"`.
    pub fn host_convention(&self) -> CallConv {
        self.assembler.isa.default_call_conv()
    }

    pub fn assemble(&mut self, function: Function) -> Option<Assembled> {
        self.assembler.assemble(function)
    }

    /// The same on another thread, where there is one.
    pub fn assemble_aside(&mut self, function: Function) -> Promise<Option<Assembled>> {
        let worker = self.worker.get_or_init(|| {
            let mut assembler = Assembler::new(self.assembler.isa.clone());
            Worker::start("cauda compiler", WORKER_STACK_BYTES, move |function| assembler.assemble(function))
        });
        match worker {
            Some(worker) => worker.give(function),
            None => Promise::kept(self.assembler.assemble(function)),
        }
    }

    /// `None` if the system refuses executable memory.
    pub fn load(&mut self, assembled: &Assembled) -> Option<MachineCode> {
        self.arena.add(&assembled.bytes)
    }

    pub fn stub(&mut self, function: Function) -> Option<MachineCode> {
        self.assemble(function).and_then(|assembled| self.load(&assembled))
    }

    pub fn listing(&mut self, function: Function) -> Option<String> {
        self.assembler.compile(function, true)?.vcode
    }
}

impl Assembler {
    fn new(isa: OwnedTargetIsa) -> Self {
        Assembler { isa, context: Context::new(), registers: Default::default() }
    }

    fn compile(&mut self, function: Function, with_listing: bool) -> Option<cranelift_codegen::CompiledCode> {
        self.context.clear();
        self.context.func = function;
        let Assembler { isa, context, registers } = self;
        // `Context::compile` would first look for dead blocks and needless parameters, which `lower` does not make.
        context.flowgraph();
        let compiled = context.verify_if(&**isa).and_then(|()| {
            isa.compile_function(
                &context.func,
                &context.domtree,
                registers,
                with_listing,
                &mut ControlPlane::default(),
            )
        });
        let compiled = compiled.map(|code| code.apply_params(&context.func.params));
        debug_assert!(compiled.is_ok(), "{compiled:?}");
        // A processor without some instruction gets a library call, which we do not link.
        compiled.ok().filter(|code| code.buffer.relocs().is_empty())
    }

    fn assemble(&mut self, function: Function) -> Option<Assembled> {
        let buffer = self.compile(function, false)?.buffer;
        let labels = buffer.get_srclocs_sorted();
        let returns = buffer.call_sites().filter_map(|call| {
            let label = labels.get(labels.partition_point(|it| it.end < call.ret_addr))?;
            (label.start < call.ret_addr && !label.loc.is_default())
                .then_some((label.loc.bits() as usize, call.ret_addr as usize))
        });
        let stretches = labels.iter().filter(|label| !label.loc.is_default()).filter_map(|label| {
            Some((label.start as usize, (label.loc.bits() as usize).checked_sub(FIRST_STRETCH)?))
        });
        let mut stretches = Vec::from_iter(stretches);
        stretches.dedup_by_key(|stretch| stretch.1);
        let machine_frame = buffer.frame_layout()?.frame_to_fp_offset;
        Some(Assembled {
            bytes: buffer.data().to_vec(),
            machine_frame,
            returns: returns.collect(),
            stretches,
        })
    }
}
