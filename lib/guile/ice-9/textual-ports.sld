;;; Guile's name for R6RS's procedures on text.
(define-library (ice-9 textual-ports)
  (import (rnrs io ports))
  (export get-char get-line get-string-all get-string-n get-string-n! lookahead-char put-char put-string))
