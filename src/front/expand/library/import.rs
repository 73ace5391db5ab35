//! Brings what an import set names into an environment.

use super::import_set::{self, Fault, Tree};
use super::{Exports, Library, version};
use crate::base::binding::Global;
use crate::base::source::{Diagnostic, Name, Span};
use crate::front::ast::{Expr, ExprKind};
use crate::front::expand::Result;
use crate::front::expand::environment::Import;
use crate::front::expand::expansion::{Expansion, expr};
use crate::front::expand::index::Entry;
use crate::front::expand::scope::Meaning;
use crate::front::expand::syntax::Syntax;

/// Whether `form` is spelt `(keyword ...)`. A program has these before it has any bindings.
pub fn is_declaration(form: &Syntax, keyword: &str) -> bool {
    form.head().is_some_and(|head| head.name.as_str() == keyword)
}

/// Whether `form` is R7RS's `define-library`, or R6RS's `library`.
pub fn is_library(form: &Syntax) -> bool {
    let has_name =
        || form.split().and_then(|(_, rest)| rest.split()).is_some_and(|(name, _)| name.head().is_some());
    is_declaration(form, "define-library") || is_declaration(form, "library") && has_name()
}

/// Whether the code at `span` is in a `.sps` file, or below a `#!r6rs` line.
pub fn is_marked_r6rs(span: &Span) -> bool {
    span.file().is_some_and(|file| {
        let mut above = file.text.get(..span.bytes().start).unwrap_or_default().lines();
        file.name.ends_with(".sps")
            || above.any(|line| line.trim_start_matches('\u{feff}').starts_with("#!r6rs"))
    })
}

impl Tree for Syntax {
    fn name(&self) -> Option<&str> {
        Syntax::name(self).map(Name::as_str)
    }

    fn items(&self) -> Option<Vec<Syntax>> {
        Syntax::items(self)
    }
}

impl Expansion<'_> {
    /// Imports `set` from `library`, whose body has run. Returns code that must run to finish that.
    pub fn import(&self, set: &Syntax, library: &Library) -> Result<Vec<Expr>> {
        let (name, around) = import_set::split(set);
        match library {
            Library::Loaded(_, version) => version::check(&name, version)?,
            _ if is_declaration(&name, "rnrs") => version::check(&name, &[6])?,
            _ => version::check(&name, &[])?,
        }
        let meaning = |entry| self.bundled_export(entry);
        let whole = around.is_empty() && matches!(library, Library::Bundled(_));
        let exports: Exports = match library {
            Library::Bundled(entries) if whole => {
                self.environment.open(entries).into_iter().filter_map(meaning).collect()
            }
            Library::Bundled(entries) => entries.iter().filter_map(meaning).collect(),
            Library::Loaded(exports, _) => exports.to_vec(),
            Library::Declared(_) => unreachable!("a library is loaded before it is imported"),
        };
        self.note_import(set, &exports);
        let exports = import_set::select(&around, exports, |_| None).map_err(diagnose)?;
        let mut stores = Vec::new();
        for (name, meaning) in exports {
            match self.environment.import(&name, meaning) {
                Import::Done => {}
                // Whatever the order, a name imported on its own wins over a whole bundled library.
                Import::Conflict if whole => {}
                Import::Conflict => {
                    return Err(Diagnostic::error(format!(
                        "`{name}` is imported twice, with different meanings"
                    ))
                    .at(set.span())
                    .hint(format!("leave one out with `(except library {name})`, or `rename` it")));
                }
                Import::Store { cell, value } => stores.push(store(cell, value, set.span())),
            }
        }
        Ok(stores)
    }

    pub(super) fn bundled_export(&self, entry: &Entry) -> Option<(Name, Meaning)> {
        Some((entry.name.as_str().into(), self.expander.bundled.variables.meaning(entry.source, self.host)?))
    }
}

pub(super) fn store(cell: Global, value: Global, span: &Span) -> Expr {
    expr(ExprKind::Define(cell, Box::new(expr(ExprKind::Global(value), span))), span)
}

fn diagnose(fault: Fault<Syntax>) -> Diagnostic {
    match fault {
        Fault::Malformed { part, expected } => {
            Diagnostic::error(format!("malformed import set: expected {expected}")).at(part.span())
        }
        Fault::NotExported { name, by } => {
            Diagnostic::error(format!("`{}` is not exported by {}", name.to_datum(), by.to_datum()))
                .at(name.span())
        }
    }
}
