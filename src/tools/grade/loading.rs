//! Loads a submission form by form. One that cannot be read, compiled or run is reported and skipped.

use std::sync::Arc;

use super::steps::Steps;
use crate::base::datum::{Datum, DatumKind};
use crate::base::read::{self, Recovered};
use crate::base::source::{Diagnostic, SourceFile};
use crate::engine::{Engine, Error, ErrorKind};
use crate::front::expand::TopLevel;
use crate::tools::test::explain;

/// Failures take time, so they wear out the grader's patience. With half of it gone it loads only
/// definitions, and with all of it gone it stops.
const PATIENCE: usize = 400;
/// What a form that runs into a limit takes of that.
const COST_OF_A_LIMIT: usize = 40;
/// Any other failure takes one, and one more for each such part of the file, which is searched for a cure.
const BYTES_PER_COST: usize = 64 << 10;

pub struct Loader<'s> {
    steps: &'s Steps,
    /// The report of each form that failed.
    pub problems: Vec<String>,
    cost: usize,
}

impl<'s> Loader<'s> {
    pub fn new(steps: &'s Steps) -> Self {
        Loader { steps, problems: Vec::new(), cost: 0 }
    }

    pub fn load(&mut self, engine: &mut Engine, file: &Arc<SourceFile>) {
        if let Err(error) = self.steps.check(self.steps.begin()) {
            return self.problems.push(format!("{}: {error}", file.name));
        }
        let (forms, errors) = readable_forms(file);
        self.problems.extend(errors.into_iter().map(|error| Error::from(error).to_string()));
        // This lets a definition take the name of an extra form, also above itself.
        TopLevel::file(&engine.environment, forms.clone());
        let mut passed_over = 0;
        for form in forms {
            if self.cost < PATIENCE / 2 || self.cost < PATIENCE && is_declaration(&form) {
                self.run(engine, form);
            } else {
                passed_over += 1;
            }
        }
        if passed_over > 0 {
            let name = &file.name;
            self.problems
                .insert(0, format!("so many forms failed that {passed_over} more in {name} were not run"));
        }
    }

    fn run(&mut self, engine: &mut Engine, form: Datum) {
        let (step, span) = (self.steps.begin(), form.span().clone());
        let mut forms = TopLevel::file(&engine.environment, vec![form]);
        let Err(mut error) = self.steps.check(step).and_then(|()| engine.run_forms(&mut forms)) else {
            return;
        };
        let is_limit = matches!(error.kind(), ErrorKind::TimeLimit | ErrorKind::StepLimit);
        let bytes = span.file().map_or(0, |file| file.text.len());
        self.cost += if is_limit { COST_OF_A_LIMIT } else { 1 + bytes / BYTES_PER_COST };
        self.steps.note_failure(step, error.message());
        if error.diagnostic.span().is_none() {
            error.diagnostic = error.diagnostic.at(&span);
        }
        self.problems.push(explain::error(engine, error, None));
        // The first failure is the one to report.
        engine.clean_up().ok();
    }
}

fn is_declaration(form: &Datum) -> bool {
    let DatumKind::List { items, .. } = form.kind() else { return false };
    matches!(items.first().map(Datum::kind), Some(DatumKind::Symbol(name))
        if name.starts_with("def") || ["import", "include", "load", "use-modules"].contains(&name.as_str()))
}

/// The forms of `file` that are whole as they stand, and the mistakes in the rest. A form that the reader
/// has mended is left out, but one that only precedes a stray bracket stays.
fn readable_forms(file: &Arc<SourceFile>) -> (Vec<Datum>, Vec<Diagnostic>) {
    let mut recovered = read::parse_tolerantly(file, false);
    // A file that names another language may still be Scheme.
    if let [error] = &recovered.errors[..]
        && let Some(line) = error.span().filter(|span| recovered.is_cut && span.text().starts_with("#lang"))
    {
        let (error, mut text) = (error.clone(), file.text.to_string());
        text.replace_range(line.bytes().start..=line.bytes().start, ";");
        recovered = read::parse_tolerantly(&SourceFile::new(&file.name, file.origin.clone(), text), false);
        recovered.errors.insert(0, error);
    }
    let Recovered { mut forms, mut errors, guesses, is_cut } = recovered;
    forms.retain(|form| guesses.is_empty() || reads_alone(form));
    if is_cut {
        errors.insert(0, Diagnostic::error(format!("{} could not be read to its end", file.name)));
    }
    (forms, errors)
}

fn reads_alone(form: &Datum) -> bool {
    let span = form.span();
    span.file()
        .is_some_and(|file| read::parse_range(file, span.bytes()).is_ok_and(|again| again.span() == span))
}
