(cond-expand (cauda (import (cauda prompts)))
             (else (import (only (scheme base) guard raise-continuable))))

(define level (make-parameter 1))
(define saved (vector #f #f #f))
(define turn 0)
(define digest 0)
;; Each jump that could lead to another spends some of this, so every program ends.
(define fuel 0)

(define (spend!) (and (> fuel 0) (begin (set! fuel (- fuel 1)) #t)))
(define (mix a b) (modulo (+ (* a 31) b) 1009))
(define (other-mix a b) (modulo (+ a (* b 17)) 1013))
;; An operand may assign `mix`, and Schemes differ on whether the operator is evaluated before it.
(define-syntax mixed (syntax-rules () ((_ a b) (let ((value b)) (mix a value)))))
(define (note! n) (set! digest (modulo (+ (* digest 33) n) 1000003)))

(define (re-enter slot n)
  (let ((k (vector-ref saved slot)))
    (if (and k (spend!)) (k n) n)))

(define (twice result)
  (cond ((not (pair? result)) result)
        ((spend!) ((car result) (+ (cdr result) 1)))
        (else (cdr result))))

(define (deep frames thunk)
  (if (= frames 0) (thunk) (mixed frames (deep (- frames 1) thunk))))

(define (walk frames visit yield)
  (if (= frames 0) (visit) (begin (walk (- frames 1) visit yield) (when (< frames 4) (yield frames))))
  frames)

;; Runs `produce` as a coroutine, and mixes all that it yields.
(define (drain produce)
  (define return #f)
  (define resume (lambda (ignored) (produce yield) (return #f)))
  (define (yield item) (call/cc (lambda (k) (set! resume k) (return item))))
  (let next ((total 0))
    (let ((item (call/cc (lambda (k) (set! return k) (resume 1)))))
      (if item (next (mixed total item)) total))))

(define (under tag thunk)
  (call-with-prompt tag thunk (lambda (k n) (mixed 5 (under tag (lambda () (k (+ n 1))))))))

(define (run-all procedures)
  (for-each (lambda (procedure)
              (do ((i 0 (+ i 1))) ((= i 40))
                (set! turn i)
                (set! fuel 10)
                (vector-fill! saved #f)
                (note! (with-exception-handler
                        (lambda (n) (+ n (level)))
                        (lambda () (under 'red (lambda () (under 'blue (lambda () (procedure i)))))))))
              (write digest)
              (newline))
            procedures))
