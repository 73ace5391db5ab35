;;; From POSIX's syntax of regular expressions, basic or extended and with GNU's escapes, to an SRE.
(define-library (cauda posix-syntax)
  (import (scheme base) (scheme char) (cauda syntax) (cauda primitives) (only (srfi 13) string-contains))
  (export %posix->sre)
  (begin
    (define %word-character '(or alnum "_"))

    (define (%escaped char)
      (case char
        ((#\w) %word-character)
        ((#\W) `(~ ,%word-character))
        ((#\s) 'space)
        ((#\S) '(~ space))
        ((#\b) '(or bow eow))
        ((#\B) 'nwb)
        ((#\<) 'bow)
        ((#\>) 'eow)
        ((#\`) 'bos)
        ((#\') 'eos)
        (else char)))

    (define (%named-class name)
      (case (string->symbol name)
        ((alpha upper lower alnum space graph cntrl xdigit) (string->symbol name))
        ((digit) '(/ "09"))
        ((blank) '(" \t"))
        ((punct) '(or punct symbol))
        ((print) '(or graph " "))
        (else #f)))

    ;; With `lines?`, anchors hold at each line, and neither `.` nor `[^x]` matches a newline.
    (define (%posix->sre who pattern basic? lines?)
      (define end (string-length pattern))
      (define at 0)

      (define (fail problem) (error who (string-append problem " in") pattern))

      (define (sees? text)
        (let loop ((i 0))
          (or (= i (string-length text))
              (and (< (+ at i) end) (char=? (string-ref pattern (+ at i)) (string-ref text i)) (loop (+ i 1))))))

      (define (eat! text) (and (sees? text) (begin (set! at (+ at (string-length text))) #t)))

      (define (next! problem)
        (when (= at end) (fail problem))
        (set! at (+ at 1))
        (string-ref pattern (- at 1)))

      (define (up-to! closer problem)
        (let ((start at) (stop (or (string-contains pattern closer at) (fail problem))))
          (set! at (+ stop (string-length closer)))
          (substring pattern start stop)))

      ;; In the basic syntax, most operators start with a backslash.
      (define (operator text) (if basic? (string-append "\\" text) text))

      (define (all-but sets) `(~ ,@sets ,@(if lines? '(#\newline) '())))

      (define (alternatives! nested?)
        (let loop ((branches (list (branch! nested?))))
          (if (eat! (operator "|")) (loop (cons (branch! nested?) branches)) (cons 'or (reverse branches)))))

      (define (ends-branch? nested?)
        (or (= at end) (sees? (operator "|")) (and nested? (sees? (operator ")")))))

      (define (branch! nested?)
        (let loop ((pieces '()) (first? #t))
          (cond ((ends-branch? nested?) (cons ': (reverse pieces)))
                ((and (or first? (not basic?)) (eat! "^")) (loop (cons (if lines? 'bol 'bos) pieces) #f))
                (else (loop (cons (repeated! (atom! nested?)) pieces) #f)))))

      (define (repeated! sre)
        (cond ((eat! "*") (repeated! `(* ,sre)))
              ((eat! (operator "+")) (repeated! `(+ ,sre)))
              ((eat! (operator "?")) (repeated! `(? ,sre)))
              ((eat! (operator "{"))
               (let* ((least (count!)) (range? (eat! ",")) (most (if range? (count!) least)))
                 (unless (and (eat! (operator "}")) (or least range?) (or (not most) (<= (or least 0) most)))
                   (fail "a malformed count of repetitions"))
                 (repeated! `(** ,(or least 0) ,most ,sre))))
              (else sre)))

      (define (count!)
        (let loop ((count #f))
          (let ((digit (and (< at end) (digit-value (string-ref pattern at)))))
            (cond (digit (set! at (+ at 1)) (loop (min (+ (* 10 (or count 0)) digit) 1000000000)))
                  (else count)))))

      (define (atom! nested?)
        (cond ((eat! (operator "("))
               (let ((inside (alternatives! #t)))
                 (if (eat! (operator ")")) `($ ,inside) (fail "an unclosed parenthesis"))))
              ((eat! "[") (if (eat! "^") (all-but (members!)) (cons 'or (members!))))
              ((eat! ".") (all-but '()))
              ((eat! "$") (cond ((and basic? (not (ends-branch? nested?))) #\$) (lines? 'eol) (else 'eos)))
              ((eat! "\\")
               (let ((char (next! "a backslash at the end")))
                 (if (char<=? #\1 char #\9)
                     (fail "a search takes linear time, so it cannot have the backreference")
                     (%escaped char))))
              ((and (not basic?) (memv (string-ref pattern at) '(#\* #\+ #\? #\{)))
               (fail "a repetition of nothing"))
              (else (next! ""))))

      ;; Those of a bracket expression, in which a backslash is itself, and so is a `]` that comes first.
      (define (members!)
        (let loop ((members (list (member!))))
          (if (eat! "]") members (loop (cons (member!) members)))))

      (define (member!)
        (if (eat! "[:")
            (or (%named-class (up-to! ":]" "an unclosed bracket")) (fail "an unknown class of characters"))
            (let* ((first (element!)) (last (if (and (not (sees? "-]")) (eat! "-")) (element!) first)))
              (if (char<=? first last) `(/ ,first ,last) (fail "a range that goes backwards")))))

      (define (element!)
        (let ((closer (cond ((eat! "[.") ".]") ((eat! "[=") "=]") (else #f))))
          (if closer
              (let ((name (up-to! closer "an unclosed bracket")))
                (if (= (string-length name) 1) (string-ref name 0) (fail "an unknown collating element")))
              (next! "an unclosed bracket"))))

      (alternatives! #f))))
