//! The Rust API, as a host uses and misuses it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::time::Duration;

use cauda::{
    Context, Engine, Error, ErrorKind, FileAccess, FromScheme, IntoScheme, Limits, Object, Opaque,
    Permissions, Rest, Symbol, Value, View,
};

/// Makes garbage of every age, so that both kinds of collection happen.
const CHURN: &str = "(do ((i 0 (+ i 1)) (kept '() (cons (make-vector 100 i) kept))) ((= i 2000))
                       (make-vector (if (= i 1000) 2000000 10000) i))";
const SPIN: &str =
    "(let again () (guard (e (#t (again))) (dynamic-wind list (lambda () (let spin () (spin))) again)))";

fn failure(engine: &mut Engine, text: &str) -> Error {
    engine.run(text).expect_err(text)
}

fn limited(limits: Limits) -> Engine {
    let mut engine = Engine::new();
    engine.set_limits(limits);
    engine
}

#[track_caller]
fn crosses<T: IntoScheme + FromScheme + Clone + PartialEq + std::fmt::Debug>(value: T, written: &str) {
    let engine = Engine::new();
    let kept = engine.value(value.clone()).unwrap();
    assert_eq!(engine.write(&kept, 1000).unwrap(), written);
    assert_eq!(engine.convert::<T>(&kept).unwrap(), value);
}

#[test]
fn values_cross_both_ways() {
    crosses(i64::MIN, "-9223372036854775808");
    crosses(u128::MAX, "340282366920938463463374607431768211455");
    crosses(1e-310, "1.0e-310");
    crosses((true, 'λ', "a\"é€".to_string(), Symbol("two words".into())), r#"(#t #\λ "a\"é€" |two words|)"#);
    crosses(vec![vec![Some(1_u8), None], vec![]], "((1 #f) ())");
    crosses(Box::<[u8]>::from([0, 255]), "#u8(0 255)");
    crosses(BTreeMap::from([(1, 0.5), (2, 1.5)]), "((1 . 0.5) (2 . 1.5))");
    let mut engine = Engine::new();
    assert_eq!(engine.eval::<(i32, f64)>("(values 1 1/4)").unwrap(), (1, 0.25));
    assert_eq!(engine.eval::<Vec<u8>>("#(1 2)").unwrap(), [1, 2]);
    assert_eq!(engine.eval::<BTreeMap<u8, u8>>("'((1 . 2) (1 . 3))").unwrap(), [(1, 2)].into());
}

#[test]
fn a_value_that_does_not_fit_is_refused() {
    let mut engine = Engine::new();
    let errors = [
        engine.eval::<u8>("256").unwrap_err(),
        engine.eval::<i8>("2.0").unwrap_err(),
        engine.eval::<Vec<u8>>("'#0=(1 . #0#)").unwrap_err(),
        engine.eval::<(u8, u8)>("'(1)").unwrap_err(),
        engine.eval::<Opaque<Cell<String>>>("'x").map(drop).unwrap_err(),
    ];
    assert!(errors.iter().all(|error| error.kind() == ErrorKind::Conversion));
    insta::assert_snapshot!(errors.map(|error| error.message().to_string()).join("\n"), @r"
    expected an exact integer from 0 to 255, got 256
    expected an exact integer from -128 to 127, got 2.0
    expected a list or a vector, got #0=(1 . #0#)
    expected a list of length 2, got (1)
    expected a `Cell<String>` of the host's, got x
    ");
}

#[test]
fn setting_a_global_reaches_hot_code_and_libraries() {
    let mut engine = Engine::new();
    engine.set("step", 1).unwrap();
    engine.add_library("(define-library (mine) (import (scheme base) (host)) (export peek) (begin (define (peek) step)))").unwrap();
    engine.run("(import (mine)) (define (total n) (do ((i 0 (+ i 1)) (sum 0 (+ sum step (peek)))) ((= i n) sum)))").unwrap();
    for step in 1..6 {
        engine.set("step", step).unwrap();
        assert_eq!(engine.call::<i64>("total", (50_000,)).unwrap(), 100_000 * step);
    }
    assert_eq!(engine.eval_program::<i64>("a.scm", "(import (scheme base) (host)) (* 2 step)").unwrap(), 10);
    assert_eq!(engine.add_library("(define x 1)").unwrap_err().message(), "expected a `define-library` form");
}

#[test]
fn a_global_can_be_redefined_any_number_of_times() {
    let mut engine = Engine::new();
    engine.run("(define (total) (do ((i 0 (+ i 1)) (sum 0 (+ sum (step)))) ((= i 100) sum)))").unwrap();
    for step in 0..1100 {
        engine.run(&format!("(define (step) {step})")).unwrap();
        assert_eq!(engine.call::<i64>("total", ()).unwrap(), 100 * step);
    }
}

#[test]
fn any_name_can_be_asked_for_or_taken() {
    let mut engine = Engine::new();
    let double: Value = engine.eval("(lambda (x) (* 2 x))").unwrap();
    assert_eq!(engine.call::<Vec<i32>>("map", (&double, [1, 2])).unwrap(), [2, 4]);
    assert_eq!(engine.get::<Value>("nothing").unwrap_err().message(), "unbound variable: nothing");
    assert_eq!(engine.get::<Value>("if").unwrap_err().message(), "`if` is syntax, and has no value");
    engine.register("loop", || 1).unwrap();
    engine.register("car", |_: Value| 2).unwrap();
    assert_eq!(engine.eval::<Vec<u8>>("(map + (list (loop) (car 0)))").unwrap(), [1, 2]);
}

#[test]
fn callbacks_are_checked_and_their_failures_can_be_caught() {
    let mut engine = Engine::new();
    engine.register("parse", |text: String| text.parse::<u8>()).unwrap();
    engine.register("sum", |first: i64, Rest(rest): Rest<i64>| first + rest.iter().sum::<i64>()).unwrap();
    engine.register("check", |n: u32| assert!(n < 50_000, "too many")).unwrap();
    assert_eq!(engine.eval::<i64>(r#"(apply sum (map parse '("1" "2" "3")))"#).unwrap(), 6);
    let calls = [r#"(parse "x")"#, "(parse 1)", "(parse)", "(sum)", "(do ((n 0 (+ n 1))) (#f) (check n))"];
    let caught = calls.map(|call| {
        engine.eval::<String>(&format!("(guard (e (#t (error-object-message e))) {call})")).unwrap()
    });
    insta::assert_snapshot!(caught.join("\n"), @r"
    parse: invalid digit found in string
    parse: expected a string, got 1
    `parse` takes 1 argument, but was given 0
    `sum` takes at least 1 argument, but was given 0
    check: panicked: too many
    ");
    assert_eq!(failure(&mut engine, "\n (+ 1 (parse 1))").place().unwrap().to_string(), "<text>:2:7");
}

#[test]
fn an_error_has_its_place_and_backtrace_and_can_leave_the_thread() {
    let text = "(define (inner x) (+ 1 (car x)))\n(define (outer) (list (inner 5)))\n(outer)";
    let error = Engine::new().eval_named::<()>("mine.scm", text).unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::Runtime, "car: expected a pair, got 5"));
    assert_eq!(error.place().unwrap().to_string(), "mine.scm:1:24");
    let calls =
        error.backtrace().entries.iter().map(|entry| (&*entry.procedure, entry.place().unwrap().line));
    assert_eq!(Vec::from_iter(calls.take(2)), [("inner", 1), ("outer", 2)]);
    let boxed: Box<dyn std::error::Error + Send + Sync> = error.into();
    assert!(boxed.to_string().contains("^^^^^^^"));
    assert_eq!(Engine::new().eval_file::<()>("no/such/file").unwrap_err().kind(), ErrorKind::File);
}

#[test]
fn a_kept_value_outlives_collections_and_belongs_to_one_engine() {
    let (mut first, mut second) = (Engine::new(), Engine::new());
    let kept: Value = first.eval("(let ((data (list 1 (make-string 2 #\\a)))) (lambda () data))").unwrap();
    first.run(CHURN).unwrap();
    assert_eq!(first.apply::<(u8, String)>(&kept, ()).unwrap(), (1, "aa".into()));
    drop(first);
    let smuggled = kept.clone();
    second.register("smuggle", move || smuggled.clone()).unwrap();
    let attempts = [
        second.apply::<()>(&kept, ()),
        second.call("list", (&kept,)),
        second.set("x", vec![&kept]),
        second.convert(&kept),
        second.run("(smuggle)"),
    ];
    assert!(
        attempts.iter().all(|it| it.as_ref().unwrap_err().message().ends_with("belongs to another engine"))
    );
}

#[test]
fn opaque_values_are_dropped_even_if_that_panics() {
    struct Grumpy(Rc<Cell<u32>>);
    impl Drop for Grumpy {
        fn drop(&mut self) {
            self.0.update(|count| count + 1);
            panic!("dropped");
        }
    }
    let (mut engine, drops) = (Engine::new(), Rc::new(Cell::new(0)));
    let shared = drops.clone();
    engine.register("make", move || Opaque::new(Grumpy(shared.clone()))).unwrap();
    engine.run(&format!("(define kept (make)) (make) (make) {CHURN}")).unwrap();
    assert_eq!(drops.get(), 2);
    drop(engine);
    assert_eq!((drops.get(), Rc::strong_count(&drops)), (3, 1));
}

#[test]
fn the_hosts_own_panic_leaves_the_limits_in_force() {
    struct Unconvertible;
    impl IntoScheme for Unconvertible {
        fn into_scheme(self, _: Context<'_>) -> Result<Object<'_>, Error> {
            panic!("no");
        }
    }
    let mut engine = limited(Limits { steps: Some(1000), ..Limits::default() });
    assert!(catch_unwind(AssertUnwindSafe(|| engine.call::<()>("list", (Unconvertible,)))).is_err());
    for _ in 0..2 {
        assert_eq!(failure(&mut engine, SPIN).kind(), ErrorKind::StepLimit);
        assert_eq!(engine.eval::<u8>("(apply + (list 1 2))").unwrap(), 3);
    }
}

#[test]
fn the_engine_goes_on_after_each_limit() {
    let default = Limits::default();
    let deep = "(let deeper () (+ 1 (deeper)))";
    let cases = [
        (Limits { time: Some(Duration::from_millis(100)), ..default }, SPIN, "the time limit"),
        (Limits { steps: Some(100_000), ..default }, SPIN, "the limit on steps"),
        (Limits { steps: Some(10_000), ..default }, "(define x '(eval x)) (eval x)", "the limit on steps"),
        (Limits { depth: Some(100), ..default }, deep, "more than 100 calls"),
        (Limits { stack_bytes: 1 << 20, ..default }, deep, "limit of 1 MiB"),
        (
            Limits { heap_bytes: 4 << 20, ..default },
            "(let more ((all '())) (more (cons 1 all)))",
            "out of memory",
        ),
        (
            Limits { heap_bytes: 4 << 20, ..default },
            "(let more () (display \"flood\") (more))",
            "out of memory",
        ),
    ];
    for (limits, program, message) in cases {
        let mut engine = Engine::new();
        engine.capture_output();
        engine.run("(define kept 7)").unwrap();
        for _ in 0..2 {
            engine.set_limits(limits);
            let error = failure(&mut engine, program);
            assert!(error.message().contains(message), "{program}: {error}");
            engine.take_output();
            engine.set_limits(Limits { time: None, ..limits });
            assert_eq!(engine.eval::<u8>("(do ((i 0 (+ i 1))) ((= i 2000) kept) (list i))").unwrap(), 7);
        }
    }
}

#[test]
fn another_thread_can_interrupt() {
    let mut engine = Engine::new();
    let (handle, (started, start)) = (engine.interrupt_handle(), std::sync::mpsc::channel());
    engine.register("started", move || started.send(())).unwrap();
    let other = std::thread::spawn(move || start.recv().map(|()| handle.interrupt()));
    assert_eq!(failure(&mut engine, &format!("(started) {SPIN}")).kind(), ErrorKind::Interrupted);
    other.join().unwrap().unwrap();
    assert_eq!(engine.eval::<usize>("(length (make-list 1000 0))").unwrap(), 1000);
}

#[test]
fn long_primitives_notice_an_interrupt_before_they_finish() {
    let mut engine = Engine::new();
    let (handle, finished) = (engine.interrupt_handle(), Rc::new(Cell::new(false)));
    let seen = finished.clone();
    engine.register("interrupt", move |value: Value| (handle.interrupt(), value).1).unwrap();
    engine.register("finish", move |_: Value| seen.set(true)).unwrap();
    engine.capture_output();
    let setup = "(define a (expt 3 400000)) (define b (+ 1 (expt 7 200000))) (define (tree) (make-list 100000 (list 1)))
                 (define digits (make-string 400000 #\\7))";
    engine.run(setup).unwrap();
    for (operator, last) in [
        ("expt 3", "20000000"),
        ("* a", "b"),
        ("gcd a", "b"),
        ("/ a", "b"),
        ("quotient a", "b"),
        ("exact-integer-sqrt", "a"),
        ("sqrt", "a"),
        ("number->string", "a"),
        ("string->number", "digits"),
        ("write", "a"),
        ("write", "(tree)"),
        ("equal? (tree)", "(tree)"),
        ("read", "(open-input-string \"(1 2)\")"),
    ] {
        let error = failure(&mut engine, &format!("(finish ({operator} (interrupt {last})))"));
        assert!(error.kind() == ErrorKind::Interrupted && !finished.get(), "{operator}: {error}");
    }
}

#[test]
fn nothing_outside_is_reached_until_it_is_granted() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.scm"), "1").unwrap();
    std::fs::write(folder.path().join("b.sld"), "(define-library (b) (export))").unwrap();
    let (old, new) = (folder.path().join("a.scm"), folder.path().join("new"));
    let attempts = [
        format!("(open-input-file {old:?})"),
        format!("(load {old:?})"),
        format!("(include {old:?})"),
        "(import (b))".into(),
        format!("(open-output-file {new:?})"),
        "(string-length (get-environment-variable \"PATH\"))".into(),
        "(exit 3)".into(),
    ];
    let allowed = |permissions| {
        let mut engine = Engine::new();
        engine.set_library_path([folder.path()]);
        engine.set_permissions(permissions);
        let works =
            |text| engine.run(text).map_or_else(|error| error.kind() == ErrorKind::Exit(3), |()| true);
        attempts
            .iter()
            .map(String::as_str)
            .map(works)
            .map(|works| if works { 'y' } else { '-' })
            .collect::<String>()
    };
    assert_eq!(allowed(Permissions::default()), "-------");
    let files = FileAccess::ReadUnder(vec![folder.path().into()]);
    assert_eq!(allowed(Permissions { files, ..Permissions::default() }), "yyyy---");
    assert_eq!(allowed(Permissions { environment: true, exit: true, ..Permissions::default() }), "-----yy");
    assert!(!new.exists());
    assert_eq!(allowed(Permissions::ALL), "yyyyyyy");
}

#[test]
fn the_console_can_be_supplied_and_captured() {
    let mut engine = Engine::new();
    engine.set_input("(1 2)");
    engine.set_command_line(["grader", "-v"]);
    engine.capture_output();
    failure(&mut engine, "(write (read)) (write (command-line) (current-error-port)) (car 0)");
    assert_eq!(
        [engine.take_output(), engine.take_error_output(), engine.take_output()],
        ["(1 2)", "(\"grader\" \"-v\")", ""]
    );
}

#[test]
fn a_trace_comes_as_a_string_and_obeys_the_limits() {
    let mut engine = Engine::new();
    engine.register("twice", |n: i64| 2 * n).unwrap();
    engine.run("(define (grow n) (+ 1 (twice n))) (define (spin) (spin))").unwrap();
    assert_eq!(
        engine.trace("(grow 3)", View::Steps, 100).unwrap(),
        "(grow 3)\n(+ 1 (twice 3))\n(+ 1 6)\n7\n"
    );
    assert_eq!(engine.trace("(grow #f)", View::Calls, 100).unwrap_err().kind(), ErrorKind::Runtime);
    assert!(engine.trace("(spin)", View::Stack, 3).unwrap().contains("3 steps"));
    engine.set_limits(Limits { steps: Some(1000), ..Limits::default() });
    assert_eq!(engine.trace("(spin)", View::Steps, u64::MAX).unwrap_err().kind(), ErrorKind::StepLimit);
    assert_eq!(engine.call::<i64>("grow", (1,)).unwrap(), 3);
}

#[test]
fn an_engine_can_live_in_a_thread_local() {
    thread_local!(static ENGINE: RefCell<Option<Engine>> = const { RefCell::new(None) });
    let work = || {
        ENGINE.with_borrow_mut(|slot| {
            slot.get_or_insert_default().eval::<u8>("(define-syntax one (syntax-rules () ((_) 1))) (one)")
        })
    };
    assert_eq!(std::thread::spawn(work).join().unwrap().unwrap(), 1);
}
