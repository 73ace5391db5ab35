;;; What native code does in line, in an adapter or in a stub gives what the primitives do, at the
;;; edges of each fast path too. It bites under `--jit-always`.
(import (scheme base) (scheme case-lambda) (scheme char) (srfi 64) (srfi 151))

(define (outcome thunk)
  (guard (e ((error-object? e) (error-object-message e))) (thunk)))

;; What `f` gives for each of `rare`, once it has often been given `usual`.
(define (when-hot f usual . rare)
  (do ((i 0 (+ i 1))) ((= i 300)) (apply f usual))
  (map (lambda (arguments) (outcome (lambda () (apply f arguments)))) rare))

(define circle (let ((xs (list '(1) '(2)))) (set-cdr! (cdr xs) xs) xs))
(define long (make-list 70000 '(0)))

(test-begin "hot code")

(test-equal "length"
  '(0 70000 "length: expected a list, got" "length: expected a list that is not circular, got")
  (when-hot (lambda (xs) (length xs)) '((1 2)) '(()) (list long) '((1 . 2)) (list circle)))
(test-equal "memq"
  '((b) #f (b . c) "memq: expected a list that is not circular, got")
  (when-hot (lambda (x xs) (memq x xs)) '(a (a)) '(b (a b)) (list 'z long) '(b (b . c)) (list 'z circle)))
(test-equal "assv"
  '((100000000000000000000 . 1) (1e100 . 2) #f "assv: expected a list of pairs, got")
  (when-hot (lambda (x xs) (assv x xs)) '(1 ((1 . 2)))
            (list (expt 10 20) '((100000000000000000000 . 1))) '(1e100 ((1e100 . 2))) '(1. ((1 . 2))) '(2 (1))))
(test-equal "member" '(("b") ((1)) #f)
  (when-hot (lambda (x xs) (member x xs)) '(1 (1)) (list (string #\b) '("a" "b")) '((1) (0 (1))) '(2 (1))))

(test-equal "characters" '((#\x178 #t #f) (#\Λ #t #f) (#\7 #f 7) "char-upcase: expected a character, got")
  (when-hot (lambda (c) (list (char-upcase c) (char-alphabetic? c) (digit-value c))) '(#\a) '(#\xff) '(#\λ) '(#\7) '(1)))
(test-equal "strings of each width" '((#\b 2) (#\λ 2) (#\λ 3) "string-ref: index 1 is out of range for length 1")
  (let ((widened (make-string 3 #\a)))
    (string-set! widened 1 #\λ)
    (when-hot (lambda (s) (list (string-ref s 1) (string-length s))) '("αβ") '("ab") '("aλ") (list widened) '("λ"))))
(test-equal "extremes of several" '((3 1) (3. 1.) (100000000000000000000 1))
  (when-hot (lambda (a b c) (list (max a b c) (min a b c))) '(1 2 3) '(2 3 1) '(1 2. 3) (list 1 (expt 10 20) 2)))
(test-equal "double words" (list (- (expt 2 64) 256) (expt 2 126) (expt 2 128) -1)
  (list (bitwise-xor (- (expt 2 64) 1) 255) (arithmetic-shift (expt 2 64) 62)
        (arithmetic-shift (expt 2 64) 64) (arithmetic-shift (- (expt 2 64)) -127)))

(define (call f . arguments) (apply f arguments))
(define shapes (case-lambda (() 'none) ((a) (list a)) ((a b c d e . rest) (list e rest))))
(test-equal "apply with each count" '(0 1 2 3 4 5 6 7 8 9 10)
  (apply when-hot (lambda (n) (apply call + (make-list n 1))) '(5) (map list '(0 1 2 3 4 5 6 7 8 9 10))))
(test-equal "apply of what is no list" '("apply: expected a list, got")
  (when-hot (lambda (xs) (apply + 1 xs)) '((1)) '((1 . 2))))
(test-equal "clauses" '(none (1) (5 ()) (5 (6 7)))
  (when-hot call (list shapes 1 2 3 4 5 6 7) (list shapes) (list shapes 1) (list shapes 1 2 3 4 5) (list shapes 1 2 3 4 5 6 7)))
(test-equal "a primitive that fails" '("vector-length: expected a vector, got")
  (when-hot call (list vector-length #(1)) (list vector-length 1)))

(test-equal "re-entering what was captured in a loop" '(4501500 3)
  (let ((again #f) (entries 0))
    (let loop ((i 1) (sum 0.))
      (if (<= i 3000)
          (loop (+ i 1) (+ sum (call/cc (lambda (k) (when (= i 2990) (set! again k)) i))))
          (begin (set! entries (+ entries 1))
                 (if (< entries 3) (again 2990) (list (exact sum) entries)))))))

(define (climb n) (cond ((= n 0) (call/cc (lambda (k) 0))) ((= (climb (- n 1)) 0) (climb 0)) (else 'lost)))
(test-equal "a self call's frame may become the oldest" 0 (climb 3000))

(define (count-up n) (if (= n 0) (call/cc (lambda (k) '())) (cons n (count-up (- n 1)))))
(test-equal "unwinding frozen frames" 4501500 (apply + (count-up 3000)))

(test-equal "re-entering map leaves its earlier results alone" '((1 30 3 4) (1 20 3 4) (1 2 3 4))
  (let ((again #f) (results '()))
    (define (note x) (if (= x 2) (call/cc (lambda (k) (set! again k) x)) x))
    (when-hot (lambda (xs) (map note xs)) '((1 3)))
    (let ((result (map note '(1 2 3 4))))
      (set! results (cons result results))
      (if (< (length results) 3) (again (* 10 (+ (length results) 1))) results))))

(test-equal "one of two continuations is kept, and entered again" '(2 2)
  (when-hot (lambda (x)
              (let ((k #f) (n 0))
                (if (odd? x) (call/cc (lambda (c) (set! k c))) (call/cc (lambda (c) (set! k c))))
                (set! n (+ n 1))
                (if (< n 2) (k 0) n)))
            '(1) '(1) '(2)))
(test-equal "a continuation is kept for a branch that was never taken" '(1 2)
  (when-hot (lambda (again?)
              (let ((k #f) (n 0))
                (+ 1 (call/cc (lambda (c) (set! k c) 0)))
                (set! n (+ n 1))
                (if (and again? (< n 2)) (k 0) n)))
            '(#f) '(#f) '(#t)))

(define depth (make-parameter 0))
(define other (make-parameter 0))
(test-equal "marks near and far" '(1 1 1 1)
  (when-hot (lambda (n)
              (parameterize ((depth 1))
                (let nest ((n n)) (if (= n 0) (depth) (parameterize ((other n)) (car (list (nest (- n 1)))))))))
            '(2) '(0) '(5) '(6) '(100)))

(test-end)
