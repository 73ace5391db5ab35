;;; A pretty printer made of document combinators, which lays out programs of a small imperative
;;; language at several widths.
(import (scheme base) (scheme cxr) (scheme write))

(define rounds 300)

(define (fold-right f init items)
  (if (null? items) init (f (car items) (fold-right f init (cdr items)))))

(define (intersperse separator items)
  (cond ((null? items) '())
        ((null? (cdr items)) items)
        (else (cons (car items) (cons separator (intersperse separator (cdr items)))))))

(define-record-type <text> (text string) text? (string text-string))
(define-record-type <break> (break flat) break? (flat break-flat))
(define-record-type <concat> (concat left right) concat? (left concat-left) (right concat-right))
(define-record-type <nest> (nest amount body) nest? (amount nest-amount) (body nest-body))
(define-record-type <group> (group body) group? (body group-body))

(define empty (text ""))
(define line (break " "))
(define soft-line (break ""))

(define (->document x)
  (cond ((string? x) (text x))
        ((symbol? x) (text (symbol->string x)))
        ((number? x) (text (number->string x)))
        (else x)))

(define (<> . parts) (fold-right concat empty (map ->document parts)))
(define (join separator parts) (apply <> (intersperse separator parts)))

(define (enclosed open close gap)
  (lambda (body) (group (<> open (nest 2 (<> gap body)) gap close))))

(define parentheses (enclosed "(" ")" soft-line))
(define brackets (enclosed "[" "]" soft-line))
(define braces (enclosed "{" "}" line))
(define (commas parts) (join (<> "," line) parts))

;; The work list holds (indent mode document).
(define (fits? room work)
  (cond ((< room 0) #f)
        ((null? work) #t)
        (else
         (let ((indent (caar work)) (mode (cadar work)) (doc (caddar work)) (rest (cdr work)))
           (cond ((text? doc) (fits? (- room (string-length (text-string doc))) rest))
                 ((concat? doc)
                  (fits? room `((,indent ,mode ,(concat-left doc)) (,indent ,mode ,(concat-right doc)) ,@rest)))
                 ((nest? doc) (fits? room (cons (list indent mode (nest-body doc)) rest)))
                 ((group? doc) (fits? room (cons (list indent mode (group-body doc)) rest)))
                 ((eq? mode 'flat) (fits? (- room (string-length (break-flat doc))) rest))
                 (else #t))))))

(define (lay-out document width emit)
  (let loop ((column 0) (work (list (list 0 'broken document))))
    (unless (null? work)
      (apply (lambda (indent mode doc)
               (define (push mode doc rest) (cons (list indent mode doc) rest))
               (define (put string)
                 (emit string)
                 (loop (+ column (string-length string)) (cdr work)))
               (cond ((text? doc) (put (text-string doc)))
                     ((concat? doc)
                      (loop column (push mode (concat-left doc) (push mode (concat-right doc) (cdr work)))))
                     ((nest? doc)
                      (loop column (cons (list (+ indent (nest-amount doc)) mode (nest-body doc)) (cdr work))))
                     ((group? doc)
                      (let ((flat (push 'flat (group-body doc) (cdr work))))
                        (if (or (eq? mode 'flat) (fits? (- width column) flat))
                            (loop column flat)
                            (loop column (push 'broken (group-body doc) (cdr work))))))
                     ((eq? mode 'flat) (put (break-flat doc)))
                     (else
                      (emit (string-append "\n" (make-string indent #\space)))
                      (loop indent (cdr work)))))
             (car work)))))

(define (render document width)
  (let ((port (open-output-string)))
    (lay-out document width (lambda (string) (write-string string port)))
    (get-output-string port)))

(define precedences '((or . 1) (and . 2) (< . 3) (+ . 4) (- . 4) (* . 5)))

(define (expression e context)
  (define (all es) (commas (map (lambda (e) (expression e 0)) es)))
  (cond ((not (pair? e)) (->document e))
        ((assq (car e) precedences)
         => (lambda (entry)
              (let* ((level (cdr entry))
                     (doc (group (<> (expression (cadr e) level)
                                     " "
                                     (car e)
                                     (nest 2 (<> line (expression (caddr e) (+ level 1))))))))
                (if (< level context) (parentheses doc) doc))))
        ((eq? (car e) 'array) (brackets (all (cdr e))))
        (else (<> (car e) (parentheses (all (cdr e)))))))

(define (block statements) (braces (join line (map statement statements))))

(define (statement s)
  (case (car s)
    ((assign) (group (<> (cadr s) " =" (nest 4 (<> line (expression (caddr s) 0))) ";")))
    ((return) (<> "return " (expression (cadr s) 0) ";"))
    ((while) (<> "while " (parentheses (expression (cadr s) 0)) " " (block (cddr s))))
    ((if)
     (<> "if " (parentheses (expression (cadr s) 0)) " " (block (caddr s)) " else " (block (cadddr s))))
    (else (error "unknown statement" s))))

(define state 7)
(define (random n)
  (set! state (remainder (+ (* state 1664525) 1013904223) 4294967296))
  (remainder (quotient state 256) n))

(define (one-of . choices) (list-ref choices (random (length choices))))
(define (name) (one-of 'i 'total 'count 'buffer 'next_item 'remaining_width))

(define (several make depth)
  (do ((n (+ 1 (random 3)) (- n 1)) (items '() (cons (make depth) items)))
      ((= n 0) items)))

(define (some-expression depth)
  (case (random (if (= depth 0) 2 6))
    ((0) (name))
    ((1) (random 10000))
    ((2)
     (let ((head (one-of 'array 'lookup 'minimum 'concatenate)))
       (cons head (several some-expression (- depth 1)))))
    (else
     (let* ((left (some-expression (- depth 1)))
            (right (some-expression (- depth 1))))
       (list (one-of 'or 'and '< '+ '- '*) left right)))))

(define (some-statement depth)
  (let ((e (some-expression 3)))
    (case (random (if (= depth 0) 2 5))
      ((0) `(assign ,(name) ,e))
      ((1) `(return ,e))
      ((2) `(while ,e ,@(several some-statement (- depth 1))))
      (else
       (let* ((yes (several some-statement (- depth 1)))
              (no (several some-statement (- depth 1))))
         `(if ,e ,yes ,no))))))

(define checksum 0)
(define (absorb! string)
  (string-for-each (lambda (c) (set! checksum (modulo (+ (* checksum 33) (char->integer c)) 999983)))
                   string))

(do ((i 0 (+ i 1))) ((= i rounds))
  (do ((j 0 (+ j 1))) ((= j 10))
    (let ((document (block (several some-statement 3))))
      (for-each (lambda (width) (absorb! (render document width))) '(30 60 100)))))

(display checksum)
(newline)
