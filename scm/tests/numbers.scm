;;; The numeric tower and the bitwise operations.
(import (scheme base) (scheme inexact) (scheme complex) (only (scheme r5rs) exact->inexact inexact->exact)
        (only (cauda) inc dec bitwise-and bitwise-ior bitwise-xor bitwise-not arithmetic-shift bit-count
              integer-length)
        (srfi 64))

(define-syntax test-near
  (syntax-rules ()
    ((_ expected actual) (test-assert (< (magnitude (- expected actual)) (* 1e-13 (magnitude expected)))))))

(define (both f . arguments) (call-with-values (lambda () (apply f arguments)) list))
(define (truths test items) (map (lambda (item) (if (test item) 1 0)) items))
(define pi 3.141592653589793)
(define big (expt 10 400))

(test-begin "numbers")

(test-group "kinds"
  (let ((items (list 1 big 1/2 2.0 2.5 +inf.0 +nan.0 1+2i 1.0+0.0i)))
    (test-equal '(1 1 1 1 1 1 1 1 1 0) (truths number? (append items '(x))))
    (test-equal '(1 1 1 1 1 1 1 1 1 0) (truths complex? (append items '("1"))))
    (test-equal '(1 1 1 1 1 1 1 0 0) (truths real? items))
    (test-equal '(1 1 1 1 1 0 0 0 0) (truths rational? items))
    (test-equal '(1 1 0 1 0 0 0 0 0) (truths integer? items))
    (test-equal '(1 1 0 0 0 0 0 0 0) (truths exact-integer? items))
    (test-equal '(1 1 1 0 0 0 0 1 0) (truths exact? items))
    (test-equal '(0 0 0 1 1 1 1 0 1) (truths inexact? items))
    (test-equal '(1 1 1 1 1 0 0 1 1) (truths finite? items))
    (test-equal '(0 0 0 0 0 1 0 0 0) (truths infinite? items))
    (test-equal '(0 0 0 0 0 0 1 0 0) (truths nan? items)))
  (test-equal '(1 1 1 0 0) (truths zero? '(0 -0.0 0.0+0.0i 1/2 +nan.0)))
  (test-equal '(1 1 0 0 0) (truths positive? (list 1/2 big 0 -1.0 +nan.0)))
  (test-equal '(1 1 0 0 0) (truths negative? (list -1/2 (- big) -0.0 1 +nan.0)))
  (test-equal '(1 1 1 0 0) (truths odd? (list -3 3.0 (+ big 1) 1e300 0)))
  (test-equal '(0 0 0 1 1) (truths even? (list -3 3.0 (+ big 1) 1e300 0))))

(test-group "comparison"
  (test-assert (= 1 1.0 1.0+0.0i))
  (test-assert (< -inf.0 (- big) -1/2 0 1e-300 1 big +inf.0))
  (test-assert (> 9007199254740993 9007199254740992.0))
  (test-assert (not (= 9007199254740993 9007199254740992.0)))
  (test-assert (< (inexact 1/3) 1/3))
  (test-assert (< 0.0 (/ big)))
  (test-equal '(#t #f #t #f) (list (<= 1 1 2) (<= 1 2 1) (>= 2 2 1.5) (>= 2 1 2)))
  (test-equal '(#f #f #f #f #f) (map (lambda (order) (order 1 +nan.0)) (list = < > <= >=)))
  (test-equal '(4 4.0 1/3 3.0) (list (max 3 4) (max 3.9 4) (min 1/2 1/3) (min 3 3.1 big)))
  (test-assert (and (nan? (max 1 +nan.0 2)) (nan? (min +nan.0 1.0)))))

(test-group "arithmetic"
  (test-equal '(0 1 -3 1/3 -0.0 -0.0) (list (+) (*) (- 3) (/ 3) (- 0.0) (+ -0.0)))
  (test-equal '(42 42 1.5 -1/2 1/4 7/2) (list (inc 41) (dec 43) (inc 0.5) (dec 1/2) (square -1/2) (abs -7/2)))
  ;; Across the edges of fixnums and of machine words, in both directions.
  (for-each (lambda (bits)
              (let ((edge (expt 2 bits)))
                (test-eqv edge (+ (- edge 1) 1))
                (test-eqv edge (- (- edge)))
                (test-eqv edge (abs (- edge)))
                (test-eqv edge (quotient (- edge) -1))
                (test-eqv edge (/ (* edge edge) edge))
                (test-eqv edge (gcd (- edge) 0))
                (test-eqv 1 (- edge (dec edge)))))
            '(30 59 60 61 62 63 64 127 128))
  (test-eqv 1 (+ 1/2 1/3 1/6))
  (test-eqv 3/20 (/ 3 4 5))
  (test-eqv -2/3 (/ 4 -6))
  (test-eqv 1 (* (/ big 7) (/ 7 big)))
  (test-eqv 1.0 (+ 1/2 0.5))
  (test-near 1e100 (* big 1e-300))
  (test-eqv 0.0 (* big 0.0))
  (test-equal '(+inf.0 -inf.0) (list (/ 1 0.0) (/ 1.0 -0.0)))
  (test-equal '(-1 2 11/25+2/25i -5.0+10.0i) (list (* +i +i) (+ 1+i 1-i) (/ 1+2i 3+4i) (* 1.0+2.0i 3+4i)))
  (test-eqv +inf.0+2.0i (* 2 +inf.0+1.0i))
  (test-eqv 1.0+0.0i (/ 1e300+1e300i 1e300+1e300i)))

(test-group "integer division"
  (test-equal '((2 1) (-3 1) (-3 -1) (2 -1)) (map (lambda (n d) (both floor/ n d)) '(5 -5 5 -5) '(2 2 -2 -2)))
  (test-equal '((2 1) (-2 -1) (-2 1) (2.0 -1.0))
    (map (lambda (n d) (both truncate/ n d)) '(5 -5 5 -5.0) '(2 2 -2 -2)))
  (test-equal '(-4 3 -3 -1 -3 -1 3)
    (map (lambda (f) (f -13 4))
         (list floor-quotient floor-remainder truncate-quotient truncate-remainder quotient remainder
               modulo)))
  (test-equal (list -1 (- big 1)) (both floor/ -1 big))
  (test-eqv 6.0 (modulo 1e22 19.0))
  (test-equal '(0 4 4 4.0 1 3 288 288.0 0)
    (list (gcd) (gcd -4) (gcd 32 -36) (gcd 32.0 36) (lcm) (lcm -3) (lcm 32 -36) (lcm 32.0 -36) (lcm 0 5)))
  (test-eqv (expt 2 400) (gcd big (expt 6 500))))

(test-group "powers and roots of small numbers"
  (test-equal '(0 94906265 94906265.00000001 1.4142135623730951 +2i)
    (map sqrt (list 0 (square 94906265) (+ (square 94906265) 2) 2 -4)))
  (test-equal '(6.25 -8. -.125 -0. -inf.0 1. -1.)
    (map expt '(-2.5 -2. -2. -0. -0. 0. -1.) '(2 3 -3 3 -1 0 9007199254740993)))
  (test-equal '(18446744073709551616. 18446744073709555712.)
    (map inexact (list (+ (expt 2 64) 2048) (+ (expt 2 64) 2049)))))

(test-group "rounding and ratios"
  (test-equal '(0 0 -2 2 -1 -4611686018427387904)
    (list (truncate -1/2) (round -1/2) (round -3/2) (round 5/2) (round -9223372036854775806/9223372036854775807)
          (round -9223372036854775807/2)))
  (test-equal '(3. 2.5 -1. 9007199254740992.) (list (max 3 2.5) (min 3 2.5) (min -1 0.) (max 1. 9007199254740993)))
  (let ((all (lambda (x) (list (floor x) (ceiling x) (truncate x) (round x)))))
    (test-equal '(-4 -3 -3 -4) (all -7/2))
    (test-equal '(2 3 2 2) (all 5/2))
    (test-equal '(-1.0 -0.0 -0.0 -0.0) (all -0.5))
    (test-equal (list big (+ big 1) big big) (all (+ big 1/2))))
  (test-equal '(-3 2 11.0 2.0 1) (list (numerator -6/4) (denominator -6/4) (numerator 5.5) (denominator 5.5) (denominator 0)))
  (test-equal (list 1/3 -1/3 (inexact 1/3) 0 0.0 +inf.0)
    (map rationalize '(3/10 -3/10 .3 1/4 3 +inf.0) '(1/10 1/10 1/10 -1/4 +inf.0 3))))

(test-group "exactness"
  (test-equal '(1/8 10000000000000000000 1/2+2i 0) (map exact '(0.125 1e19 0.5+2.0i -0.0)))
  (test-equal '(0.125 +inf.0 0.0 0.5+2.0i) (map inexact (list 1/8 big (/ big) 1/2+2i)))
  (test-eqv 0.1 (inexact (/ (+ big 1) (* big 10))))
  (test-equal '(1/2 0.5) (list (inexact->exact 0.5) (exact->inexact 1/2))))

(test-group "powers and roots"
  (test-equal '(1 0 1.0 0.0 1/8 -8/27 -8.0 2 1/4 +2i -4 1)
    (map expt (list 0 0 0.0 0 2 -2/3 -2.0 8 8 -4 1+i -1) (list 0 1 0 1.0 -3 3 3 1/3 -2/3 1/2 4 big)))
  (test-eqv -1.0 (expt -1.0 (+ big 1)))
  (test-near 1+1.7320508075688772i (expt -8 1/3))
  (test-near 0.20787957635076193 (expt +i +i))
  (test-equal '(3 3/2 +2i 1+2i 1.5 -0.0 0.0+1.0i) (map sqrt '(9 9/4 -4 -3+4i 2.25 -0.0 -1.0-0.0i)))
  (test-eqv (expt 10 200) (sqrt big))
  (test-near 1e200 (sqrt (+ big 1)))
  (test-equal '(4 1) (both exact-integer-sqrt 17))
  (test-equal (list (- big 1) (* 2 (- big 1))) (both exact-integer-sqrt (- (square big) 1))))

(test-group "transcendental functions"
  (test-equal '(1 0 0 1 0 0 0 0) (list (exp 0) (log 1) (sin 0) (cos 0) (tan 0) (asin 0) (acos 1) (atan 0)))
  (test-near 20.085536923187668 (exp 3))
  (test-near -1 (exp (* +i pi)))
  (test-equal '(3.0 12.0 -inf.0) (list (log 1000 10) (log 4096 2) (log 0.0)))
  (test-near (* 400 (log 10)) (log big))
  (test-near (* +i pi) (log -1))
  (test-near 1.2984575814159773+0.6349639147847361i (sin 1+i))
  (test-near 0.8337300251311491-0.9888977057628651i (cos 1+i))
  (test-near 0.2717525853195118+1.0839233273386946i (tan 1+i))
  ;; On the branch cuts, the sides that the report's formulas give.
  (test-near 1.5707963267948966-1.3169578969248166i (asin 2))
  (test-near 3.141592653589793-1.3169578969248166i (acos -2))
  (test-near -1.5707963267948966-0.5493061443340549i (atan -2i))
  (test-equal (list pi (- pi) -0.0 0 (/ pi 2)) (map atan '(0.0 -0.0 -0.0 0 0.0) '(-1.0 -1 1.0 1 0)))
  (test-near (/ pi 4) (atan big big)))

(test-group "complex parts"
  (test-equal '(1+2i 1 1.5+2.0i) (map make-rectangular '(1 1 1.5) '(2 0 2)))
  (test-near +2i (make-polar 2 (/ pi 2)))
  (test-equal '(1 1.5 2.5) (map real-part '(1+2i 1.5+2i 2.5)))
  (test-equal '(2 2.0 0) (map imag-part '(1+2i 1.5+2i 2.5)))
  (test-equal '(5 5.0 2) (map magnitude '(3+4i -3.0+4i -2)))
  (test-equal (list 0 pi (/ pi 2)) (map angle '(1 -1 +i))))

(test-group "text"
  (test-equal '("0" "-120" "1/2" "0.1" "100.0" "1.0e+21" "5.0e-324" "-0.0" "+nan.0" "-i" "1.0-inf.0i")
    (map number->string '(0 -120 1/2 .1 1e2 1e21 4.9e-324 -0.0 +nan.0 -i 1-inf.0i)))
  (test-equal '("-ff" "101/1000" "0.1" "z") (map number->string '(-255 5/8 0.5 35) '(16 2 2 36)))
  (test-equal '(255 19 482 #f) (map string->number '("FF" "#d19" "1e2" "2") '(16 16 16 2)))
  (test-equal '(1/4 0.25 #f #f #f) (map string->number '("#e.25" "#i1/4" "" "1/0" "1 2")))
  (let ((long (expt 7 50000)))
    (test-eqv 42255 (string-length (number->string long)))
    (test-eqv long (string->number (number->string long)))))

(test-group "bits"
  (test-equal '(-1 0 0 8 14 6 -6)
    (list (bitwise-and) (bitwise-ior) (bitwise-xor) (bitwise-and 12 10) (bitwise-ior 12 10)
          (bitwise-xor 12 10) (bitwise-not 5)))
  (test-equal (list big -1 0 (- -1 big))
    (list (bitwise-and big -1) (bitwise-ior big -1) (bitwise-xor big big) (bitwise-not big)))
  (test-equal (list 8 -3 -1 (expt 2 63) (expt 2 100) 1 -1 0)
    (map arithmetic-shift (list 1 -5 -5 1 1 (expt 2 100) (- big) 0) (list 3 -1 -99 63 100 -100 (- big) big)))
  (test-equal '(0 3 0 2 100) (map bit-count (list 0 13 -1 -13 (- (expt 2 100)))))
  (test-equal '(0 0 8 9 8 101) (map integer-length (list 0 -1 255 256 -256 (expt 2 100)))))

(test-group "errors"
  (for-each (lambda (call) (test-error error-object? (apply (car call) (cdr call))))
            `((,+ a) (,+ 1 2 "3") (,* 0 a) (,- a) (,< 2 1 a) (,< 1 +i) (,= a) (,max +i) (,abs +i) (,zero? a)
              (,/ 1 0) (,/ 1.0 0) (,/ 0) (,quotient 1 0) (,modulo 1.0 0.0) (,remainder 1/2 1) (,odd? 1.5)
              (,gcd 1.5) (,exact +inf.0) (,exact +nan.0) (,numerator +inf.0) (,exact-integer-sqrt -1)
              (,expt 0 -1) (,atan 0 0) (,atan +i) (,make-rectangular +i 1) (,number->string 1 37)
              (,bitwise-and 1.0) (,expt 7 ,(expt 10 12)) (,arithmetic-shift 1 ,big)
              (,string->number "#e1e999999999"))))

(test-end "numbers")
