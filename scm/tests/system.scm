;;; SRFI 170 and (cauda system).
(import (scheme base) (scheme file) (scheme process-context) (srfi 19) (srfi 64) (srfi 170) (cauda system))

(define folder (call-with-temporary-filename (lambda (name) (create-directory name) name)))
(define (at name) (string-append folder "/" name))
(define (contents name) (call-with-input-file name (lambda (port) (read-string 100 port))))

(define-syntax failure
  (syntax-rules ()
    ((_ expression) (guard (e ((and (posix-error? e) (file-error? e)) (posix-error-name e))) expression #f))))

(define (run . arguments) (call-with-values (lambda () (apply run-command arguments)) list))

(test-begin "system")

(test-group "files and folders"
  (for-each (lambda (text) (call-with-append-file (at "log") (lambda (port) (write-string text port)))) '("ab" "cd"))
  (test-equal "abcd" (contents (at "log")))
  (truncate-file (at "log") 3)
  (set-file-times (at "log") time/unchanged (make-time time-utc 0 86400))
  (let ((info (file-info (at "log") #t)))
    (test-equal '(3 #t 86400) (list (file-info:size info) (file-info-regular? info) (time-second (file-info:mtime info)))))
  (create-directory (at ".hidden"))
  (rename-file (at "log") (at "b"))
  (create-hard-link (at "b") (at "a"))
  (test-equal '(("a" "b") (".hidden" "a" "b")) (list (directory-files folder) (directory-files folder #t)))
  (test-equal 'EEXIST (failure (open-file (at "a") binary-output (+ open/create open/exclusive))))
  (test-equal 'ENOTEMPTY (failure (delete-directory folder)))
  (delete-directory (at ".hidden")))

(test-group "variables"
  (set-environment-variable! "CAUDA_SUITE" "é")
  (test-equal '("CAUDA_SUITE" . "é") (assoc "CAUDA_SUITE" (get-environment-variables)))
  (test-equal 'EINVAL (failure (set-environment-variable! "A=B" ""))))

(cond-expand
  (unix
   (test-group "links and permissions"
     (create-symlink "a" (at "link"))
     (test-equal '("a" #t #f)
       (list (read-symlink (at "link")) (file-info-symlink? (file-info (at "link") #f))
             (file-info-symlink? (file-info (at "link") #t))))
     (test-equal 'ELOOP (failure (open-file (at "link") textual-input open/nofollow)))
     (test-equal #o100600 (file-info:mode (file-info (create-temp-file (at "draft")) #t))))

   (test-group "commands"
     (test-equal '(3 "é\n" "oh\n") (run '("sh" "-c" "echo $CAUDA_SUITE; echo oh >&2; exit 3")))
     (test-equal '(0 #u8(0 255) #u8()) (run '("cat") #u8(0 255)))
     (test-equal 137 (car (run '("sh" "-c" "kill -9 $$"))))
     (let ((long (make-string 1000000 #\x)))
       (test-assert (string=? long (command-output '("cat") long)))
       (test-equal '(0 "" "") (run '("true") long)))
     (test-equal 'ENOENT (failure (run '("no such program"))))
     (test-error (command-output '("false")))
     (test-error (run '()))))
  (else))

(for-each (lambda (name) (delete-file (at name))) (directory-files folder))
(delete-directory folder)

(test-group "a port that goes both ways"
  (let ((name (create-temp-file)))
    (call-with-port (open-file name binary-input/output 0) (lambda (port) (write-bytevector #u8(97 98 99) port)))
    (call-with-port (open-file name binary-input/output 0)
      (lambda (port)
        (test-equal 97 (read-u8 port))
        (write-u8 45 port)
        (test-equal 99 (read-u8 port))))
    (test-equal "a-c" (contents name))
    (delete-file name)))

(test-end)
