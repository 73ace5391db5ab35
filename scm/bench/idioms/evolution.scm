;;; Genetic programming: formulas are bred, by tournament, crossover and mutation, to fit a curve.
(import (scheme base) (scheme cxr) (scheme write))

(define rounds 100)

(define (make-generator state)
  (lambda ()
    (set! state (modulo (* state 16807) 2147483647))
    (/ (inexact state) 2147483647.0)))

(define uniform (make-generator 2024))
(define (random n) (exact (floor (* n (uniform)))))
(define (chance? p) (< (uniform) p))
(define (pick items) (list-ref items (random (length items))))

(define (repeatedly n make)
  (if (= n 0)
      '()
      (let ((item (make)))
        (cons item (repeatedly (- n 1) make)))))

(define (reduce f init items)
  (if (null? items) init (reduce f (f init (car items)) (cdr items))))

(define (sum items) (reduce + 0 items))

(define (take items n)
  (if (or (= n 0) (null? items)) '() (cons (car items) (take (cdr items) (- n 1)))))

(define (partition keep? items)
  (if (null? items)
      (values '() '())
      (let-values (((in out) (partition keep? (cdr items))))
        (if (keep? (car items))
            (values (cons (car items) in) out)
            (values in (cons (car items) out))))))

(define (sort-by key items)
  (if (null? items)
      '()
      (let ((pivot (car items)))
        (let-values (((low high) (partition (lambda (item) (< (key item) (key pivot))) (cdr items))))
          (append (sort-by key low) (list pivot) (sort-by key high))))))

(define (clamp x) (max -1e6 (min 1e6 x)))
(define (safe-divide a b) (if (< (abs b) 1e-6) 1.0 (/ a b)))

(define operators
  `((add 2 ,+)
    (subtract 2 ,-)
    (multiply 2 ,(lambda (a b) (clamp (* a b))))
    (divide 2 ,(lambda (a b) (clamp (safe-divide a b))))
    (negate 1 ,-)
    (if-positive 3 ,(lambda (test a b) (if (positive? test) a b)))))

(define operator-name car)
(define operator-arity cadr)
(define operator-procedure caddr)

(define (random-leaf)
  (if (chance? 0.7) (pick '(x y)) (inexact (- (random 9) 4))))

(define (random-formula depth)
  (if (or (= depth 0) (chance? 0.15))
      (random-leaf)
      (let ((operator (pick operators)))
        (cons (operator-name operator)
              (repeatedly (operator-arity operator) (lambda () (random-formula (- depth 1))))))))

(define (value-of formula point)
  (cond ((number? formula) formula)
        ((symbol? formula) (cdr (assq formula point)))
        (else
         (apply (operator-procedure (assq (car formula) operators))
                (map (lambda (operand) (value-of operand point)) (cdr formula))))))

(define (size formula)
  (if (pair? formula) (+ 1 (sum (map size (cdr formula)))) 1))

;; Calls `found` with the nth node and a procedure that puts another in its place.
(define (focus formula n found)
  (if (= n 0)
      (found formula (lambda (new) new))
      (let scan ((before '()) (after (cdr formula)) (n (- n 1)))
        (let ((count (size (car after))))
          (if (< n count)
              (focus (car after)
                     n
                     (lambda (node rebuild)
                       (found node
                              (lambda (new)
                                `(,(car formula) ,@(reverse before) ,(rebuild new) ,@(cdr after))))))
              (scan (cons (car after) before) (cdr after) (- n count)))))))

(define (anywhere formula found) (focus formula (random (size formula)) found))

(define (crossover mother father)
  (anywhere mother
            (lambda (old rebuild)
              (anywhere father (lambda (new unused) (rebuild new))))))

(define (mutate formula)
  (anywhere formula (lambda (old rebuild) (rebuild (random-formula 2)))))

(define-record-type individual
  (make-individual formula cost)
  individual?
  (formula individual-formula)
  (cost individual-cost))

(define (samples-of target)
  (repeatedly 16
              (lambda ()
                (let* ((x (- (* 4 (uniform)) 2))
                       (y (- (* 4 (uniform)) 2)))
                  (cons `((x . ,x) (y . ,y)) (target x y))))))

(define (judge samples)
  (lambda (formula)
    (define (miss sample) (abs (- (value-of formula (car sample)) (cdr sample))))
    (make-individual formula (+ (sum (map miss samples)) (* 0.05 (size formula))))))

(define (better a b) (if (< (individual-cost b) (individual-cost a)) b a))

(define (tournament population)
  (let ((entrants (repeatedly 3 (lambda () (pick population)))))
    (individual-formula (reduce better (car entrants) (cdr entrants)))))

(define (offspring population)
  (let* ((mother (tournament population))
         (child (if (chance? 0.8) (crossover mother (tournament population)) (mutate mother))))
    (if (> (size child) 40) mother child)))

(define (next-generation population rate)
  (let ((elite (take (sort-by individual-cost population) 4)))
    (append elite
            (map rate (repeatedly (- (length population) 4) (lambda () (offspring population)))))))

(define (evolve target generations)
  (let ((rate (judge (samples-of target))))
    (let loop ((population (map rate (repeatedly 60 (lambda () (random-formula 4))))) (n 0))
      (if (= n generations)
          (car (sort-by individual-cost population))
          (loop (next-generation population rate) (+ n 1))))))

(define targets
  (list (lambda (x y) (+ (* x x x) (* 2 y) 1))
        (lambda (x y) (abs (- (* x y) x)))
        (lambda (x y) (/ (+ x y) (+ 1 (* y y))))))

(define (score winner)
  (+ (size (individual-formula winner)) (exact (round (* 100 (individual-cost winner))))))

(let loop ((n 0) (checksum 0))
  (if (< n rounds)
      (loop (+ n 1) (reduce (lambda (total target) (+ total (score (evolve target 8)))) checksum targets))
      (begin (display checksum) (newline))))
