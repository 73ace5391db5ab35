;;; The one hash table, under SRFIs 69, 113 and 125. `src/runtime/prims/table/store.rs` has its layout.
;;;
;;; A position is the index of an entry's key in the vector of entries. It is good only until
;;; other code runs, since that may change the table.
(define-library (cauda table)
  (import (cauda syntax) (cauda primitives) (cauda lists) (cauda hashing) (srfi 128))
  (export %table? %make-table %table-for-comparator %empty-table-like %copy-table %clear! %size
          %equivalence %hash-function %check-table %locate %lookup %put! %update! %delete!
          %key-at %value-at %pop! %walk-entries %collect %custom-hash %make-weak! %mutable?
          %freeze! %check-mutable)
  (begin
    ;; The primitives know the fields up to `weak?` by their order.
    (define-record-type %hash-table
      (%table entries buckets kind size end settled aged collections full-collections weak? mutable?
              equivalence hash)
      %table?
      (entries %entries %set-entries!)
      (buckets %buckets %set-buckets!)
      (kind %kind)
      (size %counted %set-size!)
      (end %end %set-end!)
      (settled %settled %set-settled!)
      (aged %aged %set-aged!)
      (collections %collections)
      (full-collections %full-collections)
      (weak? %weak? %set-weak!)
      (mutable? %mutable? %set-mutable!)
      (equivalence %equivalence)
      (hash %hash-function))

    ;; Shared by all tables that have never had an entry. The first entry replaces it.
    (define %no-buckets (bytevector 0 0 0 0))

    ;; `hash` may be #f. The primitives ignore it for the equivalences that they know. For an
    ;; unknown one, only one bucket for all keys is safe.
    (define (%make-table same? hash)
      (let ((kind (cond ((eq? same? eq?) 0)
                        ((or (eq? same? eqv?) (eq? same? char=?) (eq? same? symbol=?)) 1)
                        ((or (eq? same? equal?) (eq? same? string=?)) 2)
                        (else #f)))
            (hash (cond (hash hash)
                        ((or (eq? same? eq?) (eq? same? eqv?)) hash-by-identity)
                        ((eq? same? string=?) string-hash)
                        ((eq? same? string-ci=?) string-ci-hash)
                        ((eq? same? char-ci=?) char-ci-hash)
                        ((eq? same? =) number-hash)
                        ((eq? same? equal?) default-hash)
                        (else %no-hash))))
        (%table '#() %no-buckets kind 0 0 0 0 0 0 #f #t same? hash)))

    (define (%no-hash key (bound #f)) 0)

    (define (%table-for-comparator comparator)
      (%make-table (comparator-equality-predicate comparator)
                   (and (comparator-hashable? comparator) (comparator-hash-function comparator))))

    ;; The table must be empty. A program's own predicate could lose an entry while comparing its key.
    (define (%make-weak! table)
      (unless (%kind table)
        (error "make-hash-table: a weak table must compare keys with eq?, eqv?, equal? or string=?"))
      (%set-weak! table #t))

    (define (%freeze! table) (%set-mutable! table #f))

    (define (%size table)
      (when (%weak? table) (%table-recount! table))
      (%counted table))

    (define (%empty-table-like table)
      (%table '#() %no-buckets (%kind table) 0 0 0 0 0 0 (%weak? table) #t
              (%equivalence table) (%hash-function table)))

    (define (%copy-table table)
      (if (%weak? table)
          (let ((copy (%empty-table-like table)))
            (%walk-entries table (key value) (next) (begin (%put! copy key value) (next)) copy))
          (%table (vector-copy (%entries table)) (bytevector-copy (%buckets table)) (%kind table)
                  (%counted table) (%end table) (%settled table) (%aged table) (%collections table)
                  (%full-collections table) #f #t (%equivalence table) (%hash-function table))))

    (define (%clear! table)
      (%set-entries! table '#())
      (%set-buckets! table %no-buckets)
      (%set-size! table 0)
      (%set-end! table 0)
      (%set-settled! table 0)
      (%set-aged! table 0))

    (define-syntax %check-table
      (syntax-rules ()
        ((_ who table) (unless (%table? table) (%wrong-type who "a hash table" table)))))

    (define-syntax %check-mutable
      (syntax-rules ()
        ((_ who table)
         (unless (and (%table? table) (%mutable? table))
           (%wrong-type who (if (%table? table) "a mutable hash table" "a hash table") table)))))

    (define-syntax %key-at
      (syntax-rules () ((_ table position) (vector-ref (%entries table) position))))

    (define-syntax %value-at
      (syntax-rules () ((_ table position) (vector-ref (%entries table) (+ position 1)))))

    (define-syntax %occupied?
      (syntax-rules () ((_ entries position) (vector-ref entries (+ position 2)))))

    ;; Whether `entries` still is the table's, and still has `key` at `position`.
    (define-syntax %unmoved?
      (syntax-rules ()
        ((_ table entries position key)
         (and (eq? entries (%entries table))
              (%occupied? entries position)
              (eq? (vector-ref entries position) key)))))

    (define (%last-position table) (- (%end table) 3))

    (define (%custom-hash table key)
      (let* ((hash (%hash-function table))
             (result (cond ((or (eq? hash default-hash) (eq? hash string-ci-hash) (eq? hash string-hash)
                                (eq? hash number-hash))
                            (hash key %seeded))
                           ((%wants-bound? hash) (hash key (hash-bound)))
                           (else (hash key)))))
        (if (number? result)
            result
            (error "expected a hash function to return an integer, got" result))))

    (define (%probe table key hash)
      (let ((same? (%equivalence table))
            (entries (%entries table)))
        (let loop ((position (%table-candidate table hash)))
          (and position
               (let* ((other (vector-ref entries position))
                      (found? (same? key other)))
                 (cond ((not (%unmoved? table entries position other)) (%probe table key hash))
                       (found? position)
                       (else (loop (%table-candidate table hash position)))))))))

    (define (%custom-locate table key) (%probe table key (%custom-hash table key)))

    (define (%custom-put! table key value)
      (let* ((hash (%custom-hash table key))
             (position (%probe table key hash)))
        (if position
            (vector-set! (%entries table) (+ position 1) value)
            (%table-add! table key value hash))))

    ;; In these macros, `table` and `key` must be variables.
    (define-syntax %locate
      (syntax-rules ()
        ((_ table key) (if (%kind table) (%table-find table key) (%custom-locate table key)))))

    (define-syntax %lookup
      (syntax-rules ()
        ((_ table key default)
         (if (%kind table)
             (%table-ref table key default)
             (let ((position (%custom-locate table key)))
               (if position (%value-at table position) default))))))

    (define-syntax %put!
      (syntax-rules ()
        ((_ table key expression)
         (let ((value expression))
           (if (%kind table) (%table-set! table key value) (%custom-put! table key value))))))

    ;; Stores `changed`, which sees the old value as `old`, or `fresh` if there is none. A key that
    ;; is present is looked up only once, unless `changed` disturbs its entry.
    (define-syntax %update!
      (syntax-rules ()
        ((_ table key (old changed) fresh)
         (let ((position (%locate table key)))
           (if position
               (let* ((entries (%entries table))
                      (stored (vector-ref entries position))
                      (new (let ((old (vector-ref entries (+ position 1)))) changed)))
                 (if (%unmoved? table entries position stored)
                     (vector-set! entries (+ position 1) new)
                     (%put! table key new)))
               (%put! table key fresh))))))

    ;; Returns how many entries it removed.
    (define (%delete! table key)
      (let ((position (%locate table key)))
        (cond (position (%table-remove! table position) 1)
              (else 0))))

    ;; Removes the newest entry, and returns its key and value. A collection may get there first.
    (define (%pop! table if-empty)
      (if (= (%size table) 0)
          (if-empty)
          (let* ((position (%last-position table))
                 (entries (%entries table))
                 (key (vector-ref entries position))
                 (value (vector-ref entries (+ position 1))))
            (cond ((%occupied? entries position)
                   (%table-remove! table position)
                   (values key value))
                  (else (%pop! table if-empty))))))

    ;; A loop over the entries, oldest first, which `body` continues by calling `next`. The body may
    ;; change the table: once the entries have moved, each key of the old vector is looked up again.
    (define-syntax %walk-entries
      (syntax-rules ()
        ((_ table (key value) (next (variable initial) ...) body finished)
         (let ((entries (%entries table))
               (end (%end table)))
           (let loop ((position 0) (variable initial) ...)
             (cond ((>= position end) finished)
                   ((%occupied? entries position)
                    (let* ((next (lambda (variable ...) (loop (+ position 3) variable ...)))
                           (key (vector-ref entries position))
                           (now (if (eq? entries (%entries table)) position (%locate table key))))
                      (if now
                          (let ((value (%value-at table now))) body)
                          (next variable ...))))
                   (else (loop (%table-skip entries position end) variable ...))))))))

    ;; The list of `element` for each entry, oldest first. `element` must not call the program.
    (define-syntax %collect
      (syntax-rules ()
        ((_ table (key value) element)
         (let ((entries (%entries table)))
           (do ((position (%last-position table) (- position 3))
                (result '() (if (%occupied? entries position)
                                (let ((key (vector-ref entries position))
                                      (value (vector-ref entries (+ position 1))))
                                  (cons element result))
                                result)))
               ((< position 0) result))))))))
