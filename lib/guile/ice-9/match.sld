;;; Guile's name for pattern matching.
(define-library (ice-9 match)
  (import (cauda syntax) (cauda match))
  (export match match-lambda match-lambda* match-let match-let*))
