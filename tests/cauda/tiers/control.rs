//! Generated programs that mix re-entry, coroutines, prompts, winds, handlers, parameters, redefinition and deep
//! recursion do the same in every tier, and while collecting at every safe point.
//!
//! With `CAUDA_TEST_PEER=guile`, they must do the same there too. Guile 3.0.8 fails about one in fifty, where it
//! departs from R7RS: it leaves and enters a `dynamic-wind` for a jump into a prompt within it, and it passes over
//! a handler or a `guard` that is inside a running handler.

use std::fmt::Write;

use super::{first_difference, seeds};
use crate::support::{TIERS, cauda};

const PRELUDE: &str = include_str!("control-prelude.scm");
const PROCEDURES: usize = 8;
const TAGS: [&str; 2] = ["'red", "'blue"];

struct Generator {
    random: fastrand::Rng,
    /// It may call those that come before it.
    procedure: usize,
    variables: Vec<String>,
    continuations: Vec<String>,
    /// Guile's `guard` is built on its own prompts, and its composable continuations keep no handlers.
    mixes_prompts_and_handlers: bool,
    has_prompts: bool,
}

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn name(&mut self, stem: &str) -> String {
        format!("{stem}{}", self.random.u16(..))
    }

    fn with_variable(&mut self, name: &str, depth: usize) -> String {
        self.variables.push(name.into());
        let body = self.number(depth);
        self.variables.pop();
        body
    }

    fn with_continuation(&mut self, name: &str, depth: usize) -> String {
        self.continuations.push(name.into());
        let body = self.number(depth);
        self.continuations.pop();
        body
    }

    /// An expression whose value is a small integer. No two operands of one call have effects.
    fn number(&mut self, depth: usize) -> String {
        let Some(below) = depth.checked_sub(1) else {
            let leaves = [self.variables.clone(), vec!["(level)".into(), "7".into()]].concat();
            return self.pick(&leaves);
        };
        let (k, x, tag) = (self.name("k"), self.name("x"), self.pick(&TAGS));
        let (label, slot) = (self.random.u8(..), self.random.usize(..3));
        let has_handlers = self.mixes_prompts_and_handlers || !self.has_prompts;
        let a = self.number(below);
        match self.random.usize(..24) {
            0..=2 => format!("(let (({x} {a})) (mixed {x} {}))", self.with_variable(&x, below)),
            3 => format!("(if (odd? {a}) {} {})", self.number(below), self.number(below)),
            4 | 5 => format!("(call/cc (lambda ({k}) {}))", self.with_continuation(&k, depth - 1)),
            6 | 7 if !self.continuations.is_empty() => {
                let k = self.pick(&self.continuations.clone());
                format!("(let (({x} {a})) (if (and (odd? {x}) (spend!)) ({k} {x}) {x}))")
            }
            8 => format!("(call/cc (lambda ({k}) (vector-set! saved {slot} {k}) {a}))"),
            9 => format!("(re-enter {slot} {a})"),
            // The continuation leaves in the value alone, with no store.
            10 => format!("(twice (call/cc (lambda ({k}) (cons {k} {a}))))"),
            11 => format!(
                "(dynamic-wind (lambda () (note! {label})) (lambda () {a}) (lambda () (note! (level))))"
            ),
            12 => format!("(parameterize ((level {a})) {})", self.number(below)),
            13 => format!("(deep {} (lambda () {a}))", self.pick(&[1, 3, 20, 400])),
            14 if has_handlers => format!("(guard ({x} ((odd? {x}) {})) {a})", self.with_variable(&x, below)),
            15 if has_handlers => {
                format!(
                    "(with-exception-handler (lambda ({x}) {}) (lambda () {a}))",
                    self.with_variable(&x, below)
                )
            }
            16 if has_handlers => format!("(raise-continuable {a})"),
            17 | 18 if self.has_prompts => {
                let rest = self.with_variable(&x, below);
                let handler = match self.random.usize(..3) {
                    0 => rest,
                    1 => format!("(under {tag} (lambda () ({k} {rest})))"),
                    _ => format!("(mixed 1 ({k} ({k} {rest})))"),
                };
                format!("(call-with-prompt {tag} (lambda () {a}) (lambda ({k} {x}) {handler}))")
            }
            19 if self.has_prompts => {
                format!("(let (({x} {a})) (if (spend!) (abort-to-prompt {tag} {x}) {x}))")
            }
            20 => format!("(begin (when (= turn {label}) (set! mix other-mix)) {a})"),
            21 | 22 => {
                let (frames, b) = (self.pick(&[0, 2, 12, 200]), self.number(below));
                format!("(drain (lambda (yield) (yield {a}) (walk {frames} (lambda () (yield {b})) yield)))")
            }
            _ if self.procedure > 0 => format!("(f{} {a})", self.random.usize(..self.procedure)),
            _ => a,
        }
    }
}

fn program(seed: u64, is_portable: bool) -> String {
    let mut generator = Generator {
        random: fastrand::Rng::with_seed(seed),
        procedure: 0,
        variables: vec!["n".into()],
        continuations: Vec::new(),
        mixes_prompts_and_handlers: !is_portable,
        has_prompts: !seed.is_multiple_of(3),
    };
    let mut text = PRELUDE.to_string();
    for procedure in 0..PROCEDURES {
        generator.procedure = procedure;
        writeln!(text, "(define (f{procedure} n) {})", generator.number(4)).unwrap();
    }
    text + "(run-all (list " + &String::from_iter((0..PROCEDURES).map(|it| format!("f{it} "))) + "))\n"
}

#[test]
fn generated_control_does_the_same_in_every_tier() {
    let peer = std::env::var("CAUDA_TEST_PEER").ok();
    for seed in seeds(12) {
        let file = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("control-{seed}.scm"));
        std::fs::write(&file, program(seed, peer.is_some())).unwrap();
        let run = |options: &[&str]| {
            let output = cauda().args(options).arg(&file).output().unwrap();
            assert!(
                output.status.success(),
                "{options:?} {}: {}",
                file.display(),
                crate::support::transcript(&output)
            );
            String::from_utf8(output.stdout).unwrap()
        };
        let expected = run(TIERS[0]);
        assert_eq!(expected.lines().count(), PROCEDURES);
        let mut others = vec![run(TIERS[1]), run(TIERS[2]), run(&["--collect-always", "--jit-always"])];
        if let Some(peer) = &peer {
            let output =
                std::process::Command::new(peer).arg("--no-auto-compile").arg(&file).output().unwrap();
            others.push(String::from_utf8(output.stdout).unwrap());
        }
        for (index, other) in others.iter().enumerate() {
            assert_eq!(
                first_difference(expected.lines(), other.lines()),
                None,
                "run {index} of {}",
                file.display()
            );
        }
        std::fs::remove_file(file).unwrap();
    }
}
