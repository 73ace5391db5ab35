;;; A Reversi tournament. Strategies are closures, and the best of them search with alpha-beta pruning.
(import (scheme base) (scheme write))

(define rounds 70)

(define (filter keep? items)
  (cond ((null? items) '())
        ((keep? (car items)) (cons (car items) (filter keep? (cdr items))))
        (else (filter keep? (cdr items)))))

(define (any test items) (and (pair? items) (or (test (car items)) (any test (cdr items)))))
(define (accumulate op init items)
  (if (null? items) init (op (car items) (accumulate op init (cdr items)))))
(define (flatmap f items) (accumulate append '() (map f items)))
(define (interval low high) (if (> low high) '() (cons low (interval (+ low 1) high))))
(define (sum-of f items) (accumulate + 0 (map f items)))

(define size 6)

(define (make-square row column) (cons row column))
(define (row square) (car square))
(define (column square) (cdr square))
(define (step square direction)
  (make-square (+ (row square) (row direction)) (+ (column square) (column direction))))

(define (on-board? square) (and (< -1 (row square) size) (< -1 (column square) size)))

(define (grid low high)
  (flatmap (lambda (r) (map (lambda (c) (make-square r c)) (interval low high))) (interval low high)))

(define squares (grid 0 (- size 1)))
(define directions (filter (lambda (d) (not (equal? d '(0 . 0)))) (grid -1 1)))

(define (index square) (+ (* size (row square)) (column square)))
(define (piece-at board square) (if (on-board? square) (vector-ref board (index square)) 'edge))

(define (place board player changed)
  (let ((next (vector-copy board)))
    (for-each (lambda (square) (vector-set! next (index square) player)) changed)
    next))

(define opening
  (place (place (make-vector (* size size) 'empty) 'white '((2 . 2) (3 . 3))) 'black '((2 . 3) (3 . 2))))

(define (opponent player) (if (eq? player 'black) 'white 'black))

(define (captured board player square direction)
  (let walk ((at (step square direction)) (run '()))
    (let ((piece (piece-at board at)))
      (cond ((eq? piece player) run)
            ((eq? piece (opponent player)) (walk (step at direction) (cons at run)))
            (else '())))))

(define (legal-moves board player)
  (filter (lambda (square)
            (and (eq? (piece-at board square) 'empty)
                 (any (lambda (direction) (pair? (captured board player square direction))) directions)))
          squares))

(define (play board player square)
  (place board
         player
         (cons square (flatmap (lambda (direction) (captured board player square direction)) directions))))

(define (by-squares worth)
  (lambda (board player)
    (sum-of (lambda (square)
              (let ((piece (piece-at board square)))
                (cond ((eq? piece player) (worth square))
                      ((eq? piece 'empty) 0)
                      (else (- (worth square))))))
            squares)))

(define (from-edge n) (min n (- size 1 n)))

(define material (by-squares (lambda (square) 1)))

(define position
  (by-squares (lambda (square)
                (case (+ (from-edge (row square)) (from-edge (column square)))
                  ((0) 20)
                  ((1) -4)
                  ((2) 2)
                  (else 1)))))

(define (mobility board player)
  (- (length (legal-moves board player)) (length (legal-moves board (opponent player)))))

(define (blend . terms)
  (lambda (board player) (sum-of (lambda (term) (* (car term) ((cdr term) board player))) terms)))

(define positions-seen 0)

(define (alpha-beta board player depth alpha beta evaluate)
  (define (reply board alpha)
    (let-values (((score move) (alpha-beta board (opponent player) (- depth 1) (- beta) (- alpha) evaluate)))
      (- score)))
  (set! positions-seen (+ positions-seen 1))
  (if (= depth 0)
      (values (evaluate board player) #f)
      (let ((moves (legal-moves board player)))
        (if (null? moves)
            (values (reply board alpha) #f)
            (let ((best (car moves)))
              (call-with-current-continuation
               (lambda (cut-off)
                 (for-each (lambda (move)
                             (let ((score (reply (play board player move) alpha)))
                               (when (> score alpha)
                                 (set! alpha score)
                                 (set! best move))
                               (when (>= alpha beta) (cut-off #f))))
                           moves)))
              (values alpha best))))))

(define (searcher depth evaluate)
  (lambda (board player)
    (let-values (((score move) (alpha-beta board player depth -100000 100000 evaluate)))
      move)))

(define seed 99)
(define (random n)
  (set! seed (modulo (+ (* seed 69069) 1) 4294967296))
  (modulo (quotient seed 65536) n))

(define (at-random board player)
  (let ((moves (legal-moves board player)))
    (list-ref moves (random (length moves)))))

(define (careless odds strategy)
  (lambda (board player) ((if (= 0 (random odds)) at-random strategy) board player)))

(define (game black white)
  (let turn ((board opening) (player 'black) (passes 0))
    (cond ((= passes 2) (material board 'black))
          ((null? (legal-moves board player)) (turn board (opponent player) (+ passes 1)))
          (else
           (let ((move ((if (eq? player 'black) black white) board player)))
             (turn (play board player move) (opponent player) 0))))))

(define entrants
  `((greedy ,(careless 5 (searcher 1 material)))
    (planner ,(careless 8 (searcher 3 position)))
    (rounded ,(careless 8 (searcher 2 (blend (cons 1 position) (cons 3 mobility)))))))

(define standings (map (lambda (entrant) (cons (car entrant) 0)) entrants))

(define (award! entrant points)
  (let ((entry (assq (car entrant) standings)))
    (set-cdr! entry (+ (cdr entry) points))))

(define (round-robin!)
  (for-each (lambda (home)
              (for-each (lambda (away)
                          (let ((margin (game (cadr home) (cadr away))))
                            (award! home margin)
                            (award! away (- margin))))
                        (filter (lambda (other) (not (eq? other home))) entrants)))
            entrants))

(do ((i 0 (+ i 1))) ((= i rounds)) (round-robin!))

(write (list positions-seen standings))
(newline)
