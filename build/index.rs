//! Indexes `lib/` by name, so that start-up parses none of it.
//!
//! The output is the static tables of `src/front/expand/index.rs`, with every import and re-export
//! already followed to its definition. A name that no library defines is taken to be built in.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::import_set::{self, Tree};
use crate::sexp::{self, Sexp};

/// What a script sees without importing it: R7RS-small, and then the extras, of which
/// a later library wins.
const STANDARD: &str = "base case-lambda char complex cxr eval file inexact lazy load \
                        process-context r5rs read repl time write";
const EXTRAS: &[&str] = &["rnrs", "cauda"];
/// R6RS's keywords that are likely names of variables. `define-record-type` knows them by their spelling.
const NOT_IN_SCRIPTS: &str =
    "fields mutable immutable parent parent-rtd protocol sealed opaque nongenerative";
/// The libraries in `lib/cauda/` that a program may import. Only bundled libraries see the others.
const PUBLIC: &[&str] =
    &["cauda/grade", "cauda/prompts", "cauda/regexp", "cauda/system", "cauda/syntax-case", "cauda/test"];
/// Each cargo feature, with the libraries that are left out without it.
const OPTIONAL: &[(&str, &[&str])] = &[
    ("DATES", &["srfi/19", "cauda/times", "cauda/dates", "cauda/date-text"]),
    ("JSON", &["srfi/180"]),
    ("MATH", &["srfi/144", "scheme/flonum", "cauda/flonum-constants"]),
    ("REGEXP", &["srfi/115", "cauda/regexp", "cauda/posix-syntax", "ice-9/regex"]),
    ("SYSTEM", &["srfi/170", "cauda/posix", "cauda/file-info", "cauda/users", "cauda/system"]),
];
/// The keywords that code can mention by a mark, as in `#'x`.
const ABBREVIATED: &str =
    "quote quasiquote unquote unquote-splicing syntax quasisyntax unsyntax unsyntax-splicing";
/// A file called `@.sld` is a template: it makes a library for each of these, with that in place of `@`.
const TAGS: &str = "u8 s8 u16 s16 u32 s32 u64 s64 f32 f64 c64 c128";

#[derive(Clone, Copy, PartialEq)]
enum Source<'t> {
    Definition(usize),
    Builtin(&'t str),
}

type Table<'t> = BTreeMap<String, Source<'t>>;

#[derive(Default)]
struct Library<'t> {
    name: String,
    imports: Vec<&'t Sexp<'t>>,
    /// Each name inside the library, and the name that it is exported under.
    exported: Vec<(&'t str, &'t str)>,
    defined: Table<'t>,
    scope: Table<'t>,
    exports: Table<'t>,
}

/// The rows of the generated tables. Names are offsets into `names`: pointers would each need
/// relocating whenever the program starts.
#[derive(Default)]
struct Output {
    names: String,
    offsets: BTreeMap<String, usize>,
    forms: Vec<String>,
    definitions: Vec<String>,
}

pub fn generate() {
    let mut paths = Vec::new();
    find_libraries(Path::new("lib"), &mut paths);
    paths.retain(|path| !is_left_out(path));
    paths.sort();
    let (paths, texts): (Vec<_>, Vec<_>) =
        paths.iter().flat_map(|path| instances(path).into_iter().map(move |text| (path, text))).unzip();
    let files = Vec::from_iter(paths.iter().zip(&texts).map(|(path, text)| {
        sexp::read_all(text).unwrap_or_else(|error| panic!("{}: {error:?}", path.display()))
    }));

    let mut output = Output::default();
    let mut libraries = Vec::new();
    for (number, (path, file)) in paths.iter().zip(&files).enumerate() {
        match file.as_slice() {
            [form] if form.head() == "define-library" => libraries.push(output.library(number, form)),
            _ => panic!("{} must hold one define-library; check its parentheses", path.display()),
        }
    }
    link(&mut libraries);

    let mut rows = Vec::new();
    for ((library, path), file) in libraries.iter().zip(&paths).zip(&files) {
        let name = output.name(&library.name);
        let scope = output.table(&used_scope(library, &file[0]));
        let exports = output.table(&library.exports);
        let text = format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))");
        let is_public = !library.name.starts_with("cauda/") || PUBLIC.contains(&library.name.as_str());
        if is_public && let Some(private) = library.exports.keys().find(|name| name.starts_with('%')) {
            panic!("({}) is public, so it cannot export {private}", library.name);
        }
        let flags = format!("is_public: {is_public}, is_template: {}", is_template(path));
        rows.push(format!(
            "Library {{ name: {name}, {flags}, file: {text}, scope: &{scope}, exports: &{exports} }}"
        ));
    }
    let exports = |name: &str| exports_of(&libraries, name).clone();
    let standard: Table = STANDARD.split(' ').flat_map(|name| exports(&format!("scheme/{name}"))).collect();
    let mut extras: Table = EXTRAS.iter().flat_map(|name| exports(name)).collect();
    extras.retain(|name, _| !standard.contains_key(name) && !NOT_IN_SCRIPTS.split(' ').any(|it| it == name));

    let mut code = String::new();
    let mut declare = |name: &str, row: &str, rows: String| {
        writeln!(code, "pub static {name}: &[{row}] = &{rows};").expect("a string has room");
    };
    declare("STANDARD", "Entry", output.table(&standard));
    declare("EXTRAS", "Entry", output.table(&extras));
    declare("LIBRARIES", "Library", format!("[{}]", rows.join(",\n")));
    declare("FORMS", "Form", format!("[{}]", output.forms.join(",\n")));
    declare("DEFINITIONS", "Definition", format!("[{}]", output.definitions.join(",\n")));
    code += &format!("static NAMES: &str = {:?};\n", output.names);
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    fs::write(folder.join("library_index.rs"), code).expect("OUT_DIR is writable");
}

fn is_left_out(path: &Path) -> bool {
    OPTIONAL.iter().any(|(feature, libraries)| {
        env::var_os(format!("CARGO_FEATURE_{feature}")).is_none()
            && libraries.iter().any(|library| path.with_extension("").ends_with(library))
    })
}

fn is_template(path: &Path) -> bool {
    path.ends_with("@.sld")
}

/// The source of each library that the file stands for.
fn instances(path: &Path) -> Vec<String> {
    let text = fs::read_to_string(path).expect("lib/ is UTF-8");
    if is_template(path) { TAGS.split(' ').map(|tag| text.replace('@', tag)).collect() } else { vec![text] }
}

fn find_libraries(folder: &Path, paths: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).expect("lib/ is readable") {
        let path = entry.expect("lib/ is readable").path();
        if path.is_dir() {
            find_libraries(&path, paths);
        } else if path.extension().is_some_and(|extension| extension == "sld") {
            paths.push(path);
        }
    }
}

impl Output {
    fn name(&mut self, name: &str) -> String {
        let start = *self.offsets.entry(name.into()).or_insert_with(|| {
            self.names += name;
            self.names.len() - name.len()
        });
        format!("Text({start}, {})", start + name.len())
    }

    fn table(&mut self, table: &Table) -> String {
        let mut rows = Vec::new();
        for (name, source) in table {
            let source = match source {
                Source::Definition(number) => format!("Definition({number})"),
                Source::Builtin(name) => format!("Builtin({})", self.name(name)),
            };
            rows.push(format!("Entry {{ name: {}, source: Source::{source} }}", self.name(name)));
        }
        format!("[{}]", rows.join(",\n"))
    }

    fn library<'t>(&mut self, number: usize, form: &'t Sexp<'t>) -> Library<'t> {
        let mut library = Library { name: library_name(&form.items[1]), ..Library::default() };
        let mut assigned = BTreeSet::new();
        find_assigned(form, &mut assigned);
        for declaration in &form.items[2..] {
            for operand in declaration.operands() {
                match (declaration.head(), operand.operands()) {
                    ("import", _) => library.imports.push(operand),
                    ("export", [inside, outside]) => library.exported.push((inside.atom, outside.atom)),
                    ("export", _) => library.exported.push((operand.atom, operand.atom)),
                    ("begin", _) => self.form(number, &mut library, operand, &assigned),
                    (other, _) => panic!("({}): a bundled library cannot use {other}", library.name),
                }
            }
        }
        library
    }

    fn form<'t>(
        &mut self,
        number: usize,
        library: &mut Library<'t>,
        form: &Sexp<'t>,
        assigned: &BTreeSet<&str>,
    ) {
        let names = defined_names(form);
        assert!(!names.is_empty(), "({}): `({} ...)` is not a definition", library.name, form.head());
        for name in names {
            let kind = match form.head() {
                "define-syntax" => "Macro",
                _ if assigned.contains(name) => "Assigned",
                _ => "Constant",
            };
            let earlier = library.defined.insert(name.into(), Source::Definition(self.definitions.len()));
            assert!(earlier.is_none(), "({}) defines {name} twice", library.name);
            let (name, form) = (self.name(name), self.forms.len());
            self.definitions.push(format!("Definition {{ name: {name}, form: {form}, kind: Kind::{kind} }}"));
        }
        self.forms.push(format!("Form {{ library: {number}, bytes: {:?} }}", form.bytes));
    }
}

fn library_name(name: &Sexp) -> String {
    name.items.iter().map(|part| part.atom).collect::<Vec<_>>().join("/")
}

/// The part of a library's scope that its body mentions. Most of what it imports would only take room.
fn used_scope<'t>(library: &Library<'t>, form: &Sexp<'t>) -> Table<'t> {
    let mut mentioned = BTreeSet::from_iter(ABBREVIATED.split(' '));
    let mut pending = Vec::from_iter(form.items.iter().filter(|item| item.head() == "begin"));
    while let Some(part) = pending.pop() {
        mentioned.insert(part.atom);
        pending.extend(&part.items);
    }
    let mut scope = library.scope.clone();
    scope.retain(|name, _| mentioned.contains(name.as_str()));
    scope
}

fn find_assigned<'t>(form: &Sexp<'t>, assigned: &mut BTreeSet<&'t str>) {
    if let ("set!", [name, ..]) = (form.head(), form.operands()) {
        assigned.insert(name.atom);
    }
    for item in &form.items {
        find_assigned(item, assigned);
    }
}

fn defined_names<'t>(form: &Sexp<'t>) -> Vec<&'t str> {
    fn leftmost<'t>(header: &Sexp<'t>) -> &'t str {
        header.items.first().map_or(header.atom, leftmost)
    }
    let mut names = match (form.head(), form.operands()) {
        ("define" | "defn" | "define/tailrec" | "define-syntax", [header, ..]) => vec![leftmost(header)],
        ("define-values", [formals, _]) => {
            formals.items.iter().chain([formals]).map(|name| name.atom).collect()
        }
        ("define-record-type", [name, constructor, predicate, fields @ ..]) => {
            let procedures = fields.iter().flat_map(Sexp::operands);
            [name, constructor, predicate].into_iter().chain(procedures).map(leftmost).collect()
        }
        _ => Vec::new(),
    };
    names.retain(|name| !name.is_empty());
    names.dedup();
    names
}

/// Fills in scopes and exports. Libraries may import each other, so this repeats until they settle.
fn link(libraries: &mut [Library]) {
    let mut settled = false;
    while !settled {
        settled = true;
        for number in 0..libraries.len() {
            let library = &libraries[number];
            let mut scope = Table::new();
            for (name, source) in library.imports.iter().flat_map(|set| import(libraries, set)) {
                // A library that passes a name on may not have found its definition yet.
                if source != Source::Builtin(&name) {
                    scope.insert(name, source);
                }
            }
            scope.extend(library.defined.clone());
            let exports =
                library.exported.iter().map(|&(inside, outside)| (outside.into(), find(&scope, inside)));
            let exports: Table = exports.collect();
            settled &= exports == library.exports;
            libraries[number].scope = scope;
            libraries[number].exports = exports;
        }
    }
}

fn find<'t>(table: &Table<'t>, name: &'t str) -> Source<'t> {
    table.get(name).copied().unwrap_or(Source::Builtin(name))
}

fn exports_of<'l, 't>(libraries: &'l [Library<'t>], name: &str) -> &'l Table<'t> {
    static NONE: Table = Table::new();
    match libraries.iter().find(|library| library.name == name) {
        Some(library) => &library.exports,
        None if matches!(name, "cauda/syntax" | "cauda/primitives") => &NONE,
        None => panic!("a bundled library imports {name}, which is not in lib/"),
    }
}

impl Tree for &Sexp<'_> {
    fn name(&self) -> Option<&str> {
        Some(self.atom).filter(|atom| !atom.is_empty())
    }

    fn items(&self) -> Option<Vec<Self>> {
        self.atom.is_empty().then(|| self.items.iter().collect())
    }
}

fn import<'t>(libraries: &[Library<'t>], set: &Sexp<'t>) -> Vec<(String, Source<'t>)> {
    let (library, around) = import_set::split(&set);
    let name = library_name(library);
    let exports = Vec::from_iter(exports_of(libraries, &name).clone());
    import_set::select(&around, exports, |missing| Some(Source::Builtin(missing.atom)))
        .unwrap_or_else(|_| panic!("an import of {name} is malformed"))
}
