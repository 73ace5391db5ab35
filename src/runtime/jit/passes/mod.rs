//! The optimiser's passes, one to a file, and the order in which they run.

mod calls;
mod dead;
mod dispatch;
mod escape;
mod floats;
mod hoist;
mod inline;
mod numbering;
mod pruning;
mod schedule;
mod simplify;
mod specialise;
mod thread;
mod types;
mod words;

pub use pruning::{arms, is_untaken};
pub use specialise::{Assumption, Fact};

use super::build::Builder;
use super::ir::Graph;
use crate::runtime::vm::Address;
use crate::runtime::vm::native::Compiled;

/// Each round inlines one more level of calls.
const MAX_ROUNDS: usize = 8;

/// The continuations that these calls of `call/cc` make are needed as objects after all.
pub struct Escaping(pub Vec<Address>);

impl Builder<'_> {
    fn run<T>(&mut self, name: &str, pass: impl FnOnce(&mut Self) -> T) -> T {
        let result = pass(self);
        if cfg!(debug_assertions)
            && let Err(fault) = self.graph.verify()
        {
            panic!("after {name}, {fault}\n{}", self.graph.listing(self.vm, false));
        }
        result
    }

    fn apply_pass<T>(&mut self, name: &str, pass: fn(&mut Graph) -> T) -> T {
        self.run(name, |this| pass(&mut this.graph))
    }

    /// The passes that show what the operands of calls are.
    fn clean_up(&mut self) {
        self.apply_pass("simplifying", simplify::simplify);
        self.apply_pass("numbering", numbering::number_values);
        self.apply_pass("typing", types::infer_types);
    }

    fn thread_jumps(&mut self) {
        self.apply_pass("simplifying", simplify::simplify);
        self.apply_pass("removing dead code", dead::remove_dead_code);
        if self.apply_pass("threading", thread::thread_jumps) {
            self.clean_up();
        }
        self.apply_pass("making guards", simplify::make_guards);
    }

    /// Leaves the graph ready to be lowered. The specialised copies that it calls are added to `compiled`.
    pub fn optimise(&mut self, compiled: &mut Compiled) -> Result<(), Escaping> {
        self.run("building", Builder::clean_up);
        for _ in 0..MAX_ROUNDS {
            if !self.run("inlining", Builder::inline_calls) {
                break;
            }
            self.clean_up();
        }
        let mut has_changed =
            !self.extents.is_empty() | self.run("keeping products in words", Builder::keep_products_in_words);
        self.is_final = true;
        while self.run("inlining", Builder::inline_calls) {
            has_changed = true;
        }
        self.run("settling calls", Builder::settle_calls);
        if has_changed {
            self.clean_up();
        }
        self.thread_jumps();
        if self.run("escape analysis", Builder::remove_allocations)? {
            self.clean_up();
            self.thread_jumps();
        }
        if self.run("hoisting", Builder::hoist_invariants) {
            self.apply_pass("numbering", numbering::number_values);
        }
        self.apply_pass("typing", types::infer_types);
        self.apply_pass("simplifying", simplify::simplify);
        self.specialise_calls(compiled);
        self.apply_pass("unboxing floats", floats::unbox_floats);
        self.apply_pass("removing dead code", dead::remove_dead_code);
        self.apply_pass("sharing tag tests", dispatch::share_tag_tests);
        if self.is_stinted {
            self.apply_pass("counting work", schedule::count_work);
        }
        self.run("scheduling", |this| schedule::schedule(&mut this.graph, this.vm.is_profiled()));
        self.apply_pass("removing dead code", dead::remove_dead_code);
        Ok(())
    }
}
