package text_test

import (
	"bytes"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"wopt/wasm"
	"wopt/wasm/text"
)

func printed(t testing.TB, m *wasm.Module) string {
	t.Helper()
	var out strings.Builder
	if err := text.Print(&out, m); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// roundTrip prints m, and checks that the text reads as m.
func roundTrip(t testing.TB, m *wasm.Module) string {
	t.Helper()
	src := printed(t, m)
	if !bytes.Equal(encode(mustRead(t, src)), encode(m)) {
		t.Fatalf("this text reads as another module:\n%.2000s", src)
	}
	return src
}

func TestPrintedForm(t *testing.T) {
	const want = `(module $m
  (type (;0;) (func (param i32 f32) (result i32)))
  (memory (;0;) 1)
  (export "f" (func $f_int_))

  (func $f_int_ (@name "f(int)") (;0;) (type 0) (param $x i32) (param f32) (result i32)
    (local i64 i64)
    (local $y f64)
    loop $L1
      local.get $x
      if
        f32.const -0.1
        local.set 1
      else
        local.get $x
        (@metadata.code.branch_hint "\00") br_if $L1
      end
    end $L1
    i32.const -8
    i32.load offset=4 align=1)
  (data (;0;) (i32.const 16) "hi\n\00\ff")
)
`
	if got := roundTrip(t, mustRead(t, want)); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestSampleSurvivesPrinting(t *testing.T) { roundTrip(t, mustRead(t, sample)) }

func TestNamesStayText(t *testing.T) {
	names := []string{
		"same", "same", "same.1", "a b", "a_b", "\x1b[2J\a", "line\nbreak\r", `") (start 0) (;`, ";;", "\u202eevil\u0085",
		"größe", strings.Repeat("long", 100), strings.Repeat("long", 101),
	}
	m := mustRead(t, `(import "" "" (func))`+strings.Repeat("(func (local i32) (call 1) (drop (local.get 0)))", len(names)))
	m.Name, m.Funcs[0].Import.Name = names[5], strings.Join(names, "")
	for i, name := range names {
		m.Funcs[i+1].Name, m.Funcs[i+1].LocalNames = name, map[wasm.LocalIdx]string{0: name}
		m.Exports = append(m.Exports, wasm.Export{Name: name + strconv.Itoa(i)})
		m.Customs = append(m.Customs, wasm.Custom{Name: name, Bytes: []byte(name), After: wasm.CodeSection})
	}
	src := roundTrip(t, m)
	if i := strings.IndexFunc(src, func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) }); i >= 0 {
		t.Errorf("the text holds %q", src[i:i+1])
	}
	if !strings.Contains(src, "größe") {
		t.Error("a readable name is escaped")
	}
}

func TestFloatsKeepTheirBits(t *testing.T) {
	var code wasm.Code
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 5000 {
		// Shifts and masks make subnormals, infinities and NaNs common.
		bits := random.Uint64() >> (i % 64)
		for _, v := range []uint64{bits, ^bits, bits << (i % 61)} {
			code.Instrs = append(code.Instrs, wasm.Instr{Op: wasm.F64Const, Bits: v}, wasm.Instr{Op: wasm.F32Const, Bits: v >> 32})
		}
	}
	code.Instrs = append(code.Instrs, wasm.Instr{Op: wasm.Return}, wasm.Instr{Op: wasm.End})
	m := mustRead(t, "(func)")
	code.Store(&m.Funcs[0], false)
	roundTrip(t, m)
}

func TestTextIsLinearInTheModule(t *testing.T) {
	const n = 100_000
	for name, src := range map[string]string{
		"flat blocks":     "(func" + strings.Repeat(" block $b br $b", n) + strings.Repeat(" end", n) + ")",
		"folded ifs":      "(func" + strings.Repeat("(if (i32.const 1) (then", n) + strings.Repeat("))", n) + ")",
		"folded operands": "(func (result i32)" + strings.Repeat("(i32.eqz", n) + "(i32.const 0)" + strings.Repeat(")", n) + ")",
		"long name":       "(func $" + strings.Repeat("x", n) + strings.Repeat(" call 0", n) + ")",
		"long signature":  "(func (param" + strings.Repeat(" i32", 1000) + ") unreachable" + strings.Repeat(" block (type 0) unreachable end", n/10) + ")",
	} {
		m := mustRead(t, src)
		if size, binary := len(roundTrip(t, m)), len(encode(m)); size > 64*binary {
			t.Errorf("%s: %d bytes of text for %d of binary", name, size, binary)
		}
	}
}
