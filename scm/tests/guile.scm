;;; Guile's use-modules, and (ice-9 regex).
(define (defined-early text) (string-drop text 1))
(define (string-pad text) 'mine)

(use-modules (srfi srfi-64) (ice-9 regex) (ice-9 match)
             ((srfi srfi-1) #:prefix one: #:select (last (first . head)))
             ((srfi srfi-26) #:renamer (symbol-prefix-proc 'my-))
             ((srfi srfi-111) #:hide (box?))
             ((rnrs sorting) #:version (6) #:select ((vector-sort . sorted))))

(define (bound? name) (guard (e (#t #f)) (eval name (interaction-environment)) #t))

(define (found pattern string . flags)
  (let ((match (regexp-exec (apply make-regexp pattern flags) string)))
    (and match (map (lambda (n) (match:substring match n)) (iota (match:count match))))))

(define (spans . arguments)
  (map (lambda (match) (cons (match:start match) (match:end match))) (apply list-matches arguments)))

(test-begin "guile")

(test-group "options"
  (test-equal '(1 2 3 #(1 2)) (list (one:head '(1 2)) (one:last '(1 2)) ((my-cut + 1 <>) 2) (sorted < #(2 1))))
  (test-equal '(#t #f #f #f) (map bound? '(unbox box? one:first one:fold))))

(test-group "Guile's own names take none that has a meaning"
  (test-equal '("a" "b" mine #t)
    (list (string-take "ab" 1) (defined-early "ab") (string-pad "a") (char-set? char-set:digit))))

(test-group "the longest match wins"
  (test-equal '("abc" "bc") (found "a(b|bc)" "xabc"))
  (test-equal '("ab" "ab") (found "a?(ab)?" "ab"))
  (test-equal '("λμ") (found "λ|λμ" "κλμ"))
  (test-equal '("ab" #f "ab") (found "(a)|(ab)" (string-append "ab" (make-string 5000000 #\b)))))

(test-group "brackets"
  (test-equal '("\\]-") (found "[]\\-]+" "a\\]-"))
  (test-equal '("é|'") (found "[[:alpha:]|']+" "1é|'"))
  (test-equal '("[&") (found "[[&&]+" "a[&"))
  (test-equal '("\n") (found "[^a]" "a\n")))

(test-group "flags"
  (test-equal '("a\nb") (found "^a.b$" "a\nb"))
  (test-equal '("B") (found "^b$" "a\nB\nc" regexp/newline regexp/icase))
  (test-equal '("*(aa^$" "a") (found "*(\\(a\\)\\{2\\}^$$" "*(aa^$" regexp/basic))
  (test-equal '((2 . 3)) (spans (make-regexp "^a$" regexp/newline) "a\na\na" (+ regexp/notbol regexp/noteol)))
  (test-equal #("ba" (1 . 2)) (string-match "^a" "ba" 1)))

(test-group "all the matches"
  (test-equal '((0 . 0) (1 . 3) (4 . 4)) (spans "a*" "baac"))
  (test-equal '((0 . 1)) (spans "^a" "aa"))
  (test-equal "c22b1a" (regexp-substitute/global #f "[0-9]+" "a1b22c" 'post 0 'pre))
  (test-equal "a1" (regexp-substitute/global #f "[0-9]+" "a1b22c" 'pre 0)))

(test-group "a quoted string matches itself in either syntax"
  (let ((text "^a.*[b](c|d){1}+?\\$"))
    (test-equal (list text) (found (regexp-quote text) text))
    (test-equal (list text) (found (regexp-quote text) text regexp/basic))))

(test-group "what is refused"
  (test-equal '()
    (filter (lambda (pattern) (guard (e ((error-object? e) #f)) (make-regexp pattern)))
            '("(a" "[a" "[[:nope:]]" "[z-a]" "*a" "a{2,1}" "a{" "a\\" "(a)\\1")))
  (test-error (match:substring (string-match "a" "a") 1))
  (test-error (match:start #f)))

(test-end)
