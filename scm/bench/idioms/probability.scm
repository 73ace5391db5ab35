;;; Probabilistic models written once against a monad, and run under two: exact enumeration and
;;; weighted sampling.
(import (scheme base) (scheme write))

(define rounds 850)

(define (fold-left f acc items)
  (if (null? items) acc (fold-left f (f acc (car items)) (cdr items))))

(define (concat-map f items)
  (if (null? items) '() (append (f (car items)) (concat-map f (cdr items)))))

(define (count test items) (fold-left (lambda (n item) (if (test item) (+ n 1) n)) 0 items))
(define (up-to low high) (if (> low high) '() (cons low (up-to (+ low 1) high))))

(define-record-type monad
  (make-monad unit bind choose weigh run)
  monad?
  (unit monad-unit)
  (bind monad-bind)
  (choose monad-choose)
  (weigh monad-weigh)
  (run monad-run))

(define current-monad (make-parameter #f))
(define (unit x) ((monad-unit (current-monad)) x))
(define (bind m f) ((monad-bind (current-monad)) m f))
(define (choose options) ((monad-choose (current-monad)) options))
(define (weigh w) ((monad-weigh (current-monad)) w))

(define-syntax let-random
  (syntax-rules ()
    ((_ () body) body)
    ((_ ((name m) more ...) body) (bind m (lambda (name) (let-random (more ...) body))))))

;; A distribution is an association list of outcomes and weights.
(define (add-weight outcome weight table)
  (cond ((null? table) (list (cons outcome weight)))
        ((equal? outcome (caar table)) (cons (cons outcome (+ weight (cdar table))) (cdr table)))
        (else (cons (car table) (add-weight outcome weight (cdr table))))))

(define (collapse entries)
  (fold-left (lambda (table entry) (add-weight (car entry) (cdr entry) table)) '() entries))

(define (scale factor entries)
  (map (lambda (entry) (cons (car entry) (* factor (cdr entry)))) entries))

(define (normalise entries) (scale (/ 1 (fold-left + 0 (map cdr entries))) entries))

(define enumeration
  (make-monad (lambda (x) (list (cons x 1.0)))
              (lambda (m f) (collapse (concat-map (lambda (entry) (scale (cdr entry) (f (car entry)))) m)))
              (lambda (options) options)
              (lambda (w) (if (zero? w) '() (list (cons #t w))))
              normalise))

(define (next-seed seed) (modulo (+ (* seed 214013) 2531011) 4294967296))

;; A sampler takes a seed and a weight, and returns an outcome and the new seed and weight.
(define (sampling trials first-seed)
  (make-monad (lambda (x) (lambda (seed weight) (values x seed weight)))
              (lambda (m f)
                (lambda (seed weight)
                  (let-values (((x seed weight) (m seed weight)))
                    ((f x) seed weight))))
              (lambda (options)
                (lambda (seed weight)
                  (let ((seed (next-seed seed)))
                    (let find ((options options) (left (/ seed 4294967296.0)))
                      (if (or (null? (cdr options)) (< left (cdar options)))
                          (values (caar options) seed weight)
                          (find (cdr options) (- left (cdar options))))))))
              (lambda (w) (lambda (seed weight) (values #t seed (* weight w))))
              (lambda (m)
                (let loop ((n trials) (seed first-seed) (table '()))
                  (if (= n 0)
                      (normalise table)
                      (call-with-values (lambda () (m seed 1.0))
                        (lambda (x seed weight) (loop (- n 1) seed (add-weight x weight table)))))))))

(define (flip p) (choose `((#t . ,p) (#f . ,(- 1 p)))))
(define (uniformly items) (choose (map (lambda (x) (cons x (/ 1.0 (length items)))) items)))
(define (observe holds?) (weigh (if holds? 1.0 0.0)))
(define (die) (uniformly (up-to 1 6)))

(define (replicate n make)
  (if (= n 0)
      (unit '())
      (let-random ((x (make)) (xs (replicate (- n 1) make))) (unit (cons x xs)))))

(define (fold-random step state items)
  (fold-left (lambda (m item) (bind m (lambda (state) (step state item)))) (unit state) items))

(define (burglary)
  (let-random ((burglar (flip 0.1))
               (quake (flip 0.2))
               (alarm (flip (cond ((and burglar quake) 0.95) (burglar 0.9) (quake 0.3) (else 0.01))))
               (neighbour-calls (flip (if alarm 0.9 0.05)))
               (seen (observe neighbour-calls)))
              (unit (if burglar 1 0))))

(define (best-two-of-three)
  (let-random ((rolls (replicate 3 die))
               (seen (observe (> (count even? rolls) 0))))
              (unit (- (apply + rolls) (apply min rolls)))))

(define climate
  '((sun (sun . 0.7) (cloud . 0.2) (rain . 0.1))
    (cloud (sun . 0.3) (cloud . 0.4) (rain . 0.3))
    (rain (sun . 0.2) (cloud . 0.3) (rain . 0.5))))

(define habits
  '((sun (walk . 0.6) (shop . 0.3) (read . 0.1))
    (cloud (walk . 0.3) (shop . 0.4) (read . 0.3))
    (rain (walk . 0.1) (shop . 0.3) (read . 0.6))))

(define (look-up key table) (cdr (assq key table)))

(define (rainy-days)
  (let-random ((last (fold-random (lambda (state activity)
                                    (let-random ((today (choose (look-up (car state) climate)))
                                                 (seen (weigh (look-up activity (look-up today habits)))))
                                                (unit (list today (+ (cadr state) (if (eq? today 'rain) 1 0))))))
                                  '(sun 0)
                                  '(walk shop read read walk shop read walk))))
              (unit (cadr last))))

(define ladders '((3 . 11) (8 . 2) (14 . 22) (19 . 7) (24 . 16)))

(define (board-game)
  (fold-random (lambda (square turn)
                 (let-random ((roll (die)))
                             (let ((landing (min 25 (+ square roll))))
                               (unit (cond ((assv landing ladders) => cdr) (else landing))))))
               0
               (up-to 1 6)))

(define (biased-coin)
  (let-random ((tenths (uniformly (up-to 1 9)))
               (seen (fold-random (lambda (state heads?)
                                    (weigh (/ (if heads? tenths (- 10 tenths)) 10.0)))
                                  #t
                                  '(#t #t #f #t #t #t #f #t))))
              (unit tenths)))

(define (expectation model monad)
  (parameterize ((current-monad monad))
    (fold-left (lambda (sum entry) (+ sum (* (car entry) (cdr entry)))) 0 ((monad-run monad) (model)))))

(define (discrepancy seed)
  (lambda (total model)
    (let ((truth (expectation model enumeration))
          (estimate (expectation model (sampling 150 seed))))
      (+ total (exact (round (* 1000 (abs (- truth estimate)))))))))

(define models (list burglary best-two-of-three rainy-days board-game biased-coin))

(display (fold-left (lambda (total seed) (fold-left (discrepancy seed) total models)) 0 (up-to 1 rounds)))
(newline)
