;;; SRFI 157: continuation marks.
;;;
;;; They are all kept under one of the machine's marks. Its value lists the marked frames, newest
;;; first, each as an association list. It stops at the innermost prompt, since what is inside
;;; that may be put under another.
(define-library (srfi 157)
  (import (cauda syntax) (cauda primitives) (cauda lists) (cauda ranges) (srfi 1))
  (export with-continuation-mark current-continuation-marks continuation-marks?
          continuation-mark-set->list continuation-mark-set->list* continuation-mark-set-first
          call-with-immediate-continuation-mark)
  (begin
    (define %key (list 'marks))

    (define-record-type <continuation-marks> (%mark-set frames prompts) %mark-set?
      (frames %mark-set-frames)
      (prompts %mark-set-prompts))

    ;; The first true result of `find` for the frames of a region, from the innermost out.
    (define (%search-regions who marks find)
      (unless (%mark-set? marks) (%wrong-type who "a set of continuation marks" marks))
      (let search ((frames (%mark-set-frames marks)) (prompts (%mark-set-prompts marks)))
        (or (find frames)
            (let ((outside (and prompts (%mark-outside %key prompts))))
              (and outside (search (car outside) (cdr outside)))))))

    (define (%frames who marks)
      (let ((found '()))
        (%search-regions who marks (lambda (frames) (set! found (append-reverse frames found)) #f))
        (reverse found)))

    ;; Tail-calls `use` with the marks of the caller's frame, and the list of the frames below it.
    ;; Marking a frame drops its earlier mark, which shows whether it had one.
    (define (%call-with-frame use)
      (let ((frames (%inner-mark %key 0 '())))
        (%call-with-mark %key frames
          (lambda ()
            (let ((outer (%inner-mark %key 1 '())))
              (use (if (eq? outer frames) '() (car frames)) outer))))))

    (define (%with-mark key value thunk)
      (%call-with-frame
       (lambda (own outer)
         (%call-with-mark %key (cons (alist-cons key value (alist-delete key own eq?)) outer) thunk))))

    (define-syntax with-continuation-mark
      "(with-continuation-mark key value expression) evaluates `expression` in tail position, with the
current frame's mark for `key` set to `value`.

`(with-continuation-mark 'k 1 (continuation-mark-set-first (current-continuation-marks) 'k))` => `1`"
      (syntax-rules ()
        ((_ key value expression)
         (%use-of with-continuation-mark (%with-mark (%operand key) (%operand value) (lambda () expression))))))

    (define (current-continuation-marks)
      "Returns the set of the marks on the frames that are waiting now. It takes constant time.

`(continuation-mark-set->list (current-continuation-marks) 'k)` => `()`"
      (%mark-set (%inner-mark %key 0 '()) (%prompts)))

    (define (continuation-marks? object)
      "Returns whether `object` is a set of continuation marks.

`(continuation-marks? (current-continuation-marks))` => `#t`"
      (%mark-set? object))

    (define (%value-in frame key default)
      (let ((entry (assq key frame)))
        (if entry (cdr entry) default)))

    (define (continuation-mark-set->list marks key)
      "Returns the list of the marks for `key`, newest first.

`(with-continuation-mark 'k 1 (continuation-mark-set->list (current-continuation-marks) 'k))` => `(1)`"
      (map cdr (filter-map (lambda (frame) (assq key frame)) (%frames "continuation-mark-set->list" marks))))

    (define (continuation-mark-set->list* marks keys (default #f))
      "Returns a vector of the marks for `keys` for each frame that has any, newest first. `default`
stands for a missing one.

`(with-continuation-mark 'a 1 (continuation-mark-set->list* (current-continuation-marks) '(a b)))` => `(#(1 #f))`"
      (%check-list "continuation-mark-set->list*" keys)
      (filter-map (lambda (frame)
                    (and (any (lambda (key) (assq key frame)) keys)
                         (list->vector (map (lambda (key) (%value-in frame key default)) keys))))
                  (%frames "continuation-mark-set->list*" marks)))

    (define (continuation-mark-set-first marks key (default #f))
      "Returns the newest mark for `key`, or else `default`.

`(continuation-mark-set-first (current-continuation-marks) 'k 'none)` => `none`"
      (let ((entry (%search-regions "continuation-mark-set-first" marks
                                    (lambda (frames) (any (lambda (frame) (assq key frame)) frames)))))
        (if entry (cdr entry) default)))

    (define (call-with-immediate-continuation-mark key procedure (default #f))
      "Tail-calls `procedure` with the current frame's own mark for `key`, or else with `default`.

`(with-continuation-mark 'k 1 (call-with-immediate-continuation-mark 'k list))` => `(1)`"
      (%call-with-frame (lambda (own outer) (procedure (%value-in own key default)))))))
