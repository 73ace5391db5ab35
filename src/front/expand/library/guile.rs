//! Guile's `use-modules` and its names for libraries, in terms of `import`.

use super::import::store;
use super::{LibraryName, public_libraries};
use crate::base::source::Span;
use crate::front::ast::Expr;
use crate::front::expand::environment::Import;
use crate::front::expand::expansion::Expansion;
use crate::front::expand::forms::{self, Use};
use crate::front::expand::syntax::Syntax;
use crate::front::expand::{Result, index};

/// The libraries that Guile has with no import, and that a script otherwise lacks.
const CORE: [&str; 2] = ["srfi/13", "srfi/14"];

impl LibraryName {
    /// The number in a name like `(srfi srfi-1)`.
    pub(super) fn guile_srfi(&self) -> Option<&str> {
        match &self.0[..] {
            [srfi, number] if srfi == "srfi" => number.strip_prefix("srfi-"),
            _ => None,
        }
    }

    pub(super) fn is_guile_module(&self) -> bool {
        matches!(&self.0[..], [first, second, ..] if first == "ice-9" || first == "srfi" && second.starts_with("srfi-"))
    }

    /// What to say if this is one of Guile's modules, and cannot be found.
    pub(super) fn guile_hint(&self) -> Option<String> {
        if let Some(number) = self.guile_srfi() {
            return Some(format!("cauda does not have SRFI {number}; `(features)` lists those that it has"));
        }
        self.is_guile_module().then(|| {
            let names = public_libraries().into_iter().map(LibraryName::of_bundled);
            let names = Vec::from_iter(names.filter(Self::is_guile_module).map(|name| name.to_string()));
            format!("of Guile's own modules, cauda has {}", names.join(", "))
        })
    }
}

impl Expansion<'_> {
    /// The import sets that a `use-modules` form stands for.
    pub fn module_import_sets(&self, syntax: &Syntax) -> Result<Vec<Syntax>> {
        let keyword = syntax.head().expect("it starts with `use-modules`");
        let form = Use::new(self, forms::named("use-modules").expect("it is declared"), keyword, syntax)?;
        form.operands.iter().map(|module| import_set(&form, module)).collect()
    }

    /// Gives Guile's meaning to the names that have none. Returns code that must run to finish that.
    pub fn open_guile_core(&self, span: &Span) -> Vec<Expr> {
        let libraries = CORE.into_iter().filter_map(index::library);
        let in_use = libraries.flat_map(|library| self.environment.open_beneath(library.exports));
        let mut stores = Vec::new();
        for (name, meaning) in in_use.filter_map(|entry| self.bundled_export(entry)) {
            if let Import::Store { cell, value } = self.environment.import(&name, meaning) {
                stores.push(store(cell, value, span));
            }
        }
        stores
    }
}

/// Whatever the order of the options, names are hidden, then selected, and then get their prefix.
fn import_set(form: &Use, module: &Syntax) -> Result<Syntax> {
    let parts = form.list(module, "the name of a module")?;
    let Some((name, options)) = parts.split_first().filter(|(name, _)| name.is_pair()) else {
        return Ok(module.clone());
    };
    let list = |items| Syntax::list(items, Syntax::null(module.span()), module.span(), false);
    let (mut name, mut prefix) = (name.clone(), None);
    let (mut hidden, mut selected, mut renamed) = (None, None, Vec::new());
    for option in options.chunks(2) {
        let [keyword, value] = option else {
            return Err(form.error_at(&option[0], "expected an option and its value"));
        };
        match keyword.name().map(|name| name.as_str()) {
            Some("#:hide" | ":hide") => hidden = Some(form.list(value, "a list of names")?),
            Some("#:select" | ":select") => {
                let mut names = form.list(value, "a list of names")?;
                for name in &mut names {
                    if let Some((old, new)) = name.split() {
                        renamed.push(list(vec![old.clone(), form.identifier(&new)?.into()]));
                        *name = old;
                    }
                }
                selected = Some(names);
            }
            Some("#:prefix" | ":prefix") => prefix = Some(vec![value.clone()]),
            Some("#:renamer" | ":renamer") => {
                let expected = || form.error_at(value, "expected `(symbol-prefix-proc 'prefix)`");
                prefix = Some(vec![renamer_prefix(value).ok_or_else(expected)?]);
            }
            Some("#:version") => name = list([name.parts().0, vec![value.clone()]].concat()),
            _ => return Err(form.error_at(keyword, "expected `#:select`, `#:hide` or `#:prefix`")),
        }
    }
    let renamed = Some(renamed).filter(|pairs| !pairs.is_empty());
    let mut set = name;
    for (keyword, operands) in
        [("except", hidden), ("only", selected), ("rename", renamed), ("prefix", prefix)]
    {
        if let Some(operands) = operands {
            set = list([vec![form.keyword.sibling(&keyword.into()).into(), set], operands].concat());
        }
    }
    Ok(set)
}

/// The name in `(symbol-prefix-proc 'name)`.
fn renamer_prefix(renamer: &Syntax) -> Option<Syntax> {
    let operand = |form: &Syntax, head| match form.items().as_deref()? {
        [first, operand] if first.is_named(head) => Some(operand.clone()),
        _ => None,
    };
    operand(&operand(renamer, "symbol-prefix-proc")?, "quote")
}
