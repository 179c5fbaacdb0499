package inline_test

import (
	"fmt"
	"strings"
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/internal/testing/programtest"
	"wopt/ir"
	"wopt/passes/internal/inline"
	"wopt/passes/pass"
	"wopt/wasm"
)

func TestRun(t *testing.T) {
	count := func(_ *pass.Worker, f *ir.Func) { f.Module().CountCalls() }
	passtest.Run(t, "testdata/*.txt", count, inline.Run)
}

// Each link of a chain of only calls copies all below it, which would take quadratic time.
func TestLongChainIsCut(t *testing.T) {
	const length = 200
	var source strings.Builder
	source.WriteString(`(module (memory 1) (func (param i32))`)
	for i := range length {
		fmt.Fprintf(&source, "(func (param i32) (i32.store (local.get 0) (i32.const %d)) (call %d (local.get 0)))", i, i)
	}
	m := passtest.Lift(t, fmt.Sprintf(`%s (export "e" (func %d)))`, &source, length))
	m.CountCalls()
	w := pass.NewContext(t.Context(), pass.Settings{}, 1).Serial()
	var f ir.Func
	most := 0
	for i := range wasm.FuncIdx(length + 1) {
		f.Load(m, i)
		inline.Run(w, &f)
		m.SetBody(i, new(ir.Packer).Pack(&f))
		most = max(most, strings.Count(f.String(), "i32.store"))
	}
	if most < 8 || most > 32 {
		t.Errorf("the largest function holds %d of the chain", most)
	}
}

func TestReasons(t *testing.T) {
	const source = `(module (memory 1)
		(func $callee (param i32) %s)
		(func (export "e") (param i32) (call $callee (local.get 0))))`
	store := "(i32.store (local.get 0) (i32.load (local.get 0)))"
	for _, test := range []struct {
		name, body, want string
		level            pass.Level
		pinned           bool
	}{
		{"only call", store, "inlined: this is its only call", pass.O3, false},
		{"large only callee, for size", strings.Repeat(store, 100), "inlined: this is its only call", pass.Oz, false},
		{"large only callee, for speed", strings.Repeat(store, 100), "not inlined: it would add more bytes than the call is worth", pass.O3, false},
		{"pinned", store, "not inlined: it is pinned", pass.O3, true},
		{"more values than an engine has locals", strings.Repeat(store, wasm.MaxLocals/2), "not inlined: the caller would be too large", pass.Oz, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			m := passtest.Lift(t, fmt.Sprintf(source, test.body))
			settings := pass.Settings{Level: test.level, Explains: true, Pinned: func(*wasm.Func) bool { return test.pinned }}
			c := pass.NewContext(t.Context(), settings, 1)
			m.CountCalls()
			var f ir.Func
			f.Load(m, 1)
			inline.Run(c.Serial(), &f)
			if got := strings.Join(c.Serial().TakeReasons(), "\n"); !strings.Contains(got, `"callee"`) || !strings.HasSuffix(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
			if inlined := strings.HasPrefix(test.want, "inlined"); f.Tied() != inlined || strings.Contains(f.String(), "call") == inlined {
				t.Errorf("tied: %v\n%s", f.Tied(), &f)
			}
		})
	}
}

func TestPrograms(t *testing.T) { programtest.Run(t, "testdata/programs.txtar") }
