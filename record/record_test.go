package record_test

import (
	"bytes"
	"context"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"wopt/check"
	"wopt/record"
	"wopt/wasm"
	"wopt/wasm/text"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func assemble(source string) []byte {
	return must(text.Parse([]byte(source))).Encode(wasm.EncodeOptions{})
}

// inEachEngine records a host's use of a module, and returns to verify a way to compare another with it.
func inEachEngine(t *testing.T, module []byte, host func(wazero.Runtime, *record.Recorder), verify func(compare func(other []byte) *check.Report)) {
	ctx := t.Context()
	for _, config := range []wazero.RuntimeConfig{wazero.NewRuntimeConfig(), wazero.NewRuntimeConfigInterpreter()} {
		runtime := wazero.NewRuntimeWithConfig(ctx, config)
		recorder := must(record.New(ctx, runtime, module))
		host(runtime, recorder)
		var file bytes.Buffer
		if err := recorder.Finish(ctx, &file); err != nil {
			t.Fatal(err)
		}
		_ = runtime.Close(ctx)
		recording := must(check.OpenRecording("test", bytes.NewReader(file.Bytes()), int64(file.Len())))
		verify(func(other []byte) *check.Report {
			return must(check.Compare(ctx, module, other, check.Options{Recordings: []*check.Recording{recording}, Calls: -1}))
		})
	}
}

const library = `(module (import "env" "fetch" (func $fetch (param i32) (result i32)))
  (memory (export "memory") 1) (table (export "table") 2 funcref) (elem (i32.const 0) $twice $twice)
  (global $scale (export "scale") (mut i32) (i32.const 1))
  (func $twice (export "twice") (param i32) (result i32) (i32.shl (local.get 0) (i32.const 1)))
  (func (export "f") (param i32) (result i32)
    (i32.div_u (i32.mul (global.get $scale) (i32.load (call $fetch (local.get 0))))
      (call_indirect (param i32) (result i32) (local.get 0) (i32.const 1)))))`

func TestConcurrentInstancesOfALibrary(t *testing.T) {
	const instances = 4
	ctx := t.Context()
	fetch := func(ctx context.Context, m api.Module, n uint32) uint32 {
		if n == 7 {
			panic("the host gives up")
		}
		pages, _ := m.Memory().Grow(1)
		m.Memory().WriteUint32Le(pages<<16, 50*uint32(must(m.ExportedFunction("twice").Call(ctx, uint64(n)))[0]))
		return pages << 16
	}
	inEachEngine(t, assemble(library), func(runtime wazero.Runtime, recorder *record.Recorder) {
		must(runtime.NewHostModuleBuilder("env").NewFunctionBuilder().WithFunc(fetch).Export("fetch").Instantiate(ctx))
		var wait sync.WaitGroup
		for i := range uint64(instances) {
			wait.Go(func() {
				m := must(recorder.Instantiate(ctx, wazero.NewModuleConfig().WithName("")))
				m.ExportedGlobal("scale").(api.MutableGlobal).Set(i)
				_, trap := m.ExportedFunction("f").Call(ctx, 0)
				_, failure := m.ExportedFunction("f").Call(ctx, 7)
				if got := must(m.ExportedFunction("f").Call(ctx, 3))[0]; got != 50*i || trap == nil || failure == nil {
					t.Errorf("instance %d gives %d, after %v and %v", i, got, trap, failure)
				}
				if i%2 == 0 {
					_ = m.Close(ctx)
				}
			})
		}
		wait.Wait()
	}, func(compare func([]byte) *check.Report) {
		same := compare(assemble(strings.Replace(library, "i32.shl (local.get 0) (i32.const 1)", "i32.add (local.get 0) (local.get 0)", 1)))
		if want := (check.Replayed{Instances: instances, Calls: 5 * instances}); same.Verdict != check.NoDifference || *same.Replayed != want || same.Trapped != instances {
			t.Errorf("%s\nreplayed %+v", same, same.Replayed)
		}
		if other := compare(assemble(strings.Replace(library, "i32.mul", "i32.and", 1))); other.Verdict != check.Different {
			t.Error(other)
		}
	})
}

func TestWASICommand(t *testing.T) {
	module := must(os.ReadFile("../examples/tokens/tokens.wasm"))
	inEachEngine(t, module, func(runtime wazero.Runtime, recorder *record.Recorder) {
		wasi_snapshot_preview1.MustInstantiate(t.Context(), runtime)
		var out strings.Builder
		must(recorder.Instantiate(t.Context(), wazero.NewModuleConfig().WithStdin(strings.NewReader("a b c 1")).WithStdout(&out)))
		if !strings.HasPrefix(out.String(), "3 words\n1 numbers") {
			t.Errorf("recorded, it prints %q", &out)
		}
	}, func(compare func([]byte) *check.Report) {
		if report := compare(module); report.Verdict != check.NoDifference || report.HostCalls == 0 {
			t.Error(report)
		}
	})
}

func TestRefusals(t *testing.T) {
	ctx := t.Context()
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	defer func() { _ = runtime.Close(ctx) }()
	if _, err := record.New(ctx, runtime, assemble(`(module (memory 1 1 shared))`)); err == nil || !strings.Contains(err.Error(), "threads") {
		t.Errorf("a shared memory gives %v", err)
	}
	private := assemble(`(module (memory 1) (func (export "f") (result i32) (i32.load (i32.const 0))))`)
	if err := must(record.New(ctx, runtime, private)).Finish(ctx, new(bytes.Buffer)); err == nil || !strings.Contains(err.Error(), "never ran") {
		t.Errorf("no instance gives %v", err)
	}
	recorder := must(record.New(ctx, runtime, private))
	m := must(recorder.Instantiate(ctx, wazero.NewModuleConfig()))
	m.Memory().WriteByte(0, 1)
	must(m.ExportedFunction("f").Call(ctx))
	if err := recorder.Finish(ctx, new(bytes.Buffer)); err == nil || !strings.Contains(err.Error(), "neither imported nor exported") {
		t.Errorf("a write to a private memory gives %v", err)
	}
}
