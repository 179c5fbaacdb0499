package ir_test

import (
	"strings"
	"testing"

	"wopt/internal/testing/gen"
	"wopt/internal/testing/passtest"
	"wopt/ir"
	"wopt/lift"
	"wopt/wasm"
)

func TestTextAndPackingKeepEverything(t *testing.T) {
	var f, again ir.Func
	for seed := range uint64(100) {
		m := ir.NewModule(gen.Module(seed, wasm.AllFeatures), wasm.AllFeatures)
		for index := wasm.FuncIdx(m.NumImports(wasm.FuncSpace)); int(index) < len(m.Funcs); index++ {
			if err := new(lift.Lifter).Lift(&f, m, index); err != nil {
				t.Fatal(err)
			}
			want := f.String()
			if err := again.Parse(m, index, want); err != nil || again.Verify() != nil || again.String() != want {
				t.Fatalf("seed %d: %v, %v\n%s\nwas parsed as\n%s", seed, err, again.Verify(), want, &again)
			}
			m.SetBody(index, new(ir.Packer).Pack(&f))
			if again.Load(m, index); again.String() != want {
				t.Fatalf("seed %d:\n%s\nwas unpacked as\n%s", seed, want, &again)
			}
		}
	}
}

// Ids take one, two or three bytes in a packed body, by how many there are.
func TestPackingKeepsLongFunctions(t *testing.T) {
	for _, n := range []int{1, 300, 70_000} {
		m := passtest.Lift(t, "(module (func (param i64) (result i64) local.get 0"+strings.Repeat(" i64.const -2 i64.mul", n)+"))")
		var f ir.Func
		f.Load(m, 0)
		length := 0
		for v := f.Arg(f.Term(ir.Entry), 0); f.Op(v) == wasm.I64Mul && f.Arg(v, 1) == f.Const(wasm.ConstI64(-2)); v = f.Arg(v, 0) {
			length++
		}
		if err := f.Verify(); err != nil || length != n {
			t.Errorf("a chain of %d came back as one of %d: %v", n, length, err)
		}
	}
}

const context = `(module (tag) (func $f (result i32) unreachable) (func (param i32) (result i32) unreachable))`

func TestParseIgnoresHowAFileWasSaved(t *testing.T) {
	m, clean := passtest.Lift(t, context), "b1(v1 i32):\n  return v1\n"
	var f ir.Func
	if err := f.Parse(m, 1, "\ufeff\r\n"+strings.ReplaceAll(clean, "\n", " ; a comment\r\n\r\n")); err != nil || f.String() != clean {
		t.Errorf("got %v and\n%s", err, &f)
	}
}

func TestBrokenFunctionsAreRefused(t *testing.T) {
	m := passtest.Lift(t, context)
	for want, text := range map[string]string{
		"is not an op":                 "a(x i32):|y i32 = i32.plus x, x|return y",
		"is never defined":             "a(x i32):|return y",
		"is not a constant":            "a(x i32):|return one:i32",
		"the place of a successor":     "a(x i32):|br_table cases=0/1 x -> b|b:|return x",
		"no terminator":                "a(x i32):",
		"an edge leads to the entry":   "a(x i32):|br -> a(x)",
		"the function's parameters":    "a(x i64):|unreachable",
		"(i32.eqz) is used where":      "a(x i32):|y i32 = i32.eqz z|z i32 = i32.eqz x|return y",
		"(i32.clz) is used where":      "a(x i32):|br_if x -> b, c|b:|y i32 = i32.clz x|br -> c|c:|return y",
		"(call) is used where":         "a(x i32):|y i32 = call func=0 -> b, p|b:|return y|p:|pad -> h|h:|e exnref = catch_all|return y",
		"its operands must":            "a(x i32):|y i64 = i64.add x, x|return x",
		"must yield":                   "a(x i32):|y i64 = i32.add x, x|return x",
		"an edge's arguments":          "a(x i32):|br -> b|b(y i32):|return y",
		"br_if cannot end a block":     "a(x i32):|br_if x -> b|b:|return x",
		"a catch must begin a block":   "a(x i32):|e exnref = catch_all|return x",
		"a back edge leads to a pad":   "a(x i32):|throw tag=0 -> p|p:|pad -> h|h:|e exnref = catch_all|throw tag=0 -> p",
		"a legacy rethrow must":        "a(x i32):|throw_ref null:exnref",
		"(local.get) has no place in":  "a(x i32):|y i32 = local.get|return y",
		"(i32.const) cannot be an ins": "a(x i32):|y i32 = i32.const|return y",
	} {
		var f ir.Func
		err := f.Parse(m, 1, strings.ReplaceAll(text, "|", "\n"))
		if err == nil {
			err = f.Verify()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want an error with %q", text, err, want)
		}
	}
}
