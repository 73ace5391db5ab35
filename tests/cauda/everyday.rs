//! What the everyday libraries do about permissions, limits and the local time zone.

use cauda::{Engine, Permissions};

use crate::support::{cauda, transcript};

const IMPORT: &str = "(import (srfi 19) (srfi 115) (srfi 170) (cauda system))";

/// Each of millions of characters takes a step for each of thousands of states.
const SLOW_SEARCH: &str = "(regexp-search '(: (= 60000 alpha) num) (make-string 20000000 #\\a))";

#[test]
fn each_operation_needs_its_permission() {
    let folder = tempfile::tempdir().unwrap();
    let own = folder.path().join("own");
    std::fs::create_dir(&own).unwrap();
    std::os::unix::fs::symlink(folder.path(), own.join("out")).unwrap();
    let operations = [
        "(directory-files own)",
        "(read-symlink (at \"out\"))",
        "(directory-files (at \"out\"))",
        "(file-info (at \"..\") #f)",
        "(close-port (open-append-file (at \"log\")))",
        "(set-file-times own)",
        "(set-environment-variable! \"A\" \"b\")",
        "(user-uid)",
        "(command-output '(\"true\"))",
        "(set-current-directory! \".\")",
    ];
    let allowed = |permissions| {
        let mut engine = Engine::default();
        engine.set_permissions(permissions);
        let setup =
            format!("{IMPORT} (define own {own:?}) (define (at name) (string-append own \"/\" name))");
        engine.eval::<()>(&setup).unwrap();
        String::from_iter(operations.map(|operation| {
            let program = format!("(guard (e ((eq? (posix-error-name e) 'EACCES) #f)) {operation} #t)");
            if engine.eval::<bool>(&program).unwrap() { 'y' } else { '-' }
        }))
    };
    assert_eq!(allowed(Permissions::default()), "----------");
    assert_eq!(allowed(Permissions::sandbox([&own])), "yy--------");
    assert_eq!(allowed(Permissions { environment: false, ..Permissions::ALL }), "yyyyyy----");
    assert_eq!(allowed(Permissions { environment: true, ..Permissions::default() }), "------yy--");
    assert_eq!(allowed(Permissions::ALL), "yyyyyyyyyy");
}

#[test]
fn limits_end_a_wait() {
    for (limit, wait, ending) in [
        ("--timeout=0.5", "(sleep +inf.0)", "time limit"),
        ("--timeout=0.5", "(run-command '(\"sleep\" \"1000\"))", "time limit"),
        ("--timeout=0.5", "(command-status '(\"sleep\" \"1000\"))", "time limit"),
        ("--timeout=0.5", SLOW_SEARCH, "time limit"),
        ("--max-heap=32M", "(run-command '(\"yes\"))", "out of memory"),
    ] {
        let report = transcript(&cauda().args([limit, "-e", &format!("{IMPORT} {wait}")]).output().unwrap());
        assert!(report.contains(ending), "{wait}: {report}");
    }
}

#[test]
fn a_descriptor_from_the_shell_becomes_one_port() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in"), "skipped\nkept\n").unwrap();
    let run = |option: &str, program: &str| {
        let mut shell = std::process::Command::new("sh");
        shell.args([
            "-c",
            "exec 3<in 4>>out; read -r line <&3; exec \"$@\"",
            "sh",
            env!("CARGO_BIN_EXE_cauda"),
        ]);
        let attempt =
            "(define (attempt . arguments) (guard (e (#t (posix-error-name e))) (apply fd->port arguments)))";
        shell.args([option, "-e", &format!("{IMPORT} {attempt} {program}")]);
        transcript(&shell.current_dir(&folder).output().unwrap())
    };
    let copy = "(write-string (read-line (fd->port 3 textual-input)) (fd->port 4 textual-output))";
    assert_eq!(run("--no-jit", &format!("{copy} (display (attempt 3 textual-input))")).trim_end(), "EBADF");
    assert_eq!(std::fs::read_to_string(folder.path().join("out")).unwrap(), "kept");
    assert_eq!(run("--no-jit", "(display (attempt 3 binary-output))").trim_end(), "EBADF");
    assert_eq!(run("--sandbox", "(display (attempt 3 textual-input))").trim_end(), "EACCES");
}

#[test]
fn a_local_date_has_the_offset_of_its_season() {
    let program = format!(
        "{IMPORT} (for-each (lambda (day) (display (date->string (string->date day \"~1\") \"~z\"))) \
         '(\"2024-01-15\" \"2024-07-15\"))"
    );
    let output = cauda().env("TZ", "EST5EDT,M3.2.0,M11.1.0").args(["-e", &program]).output().unwrap();
    assert_eq!(transcript(&output).trim_end(), "-0500-0400");
}
