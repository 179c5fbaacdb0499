package constpool_test

import (
	"strings"
	"testing"

	"wopt/internal/testing/codetest"
	"wopt/passes/internal/constpool"
	"wopt/passes/pass"
)

func TestPool(t *testing.T) {
	module := func(items, typ, step string, times int) string {
		return `(module ` + items + ` (func (export "f") (param ` + typ + `) (result ` + typ + `) local.get 0 ` + strings.Repeat(step+" ", times) + `))`
	}
	const half, exported = `(global f64 (f64.const 0.5))`, `(global (export "g") f64 (f64.const 0.5))`
	codetest.Cases(t, pass.Settings{Level: pass.Oz}, []codetest.Case{
		{Name: "a float used twice", Before: module("", "f64", "f64.const 0.5 f64.add", 2), After: module(half, "f64", "global.get 0 f64.add", 2)},
		{Name: "a global that has the value", Before: module(exported, "f64", "f64.const 0.5 f64.add", 1), After: module(exported, "f64", "global.get 0 f64.add", 1)},
		{Name: "a mutable global", Before: module(`(global (export "g") (mut f64) (f64.const 0.5))`, "f64", "f64.const 0.5 f64.add", 1)},
		{Name: "too few uses", Before: module("", "i32", "i32.const 1000 i32.add", 6)},
		{Name: "a divisor", Before: module("", "i32", "i32.const 1000000 i32.rem_u", 9)},
		{Name: "a small loop", Before: module("", "i32", "(loop (br_if 0 (i32.eq (i32.const 1000000) (i32.const 2000000))))", 9)},
	}, constpool.Run)
}
