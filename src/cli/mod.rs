//! The `cauda` command.

mod check;
mod disasm;
mod doc;
mod fmt;
mod grade;
mod lsp;
mod options;
mod packaging;
mod pool;
mod profile;
mod repl;
mod rewrite;
mod run;
mod slips;
mod test;
mod trace;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// An R7RS Scheme with proper tail calls, which shows how recursion runs.
#[derive(Parser)]
#[command(name = "cauda", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Arguments,
}

// Describing every command's options would be a tenth of start-up.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Run test suites
    Test(test::Arguments),
    /// Run one suite against each student's work, and give the marks
    Grade(grade::Arguments),
    /// Show how an expression evaluates, step by step
    Trace(trace::Arguments),
    /// Without running anything, report errors, and which recursion grows the stack
    Check(check::Arguments),
    /// Print a definition of a recursive procedure that runs in constant stack
    Rewrite(rewrite::Arguments),
    /// Show the code that a file compiles to
    Disasm(disasm::Arguments),
    /// Run a program, and show where its time and allocation go
    Profile(profile::Arguments),
    /// Show the signature, a description and an example of a procedure or a form
    Doc(doc::Arguments),
    /// Indent files as Emacs does
    Fmt(fmt::Arguments),
    /// Serve an editor, by the Language Server Protocol on standard input and output
    Lsp(lsp::Arguments),
    /// Write a script that lets a shell complete cauda's commands and options
    Completions(packaging::CompletionArguments),
    /// Write the manual page
    Man(packaging::ManArguments),
}

/// Runs the command with the arguments of this process.
pub fn main() -> ExitCode {
    let Cli { command, run } = run::Arguments::without_options(std::env::args_os().skip(1).collect())
        .map_or_else(Cli::parse, |run| Cli { command: None, run });
    let status = match command {
        None => run::run(run),
        Some(Command::Test(arguments)) => test::run(arguments),
        Some(Command::Grade(arguments)) => grade::run(arguments),
        Some(Command::Trace(arguments)) => trace::run(arguments),
        Some(Command::Check(arguments)) => check::run(arguments),
        Some(Command::Rewrite(arguments)) => rewrite::run(arguments),
        Some(Command::Disasm(arguments)) => disasm::run(arguments),
        Some(Command::Profile(arguments)) => profile::run(arguments),
        Some(Command::Doc(arguments)) => doc::run(arguments),
        Some(Command::Fmt(arguments)) => fmt::run(arguments),
        Some(Command::Lsp(arguments)) => lsp::run(arguments),
        Some(Command::Completions(arguments)) => packaging::completions(arguments),
        Some(Command::Man(arguments)) => packaging::man(arguments),
    };
    crate::platform::signals::end_if_signalled(status);
    ExitCode::from(status)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn without_options(line: &str) -> Option<run::Arguments> {
        run::Arguments::without_options(line.split_whitespace().map(Into::into).collect())
    }

    #[test]
    fn a_line_that_starts_with_a_file_means_what_clap_says() {
        for line in
            ["a.scm", "./test.scm test", "a.scm --help", "a.scm -e 1 -i", "a.scm -- --no-jit --", "a.scm - b"]
        {
            let Cli { command, run } = Cli::parse_from(["cauda"].into_iter().chain(line.split(' ')));
            assert!(command.is_none(), "{line}");
            assert_eq!(without_options(line), Some(run), "{line}");
        }
    }

    #[test]
    fn options_and_commands_are_left_to_clap() {
        for line in ["", "-", "-e1.5", "--timeout=0.5 a.scm", "-I./lib.d a.scm", "test a.scm", "help"] {
            assert_eq!(without_options(line), None, "{line}");
        }
    }
}
