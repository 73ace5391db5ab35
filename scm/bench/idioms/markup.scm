;;; A site generator: light markup is parsed to SXML, rewritten by a stylesheet, and written as HTML.
(import (scheme base) (scheme char) (scheme cxr) (scheme write))

(define rounds 1500)

(define (filter keep? items)
  (let loop ((items items) (kept '()))
    (cond ((null? items) (reverse kept))
          ((keep? (car items)) (loop (cdr items) (cons (car items) kept)))
          (else (loop (cdr items) kept)))))

(define (append-map f items) (apply append (map f items)))
(define (compose f g) (lambda (x) (f (g x))))
(define (negate test) (lambda (x) (not (test x))))

(define (span test items)
  (if (and (pair? items) (test (car items)))
      (let-values (((front back) (span test (cdr items))))
        (values (cons (car items) front) back))
      (values '() items)))

(define (string-split string separator)
  (let loop ((start 0) (i 0) (parts '()))
    (cond ((= i (string-length string)) (reverse (cons (substring string start i) parts)))
          ((char=? (string-ref string i) separator)
           (loop (+ i 1) (+ i 1) (cons (substring string start i) parts)))
          (else (loop start (+ i 1) parts)))))

(define (string-join parts separator)
  (if (null? parts)
      ""
      (apply string-append (car parts) (append-map (lambda (part) (list separator part)) (cdr parts)))))

(define (starts-with prefix)
  (lambda (string)
    (and (>= (string-length string) (string-length prefix))
         (string=? prefix (substring string 0 (string-length prefix))))))

(define (without n) (lambda (string) (substring string n (string-length string))))
(define (blank? string) (string=? string ""))

(define delimiters '((#\* #\* strong) (#\_ #\_ em) (#\` #\` code) (#\[ #\] link)))

(define (parse-inline chars)
  (cond ((null? chars) '())
        ((assv (car chars) delimiters)
         => (lambda (entry)
              (let-values (((inside rest) (span (lambda (c) (not (char=? c (cadr entry)))) (cdr chars))))
                (cons `(,(caddr entry) ,@(parse-inline inside))
                      (parse-inline (if (null? rest) rest (cdr rest)))))))
        (else
         (let-values (((plain rest) (span (lambda (c) (not (assv c delimiters))) chars)))
           (cons (list->string plain) (parse-inline rest))))))

(define inline (compose parse-inline string->list))

(define (parse-blocks lines)
  (define (gather test build)
    (let-values (((these rest) (span test lines)))
      (cons (build these) (parse-blocks rest))))
  (cond ((null? lines) '())
        ((blank? (car lines)) (parse-blocks (cdr lines)))
        (((starts-with "# ") (car lines))
         (cons `(heading ,@(inline ((without 2) (car lines)))) (parse-blocks (cdr lines))))
        (((starts-with "- ") (car lines))
         (gather (starts-with "- ")
                 (lambda (items) `(ul ,@(map (lambda (item) `(li ,@(inline ((without 2) item)))) items)))))
        (((starts-with "> ") (car lines))
         (gather (starts-with "> ")
                 (lambda (quoted) `(blockquote ,@(parse-blocks (map (without 2) quoted))))))
        (else (gather (negate blank?) (lambda (these) `(p ,@(inline (string-join these " "))))))))

(define (text-of node)
  (if (string? node) node (apply string-append (map text-of (cdr node)))))

(define (select tag node)
  (cond ((string? node) '())
        ((eq? (car node) tag) (list node))
        (else (append-map (lambda (child) (select tag child)) (cdr node)))))

(define (slug string)
  (string-map (lambda (c) (if (char-alphabetic? c) (char-downcase c) #\-)) string))

(define (transform rules node)
  (if (string? node)
      node
      (let ((children (map (lambda (child) (transform rules child)) (cdr node)))
            (rule (assq (car node) rules)))
        (if rule (apply (cdr rule) node children) (cons (car node) children)))))

(define (contents page)
  `(ol ,@(map (lambda (heading)
                `(li (a (attributes (href ,(string-append "#" (slug (text-of heading)))))
                        ,(text-of heading))))
              (select 'heading page))))

(define (word-count node)
  (length (filter (negate blank?) (string-split (text-of node) #\space))))

(define stylesheet
  `((heading . ,(lambda (node . body) `(h2 (attributes (id ,(slug (text-of node)))) ,@body)))
    (link . ,(lambda (node . body)
               `(a (attributes (href ,(string-append "/wiki/" (slug (text-of node)))) (class "wiki"))
                   ,@body)))
    (page . ,(lambda (node . body)
               `(html (body (nav ,(contents node))
                            (main ,@body)
                            (footer ,(number->string (word-count node)) " words")))))))

(define (write-escaped string port)
  (string-for-each (lambda (c)
                     (case c
                       ((#\<) (write-string "&lt;" port))
                       ((#\&) (write-string "&amp;" port))
                       ((#\") (write-string "&quot;" port))
                       (else (write-char c port))))
                   string))

(define (write-html node port)
  (define (put . things) (for-each (lambda (thing) (display thing port)) things))
  (define (attributes? child) (and (pair? child) (eq? (car child) 'attributes)))
  (if (string? node)
      (write-escaped node port)
      (let-values (((lists children) (span attributes? (cdr node))))
        (put "<" (car node))
        (for-each (lambda (attribute) (put " " (car attribute) "=\"" (cadr attribute) "\""))
                  (append-map cdr lists))
        (put ">")
        (for-each (lambda (child) (write-html child port)) children)
        (put "</" (car node) ">"))))

(define random
  (let ((x 12345))
    (lambda (n)
      (set! x (modulo (* x 48271) 2147483647))
      (modulo x n))))

(define vocabulary
  (list->vector (string-split "The quick river bends past an Old mill & turns < slowly north of town" #\space)))

(define (collect n make)
  (do ((i 0 (+ i 1)) (items '() (cons (make) items))) ((= i n) items)))

(define (word) (vector-ref vocabulary (random (vector-length vocabulary))))
(define (words n) (string-join (collect n word) " "))

(define (phrase)
  (case (random 9)
    ((0) (string-append "*" (words 2) "*"))
    ((1) (string-append "_so *" (word) "* too_"))
    ((2) (string-append "`" (word) "`"))
    ((3) (string-append "[" (words 2) "]"))
    (else (words 3))))

(define (sentence) (string-join (collect (+ 2 (random 3)) phrase) " "))
(define (lines-with prefix) (collect (+ 1 (random 4)) (lambda () (string-append prefix (sentence)))))

(define (some-block)
  (case (random 6)
    ((0) (string-append "# " (words 4)))
    ((1) (string-join (lines-with "- ") "\n"))
    ((2) (string-join (lines-with "> ") "\n"))
    (else (string-join (lines-with "") "\n"))))

(define (publish source)
  (let ((port (open-output-string)))
    (write-html (transform stylesheet `(page ,@(parse-blocks (string-split source #\newline)))) port)
    (get-output-string port)))

(let loop ((i 0) (checksum 0))
  (if (= i rounds)
      (begin (display checksum) (newline))
      (let ((html (publish (string-join (collect 80 some-block) "\n\n"))))
        (loop (+ i 1)
              (modulo (+ (* checksum 7) (string-length html) (length (string-split html #\<))) 1000003)))))
