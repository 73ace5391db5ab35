;;; The dialect. Scripts see all of it without an import.
(define-library (cauda)
  (import (cauda syntax) (cauda primitives) (cauda control) (cauda lists)
          (cauda ports) (cauda sequences) (cauda match) (cauda trace) (cauda syntax-case)
          (srfi 1) (srfi 8) (srfi 48) (cauda textbook) (cauda textbook-streams)
          (srfi 69) (only (srfi 125) hash-table hash-table-contains? hash-table-count hash-table-clear!
                          hash-table-for-each hash-table-intern! hash-table-prune! hash-table-empty?)
          (cauda mit-tables) (cauda borrowed) (cauda sort) (srfi 132)
          (only (cauda string-shapes) string-join) (cauda string-split))
  (export disassemble trace untrace
          define define-library import loop recur defn define/tailrec tail-call match match-lambda
          match-lambda* match-let match-let* time timeit stack-depth recursion-limit break pp inc dec
          iota call-with-input-string call-with-output-string with-input-from-string
          with-output-to-string (rename lambda λ))
  ;; Procedural macros.
  (export syntax-case syntax quasisyntax unsyntax unsyntax-splicing with-syntax identifier?
          bound-identifier=? free-identifier=? datum->syntax syntax->datum generate-temporaries
          make-variable-transformer identifier-syntax syntax-violation er-macro-transformer
          define-macro defmacro gensym)
  ;; Hash tables, sorting and bits.
  (export make-hash-table hash-table? alist->hash-table hash-table-equivalence-function
          hash-table-hash-function hash-table-ref hash-table-ref/default hash-table-set!
          hash-table-delete! hash-table-exists? hash-table-update! hash-table-update!/default
          hash-table-size hash-table-keys hash-table-values hash-table-walk hash-table-fold
          hash-table->alist hash-table-copy hash-table-merge! hash string-hash string-ci-hash
          hash-by-identity hash-table hash-table-contains? hash-table-count hash-table-clear!
          hash-table-for-each hash-table-intern! hash-table-prune! hash-table-empty?
          make-equal-hash-table make-string-hash-table make-strong-eqv-hash-table
          make-eqv-hash-table make-key-weak-eqv-hash-table make-eq-hash-table
          make-strong-eq-hash-table make-key-weak-eq-hash-table hash-table/put! hash-table/get
          hash-table/remove! hash-table/count hash-table/clear! hash-table/key-list
          hash-table/datum-list sort sort! list-sort bitwise-and bitwise-ior bitwise-xor bitwise-not
          arithmetic-shift bit-count integer-length (rename bitwise-ior bitwise-or))
  ;; Chez Scheme's and Guile's shorter names for arithmetic.
  (export (rename arithmetic-shift ash) (rename bitwise-and logand) (rename bitwise-ior logior)
          (rename bitwise-ior logor) (rename bitwise-xor logxor) (rename bitwise-not lognot)
          (rename fx=? fx=) (rename fx<? fx<) (rename fx>? fx>) (rename fx<=? fx<=) (rename fx>=? fx>=)
          (rename fl=? fl=) (rename fl<? fl<) (rename fl>? fl>) (rename fl<=? fl<=) (rename fl>=? fl>=))
  ;; SRFI 1.
  (export xcons cons* list-tabulate circular-list circular-list? dotted-list? not-pair? null-list?
          first second third fourth fifth sixth seventh eighth ninth tenth car+cdr take drop
          take-right drop-right take! drop-right! split-at split-at! last last-pair length+ append!
          concatenate concatenate! reverse! append-reverse append-reverse! zip unzip1 unzip2 unzip3
          unzip4 unzip5 alist-cons alist-copy fold fold-right pair-fold pair-fold-right reduce
          reduce-right unfold unfold-right count append-map append-map! map! pair-for-each
          filter-map filter remove partition filter! remove! find find-tail any every list-index
          take-while drop-while span delete delete! delete-duplicates alist-delete list= lset<=
          lset= lset-adjoin lset-union lset-intersection lset-difference lset-xor
          lset-diff+intersection proper-list? map-in-order partition! take-while! span! break!
          delete-duplicates! alist-delete! lset-union! lset-intersection! lset-difference! lset-xor!
          lset-diff+intersection!)
  ;; What textbooks and other Schemes lead people to expect.
  (export receive format fresh-line true false nil identity compose fold-left random runtime
          real-time real-time-clock void atom? list-head user-initial-environment write-line print
          printf assert fluid-let system-global-environment 1+ add1 1- -1+ sub1 cons-stream
          the-empty-stream stream-pair? stream-null? stream? stream-car stream-cdr list->stream
          stream stream->list stream-ref stream-tail stream-head stream-length stream-map
          stream-for-each stream-filter stream-append stream-nil empty-stream? stream-first
          stream-rest)
  (export false? exists for-all andmap ormap remp memp assp remq remv list* reduce-left sublist
          except-last-pair make-initialized-list make-initialized-vector vector-grow symbol<?
          symbol-append floor->exact ceiling->exact round->exact truncate->exact exact-rational?
          exact-nonnegative-integer? call-with-escape-continuation system-clock
          call-with-string-output-port string-join string-split use-modules))
