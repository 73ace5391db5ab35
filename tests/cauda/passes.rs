//! What each of the optimiser's passes does. A test asserts the effect, and its snapshot shows the whole.

use crate::support::run;

/// The optimised form of `f`, once `exercise` has run a few hundred times with `i` counting up.
fn optimised(definitions: &str, exercise: &str) -> String {
    run(&format!("{definitions} (do ((i 0 (+ i 1))) ((= i 300)) {exercise}) (disassemble f 'ssa)"))
}

fn count(listing: &str, text: &str) -> usize {
    listing.matches(text).count()
}

/// From the head of the last loop on.
fn last_loop(listing: &str) -> &str {
    let head = listing[..listing.rfind("  poll").expect(listing)].rfind("\nb").expect(listing);
    &listing[head..]
}

#[test]
fn a_type_is_checked_once_and_the_programs_own_test_counts() {
    let listing =
        optimised("(define (f p) (if (pair? p) (cons (cdr p) (car p)) p))", "(f (if (odd? i) i '(1)))");
    assert_eq!((count(&listing, "is pair"), count(&listing, "guard")), (1, 0), "{listing}");
    insta::assert_snapshot!(listing);
}

#[test]
fn ranges_spare_the_checks_of_a_counter_and_an_index() {
    let listing = optimised(
        "(define (f v) (do ((i 0 (+ i 1))) ((>= i (vector-length v))) (vector-set! v i (modulo i 8))))",
        "(f (make-vector 3))",
    );
    assert_eq!(count(last_loop(&listing), "guard"), 0, "{listing}");
    insta::assert_snapshot!(listing);
}

#[test]
fn a_field_is_loaded_once_until_something_may_have_changed_it() {
    let listing = optimised(
        "(define (f p q) (let ((a (car p))) (set-cdr! q a) (let ((b (car p))) (set-car! q 1) (list b (car p)))))",
        "(f (list i) (list i))",
    );
    assert_eq!(count(&listing, "load car"), 2, "{listing}");
    insta::assert_snapshot!(listing);
}

#[test]
fn an_inlined_predicate_makes_no_boolean() {
    let listing = optimised(
        "(define (atom? x) (and (not (pair? x)) (not (null? x)))) (define (f x) (if (atom? x) 'yes 'no))",
        "(f (list-ref '(1 () (2)) (modulo i 3)))",
    );
    assert_eq!(count(&listing, "truth") + count(&listing, "#f"), 0, "{listing}");
    insta::assert_snapshot!(listing);
}

#[test]
fn a_branch_that_was_never_taken_is_a_guard() {
    let listing = optimised("(define (f x) (if (symbol? x) (string-length (symbol->string x)) x))", "(f i)");
    assert_eq!((count(&listing, "guard not"), count(&listing, "primitive")), (1, 0), "{listing}");
    insta::assert_snapshot!(listing);
}

#[test]
fn a_closure_and_an_assigned_variable_become_a_loop() {
    let listing = optimised(
        "(define (each action xs) (unless (null? xs) (action (car xs)) (each action (cdr xs))))
         (define (f xs) (let ((sum 0)) (each (lambda (x) (set! sum (+ sum x))) xs) sum))",
        "(f '(1 2 3))",
    );
    assert_eq!(
        ["allocate", "call", "store"].map(|it| count(&listing, &format!(" {it} "))),
        [0; 3],
        "{listing}"
    );
    insta::assert_snapshot!(listing);
}

#[test]
fn a_record_goes_round_a_loop_as_its_fields() {
    let listing = optimised(
        "(define-record-type point (point x y) point? (x x) (y y))
         (define (f n) (do ((n n (- n 1)) (p (point 0 1) (point (y p) (x p)))) ((= n 0) (x p))))",
        "(f 3)",
    );
    assert_eq!(count(&listing, "allocate"), 0, "{listing}");
    insta::assert_snapshot!(listing);
}

#[test]
fn an_escape_is_a_jump() {
    let listing = optimised(
        "(define (f xs) (list (call/cc (lambda (k) (for-each (lambda (x) (when (odd? x) (k x))) xs) #f))))",
        "(f (list 0 i))",
    );
    assert_eq!((count(&listing, "= call"), count(&listing, "allocate")), (0, 1), "{listing}");
}

#[test]
fn what_a_loop_never_changes_is_checked_before_it() {
    let listing = optimised(
        "(define (f v n x) (do ((i 0 (+ i 1)) (x x (+ x (vector-ref v 0)))) ((>= i n) x)))",
        "(f #(1) 4 i)",
    );
    assert_eq!(count(last_loop(&listing), " is "), 1, "only the element's type is left in\n{listing}");
    insta::assert_snapshot!(listing);
}

#[test]
fn a_float_is_tagged_only_when_it_leaves_its_loop() {
    let listing = optimised("(define (f x) (if (> x 100.) x (f (* (+ x 1.) 1.5))))", "(f 1.)");
    assert_eq!(
        (count(&listing, " box-float"), count(last_loop(&listing), "unbox-float v")),
        (1, 0),
        "{listing}"
    );
    insta::assert_snapshot!(listing);
}

#[test]
fn a_product_that_overflows_into_a_remainder_makes_no_bignum() {
    for (modulus, operation) in [("4294967296", "wrapping-multiply"), ("1000000007", "product-modulo")] {
        let definition = format!("(define (f x) (modulo (+ (* x 6364136223846793) 1) {modulus}))");
        let listing = optimised(&definition, "(f (+ i 100000))");
        assert_eq!((count(&listing, operation), count(&listing, "primitive")), (1, 0), "{listing}");
    }
}

#[test]
fn one_check_serves_a_run_of_allocations() {
    let listing = optimised("(define (f a b) (vector (list a b) (cons b a)))", "(f i i)");
    assert_eq!((count(&listing, "reserve"), count(&listing, "allocate")), (1, 4), "{listing}");
    insta::assert_snapshot!(listing);
}

#[test]
fn a_recursive_procedure_is_copied_for_the_procedure_that_it_is_given() {
    let listing = optimised(
        "(define (my-map g xs) (if (null? xs) '() (cons (g (car xs)) (my-map g (cdr xs)))))
         (define (f xs) (my-map (lambda (x) (+ x 1)) xs))",
        "(my-map - (f '(1 2)))",
    );
    assert!(
        listing.contains("a specialised copy") && listing.contains("not inlined: it is recursive"),
        "{listing}"
    );
}

#[test]
fn the_first_levels_of_a_shallow_recursion_are_inlined() {
    let products = |list| {
        let definitions = "(define (my-map g xs) (if (null? xs) '() (cons (g (car xs)) (my-map g (cdr xs)))))
                           (define (f n xs) (my-map (lambda (x) (* x n)) xs))";
        count(&optimised(definitions, &format!("(f i '{list})")), "= multiply")
    };
    assert_eq!((products("(1)"), products("(1 2 3)")), (3, 0));
}

#[test]
fn a_call_has_a_way_for_each_of_its_usual_callees() {
    let listing = optimised(
        "(define (one) 1) (define (two) 2) (define (f g) (list (g)))",
        "(f (if (= 0 (modulo i 4)) one two))",
    );
    assert_eq!(count(&listing, "call"), 0, "{listing}");
    assert!(listing.find("closure two") < listing.find("closure one"), "the commoner is first in\n{listing}");
}

#[test]
fn a_run_of_record_tests_checks_the_tag_once() {
    let listing = optimised(
        "(define-record-type leaf (make-leaf) leaf?) (define-record-type node (make-node) node?)
         (define (f x) (cond ((leaf? x) 1) ((node? x) 2) (else 3)))",
        "(f (list-ref (list (make-leaf) (make-node) i) (modulo i 3)))",
    );
    assert_eq!((count(&listing, " is "), count(&listing, "has the id of")), (1, 2), "{listing}");
    insta::assert_snapshot!(listing);
}

#[test]
fn a_function_with_several_calls_checks_the_machine_stack_as_it_starts() {
    let listing = optimised(
        "(define (f g h) (g (h)))",
        "(f (eval '(lambda (x) x) (interaction-environment)) (eval '(lambda () 1) (interaction-environment)))",
    );
    assert_eq!((count(&listing, "call:"), count(&listing, "poll-machine-stack")), (2, 1), "{listing}");
}

#[test]
fn a_coroutine_gets_its_frames_at_once_and_switches_without_the_vm() {
    let listing = optimised(
        "(define other #f)
         (define (f) (+ 1 (call/cc (lambda (k) (let ((next other)) (set! other k) (next 1))))))
         (call/cc (lambda (start) (set! other start) (let again () (f) (again))))",
        "(f)",
    );
    let counts = ["= capture", "throw", "call-with-capture"].map(|text| count(&listing, text));
    assert_eq!(counts, [1, 1, 0], "{listing}");
    insta::assert_snapshot!(listing);
}

#[test]
fn a_procedure_that_switches_is_inlined_where_another_of_its_size_is_not() {
    let listing = |receiver: &str| {
        let work = "(set! total (+ total 1))".repeat(12);
        optimised(
            &format!(
                "(define other #f) (define total 0)
                 (define (pause) {work} (call/cc (lambda (k) {receiver})))
                 (define (f) (+ 1 (pause)))
                 (call/cc (lambda (start) (set! other start) (let again () (unless (eqv? (f) 3) (again)))))"
            ),
            "(f)",
        )
    };
    let (switching, escaping) = (listing("(let ((next other)) (set! other k) (next 1))"), listing("(k 2)"));
    assert_eq!(count(&switching, "too large"), 0, "{switching}");
    assert_eq!(count(&escaping, "too large"), 1, "{escaping}");
}

#[test]
fn a_character_is_read_and_written_in_line() {
    let listing = optimised(
        "(define (f in out) (write-char (read-char in) out))",
        "(f (open-input-string \"a\") (open-output-string))",
    );
    assert_eq!((count(&listing, "text-in"), count(&listing, "text-out")), (1, 1), "{listing}");
    insta::assert_snapshot!(listing);
}

#[test]
fn no_guard_leaves_to_before_a_character_that_has_been_read() {
    // Both ways on from the read end in an exit, since `missing` is unbound.
    let listing = run("(define (f in) (read-char in) missing) (disassemble f 'ssa)");
    assert_eq!((count(&listing, "text-in"), count(&listing, "guard")), (1, 0), "{listing}");
}

#[test]
fn a_near_element_of_a_list_is_a_few_loads_and_any_other_a_loop() {
    let listing =
        optimised("(define (f xs k) (+ (list-ref xs 2) (list-ref xs k)))", "(f '(1 2 3 4) (modulo i 4))");
    assert_eq!(["load cdr", "search tail"].map(|text| count(&listing, text)), [2, 1], "{listing}");
}

#[test]
fn appending_a_list_of_at_most_one_element_calls_nothing() {
    let listing = optimised("(define (f x xs) (append (append '() (list x)) xs))", "(f i '(1))");
    assert_eq!(["allocate", "primitive"].map(|text| count(&listing, text)), [1, 0], "{listing}");
}

#[test]
fn a_raise_calls_its_handler_without_leaving_native_code() {
    let listing = optimised("(define (f x) (if (odd? x) (raise x) 1))", "(guard (e (#t e)) (f i))");
    assert_eq!(["call %deliver", "raise"].map(|text| count(&listing, text)), [1, 0], "{listing}");
}

#[test]
fn a_primitive_that_is_passed_around_is_compiled_for_the_numbers_that_it_has_been_given() {
    let listing = optimised("(define (f op a b) (op a b))", "(f + (inexact i) .5)");
    assert_eq!(["is float", "is fixnum"].map(|text| count(&listing, text)), [2, 0], "{listing}");
}

#[test]
fn an_escape_is_a_jump_though_something_is_stored_before_it() {
    let listing = optimised(
        "(define seen '())
         (define (f xs) (+ 1 (call/cc (lambda (stop) (for-each (lambda (x) (set! seen (list x)) (when (odd? x) (stop x))) xs) 0))))",
        "(f (list 2 i))",
    );
    assert_eq!(
        ["= capture", "throw", "call-with-capture"].map(|text| count(&listing, text)),
        [0; 3],
        "{listing}"
    );
}

#[test]
fn only_the_arms_of_a_case_that_have_been_taken_are_built() {
    let listing = optimised(
        "(define (f message x) (case message ((a) (+ x 1)) ((b) (car x)) ((c) (- x 1)) ((d) (cdr x)) (else (vector x))))",
        "(f (if (odd? i) 'a 'c) i)",
    );
    assert_eq!(
        ["= add", "= subtract", "load", "allocate"].map(|text| count(&listing, text)),
        [1, 1, 0, 0],
        "{listing}"
    );
}

#[test]
fn arithmetic_on_constants_is_done_once_unless_it_fails_or_is_long() {
    let optimised = |expression| optimised(&format!("(define (f x) (cons x {expression}))"), "'never");
    let listing = optimised("(- (expt 2 64) (exact (* 4 (atan 0.))) 1)");
    assert!(listing.contains("18446744073709551615") && !listing.contains("expt"), "{listing}");
    for expression in ["(expt 0 -1)", "(expt 10 9000000)"] {
        assert_eq!(count(&optimised(expression), "expt"), 1, "{expression}");
    }
}
