;;; A network of propagators. Cells gather partial information, as intervals or as sets of choices,
;;; and a scheduler runs whatever has new input.
(import (scheme base) (scheme case-lambda) (scheme inexact) (scheme write))

(define rounds 300)

(define (filter test items)
  (cond ((null? items) '())
        ((test (car items)) (cons (car items) (filter test (cdr items))))
        (else (filter test (cdr items)))))

(define (any test items) (and (pair? items) (or (test (car items)) (any test (cdr items)))))
(define (count-up from to) (if (> from to) '() (cons from (count-up (+ from 1) to))))

(define (make-queue) (cons '() '()))
(define (queue-empty? queue) (null? (car queue)))

(define (enqueue! queue item)
  (let ((last (list item)))
    (if (queue-empty? queue) (set-car! queue last) (set-cdr! (cdr queue) last))
    (set-cdr! queue last)))

(define (dequeue! queue)
  (let ((item (caar queue)))
    (set-car! queue (cdar queue))
    item))

(define agenda (make-queue))
(define trail '())

(define (alert! job) (unless (memq job (car agenda)) (enqueue! agenda job)))

(define (run!)
  (guard (problem ((eq? problem 'contradiction) (set! agenda (make-queue)) #f))
    (do () ((queue-empty? agenda) #t)
      ((dequeue! agenda)))))

(define-record-type interval (make-interval low high) interval? (low low) (high high))

(define nothing (list 'nothing))
(define (nothing? x) (eq? x nothing))

(define (generic default)
  (let ((handlers '()))
    (case-lambda
      ((a b)
       (let search ((handlers handlers))
         (cond ((null? handlers) (default a b))
               (((caar handlers) a b) ((cdar handlers) a b))
               (else (search (cdr handlers))))))
      ((first? second? handler)
       (set! handlers (cons (cons (lambda (a b) (and (first? a) (second? b))) handler) handlers))))))

(define (anything? x) #t)
(define merge (generic (lambda (old new) (error "cannot merge" old new))))

(merge pair?
       list?
       (lambda (old new)
         (let ((both (filter (lambda (x) (memv x new)) old)))
           (cond ((null? both) (raise 'contradiction))
                 ((= (length both) (length old)) old)
                 (else both)))))

(merge interval?
       interval?
       (lambda (old new)
         (let ((l (max (low old) (low new))) (h (min (high old) (high new))))
           (cond ((> l (+ h 1e-9)) (raise 'contradiction))
                 ((< (- (- (high old) (low old)) (- h l)) 1e-6) old)
                 (else (make-interval l h))))))

(merge nothing? anything? (lambda (old new) new))

(define-record-type cell
  (new-cell content neighbours)
  cell?
  (content content set-content!)
  (neighbours neighbours set-neighbours!))

(define (make-cell) (new-cell nothing '()))

(define (tell! cell information)
  (let* ((old (content cell)) (new (merge old information)))
    (unless (eq? new old)
      (set! trail (cons (lambda () (set-content! cell old)) trail))
      (set-content! cell new)
      (for-each alert! (neighbours cell)))))

(define (cell-with information) (let ((cell (make-cell))) (tell! cell information) cell))

(define (propagator f)
  (lambda (output . inputs)
    (define (job)
      (let ((arguments (map content inputs)))
        (unless (any nothing? arguments) (tell! output (apply f arguments)))))
    (for-each (lambda (input) (set-neighbours! input (cons job (neighbours input)))) inputs)
    (alert! job)))

(define (rising op) (lambda (a b) (make-interval (op (low a) (low b)) (op (high a) (high b)))))
(define (opposed op) (lambda (a b) (make-interval (op (low a) (high b)) (op (high a) (low b)))))
(define (both-ends f) (lambda (a) (make-interval (f (low a)) (f (high a)))))

(define (invertible forward backward)
  (lambda (a b)
    (let ((c (make-cell)))
      ((propagator forward) c a b)
      ((propagator backward) a c b)
      ((propagator backward) b c a)
      c)))

(define sum (invertible (rising +) (opposed -)))
(define product (invertible (rising *) (opposed /)))

(define (squared a)
  (let ((b (make-cell)))
    ((propagator (both-ends square)) b a)
    ((propagator (both-ends sqrt)) a b)
    b))

(define (about x error) (make-interval (* x (- 1 error)) (* x (+ 1 error))))

;; Each stage of a ladder of resistors drops some voltage, and gives off some heat.
(define (ladder stages ohms)
  (let* ((current (cell-with (make-interval 0.001 100.0)))
         (resistors (map (lambda (i) (cell-with (about (+ ohms i) 0.1))) (count-up 1 stages)))
         (drops (map (lambda (r) (product current r)) resistors))
         (heats (map (lambda (r) (product (squared current) r)) resistors)))
    (define (total cells) (if (null? (cdr cells)) (car cells) (sum (car cells) (total (cdr cells)))))
    (let ((heat (total heats)))
      (tell! (total drops) (about (* 0.5 stages (+ ohms (/ (+ stages 1) 2.0))) 0.01))
      (run!)
      (tell! (car drops) (about (* 0.5 (+ ohms 1)) 0.02))
      (run!)
      (exact (round (high (content heat)))))))

(define (relate! holds? a b)
  (define (supported test) (lambda (xs ys) (filter (lambda (x) (any (lambda (y) (test x y)) ys)) xs)))
  ((propagator (supported holds?)) a a b)
  ((propagator (supported (lambda (x y) (holds? y x)))) b b a))

(define (count-solutions cells)
  (let ((open (filter (lambda (cell) (pair? (cdr (content cell)))) cells)) (mark trail) (found 0))
    (if (null? open)
        1
        (begin
          (for-each (lambda (choice)
                      (tell! (car open) (list choice))
                      (when (run!) (set! found (+ found (count-solutions open))))
                      (do () ((eq? trail mark))
                        ((car trail))
                        (set! trail (cdr trail))))
                    (content (car open)))
          found))))

;; Talks get different slots, and neighbours on the programme need a gap between them.
(define (timetable talks gap)
  (let ((cells (map (lambda (i) (cell-with (count-up 1 talks))) (count-up 1 talks))))
    (do ((rest cells (cdr rest))) ((null? (cdr rest)))
      (relate! (lambda (x y) (> (abs (- x y)) gap)) (car rest) (cadr rest))
      (for-each (lambda (other) (relate! (lambda (x y) (not (= x y))) (car rest) other)) (cddr rest)))
    (relate! < (car cells) (list-ref cells 3))
    (if (run!) (count-solutions cells) 0)))

(define (one-round k)
  (set! trail '())
  (let ((heat (apply + (map (lambda (stages) (ladder stages (+ 10.0 (modulo k 7)))) '(5 10 15 20)))))
    (+ heat (timetable 6 1) (timetable 7 2))))

(do ((k 0 (+ k 1)) (checksum 0 (+ checksum (one-round k))))
    ((= k rounds) (display checksum) (newline)))
