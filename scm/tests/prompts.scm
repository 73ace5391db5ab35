;;; Delimited control, coroutine generators, and continuations that outlive their frames.
(import (scheme base) (srfi 1) (srfi 64) (srfi 157) (srfi 158) (cauda prompts)
        (only (cauda) stack-depth recursion-limit))

(define level (make-parameter 'outside))
(define (at-depth depth thunk) (if (= depth 0) (thunk) (car (list (at-depth (- depth 1) thunk)))))
(define (suspend thunk) (call-with-prompt 'tag thunk (lambda (k) k)))

(test-group "prompts"
  (test-equal 3 (call-with-prompt 'tag (lambda () 3) list))
  (test-equal '(1 2) (call-with-values (lambda () (call-with-prompt 'tag (lambda () (values 1 2)) list)) list))
  (test-equal "an abort passes other prompts, and they come back"
    '(inner 6)
    (call-with-prompt 'outer
                      (lambda ()
                        (call-with-prompt 'inner
                                          (lambda () (abort-to-prompt 'inner (* 2 (abort-to-prompt 'outer))))
                                          (lambda (k n) (list 'inner n))))
                      (lambda (k) (k 3))))
  (test-equal "several values go back in"
    '(1 2)
    ((suspend (lambda () (call-with-values (lambda () (abort-to-prompt 'tag)) list))) 1 2))
  (test-error (abort-to-prompt 'missing))
  (test-error (shift k 1))
  (test-equal '(1 2 3) (reset (for-each (lambda (n) (shift k (cons n (k #f)))) '(1 2 3)) '()))
  (test-equal "map may be returned into again"
    '((1 a 3) (1 b 3))
    (reset (map (lambda (n) (if (= n 2) (shift k (list (k 'a) (k 'b))) n)) '(1 2 3)))))

(test-group "what a continuation takes along"
  (let ((k (parameterize ((level 'left-behind))
             (suspend (lambda () (abort-to-prompt 'tag) (level))))))
    (test-equal 'caller (parameterize ((level 'caller)) (k))))
  (let ((k (suspend (lambda () (parameterize ((level 'own)) (abort-to-prompt 'tag) (level))))))
    (test-equal 'own (parameterize ((level 'caller)) (k))))
  (let ((k (suspend (lambda () (guard (e ((number? e) (* e 2))) (raise (abort-to-prompt 'tag)))))))
    (test-equal '(2 4) (list (k 1) (k 2)))
    (test-equal '(caller text) (guard (e (#t (list 'caller e))) (k 'text))))
  (let* ((log '())
         (note (lambda (event) (lambda () (set! log (cons event log)))))
         (k (suspend (lambda () (dynamic-wind (note 'in) (lambda () (abort-to-prompt 'tag)) (note 'out))))))
    (k 1)
    (test-equal '(in out in out) (reverse log))))

(test-group "space and limits"
  (define (depth-after turns)
    (let resume ((go (lambda () (do ((i 0 (+ i 1))) ((= i turns) (stack-depth)) (abort-to-prompt 'tag)))))
      (call-with-prompt 'tag go resume)))
  (define (depth-after-captures turns)
    (if (= turns 0)
        (stack-depth)
        (call/cc (lambda (k) (parameterize ((level turns)) (depth-after-captures (- turns 1)))))))
  (test-equal (depth-after 1) (depth-after 10000))
  (test-equal (depth-after-captures 1) (depth-after-captures 10000))
  (test-equal "frames beyond a prompt count"
    10
    (let* ((deep (at-depth 10 (lambda () (reset (stack-depth))))) (shallow (at-depth 0 (lambda () (reset (stack-depth))))))
      (- deep shallow)))
  (test-error (parameterize ((recursion-limit 500)) (let nest () (reset (nest))))))

(test-group "coroutine generators"
  (let ((next (make-coroutine-generator (lambda (yield) (yield (level)) (yield (level))))))
    (test-equal 'first (parameterize ((level 'first)) (next)))
    (test-equal 'second (parameterize ((level 'second)) (next))))
  (test-equal "an early exit inside one returns to its present consumer"
    '(1 2 after)
    (let ((next (make-coroutine-generator
                 (lambda (yield)
                   (call/cc (lambda (stop) (yield 1) (yield 2) (stop #f) (yield 3)))
                   (yield 'after)))))
      (let* ((a (next)) (b (at-depth 3 next)) (c (at-depth 5 next)))
        (list a b c))))
  (test-equal "an inner one may yield for an outer"
    '(a 1 b)
    (generator->list
     (make-coroutine-generator
      (lambda (outer)
        (generator-for-each outer (make-coroutine-generator (lambda (inner) (outer 'a) (inner 1) (outer 'b)))))))))

(test-group "continuation marks"
  (define (marked key value thunk) (car (list (with-continuation-mark key value (thunk)))))
  (define (marks key) (continuation-mark-set->list (current-continuation-marks) key))
  (define (first-mark key) (continuation-mark-set-first (current-continuation-marks) key 'none))
  (define inside
    (marked 'a 'then (lambda () (suspend (lambda () (marked 'b 'inside (lambda () ((abort-to-prompt 'tag)))))))))
  (define (report) (list (marks 'a) (marks 'b) (first-mark 'a)))
  (test-equal '(() (inside) none) (inside report))
  (test-equal "a dropped part sees the marks of its caller"
    '((now) (inside) now)
    (marked 'a 'now (lambda () (inside report))))
  (test-equal "and may be within itself"
    '((2 1) (inside inside) 2)
    (marked 'a 1 (lambda () (inside (lambda () (marked 'a 2 (lambda () (inside report))))))))
  (test-equal "a set keeps the marks that were outside its prompts"
    '(2 1)
    (continuation-mark-set->list
     (marked 'a 1 (lambda () (reset (reset (marked 'a 2 (lambda () (reset (current-continuation-marks))))))))
     'a))
  (test-equal "a mark outside a prompt is not that of the frame inside"
    '(none (2 1))
    (with-continuation-mark 'a 1
      (reset (call-with-immediate-continuation-mark
              'a (lambda (own) (with-continuation-mark 'a 2 (list own (marks 'a)))) 'none))))
  (test-equal "each item is made under the marks of whoever asks for it"
    '((own 1) (own 2))
    (let ((next (make-coroutine-generator
                 (lambda (yield) (marked 'a 'own (lambda () (yield (marks 'a)) (yield (marks 'a))))))))
      (let ((first (marked 'a 1 next)))
        (list first (marked 'a 2 next))))))

(test-group "a continuation outlives its frames"
  (define (count-returns capture depth)
    (let* ((returns 0) (k (at-depth depth capture)))
      (set! returns (+ returns 1))
      (if (< returns 3) ((car k) k) returns)))
  (define kept #f)
  (define captures
    (list (lambda () (call/cc list))
          (lambda () (call/cc (lambda (k) (k (list k)))))
          (lambda () (call/cc (lambda (k) (set! kept k) 0)) (list kept))
          (lambda () (call/cc (lambda (outer) (+ 1 (call/cc (lambda (inner) (outer (list outer))))))))
          (lambda () (list (vector-ref (let ((v (call/cc (lambda (k) (make-vector 10000 k)))))
                                         (if (vector? v) v (vector (car v))))
                                       0)))
          (lambda () (guard (e (#t e)) (call/cc (lambda (k) (raise (list k))))))))
  (for-each (lambda (depth)
              (test-equal (make-list 6 3) (map (lambda (capture) (count-returns capture depth)) captures)))
            '(0 5 100 5000)))
