;;; A ray tracer with shadows and reflections. Vectors are records, and shapes and textures are closures.
(import (scheme base) (scheme inexact) (scheme write))

(define rounds 160)

(define-record-type <vec> (vec x y z) vec? (x vec-x) (y vec-y) (z vec-z))

(define (componentwise op)
  (lambda (a b) (vec (op (vec-x a) (vec-x b)) (op (vec-y a) (vec-y b)) (op (vec-z a) (vec-z b)))))

(define v+ (componentwise +))
(define v- (componentwise -))
(define v* (componentwise *))
(define (scale k v) (vec (* k (vec-x v)) (* k (vec-y v)) (* k (vec-z v))))

(define (dot a b)
  (+ (* (vec-x a) (vec-x b)) (* (vec-y a) (vec-y b)) (* (vec-z a) (vec-z b))))

(define (cross a b)
  (vec (- (* (vec-y a) (vec-z b)) (* (vec-z a) (vec-y b)))
       (- (* (vec-z a) (vec-x b)) (* (vec-x a) (vec-z b)))
       (- (* (vec-x a) (vec-y b)) (* (vec-y a) (vec-x b)))))

(define (norm v) (sqrt (dot v v)))
(define (unit v) (scale (/ 1 (norm v)) v))
(define (reflect v normal) (v- v (scale (* 2 (dot v normal)) normal)))

(define black (vec 0.0 0.0 0.0))
(define white (vec 1.0 1.0 1.0))

(define-record-type <ray> (ray origin direction) ray? (origin ray-origin) (direction ray-direction))

(define (point-along r distance) (v+ (ray-origin r) (scale distance (ray-direction r))))

(define-record-type <hit>
  (hit distance normal material)
  hit?
  (distance hit-distance)
  (normal hit-normal)
  (material hit-material))

(define-record-type <material>
  (material texture shine mirror)
  material?
  (texture material-texture)
  (shine material-shine)
  (mirror material-mirror))

(define (fold f acc items)
  (if (null? items) acc (fold f (f (car items) acc) (cdr items))))

(define (solid colour) (lambda (point) colour))

(define (checkered a b)
  (lambda (point)
    (if (even? (+ (exact (floor (vec-x point))) (exact (floor (vec-z point))))) (a point) (b point))))

(define (striped a b)
  (lambda (point) (if (odd? (exact (floor (* 5 (vec-y point))))) (a point) (b point))))

(define epsilon 1e-6)

(define (solve-quadratic a b c)
  (let ((discriminant (- (square b) (* 4 a c))))
    (if (negative? discriminant)
        (values #f #f)
        (let ((root (sqrt discriminant)))
          (values (/ (- (- b) root) (* 2 a)) (/ (+ (- b) root) (* 2 a)))))))

(define (sphere radius surface)
  (lambda (r)
    (let ((o (ray-origin r)) (d (ray-direction r)))
      (let-values (((near far) (solve-quadratic (dot d d) (* 2 (dot o d)) (- (dot o o) (square radius)))))
        (let ((distance (and near (cond ((> near epsilon) near) ((> far epsilon) far) (else #f)))))
          (and distance (hit distance (unit (point-along r distance)) surface)))))))

(define (plane normal surface)
  (lambda (r)
    (let ((slope (dot normal (ray-direction r))))
      (and (< slope 0)
           (let ((distance (/ (dot normal (ray-origin r)) (- slope))))
             (and (> distance epsilon) (hit distance normal surface)))))))

(define (moved offset shape)
  (lambda (r) (shape (ray (v- (ray-origin r) offset) (ray-direction r)))))

(define (clipped inside? shape)
  (lambda (r)
    (let ((found (shape r)))
      (and found (inside? (point-along r (hit-distance found))) found))))

(define (nearer a b)
  (cond ((not a) b)
        ((not b) a)
        ((< (hit-distance a) (hit-distance b)) a)
        (else b)))

(define (union . shapes)
  (lambda (r) (fold nearer #f (map (lambda (shape) (shape r)) shapes))))

(define lights
  (list (cons (vec -4.0 6.0 -3.0) (vec 0.7 0.6 0.5))
        (cons (vec 5.0 4.0 -2.0) (vec 0.3 0.4 0.6))))

(define (light-at world point normal outgoing surface)
  (lambda (light total)
    (let* ((path (v- (car light) point))
           (direction (unit path))
           (blocker (world (ray point direction))))
      (if (and blocker (< (hit-distance blocker) (norm path)))
          total
          (let ((diffuse (max 0.0 (dot direction normal)))
                (gleam (square (square (square (max 0.0 (dot direction outgoing)))))))
            (v+ total
                (v* (cdr light)
                    (v+ (scale diffuse ((material-texture surface) point))
                        (scale (* gleam (material-shine surface)) white)))))))))

(define (sky r) (scale (* 0.5 (+ 1 (vec-y (ray-direction r)))) (vec 0.4 0.6 0.9)))

(define (colour-of world r depth)
  (cond ((world r)
         => (lambda (found)
              (let* ((point (point-along r (hit-distance found)))
                     (surface (hit-material found))
                     (outgoing (reflect (ray-direction r) (hit-normal found)))
                     (direct (fold (light-at world point (hit-normal found) outgoing surface) black lights)))
                (if (and (> depth 0) (positive? (material-mirror surface)))
                    (v+ direct
                        (scale (material-mirror surface) (colour-of world (ray point outgoing) (- depth 1))))
                    direct))))
        (else (sky r))))

(define (camera eye target)
  (let* ((forward (unit (v- target eye)))
         (right (unit (cross (vec 0.0 1.0 0.0) forward)))
         (up (cross forward right)))
    (lambda (u v) (ray eye (unit (v+ forward (v+ (scale u right) (scale v up))))))))

(define world
  (let ((tiles (material (checkered (solid white) (solid (vec 0.1 0.1 0.1))) 0.1 0.3))
        (chrome (material (solid (vec 0.2 0.2 0.2)) 0.9 0.7))
        (candy (material (striped (solid (vec 0.9 0.1 0.1)) (solid white)) 0.5 0.0)))
    (union (plane (vec 0.0 1.0 0.0) tiles)
           (moved (vec 0.0 1.0 0.0) (sphere 1.0 chrome))
           (moved (vec 2.1 0.7 -0.6) (clipped (lambda (p) (< (vec-y p) 0.4)) (sphere 0.7 candy)))
           (apply union
                  (map (lambda (x) (moved (vec x 0.3 -1.8) (sphere 0.3 (if (< x 0) candy chrome))))
                       '(-2.0 -1.0 0.0 1.0))))))

(define (level x) (exact (round (* 255 (min 1.0 x)))))

(define (render view size)
  (let ((image (make-vector (* size size) '())))
    (do ((row 0 (+ row 1))) ((= row size) image)
      (do ((column 0 (+ column 1))) ((= column size))
        (let ((c (colour-of world (view (- (/ (+ column 0.5) size) 0.5) (- 0.5 (/ (+ row 0.5) size))) 3)))
          (vector-set! image (+ (* row size) column) (map level (list (vec-x c) (vec-y c) (vec-z c)))))))))

(define brightness 0)

(do ((frame 0 (+ frame 1))) ((= frame rounds))
  (let ((eye (vec (- (* 0.61 (modulo frame 10)) 3.0) (+ 2.0 (* 0.001 frame)) -5.3)))
    (vector-for-each (lambda (pixel) (set! brightness (fold + brightness pixel)))
                     (render (camera eye (vec 0.0 0.7 0.0)) 40))))

(display brightness)
(newline)
