;;; Guile's home of `read-line`.
(define-library (ice-9 rdelim)
  (import (scheme base))
  (export read-line))
