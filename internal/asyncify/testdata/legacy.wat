;; Pauses inside a legacy try, and inside a handler that does not rethrow.
(module
  (import "env" "wait" (func $wait (param i32) (result i32)))
  (memory (export "memory") 1)
  (tag $error (param i32))
  (func $maybe (export "maybe") (param $x i32) (if (i32.and (local.get $x) (i32.const 1)) (then (throw $error (call $wait (local.get $x))))))
  (func (export "run") (param $x i32) (result i32) (local $i i32) (local $sum i32)
    (loop $next
      try
        (local.set $sum (i32.add (local.get $sum) (call $wait (local.get $i))))
        (call $maybe (i32.add (local.get $x) (local.get $i)))
      catch $error
        (local.set $sum (i32.add (call $wait (local.get $sum))))
      end
      (br_if $next (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 4))))
    (local.get $sum)))
