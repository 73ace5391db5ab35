;;; Monad transformers: a bank's transactions are run in a stack of environment, state, log and
;;; failure, and trees are labelled and grown in the state monad.
(import (scheme base) (scheme cxr) (scheme write))

(define rounds 7750)

(define (foldl f acc items)
  (if (null? items) acc (foldl f (f acc (car items)) (cdr items))))

(define-record-type monad (make-monad return bind) monad? (return return-of) (bind bind-of))
(define-record-type left (make-left reason) left? (reason left-reason))

(define-syntax do-in
  (syntax-rules (<-)
    ((_ m last) last)
    ((_ m (name <- action) more ...) ((bind-of m) action (lambda (name) (do-in m more ...))))
    ((_ m action more ...) ((bind-of m) action (lambda (ignored) (do-in m more ...))))))

(define (return m x) ((return-of m) x))
(define identity (make-monad (lambda (x) x) (lambda (x f) (f x))))

(define (state-over m)
  (make-monad (lambda (x) (lambda (s) (return m (cons x s))))
              (lambda (action f) (lambda (s) (do-in m (result <- (action s)) ((f (car result)) (cdr result)))))))

(define (either-over m)
  (make-monad (lambda (x) (return m x))
              (lambda (action f) (do-in m (x <- action) (if (left? x) (return m x) (f x))))))

(define (reader-over m)
  (make-monad (lambda (x) (lambda (env) (return m x)))
              (lambda (action f) (lambda (env) (do-in m (x <- (action env)) ((f x) env))))))

(define writer
  (make-monad (lambda (x) (list x))
              (lambda (action f)
                (let ((next (f (car action))))
                  (cons (car next) (append (cdr action) (cdr next)))))))

(define (map-in m f items)
  (if (null? items)
      (return m '())
      (do-in m (x <- (f (car items))) (xs <- (map-in m f (cdr items))) (return m (cons x xs)))))

(define (when-in m test action) (if test action (return m #f)))

(define state (state-over identity))
(define (modify f) (lambda (s) (cons s (f s))))
(define (evaluate action s) (car (action s)))

(define (random n)
  (do-in state
         (seed <- (modify (lambda (seed) (modulo (+ (* seed 1103515245) 12345) 2147483648))))
         (return state (modulo (quotient seed 256) n))))

(define (one-of items) (do-in state (i <- (random (length items))) (return state (list-ref items i))))
(define (times n action) (map-in state (lambda (action) action) (make-list n action)))

(define (grow depth)
  (do-in state
         (width <- (random (if (= depth 0) 1 4)))
         (if (and (= width 0) (< depth 4))
             (one-of '(ash beech cedar elm fir hazel larch oak pine yew))
             (map-in state grow (make-list (+ width 1) (- depth 1))))))

(define (label tree)
  (if (symbol? tree)
      (do-in state
             (seen <- (modify (lambda (seen) (if (memq tree seen) seen (cons tree seen)))))
             (return state (length (cond ((memq tree seen) => cdr) (else seen)))))
      (map-in state label tree)))

(define (tree-sum tree) (if (number? tree) tree (foldl + 1 (map tree-sum tree))))

;; The bank's monad reads its rules, may fail, changes the accounts and writes a log.
(define logged-state (state-over writer))
(define fallible (either-over logged-state))
(define bank (reader-over fallible))

(define (rule name) (lambda (rules) (return fallible (cdr (assq name rules)))))
(define (refuse . reason) (lambda (rules) (return logged-state (make-left reason))))
(define (note . words) (lambda (rules) (lambda (accounts) (list (cons #t accounts) words))))
(define (update f) (lambda (rules) (lambda (accounts) (return writer (cons accounts (f accounts))))))
(define snapshot (update (lambda (accounts) accounts)))

(define (with-rule name value action) (lambda (rules) (action (cons (cons name value) rules))))

(define (catch action handler)
  (lambda (rules)
    (do-in logged-state
           (x <- (action rules))
           (if (left? x) ((handler (left-reason x)) rules) (return logged-state x)))))

(define (atomically action)
  (do-in bank
         (before <- snapshot)
         (catch action
                (lambda (reason)
                  (do-in bank (update (lambda (ignored) before)) (apply note 'refused reason) (return bank #f))))))

(define (alist-set key value alist)
  (if (eq? key (caar alist))
      (cons (cons key value) (cdr alist))
      (cons (car alist) (alist-set key value (cdr alist)))))

(define (balance name)
  (do-in bank
         (accounts <- snapshot)
         (cond ((assq name accounts) => (lambda (entry) (return bank (cdr entry))))
               (else (refuse 'unknown name)))))

(define (deposit name amount)
  (do-in bank
         (old <- (balance name))
         (update (lambda (accounts) (alist-set name (+ old amount) accounts)))))

(define (withdraw name amount)
  (do-in bank
         (old <- (balance name))
         (overdraft <- (rule 'overdraft))
         (when-in bank (< (+ old overdraft) amount) (refuse 'funds name amount))
         (deposit name (- amount))))

(define (transfer from to amount)
  (do-in bank
         (fee <- (rule 'fee))
         (withdraw from (+ amount fee))
         (deposit to amount)
         (deposit 'house fee)
         (when-in bank (> amount 80) (note 'large from to amount))
         (return bank #t)))

(define customers '(ann bob cat dan eve))

(define (perform order)
  (atomically
   (case (car order)
     ((pay) (apply transfer (cdr order)))
     ((urgent) (with-rule 'overdraft 200 (with-rule 'fee 9 (apply transfer (cdr order)))))
     ((share)
      (map-in bank (lambda (to) (transfer (cadr order) to (quotient (cadddr order) 5))) customers))
     (else (deposit (cadr order) (cadddr order))))))

(define some-order
  (do-in state
         (kind <- (one-of '(pay pay pay urgent share wage)))
         (from <- (one-of customers))
         (to <- (one-of (cons 'nobody customers)))
         (amount <- (random 120))
         (return state (list kind from to amount))))

(define (run-day orders)
  (let* ((accounts (map (lambda (name) (cons name 100)) (cons 'house customers)))
         (outcome (((map-in bank perform orders) '((fee . 2) (overdraft . 20))) accounts))
         (log (cdr outcome)))
    (foldl (lambda (sum account) (+ (* 2 sum) (cdr account))) (length log) (cdar outcome))))

(define one-round
  (do-in state
         (orders <- (times 60 some-order))
         (tree <- (grow 5))
         (return state (+ (run-day orders) (tree-sum (evaluate (label tree) '()))))))

(let loop ((i 0) (seed 11) (checksum 0))
  (if (= i rounds)
      (begin (display checksum) (newline))
      (let ((result (one-round seed)))
        (loop (+ i 1) (cdr result) (+ checksum (car result))))))
