package downlevel

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"wopt/internal/testing/testenv"
	"wopt/passes/pass"
	"wopt/wasm"
	"wopt/wasm/text"
)

// lowered returns the encodings of a module before and after a pass, which must remove just the given feature.
func lowered(t *testing.T, source string, lower func(*pass.Context, *wasm.Module) error, feature wasm.Features) (before, after []byte) {
	t.Helper()
	m, err := text.Parse([]byte("(module " + source + ")"))
	if err != nil {
		t.Fatal(err)
	}
	had, err := wasm.Validate(m)
	if err != nil {
		t.Fatal(err)
	}
	before = m.Encode(wasm.EncodeOptions{})
	if err := lower(pass.NewContext(t.Context(), pass.Settings{}, 2), m); err != nil {
		t.Fatal(err)
	}
	if has, err := wasm.Validate(m); err != nil || had^has != feature {
		t.Fatalf("features were %v and are %v; error %v", had, has, err)
	}
	return before, m.Encode(wasm.EncodeOptions{})
}

// pair runs a module and its lowered form side by side.
type pair [2]api.Module

func instantiate(t *testing.T, before, after []byte) (p pair) {
	t.Helper()
	runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	t.Cleanup(func() { _ = runtime.Close(t.Context()) })
	for i, data := range [][]byte{before, after} {
		var err error
		if p[i], err = runtime.Instantiate(t.Context(), data); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

// call compares the results or the kind of trap, and reports whether there was a trap.
func (p pair) call(t *testing.T, name string, args ...uint64) (trapped bool) {
	t.Helper()
	var outcomes [2]string
	for i, instance := range p {
		results, err := instance.ExportedFunction(name).Call(t.Context(), args...)
		if len(results) > 0 && strings.HasPrefix(name, "i32") {
			results[0] = uint64(uint32(results[0]))
		}
		outcomes[i], _, _ = strings.Cut(fmt.Sprintf("%#x %v", results, err), "\n")
		trapped = err != nil
	}
	if outcomes[0] != outcomes[1] {
		t.Fatalf("%s%#x gave %s and now gives %s", name, args, outcomes[0], outcomes[1])
	}
	return trapped
}

func unary(o wasm.Op) string {
	return fmt.Sprintf(`(func (export "%v") (param %v) (result %v) local.get 0 %[1]v)`, o, o.Info().Params[0], o.Info().Results[0])
}

func TestSignExtension(t *testing.T) {
	for o := wasm.I32Extend8S; o <= wasm.I64Extend32S; o++ {
		before, after := lowered(t, unary(o), SignExtension, wasm.FeatureSignExt)
		p := instantiate(t, before, after)
		for shift := range 64 {
			for _, v := range []uint64{1 << shift, 1<<shift - 1, ^uint64(1 << shift)} {
				if o.Info().Params[0] == wasm.I32 {
					v = uint64(uint32(v))
				}
				p.call(t, o.String(), v)
			}
		}
	}
}

func TestSaturatingConversion(t *testing.T) {
	edges := []float64{0, 0.5, 1, 1234.75, 1 << 31, 1<<31 + 1, 1<<31 - 1, 1 << 32, 1<<32 - 1, 1 << 63, 1 << 64, math.Inf(1), math.NaN()}
	for o := wasm.I32TruncSatF32S; o <= wasm.I64TruncSatF64U; o++ {
		before, after := lowered(t, unary(o), SaturatingConversion, wasm.FeatureSatConversion)
		p := instantiate(t, before, after)
		for _, edge := range edges {
			for _, v := range []float64{edge, -edge} {
				for _, step := range []int{-1, 0, 1} {
					bits := math.Float64bits(v) + uint64(step)
					if o.Info().Params[0] == wasm.F32 {
						bits = uint64(math.Float32bits(float32(v)) + uint32(step))
					}
					p.call(t, o.String(), bits)
				}
			}
		}
	}
}

func TestMemoryCopyFill(t *testing.T) {
	before, after := lowered(t, `(memory (export "memory") 1)
		(func (export "copy") (param i32 i32 i32) (memory.copy (local.get 0) (local.get 1) (local.get 2)))
		(func (export "fill") (param i32 i32 i32) (memory.fill (local.get 0) (local.get 1) (local.get 2)))`,
		MemoryCopyFill, wasm.FeatureBulkMemory)
	p := instantiate(t, before, after)
	const end = wasm.PageSize
	contents := make([]byte, end)
	for i := range contents {
		contents[i] = byte(i%251 + 1)
	}
	addresses := []uint64{0, 1, 7, 8, 9, 0x1ab, end - 17, end - 8, end - 1, end, end + 1, 1 << 31, math.MaxUint32}
	traps := 0
	for _, name := range []string{"copy", "fill"} {
		for _, to := range addresses {
			for _, from := range addresses {
				for _, n := range []uint64{0, 1, 7, 8, 9, 17, 40, end, 1 << 31, math.MaxUint32} {
					a, _ := p[0].Memory().Read(0, end)
					b, _ := p[1].Memory().Read(0, end)
					copy(a, contents)
					copy(b, contents)
					if p.call(t, name, to, from, n) {
						traps++
					}
					if !bytes.Equal(a, b) {
						t.Fatalf("%s(%#x, %#x, %#x) leaves other bytes", name, to, from, n)
					}
				}
			}
		}
	}
	if traps == 0 {
		t.Error("no call trapped")
	}
}

// wazero has neither 64-bit nor multiple memories, so Node compares these.
func TestMemoryCopyFillAcrossMemories(t *testing.T) {
	node := testenv.Tool(t, "node")
	types := []string{"i32", "i32", "i64"}
	source := `(import "env" "narrow" (memory 1)) (import "env" "narrow" (memory 1)) (memory (export "wide") i64 1)`
	arg := func(i int, types ...string) string {
		if slices.Contains(types, "i32") {
			return fmt.Sprintf("(i32.wrap_i64 (local.get %d))", i)
		}
		return fmt.Sprintf("(local.get %d)", i)
	}
	for to, a := range types {
		source += fmt.Sprintf(`(func (export "fill%d") (param i64 i64 i64) (memory.fill %[1]d %s %s %s))`, to, arg(0, a), arg(1, "i32"), arg(2, a))
		for from, b := range types {
			source += fmt.Sprintf(`(func (export "copy%d%d") (param i64 i64 i64) (memory.copy %[1]d %[2]d %s %s %s))`, to, from, arg(0, a), arg(1, b), arg(2, a, b))
		}
	}
	before, after := lowered(t, source, MemoryCopyFill, wasm.FeatureBulkMemory)
	args := []string{"testdata/compare.js"}
	for _, data := range [][]byte{before, after} {
		args = append(args, filepath.Join(t.TempDir(), "module.wasm"))
		if err := os.WriteFile(args[len(args)-1], data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	out, err := exec.CommandContext(t.Context(), node, args...).CombinedOutput()
	if string(out) == "too old\n" {
		testenv.Missing(t, "a Node with 64-bit and multiple memories")
	}
	if err != nil || string(out) != "12 functions agree\n" {
		t.Errorf("%v: %s", err, out)
	}
}

func TestOtherCodeKeepsItsBytesHintsAndPositions(t *testing.T) {
	m, err := text.Parse([]byte(`(module (func) (func (param i32)
		local.get 0 i32.extend8_s (@metadata.code.branch_hint "\01") br_if 0))`))
	if err != nil {
		t.Fatal(err)
	}
	const padded = "\x41\x80\x00\x1a\x0b"
	m.Funcs[0].Body = []byte(padded)
	positions := m.Funcs[1].Positions
	if err := SignExtension(pass.NewContext(t.Context(), pass.Settings{KeepPositions: true}, 1), m); err != nil {
		t.Fatal(err)
	}
	var code wasm.Code
	if err := code.Decode(&m.Funcs[1]); err != nil {
		t.Fatal(err)
	}
	if shift, branch := code.Instrs[4], code.Instrs[5]; shift.Pos != positions[1] || branch.Pos != positions[2] || branch.Hint() != wasm.Likely {
		t.Errorf("got %v", code.Instrs)
	}
	if string(m.Funcs[0].Body) != padded {
		t.Error("a body without the op was rewritten")
	}
}
