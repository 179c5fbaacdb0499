package wopt_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"wopt"
	"wopt/check"
	"wopt/internal/format/input"
	"wopt/internal/format/section"
	"wopt/internal/testing/testenv"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

func Example() {
	input := []byte(`(module (func (export "answer") (result i32) (i32.mul (i32.const 6) (i32.const 7))))`)
	result, err := wopt.Optimize(context.Background(), input, wopt.Options{Level: wopt.Oz})
	if err != nil {
		panic(err)
	}
	m := result.Modules[0]
	report, err := check.Compare(context.Background(), m.Input, m.Output, check.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(len(m.Input), "bytes became", len(result.Output))
	fmt.Println(report.Verdict)
	// Output:
	// 42 bytes became 39
	// no difference found
}

func corpus(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(testenv.Shared(t, "corpus", name+".wasm"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func optimize(t *testing.T, data []byte, o wopt.Options) *wopt.Result {
	t.Helper()
	before := slices.Clone(data)
	result, err := wopt.Optimize(t.Context(), data, o)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(data, before) {
		t.Fatal("Optimize changed its input")
	}
	return result
}

func codePlugin(name, after string, run func(*wasm.Module)) wopt.Plugin {
	return wopt.Plugin{After: after, Pass: passes.Pass{Name: name, Code: func(_ *pass.Context, m *wasm.Module) error {
		run(m)
		return nil
	}}}
}

func TestCodeDoesNotDependOnNames(t *testing.T) {
	data := corpus(t, "c-lexer")
	for _, level := range []wopt.Level{wopt.O2, wopt.O3, wopt.Oz} {
		plain := optimize(t, data, wopt.Options{Level: level}).Output
		named := optimize(t, data, wopt.Options{Level: level, KeepNames: true}).Output
		if len(named) <= len(plain) || !bytes.Equal(section.Filter(named, func(name string) bool { return name != "name" }), plain) {
			t.Errorf("%v: the outputs differ in more than their names", level)
		}
	}
}

func TestSecondRunIsNoLarger(t *testing.T) {
	smallest := optimize(t, corpus(t, "as-maps"), wopt.Options{Level: wopt.Oz}).Output
	for _, level := range []wopt.Level{wopt.O0, wopt.O1, wopt.O2, wopt.Os, wopt.Oz} {
		if again := optimize(t, smallest, wopt.Options{Level: level}).Output; len(again) > len(smallest) {
			t.Errorf("%v: %d bytes became %d", level, len(smallest), len(again))
		}
	}
}

func TestDWARF(t *testing.T) {
	data := corpus(t, "c-image-dwarf")
	if kept := optimize(t, data, wopt.Options{Level: wopt.O0, KeepNames: true}); !bytes.Equal(kept.Output, data) || kept.Notes != nil {
		t.Errorf("-O0 -g changed the file; notes: %q", kept.Notes)
	}
	if dropped := optimize(t, data, wopt.Options{Level: wopt.O0}); bytes.Contains(dropped.Output, []byte(".debug_")) || len(dropped.Notes) != 1 {
		t.Errorf("re-encoding must drop DWARF with one note; notes: %q", dropped.Notes)
	}
}

func TestComponent(t *testing.T) {
	data := corpus(t, "c-lexer-component")
	result := optimize(t, data, wopt.Options{})
	if len(result.Modules) < 2 || len(result.Output) >= len(data) || !bytes.Equal(input.Shell(result.Output), input.Shell(data)) {
		t.Errorf("%d core modules; %d bytes became %d", len(result.Modules), len(data), len(result.Output))
	}

	// An error in a core module has its offset in the whole file.
	at := bytes.Index(data, result.Modules[1].Input) + section.HeaderSize
	data[at] = 0x7f
	_, err := wopt.Optimize(t.Context(), data, wopt.Options{})
	if invalid, ok := errors.AsType[*wasm.Error](err); !ok || invalid.Offset != at {
		t.Errorf("damage at byte %d gives: %v", at, err)
	}
}

func TestPluginsRunInTheirPlaces(t *testing.T) {
	var ran []string
	plugin := func(name, after string) wopt.Plugin {
		return codePlugin(name, after, func(*wasm.Module) { ran = append(ran, name) })
	}
	o := wopt.Options{Plugins: []wopt.Plugin{plugin("late", "sweep"), plugin("a", ""), plugin("b", ""), plugin("off", "")}, Skip: []string{"off"}}
	optimize(t, []byte("(module)"), o)
	if want := []string{"a", "b", "late"}; !slices.Equal(ran, want) {
		t.Errorf("ran %v, want %v", ran, want)
	}
}

func TestInvalidOutputIsAFault(t *testing.T) {
	spoil := codePlugin("spoil", "", func(m *wasm.Module) { m.Exports = append(m.Exports, m.Exports[0]) })
	_, err := wopt.Optimize(t.Context(), []byte(`(module (func (export "f")))`), wopt.Options{Plugins: []wopt.Plugin{spoil}})
	if _, ok := errors.AsType[*wopt.Fault](err); !ok {
		t.Errorf("got %v, want a fault", err)
	}
}

func TestBadOptions(t *testing.T) {
	nothing := func(*wasm.Module) {}
	for name, o := range map[string]wopt.Options{
		"level":           {Level: 99},
		"workers":         {Workers: -1},
		"lowering":        {Lower: wasm.FeatureSIMD},
		"skip":            {Skip: []string{"nothing@1"}},
		"taken name":      {Plugins: []wopt.Plugin{codePlugin("sweep", "", nothing)}},
		"unknown place":   {Plugins: []wopt.Plugin{codePlugin("mine", "nowhere", nothing)}},
		"plugin, no body": {Plugins: []wopt.Plugin{{Pass: passes.Pass{Name: "mine"}}}},
	} {
		_, err := wopt.Optimize(t.Context(), []byte("(module)"), o)
		if _, ok := errors.AsType[*wopt.OptionError](err); !ok {
			t.Errorf("%s: got %v, want an OptionError", name, err)
		}
	}
}

func TestCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := wopt.Optimize(ctx, []byte("(module)"), wopt.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// Lowering memory.copy forbids new bulk ops, but leaves those that write tables.
func TestTableWritesAreSeenWhenBulkMemoryIsLowered(t *testing.T) {
	source := []byte(`(module (table 2 funcref) (elem (i32.const 0) $one $two)
	  (func $one (result i32) (i32.const 1)) (func $two (result i32) (i32.const 2))
	  (func (export "f") (result i32)
	    (table.copy (i32.const 0) (i32.const 1) (i32.const 1))
	    (call_indirect (result i32) (i32.const 0))))`)
	m := optimize(t, source, wopt.Options{Level: wopt.O2, Lower: wasm.FeatureBulkMemory}).Modules[0]
	report, err := check.Compare(t.Context(), m.Input, m.Output, check.Options{})
	if err != nil || report.Verdict != check.NoDifference {
		t.Errorf("%v, %v", report, err)
	}
}
