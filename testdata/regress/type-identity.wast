;; Types that look alike can differ by their group, finality or supertype, and
;; types with different indices can be one. Casts, indirect calls and linking
;; can tell, so removing or merging types and functions must keep both.
(module $types
  (rec (type $a (struct (field i32))) (type $unused (struct (field i64))))
  (type $b (struct (field i32)))
  (type $same-as-b (struct (field i32)))
  (type $open (sub (struct (field i32))))
  (rec (type $f (func (result i32))) (type (struct)))
  (type $g (func (result i32)))
  (type $same-as-g (func (result i32)))
  (type $base (sub (func (result i32))))
  (type $derived (sub $base (func (result i32))))
  (table $t funcref (elem $in-group $plain $in-base $in-derived))
  (func $in-group (export "in-group") (type $f) (i32.const 1))
  (func $plain (type $g) (i32.const 1))
  (func $in-base (type $base) (i32.const 1))
  (func $in-derived (export "in-derived") (type $derived) (i32.const 1))

  (func (export "structs") (result i32 i32 i32 i32)
    (ref.test (ref $b) (struct.new_default $a))
    (ref.test (ref $b) (struct.new_default $same-as-b))
    (ref.test (ref $b) (struct.new_default $open))
    (ref.test (ref $a) (struct.new_default $a)))
  (func (export "as-g") (param i32) (result i32) (call_indirect (type $same-as-g) (local.get 0)))
  (func (export "as-base") (param i32) (result i32) (call_indirect (type $base) (local.get 0)))
  (func (export "as-derived") (param i32) (result i32) (call_indirect (type $derived) (local.get 0)))

  ;; The callee's argument is unused and constant, but a reference shows its type.
  (type $unary (func (param i32) (result i32)))
  (elem declare func $ignores)
  (func $ignores (type $unary) (i32.const 4))
  (func $test (param funcref) (result i32) (ref.test (ref $unary) (local.get 0)))
  (func (export "keeps-signature") (result i32) (i32.add (call $ignores (i32.const 0)) (call $test (ref.func $ignores)))))

(assert_return (invoke "structs") (i32.const 0) (i32.const 1) (i32.const 0) (i32.const 1))
(assert_trap (invoke "as-g" (i32.const 0)) "indirect call type mismatch")
(assert_return (invoke "as-g" (i32.const 1)) (i32.const 1))
(assert_trap (invoke "as-g" (i32.const 2)) "indirect call type mismatch")
(assert_trap (invoke "as-base" (i32.const 1)) "indirect call type mismatch")
(assert_return (invoke "as-base" (i32.const 2)) (i32.const 1))
(assert_return (invoke "as-base" (i32.const 3)) (i32.const 1))
(assert_trap (invoke "as-derived" (i32.const 2)) "indirect call type mismatch")
(assert_return (invoke "as-derived" (i32.const 3)) (i32.const 1))
(assert_return (invoke "keeps-signature") (i32.const 5))

;; Imports link by the whole group of their type, and by its supertypes.
(register "types" $types)
(module
  (rec (type $f (func (result i32))) (type (struct)))
  (type $base (sub (func (result i32))))
  (import "types" "in-group" (func $in-group (type $f)))
  (import "types" "in-derived" (func $imported (type $base)))
  (func (export "call") (result i32) (i32.add (call $in-group) (call $imported))))
(assert_return (invoke "call") (i32.const 2))
