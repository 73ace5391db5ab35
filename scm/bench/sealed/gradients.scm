;;; Automatic differentiation, forwards with dual numbers and backwards with a tape. It finds roots,
;;; rolls down a valley and trains a small network.
(import (scheme base) (scheme cxr) (scheme inexact) (scheme write))

(define rounds 2300)

(define (fold f acc items)
  (if (null? items) acc (fold f (f acc (car items)) (cdr items))))

(define (build-list n f)
  (let loop ((i 0))
    (if (= i n) '() (let ((x (f i))) (cons x (loop (+ i 1)))))))

(define (iterate n step x) (if (= n 0) x (iterate (- n 1) step (step x))))

(define-record-type dual
  (make-dual value slope)
  dual?
  (value dual-value)
  (slope dual-slope))

(define-record-type node
  (make-node value adjoint propagate)
  node?
  (value node-value)
  (adjoint node-adjoint set-node-adjoint!)
  (propagate node-propagate))

(define tape '())

(define (record! value propagate)
  (let ((new (make-node value 0.0 propagate)))
    (set! tape (cons new tape))
    new))

(define (primal x)
  (cond ((dual? x) (dual-value x))
        ((node? x) (node-value x))
        (else x)))

(define (tangent x) (if (dual? x) (dual-slope x) 0.0))

(define (blame! x amount)
  (when (node? x) (set-node-adjoint! x (+ (node-adjoint x) amount))))

(define (lift-unary f df)
  (lambda (x)
    (let ((a (primal x)))
      (cond ((dual? x) (make-dual (f a) (* (df a) (tangent x))))
            ((node? x) (record! (f a) (lambda (adjoint) (blame! x (* adjoint (df a))))))
            (else (f a))))))

(define (lift-binary f df/da df/db)
  (lambda (x y)
    (let ((a (primal x)) (b (primal y)))
      (cond ((or (dual? x) (dual? y))
             (make-dual (f a b) (+ (* (df/da a b) (tangent x)) (* (df/db a b) (tangent y)))))
            ((or (node? x) (node? y))
             (record! (f a b)
                      (lambda (adjoint)
                        (blame! x (* adjoint (df/da a b)))
                        (blame! y (* adjoint (df/db a b))))))
            (else (f a b))))))

(define (variadic op) (lambda (first . rest) (fold op first rest)))

(define d+ (variadic (lift-binary + (lambda (a b) 1.0) (lambda (a b) 1.0))))
(define d- (lift-binary - (lambda (a b) 1.0) (lambda (a b) -1.0)))
(define d* (variadic (lift-binary * (lambda (a b) b) (lambda (a b) a))))
(define d/ (lift-binary / (lambda (a b) (/ b)) (lambda (a b) (- (/ a (* b b))))))
(define dsqrt (lift-unary sqrt (lambda (a) (/ 0.5 (sqrt a)))))
(define dsquare (lift-unary square (lambda (a) (* 2 a))))

(define squash
  (lift-unary (lambda (a) (/ a (+ 1 (abs a)))) (lambda (a) (/ (square (+ 1 (abs a)))))))

(define (derivative f) (lambda (x) (tangent (f (make-dual x 1.0)))))

(define (tree-map f tree)
  (if (list? tree) (map (lambda (branch) (tree-map f branch)) tree) (f tree)))

(define (tree-zip f a b)
  (if (list? a) (map (lambda (x y) (tree-zip f x y)) a b) (f a b)))

(define (gradient f)
  (lambda (parameters)
    (set! tape '())
    (let* ((inputs (tree-map (lambda (x) (record! x (lambda (adjoint) #f))) parameters))
           (output (f inputs)))
      (blame! output 1.0)
      (for-each (lambda (n) ((node-propagate n) (node-adjoint n))) tape)
      (tree-map node-adjoint inputs))))

(define (newton f guess)
  (let ((slope (derivative f)))
    (iterate 12 (lambda (x) (- x (/ (f x) (slope x)))) guess)))

(define (descend loss rate steps start)
  (let ((slope (gradient loss)))
    (iterate steps (lambda (at) (tree-zip (lambda (x dx) (- x (* rate dx))) at (slope at))) start)))

(define (polynomial . coefficients)
  (lambda (x) (fold (lambda (sum c) (d+ (d* sum x) c)) 0.0 coefficients)))

(define (roots k)
  (build-list 20
              (lambda (i)
                (newton (lambda (x) (d- ((polynomial 1.0 0.5 2.0 0.0) x) (dsqrt (d+ k i (dsquare x))))) 2.0))))

;; A chain hangs between two posts: springs pull its links together, and gravity pulls them down.
(define (chain-energy span)
  (lambda (links)
    (let ((points `((0.0 0.0) ,@links (,span 0.0))))
      (define (stretch p q)
        (dsquare (d- (dsqrt (apply d+ (map (lambda (a b) (dsquare (d- a b))) p q))) 1.0)))
      (let sum ((points points) (energy 0.0))
        (if (null? (cdr points))
            energy
            (sum (cdr points)
                 (d+ energy (d* 4.0 (stretch (car points) (cadr points))) (d/ (cadar points) 5.0))))))))

(define (hang span)
  (descend (chain-energy span) 0.02 30 (build-list 6 (lambda (i) (list (* span (/ (+ i 1) 7.0)) -0.5)))))

(define seed 314159)
(define (noise)
  (set! seed (modulo (+ (* seed 1103515245) 12345) 2147483648))
  (- (/ seed 1073741824.0) 1.0))

(define (make-layer inputs outputs)
  (build-list outputs (lambda (i) (build-list (+ inputs 1) (lambda (j) (noise))))))

(define (neuron inputs)
  (lambda (weights) (squash (fold d+ (car weights) (map d* (cdr weights) inputs)))))

(define (predict network inputs)
  (fold (lambda (signals layer) (map (neuron signals) layer)) inputs network))

(define (mean-error examples)
  (lambda (network)
    (d/ (apply d+
               (map (lambda (example) (dsquare (d- (car (predict network (car example))) (cdr example))))
                    examples))
        (length examples))))

(define (make-examples n)
  (build-list n
              (lambda (i)
                (let* ((x (noise)) (y (noise)))
                  (cons (list x y) (if (positive? (* x y)) 0.5 -0.5))))))

(define (train)
  (let* ((loss (mean-error (make-examples 10)))
         (hidden (make-layer 2 4))
         (network (list hidden (make-layer 4 1))))
    (loss (descend loss 0.3 12 network))))

(define (thousandths x) (exact (round (* 1000 x))))

(define (experiment k)
  (+ (thousandths (apply + (roots (+ 1.0 (modulo k 50)))))
     (thousandths (apply min (map cadr (hang (+ 4.0 (* 0.1 (modulo k 20)))))))
     (thousandths (train))))

(display (fold + 0 (build-list rounds experiment)))
(newline)
