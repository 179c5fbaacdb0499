(module
  (func $last_digit (export "last_digit") (param $x i32) (result i32)
    (i32.sub
      (local.get $x)
      (i32.mul (i32.div_u (local.get $x) (i32.const 10)) (i32.const 10)))))
