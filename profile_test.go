package wopt_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"wopt"
	"wopt/check"
	"wopt/internal/format/input"
	"wopt/internal/format/profiledata"
	"wopt/internal/format/section"
	"wopt/wasm"
)

// twoJobs has two exports of one shape. Each is a long loop of repeated code, with a division and calls.
func twoJobs(t *testing.T) []byte {
	t.Helper()
	job := func(name string, divisor int) string {
		var body strings.Builder
		for i := range 40 {
			fmt.Fprintf(&body, `(i32.store offset=8 (local.get $n) (i32.xor (i32.rotl (i32.load offset=%d (local.get $n))
			  (i32.load8_u offset=3 (global.get $p))) (i32.clz (i32.load16_s offset=300 (global.get $p)))))
			  (global.set $p (i32.load8_u (i32.const %d)))`, 100*divisor, i)
		}
		return fmt.Sprintf(`(func $%[1]s (export "%[1]s") (param $n i32) (loop $again %[2]s
		  (call $helper (i32.div_u (local.get $n) (i32.const %[3]d))) (call $helper (local.get $n))
		  (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))`, name, &body, divisor)
	}
	helper := `(func $helper (param i32) (i64.store (local.get 0) (i64.mul (i64.load offset=64 (local.get 0))
	  (i64.popcnt (i64.sub (i64.load offset=128 (local.get 0)) (i64.load offset=256 (local.get 0)))))))`
	source := `(module (memory (export "memory") 1) (global $p (export "p") (mut i32) (i32.const 0))` + helper + job("a", 7) + job("b", 11) + `)`
	binary, err := input.Binary([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

func profileOf(t *testing.T, module []byte, export string) []byte {
	t.Helper()
	run := check.Run{Calls: []check.Call{{Export: export, Args: []check.Value{"1000"}}}}
	data, warnings, err := check.Profile(t.Context(), module, check.Options{Scenario: &check.Scenario{Runs: []check.Run{run}}})
	if err != nil || warnings != nil {
		t.Fatal(err, warnings)
	}
	return data
}

// opsOf counts each op in an exported function.
func opsOf(t *testing.T, m *wasm.Module, export string) map[wasm.Op]int {
	t.Helper()
	var code wasm.Code
	index := m.Exports[slices.IndexFunc(m.Exports, func(e wasm.Export) bool { return e.Name == export })].Index
	if err := code.Decode(&m.Funcs[index]); err != nil {
		t.Fatal(err)
	}
	ops := map[wasm.Op]int{}
	for _, in := range code.Instrs {
		ops[in.Op]++
	}
	return ops
}

func TestProfileMakesHotCodeFastAndColdCodeSmall(t *testing.T) {
	module := twoJobs(t)
	for hot, cold := range map[string]string{"a": "b", "b": "a"} {
		m := optimize(t, module, wopt.Options{Level: wopt.Os, Profile: profileOf(t, module, hot)}).Modules[0].Module
		if ops := opsOf(t, m, hot); ops[wasm.Call] > 0 || ops[wasm.I32Rotl] != 40 {
			t.Errorf("the hot %s has %d calls, and %d of its 40 repeats", hot, ops[wasm.Call], ops[wasm.I32Rotl])
		}
		if ops := opsOf(t, m, cold); ops[wasm.I32Rotl] > 4 || ops[wasm.I64Popcnt] > 0 {
			t.Errorf("the cold %s keeps %d repeats, and has %d copies of the helper", cold, ops[wasm.I32Rotl], ops[wasm.I64Popcnt])
		}
	}
}

// guided optimizes a module by a profile of its export f, with every step proved, and tests the result.
// It adds code that never runs, so that the rest is hotter than the average.
func guided(t *testing.T, source string) *wasm.Module {
	t.Helper()
	module, err := input.Binary([]byte(strings.Replace(source, "(memory", `(func (export "idle")`+strings.Repeat(" nop", 1000)+") (memory", 1)))
	if err != nil {
		t.Fatal(err)
	}
	m := optimize(t, module, wopt.Options{Level: wopt.O3, Profile: profileOf(t, module, "f"), RequireProof: true, VerifyIR: true}).Modules[0]
	expectAlike(t, m)
	return m.Module
}

func TestProfileCopiesAJoinIntoTheHotPath(t *testing.T) {
	// Only a path that cannot have made the call knows what the load yields.
	const source = `(module (import "env" "log" (func $log)) (memory (export "memory") 1)
	  (func (export "f") (param $n i32) (local.set $n (i32.or (i32.and (local.get $n) (i32.const 1023)) (i32.const 1))) (loop $again
	    (i32.store (i32.const 8) (i32.const 0))
	    (if (i32.lt_u (local.get $n) (i32.const 20)) (then (call $log)))
	    (i32.store (i32.const 16) (i32.rotl (i32.load (i32.const 8)) (local.get $n)))
	    (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))))`
	if ops := opsOf(t, guided(t, source), "f"); ops[wasm.I32Sub] != 2 || ops[wasm.I32Load] != 1 {
		t.Errorf("want two ends of the loop, and a load in one; got %v", ops)
	}
}

func TestProfileInlinesTheLikelyTargetOfAnIndirectCall(t *testing.T) {
	const source = `(module (memory (export "memory") 1) (table %s 4 funcref) (elem (i32.const 1) $often $seldom)
	  (func $often (param i32) (result i32 i32) (i32.popcnt (local.get 0)) (local.get 0))
	  (func $seldom (param i32) (result i32 i32) (i32.clz (local.get 0)) (local.get 0))
	  (func (export "f") (param $n i32) (local.set $n (i32.or (i32.and (local.get $n) (i32.const 1023)) (i32.const 1))) (loop $again
	    (i32.store (call_indirect (param i32) (result i32 i32) (local.get $n) (i32.add (i32.const 1) (i32.lt_u (local.get $n) (i32.const 20)))))
	    (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))))`
	for table, copies := range map[string]int{"": 1, `(export "table")`: 0} {
		if ops := opsOf(t, guided(t, fmt.Sprintf(source, table)), "f"); ops[wasm.I32Popcnt] != copies || ops[wasm.I32Clz] > 0 {
			t.Errorf("(table %s): want %d copies of the usual target and none of the other; got %v", table, copies, ops)
		}
	}
}

func TestProfilePutsTheLikelierArmFirst(t *testing.T) {
	for _, test := range []struct {
		condition string
		want      wasm.Op
	}{{"i32.gt_u", wasm.I32Store}, {"i32.lt_u", wasm.I64Store}} {
		module, err := input.Binary(fmt.Appendf(nil, `(module (memory (export "memory") 1)
		  (func (export "f") (param $n i32) (loop $again
		    (if (%s (local.get $n) (i32.const 20))
		      (then (i32.store (local.get $n) (i32.const 1)))
		      (else (i64.store (local.get $n) (i64.const 2))))
		    (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))))`, test.condition))
		if err != nil {
			t.Fatal(err)
		}
		m := optimize(t, module, wopt.Options{Level: wopt.O3, Profile: profileOf(t, module, "f")}).Modules[0].Module
		var code wasm.Code
		if err := code.Decode(&m.Funcs[0]); err != nil {
			t.Fatal(err)
		}
		first := slices.IndexFunc(code.Instrs, func(in wasm.Instr) bool { return in.Op == wasm.I32Store || in.Op == wasm.I64Store })
		branch := slices.IndexFunc(code.Instrs, func(in wasm.Instr) bool { return in.Op == wasm.If })
		if got, hint := code.Instrs[first].Op, code.Instrs[branch].Hint(); got != test.want || hint != wasm.Likely {
			t.Errorf("%s: %v comes first, and its hint is %v", test.condition, got, hint)
		}
	}
}

func TestProfileIsReadAsPeopleSaveIt(t *testing.T) {
	module := twoJobs(t)
	clean := profileOf(t, module, "a")
	want := optimize(t, module, wopt.Options{Level: wopt.Os, Profile: clean}).Output
	saved := append([]byte("\ufeff"), bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n\r\n"))...)
	if got := optimize(t, module, wopt.Options{Level: wopt.Os, Profile: saved}).Output; !bytes.Equal(got, want) {
		t.Error("a byte-order mark and CRLF change the output")
	}
	// A custom section at the front moves all code.
	moved := append(section.AppendCustom(slices.Clone(module[:8]), ".debug_str", make([]byte, 999)), module[8:]...)
	if got := optimize(t, moved, wopt.Options{Level: wopt.Os, Profile: clean}).Output; !bytes.Equal(got, want) {
		t.Error("a custom section changes the output")
	}
}

func TestProfileGoesWithASourceMap(t *testing.T) {
	module := twoJobs(t)
	// Each byte has a line of its own.
	lines := `{"version": 3, "sources": ["jobs.c"], "mappings": "AAAA` + strings.Repeat(",CACA", len(module)) + `"}`
	result := optimize(t, module, wopt.Options{Level: wopt.Os, Profile: profileOf(t, module, "a"), SourceMap: []byte(lines)})
	m := result.Modules[0].Module
	if hot, cold := opsOf(t, m, "a"), opsOf(t, m, "b"); hot[wasm.Call] > 0 || cold[wasm.Call] == 0 || result.SourceMap == nil {
		t.Errorf("the hot job has %d calls, the cold one %d, and the map %d bytes", hot[wasm.Call], cold[wasm.Call], len(result.SourceMap))
	}
}

func TestProfileOfAnEmptyFunctionIsAccepted(t *testing.T) {
	module, err := input.Binary([]byte(`(module (func (export "a") (param i32)))`))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := wopt.Optimize(t.Context(), module, wopt.Options{Level: wopt.Os, Profile: profileOf(t, module, "a")}); err != nil {
		t.Error(err)
	}
}

func TestBadProfilesAreRefused(t *testing.T) {
	module := twoJobs(t)
	with := func(functions string) string {
		return fmt.Sprintf(`{"version": 1, "module": %q, "functions": [%s]}`, profiledata.Identity(module), functions)
	}
	good := with(`{"index": 0, "calls": 1, "blocks": [[2, 5]]}`)
	optimize(t, module, wopt.Options{Profile: []byte(good)})
	for _, test := range []struct{ file, want string }{
		{"", "unexpected end"},
		{good[:len(good)-1], "line 1: unexpected end"},
		{good + good, "after top-level value"},
		{`{"version": 2}`, "version 2"},
		{`{"version": 1, "runs": []}`, `unknown field "runs"`},
		{with(""), `needs "module" and "functions"`},
		{strings.Replace(good, "sha256:", "sha256:0", 1), "another module"},
		{with(`{"index": 3, "calls": 1}`), "no function 3"},
		{with(`{"index": 1, "calls": 1}, {"index": 1, "calls": 1}`), "function 1 is out of order"},
		{with(`{"index": 0, "calls": -1}`), "cannot hold this number"},
		{with(`{"index": 0, "calls": 0}`), "every count is zero"},
		{with(`{"index": 0, "calls": 1, "blocks": [[2]]}`), "[offset, count]"},
		{with(`{"index": 0, "calls": 1, "blocks": [[1, 5]]}`), "offset 1"},
		{with(`{"index": 0, "calls": 1, "blocks": [[2, 5], [0, 5]]}`), "offset 0"},
		{with(`{"index": 0, "calls": 1, "blocks": [[4000000000, 5]]}`), "offset 4000000000"},
	} {
		_, err := wopt.Optimize(t.Context(), module, wopt.Options{Profile: []byte(test.file)})
		if _, ok := errors.AsType[*wopt.ProfileError](err); !ok || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.file, err, test.want)
		}
	}
}
