//! One text, expanded and checked as `cauda check` would, with what its names refer to.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::help::Procedures;
use super::{Workspace, identity, read_saved};
use crate::base::read::{TokenKind, tokens};
use crate::base::source::{Diagnostic, Label, Name, SourceFile, Span};
use crate::engine::{Engine, Expanded};
use crate::front::expand::{Bindings, Definition, Environment, Occurrence};
use crate::tools::check::Report;
use crate::tools::project;

pub struct Analysis {
    pub file: Arc<SourceFile>,
    /// The program that `file` is a part of: itself, unless it is included.
    pub(super) root: Arc<SourceFile>,
    pub(super) expanded: Expanded,
    pub(super) report: Report,
    /// Each file that the expander asked for, if it could be read.
    sources: Rc<RefCell<HashMap<PathBuf, Option<Arc<SourceFile>>>>>,
    bindings: OnceCell<Bindings>,
    pub(super) procedures: OnceCell<Procedures>,
    /// Dropped last, since that is when it frees the scopes that the fields above hold.
    pub(super) engine: Engine,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

/// A diagnostic, placed in the file that was analysed.
pub struct Finding {
    pub severity: Severity,
    pub bytes: Range<usize>,
    /// With its hints.
    pub message: String,
    pub related: Vec<Label>,
}

impl Analysis {
    pub(super) fn new(workspace: &Workspace, root: &Arc<SourceFile>, file: &Arc<SourceFile>) -> Analysis {
        let path = root.path();
        let mut engine =
            project::settings(&workspace.settings, path, &workspace.roots).engine(path).sibling();
        engine.expander.note_usage();

        let mut at_hand: HashMap<PathBuf, Arc<SourceFile>> = workspace
            .documents
            .iter()
            .map(|(path, document)| (path.clone(), document.file.clone()))
            .collect();
        at_hand.extend([root, file].into_iter().filter_map(|it| Some((it.path()?.into(), it.clone()))));
        let sources = Rc::new(RefCell::new(HashMap::from_iter(
            path.map(|path| (path.to_path_buf(), Some(root.clone()))),
        )));
        let log = sources.clone();
        engine.read_sources_with(Rc::new(move |path| {
            let path = identity(path);
            let known = at_hand.get(&path).cloned().or_else(|| log.borrow().get(&path).cloned().flatten());
            let file = known.map_or_else(|| read_saved(&path), Ok);
            log.borrow_mut().insert(path, file.as_ref().ok().cloned());
            file
        }));

        // All of the file's macros share one allowance, so that an answer comes soon whatever they do.
        let expanded = engine.metered(|engine| Ok(engine.expand_all(root))).unwrap_or_default();
        let report = engine.check_expanded(&expanded);
        let (root, file, bindings, procedures) =
            (root.clone(), file.clone(), OnceCell::new(), OnceCell::new());
        Analysis { file, root, expanded, report, sources, bindings, procedures, engine }
    }

    /// Whether the result might be another if the file at `path` changed or came to be.
    pub(super) fn depends_on(&self, path: &Path) -> bool {
        self.sources.borrow().contains_key(path)
    }

    pub(super) fn sources(&self) -> Vec<Arc<SourceFile>> {
        self.sources.borrow().values().flatten().cloned().collect()
    }

    pub(super) fn has_read_file(&self) -> bool {
        self.sources().iter().any(|source| Arc::ptr_eq(source, &self.file))
    }

    pub(super) fn is_in_file(&self, span: &Span) -> bool {
        span.file().is_some_and(|file| Arc::ptr_eq(file, &self.file))
    }

    /// Whether a cursor at `offset` is in `span` or at its end.
    pub(super) fn touches(&self, span: &Span, offset: usize) -> bool {
        self.is_in_file(span) && (span.bytes().start..=span.bytes().end).contains(&offset)
    }

    /// The errors and warnings in the file, and the first error of each other file that it needs.
    pub fn findings(&self) -> Vec<Finding> {
        let errors = self.report.errors.iter().map(|error| (Severity::Error, error));
        let warnings = self.report.warnings.iter().map(|warning| (Severity::Warning, warning));
        let mut other_files = HashSet::new();
        let finding = |(severity, diagnostic): (Severity, &Diagnostic)| {
            let mut related = diagnostic.labels.clone();
            let own = related.iter().position(|label| self.is_in_file(&label.span));
            let (bytes, mut message) = match (own, diagnostic.span()) {
                (Some(own), _) => {
                    let Label { span, text } = related.remove(own);
                    // Each of these says where it is only by standing under it.
                    let remark = if text.is_empty() || text.ends_with("here") {
                        String::new()
                    } else {
                        format!(": {text}")
                    };
                    (first_line(&span), format!("{}{remark}", diagnostic.message))
                }
                (None, None) => (self.first_import(), diagnostic.message.clone()),
                (None, Some(span)) => {
                    let is_wanted = severity == Severity::Error && Arc::ptr_eq(&self.root, &self.file);
                    if !is_wanted || !other_files.insert(span.file().map(Arc::as_ptr)) {
                        return None;
                    }
                    (self.first_import(), format!("in {span}: {}", diagnostic.message))
                }
            };
            message.extend(diagnostic.hints.iter().map(|hint| format!("\nhint: {hint}")));
            Some(Finding { severity, bytes, message, related })
        };
        errors.chain(warnings).filter_map(finding).collect()
    }

    /// The first keyword that brings in another file, or else the start of this one.
    fn first_import(&self) -> Range<usize> {
        let text = &self.file.text;
        let mut words = tokens(text).map(|(_, at)| at);
        words
            .find(|at| matches!(&text[at.clone()], "import" | "include" | "load" | "use-modules"))
            .unwrap_or(0..0)
    }

    pub(super) fn bindings(&self) -> &Bindings {
        self.bindings.get_or_init(|| self.engine.expander.bindings(&self.engine.host()))
    }

    pub(super) fn top_level_at(&self, offset: usize) -> &Environment {
        self.bindings().top_level_at(&self.file, offset).unwrap_or(&self.engine.environment)
    }

    /// The name under a cursor at `offset`, as the expander met it.
    pub(super) fn occurrence_at(&self, offset: usize) -> Option<&Occurrence> {
        let here = self.bindings().occurrences.iter().filter(|it| self.touches(&it.span, offset));
        here.filter(|it| is_spelt(&it.span, &it.name)).min_by_key(|it| it.definition.is_none())
    }

    /// The name under a cursor at `offset`, and the user's definition of it. Where the expander has not
    /// been, as in a form with an error, it is looked up by its spelling.
    pub(super) fn name_at(&self, offset: usize) -> Option<(Span, Option<&Definition>)> {
        if let Some(Occurrence { span, definition, .. }) = self.occurrence_at(offset) {
            return Some((span.clone(), definition.map(|index| &self.bindings().definitions[index])));
        }
        let words = tokens(&self.file.text).take_while(|(_, at)| at.start <= offset);
        let (_, at) = words.filter(|(kind, at)| *kind == TokenKind::Symbol && offset <= at.end).last()?;
        let span = Span::new(&self.file, at);
        let definition = self.lookup(&span.text().into(), offset);
        Some((span, definition))
    }

    /// The local definitions that are in scope at `offset`, innermost first.
    pub(super) fn locals_at(&self, offset: usize) -> Vec<&Definition> {
        let definitions = self.bindings().definitions.iter();
        let mut locals = Vec::from_iter(
            definitions.filter(|it| it.scope.as_ref().is_some_and(|scope| self.touches(scope, offset))),
        );
        locals.sort_by_key(|local| local.scope.as_ref().map(|scope| scope.bytes().len()));
        locals
    }

    /// The user's definition that `name` would refer to at `offset`.
    pub(super) fn lookup(&self, name: &Name, offset: usize) -> Option<&Definition> {
        let local = self.locals_at(offset).into_iter().find(|local| local.name == *name);
        local.or_else(|| self.bindings().lookup(self.top_level_at(offset), name, &self.engine.host()))
    }
}

/// Whether `name` is written at `span`, and was not made up by a macro from what is.
pub fn is_spelt(span: &Span, name: &str) -> bool {
    let written = span.text();
    written == name || written.eq_ignore_ascii_case(name) || written.trim_matches('|') == name
}

/// A mark under a long form would hide the marks inside it.
pub fn first_line(span: &Span) -> Range<usize> {
    let start = span.bytes().start;
    start..start + span.text().find(['\n', '\r']).unwrap_or(span.text().len())
}
