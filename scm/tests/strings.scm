;;; Strings. Most tests run on both storages: a byte a character, and four.
(import (scheme base) (scheme char) (srfi 64))

;; A fresh copy of `text` that has once held a wide character.
(define (widened text)
  (let ((copy (string-copy text)))
    (string-set! copy 0 #\λ)
    (string-set! copy 0 (string-ref text 0))
    copy))

(define (after change! text . arguments)
  (apply change! text arguments)
  text)

(define (under orders . strings) (map (lambda (order) (apply order strings)) orders))
(define plain (list string=? string<? string>? string<=? string>=?))
(define folded (list string-ci=? string-ci<? string-ci>? string-ci<=? string-ci>=?))

(test-begin "strings")

(test-group "making"
  (test-equal '(#t #f) (map string? '("" #\a)))
  (test-equal '("" "éé" "λλ" " ") (list (make-string 0 #\λ) (make-string 2 #\é) (make-string 2 #\λ) (make-string 1)))
  (test-equal '("" "aé" "aλb") (list (string) (string #\a #\é) (string #\a #\λ #\b)))
  (test-equal "a😀z" (list->string '(#\a #\x1F600 #\z)))
  (test-equal "λc" (vector->string #(#\a #\λ #\c #\d) 1 3))
  (test-equal "" (string-append)))

(for-each
 (lambda (name fresh)
   (test-group name
     (let ((text (fresh "abcdé")))
       (test-eqv 5 (string-length text))
       (test-eqv #\é (string-ref text 4))
       (test-equal '("bc" "" "dé" "abcdé") (list (substring text 1 3) (substring text 5 5) (string-copy text 3) (string-copy text)))
       (test-equal '("abcdé!" "λabcdé") (list (string-append text "" "!") (string-append "λ" text)))
       (test-assert (not (eq? text (string-append text))))
       (test-equal '(#\d #\é) (string->list text 3))
       (test-equal #(#\b #\c) (string->vector text 1 3))
       (test-equal '(#u8(97 98) #u8(100 195 169)) (list (string->utf8 text 0 2) (string->utf8 text 3)))
       (test-equal '(#t #f #f #t #t) (under plain text "abcdé"))
       (test-equal '(#f #t #f #t #f) (under plain "abc" text "abcdλ" "b"))
       (test-equal '(#t #f #f #t #t) (under folded text "ABCDÉ"))
       (test-equal '(#f #f #t #f #t) (under folded "B" text "ABCD"))
       (test-equal "ABCDÉ" (string-upcase text)))
     (test-equal "aλc" (after string-set! (fresh "abc") 1 #\λ))
     (test-equal "a--d" (after string-fill! (fresh "abcd") #\- 1 3))
     (test-equal "abλλ" (after string-fill! (fresh "abcd") #\λ 2))
     (test-equal "aXYd" (after string-copy! (fresh "abcd") 1 "XY"))
     (test-equal "aXλY" (after string-copy! (fresh "abcd") 1 "-XλY" 1))
     (let ((text (fresh "abcde")))
       (test-equal "aabce" (after string-copy! text 1 text 0 3))
       (test-equal "bcece" (after string-copy! text 0 text 2)))))
 '("narrow" "wide")
 (list string-copy widened))

(test-group "long strings differ at any place"
  (do ((place 0 (+ place 11))) ((>= place 100))
    (let ((text (make-string 100 #\m)))
      (test-equal '(#f #t #f #t #f) (under plain text (after string-set! (string-copy text) place #\n))))))

(test-group "full case mapping"
  (test-equal '("ABC1" "abc1" "abc1") (map (lambda (f) (f "aBc1")) (list string-upcase string-downcase string-foldcase)))
  (test-equal "GRÜSSE Ÿ FI" (string-upcase "grüße ÿ ﬁ"))
  (test-equal "οδος σ i\x307;" (string-downcase "ΟΔΟΣ Σ İ"))
  (test-equal "οδοσ ssss ı" (string-foldcase "ΟΔΟς ßẞ ı"))
  (test-assert (string-ci=? "Straße" "STRASSE" "straſſe")))

(test-group "UTF-8"
  (test-equal "aé€😀" (utf8->string #u8(97 195 169 226 130 172 240 159 152 128)))
  (test-equal "bc" (utf8->string #u8(255 98 99 255) 1 3))
  (test-equal #u8(240 159 152 128) (string->utf8 "😀")))

(test-group "errors"
  (for-each (lambda (call) (test-error error-object? (apply (car call) (cdr call))))
            `((,string-ref "abc" 3) (,string-ref "abc" -1) (,string-set! ,(string #\a) 1 #\b) (,substring "abc" 2 1)
              (,string-copy "abc" 4) (,string->list "abc" 0 4) (,string-copy! ,(make-string 2) 1 "ab")
              (,string-fill! ,(make-string 2) #\a 3) (,string-append "a" b) (,string #\λ 1)
              (,list->string (#\a . #\b)) (,vector->string #(1)) (,string<? "b" "a" c) (,string-length a)
              (,utf8->string #u8(195)) (,utf8->string #u8(237 160 128)) (,make-string ,(expt 10 15)))))

;; Short strings are compared and written in overlapping pieces.
(test-group "each character of a short string counts"
  (do ((size 1 (+ size 1))) ((= size 20))
    (do ((index 0 (+ index 1))) ((= index size))
      (let ((plain (make-string size #\a)) (other (make-string size #\a)) (out (open-output-string)))
        (string-set! other index #\xe9)
        (for-each (lambda (string) (write-string string out)) (list plain other plain))
        (test-equal (list #f #f #t (list other) (string-append plain other plain) other)
          (list (string=? plain other) (equal? plain other) (string=? plain (string-copy plain))
                (member (string-copy other) (list plain 'a other)) (get-output-string out)
                (symbol->string (string->symbol other))))))))

(test-end "strings")
