;;; SRFI 115, and the usual syntax.
(import (scheme base) (only (srfi 1) filter list-tabulate) (srfi 14) (srfi 27) (srfi 64) (srfi 115) (cauda regexp))

(define (found re string . range)
  (let ((match (apply regexp-search re string range))) (and match (regexp-match->list match))))

(test-begin "regular expressions")

(test-group "indexes count characters, however a string is stored"
  (for-each (lambda (letter)
              (let ((match (regexp-search '(: ($ (+ alpha)) "=" (-> n (+ num))) (string #\- letter letter #\= #\7))))
                (test-equal (list 1 3 4 (string letter letter))
                  (list (regexp-match-submatch-start match 0) (regexp-match-submatch-end match 1)
                        (regexp-match-submatch-start match 'n) (regexp-match-submatch match 1))))
              (test-equal (string #\| letter #\| letter #\|) (regexp-replace-all "" (string letter letter) "|"))
              (test-equal (list (string letter #\x) "y") (regexp-extract 'word (string letter #\x #\space #\y))))
            '(#\a #\é #\λ #\x10400)))

(test-group "anchors"
  (test-equal '("b") (found '(: bos "b" eos) "abc" 1 2))
  (test-equal '("a" "b" "c") (regexp-extract '(: bol alpha eol) "a\r\nb\rc\n"))
  (test-assert (regexp-matches? '(or "a" "ab") "ab"))
  (test-equal '("a") (found '(or "a" "ab") "ab")))

(test-group "sets"
  (test-equal '("xyz") (found '(+ (- (/ "az") ("aeiou"))) "axyze"))
  (test-equal #f (found '(w/nocase (~ ("Aab"))) "B"))
  (test-equal '("É") (found '(w/nocase "é") "É"))
  (test-equal #f (found '(w/ascii (w/nocase "é")) "É"))
  (test-equal '("λμ") (found `(+ ,(char-set #\λ #\μ)) "κλμν"))
  (test-assert (regexp-matches? (char-set->sre char-set:full) "\x10FFFF;"))
  (test-equal '("e\x301;" "\r\n" "x") (regexp-extract 'grapheme "e\x301;\r\nx")))

(test-group "submatches"
  (test-equal '("b" #f "b") (found '(or ($ "λ") ($ "b")) "b"))
  (test-equal '("b" #f "b") (found '(: (= 0 ($ "a")) ($ "b")) "b"))
  (test-equal "b" (regexp-match-submatch (regexp-search '(or (-> x "a") (-> x "b")) "b") 'x))
  (test-error (regexp-match-submatch (regexp-search "a" "a") 1))
  (test-equal "<1>b<22>" (regexp-replace-all '($ (+ num)) "a1b22" '("<" 1 ">") 1)))

(test-group "what is refused"
  (let ((ring (list ':)) (nest (list '* "a")))
    (set-cdr! ring ring)
    (set-car! (cdr nest) nest)
    (test-equal '() (filter valid-sre? (list ring nest 5 'unknown '(** 2 1 "a") '(/ "a") '(~ "ab") '(backref 1)
                                             '(look-ahead "a") '(= 100000 (= 100000 "a")))))))

(test-group "a changed SRE is compiled again"
  (let ((sre (string #\a)))
    (found sre "a")
    (string-set! sre 0 #\b)
    (test-equal '("b") (found sre "ab"))))

(test-group "nested repetition does not backtrack"
  (test-equal #f (found '(: (+ (+ "a")) "b") (make-string 10000 #\a))))

(test-group "the edges of graphemes"
  (test-equal #f (found '(: "e" eog) "e\x301;"))
  (test-equal '("e") (found '(w/ascii "e" eog) "e\x301;"))
  (test-equal '("\x301;") (found '(: bog any eog) "e\x301;" 1))
  (test-equal "|a|\r\n|b|" (regexp-replace-all 'bog "a\r\nb" "|"))
  (test-equal '("\x1F1EB;\x1F1F7;" "\x1F1EE;\x1F1F9;")
    (regexp-extract '(: bog (*? any) any eog) "\x1F1EB;\x1F1F7;\x1F1EE;\x1F1F9;")))

(define random
  (let ((source (make-random-source)))
    (random-source-pseudo-randomize! source 1 1)
    (random-source-make-integers source)))

(define (pick . choices) (list-ref choices (random (length choices))))

(define (random-sre depth)
  (if (zero? depth)
      (pick "a" "b" "λ" 'any '("ab") 'bow 'eow 'bol 'eos)
      (cons (pick ': ': 'or '$ '$ '+ '? '??) (list-tabulate (+ (random 2) 1) (lambda (i) (random-sre (- depth 1)))))))

(define (all-found re string)
  (regexp-fold re (lambda (i match string all) (cons (cons i (regexp-match->list match)) all)) '() string))

(test-group "an optional bog, which needs another engine, changes no match"
  (define (differs? sre)
    (let ((text (list->string (list-tabulate 8 (lambda (i) (pick #\a #\a #\b #\λ #\space #\newline))))))
      (not (equal? (all-found sre text) (all-found `(: (? bog) ,sre) text)))))
  (test-equal '() (filter differs? (list-tabulate 100 (lambda (i) (random-sre 3))))))

(test-group "a long text gives what a short one does"
  (for-each (lambda (filler)
              (let ((text (string-append (make-string 1000000 filler) " ab=12 " (make-string 1000000 filler))))
                (test-equal '("ab=12" "ab" "12") (found '(: bow ($ (+ alpha)) "=" ($ (+ num))) text))
                (test-equal '("12") (found '(+ num) text))
                (test-equal #f (found '(: num alpha) text))
                (test-equal 1000004 (regexp-match-submatch-start (regexp-matches '(: (*? any) ($ (+ num)) (* any)) text) 1))))
            '(#\- #\x2014)))

(test-group "the usual syntax"
  (test-equal '("Key = 12" "Key" "12") (found (string->regexp "(?i)\\b(key)\\s*=\\s*(?<n>\\d+?)$") "a Key = 12"))
  (test-error (string->regexp "(a")))

(test-end)
