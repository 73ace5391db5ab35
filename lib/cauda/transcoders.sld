;;; R6RS's transcoders, and the textual ports that they make of binary ones.
(define-library (cauda transcoders)
  (import (cauda syntax) (cauda primitives) (cauda lists) (cauda conditions) (cauda io-conditions)
          (cauda driven-ports)
          (only (srfi 125) make-hash-table hash-table-set! hash-table-ref/default))
  (export latin-1-codec utf-8-codec utf-16-codec eol-style error-handling-mode native-eol-style
          make-transcoder native-transcoder transcoder-codec transcoder-eol-style
          transcoder-error-handling-mode transcoded-port port-transcoder bytevector->string
          string->bytevector %one-of)
  (begin
    (define (%one-of who name names)
      (if (memq name names) name (%wrong-type who (%listed names) name)))

    (define (%listed names)
      (string-append (symbol->string (car names))
                     (cond ((null? (cdr names)) "")
                           ((null? (cddr names)) (string-append " or " (%listed (cdr names))))
                           (else (string-append ", " (%listed (cdr names)))))))

    (define-record-type %transcoder (%transcoder codec eol-style mode) %transcoder?
      (codec %codec)
      (eol-style %eol-style)
      (mode %mode))

    (define (%checked who object)
      (if (%transcoder? object) object (%wrong-type who "a transcoder" object)))

    (define %line-endings
      '((lf . "\n") (cr . "\r") (crlf . "\r\n") (nel . "\x85;") (crnel . "\r\x85;") (ls . "\x2028;") (none . "\n")))

    (define (%line-ending transcoder) (cdr (assq (%eol-style transcoder) %line-endings)))

    (define (latin-1-codec)
      "Returns the codec for ISO 8859-1.

`(string->bytevector \"\\xe9;\" (make-transcoder (latin-1-codec)))` => `#u8(233)`"
      'latin-1)

    (define (utf-8-codec)
      "Returns the codec for UTF-8. It passes over a byte-order mark at the start.

`(string->bytevector \"\\xe9;\" (make-transcoder (utf-8-codec)))` => `#u8(195 169)`"
      'utf-8)

    (define (utf-16-codec)
      "Returns the codec for UTF-16. It is big-endian, unless it reads a byte-order mark that says otherwise.

`(string->bytevector \"a\" (make-transcoder (utf-16-codec)))` => `#u8(0 97)`"
      'utf-16)

    (define-syntax eol-style
      "(eol-style name) returns the symbol `name`, which must be `lf`, `cr`, `crlf`, `nel`, `crnel`, `ls` or `none`.

`(eol-style crlf)` => `crlf`"
      (syntax-rules ()
        ((_ name) (%one-of "eol-style" 'name '(lf cr crlf nel crnel ls none)))))

    (define-syntax error-handling-mode
      "(error-handling-mode name) returns the symbol `name`, which must be `ignore`, `raise` or `replace`.

`(error-handling-mode raise)` => `raise`"
      (syntax-rules ()
        ((_ name) (%one-of "error-handling-mode" 'name '(ignore raise replace)))))

    (define (native-eol-style)
      "Returns `lf`, with which cauda ends lines on every system.

`(native-eol-style)` => `lf`"
      'lf)

    (define (make-transcoder codec (eol-style 'lf) (mode 'replace))
      "Returns a transcoder. With any `eol-style` but `none`, every kind of line ending is read as a linefeed.
`mode` says what becomes of bytes or characters that `codec` cannot take.

`(string->bytevector \"a\\n\" (make-transcoder (utf-8-codec) 'crlf))` => `#u8(97 13 10)`"
      (%transcoder (%one-of "make-transcoder" codec '(latin-1 utf-8 utf-16))
                   (%one-of "make-transcoder" eol-style (map car %line-endings))
                   (%one-of "make-transcoder" mode '(ignore raise replace))))

    (define %native (make-transcoder 'utf-8))

    (define (native-transcoder)
      "Returns the transcoder for UTF-8 with linefeeds.

`(eqv? (transcoder-codec (native-transcoder)) (utf-8-codec))` => `#t`"
      %native)

    (define (transcoder-codec transcoder)
      "Returns the codec of `transcoder`.

`(eqv? (transcoder-codec (make-transcoder (latin-1-codec))) (latin-1-codec))` => `#t`"
      (%codec (%checked "transcoder-codec" transcoder)))

    (define (transcoder-eol-style transcoder)
      "Returns how `transcoder` ends lines.

`(transcoder-eol-style (make-transcoder (latin-1-codec)))` => `lf`"
      (%eol-style (%checked "transcoder-eol-style" transcoder)))

    (define (transcoder-error-handling-mode transcoder)
      "Returns what `transcoder` does about what its codec cannot take.

`(transcoder-error-handling-mode (make-transcoder (latin-1-codec)))` => `replace`"
      (%mode (%checked "transcoder-error-handling-mode" transcoder)))

    ;; A procedure that returns a decoder with the next text of the binary `port`, or the end-of-file object.
    ;; If the port is written to as well, it takes no byte before that is needed.
    (define (%decoding port transcoder)
      (let ((decoder (%make-decoder (%codec transcoder) (not (eq? (%eol-style transcoder) 'none)) (%mode transcoder))))
        (lambda ()
          (let more ((chunk (bytevector)))
            (let ((size (%decode! decoder chunk)))
              (cond ((not size)
                     (%raise-condition (make-i/o-decoding-error port) (%codec transcoder)
                                       "the bytes are not text in this encoding"))
                    ((> size 0) decoder)
                    ((eof-object? chunk) chunk)
                    (else (more (if (output-port? port) (read-bytevector 1 port) (get-bytevector-some port))))))))))

    (define (%encoded string transcoder port)
      (let ((bytes (%encode string (%codec transcoder) (%line-ending transcoder) (%mode transcoder))))
        (if (char? bytes)
            (%raise-condition (make-i/o-encoding-error port bytes) (%codec transcoder)
                              "this encoding lacks the character" bytes)
            bytes)))

    (define %transcoders-of-ports (make-hash-table eq? 'weak-keys))

    (define (transcoded-port port transcoder)
      "Returns a textual port that takes over the binary `port`.

`(get-char (transcoded-port (open-bytevector-input-port #vu8(97)) (make-transcoder (latin-1-codec))))` => `#\\a`"
      (%checked "transcoded-port" transcoder)
      (unless (binary-port? port) (%wrong-type "transcoded-port" "a binary port" port))
      (let* ((reads? (input-port? port))
             (writes? (output-port? port))
             ;; A textual port's buffer holds UTF-8 already.
             (is-direct? (and (not reads?) (not (%port-driver port)) (eq? (%codec transcoder) 'utf-8)
                              (string=? (%line-ending transcoder) "\n")))
             (textual (if is-direct?
                          (%port-view port #t)
                          (%make-driven-port #t
                                             (and reads? (%decoding port transcoder))
                                             (and writes? (lambda (text) (write-bytevector (%encoded text transcoder port) port)))
                                             (and writes? (lambda () (flush-output-port port)))
                                             (and (not reads?) (%position-getter port))
                                             (and (not reads?) (%position-setter port))
                                             (lambda () (close-port port))))))
        (hash-table-set! %transcoders-of-ports textual transcoder)
        textual))

    (define (port-transcoder port)
      "Returns the transcoder that `port` was made with, or `#f`.

`(port-transcoder (open-bytevector-input-port #vu8()))` => `#f`"
      (unless (port? port) (%wrong-type "port-transcoder" "a port" port))
      (hash-table-ref/default %transcoders-of-ports port #f))

    (define (bytevector->string bytevector transcoder)
      "Returns the text that `transcoder` reads from `bytevector`.

`(bytevector->string #vu8(97 13 10) (make-transcoder (latin-1-codec)))` => `\"a\\n\"`"
      (let ((next (%decoding (open-input-bytevector bytevector) (%checked "bytevector->string" transcoder))))
        (let loop ((pieces '()))
          (let ((decoder (next)))
            (if (eof-object? decoder)
                (apply string-append (reverse pieces))
                (loop (cons (%take-decoded! decoder) pieces)))))))

    (define (string->bytevector string transcoder)
      "Returns the bytes that `transcoder` writes for `string`.

`(string->bytevector \"a\\x3bb;\" (make-transcoder (latin-1-codec)))` => `#u8(97 63)`"
      (%encoded string (%checked "string->bytevector" transcoder) #f))))
