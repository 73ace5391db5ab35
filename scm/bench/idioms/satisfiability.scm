;;; Propositional logic: formulas are put in clause form and solved by DPLL, with success and failure
;;; continuations. The problems are colourings, pigeonholes and random clauses.
(import (scheme base) (scheme cxr) (scheme write))

(define rounds 450)

(define (foldr f end items)
  (if (null? items) end (f (car items) (foldr f end (cdr items)))))

(define (keep test items) (foldr (lambda (x rest) (if (test x) (cons x rest) rest)) '() items))
(define (reject test items) (keep (lambda (x) (not (test x))) items))
(define (mappend f items) (foldr (lambda (x rest) (append (f x) rest)) '() items))

(define (find test items)
  (cond ((null? items) #f)
        ((test (car items)) (car items))
        (else (find test (cdr items)))))

(define (every? test items) (or (null? items) (and (test (car items)) (every? test (cdr items)))))
(define (numbers n) (do ((i n (- i 1)) (all '() (cons i all))) ((= i 0) all)))

(define (pairs-of items)
  (if (null? items)
      '()
      (append (map (lambda (other) (list (car items) other)) (cdr items)) (pairs-of (cdr items)))))

(define (tagged? tag) (lambda (formula) (and (pair? formula) (eq? (car formula) tag))))
(define negation? (tagged? 'not))
(define conjunction? (tagged? 'and))
(define disjunction? (tagged? 'or))
(define implication? (tagged? 'implies))

(define (negated formula) `(not ,formula))

(define (push-negations formula)
  (cond ((symbol? formula) formula)
        ((implication? formula) (push-negations `(or (not ,(cadr formula)) ,(caddr formula))))
        ((negation? formula)
         (let ((inner (cadr formula)))
           (cond ((symbol? inner) formula)
                 ((negation? inner) (push-negations (cadr inner)))
                 ((conjunction? inner) (push-negations `(or ,@(map negated (cdr inner)))))
                 ((disjunction? inner) (push-negations `(and ,@(map negated (cdr inner)))))
                 (else (push-negations `(and ,(cadr inner) (not ,(caddr inner))))))))
        (else (cons (car formula) (map push-negations (cdr formula))))))

(define-record-type literal
  (make-literal name sign)
  literal?
  (name literal-name)
  (sign literal-sign))

(define (opposite l) (make-literal (literal-name l) (not (literal-sign l))))

(define (same-as a)
  (lambda (b) (and (eq? (literal-name a) (literal-name b)) (eq? (literal-sign a) (literal-sign b)))))

(define (clauses-of formula)
  (cond ((symbol? formula) (list (list (make-literal formula #t))))
        ((negation? formula) (list (list (make-literal (cadr formula) #f))))
        ((conjunction? formula) (mappend clauses-of (cdr formula)))
        (else
         (foldr (lambda (left right) (mappend (lambda (a) (map (lambda (b) (append a b)) right)) left))
                '(())
                (map clauses-of (cdr formula))))))

(define (assume l clauses)
  (let ((falsified? (same-as (opposite l))))
    (map (lambda (clause) (reject falsified? clause))
         (reject (lambda (clause) (find (same-as l) clause)) clauses))))

(define (unit-clause? clause) (and (pair? clause) (null? (cdr clause))))

(define (tally clauses)
  (let ((counts '()))
    (for-each (lambda (clause)
                (for-each (lambda (l)
                            (let ((entry (assq (literal-name l) counts)))
                              (if entry
                                  (set-cdr! entry (+ (cdr entry) 1))
                                  (set! counts (cons (cons (literal-name l) 1) counts)))))
                          clause))
              clauses)
    counts))

(define (busiest clauses)
  (let* ((shortest (apply min (map length clauses)))
         (counts (tally (keep (lambda (clause) (= (length clause) shortest)) clauses))))
    (make-literal (car (foldr (lambda (a b) (if (> (cdr a) (cdr b)) a b)) (car counts) (cdr counts))) #t)))

(define decisions 0)

(define (dpll clauses model succeed fail)
  (define (try l fail) (dpll (assume l clauses) (cons l model) succeed fail))
  (cond ((null? clauses) (succeed model fail))
        ((find null? clauses) (fail))
        ((find unit-clause? clauses) => (lambda (clause) (try (car clause) fail)))
        (else
         (let ((l (busiest clauses)))
           (set! decisions (+ decisions 1))
           (try l (lambda () (try (opposite l) fail)))))))

(define (satisfies? model clauses)
  (every? (lambda (clause) (find (lambda (l) (find (same-as l) model)) clause)) clauses))

(define (count-models formula limit)
  (let ((clauses (clauses-of (push-negations formula))) (found 0))
    (dpll clauses
          '()
          (lambda (model next)
            (unless (satisfies? model clauses) (error "not a model" model))
            (set! found (+ found 1))
            (if (= found limit) found (next)))
          (lambda () found))))

(define (proposition prefix . indices)
  (string->symbol
   (apply string-append prefix (mappend (lambda (i) (list "-" (number->string i))) indices))))

(define (at-most-one names) `(and ,@(map (lambda (two) `(not (and ,@two))) (pairs-of names))))
(define (exactly-one names) `(and (or ,@names) ,(at-most-one names)))
(define (for-all items claim) `(and ,@(map claim items)))

(define (pigeonholes n)
  (let ((pigeons (numbers (+ n 1))) (holes (numbers n)))
    `(and ,(for-all pigeons (lambda (p) `(or ,@(map (lambda (h) (proposition "in" p h)) holes))))
          ,(for-all holes (lambda (h) (at-most-one (map (lambda (p) (proposition "in" p h)) pigeons)))))))

(define seed 31337)
(define (random n)
  (set! seed (modulo (+ (* seed 22695477) 1) 4294967296))
  (+ 1 (modulo (quotient seed 65536) n)))

(define (draw n make) (if (= n 0) '() (let ((x (make))) (cons x (draw (- n 1) make)))))

(define (colouring nodes edges)
  (define (colours node) (map (lambda (c) (proposition "colour" node c)) '(1 2 3)))
  (let ((links (reject (lambda (link) (apply = link))
                       (draw edges (lambda () (draw 2 (lambda () (random nodes))))))))
    `(and ,(for-all (numbers nodes) (lambda (node) (exactly-one (colours node))))
          ,(for-all links
                    (lambda (link)
                      `(and ,@(map (lambda (a b) `(implies ,a (not ,b)))
                                   (colours (car link))
                                   (colours (cadr link)))))))))

(define (random-clauses variables count)
  (define (some-literal)
    (let ((name (proposition "x" (random variables))))
      (if (= (random 2) 1) name (negated name))))
  `(and ,@(draw count (lambda () `(or ,@(draw 3 some-literal))))))

(define models 0)

(do ((i 0 (+ i 1))) ((= i rounds))
  (let* ((graph (colouring 20 38))
         (noise (random-clauses 36 150)))
    (for-each (lambda (formula) (set! models (+ models (count-models formula 5))))
              (list graph noise (pigeonholes 4)))))

(write (list models decisions))
(newline)
