;;; Control: multiple values, exceptions, parameters, promises and `eval`.
;;; Handlers and parameters are continuation marks, so a tail call under them stays a tail call.
(define-library (cauda control)
  (import (cauda syntax) (cauda primitives) (cauda winding) (only (cauda list-walks) span))
  (export call/cc call-with-values dynamic-wind exit disassemble timeit
          with-exception-handler raise-continuable guard
          make-parameter parameterize
          delay delay-force force make-promise promise?
          eval load environment interaction-environment scheme-report-environment null-environment
          features break time)
  (begin
    (define call/cc call-with-current-continuation)

    (define (call-with-values producer consumer)
      "Calls `producer` with no arguments, and tail-calls `consumer` with the values that it returns.

`(call-with-values (lambda () (values 4 5)) +)` => `9`"
      (let ((result (producer)))
        (case (%value-count result)
          ((1) (consumer result))
          ((2) (let-values (((a b) result)) (consumer a b)))
          ((3) (let-values (((a b c) result)) (consumer a b c)))
          (else (let-values ((all result)) (apply consumer all))))))

    ;;; Exceptions

    ;; The value of a handler's mark takes an exception, whether that is continuable, and the prompts that
    ;; the mark is within. While `handler` runs, exceptions go to those that were there before its mark.
    (define (%call-handler handler object continuable? marks prompts)
      (%call-with-mark (%handler-key)
          (lambda (object continuable? inner-prompts) (%deliver object continuable? marks prompts))
        (lambda ()
          (cond (continuable? (handler object))
                (else (handler object)
                      (%signal (%condition 'non-continuable #f
                                           "an exception handler returned, but the exception was not continuable:"
                                           (list object) #f)))))))

    (define (with-exception-handler handler thunk)
      "Calls `thunk`. If it raises an exception, calls `handler` with that, at the point of the raise.

`(with-exception-handler (lambda (e) 10) (lambda () (+ 1 (raise-continuable 'more))))` => `11`"
      (%need-procedure 'with-exception-handler handler)
      (let ((marks (%current-marks)))
        (%call-with-mark (%handler-key)
            (lambda (object continuable? prompts) (%call-handler handler object continuable? marks prompts))
          thunk)))

    (define (raise-continuable object)
      "Raises `object` as an exception, and returns what the handler returns.

`(with-exception-handler (lambda (e) (* e 2)) (lambda () (raise-continuable 21)))` => `42`"
      (%deliver object #t (%current-marks) (%prompts)))

    (define-record-type %caught (%catch object decline) %caught? (object %caught-object) (decline %caught-decline))

    ;; `choose` runs where the `guard` is, with the exception and a thunk that raises it again where
    ;; it first was. Only a `guard` that may decline has to keep that place.
    (define (%guard body may-decline? choose)
      (define (%run-body leave)
        (let ((marks (%current-marks)))
          (%call-with-mark (%handler-key)
              (lambda (object continuable? prompts)
                (if may-decline?
                    (call-with-current-continuation (lambda (decline) (%throw leave (%catch object decline) prompts)))
                    (%throw leave (%catch object #f) prompts))
                (%call-handler raise-continuable object continuable? marks prompts))
            body)))
      (let ((result (%call-with-escape %run-body)))
        (if (%caught? result) (choose (%caught-object result) (%caught-decline result)) result)))

    (define-syntax guard
      "(guard (variable clause ...) body ...) evaluates the body. If that raises an exception, it binds
`variable` to it and tries the clauses as `cond` does; if none applies, it raises the exception again.

`(guard (e ((symbol? e) (list 'caught e))) (raise 'oops))` => `(caught oops)`"
      (syntax-rules (else)
        ((_ (variable clause ... (else last ...)) first body ...)
         (%use-of guard
           (%guard (lambda () first body ...) #f (lambda (variable decline) (cond clause ... (else last ...))))))
        ((_ (variable clause ...) first body ...)
         (%use-of guard
           (%guard (lambda () first body ...) #t
                   (lambda (variable decline) (cond clause ... (else (%reraise (decline))))))))))

    ;;; Parameters

    (define (make-parameter value (converter values))
      "Returns a parameter: a procedure that gives `value`, or what `parameterize` has bound it to.
Calling it with an argument changes its innermost binding. Each value goes through `converter` first.

`((make-parameter 4 (lambda (n) (* n n))))` => `16`"
      (%new-parameter (converter value) converter))

    ;; A parameter is the key of its own marks, each of which holds its value in the car of a pair.
    ;; It gives up its converter only to this library.
    (define (%new-parameter value converter)
      (define outermost (list value))
      (define %parameter
        (case-lambda
          (() (car (%mark %parameter outermost)))
          ((new) (if (eq? new %new-parameter)
                     converter
                     (set-car! (%mark %parameter outermost) (converter new))))))
      %parameter)

    (define %model-parameter (%new-parameter #f #f))

    ;; A value and its key, in the pair that is the value of the mark.
    (define (%binding parameter value)
      (if (%same-code? parameter %model-parameter)
          (let ((converter (parameter %new-parameter)))
            (cons (if (eq? converter values) value (converter value)) parameter))
          (cons value (%parameter-key parameter value))))

    (define-syntax parameterize
      "(parameterize ((parameter value) ...) body ...) gives each parameter a value while the body runs.
The body is in tail position.

`(let ((radix (make-parameter 10))) (parameterize ((radix 2)) (radix)))` => `2`"
      (syntax-rules ()
        ((_ () first body ...) (let () first body ...))
        ((_ ((parameter value) ...) first body ...)
         (%use-of parameterize
           (%call-with-bindings (lambda () first body ...)
                                (%binding (%operand parameter) (%operand value)) ...)))))

    ;;; Promises

    ;; The state is (#t . value), (value . thunk), or (#f . thunk) if the thunk gives a promise.
    ;; Promises that turn out to be one share their state, so forcing a chain keeps none of its links.
    (define-record-type %promise (%new-promise state) %promise? (state %promise-state %promise-state!))

    (define (promise? object)
      "Returns whether `object` is a promise.

`(promise? (delay 1))` => `#t`"
      (%promise? object))

    (define (make-promise object)
      "Returns a promise that has `object` as its value, or `object` if it is a promise already.

`(force (make-promise 5))` => `5`"
      (if (%promise? object) object (%new-promise (cons #t object))))

    (define-syntax delay-force
      "(delay-force expression) promises the value of the promise that `expression` gives. Forcing a
chain of these takes constant space.

`(force (delay-force (delay 3)))` => `3`"
      (syntax-rules ()
        ((_ expression) (%use-of delay-force (%new-promise (cons #f (lambda () expression)))))))

    (define-syntax delay
      "(delay expression) returns a promise to evaluate `expression` when it is first forced.

`(force (delay (+ 1 2)))` => `3`"
      (syntax-rules ()
        ((_ expression) (%use-of delay (%new-promise (cons 'value (lambda () expression)))))))

    (define (force promise)
      "Returns the value of `promise`, computing it if that has not been done. Returns any other
object as it is.

`(force (delay (* 6 7)))` => `42`"
      (if (%promise? promise)
          (let ((state (%promise-state promise)))
            (if (eq? (car state) #t)
                (cdr state)
                (let* ((gives-value? (car state))
                       (result ((cdr state)))
                       ;; The thunk may have forced this promise itself, and then that value stands.
                       (state (%promise-state promise)))
                  (cond ((eq? (car state) #t))
                        ((or gives-value? (not (%promise? result)))
                         (set-car! state #t)
                         (set-cdr! state result))
                        (else
                         (set-car! state (car (%promise-state result)))
                         (set-cdr! state (cdr (%promise-state result)))
                         (%promise-state! result state)))
                  (force promise))))
          promise))

    ;;; Evaluation

    ;; Each form is compiled only when the one before it has run. The last is a tail call.
    (define (%run-forms forms)
      (let next ((result (if #f #f)))
        (let ((compiled (%next-form forms)))
          (cond ((not compiled) result)
                ((cdr compiled) ((car compiled)))
                (else (next ((car compiled))))))))

    (define (eval expression (environment (interaction-environment)))
      "Evaluates the datum `expression` in `environment`, in tail position.

`(eval '(* 6 7) (environment '(scheme base)))` => `42`"
      (%run-forms (%open-expression expression environment)))

    (define (load name (environment (interaction-environment)))
      "Evaluates the forms in the file `name`, which is looked for beside the file that calls this and
then in the working directory.

`(guard (e ((file-error? e) 'missing)) (load \"no/such/file\"))` => `missing`"
      (%run-forms (%open-file name environment)))

    (define (environment . import-sets)
      "Returns an environment for `eval` that has just what the import sets name.

`(eval '(plus 1 2) (environment '(rename (scheme base) (+ plus))))` => `3`"
      (let ((made (%make-environment import-sets)))
        (%run-forms (cdr made))
        (car made)))

    (define (interaction-environment)
      "Returns the environment of the REPL, or of the running script or program. In a program it also has
the names that a script would.

`(eval '(inc 1) (interaction-environment))` => `2`"
      (%interaction-environment))

    (define (%need-version-5 who version)
      (unless (eqv? version 5) (error who "the only version is 5, got" version)))

    (define (scheme-report-environment (version 5))
      "Returns an environment for `eval` that has the bindings of R5RS.

`(eval '(exact->inexact 1/2) (scheme-report-environment 5))` => `0.5`"
      (%need-version-5 'scheme-report-environment version)
      (environment '(scheme r5rs)))

    (define (null-environment (version 5))
      "Returns an environment for `eval` that has only the syntax of R5RS.

`(eval '(let ((x 1)) x) (null-environment 5))` => `1`"
      (%need-version-5 'null-environment version)
      (environment '(only (scheme r5rs) ... => _ and begin case cond define define-syntax delay do else if
                     lambda let let* let-syntax letrec letrec-syntax or quasiquote quote set!
                     syntax-rules unquote unquote-splicing)))

    (define (features)
      "Returns the list of feature names that `cond-expand` takes as true.

`(and (memq 'r7rs (features)) #t)` => `#t`"
      (%features))

    ;; The debugger's and SRFI 1's are one procedure, so that a script has both.
    (define break
      (case-lambda
        (()
         "With no arguments, stops in the debugger, which shows the waiting frames and their variables. A
program that has no terminal or REPL to stop in goes straight on. With a predicate and a list, returns
the elements before the first for which `stop?` holds, and the rest, as two values.

`(let ((x 1)) (when (> x 1) (break)) x)` => `1`
`(call-with-values (lambda () (break even? '(1 2 3))) list)` => `((1) (2 3))`"
         (%break))
        ((stop? xs) (span (lambda (element) (not (stop? element))) xs))))

    (define (%time thunk)
      (let* ((start (%start-timing))
             (result (thunk))
             (report (%describe-timing start)))
        (flush-output-port)
        (write-string report (current-error-port))
        result))

    (define-syntax time
      "(time expression) returns the value of `expression`, and reports on standard error the CPU and
real time, the collections and the allocation that it took.

`(time (+ 1 2))` => `3`"
      (syntax-rules ()
        ((_ expression) (%use-of time (%time (lambda () expression))))))

    ;; Doubles the length of a run until the clock can measure it well. That also warms the code up.
    (define (%timeit thunk)
      (define result #f)
      (define (run count)
        (let ((start (%start-timing)))
          (do ((left count (- left 1))) ((= left 0) (%seconds-since start))
            (set! result (thunk)))))
      (let lengthen ((count 1))
        (let ((seconds (run count)))
          (if (< seconds 0.02)
              (lengthen (* count 2))
              (do ((left (if (< seconds 0.5) 7 3) (- left 1))
                   (runs '() (cons (run count) runs)))
                  ((= left 0)
                   (flush-output-port)
                   (write-string (apply %describe-runs count runs) (current-error-port))
                   result))))))

    (define-syntax timeit
      "(timeit expression) evaluates `expression` many times and returns its last value. It reports on
standard error the mean real time of one evaluation, and the spread.

`(timeit (+ 1 2))` => `3`"
      (syntax-rules ()
        ((_ expression) (%use-of timeit (%timeit (lambda () expression))))))

    (define (disassemble procedure (ir 'bytecode))
      "Writes the code of `procedure` at one stage of the compiler: `core`, `cps`, `bytecode`, `ssa` or `native`.

`(with-output-to-string (lambda () (disassemble (lambda (x) x) 'core)))` => `\"(lambda (x) x)\\n\"`"
      (write-string (%disassemble procedure ir)))))
