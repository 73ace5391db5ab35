//! A run of the program, and the REPL over what it defined.

use std::rc::Rc;
use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::console::{Host, OUTPUT_BYTES, Screen};
use super::places::Places;
use super::{new_engine, source_file};
use crate::base::source::{SourceFile, Span};
use crate::engine::{Engine, Error, ErrorKind};
use crate::platform::clock::Instant;
use crate::runtime::heap::Root;
use crate::runtime::print::pretty;
use crate::tools::doc::Layout;
use crate::tools::repl::{Next, Repl, Reply};

/// About how much is shown of the value of one of the program's own expressions.
const SHOWN_BYTES: usize = 10_000;

pub struct Session {
    pub engine: Engine,
    repl: Repl,
    screen: Rc<Screen>,
    program: Places,
}

impl Session {
    pub fn new(host: Rc<dyn Host>) -> Self {
        let engine = new_engine();
        let screen = Screen::attach(&engine, host);
        let program = Places::of(&source_file(String::new(), String::new()));
        Session { engine, repl: Repl::new(Layout::default()), screen, program }
    }

    /// Runs `file` as the command would, and also shows the value of each of its expressions.
    pub fn run(&mut self, file: &Arc<SourceFile>, width: usize) -> Json {
        self.program = Places::of(file);
        self.repl.layout.width = Some(width);
        self.engine.set_command_line([file.name.clone()]);
        let (screen, started) = (&self.screen, Instant::now());
        let outcome = self.engine.metered(|engine| run_forms(engine, screen, file, width));
        if let Err(error) = &outcome {
            // The debugger's commands then work on it. The report itself is advice enough.
            self.repl.note_error(&self.engine, error.clone());
        }
        let mut ending = self.conclude(outcome);
        ending["milliseconds"] = (started.elapsed().as_secs_f64() * 1e3).into();
        ending
    }

    pub fn enter(&mut self, text: &str, width: usize) -> Json {
        // Only from here on: keeping them takes several times as long as the rest of a call.
        self.engine.keep_parameters();
        self.repl.layout.width = Some(width);
        let screen = &self.screen;
        let sink = &mut |engine: &Engine, reply| {
            engine.flush()?;
            screen.show(&match reply {
                Reply::Value { name, text } => json!({ "kind": "result", "name": name, "text": text }),
                Reply::Text(text) => json!({ "kind": "text", "text": text }),
                Reply::Note(text) => json!({ "kind": "note", "text": text }),
                Reply::Advice(text) => json!({ "kind": "note", "text": format!("{text}\n") }),
            });
            Ok(())
        };
        let outcome = match self.repl.enter_text(&mut self.engine, text, sink) {
            // As in a pipe, `,step` is `,trace`.
            Ok(Next::Trace(forms) | Next::Step(forms)) => {
                self.repl.trace(&mut self.engine, &forms, &mut &**screen, sink)
            }
            outcome => outcome.map(drop),
        };
        self.conclude(outcome)
    }

    /// Says how a run or an entry ended, and leaves the engine ready for the next.
    fn conclude(&mut self, outcome: Result<(), Error>) -> Json {
        if outcome.is_err() {
            self.engine.clear_interrupt();
            self.engine.clean_up_aloud(false);
        }
        let outcome = self.engine.flush().and(outcome);
        self.engine.clear_interrupt();
        self.engine.discard_unread_input();
        let failed = |error| json!({ "kind": "failed", "problem": self.program.error(&error) });
        if self.screen.take_overflow() {
            return failed(too_much_output(outcome.err()));
        }
        match outcome {
            Ok(()) => json!({ "kind": "finished" }),
            Err(error) => match error.kind() {
                ErrorKind::Interrupted => json!({ "kind": "stopped" }),
                ErrorKind::Exit(status) => json!({ "kind": "exited", "status": status }),
                _ => failed(error),
            },
        }
    }
}

fn run_forms(
    engine: &mut Engine,
    screen: &Screen,
    file: &Arc<SourceFile>,
    width: usize,
) -> Result<(), Error> {
    let mut forms = engine.open_source(file)?;
    // A form such as `begin` is several expressions, and only the last of them gives its value.
    let mut latest: Option<(Span, String)> = None;
    loop {
        let next = engine.expand_next(&mut forms);
        let form = forms.current_form().map(|form| form.span().clone()).unwrap_or_default();
        if let Some((done, text)) = latest.take()
            && (done != form || matches!(next, Ok(None)))
            && !text.is_empty()
        {
            engine.flush()?;
            screen.show(&json!({ "kind": "value", "expression": done.text(), "text": text }));
        }
        let Some(expr) = next? else { return Ok(()) };
        let result = engine.evaluate(&expr)?;
        // What an import runs is a library's body.
        if form.is_users() && !matches!(form.first_word(), "import" | "use-modules") {
            latest = Some((form, written(engine, &result, width)));
        }
    }
}

fn written(engine: &Engine, result: &Root, width: usize) -> String {
    let runtime = &engine.vm.runtime;
    let write = |value: &Root| pretty::abbreviate(runtime, runtime.get(value), 0, width, SHOWN_BYTES);
    Vec::from_iter(engine.shown_values(result).iter().map(write)).join("\n")
}

/// It has the place and the backtrace of the `interruption`, if the program got as far as noticing one.
fn too_much_output(interruption: Option<Error>) -> Error {
    let mut error = interruption.unwrap_or_else(|| Error::new(ErrorKind::Runtime, ""));
    error.diagnostic.message = format!("too much output: more than {} MiB", OUTPUT_BYTES >> 20);
    error.diagnostic.hints = vec!["a loop that writes may have no end".into()];
    error
}
