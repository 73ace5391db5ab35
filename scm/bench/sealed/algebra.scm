;;; Generic arithmetic by type tags and a table of operations: integers, fractions, Gaussian numbers,
;;; polynomials and matrices over any of them.
(import (scheme base) (scheme write))

(define rounds 4400)

(define (accumulate op initial items)
  (if (null? items) initial (op (car items) (accumulate op initial (cdr items)))))

(define (tabulate n f)
  (let loop ((i (- n 1)) (items '()))
    (if (< i 0) items (loop (- i 1) (cons (f i) items)))))

(define operations '())

(define (put! op types procedure)
  (let ((row (assq op operations)))
    (if row
        (set-cdr! row (cons (cons types procedure) (cdr row)))
        (set! operations (cons (list op (cons types procedure)) operations)))))

(define (get op types)
  (let ((entry (assoc types (cdr (assq op operations)))))
    (and entry (cdr entry))))

(define (attach-tag tag contents) (cons tag contents))
(define (type-tag datum) (if (number? datum) 'integer (car datum)))
(define (contents datum) (if (number? datum) datum (cdr datum)))

(define tower '(integer fraction gaussian polynomial))
(define (lower? a b) (memq (type-tag b) (cdr (memq (type-tag a) tower))))

(define (apply-generic op . arguments)
  (let ((procedure (get op (map type-tag arguments))))
    (cond (procedure (apply procedure (map contents arguments)))
          ((= (length arguments) 2)
           (let ((a (car arguments)) (b (cadr arguments)))
             (if (lower? a b) (apply-generic op (lift a) b) (apply-generic op a (lift b)))))
          (else (error "no method" op arguments)))))

(define (add a b) (apply-generic 'add a b))
(define (mul a b) (apply-generic 'mul a b))
(define (neg a) (apply-generic 'neg a))
(define (sub a b) (add a (neg b)))
(define (nought? a) (apply-generic 'nought? a))
(define (lift a) (apply-generic 'lift a))
(define (digest a) (apply-generic 'digest a))

(define (install-integers!)
  (put! 'add '(integer integer) +)
  (put! 'mul '(integer integer) *)
  (put! 'neg '(integer) -)
  (put! 'nought? '(integer) zero?)
  (put! 'lift '(integer) (lambda (n) (attach-tag 'fraction (cons n 1))))
  (put! 'digest '(integer) (lambda (n) (modulo n 10007))))

(define (make-fraction n d)
  (let ((g (gcd n d)))
    (if (= d g) (quotient n g) (attach-tag 'fraction (cons (quotient n g) (quotient d g))))))

(define (install-fractions!)
  (define numer car)
  (define denom cdr)
  (put! 'add
        '(fraction fraction)
        (lambda (a b)
          (make-fraction (+ (* (numer a) (denom b)) (* (numer b) (denom a))) (* (denom a) (denom b)))))
  (put! 'mul
        '(fraction fraction)
        (lambda (a b) (make-fraction (* (numer a) (numer b)) (* (denom a) (denom b)))))
  (put! 'neg '(fraction) (lambda (a) (make-fraction (- (numer a)) (denom a))))
  (put! 'nought? '(fraction) (lambda (a) (zero? (numer a))))
  (put! 'lift '(fraction) (lambda (a) (make-gaussian (make-fraction (numer a) (denom a)) 0)))
  (put! 'digest '(fraction) (lambda (a) (+ (digest (numer a)) (* 3 (digest (denom a)))))))

(define (make-gaussian re im) (attach-tag 'gaussian (list re im)))

(define (install-gaussians!)
  (define re car)
  (define im cadr)
  (put! 'add '(gaussian gaussian) (lambda (a b) (apply make-gaussian (map add a b))))
  (put! 'mul
        '(gaussian gaussian)
        (lambda (a b)
          (make-gaussian (sub (mul (re a) (re b)) (mul (im a) (im b)))
                         (add (mul (re a) (im b)) (mul (im a) (re b))))))
  (put! 'neg '(gaussian) (lambda (a) (apply make-gaussian (map neg a))))
  (put! 'nought? '(gaussian) (lambda (a) (and (nought? (re a)) (nought? (im a)))))
  (put! 'lift
        '(gaussian)
        (lambda (a) (make-polynomial `((0 ,(if (nought? (im a)) (re a) (attach-tag 'gaussian a)))))))
  (put! 'digest '(gaussian) (lambda (a) (+ (digest (re a)) (* 5 (digest (im a)))))))

(define (make-polynomial terms) (attach-tag 'polynomial terms))
(define order car)
(define coefficient cadr)

(define (adjoin-term term terms) (if (nought? (coefficient term)) terms (cons term terms)))

(define (install-polynomials!)
  (define (add-terms a b)
    (cond ((null? a) b)
          ((null? b) a)
          ((> (order (car a)) (order (car b))) (adjoin-term (car a) (add-terms (cdr a) b)))
          ((< (order (car a)) (order (car b))) (adjoin-term (car b) (add-terms a (cdr b))))
          (else
           (adjoin-term (list (order (car a)) (add (coefficient (car a)) (coefficient (car b))))
                        (add-terms (cdr a) (cdr b))))))
  (define (times-term t terms)
    (map (lambda (u) (list (+ (order t) (order u)) (mul (coefficient t) (coefficient u)))) terms))
  (define (mul-terms a b) (accumulate add-terms '() (map (lambda (t) (times-term t b)) a)))
  (put! 'add '(polynomial polynomial) (lambda (a b) (make-polynomial (add-terms a b))))
  (put! 'mul '(polynomial polynomial) (lambda (a b) (make-polynomial (mul-terms a b))))
  (put! 'neg '(polynomial) (lambda (a) (make-polynomial (times-term '(0 -1) a))))
  (put! 'nought? '(polynomial) null?)
  (put! 'digest
        '(polynomial)
        (lambda (a) (accumulate + 0 (map (lambda (t) (* (+ 1 (order t)) (digest (coefficient t)))) a)))))

(define (value-at p x)
  (accumulate add 0 (map (lambda (t) (mul (coefficient t) (power x (order t)))) (contents p))))

(define (power x n)
  (cond ((= n 0) 1)
        ((even? n) (let ((half (power x (quotient n 2)))) (mul half half)))
        (else (mul x (power x (- n 1))))))

(define (transpose m) (apply map list m))
(define (dot u v) (accumulate add 0 (map mul u v)))

(define (matrix-product a b)
  (let ((columns (transpose b)))
    (map (lambda (row) (map (lambda (column) (dot row column)) columns)) a)))

(define (drop-nth n items) (if (= n 0) (cdr items) (cons (car items) (drop-nth (- n 1) (cdr items)))))

(define (determinant m)
  (if (null? m)
      1
      (accumulate sub
                  0
                  (tabulate (length m)
                            (lambda (j)
                              (mul (list-ref (car m) j)
                                   (determinant (map (lambda (row) (drop-nth j row)) (cdr m)))))))))

(define x (make-polynomial '((1 1))))

(define (characteristic m)
  (let ((n (length m)))
    (determinant (map (lambda (xs row) (map sub xs row))
                      (tabulate n (lambda (i) (tabulate n (lambda (j) (if (= i j) x 0)))))
                      m))))

(define (legendre n)
  (let loop ((k 1) (previous 1) (current x))
    (if (= k n)
        current
        (loop (+ k 1)
              current
              (sub (mul (make-fraction (+ k k 1) (+ k 1)) (mul x current))
                   (mul (make-fraction k (+ k 1)) previous))))))

(define (exercise k)
  (define (entry i j) (- (modulo (+ (* 7 i i) (* 3 j) (* k (+ i j 1))) 11) 5))
  (define (matrix n f) (tabulate n (lambda (i) (tabulate n (lambda (j) (f i j))))))
  (let ((whole (matrix 4 entry))
        (mixed (matrix 3 (lambda (i j) (make-gaussian (make-fraction (entry i j) (+ j 1)) (entry j i))))))
    (list (characteristic (matrix-product whole (transpose whole)))
          (determinant (matrix-product mixed mixed))
          (value-at (legendre 9) (make-fraction (+ 1 (modulo k 4)) 5))
          (power (add x (make-gaussian 1 (modulo k 3))) 6))))

(install-integers!)
(install-fractions!)
(install-gaussians!)
(install-polynomials!)

(do ((k 0 (+ k 1)) (checksum 0 (modulo (apply + (* 3 checksum) (map digest (exercise k))) 1000000007)))
    ((= k rounds) (display checksum) (newline)))
