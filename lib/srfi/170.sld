;;; SRFI 170: files, folders and the process.
(define-library (srfi 170)
  (import (scheme base) (cauda syntax) (cauda primitives) (cauda lists) (cauda posix) (cauda file-info)
          (cauda users) (cauda times) (only (srfi 1) remove) (only (srfi 13) string-trim-right) (srfi 27)
          (only (cauda driven-ports) %duplex-port) (only (cauda io-conditions) i/o-file-already-exists-error?))
  (export binary-input textual-input binary-output textual-output binary-input/output
          buffer-none buffer-block buffer-line fd->port
          open/append open/create open/exclusive open/nofollow open/truncate open-file terminal?
          create-directory create-fifo create-hard-link create-symlink read-symlink rename-file
          delete-directory set-file-mode truncate-file real-path file-space owner/unchanged
          group/unchanged set-file-owner time/now time/unchanged set-file-times directory-files
          open-directory read-directory close-directory make-directory-files-generator temp-file-prefix
          call-with-temporary-filename create-temp-file current-directory set-current-directory! umask
          set-umask! pid nice posix-time monotonic-time set-environment-variable!
          delete-environment-variable! posix-error? posix-error-name posix-error-message file-info
          file-info? file-info:device file-info:inode file-info:mode file-info:nlinks file-info:uid
          file-info:gid file-info:rdev file-info:size file-info:blksize file-info:blocks file-info:atime
          file-info:mtime file-info:ctime file-info-directory? file-info-regular? file-info-symlink?
          file-info-fifo? file-info-socket? file-info-device? user-uid user-gid user-effective-uid
          user-effective-gid user-supplementary-gids user-info user-info? user-info:name user-info:uid
          user-info:gid user-info:home-dir user-info:shell user-info:full-name group-info group-info?
          group-info:name group-info:gid user-info:parsed-full-name)
  (begin
    ;;; Opening

    (define binary-input
      (begin "Asks `open-file` for a port that reads bytes.

`binary-input` => `binary-input`"
             'binary-input))

    (define textual-input
      (begin "Asks `open-file` for a port that reads text.

`textual-input` => `textual-input`"
             'textual-input))

    (define binary-output
      (begin "Asks `open-file` for a port that writes bytes.

`binary-output` => `binary-output`"
             'binary-output))

    (define textual-output
      (begin "Asks `open-file` for a port that writes text.

`textual-output` => `textual-output`"
             'textual-output))

    (define binary-input/output
      (begin "Asks `open-file` for a port that reads and writes bytes.

`binary-input/output` => `binary-input/output`"
             'binary-input/output))

    (define buffer-none
      (begin "Asks `open-file` for a port that delivers output at once.

`buffer-none` => `0`"
             0))

    (define buffer-block
      (begin "Asks `open-file` for a port that delivers output when its buffer is full.

`buffer-block` => `1`"
             1))

    (define buffer-line
      (begin "Asks `open-file` for a port that delivers output at the end of each line.

`buffer-line` => `2`"
             2))

    (define open/append
      (begin "The flag that has `open-file` write at the end of the file.

`open/append` => `1`"
             1))

    (define open/create
      (begin "The flag that has `open-file` make the file if there is none.

`open/create` => `2`"
             2))

    (define open/exclusive
      (begin "The flag that has `open-file` fail, with `open/create`, if the file exists.

`open/exclusive` => `4`"
             4))

    (define open/nofollow
      (begin "The flag that has `open-file` fail if the name is that of a symbolic link.

`open/nofollow` => `8`"
             8))

    (define open/truncate
      (begin "The flag that has `open-file` empty the file.

`open/truncate` => `16`"
             16))

    ;; Whether a port of `type` carries text, whether it reads, and whether it writes.
    (define (%port-type who type)
      (case type
        ((binary-input) (values #f #t #f))
        ((textual-input) (values #t #t #f))
        ((binary-output) (values #f #f #t))
        ((textual-output) (values #t #f #t))
        ((binary-input/output) (values #f #t #t))
        (else (%wrong-type who "a type of port" type))))

    (define (open-file name type flags (bits #o666) (buffering buffer-block))
      "Returns a port of `type` on the file `name`. `flags` is a sum of `open/append` and its like, and a new file
gets the permissions `bits`.

`(guard (e ((posix-error? e) (posix-error-name e))) (open-file \"no/such/file\" textual-output (+ open/create open/append)))` => `ENOENT`"
      (let-values (((text? reads? writes?) (%port-type "open-file" type)))
        (define (open output?) (%posix 'open-file (%open-with-flags name text? output? flags bits buffering) name))
        (let ((port (open writes?)))
          (if (and reads? writes?) (%duplex-port (open #f) port) port))))

    (define (fd->port descriptor type (buffering buffer-block))
      "Returns a port of `type` on a file descriptor that the process was started with, as by `3< file` in a
shell. Closing the port closes it, unless it is 0, 1 or 2.

`(guard (e ((posix-error? e) 'refused)) (fd->port -1 textual-input))` => `refused`"
      (let-values (((text? reads? writes?) (%port-type "fd->port" type)))
        (let ((ports (%posix 'fd->port (%descriptor-ports descriptor text? reads? writes? buffering) descriptor)))
          (if (and reads? writes?) (apply %duplex-port ports) (car ports)))))

    (define (terminal? port)
      "Returns whether `port` is standard input, output or error, and that is a terminal.

`(terminal? (open-input-string \"\"))` => `#f`"
      (%terminal? port (eq? port (%console-port 2))))

    ;;; Files

    (define (create-directory name (bits #o775))
      "Makes the folder `name`, with the permissions `bits` less the umask.

`(guard (e ((posix-error? e) (posix-error-name e))) (create-directory \"no/such/file\"))` => `ENOENT`"
      (%posix 'create-directory (%create-directory name bits) name))

    (define (create-fifo name (bits #o664))
      "Makes the named pipe `name`, with the permissions `bits` less the umask.

`(guard (e ((posix-error? e) (posix-error-name e))) (create-fifo \"no/such/file\"))` => `ENOENT`"
      (%posix 'create-fifo (%create-fifo name bits) name))

    (define (create-hard-link old new)
      "Gives the file `old` the second name `new`.

`(guard (e ((posix-error? e) (posix-error-name e))) (create-hard-link \"no/such/file\" \"no/link\"))` => `ENOENT`"
      (%posix 'create-hard-link (%create-hard-link old new) old new))

    (define (create-symlink old new)
      "Makes `new` a symbolic link to `old`.

`(guard (e ((posix-error? e) (posix-error-name e))) (create-symlink \".\" \"no/such/file\"))` => `ENOENT`"
      (%posix 'create-symlink (%create-symlink old new) new))

    (define (read-symlink name)
      "Returns what the symbolic link `name` points to.

`(guard (e ((posix-error? e) (posix-error-name e))) (read-symlink \"no/such/file\"))` => `ENOENT`"
      (%posix 'read-symlink (%read-symlink name) name))

    (define (rename-file old new)
      "Moves the file or folder `old` to `new`, which it replaces.

`(guard (e ((posix-error? e) (posix-error-name e))) (rename-file \"no/such/file\" \"no/other\"))` => `ENOENT`"
      (%posix 'rename-file (%rename-file old new) old new))

    (define (delete-directory name)
      "Deletes the folder `name`, which must be empty.

`(guard (e ((posix-error? e) (posix-error-name e))) (delete-directory \"no/such/file\"))` => `ENOENT`"
      (%posix 'delete-directory (%delete-directory name) name))

    (define (set-file-mode name bits)
      "Sets the permissions of the file `name`.

`(guard (e ((posix-error? e) (posix-error-name e))) (set-file-mode \"no/such/file\" #o644))` => `ENOENT`"
      (%posix 'set-file-mode (%set-file-mode name bits) name))

    (define (truncate-file file size)
      "Cuts or pads `file`, a name or a port, to `size` bytes.

`(guard (e ((posix-error? e) (posix-error-name e))) (truncate-file \"no/such/file\" 0))` => `ENOENT`"
      (%posix 'truncate-file (%truncate-file file size) file))

    (define (real-path name)
      "Returns the absolute name of the file `name`, with no links or dots in it.

`(equal? (real-path \".\") (current-directory))` => `#t`"
      (%posix 'real-path (%real-path name) name))

    (define (file-space file)
      "Returns how many bytes are free on the volume of `file`, a name or a port.

`(exact-integer? (file-space \".\"))` => `#t`"
      (%posix 'file-space (%file-space file) file))

    (define owner/unchanged
      (begin "Has `set-file-owner` leave the owner as it is.

`owner/unchanged` => `-1`"
             -1))

    (define group/unchanged
      (begin "Has `set-file-owner` leave the group as it is.

`group/unchanged` => `-1`"
             -1))

    (define (set-file-owner name user group)
      "Sets the ids of the owner and the group of the file `name`.

`(guard (e ((posix-error? e) (posix-error-name e))) (set-file-owner \"no/such/file\" 0 group/unchanged))` => `ENOENT`"
      (define (id n) (and (not (eqv? n -1)) n))
      (%posix 'set-file-owner (%set-file-owner name (id user) (id group)) name))

    (define time/now
      (begin "Has `set-file-times` use the present time.

`time/now` => `time/now`"
             'time/now))

    (define time/unchanged
      (begin "Has `set-file-times` leave a time as it is.

`time/unchanged` => `time/unchanged`"
             'time/unchanged))

    (define (%new-time time)
      (if (memq time '(time/now time/unchanged))
          (eq? time time/now)
          (call-with-values (lambda () (floor/ (%count "set-file-times" time-utc time) %billion)) cons)))

    (define (set-file-times name . times)
      "Sets when the file `name` was last read and last written, to two times in UTC or else to now.

`(guard (e ((posix-error? e) (posix-error-name e))) (set-file-times \"no/such/file\" time/unchanged time/now))` => `ENOENT`"
      (unless (memv (length times) '(0 2)) (%wrong-type "set-file-times" "two times or none" times))
      (%posix 'set-file-times (apply %set-file-times name (if (null? times) '(#t #t) (map %new-time times))) name))

    ;;; Folders

    ;; `names` are those not yet read, or #f once it is closed.
    (define-record-type <directory> (%directory names) %directory? (names %names %set-names!))

    (define (%files who name dot-files?)
      (remove (lambda (name) (and (not dot-files?) (eqv? (string-ref name 0) #\.)))
              (%posix who (%directory-files name) name)))

    (define (%unread who directory)
      (or (and (%directory? directory) (%names directory)) (%wrong-type who "an open directory" directory)))

    (define (directory-files (name ".") (dot-files? #f))
      "Returns the names in the folder `name`, in order. Those that start with a dot are left out, unless
`dot-files?`.

`(member \"..\" (directory-files \".\" #t))` => `#f`"
      (%files 'directory-files name dot-files?))

    (define (open-directory name (dot-files? #f))
      "Returns an object from which `read-directory` takes the names that `directory-files` gives.

`(guard (e ((posix-error? e) (posix-error-name e))) (open-directory \"no/such/folder\"))` => `ENOENT`"
      (%directory (%files 'open-directory name dot-files?)))

    (define (read-directory directory)
      "Returns the next name in `directory`, or the end-of-file object.

`(string? (read-directory (open-directory \"/\")))` => `#t`"
      (let ((names (%unread "read-directory" directory)))
        (cond ((null? names) (eof-object))
              (else (%set-names! directory (cdr names)) (car names)))))

    (define (close-directory directory)
      "Ends the reading of `directory`.

`(let ((d (open-directory \".\"))) (close-directory d) (guard (e (#t 'closed)) (read-directory d)))` => `closed`"
      (%unread "close-directory" directory)
      (%set-names! directory #f))

    (define (make-directory-files-generator name (dot-files? #f))
      "Returns a generator of the names that `directory-files` gives.

`(string? ((make-directory-files-generator \"/\")))` => `#t`"
      (let ((directory (open-directory name dot-files?))) (lambda () (read-directory directory))))

    ;;; Temporary files

    (define temp-file-prefix
      (begin "The parameter that holds the start of the names of temporary files: the system's folder for them, and
the id of this process.

`(string? (temp-file-prefix))` => `#t`"
             (let ((folder (%temporary-directory)))
               (make-parameter (if (string? folder)
                                   (string-append (string-trim-right folder #\/) "/" (number->string (pid)))
                                   "/tmp/")))))

    ;; Not the default source, which the program may have made repeatable.
    (define %random-integer
      (let ((source (make-random-source)))
        (random-source-randomize! source)
        (random-source-make-integers source)))

    (define (call-with-temporary-filename maker (prefix (temp-file-prefix)))
      "Calls `maker` with new names that start with `prefix`, until it neither returns `#f` nor finds that the file
exists, and returns what it does.

`(call-with-temporary-filename (lambda (name) (string-copy name 0 5)) \"draft\")` => `\"draft\"`"
      (let retry ((tries 100))
        (let* ((name (string-append prefix "." (number->string (%random-integer (expt 36 10)) 36)))
               (results (guard (e ((i/o-file-already-exists-error? e) '(#f)))
                          (call-with-values (lambda () (maker name)) list))))
          (cond ((car results) (apply values results))
                ((> tries 1) (retry (- tries 1)))
                (else (error "call-with-temporary-filename: no name was free that starts with" prefix))))))

    (define (create-temp-file (prefix (temp-file-prefix)))
      "Makes a new empty file that only its owner can read, and returns its name.

`(let* ((name (create-temp-file)) (size (file-info:size (file-info name #t)))) (delete-file name) size)` => `0`"
      (call-with-temporary-filename
       (lambda (name)
         (close-port (open-file name binary-output (+ open/create open/exclusive) #o600))
         name)
       prefix))

    ;;; The process

    (define (current-directory)
      "Returns the absolute name of the working directory.

`(string? (current-directory))` => `#t`"
      (%posix 'current-directory (%current-directory)))

    (define (set-current-directory! name)
      "Makes `name` the working directory of the whole process.

`(guard (e ((posix-error? e) (posix-error-name e))) (set-current-directory! \"no/such/folder\"))` => `ENOENT`"
      (%posix 'set-current-directory! (%set-current-directory! name) name))

    (define (umask)
      "Returns the permissions that new files are denied.

`(<= 0 (umask) #o777)` => `#t`"
      (let ((bits (%posix 'umask (%replace-umask! #o077)))) (%replace-umask! bits) bits))

    (define (set-umask! bits)
      "Sets the permissions that new files are denied, for the whole process.

`(let ((bits (umask))) (set-umask! bits) (= bits (umask)))` => `#t`"
      (%posix 'set-umask! (%replace-umask! bits))
      (if #f #f))

    (define (pid)
      "Returns the id of this process.

`(> (pid) 0)` => `#t`"
      (%posix 'pid (%process-id)))

    (define (nice (change 1))
      "Lowers the priority of this process by `change`, and returns its new niceness.

`(exact-integer? (nice 0))` => `#t`"
      (%posix 'nice (%nice change) change))

    (define (posix-time)
      "Returns the time now, in UTC.

`(time-type (posix-time))` => `time-utc`"
      (current-time time-utc))

    (define (monotonic-time)
      "Returns the time by a clock that never goes back.

`(time-type (monotonic-time))` => `time-monotonic`"
      (current-time time-monotonic))

    (define (set-environment-variable! name value)
      "Sets a variable, for this program and the commands that it runs.

`(begin (set-environment-variable! \"MOOD\" \"calm\") (get-environment-variable \"MOOD\"))` => `\"calm\"`"
      (%posix 'set-environment-variable! (%set-variable! name value) name))

    (define (delete-environment-variable! name)
      "Takes a variable away from this program and the commands that it runs.

`(begin (delete-environment-variable! \"HOME\") (get-environment-variable \"HOME\"))` => `#f`"
      (%posix 'delete-environment-variable! (%set-variable! name) name))))
