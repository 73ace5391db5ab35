//! Listings of code at each stage of the compiler, for a file or for a procedure that exists.

use std::rc::Rc;
use std::str::FromStr;
use std::sync::Arc;

use crate::base::binding::Variable;
use crate::base::source::{Diagnostic, SourceFile};
use crate::engine::{Engine, compile_to_cps};
use crate::front::ast::{Binder, Binding, Clause, Expr, ExprKind, Lambda, RecurTarget};
use crate::front::cps::Inspection;
use crate::front::emit;
use crate::runtime::heap::Root;
use crate::runtime::print::{self, Style};
use crate::runtime::vm::native::Listing;
use crate::runtime::vm::{Code, Request};

/// A stage of the compiler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Ir {
    /// Scheme, with its macros expanded
    Core,
    /// Continuation-passing style
    Cps,
    /// The instructions of the VM
    #[default]
    Bytecode,
    /// What the optimiser would make of it, with what it knows so far, and why calls were not inlined
    Ssa,
    /// The machine code for that
    Native,
}

impl FromStr for Ir {
    type Err = Diagnostic;

    fn from_str(name: &str) -> Result<Self, Diagnostic> {
        match name {
            "core" => Ok(Ir::Core),
            "cps" => Ok(Ir::Cps),
            "bytecode" => Ok(Ir::Bytecode),
            "ssa" => Ok(Ir::Ssa),
            "native" => Ok(Ir::Native),
            _ => Err(Diagnostic::error(format!(
                "expected `core`, `cps`, `bytecode`, `ssa` or `native`, got {name}"
            ))),
        }
    }
}

/// Makes the Scheme procedure `disassemble` work in `engine`.
pub fn attach(engine: &mut Engine) {
    engine.listen(Request::Disassemble, |engine, operands| {
        let runtime = &engine.vm.runtime;
        let ir = print::abbreviate(runtime, runtime.get(&operands[1]), Style::Write, 80).parse();
        let listing = ir.and_then(|ir| engine.disassemble(&operands[0], ir));
        let runtime = &engine.vm.runtime;
        Ok(match listing {
            Ok(text) => runtime
                .text(&text)
                .map(|it| runtime.root(it.into()))
                .map_err(|it| engine.error_object(it.into())),
            Err(error) => Err(engine.error_object(error.into())),
        })
    });
}

impl Engine {
    /// Lists a file, or the procedures in it that are called `name`. Only its macros run.
    pub(crate) fn disassemble_source(
        &self,
        file: &Arc<SourceFile>,
        name: Option<&str>,
        ir: Ir,
    ) -> Result<String, Diagnostic> {
        let mut engine = self.sibling();
        let subject = engine.expand_all(file);
        if let Some(error) = subject.errors.first() {
            return Err(error.clone());
        }
        if matches!(ir, Ir::Ssa | Ir::Native) {
            return engine.native_listings(&subject.forms, file, name, ir);
        }
        let is_own = |form: &&Expr| form.span.file().is_some_and(|it| Arc::ptr_eq(it, file));
        let is_wanted = |form: &&Expr| name.map_or_else(|| is_own(form), |name| defines(form, name));
        let listings = subject.forms.iter().filter(is_wanted).map(|form| match &form.kind {
            // The code that stores the procedure would only be in the way.
            ExprKind::Define(_, value) if matches!(value.kind, ExprKind::Lambda(_)) => {
                engine.listing(form, ir, 1)
            }
            _ => engine.listing(form, ir, 0),
        });
        match (listings.collect::<Result<Vec<_>, _>>()?, name) {
            (listings, Some(name)) if listings.is_empty() => {
                let error = Diagnostic::error(format!("{} does not define `{name}`", file.name));
                Err(engine.cure_for_unbound(&name.into()).into_iter().fold(error, Diagnostic::hint))
            }
            (listings, _) => Ok(listings.join("\n")),
        }
    }

    /// Lists a procedure, with those inside it.
    pub(crate) fn disassemble(&mut self, procedure: &Root, ir: Ir) -> Result<String, Diagnostic> {
        let value = self.vm.runtime.get(procedure);
        let Some(closure) = value.as_closure() else {
            let written = print::abbreviate(&self.vm.runtime.heap, value, Style::Write, 80);
            return Err(Diagnostic::error(format!("disassemble: expected a procedure, got {written}")));
        };
        let clauses = self.vm.clauses_of(closure);
        let Some((code, lambda)) = clauses.first().zip(self.lambda_of(procedure)) else {
            let name = self.vm.runtime.procedure_name(closure).filter(|name| !name.starts_with('%'));
            let name = name.map_or("this procedure".into(), |name| format!("`{name}`"));
            return Ok(format!("; {name} is built in, so it has no Scheme code\n"));
        };
        let expr = Expr { span: lambda.span.clone(), kind: ExprKind::Lambda(lambda) };
        match ir {
            Ir::Core => self.listing(&expr, ir, 0),
            Ir::Cps => self.listing(&closed(expr), ir, 2),
            // What the REPL adds for its backtraces would only be in the way.
            Ir::Bytecode if self.inspection.keeps_parameters => match expr.free_variables().is_empty() {
                true => self.listing(&expr, ir, 1),
                false => self.listing(&closed(expr), ir, 2),
            },
            Ir::Bytecode => Ok(code.bytecode().listing_from(&code.function)),
            Ir::Ssa | Ir::Native => clauses.iter().map(|clause| self.native_listing(clause, ir)).collect(),
        }
    }

    fn native_listing(&mut self, clause: &Rc<Code>, ir: Ir) -> Result<String, Diagnostic> {
        let title = clause.function.procedure.name.as_deref().unwrap_or("lambda");
        let listing =
            self.vm.native_listing(clause, if ir == Ir::Ssa { Listing::Ssa } else { Listing::Machine });
        let refusal = || Diagnostic::error(format!("`{title}` cannot be compiled to native code here"));
        Ok(format!("{title}: {}\n{}", clause.function.arity, listing.ok_or_else(refusal)?))
    }

    /// Native code rests on what globals hold, so this makes the file's procedures. That has no effects.
    fn native_listings(
        &mut self,
        forms: &[Expr],
        file: &Arc<SourceFile>,
        name: Option<&str>,
        ir: Ir,
    ) -> Result<String, Diagnostic> {
        let mut clauses = Vec::new();
        for form in forms {
            if let ExprKind::Define(global, value) = &form.kind
                && let ExprKind::Lambda(_) = value.kind
            {
                let procedure = self.evaluate(value).map_err(|error| error.diagnostic)?;
                self.vm.define(global, &procedure);
                let is_wanted = name
                    .map_or(form.span.file().is_some_and(|it| Arc::ptr_eq(it, file)), |name| {
                        defines(form, name)
                    });
                let closure = self.vm.runtime.get(&procedure).as_closure();
                clauses.extend(
                    closure.into_iter().flat_map(|it| self.vm.clauses_of(it)).map(|it| (it, is_wanted)),
                );
            }
        }
        clauses.iter().for_each(|(clause, _)| self.vm.link(clause));
        clauses.retain(|(_, is_wanted)| *is_wanted);
        if let (Some(name), true) = (name, clauses.is_empty()) {
            return Err(Diagnostic::error(format!("{} does not define a procedure `{name}`", file.name)));
        }
        Ok(clauses
            .iter()
            .map(|(clause, _)| self.native_listing(clause, ir))
            .collect::<Result<Vec<_>, _>>()?
            .join("\n"))
    }

    /// Lists a top-level form, apart from the first `skipped` procedures of its compiled code.
    fn listing(&self, form: &Expr, ir: Ir, skipped: usize) -> Result<String, Diagnostic> {
        let inspection =
            Inspection { keeps_variables: self.inspection.keeps_variables, ..Inspection::default() };
        let to_cps = || compile_to_cps(form, inspection);
        Ok(match ir {
            Ir::Core => format!("{form}\n"),
            Ir::Cps => to_cps()?.listing(skipped),
            Ir::Bytecode | Ir::Ssa | Ir::Native => {
                let unit = emit::emit(to_cps()?)?;
                unit.listing_from(&unit.functions[skipped])
            }
        })
    }
}

/// Whether `expr` is or holds a definition of `name`. A loop has no code apart from its procedure's.
fn defines(expr: &Expr, name: &str) -> bool {
    let is_named = |variable: &Variable| **variable.name() == *name;
    let binds = |binding: &Binding| matches!((&binding.binder, &binding.init.kind), (Binder::One(it), ExprKind::Lambda(_)) if is_named(it));
    let mut found = match &expr.kind {
        ExprKind::Define(global, _) => **global.name() == *name,
        ExprKind::NamedLet { name, .. } => is_named(name),
        ExprKind::Let { bindings, .. } | ExprKind::Letrec { bindings, .. } => bindings.iter().any(binds),
        _ => false,
    };
    expr.for_each_child(&mut |child, _| found = found || defines(child, name));
    found
}

/// Puts `body` in a procedure that binds its free variables, so that it can be compiled alone.
fn closed(body: Expr) -> Expr {
    let (required, span) = (body.free_variables().into_iter().cloned().collect(), body.span.clone());
    let clause = Clause { required, optional: Vec::new(), rest: None, target: RecurTarget(0), body };
    let lambda = Lambda {
        name: None,
        clauses: vec![clause],
        doc: None,
        opaque: true,
        origin: Default::default(),
        span: span.clone(),
    };
    Expr { kind: ExprKind::Lambda(Rc::new(lambda)), span }
}
