//! Keeps `docs/libraries.md` true, and tests what files from other Schemes rely on.

use std::collections::BTreeSet;
use std::path::Path;

use crate::support::{cauda, run, transcript};

const PAGE: &str = include_str!("../../docs/libraries.md");

/// The cells of each row of the table under `heading`.
fn rows(heading: &str) -> Vec<Vec<&'static str>> {
    let section = PAGE.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let lines = section.lines().filter(|line| line.starts_with('|')).skip(2);
    lines.map(|line| line.split('|').skip(1).collect()).collect()
}

fn quoted(cell: &str) -> impl Iterator<Item = &str> {
    cell.split('`').skip(1).step_by(2)
}

fn listed_libraries() -> BTreeSet<&'static str> {
    rows("The libraries").iter().flat_map(|row| quoted(row[0]).chain(quoted(row[1]))).collect()
}

#[test]
fn the_page_lists_every_standard_library() {
    let listed = listed_libraries();
    for folder in ["scheme", "srfi"] {
        for file in std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("lib").join(folder)).unwrap()
        {
            let path = file.unwrap().path();
            let part = if path.is_dir() { " base" } else { "" };
            let name = format!("({folder} {}{part})", path.file_stem().unwrap().display());
            assert!(listed.contains(name.as_str()), "{name} is missing from the page");
        }
    }
}

#[test]
fn every_listed_library_imports_and_each_srfi_is_a_feature() {
    let mut program = String::new();
    for library in listed_libraries() {
        program += &format!("(environment '{library})\n");
        if let Some(number) = library.strip_prefix("(srfi ").and_then(|rest| rest.split([' ', ')']).next()) {
            program += &format!("(unless (memq 'srfi-{number} (features)) (display '{library}))\n");
        }
    }
    assert_eq!(run(&(program + "(display 'done)")).trim_end(), "done");
}

#[test]
fn a_second_name_has_the_same_exports() {
    let exports = |library: &str| {
        let page = transcript(&cauda().args(["doc", library]).output().unwrap());
        Vec::from_iter(page.replace(library, "").split_whitespace().map(String::from))
    };
    for row in rows("The libraries") {
        if let (Some(library), Some(alias)) = (quoted(row[0]).next(), quoted(row[1]).next()) {
            assert_eq!(exports(library), exports(alias), "{library} and {alias}");
        }
    }
}

#[test]
fn scripts_have_the_listed_names() {
    let names = Vec::from_iter(rows("In scripts").iter().flat_map(|row| quoted(row[1])));
    let is_standard = |name: &&&str| name.ends_with("exact");
    let extras = Vec::from_iter(names.iter().filter(|name| !is_standard(name)).copied()).join(" ");
    let program =
        format!("(environment '(only (cauda) {extras})) (display (inexact->exact (exact->inexact 1)))");
    assert_eq!(run(&program).trim_end(), "1");
}

#[test]
fn other_schemes_names_get_ours() {
    for (program, hint) in [
        ("(hash-set! 0 1 2)", "hint: for `hash-set!`, write `hash-table-set!`"),
        ("(use-modules (ice-9 threads))", "hint: of Guile's own modules, cauda has (ice-9 format), "),
        ("(use-modules (srfi srfi-9 gnu))", "hint: of Guile's own modules"),
        ("(define-module (a) #:export (b))", "write `define-library`"),
        ("(use-modules (srfi srfi-171))", "hint: cauda does not have SRFI 171"),
        ("(use-modules ((srfi srfi-1) #:select (flod)))", "`flod` is not exported"),
        ("(use-modules ((srfi srfi-1) #:select))", "expected an option and its value"),
        ("(use-modules ((srfi srfi-1) #:renamer list))", "expected `(symbol-prefix-proc 'prefix)`"),
        ("(list-matches \"a\" \"a\")", "hint: add `(import (ice-9 regex))`"),
        ("(import (scheme base)) (get-line 0)", "hint: add `(import (rnrs io ports))`"),
        ("(require racket/list)", "loaded with `import`"),
        ("(string-index \"a\" #\\a)", "hint: add `(import (srfi 13))`"),
    ] {
        let report = run(program);
        assert!(report.contains(hint), "{report}");
    }
}

#[test]
fn load_adds_a_missing_extension() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("book/1.2")).unwrap();
    for (name, text) in [
        ("main.scm", r#"(load "1.2") (load "both") (display (list a b))"#),
        ("1.2.scm", "(define a 'added)"),
        ("both", "(define b 'exact)"),
        ("both.scm", "(define b 'added)"),
        ("typo.scm", r#"(load "1.2") (display (list a c))"#),
    ] {
        std::fs::write(folder.path().join("book").join(name), text).unwrap();
    }
    let run =
        |arguments: &[&str]| transcript(&cauda().current_dir(&folder).args(arguments).output().unwrap());
    assert_eq!(run(&["book/main.scm"]).trim_end(), "(added exact)");
    let report = run(&["check", "book/typo.scm"]);
    assert!(report.contains("variable: c") && !report.contains("variable: a"), "{report}");
}

/// Runs `cauda ARGUMENTS...` in a new folder that holds `files`.
fn run_among(files: &[(&str, &str)], arguments: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    transcript(&cauda().current_dir(&folder).args(arguments).output().unwrap())
}

#[test]
fn guiles_names_give_way_to_the_users_own() {
    let module = "(define-library (ice-9 match) (import (scheme base)) (export own) (begin (define own 1)))";
    let files = [("ice-9/match.sld", module), ("main.scm", "(use-modules (ice-9 match)) (display own)")];
    assert_eq!(run_among(&files, &["main.scm"]).trim_end(), "1");
    assert_eq!(run("(define (f) (use-modules 2)) (define (use-modules x) (display x)) (f)").trim_end(), "2");
}

#[test]
fn a_program_and_what_it_loads_see_each_other() {
    let program = "(import (scheme base) (scheme write) (scheme load) (scheme eval) (scheme repl))
        (define own 1)
        (define (main) (load \"a.scm\") (load \"b.scm\") (loaded))
        (write (list (main) (eval '(loaded) (interaction-environment))))
        (write (guard (e (#t 'unbound)) dec))";
    let files = [
        ("main.scm", program),
        ("a.scm", "(define (loaded) (list own (inc own) (last '(1 2))))"),
        ("b.scm", "(define (last items) 'redefined)"),
    ];
    assert_eq!(run_among(&files, &["main.scm"]), "((1 2 redefined) (1 2 redefined))unbound");
}

#[test]
fn only_a_folder_put_first_replaces_a_srfi_and_nothing_replaces_the_rest() {
    let library = |name: &str, export: &str| {
        format!("(define-library {name} (import (only (scheme base) list)) (export (rename list {export})))")
    };
    let (list, cxr) = (library("(srfi 1)", "first"), library("(scheme cxr)", "caddr"));
    let files = [
        ("own/srfi/1.sld", list.as_str()),
        ("own/scheme/cxr.sld", &cxr),
        ("own/extra.sld", &format!("(define-library (extra)) {cxr}")),
        (
            "main.scm",
            "(import (scheme base) (scheme write) (extra) (scheme cxr) (srfi 1) (only (cauda) second))
             (write (list (first '(1)) (second '(1 2)) (caddr '(1 2 3))))",
        ),
    ];
    assert_eq!(run_among(&files, &["-I", "own", "main.scm"]), "(((1)) 2 3)");
    assert_eq!(run_among(&files, &["-A", "own", "main.scm"]), "(1 2 3)");
}
