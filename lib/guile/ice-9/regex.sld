;;; Guile's regular expressions: POSIX's syntax and its longest match, on the engine of SRFI 115.
;;;
;;; A match is a vector of the string and of a pair of indexes for each submatch, as in Guile.
(define-library (ice-9 regex)
  (import (scheme base) (scheme lazy) (scheme write) (cauda syntax) (cauda primitives) (cauda lists) (cauda ranges)
          (cauda ports) (cauda char-sets) (cauda posix-syntax) (srfi 69))
  (export make-regexp regexp? regexp-exec regexp/basic regexp/extended regexp/icase regexp/newline
          regexp/notbol regexp/noteol string-match fold-matches list-matches regexp-quote regexp-substitute
          regexp-substitute/global regexp-match? match:count match:string match:start match:end
          match:substring match:prefix match:suffix)
  (begin
    ;;; Compiling

    (define regexp/basic
      (begin "The flag for POSIX's basic syntax, in which most operators start with a backslash.

`(match:substring (regexp-exec (make-regexp \"a+\" regexp/basic) \"aa+\"))` => `\"a+\"`"
             0))

    (define regexp/extended
      (begin "The flag for POSIX's extended syntax, which is the default.

`(match:substring (regexp-exec (make-regexp \"a+\" regexp/extended) \"aa+\"))` => `\"aa\"`"
             1))

    (define regexp/icase
      (begin "The flag that has `make-regexp` ignore case.

`(match:substring (regexp-exec (make-regexp \"a\" regexp/icase) \"CAT\"))` => `\"A\"`"
             2))

    (define regexp/newline
      (begin "The flag with which `^` and `$` match at each line, and neither `.` nor `[^x]` matches a newline.

`(match:substring (regexp-exec (make-regexp \"^b.*\" regexp/newline) \"a\\nbc\\nd\"))` => `\"bc\"`"
             4))

    (define regexp/notbol
      (begin "The flag that tells a search that it does not start at the beginning of a line.

`(regexp-exec (make-regexp \"^a\") \"a\" 0 regexp/notbol)` => `#f`"
             1))

    (define regexp/noteol
      (begin "The flag that tells a search that the string does not end at the end of a line.

`(regexp-exec (make-regexp \"a$\") \"a\" 0 regexp/noteol)` => `#f`"
             2))

    (define-record-type <regexp> (%regexp source pattern) %regexp? (source %source) (pattern %pattern))

    (define (%has? flags flag) (not (zero? (bitwise-and flags flag))))

    (define (%compile who pattern flags)
      (unless (string? pattern) (%wrong-type who "a string" pattern))
      (let* ((all (apply bitwise-ior flags))
             (sre (%posix->sre (string->symbol who) pattern (memv regexp/basic flags) (%has? all regexp/newline)))
             (compiled (%regexp-compile (if (%has? all regexp/icase) (list 'w/nocase sre) sre) char-set:empty #t)))
        (%regexp (string-copy pattern) (car compiled))))

    (define (make-regexp pattern . flags)
      "Compiles `pattern`, which is in POSIX's syntax. The flags are `regexp/icase`, `regexp/newline` and
`regexp/basic`.

`(regexp? (make-regexp \"[[:digit:]]+\"))` => `#t`"
      (%compile "make-regexp" pattern flags))

    (define (regexp? object)
      "Returns whether `object` came from `make-regexp`.

`(regexp? \"a\")` => `#f`"
      (%regexp? object))

    ;; So that a string that is passed to a search in a loop is compiled once.
    (define %recent (make-hash-table))
    (define %most-recent 64)

    (define (%pattern-of who re)
      (%pattern (cond ((%regexp? re) re)
                      ((hash-table-ref/default %recent re #f))
                      (else (let ((compiled (%compile who re '())))
                              (when (>= (hash-table-size %recent) %most-recent) (set! %recent (make-hash-table)))
                              (hash-table-set! %recent (%source compiled) compiled)
                              compiled)))))

    (define (regexp-quote string)
      "Returns a pattern that matches just `string`.

`(regexp-quote \"1+1.\")` => `\"1[+]1\\\\.\"`"
      (%string-size "regexp-quote" string)
      (call-with-output-string
       (lambda (port)
         (string-for-each (lambda (char)
                            (case char
                              ((#\* #\. #\\ #\^ #\$ #\[) (write-char #\\ port) (write-char char port))
                              ;; In the basic syntax, a backslash would make an operator of these.
                              ((#\( #\) #\+ #\? #\{ #\} #\|) (for-each (lambda (c) (write-char c port)) (list #\[ char #\])))
                              (else (write-char char port))))
                          string))))

    ;;; Searching

    (define (%match string bounds)
      (and bounds
           (let ((match (make-vector (+ (quotient (vector-length bounds) 2) 1) string)))
             (do ((i 0 (+ i 2)))
                 ((= i (vector-length bounds)) match)
               (vector-set! match (+ (quotient i 2) 1)
                            (cons (or (vector-ref bounds i) -1) (or (vector-ref bounds (+ i 1)) -1)))))))

    (define (%cursor pattern string start flags)
      (%regexp-cursor pattern string start (string-length string)
                      (%has? flags regexp/notbol) (%has? flags regexp/noteol)))

    (define (%search who re string start flags)
      (let ((pattern (%pattern-of who re)) (end (%string-size who string)))
        (%check-substring who string start end)
        (%match string (if (eqv? flags 0)
                           (%regexp-search pattern string start end #f)
                           (%regexp-next pattern (%cursor pattern string start flags))))))

    (define (regexp-exec re string (start 0) (flags 0))
      "Returns the longest of the first matches of `re` in `string` from index `start`, or `#f`. `flags` is a sum
of `regexp/notbol` and `regexp/noteol`.

`(regexp-exec (make-regexp \"a|ab\") \"cab\")` => `#(\"cab\" (1 . 3))`"
      (%search "regexp-exec" re string start flags))

    (define (string-match pattern string (start 0))
      "Like `regexp-exec`, for a `pattern` that has not been compiled.

`(match:substring (string-match \"[0-9]+\" \"route 66\"))` => `\"66\"`"
      (%search "string-match" pattern string start 0))

    ;; Returns a procedure that gives each match in turn, and then #f. An empty match does not count where
    ;; another has just ended.
    (define (%matches who re string flags)
      (%string-size who string)
      (let* ((pattern (%pattern-of who re)) (cursor (%cursor pattern string 0 flags)) (end #f))
        (define (next)
          (let ((bounds (%regexp-next pattern cursor)))
            (cond ((not bounds) #f)
                  ((eqv? (vector-ref bounds 1) end) (next))
                  (else (set! end (vector-ref bounds 1)) (%match string bounds)))))
        next))

    (define (%fold who re string seed kons flags)
      (let ((next (%matches who re string flags)))
        (do ((match (next) (next)) (seed seed (kons match seed)))
            ((not match) seed))))

    (define (fold-matches re string seed kons (flags 0))
      "Folds `(kons match seed)` over the matches in `string` of `re`, which may be a pattern.

`(fold-matches \"[a-z]+\" \"to be\" 0 (lambda (match count) (+ count 1)))` => `2`"
      (%fold "fold-matches" re string seed kons flags))

    (define (list-matches re string (flags 0))
      "Returns the list of the matches in `string` of `re`, which may be a pattern.

`(map match:substring (list-matches \"[a-z]+\" \"to be\"))` => `(\"to\" \"be\")`"
      (reverse (%fold "list-matches" re string '() cons flags)))

    ;;; Matches

    (define (regexp-match? object)
      "Returns whether `object` has the shape of a match.

`(regexp-match? (string-match \"a\" \"cat\"))` => `#t`"
      (and (vector? object) (> (vector-length object) 1) (string? (vector-ref object 0))
           (let loop ((i 1))
             (or (= i (vector-length object))
                 (let ((bounds (vector-ref object i)))
                   (and (pair? bounds) (exact-integer? (car bounds)) (exact-integer? (cdr bounds)) (loop (+ i 1))))))))

    (define (%string-of who match)
      (if (regexp-match? match) (vector-ref match 0) (%wrong-type who "a match" match)))

    ;; The pair of the start and the end of submatch `n`, or #f.
    (define (%span who match n)
      (%string-of who match)
      (unless (and (exact-integer? n) (< -1 n (- (vector-length match) 1)))
        (%wrong-type who "the number of a submatch" n))
      (let ((span (vector-ref match (+ n 1))))
        (and (>= (car span) 0) span)))

    (define (match:count match)
      "Returns how many submatches `match` has, with the whole match and those that took no part.

`(match:count (string-match \"(a)(b)?\" \"cat\"))` => `3`"
      (%string-of "match:count" match)
      (- (vector-length match) 1))

    (define (match:string match)
      "Returns the string that was searched.

`(match:string (string-match \"a\" \"cat\"))` => `\"cat\"`"
      (%string-of "match:string" match))

    (define (match:start match (n 0))
      "Returns the index at which submatch `n` starts, or `#f` if it took no part.

`(match:start (string-match \"a\" \"cat\"))` => `1`"
      (cond ((%span "match:start" match n) => car) (else #f)))

    (define (match:end match (n 0))
      "Returns the index just after submatch `n`, or `#f` if it took no part.

`(match:end (string-match \"a\" \"cat\"))` => `2`"
      (cond ((%span "match:end" match n) => cdr) (else #f)))

    (define (match:substring match (n 0))
      "Returns the text of submatch `n`, or `#f` if it took no part.

`(match:substring (string-match \"([0-9]+)%\" \"up 12%\") 1)` => `\"12\"`"
      (let ((span (%span "match:substring" match n)))
        (and span (substring (vector-ref match 0) (car span) (cdr span)))))

    (define (match:prefix match)
      "Returns the text before `match`.

`(match:prefix (string-match \"a\" \"cat\"))` => `\"c\"`"
      (substring (%string-of "match:prefix" match) 0 (match:start match)))

    (define (match:suffix match)
      "Returns the text after `match`.

`(match:suffix (string-match \"a\" \"cat\"))` => `\"t\"`"
      (string-copy (%string-of "match:suffix" match) (match:end match)))

    ;;; Substituting

    (define (%writing port write)
      (if port (write port) (call-with-output-string write)))

    ;; `pre` is the text from index `start`, and `write-post` is called for `post`.
    (define (%write-items who port match items start write-post)
      (let loop ((items items))
        (unless (null? items)
          (let ((item (car items)))
            ;; The usual last item is a tail call, so any number of matches take constant space.
            (cond ((equal? items '(post)) (write-post))
                  (else (cond ((string? item) (write-string item port))
                              ((exact-integer? item) (write-string (or (match:substring match item) "") port))
                              ((procedure? item) (display (item match) port))
                              ((eq? item 'pre) (write-string (vector-ref match 0) port start (match:start match)))
                              ((eq? item 'post) (write-post))
                              (else (%wrong-type who "a string, a number, a procedure, `pre` or `post`" item)))
                        (loop (cdr items))))))))

    (define (regexp-substitute port match . items)
      "Writes each item to `port`, or returns the text if that is `#f`. An item is a string, the number of a
submatch, a procedure of the match, or `pre` or `post` for the text before or after it.

`(regexp-substitute #f (string-match \"[0-9]+\" \"route 66!\") 'pre \"<\" 0 \">\" 'post)` => `\"route <66>!\"`"
      (let ((string (%string-of "regexp-substitute" match)))
        (%writing port (lambda (port)
                         (%write-items "regexp-substitute" port match items 0
                                       (lambda () (write-string string port (match:end match))))))))

    (define (regexp-substitute/global port re string . items)
      "Like `regexp-substitute` on the first match of `re` in `string`, but `post` goes on to the next match.

`(regexp-substitute/global #f \" +\" \"a b  c\" 'pre \"-\" 'post)` => `\"a-b-c\"`"
      (let ((next (%matches "regexp-substitute/global" re string 0)))
        (%writing port
                  (lambda (port)
                    ;; The matches are a lazy list, since `post` may be among the items twice.
                    (let walk ((matches (%match-stream next)) (start 0))
                      (let ((match (car matches)))
                        (if match
                            (%write-items "regexp-substitute/global" port match items start
                                          (lambda () (walk (force (cdr matches)) (match:end match))))
                            (write-string string port start))))))))

    (define (%match-stream next) (cons (next) (delay (%match-stream next))))))
