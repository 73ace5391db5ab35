//! Joins the front end to the machine: expands and compiles form by form, runs the result, and
//! serves what the running program asks for.

pub mod api;
mod backtrace;
mod console;
mod dry_run;
mod ending;
mod error;
mod extension;
mod folding;
pub mod hints;
mod host;
mod limits;
mod macros;
#[cfg(test)]
mod misuse_tests;
mod other_schemes;
mod report;
mod requests;
mod settings;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashSet;

pub use backtrace::{Backtrace, BacktraceEntry};
pub use dry_run::Expanded;
pub use ending::Ending;
pub use error::{Error, ErrorKind, Place};
pub use extension::Instrumenter;
pub use host::{primitive, primitive_documentation};
pub use limits::{InterruptHandle, Limits};
pub use settings::{Settings, Tier};

pub use crate::platform::console::Console;
pub use crate::platform::reason;

use crate::base::read;
use crate::base::source::{Diagnostic, Origin, SourceFile};
use crate::front::ast::Expr;
use crate::front::bytecode::Unit;
use crate::front::expand::{Environment, Expander, Outline, Reclaimer, TopLevel};
use crate::front::{cps, emit};
use crate::platform::files;
use crate::platform::stream::Cancellation;
use crate::platform::unwind::unless_signalled;
use crate::runtime::heap::{Root, Value};
use crate::runtime::prims;
use crate::runtime::vm::native::CompilerFactory;
use crate::runtime::vm::{Action, Exit, Vm};
use host::EngineHost;

#[cfg(feature = "jit")]
const NATIVE_COMPILER: Option<CompilerFactory> = Some(crate::runtime::jit::new_compiler);
#[cfg(not(feature = "jit"))]
const NATIVE_COMPILER: Option<CompilerFactory> = None;

/// One Scheme world. It stays on its thread, shares nothing with other engines, and frees all its
/// memory when it is dropped. It can be used again after any error.
pub struct Engine {
    pub(crate) vm: Box<Vm>,
    pub(crate) expander: Rc<Expander>,
    /// Where text is evaluated: the last file's environment, or else a script's.
    pub(crate) environment: Environment,
    /// The environment that all scripts share. It is `environment`, unless that is a program's.
    pub(crate) interaction: Environment,
    pub(crate) library_path: Vec<PathBuf>,
    /// The folders of `library_path` that also come before the bundled SRFIs.
    pub(crate) override_path: Vec<PathBuf>,
    /// What the user's code does for backtraces and the debugger.
    pub(crate) inspection: cps::Inspection,
    extensions: extension::Extensions,
    /// The bundled forms that are running now.
    forcing: HashSet<usize>,
    /// How many transformers of macros are running now.
    transformers: usize,
    /// Present in an engine that expands a program without running it.
    dry_run: Option<macros::DryRun>,
    meter: limits::Meter,
    /// Dropped last.
    _reclaimer: Reclaimer,
}

impl Engine {
    /// An engine to which no tool is attached.
    pub(crate) fn bare() -> Self {
        // Growing it would touch fresh pages for each size that it passed through.
        let mut primitives = Vec::with_capacity(prims::all().count());
        primitives.extend(prims::all());
        let mut vm = Vm::new(primitives, NATIVE_COMPILER);
        let expander = Rc::new(Expander::charging(vm.runtime.ledger()));
        let environment = expander.script_environment();
        vm.runtime.system.cancellation = Cancellation::watching(vm.runtime.interrupt.reason.clone());
        Engine {
            vm,
            expander,
            interaction: environment.clone(),
            environment,
            library_path: Vec::new(),
            override_path: Vec::new(),
            inspection: cps::Inspection::default(),
            extensions: extension::Extensions::default(),
            forcing: HashSet::new(),
            transformers: 0,
            dry_run: None,
            meter: limits::Meter::default(),
            _reclaimer: Reclaimer::after_first_scope(),
        }
    }

    pub(crate) fn host(&self) -> EngineHost<'_> {
        EngineHost(self)
    }

    /// Reads a source file, whatever the program's own permissions.
    pub(crate) fn read_source(path: &Path) -> std::io::Result<Arc<SourceFile>> {
        Ok(file_source(path, &files::read(path)?))
    }

    /// Like `read_source`, but it stops waiting for a pipe when the run has to stop.
    fn await_source(&self, path: &Path) -> std::io::Result<Arc<SourceFile>> {
        Ok(file_source(path, &files::read_until_cancelled(path, &self.vm.runtime.system.cancellation)?))
    }

    /// Runs a program or a script in an environment of its own, which later text then sees.
    pub(crate) fn run_source(&mut self, file: &Arc<SourceFile>) -> Result<Root, Error> {
        self.metered(|engine| {
            let mut forms = engine.open_source(file)?;
            engine.run_forms(&mut forms)
        })
    }

    pub(crate) fn open_source(&mut self, file: &Arc<SourceFile>) -> Result<TopLevel, Error> {
        let outline = self.interruptibly(|| Outline::of(file))??;
        self.make_current(self.interruptibly(|| self.expander.environment_for(outline.forms()))?);
        Ok(TopLevel::outlined(&self.environment, &outline))
    }

    /// Makes a file's new environment the current one. All scripts share theirs.
    fn make_current(&mut self, environment: Environment) {
        self.environment = if environment.is_script() { self.interaction.clone() } else { environment };
    }

    /// Evaluates the forms of a text, and returns the value of the last.
    pub(crate) fn eval_source(&mut self, file: &Arc<SourceFile>) -> Result<Root, Error> {
        self.metered(|engine| {
            let forms = engine.interruptibly(|| read::parse(file, false))??;
            engine.run_forms(&mut TopLevel::file(&engine.environment, forms))
        })
    }

    pub(crate) fn run_forms(&mut self, forms: &mut TopLevel) -> Result<Root, Error> {
        self.metered(|engine| {
            let mut value = engine.vm.runtime.root(Value::UNSPECIFIED);
            while let Some(expr) = engine.expand_next(forms)? {
                // An earlier form's value must not stay alive while this one runs.
                drop(value);
                value = engine.evaluate(&expr).inspect_err(|_| forms.abandon_form())?;
            }
            Ok(value)
        })
    }

    /// Runs an expression on an empty stack. After an error, the stack stays for a debugger to see.
    pub(crate) fn evaluate(&mut self, expr: &Expr) -> Result<Root, Error> {
        let procedure = self.load(expr)?;
        self.vm.reset();
        self.drive(Action::Call { procedure: &procedure, arguments: &[] })
    }

    pub(crate) fn to_cps(&self, expr: &Expr) -> Result<cps::Program, Diagnostic> {
        let inspection = if expr.span.is_bundled() { Default::default() } else { self.inspection.clone() };
        compile_to_cps(expr, inspection)
    }

    pub(crate) fn compile(&self, expr: &Expr) -> Result<Unit, Diagnostic> {
        emit::emit(self.to_cps(expr)?)
    }

    /// Compiles an expression into a procedure of no arguments.
    pub(crate) fn load(&mut self, expr: &Expr) -> Result<Root, Error> {
        let signal = self.vm.runtime.interrupt.reason.clone();
        let unit = unless_signalled(&signal, || self.compile_instrumented(expr))
            .ok_or_else(|| self.abandoned())??;
        Ok(self.vm.load(unit).map_err(|_| Diagnostic::error("out of memory for this code").at(&expr.span))?)
    }

    /// Runs the machine until it finishes or fails.
    pub(crate) fn drive(&mut self, action: Action<'_>) -> Result<Root, Error> {
        self.metered(|engine| {
            let exit = engine.vm.run(action);
            engine.run_to_end(exit)
        })
    }

    fn run_to_end(&mut self, mut exit: Exit) -> Result<Root, Error> {
        loop {
            exit = match self.resume(exit)? {
                ControlFlow::Continue(exit) => exit,
                ControlFlow::Break(value) => return Ok(value),
            };
        }
    }

    /// Sees to whatever the machine stopped for, and runs it on unless it has finished.
    pub(crate) fn resume(&mut self, exit: Exit) -> Result<ControlFlow<Root, Exit>, Error> {
        let answer = match exit {
            Exit::Finished(value) => return Ok(ControlFlow::Break(value)),
            Exit::Uncaught(object) => return Err(self.uncaught(&object)),
            Exit::Stopped(stop) => return Err(self.stopped(stop)),
            Exit::Force(form) => Ok(self.force(form)?),
            Exit::Request(request, operands) => self.serve(request, &operands)?,
        };
        if answer.is_err() {
            // It may have failed only because it stopped waiting for a file.
            self.check_interrupt()?;
        }
        Ok(ControlFlow::Continue(self.vm.run(answer.as_ref().map_or_else(Action::Raise, Action::Return))))
    }

    /// Does `work` apart from the stopped run's frames, handlers and parameters.
    pub(crate) fn aside<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let stopped = self.vm.set_aside();
        let result = crate::base::source::with_stack(|| work(self));
        self.vm.take_up(stopped);
        result
    }

    /// Runs a bundled top-level form, because something that it defines is needed.
    pub(crate) fn force(&mut self, form: usize) -> Result<Root, Error> {
        if !self.forcing.insert(form) {
            return Err(Diagnostic::error("a bundled definition depends on itself").into());
        }
        let outcome = self.aside(|engine| {
            for expr in engine.expander.bundled_form(form, &engine.host())? {
                let procedure = engine.load(&expr)?;
                engine.drive(Action::Call { procedure: &procedure, arguments: &[] })?;
            }
            Ok(engine.vm.runtime.root(Value::UNSPECIFIED))
        });
        self.forcing.remove(&form);
        outcome
    }
}

fn file_source(path: &Path, bytes: &[u8]) -> Arc<SourceFile> {
    SourceFile::decode(path.display().to_string(), Origin::File(path.into()), bytes)
}

pub fn compile_to_cps(expr: &Expr, inspection: cps::Inspection) -> Result<cps::Program, Diagnostic> {
    let named = |name: &str| primitive(name).expect("the compiler names only primitives that exist");
    cps::compile(expr, &named, inspection)
}

/// Describes a failure to read `path`.
pub fn unreadable(path: &Path) -> impl Fn(std::io::Error) -> Diagnostic {
    move |error| Diagnostic::error(format!("cannot read {}: {}", path.display(), reason(&error)))
}
