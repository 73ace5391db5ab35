//! Generated programs do the same in every tier, apart from the tail calls that backtraces list.
//!
//! For a long run: `PROPTEST_CASES=5000 PROPTEST_RNG_SEED=1000 cargo test --release tiers::`.

mod control;
mod generate;

use std::path::Path;

use crate::support::{TIERS, cauda};
use generate::Program;

/// The waiting frames of each backtrace, unfolded, among the rest of `errors`.
fn without_tail_calls(errors: &str) -> Vec<&str> {
    let mut kept = Vec::new();
    // Where each entry of the backtrace so far starts in `kept`.
    let mut starts = Vec::new();
    let mut place = None;
    for line in errors.lines() {
        let numbers = Vec::from_iter(line.split([' ', '(']).filter_map(|word| word.parse::<usize>().ok()));
        if line.starts_with("backtrace") {
            starts.clear();
        } else if line.starts_with("  ... ") {
            let (length, repeats) = match numbers[..] {
                [repeats] if line.contains("occurs") => (1, repeats),
                [length, repeats] => (length, repeats),
                _ => continue,
            };
            kept.extend(kept[starts[starts.len() - length]..].repeat(repeats - 1));
        } else if line.starts_with("  ") && line.contains(" in ") && !line.contains('|') {
            starts.push(kept.len());
            let repeats = if line.ends_with(" times)") { numbers[0] } else { 1 };
            let frame = line.split(" (").next().filter(|_| !line.contains("(tail call)"));
            // Native code applies a primitive in line, so where that fails it has made no tail call.
            let is_place = starts.len() == 1 && line.split_whitespace().next() == place;
            kept.extend(frame.into_iter().cycle().take(repeats - usize::from(is_place)));
        } else {
            place = if line.starts_with("error") { None } else { place.or(line.trim().strip_prefix("--> ")) };
            kept.push(line);
        }
    }
    // A backtrace that has only this frame is not shown.
    kept.retain(|line| !line.ends_with(" in the top level"));
    kept
}

/// Standard output, standard error and the exit status.
fn run(file: &Path, program: &Program, tier: &[&str]) -> (String, String, Option<i32>) {
    let output = cauda().args(tier).arg("-i").arg(file).write_stdin(&*program.entries).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (text(output.stdout), text(output.stderr), output.status.code())
}

fn first_difference<'t>(
    expected: impl IntoIterator<Item = &'t str>,
    actual: impl IntoIterator<Item = &'t str>,
) -> Option<String> {
    let pairs = expected.into_iter().chain(["the end"]).zip(actual.into_iter().chain(["the end"]));
    let (index, (expected, actual)) = pairs.enumerate().find(|(_, (expected, actual))| expected != actual)?;
    Some(format!("line {}: {actual}\n  but the VM has: {expected}", index + 1))
}

fn seeds(cases: u64) -> std::ops::Range<u64> {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse::<u64>().unwrap());
    let first = setting("PROPTEST_RNG_SEED", 0);
    first..first + setting("PROPTEST_CASES", cases)
}

#[test]
fn generated_programs_do_the_same_in_every_tier() {
    // Enough calls for the default tiering to compile a small procedure.
    compare_with_the_vm(20_000, &TIERS[1..]);
}

/// Under stress each call is a sample, so few are needed. Every guard and every return fails now and then.
#[test]
fn generated_programs_do_the_same_when_guards_are_made_to_fail() {
    compare_with_the_vm(120, &[&["--collect-always"], &["--collect-always", "--jit-always"]]);
}

fn compare_with_the_vm(turns: usize, tiers: &[&[&str]]) {
    let mut report = String::new();
    for seed in seeds(12) {
        let program = generate::program(seed, turns);
        let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("tiers-{turns}-{seed}.scm"));
        std::fs::write(&file, &program.text).unwrap();
        let (output, errors, status) = run(&file, &program, TIERS[0]);
        assert!(output.lines().count() > 80, "{} ended early:\n{errors}", file.display());
        let difference = tiers.iter().find_map(|tier| {
            let native = run(&file, &program, tier);
            let difference = first_difference(output.lines(), native.0.lines())
                .or_else(|| first_difference(without_tail_calls(&errors), without_tail_calls(&native.1)))
                .or_else(|| (native.2 != status).then(|| format!("status {:?}", native.2)))?;
            Some(format!("{0} -i {1} < {1}.in\n  {difference}\n", tier.join(" "), file.display()))
        });
        match difference {
            Some(difference) => {
                std::fs::write(file.with_added_extension("in"), &program.entries).unwrap();
                report += &format!("cauda {difference}");
            }
            None => std::fs::remove_file(file).unwrap(),
        }
    }
    assert!(report.is_empty(), "{report}");
}

#[test]
fn only_tail_calls_are_set_aside() {
    let folded = "error: no\nbacktrace, newest first:\n  f:1:1 in f (2 times)\n  f:2:1 in g (tail call)\n  \
                  ... those 2 calls occur 3 times in turn\n  f:3:1 in h\n";
    let frames = [&["error: no"][..], &["  f:1:1 in f"; 6], &["  f:3:1 in h"]].concat();
    assert_eq!(without_tail_calls(folded), frames);
}
