;; The saved stack is in the second memory, whose addresses have 64 bits.
(module
  (import "env" "wait" (func $wait (param i64) (result i64)))
  (memory (export "other") 1)
  (memory $main (export "memory") i64 1)
  (func $sum (export "sum") (param $n i64) (param $a i32) (param $b i32) (result i64)
    (if (i64.eqz (local.tee $n (i64.and (local.get $n) (i64.const 7)))) (then (return (i64.const 0))))
    (i64.store $main (local.get $n) (call $wait (local.get $n)))
    (i64.add (call $sum (i64.sub (local.get $n) (i64.const 1)) (local.get $b) (local.get $a))
      (i64.extend_i32_u (i32.sub (local.get $a) (local.get $b))))))
