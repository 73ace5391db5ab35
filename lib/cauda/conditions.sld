;;; Conditions, for R6RS and SRFI 35. A simple one is a record whose type extends `&condition`, and a
;;; compound one is an error object. So R7RS's handlers can take R6RS's errors, and the other way round:
;;; an error object from `error` or a primitive gets the components that its kind implies.
(define-library (cauda conditions)
  (import (cauda syntax) (cauda primitives) (cauda lists) (cauda records) (cauda condition-types)
          (cauda io-conditions) (only (srfi 1) find append-map))
  (export &condition condition simple-conditions condition? condition-predicate condition-accessor
          define-condition-type %condition-type %condition-type? %has-type? %component %raise-condition)
  (begin
    (define &condition
      (begin "The record type that every condition type extends.

`(record-type-parent (record-type-descriptor &condition))` => `#f`"
             (%make-record-type '&condition '#())))

    (define (%condition-type name parent field-names)
      (make-record-type-descriptor name parent #f #f #f
                                   (list->vector (map (lambda (name) (list 'immutable name)) field-names))))

    (define (%condition-type? object)
      (and (record-type-descriptor? object)
           (or (eq? object &condition) (%condition-type? (record-type-parent object)))))

    (define (condition? object)
      "Returns whether `object` is a simple or compound condition. Every error object is one.

`(guard (e (#t (condition? e))) (car 5))` => `#t`"
      (or (error-object? object) (%record? object &condition)))

    ;;; From error objects to simple conditions

    (define (%kind-components error)
      (let* ((irritants (error-object-irritants error)) (file (and (pair? irritants) (car irritants))))
        (case (%condition-kind error)
          ((assertion) (list (make-assertion-violation)))
          ((undefined) (list (make-undefined-violation)))
          ((syntax) (list (make-syntax-violation #f #f)))
          ((non-continuable) (list (make-non-continuable-violation)))
          ((restriction) (list (make-implementation-restriction-violation)))
          ((read) (list (make-lexical-violation) (make-i/o-read-error)))
          ((file) (list (if (string? file) (make-i/o-filename-error file) (make-i/o-error))))
          ((missing-file) (list (make-i/o-file-does-not-exist-error file)))
          ((existing-file) (list (make-i/o-file-already-exists-error file)))
          ((protected-file) (list (make-i/o-file-protection-error file)))
          (else (list (make-error))))))

    ;; The message of an error object starts with its `who`, a colon and a space.
    (define (%without-who who message)
      (let ((name (if (symbol? who) (symbol->string who) who)))
        (if (and (string? name) (string? message))
            (let trim ((end (string-length name)))
              (if (and (> end 0) (char=? (string-ref name (- end 1)) #\:))
                  (trim (- end 1))
                  (string-copy message (min (+ end 2) (string-length message)))))
            message)))

    (define (%implied-who error)
      (let ((who (%condition-who error))) (and who (make-who-condition who))))

    (define (%implied-message error)
      (make-message-condition (%without-who (%condition-who error) (error-object-message error))))

    (define (%implied-irritants error) (make-irritants-condition (error-object-irritants error)))

    (define (%implied-components error)
      (append (%kind-components error)
              (cond ((%implied-who error) => list) (else '()))
              (list (%implied-message error) (%implied-irritants error))))

    (define (simple-conditions condition)
      "Returns the list of the simple conditions that `condition` is made of.

`(length (simple-conditions (condition (make-error) (make-warning))))` => `2`"
      (cond ((error-object? condition) (or (%condition-components condition) (%implied-components condition)))
            ((%record? condition &condition) (list condition))
            (else (%wrong-type "simple-conditions" "a condition" condition))))

    (define (%first-of type parts) (find (lambda (part) (%record? part type)) parts))

    ;; Of the components that are implied, it makes only those that may have the type.
    (define (%find-component object type)
      (cond ((not (error-object? object)) (and (%record? object type) object))
            ((%condition-components object) => (lambda (parts) (%first-of type parts)))
            ((eq? type &message) (%implied-message object))
            ((eq? type &irritants) (%implied-irritants object))
            ((eq? type &who) (%implied-who object))
            (else (%first-of type (%kind-components object)))))

    (define (%has-type? object type) (and (%find-component object type) #t))

    (define (%component who object type)
      (or (%find-component object type)
          (error who
                 (string-append "expected a condition of type " (symbol->string (record-type-name type)) ", got")
                 object)))

    ;;; From simple conditions to error objects

    (define (condition . conditions)
      "Returns the compound condition that has the components of all the `conditions`. It is an error
object too, with their first message and irritants.

`(error-object-message (condition (make-who-condition 'f) (make-message-condition \"no\")))` => `\"f: no\"`"
      (for-each (lambda (part) (unless (condition? part) (%wrong-type "condition" "a condition" part)))
                conditions)
      (let* ((parts (append-map simple-conditions conditions))
             (part (lambda (type) (%first-of type parts)))
             (field (lambda (type default) (if (part type) (%record-ref (part type) type 0) default)))
             (who (field &who #f))
             (irritants (field &irritants '()))
             (kind (cond ((part &lexical) 'read) ((part &i/o) 'file) (else 'error))))
        (if (part &message)
            (%condition kind who (field &message #f) (if (list? irritants) irritants (list irritants)) parts)
            (%condition kind #f "condition with no message:" parts parts))))

    ;; Raises an error that has the simple condition `primary`.
    (define (%raise-condition primary who message . irritants)
      (%signal (condition primary (make-who-condition who) (make-message-condition message)
                          (make-irritants-condition irritants))))

    ;;; Types

    (define (%check-condition-type who rtd)
      (unless (%condition-type? rtd) (%wrong-type who "a condition type" rtd)))

    (define (condition-predicate rtd)
      "Returns the test for conditions that have a component of the type `rtd`.

`((condition-predicate (record-type-descriptor &error)) (condition (make-warning) (make-error)))` => `#t`"
      (%check-condition-type "condition-predicate" rtd)
      (lambda (object) (%has-type? object rtd)))

    (define (condition-accessor rtd procedure)
      "Returns a procedure that calls `procedure` on a condition's first component of the type `rtd`.

`((condition-accessor (record-type-descriptor &error) record?) (condition (make-error)))` => `#t`"
      (%check-condition-type "condition-accessor" rtd)
      (lambda (object) (procedure (%component #f object rtd))))

    (define-syntax %define-condition-type
      (syntax-rules ()
        ((_ name supertype constructor predicate () (field accessor get) ...)
         (begin
           (define-record-type (name constructor simple?)
             (parent supertype)
             (fields (immutable field get) ...))
           (define predicate (condition-predicate (record-type-descriptor name)))
           (define (accessor condition) (get (%component 'accessor condition (record-type-descriptor name))))
           ...))
        ((_ name supertype constructor predicate ((field accessor) . rest) named ...)
         (%define-condition-type name supertype constructor predicate rest named ... (field accessor get)))))

    (define-syntax define-condition-type
      "(define-condition-type name supertype constructor predicate (field accessor) ...) defines a
condition type. The predicate and the accessors take compound conditions too.

`(let () (define-condition-type &late &error make-late late? (by late-by)) (late-by (condition (make-late 3))))` => `3`"
      (syntax-rules ()
        ((_ name supertype constructor predicate (field accessor) ...)
         (%define-condition-type name supertype constructor predicate ((field accessor) ...)))))))
