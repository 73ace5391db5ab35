;;; Parser combinators over a list of characters, and with them a grammar for a small functional
;;; language. Programs are made up, printed, parsed again and measured.
(import (scheme base) (scheme char) (scheme write))

(define rounds 5650)

(define (foldl f acc items)
  (if (null? items) acc (foldl f (f acc (car items)) (cdr items))))

(define-record-type success
  (succeed value rest)
  success?
  (value success-value)
  (rest success-rest))

(define-record-type failure
  (make-failure expected rest)
  failure?
  (expected failure-expected)
  (rest failure-rest))

(define (return value) (lambda (input) (succeed value input)))
(define (fail expected) (lambda (input) (make-failure expected input)))

(define (bind parser next)
  (lambda (input)
    (let ((result (parser input)))
      (if (success? result)
          ((next (success-value result)) (success-rest result))
          result))))

(define-syntax parse
  (syntax-rules (<-)
    ((_ last) last)
    ((_ (name <- parser) more ...) (bind parser (lambda (name) (parse more ...))))
    ((_ parser more ...) (bind parser (lambda (ignored) (parse more ...))))))

(define-syntax define-parser
  (syntax-rules ()
    ((_ name body) (define (name input) (body input)))))

(define (satisfy test expected)
  (lambda (input)
    (if (and (pair? input) (test (car input)))
        (succeed (car input) (cdr input))
        (make-failure expected input))))

(define (either first second)
  (lambda (input)
    (let ((result (first input)))
      (if (failure? result) (second input) result))))

(define (choice first . others) (foldl either first others))
(define (fmap f parser) (bind parser (lambda (value) (return (f value)))))
(define (many parser) (either (many1 parser) (return '())))
(define (many1 parser) (parse (x <- parser) (xs <- (many parser)) (return (cons x xs))))

(define (sequence parsers)
  (if (null? parsers)
      (return '())
      (parse (x <- (car parsers)) (xs <- (sequence (cdr parsers))) (return (cons x xs)))))

(define (separated parser separator)
  (either (parse (x <- parser) (xs <- (many (parse separator parser))) (return (cons x xs)))
          (return '())))

(define (between open close parser) (parse open (x <- parser) close (return x)))

(define (chain-left operand operator)
  (define (more left)
    (either (parse (combine <- operator) (right <- operand) (more (combine left right)))
            (return left)))
  (bind operand more))

(define (char c) (satisfy (lambda (d) (char=? c d)) c))
(define spaces (many (satisfy char-whitespace? "a space")))
(define (lexeme parser) (parse (x <- parser) spaces (return x)))
(define (token string) (lexeme (sequence (map char (string->list string)))))

(define word
  (lexeme (fmap (lambda (chars) (string->symbol (list->string chars)))
                (many1 (satisfy char-alphabetic? "a letter")))))

(define (keyword name) (bind word (lambda (found) (if (eq? found name) (return name) (fail name)))))

(define identifier
  (bind word (lambda (name) (if (memq name '(let in if then else fn)) (fail "a name") (return name)))))

(define numeral
  (lexeme (fmap (lambda (digits) (foldl (lambda (n d) (+ (* n 10) (digit-value d))) 0 digits))
                (many1 (satisfy char-numeric? "a digit")))))

(define quoted
  (lexeme (between (char #\")
                   (char #\")
                   (fmap list->string (many (satisfy (lambda (c) (not (char=? c #\"))) "text"))))))

(define (operators . names)
  (apply choice
         (map (lambda (name) (parse (token (symbol->string name)) (return (lambda (a b) `(,name ,a ,b)))))
              names)))

(define-parser expression (choice binding conditional function comparison))

(define (listed open close) (between (token open) (token close) (separated expression (token ","))))

(define atom
  (choice numeral
          quoted
          identifier
          (between (token "(") (token ")") expression)
          (fmap (lambda (items) `(list ,@items)) (listed "[" "]"))))

(define application
  (parse (head <- atom)
         (calls <- (many (listed "(" ")")))
         (return (foldl (lambda (callee operands) `(call ,callee ,@operands)) head calls))))

(define comparison
  (foldl chain-left application (list (operators '* '/) (operators '+ '-) (operators '<= '< '==))))

(define binding
  (parse (keyword 'let) (name <- identifier) (token "=") (value <- expression)
         (keyword 'in) (body <- expression)
         (return `(let ,name ,value ,body))))

(define conditional
  (parse (keyword 'if) (test <- expression)
         (keyword 'then) (yes <- expression)
         (keyword 'else) (no <- expression)
         (return `(if ,test ,yes ,no))))

(define function
  (parse (keyword 'fn) (names <- (many1 identifier)) (token "->") (body <- expression)
         (return `(fn ,names ,body))))

(define (parse-program text)
  (let ((result ((parse spaces expression) (string->list text))))
    (cond ((failure? result) (error "expected" (failure-expected result) (length (failure-rest result))))
          ((pair? (success-rest result)) (error "left over" (list->string (success-rest result))))
          (else (success-value result)))))

(define seed 1)
(define (random n)
  (set! seed (modulo (+ (* 1103515245 seed) 12345) 2147483648))
  (quotient (* seed n) 2147483648))

(define (any-of items) (list-ref items (random (length items))))

(define templates
  '(("(let " name " = " e " in " e ")")
    ("(if " e " then " e " else " e ")")
    ("(fn " name " " name " -> " e ")")
    (name "(" e ", " e ")")
    ("[" e ", " e ",\n  " e "]")
    (e " + " e " * " e)
    ("(" e " - " e ") / " number)
    (e " <= " e)))

(define (write-program depth port)
  (for-each (lambda (part)
              (case part
                ((e) (write-program (- depth 1) port))
                ((name) (write-string (any-of '("x" "acc" "index" "lettuce" "total")) port))
                ((number) (write (random 5000) port))
                (else (write-string part port))))
            (any-of (if (= depth 0) '((name) (number) (name) ("\"some text\"")) templates))))

(define (weigh tree)
  (cond ((pair? tree) (foldl (lambda (sum child) (modulo (+ (* 3 sum) (weigh child)) 1000003)) 1 tree))
        ((number? tree) tree)
        ((string? tree) (string-length tree))
        (else 2)))

(define (one-round checksum)
  (let ((port (open-output-string)))
    (write-program 6 port)
    (weigh (list checksum (parse-program (get-output-string port))))))

(do ((i 0 (+ i 1)) (checksum 0 (one-round checksum)))
    ((= i rounds) (write checksum) (newline)))
