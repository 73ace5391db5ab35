//! `cauda FILE`, `cauda -e EXPR`, and the way into the REPL.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use super::options::{Options, status_of};
use super::repl::Session;
use super::slips;
use crate::base::source::{Diagnostic, Origin, SourceFile};
use crate::engine::{Engine, Error, unreadable};
use crate::platform::stream::{self, Cancellation};
use crate::platform::{console, environment};

const STANDARD_INPUT: &str = "<stdin>";

#[derive(clap::Args, Default)]
#[cfg_attr(test, derive(Debug, PartialEq))]
pub struct Arguments {
    #[command(flatten)]
    options: Options,
    /// Evaluate EXPR, after FILE if there is one, and write its value
    #[arg(short, value_name = "EXPR", allow_hyphen_values = true)]
    expression: Vec<String>,
    /// Enter the REPL afterwards
    #[arg(short)]
    interactive: bool,
    /// The program to run, or - for standard input, and then its own arguments
    #[arg(value_name = "FILE", trailing_var_arg = true, value_hint = clap::ValueHint::FilePath)]
    command_line: Vec<OsString>,
}

impl Arguments {
    /// For `words` that start with a file, which its extension tells from a command. All the rest are then the
    /// program's own, and setting clap up to say so would be a sixth of start-up.
    pub fn without_options(words: Vec<OsString>) -> Option<Self> {
        let first = words.first()?;
        let is_file = Path::new(first).extension().is_some() && !first.as_encoded_bytes().starts_with(b"-");
        is_file.then(|| Arguments { command_line: words, ..Arguments::default() })
    }
}

pub fn run(arguments: Arguments) -> u8 {
    let Arguments { options, expression, interactive, command_line } = arguments;
    let (engine, file) = engine_for(&options, &command_line);
    if let Some(slip) = slips::misplaced_command(&command_line) {
        options.report(engine, &slip.into());
        return slips::WRONG_USAGE;
    }
    let enters_repl = interactive || file.is_none() && expression.is_empty();
    let session = Session::attach(engine, &options, file, enters_repl);
    if enters_repl {
        let outcome = engine.metered(|engine| evaluate(engine, file, &expression));
        let outcome = session.run(engine, outcome);
        return conclude(engine, &options, outcome);
    }
    // The time limit covers the clean-ups and the last of the output too.
    let status = engine.metered(|engine| {
        let outcome = evaluate(engine, file, &expression);
        let status = conclude(engine, &options, outcome);
        slips::note_unread_options(engine, &options, &command_line);
        Ok(status)
    });
    status.unwrap_or_else(|error| options.report(engine, &error))
}

/// An engine for the program that `command_line` starts with, and that program's file.
pub fn engine_for<'c>(
    options: &Options,
    command_line: &'c [OsString],
) -> (&'static mut Engine, Option<&'c Path>) {
    let file = command_line.first().map(Path::new);
    // It lasts as long as the process, so freeing its memory piece by piece would be wasted time.
    let engine = Box::leak(Box::new(options.engine(file)));
    match file {
        Some(_) => engine.set_command_line(command_line.iter().map(|word| environment::to_text(word))),
        None => engine.set_command_line(["cauda"]),
    }
    (engine, file)
}

/// Ends a command that ran Scheme code, and returns its exit status.
pub fn conclude(engine: &mut Engine, options: &Options, outcome: Result<(), Error>) -> u8 {
    status_of(engine.conclude(outcome, options.colors(&std::io::stderr())))
}

/// Runs the program in `file`, and then writes the value of each expression.
pub fn evaluate(engine: &mut Engine, file: Option<&Path>, expressions: &[String]) -> Result<(), Error> {
    engine.stop_on_signals()?;
    match file {
        Some(file) if file == "-" => {
            let content = engine.read_standard_input().map_err(|error| engine.unread(file, error))?;
            engine.eval_program(STANDARD_INPUT, content)?
        }
        Some(file) => engine.eval_file(file)?,
        None => {}
    }
    for text in expressions {
        let value = engine.eval_named("<-e>", text)?;
        engine.write_result(&value)?;
    }
    Ok(())
}

/// Reads the file at `path`, or standard input for `-`.
pub fn read_program(path: &Path) -> Result<Arc<SourceFile>, Diagnostic> {
    let source = if path == "-" {
        let content = stream::read_to_end(&mut *console::input(), &Cancellation::default());
        content.map(|bytes| SourceFile::decode(STANDARD_INPUT, Origin::Text, &bytes))
    } else {
        Engine::read_source(path)
    };
    source.map_err(unreadable(path))
}
