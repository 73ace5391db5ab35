//! Hints for names that are well known from other Schemes and languages, and that no bundled library exports.

/// Names that have a counterpart here with the same arguments, and that counterpart.
const COUNTERPARTS: &[(&str, &str)] = &[
    ("make-hash make-hasheq make-hasheqv make-table", "make-hash-table"),
    ("hash-set! hashq-set! hashv-set! table-set! hash-table-put!", "hash-table-set!"),
    ("hash-remove! hashq-remove! hashv-remove!", "hash-table-delete!"),
    ("hash-has-key?", "hash-table-contains?"),
    ("hash-update!", "hash-table-update!"),
    ("hash-count table-length", "hash-table-size"),
    ("hash-keys", "hash-table-keys"),
    ("hash-values", "hash-table-values"),
    ("hash->list table->list", "hash-table->alist"),
    ("hash?", "hash-table?"),
    ("hash-clear!", "hash-table-clear!"),
    ("foldl", "fold"),
    ("foldr", "fold-right"),
    ("filter-not", "remove"),
    ("findf", "find"),
    ("memf", "find-tail"),
    ("remove-duplicates", "delete-duplicates"),
    ("build-list", "list-tabulate"),
    ("rest mcdr", "cdr"),
    ("mcar", "car"),
    ("mcons", "cons"),
    ("set-mcar!", "set-car!"),
    ("set-mcdr!", "set-cdr!"),
    ("empty?", "null?"),
    ("cons?", "pair?"),
    ("empty null", "'()"),
    ("sqr", "square"),
    ("pi", "(acos -1)"),
    ("bit-and", "bitwise-and"),
    ("bit-or", "bitwise-ior"),
    ("bit-xor", "bitwise-xor"),
    ("del-assq del-assv del-assoc", "alist-delete"),
    ("merge-sort", "sort"),
    ("subvector", "vector-copy"),
    ("the-environment nearest-repl/environment", "interaction-environment"),
    ("current-time", "current-second"),
    ("%", "modulo"),
    ("displayln println", "print"),
    ("pretty-print", "pp"),
    ("fprintf", "format"),
    ("force-output flush-output", "flush-output-port"),
    ("current-milliseconds current-inexact-milliseconds", "real-time"),
    ("getenv", "get-environment-variable"),
    ("call/ec call/1cc", "call/cc"),
    ("condition/report-string exn-message", "error-object-message"),
    ("syntax-object->datum strip-syntax strip-syntactic-closures identifier->symbol", "syntax->datum"),
    ("datum->syntax-object", "datum->syntax"),
    ("generate-uninterned-symbol", "gensym"),
    ("^ **", "expt"),
];

/// The same for special forms, whose operands would be evaluated here.
const KEYWORDS: &[(&str, &str)] = &[
    ("λ fn fun function", "lambda"),
    ("def defvar defparameter var", "define"),
    ("&&", "and"),
    ("progn", "begin"),
    ("setq setf", "set!"),
    ("switch", "case"),
];

/// Names whose counterpart is used differently, and how.
const ADVICE: &[(&str, &str)] = &[
    (
        "hash-ref hashq-ref hashv-ref table-ref hash-table-get",
        "write `(hash-table-ref/default table key default)`, or `(hash-table-ref table key)`",
    ),
    ("hash-for-each", "write `(hash-table-walk table (lambda (key value) ...))`"),
    ("==", "write `=` for numbers, and `equal?` for anything"),
    ("!=", "write `(not (= a b))`"),
    ("return", "there is no such form: a procedure's value is that of its last expression"),
    ("string-search-forward", "add `(import (srfi 13))`, and write `(string-contains string pattern start)`"),
    ("string-pad-left", "add `(import (srfi 13))`, and use `string-pad`"),
];

/// The same for special forms.
const FORMS: &[(&str, &str)] = &[
    (
        "require require-extension use load-option",
        "libraries are loaded with `import`, as in `(import (srfi 13))`",
    ),
    (
        "define-module module provide",
        "a library is written `(define-library (name) (export ...) (import ...) (begin ...))`",
    ),
    ("define-struct struct define-structure define-record", "records are defined with `define-record-type`"),
    (
        "catch throw with-handlers handle-exceptions condition-case",
        "exceptions are raised with `raise` or `error`, and caught with `(guard (e (test result) ...) body)`",
    ),
    ("define* lambda* default-object?", "`define` takes defaults itself, as in `(define (f x (y 1)) ...)`"),
    ("defun named-lambda", "write `(define (name parameter ...) body)`"),
    ("define-syntax-rule", "write `(define-syntax name (syntax-rules () ((_ pattern ...) template)))`"),
    (
        "sc-macro-transformer rsc-macro-transformer ir-macro-transformer",
        "procedural macros are written with `syntax-case`, `er-macro-transformer` or `define-macro`",
    ),
    ("let/cc letcc", "write `(call/cc (lambda (k) body))`"),
    ("check-expect check-equal?", "add `(import (srfi 64))`, and write `(test-equal expected actual)`"),
    ("local", "write `(let () (define name value) ... body)`, or put the definitions first in the procedure"),
    ("labels flet", "write `letrec`, or define the procedures first in the body"),
    (
        "for for* for/list for*/list for/fold for/sum dolist",
        "write `(for-each (lambda (x) ...) list)`, `map` or `fold`",
    ),
    (
        "while until dotimes repeat",
        "write a loop as `(do ((i 0 (+ i 1))) (done? result) body)`, or a named `let`",
    ),
    ("elif elseif", "write `(cond (test result) ... (else result))`"),
    ("let1", "write `(let ((name value)) body)`"),
    ("begin0 prog1", "write `(let ((result first)) rest ... result)`"),
    (
        "define/contract define/match define-type define-datatype",
        "write `define`, `match` or `define-record-type`",
    ),
];

fn look_up(table: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    table.iter().find(|(names, _)| names.split(' ').any(|known| known == name)).map(|row| row.1)
}

/// What to write here in place of `name`.
pub(super) fn hint(name: &str) -> Option<String> {
    let counterpart = look_up(COUNTERPARTS, name).or_else(|| look_up(KEYWORDS, name));
    let advice = look_up(ADVICE, name).or_else(|| look_up(FORMS, name));
    advice.map(String::from).or_else(|| Some(format!("for `{name}`, write `{}`", counterpart?)))
}

/// Whether `name` is a special form elsewhere.
pub(super) fn is_syntax(name: &str) -> bool {
    look_up(KEYWORDS, name).or_else(|| look_up(FORMS, name)).is_some()
}
