;;; SRFI 115: regular expressions. Primitives compile an SRE and search; this makes the results.
(define-library (srfi 115)
  (import (scheme base) (cauda syntax) (cauda primitives) (cauda lists) (cauda ranges) (cauda char-sets)
          (only (srfi 1) list-tabulate) (srfi 69)
          (only (cauda string-shapes) string-concatenate string-concatenate-reverse))
  (export regexp regexp? valid-sre? rx regexp->sre char-set->sre regexp-matches regexp-matches? regexp-search
          regexp-replace regexp-replace-all regexp-fold regexp-extract regexp-split regexp-partition
          regexp-match? regexp-match-count regexp-match-submatch regexp-match-submatch-start
          regexp-match-submatch-end regexp-match->list)
  (begin
    (define-record-type <regexp> (%regexp sre pattern names) %regexp? (sre %sre) (pattern %pattern) (names %names))

    ;; `bounds` has the start and the end of each submatch, and `names` has its name or #f.
    (define-record-type <regexp-match> (%match string bounds names) %match?
      (string %match-string) (bounds %match-bounds) (names %match-names))

    ;;; Compiling

    ;; So that an SRE that is passed to a search in a loop is compiled once.
    (define %recent (make-hash-table))
    (define %most-recent 64)

    (define (%copy sre)
      (cond ((pair? sre) (map %copy sre)) ((string? sre) (string-copy sre)) (else sre)))

    (define (%compile sre)
      (let* ((compiled (%regexp-compile sre char-set:empty #f))
             (re (%regexp (%copy sre) (car compiled) (cdr compiled))))
        (when (>= (hash-table-size %recent) %most-recent) (set! %recent (make-hash-table)))
        (hash-table-set! %recent (%sre re) re)
        re))

    (define (regexp re)
      "Compiles `re`, which is an SRE. Returns it as it is if it is already compiled.

`(regexp? (regexp '(+ numeric)))` => `#t`"
      (if (%regexp? re) re (or (hash-table-ref/default %recent re #f) (%compile re))))

    (define-syntax rx
      "Compiles the sequence of the SREs, which are quasiquoted.

`(regexp-matches? (rx (+ alpha) ,(string #\\!)) \"hi!\")` => `#t`"
      (syntax-rules ()
        ((_ sre ...) (regexp `(: sre ...)))))

    (define (regexp? object)
      "Returns whether `object` is a compiled regular expression.

`(regexp? \"a\")` => `#f`"
      (%regexp? object))

    (define (valid-sre? object)
      "Returns whether `regexp` accepts `object`.

`(valid-sre? '(** 2 \"a\"))` => `#f`"
      (guard (e ((error-object? e) #f)) (regexp? (regexp object))))

    (define (regexp->sre re)
      "Returns an SRE that matches what `re` does.

`(regexp->sre (regexp '(* \"a\")))` => `(* \"a\")`"
      (%copy (%sre (regexp re))))

    (define (char-set->sre set)
      "Returns an SRE for the character set `set`, made of ranges.

`(char-set->sre (char-set #\\a #\\b #\\c #\\x))` => `(/ \"acxx\")`"
      (unless (%char-set? set) (%wrong-type "char-set->sre" "a character set" set))
      (let ((bounds (%bounds set)))
        (list '/ (list->string (list-tabulate (vector-length bounds)
                                              (lambda (i) (integer->char (- (vector-ref bounds i) (remainder i 2)))))))))

    ;;; Searching

    (define (%end who string start end)
      (let ((end (or end (%string-size who string))))
        (%check-substring who string start end)
        end))

    (define (%search who re string start end whole?)
      (let* ((re (regexp re))
             (bounds (%regexp-search (%pattern re) string start (%end who string start end) whole?)))
        (and bounds (%match string bounds (%names re)))))

    (define (regexp-search re string (start 0) (end #f))
      "Returns the first match of `re` in `string`, or `#f`.

`(regexp-match-submatch (regexp-search '(+ numeric) \"route 66\") 0)` => `\"66\"`"
      (%search "regexp-search" re string start end #f))

    (define (regexp-matches re string (start 0) (end #f))
      "Returns the match of `re` with all of `string`, or `#f`.

`(regexp-matches '(+ numeric) \"route 66\")` => `#f`"
      (%search "regexp-matches" re string start end #t))

    (define (regexp-matches? re string (start 0) (end #f))
      "Returns whether `re` matches all of `string`.

`(regexp-matches? '(+ numeric) \"66\")` => `#t`"
      (and (%search "regexp-matches?" re string start end #t) #t))

    (define (%from match) (vector-ref (%match-bounds match) 0))
    (define (%to match) (vector-ref (%match-bounds match) 1))

    ;; Returns a procedure that gives each match in turn, and then #f.
    (define (%matches re string start end)
      (let* ((re (regexp re)) (cursor (%regexp-cursor (%pattern re) string start end #f #f)))
        (lambda ()
          (let ((bounds (%regexp-next (%pattern re) cursor)))
            (and bounds (%match string bounds (%names re)))))))

    (define (regexp-fold re kons knil string (finish (lambda (i match string result) result)) (start 0) (end #f))
      "Folds `(kons i match string result)` over the matches, where `i` is the end of the one before. Then calls
`finish` in the same way, with `#f` for the match.

`(regexp-fold 'word (lambda (i match string n) (+ n 1)) 0 \"to be or not\")` => `4`"
      (let ((next (%matches re string start (%end "regexp-fold" string start end))))
        (let loop ((i start) (result knil))
          (let ((match (next)))
            (if match (loop (%to match) (kons i match string result)) (finish i #f string result))))))

    ;; The matches that are not empty if `matches?`, and what lies around them if `gaps?`, last first.
    (define (%pieces who re string start end gaps? matches?)
      (let* ((end (%end who string start end)) (next (%matches re string start end)))
        (define (add wanted? from to pieces) (if wanted? (cons (substring string from to) pieces) pieces))
        (let loop ((i start) (pieces '()))
          (let ((match (next)))
            (cond ((not match) (add gaps? i end pieces))
                  ((= (%from match) (%to match)) (loop i pieces))
                  (else (loop (%to match)
                              (add matches? (%from match) (%to match) (add gaps? i (%from match) pieces)))))))))

    (define (regexp-extract re string (start 0) (end #f))
      "Returns the parts of `string` that match `re` and are not empty.

`(regexp-extract '(+ numeric) \"10.0.1\")` => `(\"10\" \"0\" \"1\")`"
      (reverse (%pieces "regexp-extract" re string start end #f #t)))

    (define (regexp-split re string (start 0) (end #f))
      "Returns the parts of `string` between the matches of `re` that are not empty.

`(regexp-split '(\",;\") \"a,b;\")` => `(\"a\" \"b\" \"\")`"
      (reverse (%pieces "regexp-split" re string start end #t #f)))

    (define (regexp-partition re string (start 0) (end #f))
      "Returns by turns the parts of `string` that do not match `re` and those that do.

`(regexp-partition '(+ numeric) \"a1b22\")` => `(\"a\" \"1\" \"b\" \"22\")`"
      (let ((pieces (%pieces "regexp-partition" re string start end #t #t)))
        (reverse (if (and (string=? (car pieces) "") (pair? (cdr pieces))) (cdr pieces) pieces))))

    ;;; Replacing

    (define (%substitute substitution match start end)
      (cond ((string? substitution) substitution)
            ((procedure? substitution) (substitution match))
            ((list? substitution)
             (string-concatenate (map (lambda (part) (%substitute part match start end)) substitution)))
            ((eq? substitution 'pre) (substring (%match-string match) start (%from match)))
            ((eq? substitution 'post) (substring (%match-string match) (%to match) end))
            (else (or (regexp-match-submatch match substitution) ""))))

    (define (regexp-replace re string substitution (start 0) (end #f) (count 0))
      "Returns `string` with the first match of `re` replaced, or the one after `count` others. `substitution` is
a string, the number or name of a submatch, `pre`, `post`, a procedure of the match, or a list of these.

`(regexp-replace '(: ($ word) \" \" ($ word)) \"hello world\" '(2 \" \" 1))` => `\"world hello\"`"
      (%check-natural "regexp-replace" count)
      (let* ((end (%end "regexp-replace" string start end)) (next (%matches re string start end)))
        (let loop ((match (next)) (count count))
          (cond ((not match) (substring string start end))
                ((> count 0) (loop (next) (- count 1)))
                (else (%substitute (list 'pre substitution 'post) match start end))))))

    (define (regexp-replace-all re string substitution (start 0) (end #f))
      "Like `regexp-replace`, but replaces every match.

`(regexp-replace-all '(+ space) \"a b  c\" \"-\")` => `\"a-b-c\"`"
      (let ((end (%end "regexp-replace-all" string start end)))
        (regexp-fold re
                     (lambda (i match string pieces)
                       (cons (%substitute substitution match start end) (cons (substring string i (%from match)) pieces)))
                     '()
                     string
                     (lambda (i match string pieces) (string-concatenate-reverse pieces (substring string i end)))
                     start
                     end)))

    ;;; Matches

    (define (regexp-match? object)
      "Returns whether `object` is a match.

`(regexp-match? (regexp-search \"a\" \"cat\"))` => `#t`"
      (%match? object))

    (define (%names-of who match)
      (if (%match? match) (%match-names match) (%wrong-type who "a match" match)))

    (define (regexp-match-count match)
      "Returns how many submatches the pattern of `match` has, not counting the whole match.

`(regexp-match-count (regexp-search '($ \"a\") \"cat\"))` => `1`"
      (- (vector-length (%names-of "regexp-match-count" match)) 1))

    ;; Where the bounds of `field` are. Of the submatches with one name, the first that matched counts.
    (define (%slot who match field)
      (let* ((names (%names-of who match)) (count (vector-length names)))
        (if (and (exact-integer? field) (<= 0 field) (< field count))
            (* 2 field)
            (let loop ((i 0) (unmatched #f))
              (cond ((= i count) (or unmatched (%wrong-type who "the number or the name of a submatch" field)))
                    ((not (and field (eq? (vector-ref names i) field))) (loop (+ i 1) unmatched))
                    ((vector-ref (%match-bounds match) (* 2 i)) (* 2 i))
                    (else (loop (+ i 1) (* 2 i))))))))

    (define (regexp-match-submatch match field)
      "Returns the text of the submatch with the number or name `field`, or `#f` if it took no part. Number 0 is
the whole match.

`(regexp-match-submatch (regexp-search '(: (-> n (+ num)) \"%\") \"up 12%\") 'n)` => `\"12\"`"
      (let* ((slot (%slot "regexp-match-submatch" match field))
             (start (vector-ref (%match-bounds match) slot)))
        (and start (substring (%match-string match) start (vector-ref (%match-bounds match) (+ slot 1))))))

    (define (regexp-match-submatch-start match field)
      "Returns the index at which the submatch `field` starts, or `#f`.

`(regexp-match-submatch-start (regexp-search \"a\" \"cat\") 0)` => `1`"
      (let ((slot (%slot "regexp-match-submatch-start" match field)))
        (vector-ref (%match-bounds match) slot)))

    (define (regexp-match-submatch-end match field)
      "Returns the index just after the submatch `field`, or `#f`.

`(regexp-match-submatch-end (regexp-search \"a\" \"cat\") 0)` => `2`"
      (let ((slot (%slot "regexp-match-submatch-end" match field)))
        (vector-ref (%match-bounds match) (+ slot 1))))

    (define (regexp-match->list match)
      "Returns the text of the whole match, and then that of each submatch or `#f`.

`(regexp-match->list (regexp-search '(: ($ \"a\") (? ($ \"b\"))) \"cat\"))` => `(\"a\" \"a\" #f)`"
      (list-tabulate (vector-length (%names-of "regexp-match->list" match))
                     (lambda (i) (regexp-match-submatch match i))))))
