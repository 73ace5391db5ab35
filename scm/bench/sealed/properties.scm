;;; Property-based testing: generators make lazy trees of ever smaller cases, and failures are shrunk.
;;; Under test are a queue, a leftist heap, run-length coding and sets of intervals, some with bugs.
(import (scheme base) (scheme write))

(define rounds 2400)

(define (fold f acc items)
  (if (null? items) acc (fold f (f (car items) acc) (cdr items))))

(define (memoise thunk)
  (let ((done? #f) (value #f))
    (lambda ()
      (unless done?
        (set! value (thunk))
        (set! done? #t))
      value)))

(define-syntax stream-cons
  (syntax-rules ()
    ((_ head tail) (cons head (memoise (lambda () tail))))))

(define (stream-rest s) ((cdr s)))
(define (stream-map f s) (if (null? s) '() (stream-cons (f (car s)) (stream-map f (stream-rest s)))))
(define (stream-append s later) (if (null? s) (later) (stream-cons (car s) (stream-append (stream-rest s) later))))

(define (stream-find test s)
  (cond ((null? s) #f)
        ((test (car s)) (car s))
        (else (stream-find test (stream-rest s)))))

(define-record-type rose (make-rose value smaller) rose? (value rose-value) (smaller rose-smaller))

(define (children tree) ((rose-smaller tree)))
(define (leaf x) (make-rose x (lambda () '())))

(define (rose-map f tree)
  (make-rose (f (rose-value tree)) (lambda () (stream-map (lambda (t) (rose-map f t)) (children tree)))))

(define (rose-zip f a b)
  (make-rose (f (rose-value a) (rose-value b))
             (lambda ()
               (stream-append (stream-map (lambda (t) (rose-zip f t b)) (children a))
                              (lambda () (stream-map (lambda (t) (rose-zip f a t)) (children b)))))))

(define (towards-zero n)
  (make-rose n
             (lambda ()
               (let halve ((gap n))
                 (if (= gap 0) '() (stream-cons (towards-zero (- n gap)) (halve (quotient gap 2))))))))

(define (rose-list trees)
  (define (variants before after)
    (if (null? after)
        '()
        (stream-cons (rose-list (fold cons (cdr after) before))
                     (stream-append (stream-map (lambda (t) (rose-list (fold cons (cons t (cdr after)) before)))
                                                (children (car after)))
                                    (lambda () (variants (cons (car after) before) (cdr after)))))))
  (make-rose (map rose-value trees) (lambda () (variants '() trees))))

(define (make-random seed)
  (lambda (n)
    (set! seed (modulo (+ (* seed 6364136223) 1442695041) 4294967291))
    (modulo seed n)))

(define (constant x) (lambda (random size) (leaf x)))
(define (natural limit) (lambda (random size) (towards-zero (random limit))))
(define (gen-map f g) (lambda (random size) (rose-map f (g random size))))
(define (one-of . gs) (lambda (random size) ((list-ref gs (random (length gs))) random size)))

(define (pair-of g h)
  (lambda (random size)
    (let* ((a (g random size)) (b (h random size)))
      (rose-zip cons a b))))

(define (tuple . gs) (fold pair-of (constant '()) (reverse gs)))

(define (list-of g)
  (lambda (random size)
    (do ((n (random (+ size 1)) (- n 1)) (trees '() (cons (g random size) trees)))
        ((= n 0) (rose-list trees)))))

(define text (gen-map list->string (list-of (gen-map (lambda (i) (string-ref "aab1" i)) (natural 4)))))

(define-syntax for-all
  (syntax-rules ()
    ((_ ((name generator) ...) body) (cons (tuple generator ...) (lambda (name ...) body)))))

(define (check property random)
  (define (fails? tree) (guard (problem (#t #t)) (not (apply (cdr property) (rose-value tree)))))
  (define (shrink tree steps)
    (cond ((stream-find fails? (children tree)) => (lambda (smaller) (shrink smaller (+ steps 1))))
          (else `(failed ,steps ,(rose-value tree)))))
  (let try ((n 0))
    (if (= n 30)
        `(passed ,n)
        (let ((tree ((car property) random (+ n 2))))
          (if (fails? tree) (shrink tree 0) (try (+ n 1)))))))

(define (queue front back) (if (null? front) (cons (reverse back) '()) (cons front back)))

(define (queue-step command q)
  (cond ((number? command) (queue (car q) (cons command (cdr q))))
        ((null? (car q)) q)
        (else (queue (cdar q) (cdr q)))))

(define (list-step command items)
  (cond ((number? command) (append items (list command)))
        ((null? items) items)
        (else (cdr items))))

(define-record-type heap (make-heap rank top left right) heap? (rank heap-rank) (top top) (left left) (right right))

(define (rank h) (if h (heap-rank h) 0))

(define (meld a b)
  (cond ((not a) b)
        ((not b) a)
        ((< (top b) (top a)) (meld b a))
        (else
         (let ((l (left a)) (r (meld (right a) b)))
           (if (< (rank l) (rank r)) (make-heap (+ (rank l) 1) (top a) r l) (make-heap (+ (rank r) 1) (top a) l r))))))

(define (heap-sort items)
  (let drain ((h (fold (lambda (x h) (meld (make-heap 1 x #f #f) h)) #f items)))
    (if h (cons (top h) (drain (meld (left h) (right h)))) '())))

(define (ordered? before? items)
  (or (null? items) (null? (cdr items)) (and (before? (car items) (cadr items)) (ordered? before? (cdr items)))))

(define (runs string)
  (reverse (fold (lambda (c runs)
                   (if (and (pair? runs) (char=? c (caar runs)))
                       (cons (cons c (+ (cdar runs) 1)) (cdr runs))
                       (cons (cons c 1) runs)))
                 '()
                 (string->list string))))

(define (expand runs) (apply string-append (map (lambda (run) (make-string (cdr run) (car run))) runs)))

(define (add-span span spans)
  (cond ((null? spans) (list span))
        ((< (cdr span) (caar spans)) (cons span spans))
        ((> (car span) (cdar spans)) (cons (car spans) (add-span span (cdr spans))))
        (else (add-span (cons (min (car span) (caar spans)) (max (cdr span) (cdar spans))) (cdr spans)))))

(define (covers? n spans) (fold (lambda (span found) (or found (<= (car span) n (cdr span)))) #f spans))

(define span (gen-map (lambda (p) (cons (car p) (+ (car p) (cdr p)))) (pair-of (natural 100) (natural 8))))

(define suite
  (list (for-all ((commands (list-of (one-of (natural 50) (natural 5) (constant 'pop)))))
                 (let ((q (fold queue-step '(()) commands)))
                   (equal? (append (car q) (reverse (cdr q))) (fold list-step '() commands))))
        (for-all ((items (list-of (natural 1000)))) (ordered? <= (heap-sort items)))
        (for-all ((items (list-of (natural 200)))) (ordered? < (heap-sort items)))
        (for-all ((s text)) (string=? s (expand (runs s))))
        (for-all ((a text) (b text)) (equal? (runs (string-append a b)) (append (runs a) (runs b))))
        (for-all ((spans (list-of span)) (n (natural 110)))
                 (eq? (covers? n spans) (covers? n (fold add-span '() spans))))
        (for-all ((spans (list-of span)))
                 (or (< (length (fold add-span '() spans)) 7) (error "too many spans" spans)))))

(define (size-of x)
  (cond ((pair? x) (+ (size-of (car x)) (size-of (cdr x))))
        ((string? x) (string-length x))
        ((number? x) x)
        (else 1)))

(define random (make-random 20))

(do ((i 0 (+ i 1))
     (checksum 0 (fold (lambda (property sum) (+ sum (size-of (check property random)))) checksum suite)))
    ((= i rounds) (display checksum) (newline)))
