//! The options that commands share, and the engine that they describe.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ColorChoice;

use crate::base::source::Diagnostic;
use crate::engine::{Ending, Engine, Error, Limits, Settings, Tier};
use crate::platform::signals::{self, Signal};

pub const FAILURE: u8 = 1;
pub const INTERRUPTED: u8 = 130;

#[derive(clap::Args, Clone, Default)]
#[cfg_attr(test, derive(Debug, PartialEq))]
pub struct Options {
    /// Look for libraries in DIR before the other folders and the bundled SRFIs
    #[arg(short = 'I', value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    before: Vec<PathBuf>,
    /// Look for libraries in DIR after the other folders
    #[arg(short = 'A', value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    after: Vec<PathBuf>,
    /// Raise an error when more than N calls are waiting
    #[arg(long, value_name = "N")]
    max_depth: Option<usize>,
    /// Raise an error when live data passes SIZE, such as 512M [default: 2G]
    #[arg(long, value_name = "SIZE", value_parser = heap_size)]
    max_heap: Option<usize>,
    /// Stop the program after SECONDS; in the REPL, each entry
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Let the program read only under its own folder and the library path, and write no files
    #[arg(long)]
    sandbox: bool,
    /// Show the values of variables in backtraces and the debugger; runs on the VM alone
    #[arg(long)]
    debug: bool,
    /// Make every call in your code keep its frame, as in Python or Clojure; `recur` and `do` still jump
    #[arg(long)]
    no_tail_calls: bool,
    /// Run everything on the bytecode VM
    #[arg(long)]
    no_jit: bool,
    /// When to colour the output
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
    /// Collect garbage at every safe point, to test the collector
    #[arg(long, hide = true)]
    collect_always: bool,
    /// Compile everything to native code at once, to test that tier
    #[arg(long, hide = true, conflicts_with = "no_jit")]
    jit_always: bool,
}

fn heap_size(text: &str) -> Result<usize, &'static str> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text).ok();
    let bytes = bytes.and_then(|bytes| usize::try_from(bytes).ok()).filter(|&bytes| bytes >= 1 << 20);
    bytes.ok_or("expected a size of at least 1M, such as 512M or 2G")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a positive number of seconds, such as 10 or 0.5")
}

impl Options {
    pub fn settings(&self) -> Settings {
        let inherited = std::env::var_os("CAUDA_LIBRARY_PATH").unwrap_or_default();
        // An empty entry would stand for the working directory, and open that to the sandbox.
        let inherited = std::env::split_paths(&inherited).filter(|folder| folder != "");
        let defaults = Limits::default();
        Settings {
            before: self.before.clone(),
            after: inherited.chain(self.after.clone()).collect(),
            limits: Limits {
                depth: self.max_depth,
                heap_bytes: self.max_heap.unwrap_or(defaults.heap_bytes),
                time: self.timeout,
                ..defaults
            },
            sandbox: self.sandbox,
            debug: self.debug,
            no_tail_calls: self.no_tail_calls,
            tier: match (self.jit_always, self.no_jit) {
                (true, _) => Tier::Native,
                (_, true) => Tier::Bytecode,
                _ => Tier::WhenHot,
            },
            collect_always: self.collect_always,
        }
    }

    /// An engine for the program in `file`, or for the working directory.
    pub fn engine(&self, file: Option<&Path>) -> Engine {
        self.settings().engine(file)
    }

    pub fn colors(&self, stream: &impl IsTerminal) -> bool {
        match self.color {
            ColorChoice::Auto => {
                stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty())
            }
            choice => choice == ColorChoice::Always,
        }
    }

    /// Ends a command that has one text to show, and returns its exit status.
    pub fn finish_with(&self, engine: &Engine, outcome: Result<String, Diagnostic>) -> u8 {
        let ending = outcome.map_err(Error::from).and_then(|text| engine.say(&text)).err();
        self.report(engine, &ending.unwrap_or(Error::exit(0)))
    }

    /// Shows `error` after what the program has written, and returns the exit status that it calls for.
    pub fn report(&self, engine: &Engine, error: &Error) -> u8 {
        status_of(engine.report(error, self.colors(&std::io::stderr())))
    }
}

/// Where the status is that of a signal, `cli::main` ends the process by that signal.
pub fn status_of(ending: Ending) -> u8 {
    match ending {
        Ending::Status(status) => status,
        Ending::Interrupted => INTERRUPTED,
        Ending::OutputClosed => signals::note(Signal::BrokenPipe),
    }
}
