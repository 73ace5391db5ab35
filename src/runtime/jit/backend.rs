//! From Cranelift's IR to executable memory.
//!
//! Our code calls only through pointers, so it needs no linking.

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use hashbrown::HashMap;

pub use crate::platform::executable::Executable as MachineCode;
use crate::platform::executable::{self, Arena};
use crate::runtime::vm::native::ReturnAddress;

pub struct Assembled {
    pub code: MachineCode,
    /// Of the calls that have labels.
    pub returns: HashMap<usize, ReturnAddress>,
}

pub struct Backend {
    isa: OwnedTargetIsa,
    context: Context,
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
        Some(Backend { isa, context: Context::new(), arena: Arena::default() })
    }

    /// The convention of `extern "C"`.
    pub fn host_convention(&self) -> CallConv {
        self.isa.default_call_conv()
    }

    fn compile(
        &mut self,
        function: Function,
        with_listing: bool,
    ) -> Option<&cranelift_codegen::CompiledCode> {
        self.context.clear();
        self.context.func = function;
        self.context.set_disasm(with_listing);
        let compiled = self.context.compile(&*self.isa, &mut ControlPlane::default());
        debug_assert!(compiled.is_ok(), "{compiled:?}");
        // A processor without some instruction gets a library call, which we do not link.
        compiled.ok().filter(|code| code.buffer.relocs().is_empty())
    }

    /// `None` also if the system refuses executable memory.
    pub fn assemble(&mut self, function: Function) -> Option<Assembled> {
        self.compile(function, false)?;
        let buffer = &self.context.compiled_code()?.buffer;
        let code = self.arena.add(buffer.data())?;
        let (machine_frame, labels) =
            (buffer.frame_layout()?.frame_to_fp_offset, buffer.get_srclocs_sorted());
        let returns = buffer.call_sites().filter_map(|call| {
            let label = labels.get(labels.partition_point(|it| it.end < call.ret_addr))?;
            let address = code.entry() + call.ret_addr as usize;
            (label.start < call.ret_addr && !label.loc.is_default())
                .then_some((label.loc.bits() as usize, ReturnAddress { address, machine_frame }))
        });
        Some(Assembled { returns: returns.collect(), code })
    }

    pub fn listing(&mut self, function: Function) -> Option<String> {
        self.compile(function, true)?.vcode.clone()
    }
}
