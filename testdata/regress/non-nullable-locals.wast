;; A non-nullable value that crosses a merge, a loop or a handler needs a local
;; that validation sees as set wherever it is read.
(module
  (type $box (struct (field $v (mut i32))))
  (type $thunk (func (result i32)))
  (tag $stop)
  (global $log (mut i32) (i32.const 0))
  (elem declare func $one $two)
  (func $one (type $thunk) (i32.const 1))
  (func $two (type $thunk) (i32.const 2))
  (func $box (param i32) (result (ref $box))
    (global.set $log (i32.add (global.get $log) (i32.const 1)))
    (struct.new $box (local.get 0)))
  (func $get (param (ref $box)) (result i32) (struct.get $box $v (local.get 0)))
  (func $stop-if (param i32) (if (local.get 0) (then (throw $stop))))

  (func (export "diamond") (param $c i32) (result i32)
    (local $a (ref $box)) (local $b (ref $box))
    (local.set $a (call $box (i32.const 1)))
    (local.set $b (call $box (i32.const 2)))
    (if (local.get $c)
      (then (local.set $a (call $box (i32.const 30))))
      (else (local.set $b (call $box (i32.const 400)))))
    (i32.add (i32.add (call $get (local.get $a)) (call $get (local.get $b))) (call $get (local.get $a))))

  ;; Both values are first made inside the arms.
  (func (export "arms") (param $c i32) (result i32)
    (local $a (ref $box)) (local $b (ref $box))
    (if (result (ref $box) (ref $box)) (local.get $c)
      (then (call $box (i32.const 1)) (call $box (i32.const 20)))
      (else (call $box (i32.const 300)) (call $box (i32.const 4000))))
    (local.set $a) (local.set $b)
    (i32.sub (i32.add (call $get (local.get $a)) (call $get (local.get $a))) (call $get (local.get $b))))

  ;; The value dominates its uses, but is made in a block that ends before them.
  (func (export "leaves-block") (param $c i32) (result i32)
    (local $a (ref $box)) (local $inner (ref $box))
    (local.set $a
      (block $out (result (ref $box))
        (local.set $inner (call $box (i32.const 5)))
        (drop (br_if $out (local.get $inner) (local.get $c)))
        (struct.set $box $v (local.get $inner) (i32.const 6))
        (local.get $inner)))
    (i32.mul (call $get (local.get $a)) (call $get (local.get $a))))

  (func (export "leaves-loop") (param $n i32) (result i32)
    (local $a (ref $box))
    (local.set $a
      (loop $again (result (ref $box))
        (call $box (local.get $n))
        (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))
    (i32.add (call $get (local.get $a)) (call $get (local.get $a))))

  (func (export "swap") (param $n i32) (result i32)
    (local $f (ref $thunk)) (local $g (ref $thunk))
    (local.set $f (ref.func $one))
    (local.set $g (ref.func $two))
    (loop $again
      (local.get $f) (local.get $g) (local.set $f) (local.set $g)
      (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (i32.add (i32.mul (call_ref $thunk (local.get $f)) (i32.const 10)) (call_ref $thunk (local.get $g))))

  (func (export "handler") (param $first i32) (param $second i32) (result i32)
    (local $a (ref $box))
    (local.set $a (call $box (i32.const 1)))
    (block $caught
      (try_table (catch $stop $caught)
        (call $stop-if (local.get $first))
        (local.set $a (call $box (i32.const 2)))
        (call $stop-if (local.get $second))
        (local.set $a (call $box (i32.const 3)))))
    (call $get (local.get $a)))

  ;; The parameter is overwritten with a subtype on one path only.
  (func $widen (param $r (ref eq)) (param $c i32) (result i32)
    (if (local.get $c) (then (local.set $r (ref.i31 (i32.const 9)))))
    (i32.add (ref.test (ref i31) (local.get $r)) (i32.mul (ref.test (ref $box) (local.get $r)) (i32.const 2))))
  (func (export "widen") (param $c i32) (result i32) (call $widen (call $box (i32.const 0)) (local.get $c)))

  ;; A select of references needs its type spelled out.
  (func (export "choose") (param $c i32) (result i32)
    (call_ref $thunk (if (result (ref $thunk)) (local.get $c) (then (ref.func $one)) (else (ref.func $two)))))

  ;; Each allocation has its own identity.
  (func (export "identity") (result i32)
    (ref.eq (struct.new $box (i32.const 1)) (struct.new $box (i32.const 1))))
  (func (export "fresh-each-turn") (param $n i32) (result i32)
    (local $last (ref null $box)) (local $same i32)
    (loop $again
      (local.set $same (i32.add (local.get $same) (ref.eq (local.get $last) (local.tee $last (struct.new_default $box)))))
      (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $same))
  (func (export "read-then-write") (result i32)
    (local $a (ref $box))
    (struct.get $box $v (local.tee $a (call $box (i32.const 7))))
    (struct.set $box $v (local.get $a) (i32.const 2))
    (i32.sub (struct.get $box $v (local.get $a)))))

(assert_return (invoke "diamond" (i32.const 1)) (i32.const 62))
(assert_return (invoke "diamond" (i32.const 0)) (i32.const 402))
(assert_return (invoke "arms" (i32.const 1)) (i32.const 39))
(assert_return (invoke "arms" (i32.const 0)) (i32.const 7700))
(assert_return (invoke "leaves-block" (i32.const 1)) (i32.const 25))
(assert_return (invoke "leaves-block" (i32.const 0)) (i32.const 36))
(assert_return (invoke "leaves-loop" (i32.const 4)) (i32.const 2))
(assert_return (invoke "swap" (i32.const 3)) (i32.const 21))
(assert_return (invoke "swap" (i32.const 4)) (i32.const 12))
(assert_return (invoke "handler" (i32.const 1) (i32.const 0)) (i32.const 1))
(assert_return (invoke "handler" (i32.const 0) (i32.const 1)) (i32.const 2))
(assert_return (invoke "handler" (i32.const 0) (i32.const 0)) (i32.const 3))
(assert_return (invoke "widen" (i32.const 1)) (i32.const 1))
(assert_return (invoke "widen" (i32.const 0)) (i32.const 2))
(assert_return (invoke "choose" (i32.const 1)) (i32.const 1))
(assert_return (invoke "choose" (i32.const 0)) (i32.const 2))
(assert_return (invoke "identity") (i32.const 0))
(assert_return (invoke "fresh-each-turn" (i32.const 5)) (i32.const 0))
(assert_return (invoke "read-then-write") (i32.const 5))
