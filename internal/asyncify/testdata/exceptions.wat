;; Pauses inside a try, inside a handler, and below a callee that can only throw.
(module
  (import "env" "wait" (func $wait (param i32) (result i32)))
  (memory (export "memory") 1)
  (tag $error (param i32))
  (func $fail (export "fail") (param $x i32) (throw $error (call $wait (local.get $x))))
  (func $maybe (export "maybe") (param $x i32) (if (i32.and (local.get $x) (i32.const 1)) (then (call $fail (local.get $x)))))
  (func (export "run") (param $x i32) (result i32) (local $i i32) (local $sum i32)
    (loop $next
      (block $done
        (block $caught (result i32)
          (try_table (catch $error $caught)
            (local.set $sum (i32.add (local.get $sum) (call $wait (local.get $i))))
            (call $maybe (i32.add (local.get $x) (local.get $i))))
          (br $done))
        (call $wait (local.get $sum))
        (local.set $sum (i32.add)))
      (br_if $next (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 4))))
    (local.get $sum)))
