package edit_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"wopt/internal/edit"
	"wopt/internal/format/input"
	"wopt/internal/testing/codetest"
	"wopt/passes/pass"
	"wopt/wasm"
)

func try(t *testing.T, m *wasm.Module, e edit.Edit) error {
	t.Helper()
	if err := e(pass.NewContext(t.Context(), pass.Settings{}, 1), m); err != nil {
		return err
	}
	m.DeclareFuncRefs()
	if _, _, err := input.Module(m.Encode(wasm.EncodeOptions{Names: true})); err != nil {
		t.Fatalf("%v\n%s", err, codetest.Print(t, m))
	}
	return nil
}

func apply(t *testing.T, source string, e edit.Edit) *wasm.Module {
	t.Helper()
	m, _ := codetest.Parse(t, source)
	if err := try(t, m, e); err != nil {
		t.Fatal(err)
	}
	return m
}

func wantRefusal(t *testing.T, source string, e edit.Edit, want string) {
	t.Helper()
	m, _ := codetest.Parse(t, source)
	if err := try(t, m, e); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

func wantExports(t *testing.T, m *wasm.Module, want string) {
	t.Helper()
	var names []string
	for _, x := range m.Exports {
		names = append(names, x.Name)
	}
	if got := strings.Join(names, " "); got != want {
		t.Errorf("the exports are %q, want %q", got, want)
	}
}

// instance is a module under wazero. Each import from env logs its call, and returns its entry of results or else its last argument.
type instance struct {
	api.Module
	t       *testing.T
	log     []string
	results map[string]uint64
}

func start(t *testing.T, m *wasm.Module) *instance {
	t.Helper()
	r, in := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter()), &instance{t: t}
	compiled, err := r.CompileModule(t.Context(), m.Encode(wasm.EncodeOptions{}))
	if err != nil {
		t.Fatal(err)
	}
	host := r.NewHostModuleBuilder("env")
	for _, f := range compiled.ImportedFunctions() {
		_, name, _ := f.Import()
		host.NewFunctionBuilder().WithGoFunction(api.GoFunc(func(_ context.Context, stack []uint64) {
			args := stack[:len(f.ParamTypes())]
			in.log = append(in.log, fmt.Sprint(name, args))
			if result, ok := in.results[name]; ok {
				stack[0] = result
			} else if len(args) > 0 {
				stack[0] = args[len(args)-1]
			}
		}), f.ParamTypes(), f.ResultTypes()).Export(name)
	}
	if _, err = host.Instantiate(t.Context()); err == nil {
		in.Module, err = r.InstantiateModule(t.Context(), compiled, wazero.NewModuleConfig())
	}
	if err != nil {
		t.Fatal(err)
	}
	return in
}

// want calls an export, and compares the host calls that it makes and then its results or "trap".
func (in *instance) want(want, export string, args ...uint64) {
	in.t.Helper()
	in.log = nil
	results, err := in.ExportedFunction(export).Call(in.t.Context(), args...)
	end := fmt.Sprint(results)
	if err != nil {
		end = "trap"
	}
	if got := strings.Join(append(slices.Clone(in.log), end), " "); got != want {
		in.t.Errorf("%s%v: got %q, want %q", export, args, got, want)
	}
}
