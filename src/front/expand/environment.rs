//! Top-level scopes: those of scripts, programs and libraries.
//!
//! A bundled library is imported by noting its table; a name is looked up there when first used.
//! Scripts and programs get their own copy of each imported variable that its library never
//! assigns, so they may redefine anything without breaking the library.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use gc::{Finalize, Gc, Trace};
use hashbrown::{HashMap, HashSet};

use super::Host;
use super::bundled::{self, Variables};
use super::forms::{self, Form};
use super::index::{self, Entry};
use super::rules::Rules;
use super::scope::{Meaning, allocate};
use super::slots::Slots;
use super::syntax::{BorrowedKey, Key, Syntax};
use crate::base::binding::{Global, Seed};
use crate::base::ledger::Charge;
use crate::base::source::Name;

/// About what a top-level variable takes: its row of the table, its `Global`, its cell and its root.
const BYTES_PER_BINDING: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Sees R7RS-small and the extras without importing them.
    Script,
    Program,
    Library,
    /// The bundled library of this row of `index::LIBRARIES`.
    Bundled(usize),
}

/// The names of a top level. Clones refer to the same names.
#[derive(Clone, Trace, Finalize)]
pub struct Environment {
    scope: Gc<Scope>,
    /// The keywords of the `let-syntax` forms whose bodies are being spliced, innermost first.
    keywords: Option<Gc<Environment>>,
    /// Whether a name that is not bound means what R7RS-small or the extras say.
    is_script: bool,
}

#[derive(Trace, Finalize)]
struct Scope {
    /// Holds no `Gc`, so a collection does not take longer for a scope with many variables.
    #[unsafe_ignore_trace]
    names: Names,
    macros: Slots,
}

struct Names {
    kind: Kind,
    bundled: Rc<Variables>,
    bindings: RefCell<HashMap<Key, Binding>>,
    /// For the bindings.
    charge: Charge,
    macro_count: Cell<usize>,
    /// The bundled tables that are imported whole. Later ones win.
    open: RefCell<Vec<&'static [Entry]>>,
    /// Names that no import may bind, because the file defines them further down.
    reserved: RefCell<HashSet<Name>>,
    /// The cells of names that now mean something else, kept for when they are defined again.
    displaced: RefCell<HashMap<Key, Global>>,
    /// Macros that were used inside some procedure.
    used_macros: RefCell<HashSet<Name>>,
    /// In a library, the names in its transformers and in its `syntax` templates.
    introduced: RefCell<HashSet<Name>>,
}

/// A `Meaning`, with a macro as its place in `Scope::macros`.
#[derive(Clone)]
enum Binding {
    Global(Global),
    Imported(Global),
    Form(&'static Form),
    Bundled(usize),
    Macro(usize),
}

/// What is left to do once a name is imported.
pub(super) enum Import {
    Done,
    /// Code may already refer to the name's cell, so the library's value must be stored in it.
    Store {
        cell: Global,
        value: Global,
    },
    /// The name is already imported with another meaning.
    Conflict,
}

impl PartialEq for Environment {
    fn eq(&self, other: &Self) -> bool {
        Gc::ptr_eq(&self.scope, &other.scope)
    }
}

impl Environment {
    pub(super) fn new(kind: Kind, bundled: &Rc<Variables>) -> Self {
        let open = match kind {
            Kind::Script => vec![index::EXTRAS, index::STANDARD],
            Kind::Bundled(library) => vec![index::LIBRARIES[library].scope],
            Kind::Program | Kind::Library => Vec::new(),
        };
        let names = Names {
            kind,
            bundled: bundled.clone(),
            bindings: RefCell::default(),
            charge: bundled.ledger.charge(0),
            macro_count: Cell::new(0),
            open: RefCell::new(open),
            reserved: RefCell::default(),
            displaced: RefCell::default(),
            used_macros: RefCell::default(),
            introduced: RefCell::default(),
        };
        let scope = allocate(Scope { names, macros: Slots::new() });
        Environment { scope, keywords: None, is_script: kind == Kind::Script }
    }

    /// These same names, over those that a script has: where `eval` and `load` work by default.
    pub fn as_script(&self) -> Environment {
        Environment { scope: self.scope.clone(), keywords: None, is_script: true }
    }

    /// A new script's environment, if this is a bundled library's.
    pub(super) fn public_stand_in(&self) -> Option<Environment> {
        matches!(self.kind(), Kind::Bundled(_))
            .then(|| Environment::new(Kind::Script, &self.scope.names.bundled))
    }

    /// This top level as a spliced `let-syntax` sees it, and the place for that form's keywords.
    pub(super) fn with_keywords(&self) -> (Environment, Environment) {
        let own = Environment::new(Kind::Program, &self.scope.names.bundled);
        let keywords =
            Environment { scope: own.scope.clone(), keywords: self.keywords.clone(), is_script: false };
        let keywords = Some(allocate(keywords));
        (Environment { scope: self.scope.clone(), keywords, is_script: self.is_script }, own)
    }

    pub(super) fn keyword_scopes(&self) -> impl Iterator<Item = &Environment> {
        std::iter::successors(self.keywords.as_deref(), |scope| scope.keywords.as_deref())
    }

    /// The variable that `name` refers to, which is made if there is none. `None` for a keyword.
    pub fn global(&self, name: &Name, host: &dyn Host) -> Option<Global> {
        let key = Key::plain(name);
        match self.lookup(&key, host) {
            Some(Meaning::Global(global) | Meaning::Imported(global)) => Some(global),
            Some(_) => None,
            None => Some(self.declare(&key, host)),
        }
    }

    /// The same, if `name` has been a variable's before. A host calls by name, so this allocates nothing.
    #[inline]
    pub fn known_variable(&self, name: &str) -> Option<Global> {
        match self.scope.names.bindings.borrow().get(&BorrowedKey { name, context: 0 })? {
            Binding::Global(global) | Binding::Imported(global) if self.keywords.is_none() => {
                Some(global.clone())
            }
            _ => None,
        }
    }

    /// The variable that a definition of `name` here stores into.
    pub fn variable(&self, name: &Name, host: &dyn Host) -> Global {
        self.declare(&Key::plain(name), host)
    }

    /// Every name that is defined or imported here, in order.
    pub fn names(&self, host: &dyn Host) -> Vec<Name> {
        let names = &self.scope.names;
        let mut all: Vec<Name> = Vec::new();
        for (key, binding) in names.bindings.borrow().iter() {
            if key.context == 0 && !self.meaning(binding).is_undefined() {
                all.push(key.name.clone());
            }
        }
        for entry in names.open.borrow().iter().copied().flatten() {
            if bundled::is_supplied(entry.source, host) {
                all.push(entry.name.as_str().into());
            }
        }
        all.sort();
        all.dedup();
        all
    }

    /// Whether `name` is a special form or a macro here.
    pub fn is_keyword(&self, name: &Name, host: &dyn Host) -> bool {
        self.lookup(&Key::plain(name), host).is_some_and(|meaning| meaning.original().is_none())
    }

    /// Whether `name` has a definition of the user's own here.
    pub fn defines(&self, name: &Name) -> bool {
        match self.known(&Key::plain(name)) {
            Some(Meaning::Global(global)) => global.is_written(),
            known => matches!(known, Some(Meaning::Macro(_))),
        }
    }

    /// Does `work` with each of `globals` in place of what its name means here.
    pub fn shadowing<T>(&self, globals: &[Global], work: impl FnOnce() -> T) -> T {
        let bindings = &self.scope.names.bindings;
        let hidden = Vec::from_iter(globals.iter().map(|global| {
            let key = Key::plain(global.name());
            (bindings.borrow_mut().insert(key.clone(), Binding::Global(global.clone())), key)
        }));
        let result = work();
        for (binding, key) in hidden {
            match binding {
                Some(binding) => bindings.borrow_mut().insert(key, binding),
                None => bindings.borrow_mut().remove(&key),
            };
        }
        result
    }

    /// Whether it sees the standard names and the extras without importing them.
    pub fn is_script(&self) -> bool {
        self.is_script
    }

    pub(super) fn kind(&self) -> Kind {
        self.scope.names.kind
    }

    fn meaning(&self, binding: &Binding) -> Meaning {
        match binding {
            Binding::Global(global) => Meaning::Global(global.clone()),
            Binding::Imported(global) => Meaning::Imported(global.clone()),
            Binding::Form(form) => Meaning::Form(form),
            Binding::Bundled(definition) => Meaning::Bundled(*definition),
            Binding::Macro(slot) => {
                Meaning::Macro(self.scope.macros.get(*slot).expect("the slot was filled"))
            }
        }
    }

    /// What `key` has been bound to or found to mean so far.
    fn known(&self, key: &Key) -> Option<Meaning> {
        self.scope.names.bindings.borrow().get(key).map(|binding| self.meaning(binding))
    }

    pub(super) fn lookup(&self, key: &Key, host: &dyn Host) -> Option<Meaning> {
        self.keyword_scopes().find_map(|scope| scope.known(key)).or_else(|| self.lookup_shared(key, host))
    }

    fn lookup_shared(&self, key: &Key, host: &dyn Host) -> Option<Meaning> {
        let names = &self.scope.names;
        let known = self.known(key);
        if known.is_some() || key.context != 0 || names.reserved.borrow().contains(&key.name) {
            return known;
        }
        let source = names.open.borrow().iter().rev().find_map(|table| index::find(table, &key.name));
        let meaning = match (source, names.kind) {
            (Some(source), _) => names.bundled.meaning(source, host)?,
            (None, Kind::Bundled(_)) => names.bundled.builtin(&key.name, host)?,
            (None, Kind::Program) if self.is_script => return self.script_meaning(key, host),
            (None, _) => return None,
        };
        let meaning = self.adopt(&key.name, meaning);
        self.bind(key.clone(), meaning.clone());
        Some(meaning)
    }

    /// What a script means by `key`, which this program has not bound. The program still has not, but
    /// if the name is defined later, that reaches the code which has used it meanwhile.
    fn script_meaning(&self, key: &Key, host: &dyn Host) -> Option<Meaning> {
        let names = &self.scope.names;
        let source =
            [index::STANDARD, index::EXTRAS].into_iter().find_map(|table| index::find(table, &key.name))?;
        Some(match self.adopt(&key.name, names.bundled.meaning(source, host)?) {
            Meaning::Global(copy) => {
                Meaning::Global(names.displaced.borrow_mut().entry(key.clone()).or_insert(copy).clone())
            }
            other => other,
        })
    }

    /// What an export means once it is imported here as `name`.
    fn adopt(&self, name: &Name, export: Meaning) -> Meaning {
        let is_bundled = matches!(self.kind(), Kind::Bundled(_));
        let export = if is_bundled { export } else { self.scope.names.bundled.stand_in(export) };
        let Some(global) = export.original().cloned() else { return export };
        match (self.kind(), global.seed()) {
            (Kind::Script | Kind::Program, _) if !global.is_assigned() => {
                Meaning::Global(Global::new(name.clone(), Seed::CopyOf(global)))
            }
            (Kind::Bundled(library), Seed::Bundled(form)) if index::FORMS[*form].library == library => {
                Meaning::Global(global)
            }
            _ => Meaning::Imported(global),
        }
    }

    pub(super) fn bind(&self, key: Key, meaning: Meaning) {
        let names = &self.scope.names;
        let earlier = names.bindings.borrow().get(&key).cloned();
        if earlier.is_none() {
            names.charge.add(BYTES_PER_BINDING + key.name.len());
        }
        let binding = match meaning {
            Meaning::Global(global) => Binding::Global(global),
            Meaning::Imported(global) => Binding::Imported(global),
            Meaning::Form(form) => Binding::Form(form),
            Meaning::Bundled(definition) => Binding::Bundled(definition),
            Meaning::Macro(transformer) => {
                let slot = match earlier {
                    Some(Binding::Macro(slot)) => slot,
                    _ => names.macro_count.replace(names.macro_count.get() + 1),
                };
                self.scope.macros.set(slot, transformer);
                Binding::Macro(slot)
            }
            Meaning::Local(_) | Meaning::Pattern(_) => {
                unreachable!("no local variable is in scope at the top level")
            }
        };
        if let Some(Binding::Global(cell)) = earlier {
            names.displaced.borrow_mut().insert(key.clone(), cell);
        }
        names.bindings.borrow_mut().insert(key, binding);
    }

    /// Makes `key` mean a variable of this environment, the same one each time.
    pub(super) fn declare(&self, key: &Key, host: &dyn Host) -> Global {
        if let Some(Meaning::Global(global)) = self.lookup_shared(key, host)
            && self.known(key).is_some()
        {
            return global;
        }
        let displaced = self.scope.names.displaced.borrow_mut().remove(key);
        let global = displaced.unwrap_or_else(|| Global::new(key.name.clone(), Seed::Unbound));
        self.bind(key.clone(), Meaning::Global(global.clone()));
        global
    }

    /// The variable that a later definition of `key`, now a keyword, will store into.
    pub(super) fn future_variable(&self, key: &Key) -> Global {
        let mut displaced = self.scope.names.displaced.borrow_mut();
        displaced.entry(key.clone()).or_insert_with(|| Global::new(key.name.clone(), Seed::Unbound)).clone()
    }

    /// Notes that the code about to be expanded defines `name` as a variable. In a library that
    /// hides any import of it; elsewhere, only a keyword among the extras.
    pub(super) fn reserve(&self, name: &Name) {
        let names = &self.scope.names;
        if names.kind == Kind::Library || is_extra_keyword(name) {
            let key = Key::plain(name);
            if matches!(self.known(&key), Some(Meaning::Form(_) | Meaning::Bundled(_))) {
                names.bindings.borrow_mut().remove(&key);
            }
            names.reserved.borrow_mut().insert(name.clone());
        }
    }

    pub(super) fn import(&self, name: &Name, export: Meaning) -> Import {
        let names = &self.scope.names;
        let export = names.bundled.stand_in(export);
        let is_bundled_keyword = matches!(export, Meaning::Form(_) | Meaning::Bundled(_));
        if (names.kind == Kind::Library || is_bundled_keyword) && names.reserved.borrow().contains(name) {
            return Import::Done;
        }
        let key = Key::plain(name);
        let known = self.known(&key);
        let is_written = matches!(&known, Some(Meaning::Global(cell)) if cell.is_written());
        match (known, export.original()) {
            (Some(known), _) if !is_written && known.is_same(&export) => Import::Done,
            (Some(known), _) if !is_written && !known.is_undefined() && !self.is_script() => Import::Conflict,
            (Some(Meaning::Global(cell)), Some(value)) if !value.is_assigned() => {
                cell.mark_written();
                Import::Store { cell, value: value.clone() }
            }
            _ => {
                self.bind(key, self.adopt(name, export));
                Import::Done
            }
        }
    }

    /// Imports a bundled library whole. Returns those of its entries whose names are already in
    /// use here, which have to be imported one by one.
    pub(super) fn open(&self, exports: &'static [Entry]) -> Vec<&'static Entry> {
        let mut open = self.scope.names.open.borrow_mut();
        open.retain(|table| !std::ptr::eq(*table, exports));
        open.push(exports);
        self.in_use(exports)
    }

    /// The same, but only for the names that have no other meaning here.
    pub(super) fn open_beneath(&self, exports: &'static [Entry]) -> Vec<&'static Entry> {
        let mut open = self.scope.names.open.borrow_mut();
        if !open.iter().any(|table| std::ptr::eq(*table, exports)) {
            open.insert(0, exports);
        }
        let mut entries = self.in_use(exports);
        entries.retain(|it| {
            self.known(&Key::plain(&it.name.as_str().into())).is_some_and(|it| it.is_undefined())
        });
        entries
    }

    fn in_use(&self, exports: &'static [Entry]) -> Vec<&'static Entry> {
        let bindings = self.scope.names.bindings.borrow();
        let in_use = bindings.keys().filter(|key| key.context == 0);
        let rows = in_use
            .filter_map(|key| exports.binary_search_by(|entry| entry.name.as_str().cmp(&key.name)).ok());
        rows.map(|row| &exports[row]).collect()
    }

    /// Notes that a procedural macro may put any name in `code` into its output.
    pub(super) fn note_introduced(&self, code: &Syntax) {
        let mut pending = Vec::from_iter((self.kind() == Kind::Library).then(|| code.clone()));
        while let Some(part) = pending.pop() {
            self.scope.names.introduced.borrow_mut().extend(part.name().cloned());
            pending.extend(part.split().into_iter().flat_map(<[_; 2]>::from).chain(part.vector_as_list()));
        }
    }

    /// The names that the macros of this library may put into the code around a use.
    pub(super) fn introduced_names(&self) -> HashSet<Name> {
        let mut names = self.scope.names.introduced.borrow().clone();
        for transformer in
            (0..self.scope.names.macro_count.get()).filter_map(|slot| self.scope.macros.get(slot))
        {
            names.extend(transformer.rules().into_iter().flat_map(Rules::introduced_names).cloned());
        }
        names
    }

    pub(super) fn note_macro_use(&self, name: &Name) {
        self.scope.names.used_macros.borrow_mut().insert(name.clone());
    }

    /// Whether a procedure has used `name` as a macro since this was last asked.
    pub(super) fn take_macro_use(&self, name: &Name) -> bool {
        self.scope.names.used_macros.borrow_mut().remove(name)
    }
}

/// Whether `name` is a keyword that scripts see although R7RS does not define it.
pub(super) fn is_extra_keyword(name: &str) -> bool {
    match index::find(index::EXTRAS, name) {
        Some(index::Source::Builtin(name)) => forms::named(name.as_str()).is_some(),
        Some(index::Source::Definition(row)) => index::DEFINITIONS[row].kind == index::Kind::Macro,
        None => false,
    }
}
