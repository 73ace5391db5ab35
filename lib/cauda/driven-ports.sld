;;; Ports that Scheme code drives: R6RS's custom, transcoded and input/output ports. Each is a port like
;;; any other, with buffers in memory, and every primitive works on it.
;;;
;;; A primitive cannot call Scheme, so it has the VM call the port's driver in its place. One that runs
;;; out of input gives back what it took, and runs again once the driver has filled the buffer. One that
;;; writes has the driver drain the buffer, so no output waits there to be lost.
(define-library (cauda driven-ports)
  (import (cauda syntax) (cauda primitives) (cauda lists) (cauda conditions) (cauda io-conditions))
  (export make-custom-binary-input-port make-custom-binary-input/output-port
          make-custom-binary-output-port make-custom-textual-input-port
          make-custom-textual-input/output-port make-custom-textual-output-port
          port-has-port-position? port-has-set-port-position!? port-position set-port-position!
          %make-driven-port %position-getter %position-setter %duplex-port)
  (begin
    ;; `pull` returns the next string, bytevector or decoder, or the end-of-file object, and `push` takes a
    ;; string or a bytevector. Any of the procedures may be #f.
    (define (%make-driven-port textual? pull push flush position move! close)
      (define input (and pull (if textual? (open-input-string "") (open-input-bytevector (bytevector)))))
      (define output (and push (if textual? (open-output-string) (open-output-bytevector))))
      (define (unread) (if input (%unread input) 0))
      ;; A textual port's position may be any object, which cannot allow for what was read ahead.
      (define (here)
        (let ((beyond (position)))
          (if (exact-integer? beyond) (- beyond (unread)) beyond)))
      (define (go-to! place)
        (move! place)
        (when input (%drop-unread! input)))
      (define (drain!)
        (let ((chunk (if textual? (get-output-string output) (get-output-bytevector output))))
          (%clear-output! output)
          (when (and position move! (> (unread) 0)) (go-to! (here)))
          (push chunk)))
      (define (%drive request . waiting)
        (case request
          ((fill) (do () ((not (%feed! input (pull)))))
           (when (pair? waiting) (apply (car waiting) (cdr waiting))))
          ((drain) (drain!) (if #f #f))
          ((flush) (when flush (flush)))
          ((close) (when close (close)) (if #f #f))
          ((position) (and position here))
          ((move) (and move! go-to!))))
      (%driven-port %drive input output textual?))

    ;; The procedure that gives the position of `port`, or #f.
    (define (%position-getter port)
      (cond ((%port-driver port) => (lambda (drive) (drive 'position)))
            (else (and (%port-position port) (lambda () (%port-position port))))))

    (define (%position-setter port)
      (cond ((%port-driver port) => (lambda (drive) (drive 'move)))
            (else (and (%port-position port)
                       (lambda (place)
                         (unless (%set-port-position! port place)
                           (%raise-condition (make-i/o-invalid-position-error place) 'set-port-position!
                                             "the port has no position" place)))))))

    (define (port-has-port-position? port)
      "Returns whether `port-position` works on `port`. It does for files, strings and bytevectors, unless they
are read through a transcoder.

`(port-has-port-position? (open-string-input-port \"a\"))` => `#t`"
      (and (%position-getter port) #t))

    (define (port-has-set-port-position!? port)
      "Returns whether `set-port-position!` works on `port`.

`(port-has-set-port-position!? (open-string-input-port \"a\"))` => `#t`"
      (and (%position-setter port) #t))

    (define (port-position port)
      "Returns the index of the next byte of `port`. That of a textual port counts the bytes of its encoding.

`(let ((p (open-bytevector-input-port #vu8(7 8)))) (get-u8 p) (port-position p))` => `1`"
      ((or (%position-getter port) (%wrong-type "port-position" "a port that has a position" port))))

    (define (set-port-position! port position)
      "Moves `port` to a `position` like those that `port-position` returns.

`(let ((p (open-bytevector-input-port #vu8(7 8)))) (set-port-position! p 1) (get-u8 p))` => `8`"
      ((or (%position-setter port) (%wrong-type "set-port-position!" "a port that can be moved" port))
       position)
      (if #f #f))

    ;;; Custom ports

    ;; How much a `read!` procedure is asked for.
    (define %chunk-size 4096)

    (define (%checked-count id count least most)
      (if (and (exact-integer? count) (<= least count most))
          count
          (error (string-append id ": the port's procedure returned a count that is out of range:") count)))

    (define (%custom-port who textual? id read! write! position move! close)
      (define size-of (if textual? string-length bytevector-length))
      (define buffer (and read! (if textual? (make-string %chunk-size) (make-bytevector %chunk-size))))
      (define (pull)
        (let ((count (%checked-count id (read! buffer 0 %chunk-size) 0 %chunk-size)))
          (cond ((= count 0) (eof-object))
                (textual? (string-copy buffer 0 count))
                (else (bytevector-copy buffer 0 count)))))
      (define (push chunk)
        (let more ((start 0))
          (let ((left (- (size-of chunk) start)))
            (when (> left 0) (more (+ start (%checked-count id (write! chunk start left) 0 left)))))))
      (unless (string? id) (%wrong-type who "a string" id))
      (for-each (lambda (part) (unless (or (not part) (procedure? part)) (%wrong-type who "a procedure" part)))
                (list read! write! position move! close))
      (%make-driven-port textual? (and read! pull) (and write! push) #f position move! close))

    (define (make-custom-binary-input-port id read! get-position set-position! close)
      "Returns a port that gets its bytes from `(read! bytevector start count)`, which returns how many it
stored, or 0 at the end. The last three procedures may be `#f`.

`(get-u8 (make-custom-binary-input-port \"same\" (lambda (to start count) (bytevector-u8-set! to start 7) 1) #f #f #f))` => `7`"
      (%custom-port "make-custom-binary-input-port" #f id read! #f get-position set-position! close))

    (define (make-custom-binary-output-port id write! get-position set-position! close)
      "Returns a port that passes its bytes at once to `(write! bytevector start count)`, which returns how
many it took. The last three procedures may be `#f`.

`(call/cc (lambda (k) (put-u8 (make-custom-binary-output-port \"first\" (lambda (from start count) (k (bytevector-u8-ref from start))) #f #f #f) 7)))` => `7`"
      (%custom-port "make-custom-binary-output-port" #f id #f write! get-position set-position! close))

    (define (make-custom-binary-input/output-port id read! write! get-position set-position! close)
      "Returns a port that is both a custom binary input port and a custom binary output port.

`(let ((p (make-custom-binary-input/output-port \"null\" (lambda _ 0) (lambda (from start count) count) #f #f #f))) (list (input-port? p) (output-port? p)))` => `(#t #t)`"
      (%custom-port "make-custom-binary-input/output-port" #f id read! write! get-position set-position! close))

    (define (make-custom-textual-input-port id read! get-position set-position! close)
      "Returns a port that gets its characters from `(read! string start count)`, which returns how many it
stored, or 0 at the end. The last three procedures may be `#f`.

`(get-char (make-custom-textual-input-port \"same\" (lambda (to start count) (string-set! to start #\\a) 1) #f #f #f))` => `#\\a`"
      (%custom-port "make-custom-textual-input-port" #t id read! #f get-position set-position! close))

    (define (make-custom-textual-output-port id write! get-position set-position! close)
      "Returns a port that passes its characters at once to `(write! string start count)`, which returns how
many it took. The last three procedures may be `#f`.

`(call/cc (lambda (k) (put-char (make-custom-textual-output-port \"first\" (lambda (from start count) (k (string-ref from start))) #f #f #f) #\\a)))` => `#\\a`"
      (%custom-port "make-custom-textual-output-port" #t id #f write! get-position set-position! close))

    (define (make-custom-textual-input/output-port id read! write! get-position set-position! close)
      "Returns a port that is both a custom textual input port and a custom textual output port.

`(let ((p (make-custom-textual-input/output-port \"null\" (lambda _ 0) (lambda (from start count) count) #f #f #f))) (list (input-port? p) (output-port? p)))` => `(#t #t)`"
      (%custom-port "make-custom-textual-input/output-port" #t id read! write! get-position set-position! close))

    ;;; Files that are both read and written

    ;; `in` and `out` are binary ports on one file. Only the one that was used last is in its place.
    (define (%duplex-port in out)
      (define current out)
      (define (use! port)
        (unless (eq? port current)
          (flush-output-port out)
          (let ((place (%port-position current)))
            (when place (%set-port-position! port place)))
          (set! current port)))
      (define has-position? (%port-position out))
      (%make-driven-port #f
                         (lambda () (use! in) (get-bytevector-some in))
                         (lambda (bytes) (use! out) (write-bytevector bytes out))
                         (lambda () (flush-output-port out))
                         (and has-position? (lambda () (%port-position current)))
                         (and has-position? (lambda (place) (set-port-position! current place)))
                         (lambda () (close-port in) (close-port out))))))
