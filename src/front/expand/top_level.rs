//! Expands a file or an entry at the REPL form by form, so that each can run before the next is
//! expanded. The body of a library comes out the same way, when it is first imported.

use std::rc::Rc;
use std::sync::Arc;

use super::body::Item;
use super::environment::{Environment, Kind};
use super::expansion::{Expansion, Head};
use super::forms::{Role, Use, binding_pairs, defined_names};
use super::library::{
    Library, LibraryName, Version, imported_library, is_declaration, is_library, is_marked_r6rs,
};
use super::recovery::Recovery;
use super::scope::Meaning;
use super::spliced_keywords::binds_keywords;
use super::syntax::{Identifier, Syntax};
use super::{Expander, Host, Result, limits};
use crate::base::datum::Datum;
use crate::base::read;
use crate::base::source::{Diagnostic, Name, SourceFile, with_stack};
use crate::front::ast::Expr;

/// The part of some text that is still to be expanded.
pub struct TopLevel {
    environment: Environment,
    interactive: bool,
    forms: Box<dyn Iterator<Item = Datum>>,
    forms_left: usize,
    /// Only imports and libraries have been taken from `forms`.
    is_in_header: bool,
    /// What is left of the current form, next task last.
    tasks: Vec<(Environment, Task)>,
    /// The libraries whose bodies are among the tasks, outermost first.
    loading: Vec<LibraryName>,
    outermost: Option<Datum>,
    notes: Vec<Diagnostic>,
    /// Present if it is to go on past errors.
    pub recovery: Option<Recovery>,
}

/// A file that has been read through without error. Its data take more room than its code will, so
/// they are not kept, but read again one at a time.
pub struct Outline {
    file: Arc<SourceFile>,
    defined: Vec<Name>,
    count: usize,
}

impl Outline {
    pub fn of(file: &Arc<SourceFile>) -> Result<Outline> {
        let mut outline = Outline { file: file.clone(), defined: Vec::new(), count: 0 };
        for form in read::parse_lazily(file) {
            outline.defined.extend(defined_names(std::iter::once(Syntax::from(&form?))));
            outline.count += 1;
        }
        Ok(outline)
    }

    pub fn forms(&self) -> impl Iterator<Item = Datum> + use<> {
        read::parse_lazily(&self.file).map_while(Result::ok)
    }
}

enum Task {
    Form(Syntax),
    /// The forms of an R6RS library or program, whose names are all bound before any value is expanded.
    Body(Vec<Syntax>),
    /// A definition whose name is already bound.
    Item(Item),
    Ready(Expr),
    ImportSet(Syntax),
    /// Follows the body of the innermost library that is loading.
    Export(Vec<(Identifier, Name)>, Version),
}

impl TopLevel {
    /// The forms of a file. An extra gives way to their definitions, also above them.
    pub fn file(environment: &Environment, forms: Vec<Datum>) -> TopLevel {
        reserve(environment, forms.iter().map(Syntax::from));
        TopLevel { interactive: false, ..TopLevel::interactive(environment, forms) }
    }

    /// The same for a file that may be large.
    pub fn outlined(environment: &Environment, outline: &Outline) -> TopLevel {
        outline.defined.iter().for_each(|name| environment.reserve(name));
        let forms = Box::new(outline.forms());
        TopLevel { forms, forms_left: outline.count, ..TopLevel::file(environment, Vec::new()) }
    }

    /// Forms typed at the REPL. A use that does not fit an extra's shape is a call of a global.
    pub fn interactive(environment: &Environment, forms: Vec<Datum>) -> TopLevel {
        TopLevel {
            environment: environment.clone(),
            interactive: environment.is_script(),
            forms_left: forms.len(),
            is_in_header: true,
            forms: Box::new(forms.into_iter()),
            tasks: Vec::new(),
            loading: Vec::new(),
            outermost: None,
            notes: Vec::new(),
            recovery: None,
        }
    }

    pub(super) fn importing(environment: &Environment, sets: &[Datum]) -> TopLevel {
        let mut top = TopLevel::file(environment, Vec::new());
        top.schedule(environment, sets.iter().map(|set| Task::ImportSet(set.into())));
        top
    }

    /// Whether there is surely nothing after the expression that was last returned.
    pub fn is_finished(&self) -> bool {
        self.tasks.is_empty() && self.forms_left == 0
    }

    /// The form of the text that was last worked on.
    pub fn current_form(&self) -> Option<&Datum> {
        self.outermost.as_ref()
    }

    /// Frees that form, unless parts of it are still to be expanded.
    pub fn forget_current_form(&mut self) {
        if self.tasks.is_empty() {
            self.outermost = None;
        }
    }

    /// What the REPL should tell the user although it is no error.
    pub fn take_notes(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.notes)
    }

    /// Gives up what is left of the current form, as after an error in running a part of it.
    pub fn abandon_form(&mut self) {
        self.tasks.clear();
        self.loading.clear();
    }

    /// Puts `tasks` ahead of the others.
    fn schedule(&mut self, environment: &Environment, tasks: impl DoubleEndedIterator<Item = Task>) {
        self.tasks.extend(tasks.rev().map(|task| (environment.clone(), task)));
    }

    fn next_task(&mut self) -> Option<(Environment, Task)> {
        self.tasks.pop().or_else(|| {
            self.forms_left = self.forms_left.saturating_sub(1);
            self.outermost = self.forms.next();
            let form = Syntax::from(self.outermost.as_ref()?);
            if self.is_in_header && !is_declaration(&form, "import") && !is_library(&form) {
                self.is_in_header = false;
                if !self.environment.is_script() && is_marked_r6rs(form.span()) {
                    self.forms_left = 0;
                    let body = [form].into_iter().chain(self.forms.by_ref().map(Syntax::Datum));
                    return Some((self.environment.clone(), Task::Body(body.collect())));
                }
            }
            Some((self.environment.clone(), Task::Form(form)))
        })
    }

    fn run(&mut self, cx: &mut Expansion, task: Task) -> Result<Option<Expr>> {
        match task {
            Task::Ready(expr) => return Ok(Some(expr)),
            Task::Item(item) => return cx.top_level_item(item).map(Some),
            Task::Form(syntax) => {
                return self
                    .form(cx, syntax.clone())
                    .or_else(|error| cx.recover(&syntax, error).map(|_| None));
            }
            Task::Body(forms) => {
                cx.is_r6rs_top_level = true;
                let mut items = Vec::new();
                for form in forms {
                    // Each form has the limits on macros to itself, as it would at any top level.
                    (cx.macro_uses, cx.macro_work) = (0, 0);
                    items.extend(cx.scan(vec![form])?);
                }
                self.schedule_items(cx.environment, items);
            }
            Task::ImportSet(set) => self.import(cx, set).or_else(|error| cx.tolerate_loss(error))?,
            Task::Export(specs, version) => {
                let name = self.loading.pop().expect("a library is loading");
                let library = Library::Loaded(Rc::new(cx.exports(&name, &specs)?), version);
                cx.expander.libraries.borrow_mut().insert(name, library);
            }
        }
        Ok(None)
    }

    fn form(&mut self, cx: &mut Expansion, syntax: Syntax) -> Result<Option<Expr>> {
        if self.declaration(cx, &syntax)? {
            return Ok(None);
        }
        let (syntax, head) = cx.expand_head(syntax)?;
        if self.declaration(cx, &syntax)? {
            return Ok(None);
        }
        let Head::Form(form, keyword) = head else {
            check_case(cx, &syntax)?;
            return cx.top_level_item(Item::Expression(syntax)).map(Some);
        };
        match form.role {
            Role::Splice(splice) if matches!(syntax, Syntax::Datum(_)) => {
                let forms = splice(cx, &Use::new(cx, form, keyword, &syntax)?)?;
                if form.name != "begin" && !cx.interactive {
                    reserve(cx.environment, forms.iter().cloned());
                }
                self.schedule(cx.environment, forms.into_iter().map(Task::Form));
            }
            // The definitions that a macro introduces must all be bound before any is expanded.
            Role::Splice(_) | Role::Definition(_) => self.scan(cx, vec![syntax])?,
            _ if binds_keywords(form)
                && self.splice_keywords(cx, &Use::new(cx, form, keyword, &syntax)?)? => {}
            _ => return cx.top_level_item(Item::Expression(syntax)).map(Some),
        }
        Ok(None)
    }

    fn scan(&mut self, cx: &mut Expansion, forms: Vec<Syntax>) -> Result<()> {
        let items = cx.scan(forms)?;
        self.schedule_items(cx.environment, items);
        Ok(())
    }

    fn schedule_items(&mut self, environment: &Environment, items: Vec<Item>) {
        let tasks = items.into_iter().map(|item| match item {
            Item::Expression(syntax) => Task::Form(syntax),
            definition => Task::Item(definition),
        });
        self.schedule(environment, tasks);
    }

    /// Makes the body of a `let-syntax` or `letrec-syntax` part of the top level, if it is to be.
    fn splice_keywords(&mut self, cx: &mut Expansion, form: &Use) -> Result<bool> {
        let Some(inside) = spliced_scope(cx, form)? else { return Ok(false) };
        let body = form.first_and_rest()?.1;
        match form.keyword.context {
            None => self.schedule(&inside, body.iter().cloned().map(Task::Form)),
            Some(_) => self.scan(&mut Expansion::new(cx.expander, cx.host, &inside), body.to_vec())?,
        }
        Ok(true)
    }

    /// Handles `syntax` if it is `import`, `use-modules` or a library, and the user has not taken that name.
    fn declaration(&mut self, cx: &Expansion, syntax: &Syntax) -> Result<bool> {
        let is_import = is_declaration(syntax, "import");
        let is_guile_import = is_declaration(syntax, "use-modules");
        if !is_import && !is_guile_import && !is_library(syntax) {
            return Ok(false);
        }
        let meaning = syntax.head().and_then(|keyword| cx.resolve(&keyword));
        if meaning.is_some_and(|meaning| !meaning.is_undefined() && !matches!(meaning, Meaning::Form(_))) {
            return Ok(false);
        }
        if is_import {
            let (parts, tail) = syntax.parts();
            self.schedule(cx.environment, parts.into_iter().skip(1).chain(tail).map(Task::ImportSet));
        } else if is_guile_import {
            let sets = cx.module_import_sets(syntax)?.into_iter().map(Task::ImportSet);
            let stores = cx.open_guile_core(syntax.span()).into_iter().map(Task::Ready);
            self.schedule(cx.environment, stores.chain(sets));
        } else {
            cx.expander.declare_library(syntax)?;
        }
        Ok(true)
    }

    fn import(&mut self, cx: &mut Expansion, set: Syntax) -> Result<()> {
        let (written, _) = imported_library(&set);
        let name = LibraryName::parse(&written)?;
        let library = cx.expander.find_library(&name, written.span(), cx.host)?;
        let Library::Declared(form) = library else {
            let stores = cx.import(&set, &library)?;
            self.schedule(cx.environment, stores.into_iter().map(Task::Ready));
            return Ok(());
        };
        if let Some(start) = self.loading.iter().position(|loading| *loading == name) {
            let cycle: Vec<_> =
                self.loading[start..].iter().chain([&name]).map(LibraryName::to_string).collect();
            return Err(Diagnostic::error(format!(
                "the library {name} imports itself: {}",
                cycle.join(" -> ")
            ))
            .at(written.span())
            .hint("move what they share into a library of its own"));
        }
        if self.loading.len() == limits::MAX_IMPORTS {
            return Err(cx.error(
                format!("libraries import each other more than {} deep", limits::MAX_IMPORTS),
                written.span(),
            ));
        }
        let declarations = cx.declarations(&form)?;
        let environment = Environment::new(Kind::Library, &cx.expander.bundled.variables);
        reserve(&environment, declarations.body.iter().cloned());
        self.loading.push(name);
        self.tasks.push((cx.environment.clone(), Task::ImportSet(set)));
        let imports = declarations.imports.into_iter().map(Task::ImportSet);
        let body = match is_declaration(&form, "library") {
            true => vec![Task::Body(declarations.body)],
            false => declarations.body.into_iter().map(Task::Form).collect(),
        };
        let export = Task::Export(declarations.exports, declarations.version);
        self.schedule(&environment, imports.chain(body).chain([export]));
        Ok(())
    }
}

/// The top level with the keywords of a `let-syntax` or `letrec-syntax`. `None` in a program or library
/// if the body ends with an expression, since R7RS makes that one a scope.
fn spliced_scope(cx: &Expansion, form: &Use) -> Result<Option<Environment>> {
    if cx.environment.keyword_scopes().count() == limits::MAX_SPLICED_SCOPES {
        return Ok(None);
    }
    let (bindings, body) = form.first_and_rest()?;
    let (inside, keywords) = cx.environment.with_keywords();
    let home = if form.form.name == "let-syntax" { cx.environment } else { &inside };
    for [name, spec] in binding_pairs(form, bindings)? {
        let meaning = Expansion::new(cx.expander, cx.host, home).transformer(&[spec])?;
        let name = form.identifier(&name)?;
        cx.note_definition(&name, || meaning.clone());
        keywords.bind(name.key(), meaning);
    }
    let ends_with_definition = |last: &Syntax| -> Result<bool> {
        let mut inner = Expansion::new(cx.expander, cx.host, &inside);
        Ok(match inner.expand_head(last.clone())? {
            (syntax, Head::Form(form, keyword)) if binds_keywords(form) => {
                with_stack(|| spliced_scope(&inner, &Use::new(&inner, form, keyword, &syntax)?))?.is_some()
            }
            (_, Head::Form(form, _)) => matches!(form.role, Role::Definition(_) | Role::Splice(_)),
            _ => false,
        })
    };
    let is_spliced =
        inside.is_script() || body.last().is_none_or(|last| ends_with_definition(last).unwrap_or(false));
    Ok(is_spliced.then_some(inside))
}

/// Refuses a top-level form like `(DEFINE ...)`, which as a call would fail on some other name.
fn check_case(cx: &Expansion, form: &Syntax) -> Result<()> {
    let Some(head) = form.head().filter(|head| head.name.contains(char::is_uppercase)) else { return Ok(()) };
    let lower = head.sibling(&head.name.to_lowercase().into());
    if cx.resolve(&head).is_none_or(|meaning| meaning.is_undefined())
        && matches!(cx.resolve(&lower), Some(Meaning::Form(_)))
    {
        let hint = format!(
            "case matters: write `{}` in lower case, or start the file with `#!fold-case`",
            lower.name
        );
        return Err(cx.error(format!("unbound variable: {}", head.name), &head.span).hint(hint));
    }
    Ok(())
}

fn reserve(environment: &Environment, forms: impl Iterator<Item = Syntax>) {
    defined_names(forms).iter().for_each(|name| environment.reserve(name));
}

impl Expander {
    /// The next expression to compile and run. After an error, the next call goes on with the
    /// following form.
    pub fn next(&self, top: &mut TopLevel, host: &dyn Host) -> Result<Option<Expr>> {
        while let Some((environment, task)) = top.next_task() {
            let mut expansion = Expansion::new(self, host, &environment);
            expansion.interactive = top.interactive && top.loading.is_empty();
            expansion.outermost = top.outermost.clone();
            expansion.recovery = top.recovery.as_ref().map(Recovery::sequel);
            let result = top.run(&mut expansion, task);
            if let Some((recovery, mut latest)) = top.recovery.as_mut().zip(expansion.recovery.take()) {
                latest.is_partial |= result.is_err() && !top.loading.is_empty();
                recovery.append(latest);
            }
            top.notes.append(&mut expansion.notes);
            if let Some(expr) = result.inspect_err(|_| top.abandon_form())? {
                return Ok(Some(expr));
            }
        }
        Ok(None)
    }
}
