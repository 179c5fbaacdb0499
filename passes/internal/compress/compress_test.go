package compress_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"wopt/internal/limit"
	"wopt/internal/testing/codetest"
	"wopt/internal/testing/gen"
	"wopt/passes/internal/compress"
	"wopt/passes/pass"
	"wopt/wasm"
)

func TestLikeFunctionsComeTogether(t *testing.T) {
	function := func(name, step string) string {
		return `(func $` + name + ` (export "` + name + `") (param i64) (result i64) local.get 0 ` + strings.Repeat(step+" ", 3) + `)`
	}
	const x, y = `i64.const 0x123456789abcdef i64.mul i64.clz`, `i64.const 0xfedcba9876543 i64.xor i64.ctz`
	source := `(module (import "m" "f" (func $i))` + function("x1", x) + function("y1", y) + function("x2", x) + function("y2", y) + `)`
	var names []string
	for _, fn := range codetest.Run(t, pass.Settings{}, source, compress.OrderFuncs).Funcs {
		names = append(names, fn.Name)
	}
	if got, want := strings.Join(names, " "), "i x1 x2 y1 y2"; got != want {
		t.Errorf("the order is %s, want %s", got, want)
	}
}

// bodies runs MatchLocals on a module that has these functions, and returns their bodies.
func bodies(t *testing.T, settings pass.Settings, functions ...string) (m *wasm.Module, last []byte) {
	t.Helper()
	source := `(module (memory (export "m") 1) (tag $e)`
	for i, f := range functions {
		source += fmt.Sprintf(`(func (export "f%d") %s)`, i, f)
	}
	m = codetest.Run(t, settings, source+")", compress.MatchLocals)
	return m, m.Funcs[len(m.Funcs)-1].Body
}

func TestLikeCodeGetsLikeBytes(t *testing.T) {
	const (
		head  = `(param i32) (result i32) (local i32 i32 i32) `
		setP  = `(local.set P (i32.clz (i32.const 1))) `
		setQ  = `(local.set Q (i32.ctz (i32.const 2))) `
		use   = `(i32.store (local.get P) (local.get Q)) `
		again = `(local.set R (i32.popcnt (i32.const 3))) (i32.add (i32.load offset=4 (local.get R)) (i32.load offset=8 (local.get 0)))`
		other = `(local.set R (i32.popcnt (i32.const 3))) (i32.add (i32.load offset=8 (local.get 0)) (i32.load offset=4 (local.get R)))`
	)
	with := func(code, p, q, r string) string {
		return head + strings.NewReplacer("P", p, "Q", q, "R", r).Replace(code)
	}
	usual := with(setP+setQ+use+again, "1", "2", "3")
	for name, like := range map[string]string{
		"locals that are swapped":       with(setP+setQ+use+again, "2", "1", "3"),
		"a local that holds two values": with(setP+setQ+use+again, "1", "2", "1"),
		"operands in the other order":   with(setP+setQ+use+other, "1", "2", "3"),
		"statements in the other order": with(setQ+setP+use+again, "1", "2", "3"),
	} {
		if m, last := bodies(t, pass.Settings{}, usual, usual, usual, like); !bytes.Equal(last, m.Funcs[0].Body) {
			t.Errorf("%s:\n%s", name, codetest.Print(t, m))
		}
	}
}

// In each case the model would like the last function to be the first, and the check would see that.
func TestLikeCodeThatDiffers(t *testing.T) {
	const head = `(param i32) (result i32) (local i32 i32) `
	for name, c := range map[string]struct{ code, usual, last string }{
		"a zero from the entry": {`(local.set 1 (i32.const 7)) (i32.add (i32.clz (local.get %s)) (local.get 1))`, "1", "2"},
		"an argument":           {`(i32.add (i32.clz (local.get %s)) (i32.const 9))`, "1", "0"},
		"a value round a loop": {`(loop (i32.store (i32.const 8) (local.get 1)) (local.set %s (i32.const 5))
			(br_if 0 (local.tee 0 (i32.shr_u (local.get 0) (i32.const 8))))) (i32.load (i32.const 8))`, "1", "2"},
		"a value that a handler reads": {`(local.set 1 (i32.const 3)) (block (try_table (catch_all 0)
			(local.set %s (i32.const 4)) (if (local.get 0) (then (throw $e))) (local.set 1 (i32.const 5)))) (local.get 1)`, "1", "2"},
		"two stores": {`%s (i32.load (i32.const 0))`,
			`(i32.store (i32.const 0) (i32.const 1)) (i32.store8 (i32.const 0) (i32.const 2))`,
			`(i32.store8 (i32.const 0) (i32.const 2)) (i32.store (i32.const 0) (i32.const 1))`},
		"a tee and a read": {`(i32.add %s)`, `(local.tee 0 (i32.const 9)) (local.get 0)`, `(local.get 0) (local.tee 0 (i32.const 9))`},
	} {
		t.Run(name, func(t *testing.T) {
			usual := head + fmt.Sprintf(c.code, c.usual)
			if m, last := bodies(t, pass.Settings{}, usual, usual, usual, head+fmt.Sprintf(c.code, c.last)); bytes.Equal(last, m.Funcs[0].Body) {
				t.Errorf("the functions are now equal:\n%s", codetest.Print(t, m))
			}
		})
	}
}

func TestLocalsStayWithinLimits(t *testing.T) {
	const code = `(local.set L (i32.clz (i32.const 1))) (i32.mul (local.get L) (local.get L))`
	usual := `(param i32 i32 i32 i32 i32 i32 i32 i32 i32) (result i32) (i32.mul (local.get 8) (local.get 8)) drop ` + strings.ReplaceAll(code, "L", "8")
	like := `(result i32) (local i32) ` + strings.ReplaceAll(code, "L", "0")
	for name, c := range map[string]struct {
		limits pass.Limits
		suffix string
		grows  bool
	}{
		"no limit":     {grows: true},
		"locals":       {limits: pass.Limits{pass.Locals: 4}},
		"total locals": {limits: pass.Limits{pass.TotalLocals: 4}},
		"recursion":    {suffix: `(if (i32.const 0) (then (drop (call 3))))`},
	} {
		m, _ := bodies(t, pass.Settings{Limits: c.limits}, usual, usual, usual, like+c.suffix)
		if n := limit.Locals(&m.Funcs[3]); n > 4 != c.grows {
			t.Errorf("%s: %d locals", name, n)
		}
	}
}

func TestGeneratedCode(t *testing.T) {
	for seed := range uint64(40) {
		codetest.Run(t, pass.Settings{}, codetest.Print(t, gen.Module(seed, gen.Runnable)), compress.OrderFuncs, compress.MatchLocals)
	}
}
