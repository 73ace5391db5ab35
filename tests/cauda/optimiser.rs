//! What native code is spared. Each test counts the bytes that a hot loop allocates, which no clock affects.

use crate::support::run;

const TURNS: u64 = 4_000_000;

/// Once the loop is native code. It computes `expression` of `i`, which must give a number.
fn bytes_per_turn(definitions: &str, expression: &str) -> u64 {
    bytes_allocated(definitions, expression, &format!("(run 1000000) (time (run {TURNS}))")) / TURNS
}

/// By what `calls` times. `(run turns)` is the loop.
fn bytes_allocated(definitions: &str, expression: &str, calls: &str) -> u64 {
    let printed = run(&format!(
        "{definitions}
         (define (run turns) (do ((i 0 (+ i 1)) (sum 0 (+ sum {expression}))) ((= i turns) sum)))
         {calls}"
    ));
    let words = Vec::from_iter(printed.split_whitespace());
    let unit = words.iter().position(|word| word.starts_with("allocated")).expect(&printed) - 1;
    let scale = [("bytes", 1e0), ("k", 1e3), ("M", 1e6), ("G", 1e9)];
    let (_, scale) = scale.iter().find(|(prefix, _)| words[unit].starts_with(prefix)).expect(&printed);
    (words[unit - 1].parse::<f64>().expect(&printed) * scale) as u64
}

#[test]
fn an_object_that_escapes_is_allocated() {
    assert!(bytes_per_turn("(define kept #f)", "(begin (set! kept (cons i i)) 1)") >= 15);
}

#[test]
fn an_object_that_does_not_escape_is_not_allocated() {
    let point = "(define-record-type point (make-point x y) point? (x point-x) (y point-y))";
    for (definitions, expression) in [
        (point, "(let ((p (if (odd? i) (make-point i 1) (make-point 2 i)))) (+ (point-x p) (point-y p)))"),
        ("(define (adder n) (lambda (m) (+ n m)))", "((adder i) 1)"),
        (
            "(define (split n) (values (quotient n 7) (remainder n 7)))",
            "(call-with-values (lambda () (split i)) +)",
        ),
        ("(define (pass f . arguments) (apply f arguments))", "(pass + i 2)"),
        ("(define (twice action) (action) (action))", "(let ((n i)) (twice (lambda () (set! n (+ n 1)))) n)"),
        ("", "(let ((z (make-rectangular (inexact i) 1.))) (real-part (+ (* z z) z)))"),
        ("", "(call/cc (lambda (return) (when (odd? i) (return 1)) 2))"),
    ] {
        assert_eq!(bytes_per_turn(definitions, expression), 0, "{expression}");
    }
}

#[test]
fn an_object_is_allocated_only_on_the_path_where_it_escapes() {
    let expression = "(let ((p (cons i 1))) (if (= (remainder i 100) 0) (begin (set! kept p) 1) (car p)))";
    assert_eq!(bytes_per_turn("(define kept #f)", expression), 0);
}

#[test]
fn an_escape_and_a_guard_copy_no_frames_at_any_depth() {
    let deep = "(define (at depth f) (if (= depth 0) (f) (+ 1 (at (- depth 1) f))))
                (define (leave k) (at 3 (lambda () (k 1))))
                (define (escape) (call/cc leave))
                (define (idle) (guard (e (#t 0)) 1))";
    for procedure in ["escape", "idle"] {
        assert!(bytes_per_turn(deep, &format!("(at 50 {procedure})")) <= 160, "{procedure}");
    }
}

#[test]
fn code_that_was_lukewarm_is_compiled_in_full_once_it_is_busy() {
    // The littering makes the loop lukewarm, and that may not inline enough of `step` to spare all the pairs.
    let definitions = "
        (define (step p) (let ((a (car p)) (b (cdr p))) (cons (modulo (+ (* a 3) (* b 5) 1) 11) (modulo (- (* a a) (* b 7)) 13))))
        (define (steps i) (car (step (step (step (step (step (step (cons (modulo i 9) 1)))))))))
        (define (litter) (set! kept (make-vector 4000 0)))
        (define kept #f)
        (do ((i 0 (+ i 1))) ((= i 30000)) (litter) (steps i))";
    let [short, long] = [TURNS, 2 * TURNS]
        .map(|turns| bytes_allocated(definitions, "(steps i)", &format!("(time (run {turns}))")));
    assert!(short > TURNS && long < short + TURNS, "{short} {long}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_large_program_is_compiled_on_another_thread_and_sees_each_redefinition() {
    let procedure =
        |n| format!("(define (f{n} x) (if (odd? x) (+ (base x) (* x {n}) 1) (- (base x) {n} x)))\n");
    let program = format!(
        "(define (base x) 1) {} (define all (list {}))
         (define (total) (do ((i 0 (+ i 1)) (sum 0 (fold (lambda (f sum) (+ sum (f i))) sum all))) ((= i 700) sum)))
         (do ((i 0 (+ i 1))) ((= i 12)) (when (= (modulo i 4) 3) (eval `(define (base x) ,i) (interaction-environment))) (write (total)) (newline))",
        String::from_iter((0..600).map(procedure)),
        String::from_iter((0..600).map(|n| format!("f{n} "))),
    );
    let names = "(for-each (lambda (task) (display (call-with-input-file (string-append \"/proc/self/task/\" task \"/comm\") read-line)))
                           (directory-files \"/proc/self/task\"))";
    let printed = run(&format!("(import (only (srfi 170) directory-files)) {program} {names}"));
    let (totals, threads) = printed.rsplit_once('\n').expect(&printed);
    assert_eq!(totals, crate::support::run_on(&program, &["--no-jit", "main.scm"]).trim_end());
    assert_eq!(threads.contains("cauda compiler"), std::thread::available_parallelism().unwrap().get() > 1);
}

#[test]
fn hot_jumps_run_their_winders_and_restore_their_marks() {
    // `leave` is too deep to inline, so each continuation is an object, and is called through its stub.
    let program = "
        (define log 0)
        (define (note! n) (set! log (modulo (+ (* log 7) n) 1000003)))
        (define p (make-parameter 1))
        (define (leave depth k) (if (= depth 0) (k depth) (+ 1 (leave (- depth 1) k))))
        (define (wound thunk) (dynamic-wind (lambda () (note! 2)) thunk (lambda () (note! 3))))
        (define (turn)
          (call/cc (lambda (k) (leave 0 k)))
          (call/cc (lambda (k) (parameterize ((p 5)) (leave 9 k))))
          (note! (p))
          (call/cc (lambda (k) (wound (lambda () (leave 9 k)))))
          (call/cc (lambda (outer) (call/cc (lambda (inner) (leave 9 outer))) (note! 4)))
          (let ((inside (wound (lambda () (call/cc values))))) (when inside (inside #f))))
        (do ((i 0 (+ i 1))) ((= i 200000) (write log)) (turn))";
    let notes = [1, 2, 3, 2, 3, 2, 3].iter().cycle().take(7 * 200_000);
    assert_eq!(run(program), notes.fold(0, |log, n| (log * 7 + n) % 1_000_003).to_string());
}

#[test]
fn a_hot_case_goes_on_to_arms_that_it_has_never_taken() {
    let arms = String::from_iter((0..40).map(|n| format!("(({n}) {}) ", n * n)));
    let program = format!(
        "(define (f n) (case n {arms} (else -1)))
         (write (do ((i 0 (+ i 1)) (sum 0 (+ sum (f (quotient i 50000))))) ((= i 2050000) sum)))"
    );
    assert_eq!(run(&program), (50_000 * ((0..40).map(|n| n * n).sum::<i64>() - 1)).to_string());
}
