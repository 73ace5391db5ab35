;;; Guile's name for SRFI 8.
(define-library (ice-9 receive)
  (import (srfi 8))
  (export receive))
