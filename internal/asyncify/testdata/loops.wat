;; Calls in nested loops, with values of each type live across them.
(module
  (import "env" "wait" (func $wait (param i32) (result i32)))
  (memory (export "memory") 1)
  (func $step (param $p i32) (param $k i32) (result i32)
    (i32.store (local.get $p) (i32.add (local.get $k) (i32.load (local.get $p))))
    (if (i32.and (local.get $k) (i32.const 1)) (then (return (call $wait (local.get $k)))))
    (i32.add (local.get $k) (call $step (local.get $p) (i32.or (local.get $k) (i32.const 1)))))
  (func (export "run") (param $n i32) (param $x f64) (param $y f32) (param $v i64) (result f64)
    (local $i i32) (local $j i32) (local $sum i32) (local $lanes v128)
    (local.set $lanes (i32x4.splat (local.get $n)))
    (loop $outer
      (local.set $j (i32.const 0))
      (loop $inner
        (if (i32.and (i32.add (local.get $i) (local.get $j)) (i32.const 1))
          (then (local.set $sum (i32.add (local.get $sum) (call $step (i32.const 16) (i32.load (i32.const 16))))))
          (else (local.set $v (i64.mul (local.get $v) (i64.extend_i32_u (call $wait (local.get $sum)))))))
        (br_if $inner (i32.lt_u (local.tee $j (i32.add (local.get $j) (i32.const 1))) (i32.const 3))))
      (local.set $lanes (i32x4.add (local.get $lanes) (i32x4.splat (call $step (i32.const 32) (local.get $i)))))
      (local.set $x (f64.add (local.get $x) (f64.promote_f32 (local.get $y))))
      (br_if $outer (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 3))))
    (v128.store (i32.const 64) (local.get $lanes))
    (i64.store (i32.const 48) (local.get $v))
    (f64.add (local.get $x) (f64.convert_i32_u (local.get $sum)))))
