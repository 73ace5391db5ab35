//! The user's libraries: their names, where they are found, and what they export.

mod declarations;
mod guile;
mod hosted;
mod import;
mod import_set;
mod version;

pub use import::{is_declaration, is_library, is_marked_r6rs};
pub use import_set::split as imported_library;
pub use version::Version;

use std::fmt;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::environment::{Environment, Kind};
use super::scope::Meaning;
use super::syntax::Syntax;
use super::{Expander, Host, Result, bundled, index};
use crate::base::datum::DatumKind;
use crate::base::number::Number;
use crate::base::read;
use crate::base::source::{Diagnostic, Name, SourceFile, Span};

/// Of a library's file, in the order in which to look. One of the last two may hold anything.
const EXTENSIONS: [&str; 5] = ["sld", "cauda.sls", "sls", "ss", "scm"];

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct LibraryName(Vec<String>);

impl LibraryName {
    pub fn parse(syntax: &Syntax) -> Result<LibraryName> {
        let part = |part: &Syntax| match part.kind() {
            Some(DatumKind::Number(Number::Int(number @ 0..))) => Some(number.to_string()),
            _ => part.name().map(Name::to_string),
        };
        let parts = version::split(syntax)
            .map(|(parts, _)| parts)
            .filter(|parts| !parts.is_empty())
            .and_then(|parts| parts.iter().map(part).collect());
        parts.map(LibraryName).ok_or_else(|| {
            Diagnostic::error("expected the name of a library")
                .at(syntax.span())
                .hint("that is a list of names and whole numbers, like `(scheme base)` or `(srfi 1)`")
        })
    }

    fn declared_by(form: &Syntax) -> Result<LibraryName> {
        LibraryName::parse(form.items().as_ref().and_then(|parts| parts.get(1)).unwrap_or(form))
    }

    fn of_bundled(library: &index::Library) -> LibraryName {
        LibraryName(library.name.as_str().split('/').map(String::from).collect())
    }

    /// Its parts joined by `/`.
    pub fn path(&self) -> String {
        self.0.join("/")
    }

    /// R6RS writes `(srfi 1)` as `(srfi :1)` or `(srfi :1 lists)`, and Guile as `(srfi srfi-1)`.
    fn bundled(&self) -> Option<&'static index::Library> {
        match &self.0[..] {
            [srfi, number] | [srfi, number, _] if srfi == "srfi" && number.starts_with(':') => {
                index::library(&format!("srfi/{}", &number[1..]))
            }
            _ if let Some(number) = self.guile_srfi() => index::library(&format!("srfi/{number}")),
            _ => index::library(&self.path()),
        }
    }

    /// Where it may be, in the order in which to look. Of the bundled libraries, one with a name of
    /// Guile's can be replaced, and a SRFI from the folders that the host puts first.
    fn files(&self, host: &dyn Host) -> Vec<PathBuf> {
        let folders = match self.bundled() {
            None => host.library_path(),
            Some(_) if self.is_guile_module() => host.library_path(),
            Some(_) if self.0[0] == "srfi" => host.override_path(),
            Some(_) => Vec::new(),
        };
        let stays_inside =
            self.0.iter().all(|part| !matches!(part.as_str(), "" | "..") && !part.contains(['/', '\\']));
        let folders = folders.into_iter().filter(|_| stays_inside);
        let mut stems = vec![self.path(), self.escaped_path()];
        stems.dedup();
        let names =
            Vec::from_iter(stems.iter().flat_map(|stem| EXTENSIONS.map(|end| format!("{stem}.{end}"))));
        folders.flat_map(|folder| names.iter().map(move |name| folder.join(name))).collect()
    }

    /// Its path as R6RS's packages spell it for file systems that forbid some characters: `srfi/%3a1`.
    fn escaped_path(&self) -> String {
        let escape = |c: char| match c {
            ':' | '*' | '?' | '<' | '>' | '|' | '"' | '%' => format!("%{:02x}", u32::from(c)),
            _ => c.into(),
        };
        self.path().chars().map(escape).collect()
    }
}

impl fmt::Display for LibraryName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({})", self.0.join(" "))
    }
}

pub type Exports = Vec<(Name, Meaning)>;

#[derive(Clone)]
pub enum Library {
    Bundled(&'static [index::Entry]),
    /// A `define-library` or `library` form whose body has not run.
    Declared(Syntax),
    Loaded(Rc<Exports>, Version),
}

/// R7RS's come first, since most of R6RS's names are theirs too, and Guile's last.
fn public_libraries() -> Vec<&'static index::Library> {
    let mut libraries = Vec::from_iter(index::public_libraries());
    libraries.sort_by_key(|library| {
        let name = library.name.as_str();
        (name.starts_with("ice-9/"), name == "rnrs", name.starts_with("rnrs/"))
    });
    libraries
}

/// The file at `path`. A `.ss` or `.scm` file is not found unless it declares a library.
fn library_file(path: &Path, host: &dyn Host) -> io::Result<Arc<SourceFile>> {
    let file = host.read_file(path)?;
    let may_be_program = path.extension().is_some_and(|it| it == "ss" || it == "scm");
    let mut forms = read::parse_lazily(&file);
    if may_be_program && !forms.any(|form| form.is_ok_and(|form| is_library(&Syntax::from(&form)))) {
        return Err(ErrorKind::NotFound.into());
    }
    Ok(file)
}

impl Expander {
    /// Takes note of a `define-library` form, in place of any earlier one of its name.
    pub(super) fn declare_library(&self, form: &Syntax) -> Result<()> {
        self.libraries.borrow_mut().insert(LibraryName::declared_by(form)?, Library::Declared(form.clone()));
        Ok(())
    }

    /// The library called `name`, if the user's code or the host has declared one.
    fn declared_library(&self, name: &LibraryName) -> Option<Library> {
        let declared = self.libraries.borrow().get(name).cloned();
        declared.or_else(|| self.host_library(name))
    }

    /// The library called `name`, if no file has to be read for it.
    fn known_library(&self, name: &LibraryName) -> Option<Library> {
        self.declared_library(name).or_else(|| {
            name.bundled()
                .filter(|library| library.is_public)
                .map(|library| Library::Bundled(library.exports))
        })
    }

    pub(super) fn has_library(&self, name: &LibraryName, host: &dyn Host) -> bool {
        self.known_library(name).is_some()
            || name.files(host).iter().any(|path| library_file(path, host).is_ok())
    }

    /// The library called `name`, which the import at `span` asks for.
    pub(super) fn find_library(&self, name: &LibraryName, span: &Span, host: &dyn Host) -> Result<Library> {
        if let Some(library) = self.declared_library(name) {
            return Ok(library);
        }
        let paths = name.files(host);
        for path in &paths {
            let error = |problem: String| Diagnostic::error(problem).at(span);
            let file = match library_file(path, host) {
                Ok(file) => file,
                Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                    continue;
                }
                Err(cause) => {
                    return Err(error(format!(
                        "cannot read the library {name} from {}: {cause}",
                        path.display()
                    )));
                }
            };
            let mut others = Vec::new();
            for form in read::parse(&file, false)?.iter().map(Syntax::from) {
                if is_library(&form) {
                    let other = LibraryName::declared_by(&form)?;
                    if other == *name || other.bundled().is_none() {
                        self.declare_library(&form)?;
                    }
                    others.push(other);
                }
            }
            return self.declared_library(name).ok_or_else(|| {
                let error = error(format!("{} does not define the library {name}", path.display()));
                match others.first() {
                    Some(other) => error.hint(format!("it defines {other}")),
                    None => error.hint(format!("it should hold `(define-library {name} ...)`")),
                }
            });
        }
        self.known_library(name).ok_or_else(|| self.missing_library(name, span, &paths))
    }

    fn missing_library(&self, name: &LibraryName, span: &Span, paths: &[PathBuf]) -> Diagnostic {
        if name.bundled().is_some() {
            return Diagnostic::error(format!("the library {name} is private to cauda"))
                .at(span)
                .hint("`cauda doc NAME` says which public library exports a name");
        }
        let mut error = Diagnostic::error(format!("cannot find the library {name}")).at(span);
        if name.0 == ["chezscheme"] {
            return error
                .hint("`(import (rnrs) (cauda))` has R6RS and the commonest of Chez Scheme's additions");
        }
        if let Some(hint) = name.guile_hint() {
            return error.hint(hint);
        }
        let is_numbered = name.0.iter().any(|part| part.parse::<u64>().is_ok());
        let distance = |other: &LibraryName| strsim::osa_distance(&other.path(), &name.path());
        if let Some(near) = self
            .library_names()
            .into_iter()
            .filter(|other| !is_numbered && distance(other) <= 2)
            .min_by_key(distance)
        {
            error = error.hint(format!("did you mean {near}?"));
        }
        // One extension stands for them all: the one that such a name would most likely have.
        let is_r6rs = span.file().is_some_and(|file| file.name.ends_with(".sls")) || is_marked_r6rs(span);
        let usual = format!("{}.{}", name.path(), if is_r6rs { "sls" } else { "sld" });
        let tried: Vec<_> = paths
            .iter()
            .filter(|path| path.ends_with(&usual))
            .map(|path| path.display().to_string())
            .collect();
        if tried.is_empty() {
            return error;
        }
        error.hint(format!("looked for {}; `-I FOLDER` adds a place to look", tried.join(", ")))
    }

    /// The public bundled libraries, and then those of the user's that have been seen.
    fn library_names(&self) -> Vec<LibraryName> {
        let mut own: Vec<_> = self.libraries.borrow().keys().cloned().collect();
        own.sort_by_key(LibraryName::path);
        public_libraries().into_iter().map(LibraryName::of_bundled).chain(own).collect()
    }

    /// Each public bundled library's name, with an environment of just its exports. A name's usual home
    /// comes before the libraries that pass it on.
    pub fn bundled_libraries(&self) -> Vec<(String, Environment)> {
        let libraries = public_libraries().into_iter().map(|library| {
            let environment = Environment::new(Kind::Program, &self.bundled.variables);
            environment.open(library.exports);
            (LibraryName::of_bundled(library).to_string(), environment)
        });
        let mut libraries = Vec::from_iter(libraries);
        libraries.sort_by_key(|(name, _)| {
            (name.starts_with("(ice-9 "), name.starts_with("(cauda "), name == "(scheme r5rs)")
        });
        libraries
    }

    /// Makes the next `import` of a library that has a file on the path read and run that file again.
    pub fn forget_library_files(&self, host: &dyn Host) {
        self.libraries
            .borrow_mut()
            .retain(|name, _| !name.files(host).iter().any(|path| library_file(path, host).is_ok()));
    }

    fn export_names(&self, name: &LibraryName, host: &dyn Host) -> Option<Vec<Name>> {
        match self.known_library(name)? {
            Library::Bundled(exports) => {
                let supplied = exports.iter().filter(|entry| bundled::is_supplied(entry.source, host));
                Some(supplied.map(|entry| entry.name.as_str().into()).collect())
            }
            Library::Loaded(exports, _) => Some(exports.iter().map(|(name, _)| name.clone()).collect()),
            Library::Declared(_) => None,
        }
    }

    /// The libraries that export `name`, as they are written in an `import`.
    pub fn libraries_exporting(&self, name: &str, host: &dyn Host) -> Vec<String> {
        let mut found = self.library_names();
        found.retain(|library| {
            self.export_names(library, host).is_some_and(|names| names.iter().any(|own| own.as_str() == name))
        });
        found.iter().map(LibraryName::to_string).collect()
    }
}
