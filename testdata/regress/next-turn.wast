;; A jump that skips a loop's test starts a new turn. What the turn before knew of the loop's variables no longer holds.
(module
  (memory 1)
  (global $turns (mut i32) (i32.const 0))
  (func (export "f") (param $state i32) (param $retry i32) (result i32) (local $low i32)
    (loop $again
      (if (i32.eq (local.tee $low (i32.and (local.get $state) (i32.const 255))) (i32.const 3))
        (then
          (global.set $turns (i32.add (global.get $turns) (i32.const 1)))
          (local.set $state (i32.const 1))
          (br_if $again (local.get $retry))
          (local.set $state (i32.load8_u (i32.const 0)))
          (br $again))))
    (if (i32.ne (local.get $low) (i32.const 1))
      (then (i32.store (i32.const 8) (local.get $low)) (return (i32.const 20))))
    (i32.const 10)))
(assert_return (invoke "f" (i32.const 3) (i32.const 1)) (i32.const 10))
(assert_return (invoke "f" (i32.const 3) (i32.const 0)) (i32.const 20))
(assert_return (invoke "f" (i32.const 1) (i32.const 0)) (i32.const 10))
(assert_return (invoke "f" (i32.const 2) (i32.const 1)) (i32.const 20))
