//! The SRFI 64 suites in `scm/tests/`.

use crate::support::{cauda, programs_in, transcript};

fn check(options: &[&str]) {
    let mut command = cauda();
    let report =
        transcript(&command.args(["test", "--timeout=600", "scm/tests"]).args(options).output().unwrap());
    assert!(report.contains(" passed, 0 failed") && !report.contains("[exit"), "{report}");
    for suite in programs_in("scm/tests") {
        let name = suite.file_name().unwrap().to_str().unwrap();
        assert!(report.contains(&format!("{name} (")), "{name} ran no tests:\n{report}");
    }
}

#[test]
fn pass_on_the_vm() {
    check(&["--no-jit"]);
}

#[test]
fn pass_by_default() {
    check(&[]);
}

#[test]
fn pass_as_native_code() {
    check(&["--jit-always"]);
}

#[test]
fn pass_when_collecting_at_every_safe_point() {
    check(&["--collect-always"]);
}

#[test]
fn pass_as_native_code_when_collecting_at_every_safe_point() {
    check(&["--jit-always", "--collect-always"]);
}
