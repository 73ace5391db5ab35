//! `cauda profile`. Each program spends nearly all that it spends in one place, so no speed is assumed.

use crate::support::{TIERS, cauda, run_on};

const WORK: &str = "(define long (iota 20000))
(define (measure xs)
  (length xs))
(define (idle n) (if (> n 0) (idle (- n 1)) n))
(define (pairs n) (if (= n 0) '() (cons n (pairs (- n 1)))))
(define (buffer)
  (make-bytevector 48000))
(define (repeat n thunk) (when (> n 0) (thunk) (repeat (- n 1) thunk)))
(define (ev? n) (if (= n 0) (begin (repeat 100 buffer) #t) (not (od? (- n 1)))))
(define (od? n) (not (ev? (- n 1))))
(define (start n) (list (ev? n)))\n";

/// The stacks, heaviest first, each with its share of all that the user's code spent.
fn stacks(options: &[&str], expression: &str) -> Vec<(String, f64)> {
    let arguments = [&["profile", "--format=folded"], options, &["-"]].concat();
    let mut command = cauda();
    let output = command.args(arguments).write_stdin(format!("{WORK}{expression}")).assert().success();
    let text = String::from_utf8_lossy(&output.get_output().stdout).replace("<stdin>:", "");
    let lines = text.lines().filter(|line| !line.starts_with('(')).map(|line| line.rsplit_once(' ').unwrap());
    let mut stacks =
        Vec::from_iter(lines.map(|(stack, weight)| (stack.into(), weight.parse::<f64>().unwrap())));
    let total: f64 = stacks.iter().map(|stack| stack.1).sum();
    stacks.iter_mut().for_each(|stack| stack.1 /= total);
    stacks.sort_by(|a, b| b.1.total_cmp(&a.1));
    stacks
}

#[test]
fn the_time_of_a_bundled_procedure_goes_to_its_caller_in_every_tier() {
    for tier in TIERS {
        let stacks = stacks(tier, "(repeat 1000 (lambda () (measure long) (idle 3) 0))");
        assert_eq!(stacks[0].0, "the top level;repeat (8);a lambda (12);measure (2)", "{tier:?} {stacks:?}");
    }
}

#[test]
fn allocation_is_shared_out_rightly_in_every_tier() {
    for tier in TIERS {
        let options = [tier, &["--by=allocation"]].concat();
        let stacks = stacks(&options, "(repeat 2000 (lambda () (pairs 1000) (buffer) (idle 3) 0))");
        for ((stack, share), (name, expected)) in
            stacks.iter().zip([("buffer (6)", 0.75), ("pairs (5)", 0.25)])
        {
            assert!(stack.ends_with(name) && (share - expected).abs() < 0.07, "{tier:?} {stacks:?}");
        }
    }
}

#[test]
fn recursion_is_folded_at_any_depth() {
    for depth in [2, 1000, 400_000] {
        let stacks = stacks(&["--by=allocation"], &format!("(start {depth})"));
        let stack = &stacks.iter().find(|stack| stack.0.ends_with("buffer (6)")).unwrap().0;
        assert_eq!(stack, "the top level;start (11);ev? (9);od? (10);repeat (8);buffer (6)");
    }
}

#[test]
fn the_tables_name_the_procedure_and_the_line() {
    let options = ["profile", "--by=allocation", "--top=1", "-e", "(repeat 1000 buffer)", "main.scm"];
    let report = run_on(WORK, &options);
    let lines = Vec::from_iter(report.lines());
    assert!(lines[0].contains(" ms of CPU time, 48.") && lines[0].ends_with(" MB allocated"), "{report}");
    assert!(
        lines[3].ends_with(" MB  buffer (main.scm:6)") && lines[4].contains("more, which --top"),
        "{report}"
    );
    assert!(lines[7].ends_with(" MB  main.scm:7  (make-bytevector 48000))"), "{report}");
}

#[test]
fn the_profile_outlives_an_error_an_exit_and_a_limit() {
    let endings = [("(car 0)", "[exit 1]"), ("(exit 7)", "[exit 7]"), ("(start -1)", "recursion too deep")];
    for (ending, expected) in endings {
        let program = format!("{WORK}(display \"said\") (repeat 100 buffer) {ending}");
        let report = run_on(&program, &["profile", "--max-depth=99", "main.scm"]);
        let (profile, rest) = report.split_once("\nsaid").expect(&report);
        assert!(profile.contains("buffer (main.scm:6)") && rest.contains(expected), "{report}");
    }
}

#[cfg(unix)]
#[test]
fn the_profile_outlives_ctrl_c() {
    use std::io::Read;
    use std::process::{Command, Stdio};

    let program = "(define (spin) (make-vector 9) (spin)) (define (go) (make-vector 9999) (display 1) (flush-output-port) (spin)) (go)";
    let mut command = Command::new(env!("CARGO_BIN_EXE_cauda"));
    command.args(["profile", "--timeout=300", "-e", program]).stdout(Stdio::piped()).stderr(Stdio::piped());
    crate::support::heed_signals();
    let mut child = command.spawn().unwrap();
    child.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    let report = crate::support::transcript(&child.wait_with_output().unwrap());
    assert!(report.contains("go (<-e>:1)") && report.ends_with("[exit 130]\n"), "{report}");
}

#[test]
fn a_file_can_take_the_profile_and_odd_names_keep_to_their_place() {
    let folder = tempfile::tempdir().unwrap();
    let program = "(define (|a;b\\nc|) (make-vector 9999)) (write (list (vector-length (|a;b\\nc|)) (cdr (command-line))))";
    let mut command = cauda();
    command.current_dir(&folder).args([
        "profile",
        "--format=folded",
        "--by=allocation",
        "-o",
        "out",
        "-",
        "-x",
    ]);
    command.write_stdin(program).assert().success().stdout("(9999 (\"-x\"))");
    let folded = std::fs::read_to_string(folder.path().join("out")).unwrap();
    assert!(folded.lines().any(|line| line.starts_with("the top level;a,b c (<stdin>:1) ")), "{folded}");
}

#[test]
fn what_cannot_run_has_no_profile() {
    for arguments in [&["missing.scm"][..], &["main.scm"], &["-o", "no/folder", "-e", "(display 'ran)"]] {
        let report = run_on("(unclosed", &[&["profile"], arguments].concat());
        assert!(
            report.starts_with("error: ") && !report.contains("CPU") && !report.contains("ran"),
            "{report}"
        );
    }
}

#[test]
fn time_in_native_code_goes_to_the_inlined_procedure_that_spends_it() {
    let program =
        "(define (churn x) (modulo (* 7 (modulo (* 5 (modulo (* 3 x) long-prime)) long-prime)) long-prime))
                   (define long-prime 1) (set! long-prime 1000003)
                   (define (turns n x) (if (= n 0) x (turns (- n 1) (churn x))))
                   (list (turns 20000000 1))";
    let stacks = stacks(&[], program);
    assert!(stacks[0].0 == "the top level;turns (14);churn (12)" && stacks[0].1 > 0.6, "{stacks:?}");
}
