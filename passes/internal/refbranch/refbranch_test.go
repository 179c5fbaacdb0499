package refbranch_test

import (
	"testing"

	"wopt/internal/testing/codetest"
	"wopt/passes/internal/refbranch"
	"wopt/passes/pass"
)

func module(function string) string {
	return `(module
		(type $box (struct (field i32) (field (ref null $box))))
		(import "env" "use" (func $use (param i32)))
		(global $it (mut (ref null $box)) (ref.null none))
		(func (export "set") (param i32) (global.set $it (struct.new $box (local.get 0) (global.get $it))))
		(func (export "f") ` + function + `))`
}

func TestRun(t *testing.T) {
	const use = ` struct.get $box 0 call $use `
	cases := []codetest.Case{{
		Name:   "leave on null",
		Before: `(param (ref null $box)) local.get 0 ref.is_null br_if 0 local.get 0` + use,
		After:  `(param (ref null $box)) local.get 0 br_on_null 0` + use,
	}, {
		Name:   "skip on null",
		Before: `(local (ref null $box)) global.get $it local.tee 0 ref.is_null i32.eqz if local.get 0 ref.as_non_null` + use + `end`,
		After:  `block global.get $it br_on_null 0` + use + `end`,
	}, {
		Name:   "an empty first arm",
		Before: `(param (ref null $box)) local.get 0 ref.is_null if else local.get 0` + use + `end`,
		After:  `(param (ref null $box)) block local.get 0 br_on_null 0` + use + `end`,
	}, {
		Name: "a default, with the local read later",
		Before: `(result i32) (local (ref null $box)) global.get $it local.tee 0 ref.is_null
			if (result (ref $box)) struct.new_default $box else local.get 0 ref.as_non_null end` + use + `local.get 0 ref.is_null`,
		After: `(result i32) (local (ref null $box))
			block (result (ref $box)) global.get $it local.tee 0 br_on_non_null 0 struct.new_default $box end` + use + `local.get 0 ref.is_null`,
	}, {
		Name: "return on a cast",
		Before: `(param anyref) (result (ref i31))
			block local.get 0 ref.test (ref i31) if local.get 0 ref.cast (ref i31) return end end i32.const 3 ref.i31`,
		After: `(param anyref) (result (ref i31)) block local.get 0 br_on_cast 1 anyref (ref i31) drop end i32.const 3 ref.i31`,
	}, {
		Name: "a guard",
		Before: `(param anyref) (result i32)
			local.get 0 ref.test (ref i31) i32.eqz if i32.const 3 return end local.get 0 ref.cast (ref i31) i31.get_s`,
		After: `(param anyref) (result i32)
			block (result (ref i31)) local.get 0 br_on_cast 0 anyref (ref i31) i32.const 3 return end i31.get_s`,
	}, {
		Name: "a guard whose arm may finish",
		Before: `(param anyref i32) (result i32)
			local.get 0 ref.test (ref i31) i32.eqz if local.get 1 br_if 0 i32.const 3 return end local.get 0 ref.cast (ref i31) i31.get_s`,
	}, {
		Name: "validation would forget a local that is set in the new block",
		Before: `(result i32) (local (ref $box) (ref null $box)) struct.new_default $box local.tee 0 struct.get $box 1 local.tee 1 ref.is_null
			if (result eqref) i32.const 1 ref.i31 else local.get 1 end local.get 0 ref.eq`,
	}}
	for i := range cases {
		c := &cases[i]
		if c.Before = module(c.Before); c.After != "" {
			c.After = module(c.After)
		}
	}
	codetest.Cases(t, pass.Settings{}, cases, refbranch.Run)
}
