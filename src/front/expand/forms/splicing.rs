//! Forms that stand for other forms, and the declarations of the top level.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Role::{Declaration, Splice};
use super::{Use, forms};
use crate::base::source::{Diagnostic, Name, Origin, Span};
use crate::front::expand::expansion::Expansion;
use crate::front::expand::library::LibraryName;
use crate::front::expand::syntax::Syntax;
use crate::front::expand::{Result, features, limits};

forms! {
    /// Evaluates its forms in order and returns the last value. Definitions in it belong to the
    /// body or top level around it.
    ///
    /// `(begin 1 2 3)` => `3`
    "begin" "(begin form ...)" => Splice(|_, form| Ok(form.operands.clone()));

    /// Stands for the forms of the first clause whose requirement holds: a feature, `(library name)`,
    /// or `and`, `or` or `not` of requirements.
    ///
    /// `(cond-expand ((and r7rs (library (scheme base))) 'yes) (else 'no))` => `yes`
    "cond-expand" "(cond-expand (requirement form ...) ... [(else form ...)])" => Splice(chosen_clause);

    /// Stands for the forms in the files, which are looked for beside the file that names them and
    /// then in the working directory.
    ///
    /// `(cond-expand (windows (include "windows.scm")) (else 'portable))` => `portable`
    "include" "(include file ...)" => Splice(|cx, form| included_forms(cx, form, false));

    /// Like `include`, but reads the files as if they began with `#!fold-case`.
    ///
    /// `(cond-expand (windows (include-ci "WINDOWS.SCM")) (else 'portable))` => `portable`
    "include-ci" "(include-ci file ...)" => Splice(|cx, form| included_forms(cx, form, true));

    /// Makes the exports of libraries visible. An import set is a library's name, or `only`,
    /// `except`, `prefix` or `rename` of another import set.
    ///
    /// `(begin (import (prefix (only (scheme base) car) base:)) (base:car '(1 2)))` => `1`
    "import" "(import import-set ...)" => Declaration;

    /// Guile's way to import. A module is the name of a library, or a list of that and the options
    /// `#:select (name ...)`, `#:hide (name ...)` and `#:prefix name`. It also brings SRFIs 13 and 14,
    /// which Guile has with no import.
    ///
    /// `(begin (use-modules ((srfi srfi-1) #:select (last (first . head)) #:prefix l:)) (l:head '(1 2)))` => `1`
    "use-modules" "(use-modules module ...)" => Declaration;

    /// Defines a library by `export`, `import`, `begin`, `include`, `include-ci`,
    /// `include-library-declarations` and `cond-expand`. Its body runs when it is first imported.
    ///
    /// `(begin (define-library (one) (import (scheme base)) (export one) (begin (define one 1))) (import (one)) one)` => `1`
    "define-library" "(define-library (name ...) declaration ...)" => Declaration;
}

/// The forms that a `cond-expand` selects.
pub fn chosen_clause(cx: &mut Expansion, form: &Use) -> Result<Vec<Syntax>> {
    for clause in &form.operands {
        let mut parts = clause
            .items()
            .filter(|parts| !parts.is_empty())
            .ok_or_else(|| form.expected(clause, "a clause"))?;
        let requirement = parts.remove(0);
        if requirement.is_named("else") || holds(cx, form, &requirement)? {
            return Ok(parts);
        }
    }
    Ok(Vec::new())
}

fn holds(cx: &mut Expansion, form: &Use, requirement: &Syntax) -> Result<bool> {
    if let Some(feature) = requirement.name() {
        return Ok(features().contains(&feature.as_str()));
    }
    let parts = requirement.items().unwrap_or_default();
    cx.nested(requirement.span(), |cx| {
        let mut each =
            |parts: &[Syntax]| parts.iter().map(|part| holds(cx, form, part)).collect::<Result<Vec<_>>>();
        match (parts.first().and_then(Syntax::name).map(Name::as_str), parts.as_slice()) {
            (Some("and"), [_, rest @ ..]) => Ok(!each(rest)?.contains(&false)),
            (Some("or"), [_, rest @ ..]) => Ok(each(rest)?.contains(&true)),
            (Some("not"), [_, inner]) => Ok(!holds(cx, form, inner)?),
            (Some("library"), [_, name]) => Ok(cx.expander.has_library(&LibraryName::parse(name)?, cx.host)),
            _ => Err(form.expected(requirement, "a feature, or `library`, `and`, `or` or `not`")),
        }
    })
}

/// The forms in the files that `form` names.
pub fn included_forms(cx: &mut Expansion, form: &Use, fold_case: bool) -> Result<Vec<Syntax>> {
    let mut forms = Vec::new();
    for operand in &form.operands {
        let name =
            operand.string().ok_or_else(|| form.expected(operand, "a file's name in double quotes"))?;
        let span = cx.place(if operand.span().is_users() { operand.span() } else { &form.span });
        let beside = folder_of(&span).map(|folder| cx.host.read_file(&folder.join(name)));
        let found =
            beside.filter(|found| !found.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound));
        let file = found
            .unwrap_or_else(|| cx.host.read_file(Path::new(name)))
            .map_err(|error| cx.error(format!("cannot include \"{name}\": {error}"), &span))?;

        let mut included = cx.expander.included.borrow_mut();
        included.retain(|(file, _)| file.strong_count() > 0);
        let includer = span.file().map(Arc::as_ptr);
        let depth = included
            .iter()
            .find(|(file, _)| Some(file.as_ptr()) == includer)
            .map_or(1, |(_, depth)| depth + 1);
        if depth > limits::MAX_INCLUDES {
            let error =
                cx.error(format!("files include each other more than {} deep", limits::MAX_INCLUDES), &span);
            return Err(
                Diagnostic { is_limit: true, ..error }.hint(format!("\"{name}\" may be including itself"))
            );
        }
        included.insert(0, (Arc::downgrade(&file), depth));
        drop(included);
        forms.extend(cx.read(&file, fold_case)?.into_iter().map(Syntax::Datum));
    }
    Ok(forms)
}

fn folder_of(span: &Span) -> Option<PathBuf> {
    match &span.file()?.origin {
        Origin::File(path) => path.parent().map(Path::to_path_buf),
        Origin::Text | Origin::Bundled => None,
    }
}
