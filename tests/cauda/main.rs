//! The integration tests. They are one binary, so that the crate is linked once.

mod cases;
mod check;
mod console;
#[cfg(unix)]
mod docs;
mod embedding;
mod errors;
#[cfg(unix)]
mod everyday;
mod fmt;
mod grader;
mod hard_input;
mod large_sources;
mod layers;
mod libraries;
mod limits;
mod listings;
mod lsp;
mod macros;
mod memory;
mod mistakes;
mod mutation;
mod optimiser;
mod passes;
mod playground;
mod privacy;
#[cfg(unix)]
mod process;
mod profile;
mod projects;
mod r6rs;
mod recovery;
mod repl;
mod rewrite;
mod runner;
mod standard;
mod suites;
mod support;
#[cfg(unix)]
mod terminal;
mod tiers;
mod trace;
