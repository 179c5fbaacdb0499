;; try, catch, delegate and rethrow keep their handlers, their exceptions and
;; the values that locals have at the moment of a throw.
(module
  (tag $a (param i32))
  (tag $b (param i32 i64))
  (tag $c)
  (global $steps (mut i32) (i32.const 0))
  (func $step (param i32) (global.set $steps (i32.add (i32.mul (global.get $steps) (i32.const 10)) (local.get 0))))
  (func $raise (param $k i32)
    (if (i32.eq (local.get $k) (i32.const 1)) (then (throw $a (i32.const 10))))
    (if (i32.eq (local.get $k) (i32.const 2)) (then (throw $b (i32.const 20) (i64.const 3))))
    (if (i32.eq (local.get $k) (i32.const 3)) (then (throw $c))))

  (func (export "locals") (param $first i32) (param $second i32) (result i32)
    (local $x i32) (local $y i32)
    (local.set $x (i32.const 100))
    (try
      (do
        (call $raise (local.get $first))
        (local.set $y (local.get $x))
        (local.set $x (i32.const 2000))
        (call $raise (local.get $second))
        (local.set $x (i32.const 30000)))
      (catch $a (local.set $x (i32.add (local.get $x))))
      (catch $b (local.set $y (i32.sub (i32.wrap_i64))))
      (catch_all))
    (i32.sub (local.get $x) (local.get $y)))

  (func (export "delegate") (param $k i32) (param $late i32) (result i32)
    (try $outer (result i32)
      (do
        (try (result i32)
          (do
            (try (do (call $raise (local.get $k))) (delegate $outer))
            (call $raise (local.get $late))
            (i32.const 0))
          (catch_all (i32.const 1))))
      (catch $a)
      (catch_all (i32.const 2))))

  (func $to-caller (param $k i32) (result i32)
    (try (result i32)
      (do (try (do (call $raise (local.get $k))) (delegate 1)) (i32.const 0))
      (catch_all (i32.const 1))))
  (func (export "delegate-to-caller") (param $k i32) (result i32)
    (try (result i32) (do (call $to-caller (local.get $k))) (catch $a)))

  ;; A label that is no try, or a try that is already catching, passes the exception outwards.
  (func (export "delegate-to-block") (param $k i32) (result i32)
    (try (result i32)
      (do (block $plain (try (do (try (do (call $raise (local.get $k))) (delegate $plain))) (catch_all))) (i32.const 0))
      (catch $a)))
  (func (export "delegate-from-catch") (param $k i32) (result i32)
    (try (result i32)
      (do
        (try $catching (result i32)
          (do (call $raise (i32.const 3)) (i32.const 0))
          (catch $c (try (do (call $raise (local.get $k))) (delegate $catching)) (i32.const 1))
          (catch_all (i32.const 2))))
      (catch $a)))

  (func $nested (param $which i32)
    (try $outer
      (do (call $raise (i32.const 1)))
      (catch_all
        (try $inner
          (do (call $raise (i32.const 2)))
          (catch_all
            (if (i32.eq (local.get $which) (i32.const 1)) (then (rethrow $outer)))
            (if (i32.eq (local.get $which) (i32.const 2)) (then (rethrow $inner)))))
        (if (i32.eq (local.get $which) (i32.const 3)) (then (rethrow $outer))))))
  (func (export "rethrow") (param $which i32) (result i32)
    (try (result i32) (do (call $nested (local.get $which)) (i32.const 0)) (catch $a) (catch $b (drop))))

  (func (export "rethrow-caught-inside") (param $k i32) (result i32)
    (try $outer (result i32)
      (do (call $raise (local.get $k)) (i32.const 0))
      (catch_all
        (try (result i32) (do (rethrow $outer)) (catch $a) (catch $b (drop) (drop) (rethrow $outer))))))

  ;; Clean-ups run from the inside out, as destructors do.
  (func (export "cleanups") (param $k i32) (result i32)
    (global.set $steps (i32.const 0))
    (try
      (do
        (try
          (do
            (try (do (call $raise (local.get $k)) (call $step (i32.const 1))) (catch_all (call $step (i32.const 2)) (rethrow 0)))
            (call $step (i32.const 3)))
          (catch_all
            (loop $twice (call $step (i32.const 4)) (br_if $twice (i32.lt_u (global.get $steps) (i32.const 100))))
            (rethrow 0))))
      (catch $a (drop) (call $step (i32.const 5))))
    (global.get $steps))

  ;; A handler goes back to the head of the loop, and the body leaves from the middle.
  (func (export "retry") (param $k i32) (result i32)
    (local $tries i32)
    (block $done
      (loop $again
        (try
          (do (local.set $tries (i32.add (local.get $tries) (i32.const 1))) (call $raise (local.get $k)) (br $done))
          (catch $a (local.set $tries (i32.add (local.get $tries))) (local.set $k (i32.const 0)) (br $again))
          (catch_all (local.set $k (i32.sub (local.get $k) (i32.const 1))) (br $again)))))
    (local.get $tries))

  (func (export "loop-in-try") (param $n i32) (result i32)
    (local $i i32) (local $sum i32)
    (try
      (do (loop $again
        (local.set $sum (i32.add (local.get $sum) (local.get $i)))
        (call $raise (i32.eq (local.get $i) (local.get $n)))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br $again)))
      (catch_all))
    (i32.add (i32.mul (local.get $sum) (i32.const 100)) (local.get $i)))

  (func (export "stack-below") (param $k i32) (param $x i32) (result i32)
    (local.get $x) (i32.const 2)
    try (param i32) (result i32)
      (local.set $x (i32.const 1000))
      (call $raise (local.get $k))
    catch $a
    end
    (i32.add) (i32.add (local.get $x)))

  ;; The call after the try must not be drawn into it.
  (func (export "after") (param $k i32) (result i32)
    (try (do (call $raise (i32.const 0))) (catch_all (return (i32.const 1))))
    (call $raise (local.get $k))
    (i32.const 0))

  (func (export "trap") (param $x i32) (result i32)
    (try (result i32) (do (call $raise (i32.const 0)) (i32.div_u (i32.const 1) (local.get $x))) (catch_all (i32.const 2)))))

(assert_return (invoke "locals" (i32.const 0) (i32.const 0)) (i32.const 29900))
(assert_return (invoke "locals" (i32.const 1) (i32.const 0)) (i32.const 110))
(assert_return (invoke "locals" (i32.const 0) (i32.const 1)) (i32.const 1910))
(assert_return (invoke "locals" (i32.const 2) (i32.const 0)) (i32.const 83))
(assert_return (invoke "locals" (i32.const 0) (i32.const 3)) (i32.const 1900))
(assert_return (invoke "delegate" (i32.const 0) (i32.const 0)) (i32.const 0))
(assert_return (invoke "delegate" (i32.const 1) (i32.const 0)) (i32.const 10))
(assert_return (invoke "delegate" (i32.const 3) (i32.const 0)) (i32.const 2))
(assert_return (invoke "delegate" (i32.const 0) (i32.const 1)) (i32.const 1))
(assert_return (invoke "delegate-to-caller" (i32.const 0)) (i32.const 0))
(assert_return (invoke "delegate-to-caller" (i32.const 1)) (i32.const 10))
(assert_exception (invoke "delegate-to-caller" (i32.const 2)))
(assert_return (invoke "delegate-to-block" (i32.const 1)) (i32.const 10))
(assert_return (invoke "delegate-from-catch" (i32.const 0)) (i32.const 1))
(assert_return (invoke "delegate-from-catch" (i32.const 1)) (i32.const 10))
(assert_exception (invoke "delegate-from-catch" (i32.const 3)))
(assert_return (invoke "rethrow" (i32.const 0)) (i32.const 0))
(assert_return (invoke "rethrow" (i32.const 1)) (i32.const 10))
(assert_return (invoke "rethrow" (i32.const 2)) (i32.const 20))
(assert_return (invoke "rethrow" (i32.const 3)) (i32.const 10))
(assert_return (invoke "rethrow-caught-inside" (i32.const 1)) (i32.const 10))
(assert_exception (invoke "rethrow-caught-inside" (i32.const 2)))
(assert_exception (invoke "rethrow-caught-inside" (i32.const 3)))
(assert_return (invoke "cleanups" (i32.const 0)) (i32.const 13))
(assert_return (invoke "cleanups" (i32.const 1)) (i32.const 2445))
(assert_exception (invoke "cleanups" (i32.const 2)))
(assert_return (invoke "retry" (i32.const 0)) (i32.const 1))
(assert_return (invoke "retry" (i32.const 3)) (i32.const 14))
(assert_return (invoke "loop-in-try" (i32.const 4)) (i32.const 1004))
(assert_return (invoke "stack-below" (i32.const 0) (i32.const 5)) (i32.const 1007))
(assert_return (invoke "stack-below" (i32.const 1) (i32.const 5)) (i32.const 1015))
(assert_exception (invoke "after" (i32.const 1)))
(assert_trap (invoke "trap" (i32.const 0)) "integer divide by zero")
