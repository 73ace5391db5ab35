//! The engine's side of the playground, without a browser. `web/tests` has the rest.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use cauda::{Playground, PlaygroundHost, Typing};
use serde_json::{Value as Json, json};

#[derive(Default)]
struct Page {
    shown: RefCell<Vec<Json>>,
    typing: RefCell<VecDeque<Typing>>,
}

impl PlaygroundHost for Page {
    fn show(&self, item: &str) {
        self.shown.borrow_mut().push(serde_json::from_str(item).unwrap());
    }

    fn read_line(&self) -> Typing {
        self.typing.borrow_mut().pop_front().unwrap_or(Typing::Line(Vec::new()))
    }
}

struct Worker {
    page: Rc<Page>,
    playground: Playground,
}

impl Worker {
    fn new() -> Self {
        let page = Rc::<Page>::default();
        Worker { playground: Playground::new(page.clone()), page }
    }

    fn ask(&mut self, operation: &str, arguments: Json) -> Json {
        let request = json!({ operation: arguments });
        serde_json::from_str(&self.playground.answer(request.to_string().as_bytes())).unwrap()
    }

    fn about(&mut self, operation: &str, text: &str) -> Json {
        self.ask(operation, json!({ "name": "a.scm", "text": text, "width": 80 }))
    }

    fn take_shown(&self) -> Vec<String> {
        let line =
            |item: &Json| format!("{}: {}", item["kind"].as_str().unwrap(), item["text"].as_str().unwrap());
        self.page.shown.take().iter().map(line).collect()
    }
}

/// What JavaScript's `text.slice(from, to)` gives.
fn slice(text: &str, range: &Json) -> String {
    let [from, to] = ["from", "to"].map(|end| range[end].as_u64().unwrap() as usize);
    String::from_utf16(&Vec::from_iter(text.encode_utf16())[from..to]).unwrap()
}

const SUM: &str = ";; λ 😀\n(define (sum n) \"Adds up.\" (if (= n 0) 0 (+ n (sum (- n 1)))))\n";

#[test]
fn output_and_values_come_in_order_and_entries_see_the_definitions() {
    let mut worker = Worker::new();
    assert_eq!(worker.about("run", &format!("{SUM}(display 1) (sum 3) (display 2)"))["kind"], "finished");
    assert_eq!(worker.about("enter", "(sum 4)")["kind"], "finished");
    assert_eq!(worker.take_shown(), ["output: 1", "value: 6", "output: 2", "result: 10"]);
    worker.about("enter", ",trace calls (sum 0)");
    assert!(worker.take_shown().concat().contains("=> 0"));
    worker.about("run", "");
    assert_eq!(worker.about("enter", "(sum 4)")["kind"], "failed");
}

#[test]
fn only_what_is_entered_pays_for_keeping_its_parameters() {
    let definition = "(define (outer spent) (+ 1 (inner spent))) (define (inner x) (car x))";
    let backtrace = |operation| {
        let mut worker = Worker::new();
        worker.about(operation, definition);
        worker.about("enter", "(outer 7)");
        worker.about("enter", ",backtrace");
        worker.take_shown().concat()
    };
    let (run, entered) = (backtrace("run"), backtrace("enter"));
    assert!(run.contains("outer") && !run.contains("spent = 7"), "{run}");
    assert!(entered.contains("spent = 7"), "{entered}");
}

#[test]
fn a_value_is_shown_once_beside_the_form_as_it_was_written() {
    let mut worker = Worker::new();
    let library = "(define-library (a) (import (scheme base)) (begin 5)) (import (a))";
    let twice = "(define-syntax twice (syntax-rules () ((_ x) (* 2 x))))";
    worker.about("run", &format!("{library} {twice} (begin 1 2) (twice 4) (values 1 2) (if)"));
    let shown =
        Vec::from_iter(worker.page.shown.take().iter().map(|it| json!([it["expression"], it["text"]])));
    assert_eq!(json!(shown), json!([["(begin 1 2)", "2"], ["(twice 4)", "8"], ["(values 1 2)", "1\n2"]]));
}

#[test]
fn places_count_utf16_units() {
    let (mut worker, text) = (Worker::new(), format!("{SUM}\"é😀\" (car (sum 1))"));
    assert_eq!(slice(&text, &worker.about("run", &text)["problem"]["range"]), "(car (sum 1))");
    assert_eq!(worker.about("enter", "(car 1)")["problem"]["range"], Json::Null);
    let verdict = &worker.about("check", &text)["verdicts"][0];
    assert_eq!(slice(&text, &verdict["notes"][0]["range"]), "(sum (- n 1))");
    let rewrite =
        worker.ask("rewrite", json!({ "name": "a.scm", "text": text, "at": verdict["range"]["from"] }));
    assert_eq!(slice(&text, &rewrite["value"]["range"]), SUM.lines().nth(1).unwrap());
    assert_eq!(worker.about("tokens", "\"😀\" é"), json!([5, 0, 4, 6, 5, 6]));
}

#[test]
fn a_program_reads_typed_lines_and_can_be_stopped_while_it_waits() {
    let mut worker = Worker::new();
    worker.page.typing.replace([Typing::Line("Ada\n".into()), Typing::Stopped].into());
    let ending =
        worker.about("run", "(display \"Name? \") (define name (read-line)) (read-line) (display 1)");
    assert_eq!(ending["kind"], "stopped");
    worker.about("enter", "(list name (read-line))");
    assert_eq!(worker.take_shown(), ["output: Name? ", "result: (\"Ada\" #<eof>)"]);
}

#[test]
fn endless_output_is_an_error_that_cannot_be_caught() {
    let mut worker = Worker::new();
    let ending =
        worker.about("run", "(let again () (guard (e (#t 0)) (display (make-string 999 #\\λ))) (again))");
    assert_eq!(ending["problem"]["message"], "too much output: more than 2 MiB");
    assert!(!worker.take_shown().concat().contains('\u{fffd}'));
    assert_eq!(worker.about("enter", "(display 1)")["kind"], "finished");
}

#[test]
fn help_knows_the_definitions_of_a_program_that_has_not_run() {
    let mut worker = Worker::new();
    worker.about("check", SUM);
    assert_eq!(worker.ask("help", json!({ "name": "sum" })), "(sum n)\n\nAdds up.");
    assert_eq!(worker.ask("signature", json!({ "before": "(display (sum (unknown " })), "(sum n)");
    let completion = worker.ask("complete", json!({ "before": "\"😀\" (su" }));
    assert_eq!(completion["from"], 6);
    assert!(completion["words"].as_array().unwrap().contains(&json!("sum")));
}

#[test]
fn a_malformed_request_is_answered() {
    assert!(Worker::new().ask("dance", json!({}))["malformed"].is_string());
}
