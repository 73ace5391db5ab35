//! Reading and writing, as seen from outside the process.

use crate::support::{cauda, run, run_on, transcript};

#[test]
fn every_way_of_reading_shares_standard_input() {
    let program = "(list (read) (read-line) (read-u8) (read-char) (read))";
    let output = cauda().args(["-e", program]).write_stdin("(a b) c\r\ndé").output().unwrap();
    assert_eq!(transcript(&output), "((a b) \" c\" 100 #\\é #<eof>)\n");
}

#[test]
fn an_open_file_is_written_out_after_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let program = r#"(display "kept" (open-output-file "out")) (car 0)"#;
    cauda().current_dir(&folder).args(["-e", program]).assert().code(1);
    assert_eq!(std::fs::read_to_string(folder.path().join("out")).unwrap(), "kept");
}

#[test]
fn a_program_in_capitals_is_told_about_case() {
    let report = run("(DEFINE (TWICE X) (* 2 X))");
    assert!(
        report.contains("write `define` in lower case, or start the file with `#!fold-case`"),
        "{report}"
    );
}

fn reading(program: &str, input: &[u8]) -> String {
    let program = format!(
        "(define (try read . arguments) (guard (e ((read-error? e) 'bad)) (apply read arguments))) {program}"
    );
    transcript(&cauda().args(["-e", &program]).write_stdin(input).output().unwrap())
}

#[test]
fn a_bad_byte_fails_only_the_read_that_takes_it() {
    let program = "(let* ((a (try read-string 3)) (b (try read-line)) (c (try read-char)) (d (try read-line))) (list a b c d))";
    assert_eq!(reading(program, b"a\xffb\xef\xbf\xbd\r\n\xc3\xe2\x82"), "(bad \"\\xfffd;\" bad bad)\n");
}

#[test]
fn text_and_bytes_alternate_without_loss() {
    let program = r"(let next ((count 0))
        (let* ((char (read-char)) (byte (read-u8)))
          (if (and (eqv? char #\λ) (eqv? byte 255)) (next (+ count 1)) (list count char byte))))";
    assert_eq!(reading(program, &b"\xce\xbb\xff".repeat(30_000)), "(30000 #<eof> #<eof>)\n");
}

#[test]
fn a_byte_order_mark_counts_only_at_the_start_of_text() {
    let program = "(let* ((line (read-line)) (bytes (read-bytevector 9))) (list line bytes))";
    assert_eq!(reading(program, b"\xff\xfea\0\x3d\xd8\x00\xde\n\0b\0"), "(\"a😀\" #u8(98 0))\n");
    assert_eq!(reading(program, b"\xef\xbb\xbfa\nb"), "(\"a\" #u8(98))\n");
    assert_eq!(reading("(read-u8) (try read-line)", b"x\xff\xfea\0"), "bad\n");
}

#[test]
fn one_clean_up_that_fails_does_not_stop_the_others() {
    let program = "(define (wind after thunk) (lambda () (dynamic-wind list thunk after)))
        (define p (make-parameter 'outside))
        ((wind (lambda () (display (p)) (exit 0))
           (wind (lambda () (raise 'second))
             (lambda () (parameterize ((p 'inside)) ((wind (lambda () (display (p))) (lambda () (raise 'first)))))))))";
    let seen = run(program);
    assert!(
        seen.starts_with("insideoutsideerror: uncaught exception: first") && seen.ends_with("[exit 1]\n"),
        "{seen}"
    );
    assert!(run(&program.replace("(exit 0)", "")).contains("uncaught exception: second"));
}

#[test]
fn no_clean_up_runs_after_an_emergency_exit_or_outlasts_the_time_limit() {
    let wind = |body, after| {
        format!("(dynamic-wind list (lambda () {body}) (lambda () (display 'cleaning) {after}))")
    };
    assert_eq!(run(&wind("(emergency-exit 4)", "")), "[exit 4]\n");
    let spin = "(let spin () (spin))";
    for program in [wind(spin, spin), wind("(car 0)", spin)] {
        assert!(run_on(&program, &["--timeout", "1", "main.scm"]).contains("the time limit has passed"));
    }
}

#[test]
fn the_repl_cleans_up_once_the_debugger_has_finished() {
    let session = |input: &str| {
        let input = format!("(define v 1) (define (f) (list (fluid-let ((v 2)) (list (car v)))))\n{input}");
        String::from_utf8(cauda().write_stdin(input).output().unwrap().stdout).unwrap()
    };
    assert_eq!(session("(f)\nv\n"), "1\n");
    assert!(session("(f)\n,frame 0\nv\n,abort\nv\n").ends_with("2\n1\n"));
    assert!(
        session("(fluid-let ((v 2)) (break))\nv\n(fluid-let ((v 3)) (car 0))\nv\n,abort\nv\n")
            .ends_with("2\n2\n1\n")
    );
    assert_eq!(session("(dynamic-wind list f (lambda () (display v)))\n"), "1");
}

#[test]
fn a_host_finds_the_clean_ups_done_after_an_error() {
    let mut engine = cauda::Engine::new();
    let error = engine.run("(define v 1) (fluid-let ((v 2)) (car 0))").unwrap_err();
    assert!(error.message().starts_with("car:"), "{error}");
    assert_eq!(engine.get::<i64>("v").unwrap(), 1);
}

#[test]
fn words_in_the_wrong_order_are_explained() {
    let seen = [
        run_on("(define x 1)", &["main.scm", "-e", "x"]),
        run_on("", &["main.scm", "--timeout=3"]),
        run_on("", &["main.scm", "check"]),
        run_on("", &["-I", "my src", "test", "--fail-fast"]),
        run_on("", &["tset"]),
    ];
    insta::assert_snapshot!(seen.join("\n"));
    assert_eq!(run_on("(write (cdr (command-line)))", &["main.scm", "-e", "x"]), r#"("-e" "x")"#);
    assert_eq!(run_on("", &["main.scm", "-5", "--verbose", "-input", "test"]), "");
}

#[test]
fn completions_and_the_manual_page_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = run_on("", &["completions", shell]);
        assert!(script.contains("max-heap") && script.contains("trace"), "{shell}");
    }
    let page = run_on("", &["man"]);
    assert!(page.contains(".TH cauda 1") && page.contains(r"\-\-max\-heap"), "{page}");
    let folder = tempfile::tempdir().unwrap();
    cauda().arg("man").arg(folder.path().join("man1")).assert().success().stdout("");
    assert!(folder.path().join("man1/cauda-trace.1").exists());
}

#[test]
fn bytes_and_characters_of_standard_input_can_be_read_in_turn() {
    let program = "(import (rnrs)) (define bytes (standard-input-port)) (define text (current-input-port))
                   (define (next) (let* ((byte (read-u8 bytes)) (c (read-char text))) (list byte c)))
                   (do ((i 0 (+ i 1))) ((= i 40)) (write (next)))";
    for tier in crate::support::TIERS {
        let run = cauda().args(tier).args(["-e", program]).write_stdin("ab".repeat(400)).assert();
        run.success().stdout("(97 #\\b)".repeat(40));
    }
}
