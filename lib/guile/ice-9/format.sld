;;; Guile's name for `format`, which here has the directives of SRFI 48.
(define-library (ice-9 format)
  (import (srfi 48))
  (export format))
