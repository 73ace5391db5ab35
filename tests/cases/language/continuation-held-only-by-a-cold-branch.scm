;;; Hot code leaves the last branch out, so only the state that it leaves to holds `k`, after `call/cc` has
;;; returned. The assignment keeps that state from being an earlier one.
(import (scheme base) (scheme write))

(define arrivals 0)

(define (capture keep?) (call/cc (lambda (k) (if keep? k #f))))

(define (try again?)
  ;; Most captures must be dropped, or all would be given their frames at once.
  (capture #f)
  (capture #f)
  (capture #f)
  (let ((k (capture #t)))
    (set! arrivals (+ arrivals 1))
    (cond ((not again?) 'once)
          ((procedure? k) (k 'twice))
          (else k))))

(do ((i 0 (+ i 1))) ((= i 200000)) (try #f))
(write (try #t))
(write-char #\space)
(write arrivals)
(newline)
