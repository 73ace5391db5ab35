;;; `eq?`, `eqv?` and `equal?`: R7RS 6.1.
(import (scheme base) (srfi 64))

(define-record-type box (make-box content) box? (content box-content))

(define (ring . items)
  (set-cdr! (list-tail items (- (length items) 1)) items)
  items)

(define (nest depth wrap core)
  (if (= depth 0) core (nest (- depth 1) wrap (wrap core))))

;; What `eq?`, `eqv?` and `equal?` say.
(define (verdicts a b) (list (eq? a b) (eqv? a b) (equal? a b)))

(test-begin "equivalence")

(test-group "an object is itself"
  (for-each (lambda (object) (test-equal '(#t #t #t) (verdicts object object)))
            (list 'a '() #t #\a 7 "s" (list 1) (vector 1) (bytevector 1) car (make-box 1))))

(test-group "different objects"
  (test-equal '(#f #f #f) (verdicts 'a 'b))
  (test-equal '(#f #f #f) (verdicts #f '()))
  (test-equal '(#f #f #f) (verdicts 'a "a"))
  (test-equal '(#f #f #f) (verdicts (list 1) (vector 1)))
  (test-equal '(#f #f #f) (verdicts (string #\a) (bytevector 97)))
  (test-equal '(#f #f #f) (verdicts (make-box 1) (make-box 1))))

(test-group "same contents"
  (test-equal '(#f #f #t) (verdicts (list 1 2) (list 1 2)))
  (test-equal '(#f #f #t) (verdicts (vector 1) (vector 1)))
  (test-equal '(#f #f #t) (verdicts (string #\a) (string #\a)))
  (test-equal '(#f #f #t) (verdicts (bytevector 1) (bytevector 1))))

(test-group "numbers"
  (for-each (lambda (text)
              (test-equal text '(#t #t) (cdr (verdicts (string->number text) (string->number text)))))
            '("1.5" "1e300" "1152921504606846976" "100000000000000000000" "1/3" "1+2i" "+nan.0"))
  (test-assert (not (eqv? 2 2.0)))
  (test-assert (not (equal? 1/2 0.5)))
  (test-assert (not (eqv? 0.0 -0.0))))

(test-group "equal? finds a difference anywhere"
  (define (sample a b c d) (list a (vector 1 (cons b "s") (vector) c) (bytevector 1) 1e300 d))
  (test-assert (equal? (sample 1 2 3 4) (sample 1 2 3 4)))
  (for-each (lambda (other) (test-assert (not (equal? (sample 1 2 3 4) other))))
            (list (sample 0 2 3 4) (sample 1 0 3 4) (sample 1 2 0 4) (sample 1 2 3 0)))
  (test-assert (not (equal? '(1 2) '(1 2 3))))
  (test-assert (not (equal? #(1 2) #(1 2 3))))
  (test-assert (not (equal? "ab" "abc")))
  (test-assert (not (equal? #u8(1 2) #u8(1 3))))
  (test-assert (not (equal? (make-string 1000 #\a) (string-append (make-string 999 #\a) "b")))))

(test-group "strings are equal however they are stored"
  (define once-wide (string #\λ #\b))
  (test-assert (equal? once-wide "λb"))
  (string-set! once-wide 0 #\a)
  (test-assert (equal? once-wide "ab"))
  (test-assert (not (equal? "ac" once-wide))))

(test-group "circular data"
  (define (own-vector tag) (let ((v (vector #f tag))) (vector-set! v 0 v) v))
  (define (tangle) (let ((p (list 0))) (set-car! p p) (set-cdr! p p) p))
  (define (zeros count) (apply ring (make-list count 0)))
  (test-assert (equal? (ring 1 2) (ring 1 2 1 2)))
  (test-assert (not (equal? (ring 1 2) (ring 1 2 1))))
  (test-assert (equal? (zeros 1009) (zeros 2003)))
  (test-assert (not (equal? (zeros 7) (append (make-list 5000 0) (ring 1)))))
  (test-assert (equal? (own-vector "s") (own-vector "s")))
  (test-assert (not (equal? (own-vector 1) (own-vector 2))))
  (test-assert (equal? (tangle) (tangle))))

(test-group "deep and shared data"
  (define (twice x) (cons x x))
  (test-assert (equal? (nest 3000 list 'a) (nest 3000 list 'a)))
  (test-assert (not (equal? (nest 3000 vector 'a) (nest 3000 vector 'b))))
  (test-assert "2^200 paths" (equal? (nest 200 twice "a") (nest 200 twice "a")))
  (test-assert (not (equal? (cons (nest 200 twice "a") 1) (cons (nest 200 twice "a") 2)))))

(test-end "equivalence")

(test-group "NaNs of either sign are alike"
  (define (alike? a b) (list (if (eqv? a b) 1 0) (if (equal? a b) 1 0) (if (memv a (list b)) 1 0)))
  (test-equal '(1 1 1) (alike? +nan.0 (- +nan.0))))
