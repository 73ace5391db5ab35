//! Random programs that always end, and that lean on what native code guesses and assumes.
//!
//! In a form, each capital letter stands for a form of that kind: see `Generator::forms`. The
//! variables `a`, `b`, `x` and `y` are always in scope, and are meant to hold numbers.

use fastrand::Rng;

const PRELUDE: &str = include_str!("prelude.scm");
const IMPORTS: &str =
    "(import (scheme base) (scheme write) (scheme char) (scheme inexact) (scheme lazy) (scheme case-lambda)
             (srfi 151) (only (cauda) stack-depth recursion-limit match))";
const PROCEDURES: usize = 3;

/// Forms of one kind, each on a line or between bars: those that hold no others, and the rest.
struct Forms(&'static str, &'static str);

const NUMBERS: Forms = Forms(
    "a|a|a|b|b|b|x|x|y|y|0|1|2|-7|1.5|-0.0|total|scale|E",
    "(+ N N)|(+ N N)|(- N N)|(- N N)|(* N N)|(* N 3)|(+ N 1)|(- N)|(+ N N N)|(/ N 2.5)|(imag-part (* (- 0.5 (make-rectangular (inexact N) 2.)) 1.5-2.i 2.))|(/ N N)|(* N 0.5)|K|K
     (abs N)|(min N N)|(max N N)|(square N)|(inexact N)|(exact (round N))|(floor N)|(truncate N)|(sqrt (abs N))
     (sin N)|(atan N 2)|(if T N N)|(if T N N)|(cond (T N) (T N) (else N))|(or (and T N) N)
     (case K ((0) N) ((1 2 3) N) ((5 -1 7 8 9) 2.5) (else N))|(case A ((a b) 1) ((#\\a #t 1) 2) (else N))
     (let ((x N) (y N)) N)|(let* ((x N) (y N)) N)|(let ((x N)) (if T (set! x N)) N)|(begin U N)|(begin U N)
     (F N)|(F N)|(G N N)|(G N N)|(apply G (list N N))|(let ((f F)) (f (tame (f N))))|(apply + L)|(apply gather N L)
     (six N N N x y 1)|(gather N)|(gather N N 1)|(by-count N)|(by-count N N)|(by-count N 1 2)
     (ping I N)|(descend I F)|(tree 3 N)|(if (= (modulo turn 1999) 1) (descend 30000 (let ((x N)) (lambda (n) x))) N)
     (do ((i 0 (+ i 1)) (x N (tame N))) ((= i 3) x))|(do ((i 0 (+ i 1)) (x 0.5 (+ x N)) (y N x)) ((= i 4) (- x y)))
     (do ((i 0 (+ i 1)) (x N (* x 1000003))) ((= i 4) x))
     (let walk ((rest L) (x N)) (if (null? rest) x (walk (cdr rest) (+ x (car rest)))))
     (let down ((i 2) (y N)) (if (= i 0) N (+ y (down (- i 1) (tame N)))))
     (letrec ((ev (lambda (i x) (if (= i 0) N (od (- i 1) x)))) (od (lambda (i y) (ev i N)))) (ev I N))
     (let () (define (g x) N) (define y N) (+ (g y) (g 1)))
     (let* ((y N) (next! (lambda () (set! y (+ y 1)) y))) (next!) (+ N (next!)))
     (let turn ((i 0) (p R)) (if (= i 3) (px p) (turn (+ i 1) (if T p (make-point (py p) (tame N))))))
     (let ((p (cons N N))) (do ((i 0 (+ i 1))) ((= i 2) (cdr p)) (set-cdr! p (tame N)) (when T (set! kept p))))
     (let* ((p (list N)) (q (if T p (list N)))) (set-car! q N) (car p))
     (let ((p (list N))) (set-cdr! p p) (when T (set! kept p)) (cadr p))
     (letrec ((ev (lambda (i x) (if (= i 0) N (od (- i 1) x)))) (od (lambda (i y) (ev i N)))) (if T (ev I N) (od I N)))
     (letrec ((ev (lambda (x) (if (< x 1) y (od (- x 1))))) (od (lambda (x) (+ b (ev x))))) (set! kept od) (+ (ev I) N))
     (call/cc (lambda (k) (parameterize ((level N)) (if T (k (level)) (F N)))))
     (car L)|(cadr L)|(length L)|(list-ref L I)|(cdr (assv 1 (list (cons K N) (cons 1 N))))
     (match L ((x) N) ((x y . rest) N) (_ 0))
     (vector-ref V I)|(vector-ref V K)|(let ((v V)) (vector-set! v I N) (vector-ref v 1))
     (px R)|(py R)|(let ((p R)) (set-py! p N) (+ (px p) (py p)))
     (let-values (((x y) (values N N))) N)|(let-values (((x y) M)) N)|(let-values (((x . more) M)) N)
     (call-with-values (lambda () M) G)
     (call/cc (lambda (k) (+ N (if T (k N) N))))|(call/cc (lambda (k) (for-each (lambda (x) (if T (k x))) L) N))
     (let ((k #f) (n 0)) (let ((x (+ N (call/cc (lambda (c) (set! k c) N))))) (set! n (+ n 1)) (if (< n 3) (k n) N)))
     (let ((k #f) (n 0)) (let ((r (map (lambda (x) (call/cc (lambda (c) (set! k c) N))) L))) (set! n (+ n 1)) (if (and k (< n 2)) (k 4) (apply + r))))
     (let ((k #f) (n 0)) (dynamic-wind W (lambda () (call/cc (lambda (c) (set! k c))) N) W) (set! n (+ n 1)) (if (< n 2) (k 0) winds))
     (dynamic-wind W (lambda () N) W)|(call/cc (lambda (k) (dynamic-wind W (lambda () (k N)) W)))
     (if (= (modulo turn 997) 0) (let ((n (* 15 I))) (parameterize ((recursion-limit (+ (stack-depth) 20))) (descend n -))) N)
     (+ (next-leaf) N)
     (apply six N N (list N x y 1))|(apply apply G (list (list N N)))|((lambda all (apply max all)) N N N N N 1)
     (parameterize ((level N)) N)|(+ (level) N)|(force (delay N))|(stack-depth)|(+ N (stack-depth))
     (guard (e ((number? e) e) ((error-object? e) (string-length (error-object-message e)))) N)
     (guard (x ((number? x) N)) (if T (raise N) N))|(if (and T T T) (error \"refused\" N A) N)
     (with-exception-handler (lambda (x) N) (lambda () (+ N (raise-continuable N))))",
);

/// Exact integers.
const INTEGERS: Forms = Forms(
    "(whole a)|(whole b)|(whole x)|a|0|1|3|-2|turn|(whole E)",
    "(whole N)|(+ K K)|(- K K)|(* K K)|(quotient K K)|(quotient K 4)|(quotient K -1)|(remainder K K)|(remainder K 8)
     (modulo K K)|(modulo K 16)|(modulo K -3)|(floor-quotient K 3)|(gcd K K)|(bitwise-and K K)|(bitwise-ior K K)
     (modulo (+ (* K 1103515245123) K) 4294967296)|(remainder (+ K (* K K)) 1000003)|(modulo (* K K) K)|(quotient K 7)
     (bitwise-and (bitwise-xor K (arithmetic-shift K 40)) 281474976710655)|(remainder K 10)|(modulo K 1000003)
     (do ((i 0 (+ i 1)) (x K (whole (tame (+ x i))))) ((>= i (modulo K 5)) x))|(min (abs K) 9)
     (bitwise-xor K 255)|(bitwise-not K)|(arithmetic-shift K 3)|(arithmetic-shift K -2)|(arithmetic-shift K (- (* I 40) 20))
     (string-length S)|(char->integer C)|(vector-length V)|(bytevector-u8-ref (bytevector 1 (modulo K 256) 3) I)
     (let ((bytes (make-bytevector 3 0))) (bytevector-u8-set! bytes I K) (bytevector-u8-ref bytes 1))",
);

const INDICES: Forms = Forms("0|1|2|(index a)|(modulo turn 3)", "(index N)|(modulo K 3)");

/// The numbers at which a representation ends.
const EDGES: Forms = Forms(
    "1152921504606846975|-1152921504606846976|1152921504606846976|2305843009213693951|-2305843009213693952
     4611686018427387903|-9223372036854775808|2147483647|4294967296|1073741824|9007199254740993|-1|0|255
     0.0|-0.0|1e300|-1e-300|5e-324|9007199254740992.0|1e19|-2.5|3.0|+inf.0|-inf.0|+nan.0|1/3",
    "",
);

const TESTS: Forms = Forms(
    "(< a b)|(= a 1)|(> x 0)|(even? turn)|(eqv? a y)|#t|#f",
    "(< N N)|(<= N N)|(> N N)|(>= N 2)|(= N N)|(< N N N)|(< N 1.5)|(zero? N)|(positive? N)|(negative? N)|(odd? K)|(even? K)
     (eqv? N N)|(equal? A A)|(eq? A 'a)|(not T)|(and T T)|(or T T)|(null? L)|(pair? A)|(point? A)|(label? A)|(number? A)
     (integer? A)|(exact? N)|(exact-integer? A)|(real? A)|(nan? N)|(string? A)|(symbol? A)|(vector? A)|(procedure? A)
     (char? A)|(boolean? A)|(memv N L)|(char=? C C)|(char<? C C)|(char-alphabetic? C)|(string=? S S)|(string<? S S)",
);

const LISTS: Forms = Forms(
    "'(1 2 3)|(list a b x)|old-pair",
    "(list N N N)|(cons N L)|(cdr (cons N L))|(map F L)|(map G L L)|(reverse L)|(append L L)|(vector->list V)
     `(1 ,N ,@L)|(if T L '())|(let ((p (list 1 2 3))) (set-car! (cdr p) N) p)
     (map (lambda (f) (f)) (do ((x 0 (+ x 1)) (fs '() (cons (lambda () N) fs))) ((= x 3) fs)))",
);

const VECTORS: Forms = Forms(
    "old-vector|(vector a b 1.5)",
    "(vector N N N)|(make-vector 3 N)|(vector-map F V)|(list->vector L)|(vector-copy V)",
);

const RECORDS: Forms = Forms("old-point|(make-point a b)", "(make-point N N)|(if T R R)");

const STRINGS: Forms = Forms(
    "\"abc\"|\"été\"|\"λ→x\"",
    "(string-append S S)|(string C C C)|(number->string N)|(substring S 0 I)|(symbol->string 'name)
     (let ((port (open-output-string))) (write-char C port) (write N port) (get-output-string port))
     (let ((s (make-string 3 C))) (string-set! s I C) s)",
);

const CHARACTERS: Forms = Forms(
    "#\\a|#\\é|#\\λ|#\\1",
    "(string-ref S I)|(integer->char (modulo K 1000))|(integer->char K)|(char-upcase C)
     (let ((port (open-input-string S))) (read-char port) (peek-char port))",
);

/// Procedures of one number.
const UNARY: Forms = Forms(
    "helper|hook|-|abs|tame|by-count",
    "(lambda (x) N)|(lambda (y) N)|(twice F)|(if T F F)|(let ((y N)) (lambda (x) (+ x y)))|(lambda (x . more) N)",
);

/// Procedures of two. `P` is one of the earlier generated procedures.
const BINARY: Forms = Forms("+|*|max|gather|by-count|P|P|P", "P|(lambda (x y) N)|(if T G G)");

const MULTIPLE: Forms = Forms(
    "(two-values a b)|(values x y)",
    "(values N N)|(two-values N N)|(if T M M)|(floor/ K K)|(call/cc (lambda (k) (k N N)))|(apply values L)",
);

const WINDERS: Forms =
    Forms("(lambda () (set! winds (modulo (+ (* winds 3) (whole (level))) 1009)))", "(lambda () U)");

/// Effects. `D` redefines something, which happens seldom, so that it hits code that is hot.
const EFFECTS: Forms = Forms(
    "(set! total (tame (+ total a)))|(set! x b)",
    "(set! total (tame N))|(set! a N)|(set! y N)|(vector-set! old-vector I (tame N))|(set-px! old-point (tame N))
     (set-car! old-pair (tame N))|(set-cdr! old-pair (list (tame N) 2))|(when T U)
     (when (= (modulo turn period) (- period 1)) D)|(when (= (modulo turn period) (- period 1)) D)",
);

const ANYTHING: Forms =
    Forms("'a|'()|#f|#t|\"text\"|#\\a|'(1 . 2)|#(1)|car|(make-label 1)|1+2i|a|E", "N|T|L|V|R|S|C|(cons A A)");

const REDEFINITIONS: &str = "(set! scale E)|(set! helper (lambda (n) (* n 2)))|(set! helper -)
    (set! hook helper)|(set! hook (lambda (n m) n))|(set! hook 5)|(set! pong (lambda (n x) (stack-depth)))
    (set! tree (lambda (n x) x))|(set! descend (lambda (n f) n))|(set! two-values values)|(set! gather min)
    (set! old-vector (vector 1.5 2 E))|(set! p0 (lambda (a b) (- a b)))";

/// Only a script may do these. Nothing that ends a loop is among them.
const PRIMITIVE_REDEFINITIONS: &str = "(set! abs -)|(set! square (lambda (n) (stack-depth)))|(set! max min)
    (set! cadr car)|(set! zero? (lambda (n) (< n 3)))|(set! > <)|(set! px py)|(set! vector-length (lambda (v) 3))
    (set! / (lambda (n m) (- n m)))|(set! remainder modulo)|(set! string-length (lambda (s) 2))";

pub struct Program {
    pub text: String,
    /// What is typed at the REPL afterwards, where errors are not caught.
    pub entries: String,
}

struct Generator {
    random: Rng,
    is_script: bool,
    /// How many generated procedures exist so far.
    procedures: usize,
}

impl Generator {
    fn forms(kind: char) -> Option<Forms> {
        Some(match kind {
            'A' => ANYTHING,
            'C' => CHARACTERS,
            'E' => EDGES,
            'F' => UNARY,
            'G' => BINARY,
            'I' => INDICES,
            'K' => INTEGERS,
            'L' => LISTS,
            'M' => MULTIPLE,
            'N' => NUMBERS,
            'R' => RECORDS,
            'S' => STRINGS,
            'T' => TESTS,
            'U' => EFFECTS,
            'V' => VECTORS,
            'W' => WINDERS,
            _ => return None,
        })
    }

    fn pick(&mut self, forms: &'static str) -> &'static str {
        self.random.choice(Vec::from_iter(forms.split(['|', '\n']))).unwrap().trim()
    }

    fn fill(&mut self, form: &str, depth: usize) -> String {
        form.chars().map(|letter| self.expand(letter, depth)).collect()
    }

    fn expand(&mut self, letter: char, depth: usize) -> String {
        let form = match (letter, Self::forms(letter)) {
            ('P', _) if self.procedures == 0 => "-",
            ('P', _) => return format!("p{}", self.random.usize(..self.procedures)),
            ('D', _) if self.is_script && self.random.bool() => self.pick(PRIMITIVE_REDEFINITIONS),
            ('D', _) => self.pick(REDEFINITIONS),
            (_, None) => return letter.into(),
            // A value of the wrong type, for after the hot turns. A wrong index might count for ever.
            _ if letter != 'I' && depth > 0 && self.random.usize(..40) == 0 => {
                return self.fill(&format!("(if (= turn -1) A {letter})"), depth - 1);
            }
            (_, Some(Forms(_, nested))) if depth > 0 && !nested.is_empty() && self.random.usize(..4) > 0 => {
                self.pick(nested)
            }
            (_, Some(Forms(leaves, _))) => self.pick(leaves),
        };
        self.fill(form, depth.saturating_sub(1))
    }

    fn procedure(&mut self) -> String {
        let depth = self.random.usize(2..=4);
        let body = self.fill("(let ((x b) (y 2))\n    (if T\n      N\n      N))", depth);
        self.procedures += 1;
        format!("(define (p{} a b)\n  {body})\n", self.procedures - 1)
    }

    /// Each procedure gets hot on some types, and then meets others.
    fn exercise(&mut self, procedure: usize, turns: usize) -> String {
        let inputs = self.pick("1 2 3 4 5|0 -3 1 8 100|1.5 -2.25 3.0 0.125|1 2.5 -3|1 2 3 4 5 6 7 8 9 10 E");
        let commands = format!(
            "(heat p{procedure} (vector {inputs}) {turns})
             (show p{procedure} (list 1 2.5 E E E 'a) (list 2 E E))
             (set! turn -1)
             (show p{procedure} (list 1 E) (list 2 -1.5))\n"
        );
        self.fill(&commands, 0)
    }
}

/// A script, an R7RS program, or a body in which all the definitions are local. Each procedure is called
/// `turns` times with the types that it gets hot on.
pub fn program(seed: u64, turns: usize) -> Program {
    let mut random = Rng::with_seed(seed);
    let (is_script, is_local) = (random.bool(), random.usize(..4) == 0);
    let mut generator = Generator { random, is_script, procedures: 0 };
    let mut body = format!("(define period {})\n{PRELUDE}", turns / 4 - 1);
    body.extend((0..PROCEDURES).map(|_| generator.procedure()));
    body.extend((0..PROCEDURES).map(|procedure| generator.exercise(procedure, turns)));
    body += &generator.fill("D\n(show p2 (list 1 2.5 E) (list 2 E))\n", 0);
    if is_local {
        body = format!("(define-values (p0 p1 p2) (let ()\n{body}(values p0 p1 p2)))\n");
    }
    let imports = if is_script { "(import (srfi 151))" } else { IMPORTS };
    let calls = (0..PROCEDURES)
        .map(|it| format!("(list (p{it} 'a 1))\n(list (p{it} 2 \"b\"))\n(list (p{it} E E))\n"));
    Program { text: format!("{imports}\n{body}"), entries: generator.fill(&String::from_iter(calls), 0) }
}
