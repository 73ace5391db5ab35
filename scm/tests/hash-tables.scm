;;; Hash tables (SRFIs 69 and 125) and hash functions.
(import (scheme base) (scheme char) (scheme hash-table) (scheme comparator) (srfi 64)
        (prefix (only (srfi 69) hash-table-merge!) basic-))

(define-record-type point (make-point x) point? (x point-x))

(define (tabulate count f)
  (do ((i (- count 1) (- i 1)) (result '() (cons (f i) result))) ((< i 0) result)))

(define (numbered table keys)
  (for-each (lambda (key) (hash-table-set! table key (hash-table-size table))) keys)
  table)

(define (look-up-all table keys) (map (lambda (key) (hash-table-ref/default table key #f)) keys))

(define (circular . elements)
  (let ((cycle (list-copy elements)))
    (set-cdr! (list-tail cycle (- (length cycle) 1)) cycle)
    cycle))

(define (message thunk) (guard (e (#t (error-object-message e))) (thunk)))

;; One megabyte at once brings on a minor collection, and twenty a full one.
(define (make-garbage megabytes) (make-bytevector (* megabytes 1048576)))

(test-begin "hash tables")

(test-group "what is the same key"
  (define (same-key? same? a b) (hash-table-contains? (hash-table same? a #t) b))
  (test-assert (same-key? eqv? (expt 10 30) (expt 10 30)))
  (test-assert (same-key? eqv? 1e300 (string->number "1e300")))
  (test-assert (same-key? eqv? +nan.0 (- +nan.0)))
  (test-assert (same-key? equal? (list +nan.0) (list (- +nan.0))))
  (test-assert (same-key? eqv? 2/3 (/ 4 6)))
  (test-assert (not (same-key? eqv? 1 1.0)))
  (test-assert (not (same-key? eqv? (string #\a) (string #\a))))
  (test-assert (not (same-key? eq? (list 1) (list 1))))
  (test-assert (same-key? equal? (list 1 (vector "a" 2.5) (bytevector 3)) '(1 #("a" 2.5) #u8(3))))
  (test-assert (not (same-key? equal? (make-point 1) (make-point 1))))
  (test-assert (same-key? = 1/2 0.5))
  (test-assert (same-key? string-ci=? "Straße" "STRASSE"))
  (test-assert (same-key? char-ci=? #\a #\A))
  (test-assert (same-key? (make-default-comparator) '(1 #(2)) '(1.0 #(2.0))))
  (test-assert "a string that was once wide"
    (let ((wide (string-copy "a long enough key")))
      (string-set! wide 0 #\λ)
      (string-set! wide 0 #\a)
      (same-key? string=? wide "a long enough key")))
  (test-assert "circular keys" (same-key? equal? (circular 1 2) (circular 1 2 1 2)))
  (test-assert "circular through the car"
    (let ((a (list #f)) (b (vector #f)))
      (set-car! a a)
      (vector-set! b 0 b)
      (and (same-key? equal? a (list a)) (same-key? equal? b (vector b))))))

(test-group "keys that the collector moves"
  (for-each
   (lambda (same? make-key)
     (let ((table (make-hash-table same?)) (keys '()))
       (for-each (lambda (megabytes)
                   (let ((more (tabulate 40 make-key)))
                     (numbered table more)
                     (set! keys (append keys more))
                     (make-garbage megabytes)
                     (test-equal (tabulate (length keys) values) (look-up-all (hash-table-copy table) keys))
                     (test-equal (tabulate (length keys) values) (look-up-all table keys))))
                 '(1 1 1 20 1 1))))
   (list eq? equal? equal? (make-default-comparator))
   (list list make-point (lambda (i) (list "nested" (make-point i))) make-point))
  (let* ((objects (list (list 1) (make-point 1) car (string #\a) (make-vector 5000 0) 1e300))
         (before (map hash-by-identity objects))
         (deep (hash objects)))
    (make-garbage 20)
    (test-equal before (map hash-by-identity objects))
    (test-equal deep (hash objects)))
  (test-assert (not (= (hash (make-point 1)) (hash (make-point 1))))))

(test-group "against an association list"
  (for-each
   (lambda (table key-for)
     (let ((keys (list->vector (tabulate 200 key-for))))
       (let loop ((step 0) (seed 1) (model '()))
         (if (= step 1200)
             (test-equal (reverse model) (hash-table->alist table))
             (let* ((key (vector-ref keys (modulo seed 200)))
                    (entry (assq key model))
                    (next (lambda (model) (loop (+ step 1) (modulo (* seed 48271) 2147483647) model))))
               ;; The table grows, empties and grows again.
               (cond ((if (< 400 step 1000) #f (< (modulo seed 7) 6))
                      (hash-table-update!/default table key (lambda (n) (+ n 1)) 0)
                      (when entry (set-cdr! entry (+ (cdr entry) 1)))
                      (next (if entry model (cons (cons key 1) model))))
                     ((= (hash-table-delete! table key) (if entry 1 0))
                      (next (let without ((rest model))
                              (cond ((not entry) rest)
                                    ((eq? (car rest) entry) (cdr rest))
                                    (else (cons (car rest) (without (cdr rest))))))))
                     (else (test-assert "deleting agrees with the model" #f))))))))
   (list (make-hash-table eqv?) (make-hash-table eq?) (make-hash-table string=?)
         (make-hash-table (lambda (a b) (= a b)) (lambda (n) (modulo n 5))))
   (list (lambda (i) (* i 1024)) list number->string -)))

(test-group "changing a table from a callback"
  (let ((table (numbered (make-hash-table) (tabulate 300 values))) (seen 0))
    (hash-table-walk table (lambda (key value)
                             (set! seen (+ seen 1))
                             (hash-table-delete! table key (+ key 1))))
    (test-equal '(150 0) (list seen (hash-table-size table))))
  (let ((table (numbered (make-hash-table) '(0 1 2))))
    (hash-table-walk table (lambda (key value) (numbered table (tabulate 20 (lambda (i) (list key i))))))
    (test-equal 63 (hash-table-size table)))
  (let ((table (hash-table eqv? 'a 1)))
    (hash-table-update! table 'a (lambda (n) (numbered table (tabulate 20 values)) (+ n 1)))
    (test-equal 2 (hash-table-ref table 'a))
    (hash-table-update! table 'a (lambda (n) (hash-table-clear! table) (+ n 1)))
    (test-equal '((a . 3)) (hash-table->alist table))
    (hash-table-update! table 'a (lambda (n) (hash-table-delete! table 'a) (hash-table-set! table 'b 0) 4))
    (test-equal '((b . 0) (a . 4)) (hash-table->alist table))))

(test-group "hash functions of the program's own"
  (define (parity=? a b) (eq? (even? a) (even? b)))
  (for-each (lambda (table) (test-equal '(1 2) (hash-table-keys (numbered table '(1 2 3 4)))))
            (list (make-hash-table parity=? (lambda (n) (if (even? n) (expt 10 30) -1)))
                  (make-hash-table parity=? (lambda (n bound) (modulo (modulo n 2) bound)))
                  (make-hash-table (make-comparator integer? parity=? #f #f))))
  (test-error (hash-table-set! (make-hash-table parity=? list) 1 1))
  (test-assert (< (hash "key" 7) 7))
  (test-equal (string-hash "ai") (string-hash "tail" #f 1 3)))

(test-group "whole tables"
  (define (ab) (hash-table eq? 'a 1 'b 2))
  (define (bc) (hash-table eq? 'b 20 'c 30))
  (test-equal '((a . 1) (b . 2) (c . 30)) (hash-table->alist (hash-table-merge! (ab) (bc))))
  (test-equal '((a . 1) (b . 20) (c . 30)) (hash-table->alist (basic-hash-table-merge! (ab) (bc))))
  (test-equal '((b . 2)) (hash-table->alist (hash-table-intersection! (ab) (bc))))
  (test-equal '((a . 1) (c . 30)) (hash-table->alist (hash-table-xor! (ab) (bc))))
  (test-assert (let ((table (ab))) (hash-table-empty? (hash-table-difference! table table))))
  (test-equal (hash-table-fold list 0 (ab)) (hash-table-fold (ab) list 0))
  (test-assert (not (hash-table=? (make-default-comparator) (ab) (bc))))
  (test-equal '(1) (hash-table-ref (ab) 'a list list))
  (let* ((table (ab)) (copy (hash-table-copy table)))
    (hash-table-delete! table 'b)
    (test-equal '(a 1) (call-with-values (lambda () (hash-table-pop! table)) list))
    (test-error (hash-table-pop! table))
    (test-equal '(1 2) (look-up-all copy '(a b)))))

(test-group "errors"
  (test-equal "hash-table-ref: no value for the key" (message (lambda () (hash-table-ref (make-hash-table) 1))))
  (test-equal "hash-table-set!: expected a hash table, got" (message (lambda () (hash-table-set! '() 1 2))))
  (test-error (hash-table-set! (make-hash-table) 1))
  (test-error (alist->hash-table '(1))))

(test-end)

(test-group "an immutable copy"
  (define frozen (hash-table-copy (hash-table eq? 'a 1) #f))
  (test-error (hash-table-set! frozen 'b 2))
  (test-error (hash-table-pop! frozen))
  (test-error (hash-table-union! frozen frozen))
  (test-error (hash-table-update!/default frozen 'a list 0))
  (test-equal '((a . 1)) (hash-table->alist frozen))
  (test-assert (hash-table-mutable? (hash-table-copy frozen))))

(test-group "walks cross gaps that are later filled"
  (define table (numbered (make-hash-table eqv?) (tabulate 8 values)))
  (define (walked) (hash-table-map->list (lambda (key value) key) table))
  (hash-table-delete! table 1 2 3 5)
  (test-equal '(0 4 6 7) (walked))
  (hash-table-delete! table 4 6 7)
  (numbered table '(10 11 12))
  (test-equal '(0 10 11 12) (walked)))

(test-group "a string hashes alike however wide it is stored"
  (define widened (string #\x3bb #\b))
  (string-set! widened 0 #\a)
  (test-equal (string-hash "ab") (string-hash widened)))

(test-group "weakness that cannot be had is refused"
  (test-error (make-hash-table eqv? 'weak-values))
  (test-error (make-hash-table string-ci=? string-ci-hash 'weak-keys)))
