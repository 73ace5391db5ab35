;;; A compiler in small passes over S-expressions: desugaring, renaming, folding, A-normal form,
;;; closure conversion and code for a stack machine.
(import (scheme base) (scheme cxr) (scheme write))

(define rounds 5250)

;; Patterns: `,name` binds, and anything else must be there as written.
(define-syntax match
  (syntax-rules (else)
    ((_ value (else body ...)) (begin body ...))
    ((_ value (pattern body ...) clause ...)
     (let* ((subject value) (next (lambda () (match subject clause ...))))
       (match-one subject pattern (begin body ...) (next))))))

(define-syntax match-one
  (syntax-rules (unquote)
    ((_ subject (unquote name) yes no) (let ((name subject)) yes))
    ((_ subject () yes no) (if (null? subject) yes no))
    ((_ subject (head . tail) yes no)
     (if (pair? subject)
         (let ((a (car subject)) (d (cdr subject)))
           (match-one a head (match-one d tail yes no) no))
         no))
    ((_ subject literal yes no) (if (eq? subject 'literal) yes no))))

(define (map-in-order f items)
  (if (null? items)
      '()
      (let ((first (f (car items))))
        (cons first (map-in-order f (cdr items))))))

(define (fold-right f end items)
  (if (null? items) end (f (car items) (fold-right f end (cdr items)))))

(define (union a b) (fold-right (lambda (x set) (if (memq x set) set (cons x set))) b a))
(define (difference a b) (fold-right (lambda (x set) (if (memq x b) set (cons x set))) '() a))
(define (all? test items) (or (null? items) (and (test (car items)) (all? test (cdr items)))))

(define (position item items)
  (let ((tail (memq item items)))
    (and tail (- (length items) (length tail)))))

(define counter 0)
(define (gensym base)
  (set! counter (+ counter 1))
  (string->symbol (string-append (symbol->string base) "." (number->string counter))))

(define primitives `((+ . ,+) (- . ,-) (* . ,*) (< . ,<) (= . ,=) (cons) (car) (cdr) (null?)))

(define (desugar e)
  (match e
    ((let* () ,body) (desugar body))
    ((let* (,first . ,rest) ,body) (desugar `(let (,first) (let* ,rest ,body))))
    ((let ,bindings ,body) (desugar `((lambda ,(map car bindings) ,body) ,@(map cadr bindings))))
    ((cond (else ,result)) (desugar result))
    ((cond (,test ,result) . ,rest) (desugar `(if ,test ,result (cond ,@rest))))
    ((and ,a ,b) (desugar `(if ,a ,b #f)))
    ((or ,a ,b) (desugar `(let ((either ,a)) (if either either ,b))))
    ((lambda ,names ,body) `(lambda ,names ,(desugar body)))
    ((if . ,parts) `(if ,@(map desugar parts)))
    ((,head . ,operands)
     (if (assq head primitives) `(prim ,head ,@(map desugar operands)) `(call ,@(map desugar e))))
    (else e)))

(define (descend f e)
  (match e
    ((lambda ,names ,body) `(lambda ,names ,(f body)))
    ((prim ,op . ,operands) `(prim ,op ,@(map-in-order f operands)))
    ((,tag . ,parts) (cons tag (map-in-order f parts)))
    (else e)))

(define (rename e env)
  (match e
    ((lambda ,names ,body)
     (let ((new (map-in-order gensym names)))
       `(lambda ,new ,(rename body (append (map cons names new) env)))))
    (else (if (symbol? e) (cdr (assq e env)) (descend (lambda (part) (rename part env)) e)))))

(define (simplify e)
  (let ((e (descend simplify e)))
    (match e
      ((if #t ,yes ,no) yes)
      ((if #f ,yes ,no) no)
      ((prim ,op . ,operands)
       (let ((known (cdr (assq op primitives))))
         (if (and (procedure? known) (all? number? operands)) (apply known operands) e)))
      (else e))))

(define (normalise-term e) (normalise e (lambda (x) x)))

(define (normalise e k)
  (match e
    ((lambda ,names ,body) (k `(lambda ,names ,(normalise-term body))))
    ((if ,test ,yes ,no)
     (name-it test (lambda (t) (k `(if ,t ,@(map-in-order normalise-term (list yes no)))))))
    ((prim ,op . ,operands) (name-all operands (lambda (atoms) (k `(prim ,op ,@atoms)))))
    ((call . ,parts) (name-all parts (lambda (atoms) (k `(call ,@atoms)))))
    (else (k e))))

(define (name-it e k)
  (normalise e (lambda (n) (if (pair? n) (let ((t (gensym 't))) `(bind ,t ,n ,(k t))) (k n)))))

(define (name-all es k)
  (if (null? es)
      (k '())
      (name-it (car es) (lambda (first) (name-all (cdr es) (lambda (rest) (k (cons first rest))))))))

(define (free-variables e)
  (define (of-all es) (fold-right union '() (map free-variables es)))
  (match e
    ((lambda ,names ,body) (difference (free-variables body) names))
    ((bind ,name ,value ,body) (union (free-variables value) (difference (free-variables body) (list name))))
    ((prim ,op . ,operands) (of-all operands))
    ((,tag . ,parts) (of-all parts))
    (else (if (symbol? e) (list e) '()))))

(define (lift-lambdas program)
  (define procedures '())
  (define (convert e)
    (match e
      ((lambda ,names ,body)
       (let* ((free (free-variables e)) (label (gensym 'code)) (body (convert body)))
         (set! procedures (cons `(,label ,names ,free ,body) procedures))
         `(closure ,label ,@free)))
      (else (descend convert e))))
  (let ((main (convert program)))
    (cons `(main () () ,main) procedures)))

(define (generate label names free body)
  (define (emit e locals next)
    (define (push-all es next) (fold-right (lambda (e next) (emit e locals `((push) ,@next))) next es))
    (match e
      ((bind ,name ,value ,rest) (emit value locals `((store) ,@(emit rest (cons name locals) next))))
      ((if ,test ,yes ,no)
       (let* ((no (emit no locals '()))
              (yes (emit yes locals `((jump ,(length no))))))
         (emit test locals `((jump-unless ,(length yes)) ,@yes ,@no ,@next))))
      ((prim ,op . ,operands) (push-all operands (cons (list op) next)))
      ((closure ,code . ,captured) (push-all captured `((close ,code ,(length captured)) ,@next)))
      ((call . ,parts)
       (push-all parts `((,(if (equal? next '((return))) 'tail-call 'call) ,(length parts)) ,@next)))
      (else
       (cons (cond ((position e locals) => (lambda (i) `(local ,i)))
                   ((position e free) => (lambda (i) `(free ,i)))
                   (else `(constant ,e)))
             next))))
  `((label ,label) ,@(emit body names '((return)))))

(define (pipeline . passes) (lambda (x) (fold-right (lambda (pass x) (pass x)) x (reverse passes))))

(define compile
  (pipeline desugar
            (lambda (e) (rename e '()))
            simplify
            normalise-term
            lift-lambdas
            (lambda (procedures) (apply append (map (lambda (p) (apply generate p)) procedures)))))

(define seed 8)
(define (random n)
  (set! seed (modulo (+ (* seed 1664525) 1013904223) 4294967296))
  (quotient (* seed n) 4294967296))

(define (invent depth scope)
  (define (parts n scope) (map-in-order (lambda (i) (invent (- depth 1) scope)) (make-list n 0)))
  (case (if (= depth 0) (random 3) (+ 3 (random 7)))
    ((0) (random 10))
    ((1 2) (list-ref scope (random (length scope))))
    ((3 4) (let ((op (list-ref '(+ - * < = cons) (random 6)))) (cons op (parts 2 scope))))
    ((5) `(lambda (f y) ,@(parts 1 (cons 'f (cons 'y scope)))))
    ((6) (let ((inits (parts 2 scope))) `(let* ,(map list '(a b) inits) ,@(parts 1 `(a b ,@scope)))))
    ((7) (apply (lambda (a b c) `(cond (,a ,b) (else ,c))) (parts 3 scope)))
    ((8) (let ((op (if (= (random 2) 0) 'and 'or))) (cons op (parts 2 scope))))
    (else (cons (car scope) (parts 2 scope)))))

(define (weight instruction)
  (apply + 1 (map (lambda (field) (if (number? field) field 0)) instruction)))

(do ((i 0 (+ i 1))
     (checksum 0 (fold-right + checksum (map weight (compile `(lambda (x) ,(invent 6 '(x))))))))
    ((= i rounds) (display checksum) (newline))
  (set! counter 0))
