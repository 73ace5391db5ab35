;;; A Datalog engine: stratified rules, evaluated bottom up, over a made-up family and road map.
(import (scheme base) (scheme cxr) (scheme write))

(define rounds 300)

(define seed 42)
(define (random n)
  (set! seed (modulo (+ (* seed 1103515245) 12345) 2147483648))
  (modulo (quotient seed 65536) n))

(define (fold f init items)
  (if (null? items) init (fold f (f (car items) init) (cdr items))))

(define (filter keep? items)
  (cond ((null? items) '())
        ((keep? (car items)) (cons (car items) (filter keep? (cdr items))))
        (else (filter keep? (cdr items)))))

(define (flat-map f items)
  (if (null? items) '() (append (f (car items)) (flat-map f (cdr items)))))

(define (range from to)
  (if (>= from to) '() (cons from (range (+ from 1) to))))

;; A relation keeps its tuples in a list, and again by their first column.
(define-record-type relation
  (new-relation tuples index recent pending)
  relation?
  (tuples relation-tuples set-relation-tuples!)
  (index relation-index set-relation-index!)
  (recent relation-recent set-relation-recent!)
  (pending relation-pending set-relation-pending!))

(define database '())

(define (relation-named name)
  (cond ((assq name database) => cdr)
        (else
         (let ((relation (new-relation '() '() '() '())))
           (set! database (cons (cons name relation) database))
           relation))))

(define (tuples-starting-with key relation)
  (let ((entry (assv key (relation-index relation))))
    (if entry (cdr entry) '())))

(define (insert! relation tuple)
  (unless (member tuple (tuples-starting-with (car tuple) relation))
    (let ((entry (assv (car tuple) (relation-index relation))))
      (if entry
          (set-cdr! entry (cons tuple (cdr entry)))
          (set-relation-index! relation (cons (list (car tuple) tuple) (relation-index relation)))))
    (set-relation-tuples! relation (cons tuple (relation-tuples relation)))
    (set-relation-pending! relation (cons tuple (relation-pending relation)))))

(define (assert! fact) (insert! (relation-named (car fact)) (cdr fact)))

(define (variable? term)
  (and (symbol? term) (char=? (string-ref (symbol->string term) 0) #\?)))

(define (resolve term bindings)
  (if (variable? term)
      (let ((binding (assq term bindings)))
        (if binding (cdr binding) term))
      term))

(define (match-tuple terms tuple bindings)
  (if (null? terms)
      bindings
      (let ((term (resolve (car terms) bindings)))
        (cond ((variable? term)
               (match-tuple (cdr terms) (cdr tuple) (cons (cons term (car tuple)) bindings)))
              ((equal? term (car tuple)) (match-tuple (cdr terms) (cdr tuple) bindings))
              (else #f)))))

(define (matches goal tuples bindings)
  (filter (lambda (result) result)
          (map (lambda (tuple) (match-tuple (cdr goal) tuple bindings)) tuples)))

(define comparisons `((< . ,<) (> . ,>) (differ . ,(lambda (a b) (not (equal? a b))))))

(define (solve goal bindings)
  (cond ((eq? (car goal) 'not)
         (if (null? (solve (cadr goal) bindings)) (list bindings) '()))
        ((assq (car goal) comparisons)
         => (lambda (entry)
              (if (apply (cdr entry) (map (lambda (term) (resolve term bindings)) (cdr goal)))
                  (list bindings)
                  '())))
        (else
         (let ((relation (relation-named (car goal)))
               (key (resolve (cadr goal) bindings)))
           (matches goal
                    (if (variable? key) (relation-tuples relation) (tuples-starting-with key relation))
                    bindings)))))

(define (solve-all goals solutions)
  (fold (lambda (goal solutions) (flat-map (lambda (bindings) (solve goal bindings)) solutions))
        solutions
        goals))

(define (instantiate head bindings)
  (cons (car head) (map (lambda (term) (resolve term bindings)) (cdr head))))

;; Rules are linear: only the first goal may be recursive, so only it needs the recent tuples.
(define (fire! rule tuples-of)
  (let* ((head (car rule))
         (first (caddr rule))
         (start (matches first (tuples-of (relation-named (car first))) '())))
    (for-each (lambda (bindings) (assert! (instantiate head bindings)))
              (solve-all (cdddr rule) start))))

(define (advance!)
  (fold (lambda (entry changed?)
          (let ((relation (cdr entry)))
            (set-relation-recent! relation (relation-pending relation))
            (set-relation-pending! relation '())
            (or changed? (pair? (relation-recent relation)))))
        #f
        database))

(define (saturate! rules)
  (advance!)
  (for-each (lambda (rule) (fire! rule relation-tuples)) rules)
  (let loop ()
    (when (advance!)
      (for-each (lambda (rule) (fire! rule relation-recent)) rules)
      (loop))))

(define strata
  '((((ancestor ?a ?b) :- (parent ?a ?b))
     ((ancestor ?a ?c) :- (ancestor ?a ?b) (parent ?b ?c))
     ((sibling ?a ?b) :- (parent ?p ?a) (parent ?p ?b) (differ ?a ?b))
     ((cousin ?a ?b) :- (sibling ?p ?q) (parent ?p ?a) (parent ?q ?b))
     ((reaches ?a ?b) :- (road ?a ?b))
     ((reaches ?a ?c) :- (reaches ?a ?b) (road ?b ?c)))
    (((can-visit ?a ?b) :- (cousin ?a ?b) (lives ?a ?x) (lives ?b ?y) (reaches ?x ?y))
     ((one-way ?a ?b) :- (reaches ?a ?b) (not (reaches ?b ?a)))
     ((elder ?a ?b) :- (sibling ?a ?b) (age ?a ?m) (age ?b ?n) (> ?m ?n)))
    (((estranged ?a ?b) :- (cousin ?a ?b) (not (can-visit ?a ?b)))
     ((youngest ?a) :- (sibling ?a ?b) (not (elder ?a ?c))))))

(define (populate! people towns)
  (set! database '())
  (for-each (lambda (person)
              (assert! `(parent ,(random person) ,person))
              (assert! `(age ,person ,(random 90)))
              (assert! `(lives ,person ,(random towns))))
            (range 1 people))
  (for-each (lambda (town)
              (assert! `(road ,town ,(random towns)))
              (when (even? town) (assert! `(road ,(random towns) ,town))))
            (range 0 towns)))

(define (digest name)
  (fold (lambda (tuple sum) (+ sum 1 (apply + tuple))) 0 (relation-tuples (relation-named name))))

(define (run-round checksum)
  (populate! 120 40)
  (for-each saturate! strata)
  (fold (lambda (name sum) (modulo (+ (* sum 31) (digest name)) 1000000007))
        checksum
        '(ancestor cousin one-way estranged youngest)))

(do ((i 0 (+ i 1)) (checksum 0 (run-round checksum)))
    ((= i rounds) (display checksum) (newline)))
