//! What native code is spared. Each test counts the bytes that a hot loop allocates, which no clock affects.

use crate::support::run;

const TURNS: u64 = 4_000_000;

/// Once the loop is native code. It computes `expression` of `i`, which must give a number.
fn bytes_per_turn(definitions: &str, expression: &str) -> u64 {
    let printed = run(&format!(
        "{definitions}
         (define (run turns) (do ((i 0 (+ i 1)) (sum 0 (+ sum {expression}))) ((= i turns) sum)))
         (run 1000000)
         (time (run {TURNS}))"
    ));
    let words = Vec::from_iter(printed.split_whitespace());
    let unit = words.iter().position(|word| word.starts_with("allocated")).expect(&printed) - 1;
    let scale = [("bytes", 1e0), ("k", 1e3), ("M", 1e6), ("G", 1e9)];
    let (_, scale) = scale.iter().find(|(prefix, _)| words[unit].starts_with(prefix)).expect(&printed);
    (words[unit - 1].parse::<f64>().expect(&printed) * scale) as u64 / TURNS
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
