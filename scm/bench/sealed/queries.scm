;;; Reports on a shop's tables, in a small relational language. Rows are association lists.
(import (scheme base) (scheme cxr) (scheme write))

(define rounds 2700)

(define (map1 f items) (if (null? items) '() (cons (f (car items)) (map1 f (cdr items)))))

(define (filter test items)
  (cond ((null? items) '())
        ((test (car items)) (cons (car items) (filter test (cdr items))))
        (else (filter test (cdr items)))))

(define (reduce f acc items) (if (null? items) acc (reduce f (f acc (car items)) (cdr items))))
(define (append-map f items) (if (null? items) '() (append (f (car items)) (append-map f (cdr items)))))
(define (take n items) (if (or (= n 0) (null? items)) '() (cons (car items) (take (- n 1) (cdr items)))))
(define (curry f . first) (lambda rest (apply f (append first rest))))

(define (merge-sort less? items)
  (define (merge a b)
    (cond ((null? a) b)
          ((null? b) a)
          ((less? (car b) (car a)) (cons (car b) (merge a (cdr b))))
          (else (cons (car a) (merge (cdr a) b)))))
  (let ((half (quotient (length items) 2)))
    (if (= half 0)
        items
        (merge (merge-sort less? (take half items)) (merge-sort less? (list-tail items half))))))

(define (field name row)
  (let ((entry (assq name row)))
    (if entry (cdr entry) (error "no such column" name))))

(define (column name) (lambda (row) (field name row)))
(define (value< a b) (if (string? a) (string<? a b) (< a b)))

(define (term x)
  (cond ((procedure? x) x)
        ((symbol? x) (column x))
        (else (lambda (row) x))))

(define (calculate op . operands)
  (let ((terms (map1 term operands)))
    (lambda (row) (apply op (map1 (lambda (t) (t row)) terms)))))

(define (all-of . tests) (lambda (row) (reduce (lambda (so-far test) (and so-far (test row))) #t tests)))

(define (from table . steps) (reduce (lambda (rows step) (step rows)) table steps))
(define (where test) (curry filter test))
(define (limit n) (curry take n))
(define (select . names) (curry map1 (lambda (row) (map1 (lambda (name) (assq name row)) names))))
(define (extend name f) (curry map1 (lambda (row) `((,name . ,(f row)) ,@row))))

(define (ascending name) (lambda (a b) (value< (field name a) (field name b))))
(define (descending name) (lambda (a b) (value< (field name b) (field name a))))

(define (order-by . orders)
  (curry merge-sort
         (lambda (a b)
           (let next ((orders orders))
             (cond ((null? orders) #f)
                   (((car orders) a b) #t)
                   (((car orders) b a) #f)
                   (else (next (cdr orders))))))))

(define (hash key)
  (cond ((number? key) key)
        ((string? key) (reduce (lambda (h c) (modulo (+ (* h 31) (char->integer c)) 65521)) 0 (string->list key)))
        (else (reduce (lambda (h part) (+ (* h 17) (hash part))) 0 key))))

(define (index-by key rows)
  (let ((buckets (make-vector 61 '())) (entries '()))
    (define (slot k) (modulo (hash k) (vector-length buckets)))
    (define (entry k) (assoc k (vector-ref buckets (slot k))))
    (for-each (lambda (row)
                (let* ((k (key row)) (found (entry k)))
                  (if found
                      (set-cdr! found (cons row (cdr found)))
                      (let ((new (list k row)))
                        (set! entries (cons new entries))
                        (vector-set! buckets (slot k) (cons new (vector-ref buckets (slot k))))))))
              rows)
    (values (lambda (k) (cond ((entry k) => cdr) (else '()))) (reverse entries))))

(define (joiner combine)
  (lambda (table name)
    (let-values (((look-up entries) (index-by (column name) table)))
      (curry append-map (lambda (row) (combine row (look-up (field name row))))))))

(define join (joiner (lambda (row partners) (map1 (lambda (partner) (append row partner)) partners))))
(define lacking (joiner (lambda (row partners) (if (null? partners) (list row) '()))))

(define (group-by names . aggregates)
  (lambda (rows)
    (let-values (((look-up entries) (index-by (lambda (row) (map1 (lambda (n) (field n row)) names)) rows)))
      (map1 (lambda (entry)
              (append (map cons names (car entry))
                      (map1 (lambda (aggregate) (aggregate (cdr entry))) aggregates)))
            entries))))

(define (aggregator summarise)
  (lambda (as name) (lambda (rows) (cons as (summarise (map1 (column name) rows))))))

(define total (aggregator (curry reduce + 0)))
(define highest (aggregator (curry reduce max 0)))
(define average (aggregator (lambda (xs) (round (/ (reduce + 0 xs) (length xs))))))

(define distinct
  (aggregator (lambda (xs) (length (reduce (lambda (seen x) (if (member x seen) seen (cons x seen))) '() xs)))))

(define seed 404)
(define (random n)
  (set! seed (modulo (+ (* seed 134775813) 1) 4294967296))
  (quotient (* seed n) 4294967296))

(define (among . choices) (lambda (id) (list-ref choices (random (length choices)))))
(define (between low high) (lambda (id) (+ low (random (- high low)))))
(define (numbered prefix) (lambda (id) (string-append prefix (number->string id))))

(define (make-table size . columns)
  (do ((id 0 (+ id 1))
       (rows '()
             (cons (reduce (lambda (row c) (cons (cons (car c) ((cadr c) id)) row)) '() columns) rows)))
      ((= id size) rows)))

(define (reports)
  (let* ((customers (make-table 80
                                `(customer ,values)
                                `(name ,(numbered "customer "))
                                `(city ,(among "Oslo" "Lima" "Accra" "Hanoi" "Perth" "Quito"))))
         (products (make-table 50
                               `(product ,values)
                               `(title ,(numbered "item "))
                               `(kind ,(among "tools" "toys" "books" "food"))
                               `(price ,(between 2 300))))
         (orders (make-table 400
                             `(customer ,(between 0 75))
                             `(product ,(between 0 50))
                             `(month ,(between 1 13))
                             `(quantity ,(between 1 9))))
         (sales (from orders
                      (join customers 'customer)
                      (join products 'product)
                      (extend 'amount (calculate * 'price 'quantity)))))
    (list (from sales
                (group-by '(city kind) (total 'revenue 'amount) (distinct 'buyers 'customer))
                (order-by (ascending 'city) (descending 'revenue)))
          (from sales
                (where (all-of (calculate > 'month 6) (calculate string=? 'kind "books")))
                (order-by (descending 'amount) (ascending 'name))
                (select 'name 'title 'amount)
                (limit 10))
          (from sales
                (group-by '(month) (average 'usual 'amount) (highest 'record 'amount))
                (join sales 'month)
                (where (calculate > 'amount (calculate * 2 'usual)))
                (select 'month 'name 'record))
          (from customers
                (lacking (from sales (where (calculate >= 'amount 1000))) 'customer)
                (order-by (ascending 'name))
                (select 'name 'city)))))

(define (digest sum rows)
  (reduce (lambda (sum row) (modulo (+ (* sum 3) (hash (map1 cdr row))) 1000000007)) sum rows))

(do ((i 0 (+ i 1)) (checksum 0 (reduce digest checksum (reports))))
    ((= i rounds) (display checksum) (newline)))
