;;; Transducers carry events from a fleet of vans into a nested, immutable state, which lenses update.
(import (scheme base) (scheme case-lambda) (scheme write))

(define rounds 4350)

(define (identity x) x)

(define (compose . fs)
  (cond ((null? fs) identity)
        ((null? (cdr fs)) (car fs))
        (else
         (let ((f (car fs)) (g (apply compose (cdr fs))))
           (lambda (x) (f (g x)))))))

(define-record-type reduced (stop value) stopped? (value stopped-value))

(define (unwrap x) (if (stopped? x) (stopped-value x) x))

(define (reduce step acc source)
  (cond ((stopped? acc) acc)
        ((null? source) acc)
        ((pair? source) (reduce step (step acc (car source)) (cdr source)))
        ((vector? source)
         (do ((i 0 (+ i 1)) (acc acc (step acc (vector-ref source i))))
             ((or (stopped? acc) (= i (vector-length source))) acc)))
        (else (reduce step (step acc (source)) source))))

(define (transduce transducer reducer source)
  (let ((step (transducer reducer)))
    (step (unwrap (reduce step (reducer) source)))))

(define (reducer start step finish)
  (case-lambda
    (() start)
    ((acc) (finish acc))
    ((acc x) (step acc x))))

(define into-list (reducer '() (lambda (acc x) (cons x acc)) reverse))
(define counting (reducer 0 (lambda (n x) (+ n 1)) identity))

(define (stepping next step)
  (case-lambda
    (() (next))
    ((acc) (next acc))
    ((acc x) (step acc x))))

(define (mapping f) (lambda (next) (stepping next (lambda (acc x) (next acc (f x))))))
(define (filtering test) (lambda (next) (stepping next (lambda (acc x) (if (test x) (next acc x) acc)))))
(define (flattening next) (stepping next (lambda (acc xs) (reduce next acc xs))))

(define (taking n)
  (lambda (next)
    (let ((left n))
      (stepping next
                (lambda (acc x)
                  (set! left (- left 1))
                  (if (< left 0) (stop acc) (next acc x)))))))

(define (deduplicating next)
  (let ((previous (list 'none)))
    (stepping next
              (lambda (acc x)
                (if (equal? x previous) acc (begin (set! previous x) (next acc x)))))))

(define (first-few n items) (if (or (= n 0) (null? items)) '() (cons (car items) (first-few (- n 1) (cdr items)))))

(define (sliding width)
  (lambda (next)
    (let ((window '()))
      (stepping next
                (lambda (acc x)
                  (set! window (first-few width (cons x window)))
                  (if (= (length window) width) (next acc window) acc))))))

(define (batching-by key)
  (lambda (next)
    (let ((batch '()))
      (case-lambda
        (() (next))
        ((acc) (next (if (null? batch) acc (unwrap (next acc (reverse batch))))))
        ((acc x)
         (if (or (null? batch) (eqv? (key x) (key (car batch))))
             (begin (set! batch (cons x batch)) acc)
             (let ((full (reverse batch)))
               (set! batch (list x))
               (next acc full))))))))

(define-record-type lens (make-lens view over) lens? (view lens-view) (over lens-over))

(define (view lens whole) ((lens-view lens) whole))
(define (over lens f) ((lens-over lens) f))
(define (put lens x) (over lens (lambda (old) x)))

(define (path . lenses)
  (make-lens (apply compose (reverse (map lens-view lenses))) (apply compose (map lens-over lenses))))

(define (key name default)
  (make-lens (lambda (alist) (cond ((assq name alist) => cdr) (else default)))
             (lambda (f)
               (lambda (alist)
                 (let walk ((rest alist))
                   (cond ((null? rest) (list (cons name (f default))))
                         ((eq? (caar rest) name) (cons (cons name (f (cdar rest))) (cdr rest)))
                         (else (cons (car rest) (walk (cdr rest))))))))))

(define (slot i)
  (make-lens (lambda (v) (vector-ref v i))
             (lambda (f)
               (lambda (v)
                 (let ((copy (vector-copy v)))
                   (vector-set! copy i (f (vector-ref v i)))
                   copy)))))

(define-record-type event
  (make-event van kind depot amount)
  event?
  (van event-van)
  (kind event-kind)
  (depot event-depot)
  (amount event-amount))

(define (event-source seed)
  (define (random n)
    (set! seed (modulo (+ (* seed 1103515245) 12345) 2147483648))
    (modulo (quotient seed 65536) n))
  (lambda ()
    (let* ((van (random 8))
           (kind (vector-ref '#(drive drive drive deliver deliver refuel idle) (random 7)))
           (depot (vector-ref '#(north east south west) (random 4))))
      (make-event van kind depot (+ 1 (random 60))))))

(define (plus n) (lambda (x) (+ x n)))
(define (of-kind kind) (lambda (e) (eq? (event-kind e) kind)))

(define (effect e)
  (let ((van (path (key 'vans #f) (slot (event-van e)))) (amount (event-amount e)))
    (case (event-kind e)
      ((drive)
       (over van
             (compose (over (key 'distance 0) (plus amount))
                      (over (key 'fuel 100) (lambda (fuel) (max 0 (- fuel (quotient amount 8))))))))
      ((deliver)
       (compose (over (path (key 'depots '()) (key (event-depot e) '()) (key 'parcels 0)) (plus amount))
                (put (path van (key 'last-seen #f)) (event-depot e))))
      ((refuel) (put (path van (key 'fuel 100)) 100))
      (else identity))))

(define (replay events)
  (transduce (compose (filtering (compose not (of-kind 'idle))) (mapping effect))
             (reducer `((vans . ,(make-vector 8 '()))) (lambda (state change) (change state)) identity)
             events))

(define (mean xs) (quotient (apply + xs) (length xs)))

(define (one-day seed)
  (let* ((events (transduce (taking 500) into-list (event-source seed)))
         (state (replay events)))
    (+ (transduce (mapping (lambda (van) (* (view (key 'distance 0) van) (view (key 'fuel 100) van))))
                  +
                  (view (key 'vans #f) state))
       (view (path (key 'depots '()) (key 'east '()) (key 'parcels 0)) state)
       (transduce (compose (filtering (of-kind 'drive))
                           (mapping event-amount)
                           (sliding 5)
                           (mapping mean)
                           deduplicating
                           (filtering (lambda (speed) (> speed 35))))
                  counting
                  events)
       (transduce (compose (batching-by event-depot)
                           (filtering (compose pair? cdr))
                           flattening
                           (mapping event-amount)
                           (taking 150))
                  +
                  events))))

(do ((day 0 (+ day 1)) (checksum 0 (+ checksum (one-day day))))
    ((= day rounds) (display checksum) (newline)))
