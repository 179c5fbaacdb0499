package command_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"wopt"
	"wopt/command"
	"wopt/internal/testing/testenv"
	"wopt/ir"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

// The test binary also stands on PATH under these names.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"wopt":                     func() { command.Main() },
		"wasm-opt":                 func() { command.Main() },
		"wasm-metadce":             func() { command.Main() },
		"wasm-emscripten-finalize": func() { command.Main() },
		"wopt-faulty":              func() { command.Main(faultyPlugins...) },
	})
}

// Each of these goes wrong where it meets its own constant.
var faultyPlugins = []wopt.Plugin{
	{Pass: passes.Pass{Name: "miscompile", Summary: "subtracts 7001 where it should add it", Func: onAdding(7001, func(f *ir.Func, v ir.Value) {
		f.Rewrite(v, wasm.Instr{Op: wasm.I32Sub}, f.Arg(v, 0), f.Arg(v, 1))
	})}},
	{Pass: passes.Pass{Name: "crash", Func: onAdding(7002, func(*ir.Func, ir.Value) { panic("planted") })}},
	{Pass: passes.Pass{Name: "mistype", Func: onAdding(7003, func(f *ir.Func, v ir.Value) { f.SetArg(v, 1, f.Int(wasm.I64, 1)) })}},
	{Pass: passes.Pass{Name: "extend", Func: onAdding(7004, func(f *ir.Func, v ir.Value) {
		f.Rewrite(v, wasm.Instr{Op: wasm.I32Extend8S}, f.Arg(v, 0))
	})}},
}

func onAdding(constant uint64, spoil func(f *ir.Func, v ir.Value)) func(*pass.Worker, *ir.Func) {
	return func(_ *pass.Worker, f *ir.Func) {
		for _, b := range f.Blocks() {
			for _, v := range f.Insts(b) {
				if f.Op(v) == wasm.I32Add && f.Arg(v, 1) == f.Int(wasm.I32, constant) {
					spoil(f, v)
				}
			}
		}
	}
}

func TestScripts(t *testing.T) {
	example, err := os.ReadFile(filepath.Join(testenv.Root(t), "examples", "tokens", "tokens.wasm"))
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			traps, err := os.ReadFile(filepath.Join("testdata", "traps", "traps.wasm"))
			return errors.Join(err,
				os.WriteFile(filepath.Join(env.WorkDir, "traps.wasm"), traps, 0o666),
				os.WriteFile(filepath.Join(env.WorkDir, "tokens.wasm"), example, 0o666),
				os.WriteFile(filepath.Join(env.WorkDir, "cut.wasm"), example[:len(example)/2], 0o666))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "holds": holds},
	})
}

// exits CODE PROGRAM ARGS... runs a program that must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// holds FILE NAMES... requires that a module has exactly these custom sections, in this order.
func holds(ts *testscript.TestScript, _ bool, args []string) {
	sections, err := wasm.Sections([]byte(ts.ReadFile(args[0])))
	ts.Check(err)
	var names []string
	for _, s := range sections {
		if s.ID == wasm.CustomSection {
			names = append(names, s.Name)
		}
	}
	if !slices.Equal(names, args[1:]) {
		ts.Fatalf("custom sections are %q, want %q", names, args[1:])
	}
}
